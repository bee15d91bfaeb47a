add_library(steno_vulkan_driver STATIC driver.c)
target_link_libraries(steno_vulkan_driver PUBLIC steno_test_support steno_vulkan_headers)

steno_add_test(vulkan_conformance test_conformance.c SLOW VULKAN ARGUMENT plain)
steno_add_run(vulkan_conformance_cooperative test_vulkan_conformance cooperative SLOW VULKAN)
target_link_libraries(test_vulkan_conformance PRIVATE steno_conformance steno_vulkan_driver)

steno_add_test(vulkan_backend test_backend.c VULKAN)
target_link_libraries(test_vulkan_backend PRIVATE steno_vulkan_driver)

steno_add_test(vulkan_plan test_plan.c)
target_link_libraries(test_vulkan_plan PRIVATE steno_vulkan_headers)

steno_add_test(vulkan_tilings test_tilings.c)
target_link_libraries(test_vulkan_tilings PRIVATE steno_vulkan_headers)

add_library(steno_vulkan_profile_file STATIC profile_file.c)
target_link_libraries(steno_vulkan_profile_file PUBLIC steno_static steno_vulkan_headers)
target_include_directories(steno_vulkan_profile_file PUBLIC ${PROJECT_SOURCE_DIR}/tests)

steno_add_test(vulkan_profiles test_profiles.c)
target_link_libraries(test_vulkan_profiles PRIVATE steno_vulkan_profile_file)

# The layer, beside its manifest. It stays loaded, so that its counts outlive an instance.
set(layer_folder ${PROJECT_BINARY_DIR}/tests/layer)
add_library(steno_layer MODULE layer/answers.c layer/chain.c layer/faults.c layer/memory.c layer/work.c)
target_link_libraries(steno_layer PRIVATE steno_vulkan_profile_file)
target_link_options(steno_layer PRIVATE LINKER:-z,nodelete,--exclude-libs,ALL)
set_target_properties(steno_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${layer_folder})
configure_file(layer/manifest.json ${layer_folder}/manifest.json COPYONLY)

add_library(steno_vulkan_played STATIC played.c)
target_link_libraries(steno_vulkan_played PUBLIC steno_test_support steno_vulkan_headers)
target_compile_definitions(steno_vulkan_played PRIVATE STENO_LAYER_FOLDER="${layer_folder}")
add_dependencies(steno_vulkan_played steno_layer)

steno_add_test(vulkan_layer test_layer.c VULKAN)
target_link_libraries(test_vulkan_layer PRIVATE steno_vulkan_played)

steno_add_test(vulkan_radeons test_radeons.c SLOW VULKAN)
target_link_libraries(test_vulkan_radeons PRIVATE steno_vulkan_played steno_test_fixtures)

# For scripts/check-radeon.
add_executable(radv_gate radv/gate.c radv/null_device.c)
target_link_libraries(radv_gate PRIVATE steno_static steno_vulkan_headers)
target_include_directories(radv_gate PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_options(radv_gate PRIVATE LINKER:--wrap=steno_pool_run)
set_target_properties(radv_gate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
