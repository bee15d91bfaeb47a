target_sources(steno_app PRIVATE
    batch.c bench.c captions.c capture.c destination.c doctor.c hotwords.c inputs.c listen.c live.c meter.c
    microphone.c models.c option_table.c options.c posix.c posix_child.c quantity.c queue.c results.c serve.c
    settings.c setup.c terminal.c transcribe.c)

add_executable(steno main.c)
target_link_libraries(steno PRIVATE steno_app)
