/* Keys and values, packed so that attention is two products.
 *
 *     a head:  the values' centre, then a block for every STENO_CPU_KEY_BLOCK keys
 *     a block: panels whose columns are keys, then panels whose columns are the values' channels
 *
 * Attention reads a head from start to end, as one stream. Keys and values are stored less their centres: the
 * softmax ignores the first, and since its weights sum to 1 the second is just added back. */
#ifndef STENO_COMPUTE_CPU_STORE_H
#define STENO_COMPUTE_CPU_STORE_H

#include "compute/cpu/state.h"

typedef struct steno_head_layout {
    const steno_cpu_product *key_product, *value_product;
    int size;         /* of a head */
    int key_depth;    /* that, padded for the keys' product */
    int value_panels; /* in a block */
    int key_step;     /* the last block's keys are padded to a multiple of this */
    size_t key_panel_bytes, block_bytes, bytes;
} steno_head_layout;

typedef struct steno_key_block {
    int count, padded; /* keys */
    char *keys, *values;
} steno_key_block;

typedef struct steno_cpu_store {
    steno_kv_store head;
    steno_head_layout layout;
    char *heads; /* [slots][heads] */
} steno_cpu_store;

steno_head_layout steno_head_layout_of(const steno_cpu *cpu, int size, int max_keys);
/* The block that starts at key `first` of a head with `keys` in all. */
steno_key_block steno_head_block(const steno_head_layout *layout, char *head, int keys, int first);

/* Head `index` of `count` rows from `first`. */
typedef struct steno_head_source {
    const steno_view *keys, *values;
    int first, count, index;
} steno_head_source;

/* Into how many parts to cut the packing of each head, so that every thread has some. */
int steno_head_parts(const steno_cpu *cpu, int heads, int max_keys);
/* Needs `steno_cpu_store_scratch`. */
void steno_head_pack(const steno_cpu *cpu, const steno_head_layout *layout, steno_head_source source,
                     int part, int parts, char *head, float *scratch);

/* Packs head `index` of `count` rows of a table, from row `last` backwards and less row `centre`, as one run
 * of key panels. */
void steno_head_pack_backwards(const steno_cpu *cpu, const steno_head_layout *layout, const steno_view *table,
                               int centre, int last, int count, int index, char *panels, float *scratch);

static inline char *steno_store_head(const steno_cpu_store *store, int slot, int head)
{
    return store->heads + ((size_t)slot * (size_t)store->head.heads + (size_t)head) * store->layout.bytes;
}

#endif
