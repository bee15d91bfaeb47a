/* What the `steno` program and the stand-ins need beyond `steno.h`. It is not installed, and may change. */
#ifndef STENO_ENGINE_TOOLS_H
#define STENO_ENGINE_TOOLS_H

#include "steno.h"

#include <jansson.h>

/* What a model file holds, without loading its weights: a new object with "family", "name", "format",
 * "parameters", "bytes", "types" (tensor count by type), "languages", "can_translate" and "shape". */
steno_status steno_tool_describe(json_t **description, const char *path, steno_error *error);

/* Writes any model that steno reads as one GGUF file. `type` is "f16" or "q8_0". Of `options`, which
 * may be NULL, only the cancellation counts. */
steno_status steno_tool_convert(const char *from, const char *to, const char *type,
                                const steno_model_options *options, steno_error *error);

typedef struct steno_bench_request {
    const char *path;  /* a model, or */
    const char *shape; /* the name of a published one, which gets random weights */
    const steno_model_options *options;
    int batch; /* also time this many windows together; 0: do not */
} steno_bench_request;

/* Times each stage: a new object with "model", "device", "device_name", "precision", "threads", "load_ms",
 * "features_ms", "encode_ms" and "step_ms" (by beam count); with a batch, "batch" holds "windows",
 * "encode_ms" (per window) and "step_ms". A model that streams has "chunk_ms" too, by the length of its
 * usual chunk: the work on one for a live stream, or in "batch" for that many. Medians of wall times, after a
 * warm-up. On the CPU "floors", in the report and in "batch", has the least that each of those times could
 * be. */
steno_status steno_tool_bench(json_t **report, const steno_bench_request *request, steno_error *error);

/* Tests the machine's GPUs afresh, and gives a new object of all that is known about it; docs/doctor.md has
 * its keys. A driver that fails or crashes is a finding, not an error. */
steno_status steno_tool_doctor(json_t **report, const steno_runtime_options *options, steno_error *error);

/* As `steno_stream_next`, but it waits for as long as the model has work of this stream: STENO_AGAIN means
 * that no event will come without more audio. */
steno_status steno_tool_stream_catch_up(steno_stream *stream, const steno_event **event, steno_error *error);

/* The English name, in lower case, of a language's code or locale; NULL for NULL, or one that is unknown. */
const char *steno_tool_language_name(const char *code);

/* ---- A model's decoders, for libparakeet, whose callers choose one and may read CTC's scores ------- */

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
