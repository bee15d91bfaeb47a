steno_add_test(windows test_platform.c)
target_link_libraries(test_windows PRIVATE steno_program)
