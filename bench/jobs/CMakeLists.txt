# Built with the tests, and otherwise on request: cmake --build build/release --target bench-jobs
add_executable(bench-jobs babbler.c main.c recording.c streams.c)
target_link_libraries(bench-jobs PRIVATE steno_app)
if(NOT STENO_TESTS)
    set_target_properties(bench-jobs PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
