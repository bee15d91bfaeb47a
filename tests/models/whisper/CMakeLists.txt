steno_add_model_test(whisper_precision test_precision.c SLOW)
steno_add_model_test(whisper_reference test_reference.c SLOW)
steno_add_model_test(whisper_rules test_rules.c)
steno_add_model_test(whisper_vulkan test_vulkan.c SLOW VULKAN)
