steno_add_test(gpu_checks test_checks.c)
target_link_libraries(test_gpu_checks PRIVATE steno_vulkan_headers)

steno_add_test(gpu_folder test_folder.c)
target_link_libraries(test_gpu_folder PRIVATE steno_vulkan_headers)

steno_add_test(gpu_waves test_waves.c VULKAN)
target_link_libraries(test_gpu_waves PRIVATE steno_vulkan_driver)

steno_add_model_test(gpu_failures test_failures.c visit.c VULKAN)
target_link_libraries(test_gpu_failures PRIVATE steno_vulkan_driver)

steno_add_model_test(gpu_sharing test_sharing.c visit.c VULKAN)
target_link_libraries(test_gpu_sharing PRIVATE steno_vulkan_driver)
