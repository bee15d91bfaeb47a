target_sources(steno_app PRIVATE cues.c json.c layout.c output.c pieces.c printable.c records.c values.c)
