/* How a family of models plugs into the engine.
 *
 * The engine cuts audio into windows. A family makes a job of each on the caller's thread, works on many
 * jobs at once on the scheduler's thread, and turns a finished job into text on the caller's thread again. */
#ifndef STENO_MODELS_FAMILY_H
#define STENO_MODELS_FAMILY_H

#include "audio/mel.h"
#include "models/loader.h"
#include "text/language.h"

enum { STENO_WINDOW_SAMPLES = 30 * STENO_SAMPLE_RATE, STENO_DETECT_LANGUAGE = -1 };

/* What a stream asks of all its windows. */
typedef struct steno_style {
    int beam_size;
    bool translate, fallback, word_times;
    bool as_reference; /* do exactly as the model's reference implementation does */
    bool allowed_languages[STENO_LANGUAGE_COUNT]; /* for detection, by place in the blueprint's list */
} steno_style;

/* Nothing that it points to is needed once its job is made. */
typedef struct steno_window {
    steno_style style;
    steno_clip clip; /* at most STENO_WINDOW_SAMPLES */
    float gain;
    int language; /* or STENO_DETECT_LANGUAGE */
    uint32_t seed;
    const steno_tokens *hints;   /* from `encode_hints`, or NULL */
    const steno_tokens *history; /* the `history` of the windows before, or NULL */
    double previous_word_end;    /* seconds from the window's start, so 0 or less */
} steno_window;

/* The part of its window that a segment answers for. It may be wider than the segment's words. */
typedef struct steno_claim {
    double start, end;
} steno_claim;

/* What a window said. Times are seconds from its start. All zeros is empty. */
typedef struct steno_decoding {
    STENO_ARRAY(steno_segment) segments;
    STENO_ARRAY(steno_claim) claims; /* one for each */
    /* Samples that the segments account for. The rest starts something that the window cut short. */
    size_t consumed;
    bool looped;         /* the text repeats itself beyond belief */
    bool breaks_history; /* neither this text nor any before it is fit to be context */
    steno_tokens history;
    int language;
    float language_probabilities[STENO_LANGUAGE_COUNT]; /* if it was detected */
    steno_arena arena;                                  /* of the segments */
} steno_decoding;

/* The heads of a family's own structs. */
typedef struct steno_network {
    int max_jobs; /* admitted at once, with the usual number of beams */
    int max_beam_size;
} steno_network;

typedef struct steno_job {
    bool finished; /* set by `advance` */
} steno_job;

typedef struct steno_limits {
    int beam_size;   /* that must fit */
    uint64_t memory; /* bytes beside the weights; 0: what a modest batch needs */
} steno_limits;

typedef struct steno_stage_times {
    double features, encode, step; /* seconds; the first two for each window */
} steno_stage_times;

typedef struct steno_family {
    const char *name;
    int usual_beam_size;
    size_t max_hint_tokens; /* of more, the last are used */

    /* Fills a blueprint from its `source`. */
    steno_status (*read)(steno_blueprint *blueprint, steno_error *error);
    /* Fills `checkpoint` with the keys and a stand-in vocabulary of a published model, for
     * `steno_blueprint_invent`. STENO_ERROR_ARGUMENT if the family has none of that name. */
    steno_status (*imitate)(steno_checkpoint *checkpoint, const char *name, steno_error *error);
    /* The blueprint and the back end outlive the network. */
    steno_status (*load)(steno_network **network, steno_loader *loader, steno_limits limits,
                         steno_error *error);
    void (*close)(steno_network *network);

    /* ---- On any thread ---- */

    /* Appends a prompt, or a list of hot words, to `hints`. */
    steno_status (*encode_hints)(const steno_network *network, const char *text, steno_tokens *hints,
                                 steno_error *error);
    steno_status (*create_job)(const steno_network *network, const steno_window *window, steno_job **job,
                               steno_error *error);
    /* Of a finished job. */
    steno_status (*read_job)(steno_job *job, steno_decoding *decoding, steno_error *error);
    void (*free_job)(steno_job *job);

    /* ---- On the scheduler's thread ---- */

    /* Reserves the job's rows and starts it from its beginning; false if there is no room just now. */
    bool (*admit)(steno_network *network, steno_job *job);
    /* Works on the admitted jobs for one slice. A failure is that of them all. */
    steno_status (*advance)(steno_network *network, steno_error *error);
    /* Gives an admitted job's rows back, finished or not. */
    void (*dismiss)(steno_network *network, steno_job *job);
    /* Times each stage once, with no job admitted. */
    steno_status (*time_stages)(steno_network *network, int windows, int beams, steno_stage_times *times,
                                steno_error *error);
} steno_family;

/* By a checkpoint's architecture, or NULL. */
const steno_family *steno_family_find(const char *architecture);
/* Asks each family's `imitate` in turn. */
steno_status steno_family_imitate(steno_checkpoint *checkpoint, const char *name, steno_error *error);

/* The tokens' text as valid UTF-8, in the decoding's arena; NULL if memory ran out. */
const char *steno_decoding_spell(steno_decoding *decoding, const steno_vocabulary *vocabulary,
                                 const int32_t *tokens, size_t count);
void steno_decoding_free(steno_decoding *decoding);

#endif
