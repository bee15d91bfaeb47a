#include "text/vocabulary.h"

#include <stdlib.h>

bool steno_vocabulary_add(steno_vocabulary *vocabulary, const void *bytes, size_t size)
{
    if (size > UINT32_MAX - vocabulary->bytes.count || vocabulary->ends.count == INT32_MAX)
        return false;
    steno_string_append(&vocabulary->bytes, bytes, size);
    return !vocabulary->bytes.failed &&
           STENO_ARRAY_PUSH(&vocabulary->ends, (uint32_t)vocabulary->bytes.count);
}

steno_piece steno_vocabulary_piece(const steno_vocabulary *vocabulary, int32_t id)
{
    if (id < 0 || (size_t)id >= vocabulary->ends.count)
        return (steno_piece){"", 0};
    const uint32_t start = id > 0 ? vocabulary->ends.items[id - 1] : 0;
    return (steno_piece){vocabulary->bytes.items + start, vocabulary->ends.items[id] - start};
}

void steno_vocabulary_free(steno_vocabulary *vocabulary)
{
    steno_string_free(&vocabulary->bytes);
    free(vocabulary->ends.items);
    *vocabulary = (steno_vocabulary){0};
}
