target_sources(steno_objects PRIVATE backend.c)

add_subdirectory(cpu)
add_subdirectory(vulkan)
