target_sources(steno_objects PRIVATE config.c encoder.c forward.c pieces.c published.c shape.c tensors.c weights.c)
