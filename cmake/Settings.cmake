# How every target of ours is compiled: link to `steno_settings`.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF) # also keeps GCC from fusing multiplies and adds behind a kernel's back
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD OFF) # files share the names of static functions
if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

# Unoptimised kernels crawl, so no build type means Release's flags. A parent project does not see this.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    string(PREPEND CMAKE_C_FLAGS "${CMAKE_C_FLAGS_RELEASE} ")
elseif(CMAKE_BUILD_TYPE STREQUAL "Debug")
    message(STATUS "steno is many times slower in a Debug build")
endif()

add_library(steno_settings INTERFACE)
target_include_directories(steno_settings INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)

if(MSVC)
    target_compile_options(steno_settings INTERFACE /W3 /utf-8 /experimental:c11atomics)
else()
    if(NOT PROJECT_IS_TOP_LEVEL) # a parent's -ffast-math would remove every check for NaN
        target_compile_options(steno_settings INTERFACE -fno-fast-math)
    endif()
    target_compile_options(steno_settings INTERFACE
        -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
        -ffp-contract=off -fno-math-errno $<$<BOOL:${STENO_WERROR}>:-Werror>)
endif()

if(WIN32)
    target_compile_definitions(steno_settings INTERFACE _CRT_SECURE_NO_WARNINGS)
else()
    target_compile_definitions(steno_settings INTERFACE _GNU_SOURCE _FILE_OFFSET_BITS=64)
endif()

# On Windows GCC spills AVX registers with aligned moves to a stack that it does not align (GCC bug 54412).
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    target_compile_options(steno_settings INTERFACE -Wa,-muse-unaligned-vector-move)
endif()

if(STENO_SANITIZE)
    target_compile_options(steno_settings INTERFACE
        -fsanitize=${STENO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(steno_settings INTERFACE -fsanitize=${STENO_SANITIZE})
endif()
