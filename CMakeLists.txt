cmake_minimum_required(VERSION 3.25)
project(steno VERSION 0.1.0 DESCRIPTION "Local speech to text" LANGUAGES C)

option(STENO_PROGRAM "Build the steno program" ${PROJECT_IS_TOP_LEVEL})
option(STENO_INSTALL "Have cmake --install install steno" ${PROJECT_IS_TOP_LEVEL})
option(STENO_FFMPEG "Read every audio and video format through FFmpeg; otherwise WAV only" ON)
include(CMakeDependentOption) # these two are written for POSIX
cmake_dependent_option(STENO_HUB "Download models from Hugging Face" ON "NOT WIN32" OFF)
cmake_dependent_option(STENO_SERVER "Build the server" ON "NOT WIN32" OFF)
option(STENO_COMPAT "Build the stand-ins for whisper.cpp, parakeet.cpp and NeMo-Speech.cpp" ON)
option(STENO_TESTS "Build the tests" OFF)
option(STENO_WERROR "Treat warnings as errors" OFF)
option(STENO_STATIC_DEPENDENCIES "Link the library's dependencies statically" OFF)
set(STENO_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

# A system's static libraries may be unfit for a shared one.
if(STENO_STATIC_DEPENDENCIES AND NOT WIN32)
    option(STENO_SHARED "Build the shared library" OFF)
else()
    option(STENO_SHARED "Build the shared library" ON)
endif()

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)

# The programs and the tests link statically, and reach past steno.h.
link_libraries(steno_settings steno_dependencies)
if(STENO_PROGRAM)
    add_subdirectory(app)
    if(STENO_COMPAT)
        add_subdirectory(compat)
    endif()
    if(SKBUILD OR STENO_TESTS)
        add_subdirectory(python)
    endif()
endif()
if(STENO_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

if(STENO_INSTALL)
    include(cmake/Install.cmake)
    if(PROJECT_IS_TOP_LEVEL)
        include(cmake/Packages.cmake)
    endif()
endif()
