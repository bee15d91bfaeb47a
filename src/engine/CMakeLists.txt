target_sources(steno_objects PRIVATE
    balance.c ballot.c bench.c chore.c client.c converter.c doctor.c endpointer.c feeder.c heads.c inspect.c
    listener.c live.c live_native.c live_windows.c model.c options.c parts.c pending.c placement.c recording.c
    recording_cuts.c recording_language.c recording_results.c review.c runtime.c scheduler.c segmenter.c
    settings.c stream.c tape.c timeline.c transcribe.c)
add_subdirectory(gpu)

set_source_files_properties(doctor.c TARGET_DIRECTORY steno_objects PROPERTIES COMPILE_DEFINITIONS
    "STENO_TARGET=\"${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}\";STENO_COMPILER=\"${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}\"")
