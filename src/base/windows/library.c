#include "base/library.h"

#include "base/windows/win32.h"

void *steno_library_open_vulkan(void)
{
    /* Drivers install the loader there; a file of this name beside a user's recordings must not be run. */
    return LoadLibraryExW(L"vulkan-1.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
}

steno_function *steno_library_find(void *library, const char *name)
{
    return (steno_function *)GetProcAddress(library, name);
}
