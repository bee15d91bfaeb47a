/* Splitting a segment that is too long. Its text, its words and its tokens all spell the same bytes. */
#ifndef STENO_ENGINE_PARTS_H
#define STENO_ENGINE_PARTS_H

#include "base/memory.h"
#include "steno.h"

typedef struct steno_length_limit {
    int characters; /* 0: none */
    bool within_words;
} steno_length_limit;

/* Just before a token of a segment. */
typedef struct steno_place {
    size_t token, byte;
} steno_place;

/* Makes the longest part from `*from` on that keeps the limit, or else the shortest, and moves `*from` past
 * it. The part points into the segment and the arena. False if memory ran out. */
bool steno_segment_take_part(steno_segment *part, const steno_segment *segment, steno_place *from,
                             steno_length_limit limit, steno_arena *arena);

#endif
