steno_add_test(output_formats test_formats.c script.c)
steno_add_test(output_cues test_cues.c script.c)
steno_add_test(output_whisper_cpp test_whisper_cpp.c)
