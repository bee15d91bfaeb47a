target_sources(steno_app PRIVATE cues.c json.c layout.c output.c pieces.c printable.c records.c values.c
    whisper_cpp.c whisper_cpp_json.c whisper_cpp_karaoke.c)
