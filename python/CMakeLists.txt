# The package's one native file: the library, with the program's media reader, hub and writers behind bridge.h.
# pip builds it through pyproject.toml, and a build with tests does so for tests/python.

# An interpreter can load neither another machine's code nor, without preloading, a sanitizer's.
if(NOT SKBUILD AND (CMAKE_CROSSCOMPILING OR STENO_SANITIZE OR STENO_STATIC_DEPENDENCIES))
    return()
endif()

add_library(steno_python MODULE bridge/audio.c bridge/log.c bridge/models.c bridge/text.c
    $<TARGET_OBJECTS:steno_objects>)
target_link_libraries(steno_python PRIVATE steno_app)

set(package ${PROJECT_BINARY_DIR}/python/steno)
set_target_properties(steno_python PROPERTIES PREFIX lib SUFFIX .so LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
    install(TARGETS steno_python LIBRARY DESTINATION steno COMPONENT python)
    return()
endif()

# So that PYTHONPATH=build/PRESET/python imports the package as it is in the tree.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/steno steno/*.py)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/steno/${module} ${package}/${module} SYMBOLIC)
endforeach()
