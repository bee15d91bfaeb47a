#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

void *steno_library_open_vulkan(void)
{
#ifdef __APPLE__
    return dlopen("libvulkan.1.dylib", RTLD_NOW | RTLD_LOCAL);
#else
    return dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
#endif
}

steno_function *steno_library_find(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    steno_function *function;
    memcpy(&function, &symbol, sizeof function); /* ISO C has no cast between the two */
    return function;
}
