# As a build without FFmpeg reads: wav_only.c takes ffmpeg.c's place.
steno_add_test(media_wav test_wav.c sound.c ${PROJECT_SOURCE_DIR}/app/media/wav_only.c)
steno_add_test(media_timeline test_timeline.c)
if(STENO_FFMPEG)
    steno_add_test(media_ffmpeg test_ffmpeg.c sound.c)
endif()
