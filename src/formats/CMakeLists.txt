target_sources(steno_objects PRIVATE tensor.c)
