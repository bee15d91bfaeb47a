steno_add_model_test(engine_api test_api.c)
steno_add_test(engine_parts test_parts.c)
steno_add_test(engine_review test_review.c)
steno_add_model_test(engine_tuning test_tuning.c SLOW)

# As steno_add_model_test, with talk.h.
function(steno_add_live_test name)
    steno_add_model_test(${name} talk.c ${ARGN})
    target_link_options(test_${name} PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
endfunction()

steno_add_live_test(engine_live_native test_live_native.c parrot.c)
steno_add_live_test(engine_recovery test_recovery.c)
steno_add_model_test(engine_speech test_speech.c SLOW)
steno_add_live_test(engine_live_whisper test_live_whisper.c SLOW)
steno_add_live_test(engine_live_cpu test_live_models.c)
steno_add_live_test(engine_live_vulkan test_live_models.c SLOW VULKAN)
target_compile_definitions(test_engine_live_vulkan PRIVATE ON_VULKAN)
add_subdirectory(gpu)
