#include "base/memory.h"

#include "base/windows/win32.h"

void *steno_pages_alloc(size_t size, bool dense)
{
    (void)dense; /* large pages need a privilege that users lack */
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void steno_pages_discard(void *bytes, size_t size)
{
    if (size > 0)
        VirtualAlloc(bytes, size, MEM_RESET, PAGE_READWRITE); /* which keeps to whole pages itself */
}

void steno_pages_free(void *pages, size_t size)
{
    (void)size;
    if (pages)
        VirtualFree(pages, 0, MEM_RELEASE);
}
