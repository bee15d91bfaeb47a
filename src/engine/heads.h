/* A model's decoders, for libparakeet, whose callers choose between them and may read CTC's scores. Like
 * tools.h, this header is not installed, and may change. */
#ifndef STENO_ENGINE_HEADS_H
#define STENO_ENGINE_HEADS_H

#include "steno.h"

/* Whisper has neither head. A model with both decodes with the transducer. */
typedef struct steno_heads {
    bool has_ctc, has_transducer;
    bool can_be_told_language;
    int classes;              /* that a token is chosen from, the blank among them */
    int32_t end_of_utterance; /* the id of that tag, or -1 */
} steno_heads;

steno_heads steno_heads_of(const steno_model *model);

/* As `steno_model_open`, but leaves out the transducer of a model that has a CTC head too.
 * STENO_ERROR_UNSUPPORTED if it has none. */
steno_status steno_heads_open_ctc(steno_model **opened, const char *path, const steno_model_options *options,
                                  steno_error *error);

typedef struct steno_scores {
    float *values; /* log-probabilities [rows, classes], for `free`; a row is 80 ms */
    size_t rows;
} steno_scores;

/* Of a whole recording, silence included, from a model that decodes with CTC. */
steno_status steno_heads_score(steno_scores *scores, steno_model *model, const float *samples, size_t count,
                               int sample_rate, steno_error *error);

#endif
