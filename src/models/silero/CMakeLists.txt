include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

target_sources(steno_objects PRIVATE silero.c spectrum.c weights.c)
steno_embed(steno_objects steno_silero_built_in silero-v6.2.bin)
