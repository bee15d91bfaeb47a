# What the library links to: `steno_dependencies`. The program finds its own in app/.
# The installed CMake and pkg-config files name the same packages and system libraries.

set(steno_packages zlib libutf8proc speexdsp jansson)
set(steno_system_libraries ${CMAKE_DL_LIBS})
if(NOT WIN32)
    list(APPEND steno_system_libraries m)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

if(STENO_STATIC_DEPENDENCIES)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()
pkg_check_modules(STENO_CORE REQUIRED IMPORTED_TARGET ${steno_packages})

add_library(steno_dependencies INTERFACE)
target_link_libraries(steno_dependencies INTERFACE PkgConfig::STENO_CORE Threads::Threads ${steno_system_libraries})
if(WIN32 AND STENO_STATIC_DEPENDENCIES)
    target_compile_definitions(steno_dependencies INTERFACE UTF8PROC_STATIC)
endif()
