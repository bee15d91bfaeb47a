pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(steno_test_support STATIC support/support.c)
target_link_libraries(steno_test_support PUBLIC steno_static PkgConfig::CMOCKA)
target_include_directories(steno_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(steno_test_support PRIVATE STENO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# steno_add_test(NAME SOURCE... [SLOW] [VULKAN]) makes the program tests/test_NAME.
# SLOW leaves it out of the sanitizer run. VULKAN runs it again on CI's newer driver.
function(steno_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 IS "SLOW;VULKAN" "" "")
    add_executable(test_${name} ${IS_UNPARSED_ARGUMENTS})
    target_link_libraries(test_${name} PRIVATE steno_test_support)
    set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND test_${name})
    if(IS_SLOW)
        set_property(TEST ${name} APPEND PROPERTY LABELS slow)
    endif()
    if(IS_VULKAN)
        set_property(TEST ${name} APPEND PROPERTY LABELS vulkan)
    endif()
endfunction()

foreach(room base audio text formats compute models engine app)
    add_subdirectory(${room})
endforeach()
