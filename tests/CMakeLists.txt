pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Some tests are written for POSIX. scripts/test-windows names the others.
if(WIN32)
    set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

add_library(steno_test_support STATIC support/support.c support/$<IF:$<BOOL:${WIN32}>,windows,posix>.c)
target_link_libraries(steno_test_support PUBLIC steno_static PkgConfig::CMOCKA)
target_include_directories(steno_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(steno_test_support PRIVATE STENO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# steno_add_run(NAME COMMAND... [SLOW] [VULKAN]) has CTest run a command.
# SLOW leaves it out of the sanitizer run, and starts it early. VULKAN runs it again on CI's newer driver.
function(steno_add_run name)
    cmake_parse_arguments(PARSE_ARGV 1 IS "SLOW;VULKAN" "" "")
    add_test(NAME ${name} COMMAND ${IS_UNPARSED_ARGUMENTS})
    if(IS_SLOW)
        set_tests_properties(${name} PROPERTIES LABELS slow COST 100)
    endif()
    if(IS_VULKAN)
        set_property(TEST ${name} APPEND PROPERTY LABELS vulkan)
    endif()
endfunction()

# steno_add_test(NAME SOURCE... [SLOW] [VULKAN] [ARGUMENT WORD]) makes the program tests/test_NAME, and runs it.
function(steno_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 ITS "SLOW;VULKAN" ARGUMENT "")
    add_executable(test_${name} ${ITS_UNPARSED_ARGUMENTS})
    target_link_libraries(test_${name} PRIVATE steno_test_support)
    set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    list(FILTER ARGN INCLUDE REGEX "^(SLOW|VULKAN)$")
    steno_add_run(${name} test_${name} ${ITS_ARGUMENT} ${ARGN})
endfunction()

foreach(room base audio text formats compute models engine faults app fuzz)
    add_subdirectory(${room})
endforeach()

# So that the examples meet our warnings and clang-tidy. scripts/test-install links and runs them.
add_library(steno_examples OBJECT ../examples/file.c ../examples/live.c)
target_link_libraries(steno_examples PRIVATE steno_static)
