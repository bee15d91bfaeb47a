add_library(steno_test_fixtures STATIC fixtures.c)
target_link_libraries(steno_test_fixtures PUBLIC steno_test_support)

# As steno_add_test, with fixtures.h.
function(steno_add_model_test name)
    steno_add_test(${name} ${ARGN})
    target_link_libraries(test_${name} PRIVATE steno_test_fixtures)
endfunction()

add_subdirectory(conformer)
add_subdirectory(silero)
add_subdirectory(transducer)
add_subdirectory(whisper)

steno_add_test(lstm test_lstm.c)
