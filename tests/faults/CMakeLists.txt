# These tests fork, set limits and stand in for glibc's allocator, or for AddressSanitizer's.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING OR STENO_SANITIZE MATCHES "thread")
    return()
endif()

add_library(steno_small_models STATIC small_models.c ../formats/samples.c)
target_link_libraries(steno_small_models PUBLIC steno_test_fixtures)

add_executable(write_small_models write_models.c)
target_link_libraries(write_small_models PRIVATE steno_small_models)
set_target_properties(write_small_models PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

steno_add_test(faults_caches test_caches.c)

steno_add_test(faults_option_limits test_option_limits.c SLOW) # ASan cannot live under a cap on memory
target_link_libraries(test_faults_option_limits PRIVATE steno_small_models)

steno_add_test(faults_memory test_memory.c scarcity.c sweep.c)
target_link_libraries(test_faults_memory PRIVATE steno_small_models)
target_link_options(test_faults_memory PRIVATE
    LINKER:--wrap=mmap64,--wrap=munmap,--wrap=pthread_create,--wrap=pthread_join)
if(STENO_SANITIZE MATCHES "address") # which allocates before its own checks can run
    set_source_files_properties(scarcity.c PROPERTIES
        COMPILE_OPTIONS -fno-sanitize=all COMPILE_DEFINITIONS UNDER_ADDRESS_SANITIZER)
endif()
