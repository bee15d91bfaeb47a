/* Zeroed memory that is freed together; all zeros is empty. */
#ifndef STENO_COMPUTE_CPU_HEAP_H
#define STENO_COMPUTE_CPU_HEAP_H

#include "base/memory.h"

typedef struct steno_pages {
    char *bytes;
    size_t size;
} steno_pages;

typedef struct steno_heap {
    steno_arena small;
    STENO_ARRAY(steno_pages) mappings;
    steno_pages slab; /* what is left of the last one */
} steno_heap;

/* For weights, all of which are read all the time: on huge pages, and aligned to a cache line. Or NULL. */
void *steno_heap_dense(steno_heap *heap, size_t size);
/* For what is sized for the worst case: only the pages that are touched cost memory. Or NULL. */
void *steno_heap_sparse(steno_heap *heap, size_t size);
void steno_heap_free(steno_heap *heap);

/* Makes `pages` at least so large, without keeping their contents. False, and no change, if memory ran out.
 */
bool steno_pages_reserve(steno_pages *pages, size_t size);

#endif
