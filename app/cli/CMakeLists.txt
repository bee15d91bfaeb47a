target_sources(steno_app PRIVATE
    batch.c bench.c destination.c hotwords.c inputs.c meter.c models.c option_table.c options.c posix.c
    quantity.c queue.c recording.c results.c settings.c setup.c terminal.c transcribe.c)
target_sources(steno_app PRIVATE captions.c capture.c live.c microphone.c)

add_executable(steno main.c)
target_link_libraries(steno PRIVATE steno_app)
