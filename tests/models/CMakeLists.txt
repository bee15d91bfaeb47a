add_subdirectory(silero)
