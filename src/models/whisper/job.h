/* One window's way through the decoder: its language, its prefix, a search at each temperature until one is
 * good, and a last pass for word times. */
#ifndef STENO_MODELS_WHISPER_JOB_H
#define STENO_MODELS_WHISPER_JOB_H

#include "models/family.h"
#include "models/whisper/decoder.h"
#include "models/whisper/slices.h"
#include "models/whisper/verdict.h"

typedef enum whisper_phase {
    WHISPER_AWAITS_ENCODER,
    WHISPER_IN_ENCODER,
    WHISPER_DETECTS_LANGUAGE,
    WHISPER_READS_PREFIX,
    WHISPER_SEARCHES,
    WHISPER_AWAITS_ALIGNMENT,
    WHISPER_IS_DONE,
} whisper_phase;

typedef struct whisper_job {
    steno_job head;
    const whisper_shape *shape;
    const steno_vocabulary *vocabulary;

    /* What was asked. It stays, so that a job can start again on another device. */
    steno_style style;
    float *features; /* [WHISPER_FRAMES, mels] */
    int frames;      /* that hold audio */
    int context;     /* the encoder's positions, padding included */
    size_t samples;
    uint32_t seed;
    double previous_word_end;
    bool ends_in_pause;
    bool detects_language;
    int32_t prefix[WHISPER_LANE_ROWS];
    int prefix_length;
    int start_at; /* the start token's place in the prefix; the language's token follows it */

    /* Its rows, while it is admitted. */
    int slot;
    int lanes[1 + STENO_MAX_BEAM_SIZE]; /* the prefix's, then each live beam's */

    whisper_phase phase;
    int prefix_fed;
    int first_question; /* in the decoder's run, or -1 */
    int tries;
    whisper_search search;

    int language;
    float language_probabilities[STENO_LANGUAGE_COUNT];
    float no_speech_prob;
    whisper_try kept;
    bool is_silent; /* by the model's own judgement; then it has no slices */
    whisper_slices slices;
    float *scores; /* for word times: [alignment heads, aligned_rows, positions] */
    int aligned_rows;

    whisper_beam beams[]; /* the search's */
} whisper_job;

steno_status steno_whisper_job_create(whisper_job **created, const whisper_shape *shape,
                                      const steno_vocabulary *vocabulary, const steno_mel *mel,
                                      const steno_window *window, steno_error *error);
void steno_whisper_job_free(whisper_job *job);

/* The encoder's positions that hold audio. */
static inline int steno_whisper_job_positions(const whisper_job *job)
{
    return STENO_MAX(job->frames / 2, 1);
}

/* The most beams that any of its tries has. */
static inline int steno_whisper_job_width(const steno_style *style)
{
    return STENO_MAX(style->beam_size, style->tries.best_of);
}

/* Once its window is in its slot. */
void steno_whisper_job_begin(whisper_job *job);
/* Adds the job's next rows to the decoder's batch, or gives false: it has none, or they do not fit. */
bool steno_whisper_job_feed(whisper_job *job, whisper_decoder *decoder);
/* After the run of a batch that it fed. */
steno_status steno_whisper_job_absorb(whisper_job *job, const whisper_decoder *decoder, steno_error *error);
/* The whole of WHISPER_AWAITS_ALIGNMENT, which takes a run of its own. */
steno_status steno_whisper_job_align(whisper_job *job, whisper_decoder *decoder, steno_error *error);

#endif
