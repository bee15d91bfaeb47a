# The targets lean on GNU's linker and C library.
if(NOT STENO_PROGRAM OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

# As a build without FFmpeg reads: wav_only.c takes ffmpeg.c's place.
add_library(steno_fuzz_targets OBJECT
    memory_folder.c models.c targets.c tokenizer.c wav.c ${PROJECT_SOURCE_DIR}/app/media/wav_only.c
    $<$<BOOL:${STENO_SERVER}>:sessions.c>)
target_link_libraries(steno_fuzz_targets PUBLIC steno_app)
target_include_directories(steno_fuzz_targets PUBLIC ..)
target_compile_definitions(steno_fuzz_targets PUBLIC
    FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs" FUZZ_SERVER=$<BOOL:${STENO_SERVER}>)
foreach(function path_inspect folder_list mapping_open mapping_close mapping_evict)
    target_link_options(steno_fuzz_targets INTERFACE LINKER:--wrap=steno_${function})
endforeach()

steno_add_test(fuzz_replay test_replay.c)
target_link_libraries(test_fuzz_replay PRIVATE steno_fuzz_targets)

# Only scripts/fuzz builds this, with Clang.
add_executable(fuzzer EXCLUDE_FROM_ALL libfuzzer.c)
target_link_libraries(fuzzer PRIVATE steno_fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
