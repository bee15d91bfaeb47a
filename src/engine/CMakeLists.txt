file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(steno_objects PRIVATE ${sources})
