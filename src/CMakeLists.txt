add_library(steno_objects OBJECT)
target_link_libraries(steno_objects PRIVATE steno_settings steno_dependencies)
target_compile_definitions(steno_objects PRIVATE STENO_VERSION="${PROJECT_VERSION}")

# A folder includes only folders above it.
add_subdirectory(base)
add_subdirectory(audio)
add_subdirectory(text)
add_subdirectory(formats)
add_subdirectory(compute)
add_subdirectory(models)
add_subdirectory(engine)

# steno_add_library(STATIC|SHARED TARGET NAME) is steno::NAME to other projects, and shows them only steno.h.
function(steno_add_library type target name)
    add_library(${target} ${type} $<TARGET_OBJECTS:steno_objects>)
    add_library(steno::${name} ALIAS ${target})
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:steno_settings> $<BUILD_INTERFACE:steno_dependencies>)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
endfunction()

steno_add_library(STATIC steno_static static)
if(NOT MSVC) # where the DLL's import library has this name
    set_target_properties(steno_static PROPERTIES OUTPUT_NAME steno)
endif()

if(NOT STENO_SHARED)
    add_library(steno::steno ALIAS steno_static)
    return()
endif()

steno_add_library(SHARED steno_shared steno)
set_target_properties(steno_shared PROPERTIES
    OUTPUT_NAME steno VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
include(${PROJECT_SOURCE_DIR}/cmake/Exports.cmake)
steno_export_only(steno_shared ${PROJECT_SOURCE_DIR}/include/steno.h)
