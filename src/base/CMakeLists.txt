target_sources(steno_objects PRIVATE error.c file.c log.c memory.c)

if(WIN32)
    add_subdirectory(windows)
else()
    target_sources(steno_objects PRIVATE posix/file.c posix/library.c posix/pages.c posix/thread.c)
endif()
