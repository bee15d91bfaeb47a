target_sources(steno_objects PRIVATE config.c published.c shape.c tensors.c)
