target_sources(steno_objects PRIVATE blueprint.c family.c loader.c lstm.c)

add_subdirectory(conformer)
add_subdirectory(transducer)
add_subdirectory(whisper)
add_subdirectory(silero)
