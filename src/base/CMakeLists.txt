target_sources(steno_objects PRIVATE cpu.c error.c file.c json.c log.c median.c memory.c pool.c)

if(WIN32)
    add_subdirectory(windows)
else()
    target_sources(steno_objects PRIVATE posix/cores.c posix/file.c posix/library.c posix/pages.c posix/thread.c)
endif()
