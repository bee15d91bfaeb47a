#include "base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

void *steno_pages_alloc(size_t size, bool dense)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    madvise(pages, size, dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#else
    (void)dense;
#endif
    return pages;
}

void steno_pages_discard(void *bytes, size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = -(uintptr_t)bytes % page;
    if (size >= lead + page)
        madvise((char *)bytes + lead, (size - lead) / page * page, MADV_DONTNEED);
}

void steno_pages_free(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}
