target_sources(steno_objects PRIVATE backend.c plan.c)

add_subdirectory(cpu)
add_subdirectory(vulkan)
