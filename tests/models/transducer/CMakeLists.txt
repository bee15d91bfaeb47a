steno_add_test(transducer_languages test_languages.c)
steno_add_model_test(transducer_reference test_reference.c trained.c)
steno_add_model_test(transducer_use test_use.c trained.c)
steno_add_model_test(transducer_endings test_endings.c)
