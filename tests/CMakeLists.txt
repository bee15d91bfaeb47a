pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(steno_test_support STATIC support/support.c)
target_link_libraries(steno_test_support PUBLIC steno_static PkgConfig::CMOCKA)
target_include_directories(steno_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(steno_test_support PRIVATE STENO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# steno_add_test(NAME SOURCE...) makes the program tests/test_NAME.
function(steno_add_test name)
    add_executable(test_${name} ${ARGN})
    target_link_libraries(test_${name} PRIVATE steno_test_support)
    set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND test_${name})
endfunction()

foreach(room base audio text formats compute models engine app)
    add_subdirectory(${room})
endforeach()
