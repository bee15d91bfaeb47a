#include "models/whisper/verdict.h"

#include "base/error.h"

#include <stdlib.h>
#include <zlib.h>

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static steno_status measure_compression(float *ratio, const char *text, size_t size, steno_error *error)
{
    for (; size > 0 && is_space(*text); size--)
        text++;
    while (size > 0 && is_space(text[size - 1]))
        size--;
    uLongf packed_size = compressBound((uLong)size);
    Bytef *packed = malloc(packed_size);
    const bool measured = packed && compress(packed, &packed_size, (const Bytef *)text, (uLong)size) == Z_OK;
    free(packed);
    *ratio = (float)size / (float)packed_size;
    return measured ? STENO_OK : STENO_FAIL_MEMORY(error);
}

steno_status steno_whisper_weigh(whisper_try *try, const whisper_search *search,
                                 const steno_vocabulary *vocabulary, const steno_tries *tries,
                                 steno_error *error)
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
    const steno_status status =
        text.failed ? STENO_FAIL_MEMORY(error)
                    : measure_compression(&try->compression_ratio, text.items, text.count, error);
    steno_string_free(&text);
    try->loops = try->compression_ratio > tries->compression_threshold;
    try->is_unsure = try->avg_logprob < tries->logprob_threshold;
    return status;
}

bool steno_whisper_is_good(const whisper_try *try)
{
    return !try->loops && !try->is_unsure;
}

bool steno_whisper_is_silence(const whisper_try *try, const steno_tries *tries, float no_speech_prob)
{
    return no_speech_prob > tries->no_speech_threshold && try->is_unsure;
}

bool steno_whisper_is_better(const whisper_try *try, const whisper_try *other)
{
    return try->loops != other->loops ? other->loops : try->avg_logprob > other->avg_logprob;
}
