# Cross-compiles for 64-bit Windows with MinGW-w64. Dependencies are looked for in the toolchain's own folder
# and in build/mingw-root, where scripts/build-windows puts them.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_CROSSCOMPILING_EMULATOR /usr/lib/wine/wine64)

# So that nothing needs a DLL of the compiler's.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static-libgcc)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static-libgcc)

cmake_path(SET dependencies NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/mingw-root)
set(CMAKE_FIND_ROOT_PATH /usr/x86_64-w64-mingw32 ${dependencies})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)

list(TRANSFORM CMAKE_FIND_ROOT_PATH APPEND /lib/pkgconfig OUTPUT_VARIABLE package_folders)
list(JOIN package_folders : package_folders)
set(ENV{PKG_CONFIG_LIBDIR} ${package_folders})
