#include "models/family.h"

#include "base/error.h"
#include "models/transducer/transducer.h"
#include "models/whisper/whisper.h"
#include "text/utf8.h"

#include <stdlib.h>
#include <string.h>

static const steno_family *const families[] = {&steno_whisper_family, &steno_parakeet_family,
                                               &steno_nemotron_family};

const steno_family *steno_family_find(const steno_checkpoint *checkpoint)
{
    for (size_t i = 0; checkpoint->architecture && i < STENO_COUNT(families); i++)
        if (families[i]->recognizes ? families[i]->recognizes(checkpoint)
                                    : strcmp(families[i]->name, checkpoint->architecture) == 0)
            return families[i];
    return NULL;
}

steno_status steno_family_imitate(steno_checkpoint *checkpoint, const char *name, steno_error *error)
{
    for (size_t i = 0; i < STENO_COUNT(families); i++) {
        const steno_status status = families[i]->imitate(checkpoint, name, error);
        if (status != STENO_ERROR_ARGUMENT)
            return status;
    }
    return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                      "no published model is called '%s'; try a name such as whisper-base, "
                      "parakeet-tdt-0.6b-v3 or nemotron-3.5",
                      name);
}

const char *steno_decoding_spell(steno_decoding *decoding, const steno_vocabulary *vocabulary,
                                 const int32_t *tokens, size_t count)
{
    steno_string bytes = {0}, text = {0};
    for (size_t i = 0; i < count; i++) {
        const steno_piece piece = steno_vocabulary_piece(vocabulary, tokens[i]);
        steno_string_append(&bytes, piece.bytes, piece.size);
    }
    steno_utf8_append_valid(&text, bytes.items, bytes.count);
    const char *copy =
        bytes.failed || text.failed ? NULL : steno_arena_copy(&decoding->arena, text.items, text.count);
    steno_string_free(&bytes);
    steno_string_free(&text);
    return copy;
}

void steno_decoding_free(steno_decoding *decoding)
{
    free(decoding->segments.items);
    free(decoding->claims.items);
    free(decoding->history.items);
    steno_arena_free(&decoding->arena);
    *decoding = (steno_decoding){0};
}
