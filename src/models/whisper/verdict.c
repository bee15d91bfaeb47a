#include "models/whisper/verdict.h"

#include "base/error.h"

#include <stdlib.h>
#include <zlib.h>

#define MOST_COMPRESSION 2.4
#define LEAST_AVG_LOGPROB (-1.0F)
#define MOST_NO_SPEECH_PROB 0.6F

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static steno_status compresses_too_well(bool *loops, const char *text, size_t size, steno_error *error)
{
    for (; size > 0 && is_space(*text); size--)
        text++;
    while (size > 0 && is_space(text[size - 1]))
        size--;
    uLongf packed_size = compressBound((uLong)size);
    Bytef *packed = malloc(packed_size);
    const bool measured = packed && compress(packed, &packed_size, (const Bytef *)text, (uLong)size) == Z_OK;
    free(packed);
    *loops = (double)size > MOST_COMPRESSION * (double)packed_size;
    return measured ? STENO_OK : STENO_FAIL_MEMORY(error);
}

steno_status steno_whisper_weigh(whisper_try *try, const whisper_search *search,
                                 const steno_vocabulary *vocabulary, steno_error *error)
{
    const whisper_beam *beam = &search->best;
    *try = (whisper_try){
        .beam = *beam,
        .temperature = search->temperature,
        .avg_logprob = beam->logprob / (float)(beam->length + 1),
    };
    steno_string text = {0};
    for (int i = 0; i < beam->length; i++) {
        const steno_piece piece = steno_vocabulary_piece(vocabulary, beam->tokens[i]);
        if (beam->tokens[i] < search->shape->special.end_of_text)
            steno_string_append(&text, piece.bytes, piece.size);
    }
    const steno_status status = text.failed ? STENO_FAIL_MEMORY(error)
                                            : compresses_too_well(&try->loops, text.items, text.count, error);
    steno_string_free(&text);
    return status;
}

bool steno_whisper_is_good(const whisper_try *try)
{
    return !try->loops && try->avg_logprob >= LEAST_AVG_LOGPROB;
}

bool steno_whisper_is_silence(const whisper_try *try, float no_speech_prob)
{
    return no_speech_prob > MOST_NO_SPEECH_PROB && try->avg_logprob < LEAST_AVG_LOGPROB;
}

bool steno_whisper_is_better(const whisper_try *try, const whisper_try *other)
{
    return try->loops != other->loops ? other->loops : try->avg_logprob > other->avg_logprob;
}
