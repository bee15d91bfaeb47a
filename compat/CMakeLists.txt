add_subdirectory(whisper)
add_subdirectory(parakeet)
add_subdirectory(nemo)
