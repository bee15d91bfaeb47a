target_sources(steno_objects PRIVATE vocabulary.c)
