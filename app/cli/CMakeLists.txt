target_sources(steno_app PRIVATE
    batch.c bench.c captions.c capture.c command_table.c destination.c doctor.c hotwords.c inputs.c listen.c
    live.c meter.c microphone.c models.c option_table.c options.c quantity.c queue.c results.c serve.c
    settings.c setup.c spelling.c terminal.c transcribe.c)

# What every program that calls `platform_start` links to.
add_library(steno_program INTERFACE)
target_link_libraries(steno_program INTERFACE steno_app)

if(WIN32)
    add_subdirectory(windows)
else()
    target_sources(steno_app PRIVATE posix.c posix_child.c)
endif()

add_executable(steno main.c)
target_link_libraries(steno PRIVATE steno_program)
