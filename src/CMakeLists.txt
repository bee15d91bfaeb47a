add_library(steno_objects OBJECT)
target_link_libraries(steno_objects PRIVATE steno_settings steno_dependencies)
target_compile_definitions(steno_objects PRIVATE STENO_BUILDING STENO_VERSION="${PROJECT_VERSION}")

# A folder includes only folders above it.
add_subdirectory(base)
add_subdirectory(audio)
add_subdirectory(text)
add_subdirectory(formats)
add_subdirectory(compute)
add_subdirectory(models)
add_subdirectory(engine)

# The program and the tests link statically, and so can reach past steno.h.
add_library(steno_static STATIC $<TARGET_OBJECTS:steno_objects>)
target_link_libraries(steno_static PUBLIC steno_settings steno_dependencies)
if(NOT MSVC) # where the DLL's import library has this name
    set_target_properties(steno_static PROPERTIES OUTPUT_NAME steno)
endif()

if(NOT STENO_STATIC_DEPENDENCIES OR WIN32)
    add_library(steno_shared SHARED $<TARGET_OBJECTS:steno_objects>)
    target_link_libraries(steno_shared PRIVATE steno_settings steno_dependencies)
    target_include_directories(steno_shared INTERFACE ${PROJECT_SOURCE_DIR}/include)
    set_target_properties(steno_shared PROPERTIES
        OUTPUT_NAME steno VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
