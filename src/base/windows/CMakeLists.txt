target_sources(steno_objects PRIVATE cores.c file.c library.c pages.c thread.c win32.c)
