steno_add_stand_in(parakeet-cli bench.c cli.c document.c info.c reading.c request.c transcribe.c ../text_file.c)
if(STENO_SERVER)
    steno_add_stand_in(parakeet-server request.c server.c)
endif()

# Static dependencies may be unfit for a shared library.
if(NOT TARGET steno_shared)
    return()
endif()

# It needs no more shared libraries than libsteno does, so it has its own WAV-only copy of the media reader.
set(borrowed
    media/formats.c media/mixer.c media/reader.c media/recording.c media/source.c media/timeline.c media/wav.c
    media/wav_only.c output/printable.c hub/location.c)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/app/)
add_library(parakeet SHARED context.c document.c recordings.c request.c streams.c ${borrowed})
target_include_directories(parakeet PRIVATE ${PROJECT_SOURCE_DIR}/app INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(parakeet PRIVATE PARAKEET_CAPI_BUILDING)
target_link_libraries(parakeet PRIVATE steno_static)
set_target_properties(parakeet PROPERTIES PUBLIC_HEADER parakeet_capi.h)

# Its steno is its own: a program may load libsteno too.
if(APPLE)
    target_link_options(parakeet PRIVATE "LINKER:-exported_symbol,_parakeet_capi_*")
elseif(NOT WIN32)
    target_link_options(parakeet PRIVATE LINKER:--exclude-libs,ALL)
endif()

install(TARGETS parakeet
    LIBRARY ${STENO_COMPAT_COMPONENT} ARCHIVE ${STENO_COMPAT_COMPONENT} RUNTIME ${STENO_COMPAT_COMPONENT}
    PUBLIC_HEADER ${STENO_COMPAT_COMPONENT})
