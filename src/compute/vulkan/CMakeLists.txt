# Only Vulkan's headers are needed, and they are the same for every system. They are copied so that a cross
# build that takes them from /usr/include does not see the host's C library beside them.
find_path(STENO_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include PATHS /usr/include
    CMAKE_FIND_ROOT_PATH_BOTH REQUIRED DOC "The folder that holds vulkan/vulkan_core.h")
set(headers ${CMAKE_CURRENT_BINARY_DIR}/include)
foreach(folder vulkan vk_video)
    if(EXISTS ${STENO_VULKAN_INCLUDE_DIR}/${folder})
        file(COPY ${STENO_VULKAN_INCLUDE_DIR}/${folder} DESTINATION ${headers} FILES_MATCHING PATTERN "*.h")
    endif()
endforeach()
add_library(steno_vulkan_headers INTERFACE)
target_include_directories(steno_vulkan_headers SYSTEM INTERFACE ${headers})
target_link_libraries(steno_objects PRIVATE steno_vulkan_headers)

target_sources(steno_objects PRIVATE
    api.c backend.c capabilities.c device.c device_plan.c dispatches.c fragments.c gauges.c heap.c instance.c
    lower_depthwise.c lower_heads.c lower_rows.c lower_select.c matrix.c pipelines.c profile.c profile_json.c
    program.c queue.c staging.c tilings.c)

# scripts/build-shaders makes these.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} shaders/spirv/*.spv)
foreach(module ${modules})
    cmake_path(GET module STEM name)
    list(APPEND embedded steno_spirv_${name} ${module})
endforeach()
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
steno_embed(steno_objects ${embedded})
