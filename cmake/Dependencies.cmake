# What the library links to: `steno_dependencies`. The program finds its own in app/.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

if(STENO_STATIC_DEPENDENCIES)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()
pkg_check_modules(STENO_CORE REQUIRED IMPORTED_TARGET zlib libutf8proc speexdsp jansson)

add_library(steno_dependencies INTERFACE)
target_link_libraries(steno_dependencies INTERFACE PkgConfig::STENO_CORE Threads::Threads ${CMAKE_DL_LIBS})
if(NOT WIN32)
    target_link_libraries(steno_dependencies INTERFACE m)
elseif(STENO_STATIC_DEPENDENCIES)
    target_compile_definitions(steno_dependencies INTERFACE UTF8PROC_STATIC)
endif()
