if(NOT TARGET parakeet)
    return()
endif()

steno_add_model_test(libparakeet test_libparakeet.c)
target_link_libraries(test_libparakeet PRIVATE parakeet)

steno_add_test(nemo_cues test_nemo_cues.c)

# A user's program, for pytest to run.
add_executable(parakeet_client parakeet_client.c)
target_link_libraries(parakeet_client PRIVATE parakeet steno_settings)
set_target_properties(parakeet_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
steno_add_test(whisper_params test_whisper_params.c)
