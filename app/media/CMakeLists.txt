target_sources(steno_app PRIVATE formats.c mixer.c reader.c recording.c source.c timeline.c wav.c)

if(STENO_FFMPEG)
    pkg_check_modules(STENO_AV REQUIRED IMPORTED_TARGET GLOBAL
        libavformat>=59.27 libavcodec libavutil libswresample)
    target_sources(steno_app PRIVATE container.c ffmpeg.c)
    target_link_libraries(steno_app PRIVATE PkgConfig::STENO_AV)
else()
    target_sources(steno_app PRIVATE wav_only.c)
endif()
