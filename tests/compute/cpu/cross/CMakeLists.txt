# The CPU back end and its tests alone, which need no library but cmocka: a quick build for another processor.
# scripts/test-processors uses it.
cmake_minimum_required(VERSION 3.25)
project(steno_cpu LANGUAGES C)

cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../../..)
set(src ${PROJECT_SOURCE_DIR}/src)
set(tests ${PROJECT_SOURCE_DIR}/tests)
include(${PROJECT_SOURCE_DIR}/cmake/Settings.cmake)
find_package(Threads REQUIRED)
find_library(CMOCKA cmocka REQUIRED)
find_path(CMOCKA_HEADERS cmocka.h REQUIRED)

add_library(steno_objects STATIC
    ${src}/compute/backend.c ${src}/compute/plan.c ${src}/formats/tensor.c ${tests}/support/support.c)
target_compile_definitions(steno_objects PRIVATE STENO_SOURCE_DIR="${PROJECT_SOURCE_DIR}" STENO_VERSION="0")
target_include_directories(steno_objects PUBLIC ${tests} ${CMOCKA_HEADERS})
target_link_libraries(steno_objects PUBLIC steno_settings ${CMOCKA} Threads::Threads m)
add_subdirectory(${src}/base base)
add_subdirectory(${src}/compute/cpu cpu)

function(steno_add_test name)
    add_executable(test_${name} ${ARGN})
    target_link_libraries(test_${name} PRIVATE steno_objects)
endfunction()

add_subdirectory(.. tests)
file(GLOB conformance ${tests}/compute/conformance*.c)
steno_add_test(conformance_cpu ${tests}/compute/test_conformance_cpu.c ${tests}/compute/reference.c ${conformance})
