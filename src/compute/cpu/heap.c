#include "compute/cpu/heap.h"

#include "compute/cpu/kernels.h"

#include <stdlib.h>

/* Most matrices are smaller than a huge page, so they share slabs. The first is small, as each stream has a
 * heap for its VAD, and untouched pages count against `ulimit` and Windows's commit limit. */
enum { FIRST_SLAB_BYTES = 2 << 20, SLAB_BYTES = 64 << 20 };

static char *map(steno_heap *heap, size_t size, bool dense)
{
    if (!STENO_ARRAY_RESERVE(&heap->mappings, 1))
        return NULL;
    char *bytes = steno_pages_alloc(size, dense);
    if (bytes)
        heap->mappings.items[heap->mappings.count++] = (steno_pages){bytes, size};
    return bytes;
}

void *steno_heap_dense(steno_heap *heap, size_t size)
{
    if (size > SLAB_BYTES / 2)
        return map(heap, size, true);
    size = STENO_ROUND_UP(size, STENO_CPU_LINE);
    if (size > heap->slab.size) {
        const size_t slab_bytes =
            !heap->slab.bytes && size <= FIRST_SLAB_BYTES ? FIRST_SLAB_BYTES : SLAB_BYTES;
        char *bytes = map(heap, slab_bytes, true);
        if (!bytes)
            return NULL;
        heap->slab = (steno_pages){bytes, slab_bytes};
    }
    char *bytes = heap->slab.bytes;
    heap->slab = (steno_pages){bytes + size, heap->slab.size - size};
    return bytes;
}

void *steno_heap_sparse(steno_heap *heap, size_t size)
{
    return map(heap, size, false);
}

void steno_heap_free(steno_heap *heap)
{
    for (size_t i = 0; i < heap->mappings.count; i++)
        steno_pages_free(heap->mappings.items[i].bytes, heap->mappings.items[i].size);
    free(heap->mappings.items);
    steno_arena_free(&heap->small);
}

bool steno_pages_reserve(steno_pages *pages, size_t size)
{
    if (size <= pages->size)
        return true;
    char *bytes = steno_pages_alloc(size, false);
    if (!bytes)
        return false;
    steno_pages_free(pages->bytes, pages->size);
    *pages = (steno_pages){bytes, size};
    return true;
}
