/* System libraries opened at run time. They are never closed: drivers leave threads and handlers behind. */
#ifndef STENO_BASE_LIBRARY_H
#define STENO_BASE_LIBRARY_H

typedef void steno_function(void);

/* The system's Vulkan loader, or NULL if there is none. */
void *steno_library_open_vulkan(void);
/* NULL if the library lacks it. */
steno_function *steno_library_find(void *library, const char *name);

#endif
