# The packages steno and steno-compat. cpack adds the scripts that run ldconfig.

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY OFF)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION sound)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian-layout.cmake)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME steno)
set(CPACK_DEBIAN_MAIN_DESCRIPTION [[
steno runs Whisper, Parakeet and Nemotron on any CPU and on GPUs with a Vulkan
driver. This package has the command, with its server, and the C library.]])
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS ca-certificates) # to download a model; libcurl only recommends it
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS "libvulkan1, libsdl2-2.0-0") # opened at run time
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "zlib1g-dev, libutf8proc-dev, libspeexdsp-dev, libjansson-dev") # libsteno.a
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

set(CPACK_DEBIAN_COMPAT_PACKAGE_NAME steno-compat)
set(CPACK_DEBIAN_COMPAT_DESCRIPTION [[
Stand-ins on steno for the programs of whisper.cpp, parakeet.cpp and
NeMo-Speech.cpp, and for libparakeet, under their names.]])
set(CPACK_DEBIAN_COMPAT_PACKAGE_DEPENDS "steno (= ${CPACK_PACKAGE_VERSION})")
