/* A caller of a live stream. It holds every event to the rules of steno.h, and keeps what was said. */
#ifndef STENO_TESTS_ENGINE_TALK_H
#define STENO_TESTS_ENGINE_TALK_H

#include "models/fixtures.h"

#include <stdatomic.h>

enum { TALK_SECOND = 16000, TALK_MOST_UTTERANCES = 64 };

#define TALK_SAMPLES(seconds) ((int64_t)((seconds)*TALK_SECOND))
#define TALK_FAINT 2e-4F
#ifdef __SANITIZE_ADDRESS__
#define TALK_LONG_SILENCE TALK_SAMPLES(1800)
#else
#define TALK_LONG_SILENCE TALK_SAMPLES(8 * 3600)
#endif

typedef struct talk_utterance {
    char text[2048];
    char language[16];
    double start, end; /* the times of its first and last event */
    int deltas, partials, segments;
    steno_endpoint_cause cause;
} talk_utterance;

typedef struct talk {
    steno_stream *stream;
    size_t write_size; /* samples; a second at first */
    bool is_paced;     /* never gets more than 3 s ahead of the stream */
    double written, heard;

    talk_utterance utterances[TALK_MOST_UTTERANCES];
    int count; /* of those that have ended */
    bool in_utterance, has_ended;
    char unpublished[2048]; /* the deltas since the last segment */
    int losses, other_warnings;
    double lost_from, lost_until;
    uint32_t fingerprint; /* of all events that may not depend on how the audio came */
} talk;

/* Counts the calls of `malloc`, `calloc` and `realloc` from the library and the test. */
extern atomic_long talk_allocations;

steno_stream_options talk_options(void);
/* For `free`, after `talk_finish`. */
talk *talk_open(steno_model *model, steno_stream_options options);

void talk_say(talk *caller, const float *samples, size_t count);
/* Zeros, or noise of up to `level`. Its last second is the same however long it is. */
void talk_pause(talk *caller, int64_t count, float level);
/* Reads events until there is one of this type. */
void talk_await(talk *caller, steno_event_type type);
/* Reads to the end, and closes the stream. */
void talk_finish(talk *caller);

/* Without the near-silence at its ends. For `free`. */
steno_samples talk_read_speech(const char *path);

#endif
