/* Models and audio for the tests of models and of the engine. */
#ifndef STENO_TESTS_MODELS_FIXTURES_H
#define STENO_TESTS_MODELS_FIXTURES_H

#include "audio/resampler.h"
#include "support/support.h"

#include <jansson.h>

/* A GGUF file of a narrow two-layer Whisper with random weights. It babbles, but quickly. */
const char *fixture_generated_whisper(int mels, int vocabulary);

typedef struct fixture_setup {
    const char *device; /* NULL: the CPU */
    steno_precision precision;
    int threads, max_beam_size, max_live_streams;
    uint64_t memory_limit;
} fixture_setup;

steno_model *fixture_open_model(const char *path, fixture_setup setup);
steno_stream_options fixture_stream_options(void);

/* A file of shared/fixtures. */
json_t *fixture_read_json(const char *relative);
void fixture_append_audio(steno_samples *samples, const char *path);
void fixture_append_silence(steno_samples *samples, double seconds);
/* The 92 s of one speaker on which the reference's long-audio loop was recorded. */
steno_samples fixture_long_speech(void);

/* Bit for bit: text, tokens and times. */
void fixture_assert_same_segment(const steno_segment *a, const steno_segment *b);

#endif
