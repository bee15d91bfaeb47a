target_sources(steno_app PRIVATE bare_text.c config.c nemo_cues.c nemo_transcript.c whisper_params.c)

if(NOT STENO_SERVER)
    target_sources(steno_app PRIVATE no_server.c)
    return()
endif()

pkg_check_modules(STENO_HTTP REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd>=0.9.75 nettle)
target_link_libraries(steno_app PRIVATE PkgConfig::STENO_HTTP)
target_sources(steno_app PRIVATE
    body.c catalog.c form.c guard.c heap.c http.c metrics.c nemo_speech.c openai.c parakeet_cpp.c reply.c
    request.c routes.c run.c socket.c state.c status.c upload.c whisper_cpp.c)

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
steno_embed(steno_app server_openapi openapi.json)

add_subdirectory(realtime)
add_subdirectory(web)
