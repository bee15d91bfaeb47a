#include "text/bpe.h"

#include "base/error.h"
#include "base/random.h"
#include "base/thread.h"
#include "text/pretokenizer.h"

#include <stdlib.h>
#include <string.h>

struct steno_bpe {
    const steno_vocabulary *vocabulary;
    uint32_t salt;   /* so that no file can choose tokens that crowd one slot; it changes no result */
    size_t mask;     /* the number of slots, less one */
    int32_t slots[]; /* a hash table of ids, at most half full; -1 is free */
};

/* The slot that holds these bytes, or the free one where they belong. */
static size_t find_slot(const steno_bpe *bpe, const char *bytes, size_t size)
{
    uint32_t hash = bpe->salt;
    for (size_t i = 0; i < size; i++)
        hash = steno_hash(hash + (unsigned char)bytes[i] + 1);
    size_t slot = hash & bpe->mask;
    for (; bpe->slots[slot] >= 0; slot = (slot + 1) & bpe->mask) {
        const steno_piece piece = steno_vocabulary_piece(bpe->vocabulary, bpe->slots[slot]);
        if (piece.size == size && memcmp(piece.bytes, bytes, size) == 0)
            break;
    }
    return slot;
}

steno_status steno_bpe_open(steno_bpe **bpe, const steno_vocabulary *vocabulary, int count,
                            steno_error *error)
{
    const size_t used = STENO_MIN((size_t)STENO_MAX(count, 0), vocabulary->ends.count);
    size_t slots = 2;
    while (slots / 2 < used)
        slots *= 2;
    steno_bpe *made = *bpe = malloc(sizeof *made + slots * sizeof *made->slots);
    if (!made)
        return STENO_FAIL_MEMORY(error);
    made->vocabulary = vocabulary;
    made->salt = steno_hash((uint32_t)(uintptr_t)made) ^ (uint32_t)(uint64_t)(steno_clock() * 1e9);
    made->mask = slots - 1;
    memset(made->slots, 0xFF, slots * sizeof *made->slots);
    for (int32_t id = (int32_t)used - 1; id >= 0; id--) { /* downwards, so the lowest of equal tokens wins */
        const steno_piece piece = steno_vocabulary_piece(vocabulary, id);
        if (piece.size > 0)
            made->slots[find_slot(made, piece.bytes, piece.size)] = id;
    }
    return STENO_OK;
}

void steno_bpe_close(steno_bpe *bpe)
{
    free(bpe);
}

int32_t steno_bpe_find(const steno_bpe *bpe, const char *bytes, size_t size)
{
    return size > 0 ? bpe->slots[find_slot(bpe, bytes, size)] : -1;
}

/* ---- Merging within a word --------------------------------------------------------------------------- */

/* A word is a list of parts, each kept at the offset of its first byte. */
typedef struct part {
    size_t previous, next;
} part;

/* A tournament tree over the parts finds the best merge, so a word of n bytes takes n log n. Leaf i holds
 * the id of part i joined with the next; each node above holds the lesser of its two children. */
typedef struct word {
    const steno_bpe *bpe;
    const char *bytes;
    size_t size;
    size_t leaves; /* a power of two */
    STENO_ARRAY(part) parts;
    STENO_ARRAY(uint32_t) ranks; /* the root is at 1, and the leaves start at `leaves` */
} word;

static const uint32_t NO_MERGE = UINT32_MAX; /* what an id of -1 converts to */

static void set_rank(word *w, size_t at, uint32_t rank)
{
    uint32_t *ranks = w->ranks.items;
    ranks[w->leaves + at] = rank;
    for (size_t node = (w->leaves + at) / 2; node > 0; node /= 2)
        ranks[node] = STENO_MIN(ranks[2 * node], ranks[2 * node + 1]);
}

static void rank_pair(word *w, size_t at)
{
    const size_t next = w->parts.items[at].next;
    const int32_t id =
        next < w->size ? steno_bpe_find(w->bpe, w->bytes + at, w->parts.items[next].next - at) : -1;
    set_rank(w, at, (uint32_t)id);
}

/* The leftmost of the pairs with the lowest id. */
static size_t best_pair(const word *w)
{
    size_t node = 1;
    while (node < w->leaves)
        node = 2 * node + (w->ranks.items[2 * node] != w->ranks.items[node]);
    return node - w->leaves;
}

static bool split_into_bytes(word *w)
{
    for (w->leaves = 1; w->leaves < w->size;)
        w->leaves *= 2;
    if (!STENO_ARRAY_RESERVE(&w->parts, w->size + 1) || !STENO_ARRAY_RESERVE(&w->ranks, 2 * w->leaves))
        return false;
    memset(w->ranks.items, 0xFF, 2 * w->leaves * sizeof *w->ranks.items);
    for (size_t at = 0; at <= w->size; at++)
        w->parts.items[at] = (part){at - 1, at + 1};
    for (size_t at = 0; at < w->size; at++)
        rank_pair(w, at);
    return true;
}

static void merge_all(word *w)
{
    part *parts = w->parts.items;
    while (w->ranks.items[1] != NO_MERGE) {
        const size_t at = best_pair(w), absorbed = parts[at].next;
        parts[at].next = parts[absorbed].next;
        parts[parts[at].next].previous = at;
        set_rank(w, absorbed, NO_MERGE);
        rank_pair(w, at);
        if (at > 0)
            rank_pair(w, parts[at].previous);
    }
}

static steno_status encode_word(word *w, steno_tokens *tokens, steno_error *error)
{
    const int32_t whole = steno_bpe_find(w->bpe, w->bytes, w->size);
    if (whole >= 0)
        return STENO_ARRAY_PUSH(tokens, whole) ? STENO_OK : STENO_FAIL_MEMORY(error);
    if (!split_into_bytes(w))
        return STENO_FAIL_MEMORY(error);
    merge_all(w);
    for (size_t at = 0; at < w->size; at = w->parts.items[at].next) {
        const int32_t id = steno_bpe_find(w->bpe, w->bytes + at, w->parts.items[at].next - at);
        if (id < 0)
            return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                              "the model's vocabulary cannot spell this text: it lacks the byte 0x%02X",
                              (unsigned char)w->bytes[at]);
        if (!STENO_ARRAY_PUSH(tokens, id))
            return STENO_FAIL_MEMORY(error);
    }
    return STENO_OK;
}

steno_status steno_bpe_encode(const steno_bpe *bpe, const char *text, steno_tokens *tokens,
                              steno_error *error)
{
    const size_t size = strlen(text), count_before = tokens->count;
    word w = {.bpe = bpe};
    steno_status status = STENO_OK;
    for (size_t at = 0; at < size && status == STENO_OK; at += w.size) {
        w.bytes = text + at;
        w.size = steno_pretokenize(w.bytes, size - at);
        status = w.size > 0
                     ? encode_word(&w, tokens, error)
                     : STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the text is not UTF-8 at byte %zu", at + 1);
    }
    if (status != STENO_OK)
        tokens->count = count_before;
    free(w.parts.items);
    free(w.ranks.items);
    return status;
}
