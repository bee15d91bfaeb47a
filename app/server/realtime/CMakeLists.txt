# Debian's wslay has no pkg-config file, and other systems' have no CMake package.
find_path(WSLAY_INCLUDE_DIR wslay/wslay.h REQUIRED)
find_library(WSLAY_LIBRARY wslay REQUIRED)

target_sources(steno_app PRIVATE
    bell.c byte_queue.c client_events.c connection.c fields.c nemo_settings.c openai_settings.c pcm.c realtime.c
    server_events.c session.c session_settings.c turn.c watcher.c websocket.c wire.c wyoming.c wyoming_service.c
    wyoming_wire.c)
target_include_directories(steno_app SYSTEM PRIVATE ${WSLAY_INCLUDE_DIR})
target_link_libraries(steno_app PRIVATE ${WSLAY_LIBRARY})
