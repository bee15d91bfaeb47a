/* How a family of models plugs into the engine.
 *
 * The engine cuts audio into windows. A family makes a job of each, on several threads at once; works on many
 * jobs together on the scheduler's thread; and turns a finished job into text on the caller's thread. */
#ifndef STENO_MODELS_FAMILY_H
#define STENO_MODELS_FAMILY_H

#include "audio/mel.h"
#include "base/pool.h"
#include "compute/cpu/cpu.h"
#include "models/loader.h"
#include "text/language.h"
#include "text/phrases.h"
#include "text/wording.h"

enum { STENO_WINDOW_SAMPLES = 30 * STENO_SAMPLE_RATE, STENO_DETECT_LANGUAGE = -1 };

/* How a model comes by the language. A blueprint lists no more than STENO_LANGUAGE_COUNT of them. */
typedef enum steno_language_sense {
    STENO_LANGUAGE_DETECTED, /* it decodes in one, which it detects first if it is not told */
    STENO_LANGUAGE_TAGGED,   /* it may be told, and names the language after each sentence */
    STENO_LANGUAGE_UNTOLD,   /* it can neither be told nor tell */
} steno_language_sense;

/* How a model that can draw at random tries a window, and when it believes a try: as in steno.h. */
typedef struct steno_tries {
    float temperature, temperature_step;
    int best_of; /* 0: the beam size */
    float compression_threshold, logprob_threshold, no_speech_threshold;
} steno_tries;

/* What a stream asks of all its windows. */
typedef struct steno_style {
    int beam_size;
    int alternatives; /* how many of the best texts to report; 0: none */
    /* Hot words for a family without `encode_hints`, or NULL. They outlive the stream's jobs. */
    const steno_phrases *phrases;
    int chunk_ms;         /* one of the network's if it has any, or 0 */
    int audio_context_ms; /* or 0 */
    steno_tries tries;
    bool translate, fallback, word_times, allows_non_speech;
    bool weighs_languages; /* give their probabilities even if it is told the language */
    bool wants_scores;     /* a CTC model then gives the decoding's `scores` too */
    bool as_reference;     /* do exactly as the model's reference implementation does */
    bool allowed_languages[STENO_LANGUAGE_COUNT]; /* for detection, by place in the blueprint's list */
} steno_style;

/* Its audio and tokens are not needed once its job is made. */
typedef struct steno_window {
    steno_style style;
    steno_clip clip; /* at most STENO_WINDOW_SAMPLES */
    float gain;
    int language; /* or STENO_DETECT_LANGUAGE */
    uint32_t seed;
    bool ends_in_pause;          /* so nothing in it is cut short */
    bool is_retry;               /* of speech that went wrong */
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
    bool ran_on;         /* it was stopped by the limit on tokens, not by the model */
    bool breaks_history; /* neither this text nor any before it is fit to be context */
    steno_tokens history;
    int language; /* that it was decoded in; STENO_DETECT_LANGUAGE only if the model needs none */
    float language_probabilities[STENO_LANGUAGE_COUNT]; /* if it was detected */
    const float *scores; /* if wanted: log probabilities [score_rows, pieces + 1] */
    size_t score_rows;
    steno_arena arena; /* of the segments and scores */
} steno_decoding;

/* The heads of a family's own structs. */
typedef struct steno_network {
    int max_jobs; /* admitted at once, with the usual number of beams */
    int max_beam_size;
    bool has_alternatives; /* its beam search can report more than the best text */
    steno_language_sense language_sense;
    /* NULL unless the model streams natively. */
    const struct steno_streaming *streaming;
    const int *chunks_ms; /* that it was trained for, its own choice first */
    int chunk_count;
    int max_live_streams; /* open at once */
} steno_network;

typedef struct steno_job {
    bool finished; /* set by `advance` */
    bool is_live;  /* set before `admit`: someone is waiting for it, so it goes before those that are not */
} steno_job;

typedef struct steno_limits {
    int beam_size;    /* that must fit */
    uint64_t memory;  /* bytes beside the weights; 0: what a modest batch needs */
    int live_streams; /* that must fit, if the model streams natively; 0: the family's usual number */
    steno_pool *pool; /* for work that stays on the CPU whatever the back end; it outlives the network */
} steno_limits;

typedef struct steno_stage_times {
    double features, encode, step; /* seconds; the first two for each window */
    double chunk; /* all the work on the usual chunk of `windows` live streams; 0 without native streaming */
    steno_cpu_effort encode_effort, step_effort,
        chunk_effort; /* behind those times, where they ran on the CPU */
} steno_stage_times;

typedef struct steno_family {
    const char *name;
    int usual_beam_size;
    bool always_times_words;
    size_t max_hint_tokens; /* of more, the last are used */

    /* Whether a checkpoint is this family's; NULL if its architecture is the family's name. */
    bool (*recognizes)(const steno_checkpoint *checkpoint);
    /* Fills a blueprint from its `source`, and may hand it to a family that shares its code. */
    steno_status (*read)(steno_blueprint *blueprint, steno_error *error);
    /* Fills `checkpoint` with the keys and a stand-in vocabulary of a published model, for
     * `steno_blueprint_invent`. STENO_ERROR_ARGUMENT if the family has none of that name. */
    steno_status (*imitate)(steno_checkpoint *checkpoint, const char *name, steno_error *error);
    /* The blueprint outlives the network. */
    steno_status (*load)(steno_network **network, steno_loader *loader, steno_limits limits,
                         steno_error *error);
    void (*close)(steno_network *network);

    /* ---- On any thread. These, and `close`, work even after the back end has been closed. ---- */

    /* The place in the blueprint's list of the language that the model itself knows by this name, or -1.
     * May be NULL. Other names resolve to the first entry of the same language. */
    int (*find_language)(const steno_network *network, steno_piece name);
    /* Appends a prompt, or a list of hot words, to `hints`. NULL if the model takes no prompt. */
    steno_status (*encode_hints)(const steno_network *network, const char *text, steno_tokens *hints,
                                 steno_error *error);
    steno_status (*create_job)(const steno_network *network, const steno_window *window, steno_job **job,
                               steno_error *error);
    /* Of a finished job. */
    steno_status (*read_job)(steno_job *job, steno_decoding *decoding, steno_error *error);
    void (*free_job)(steno_job *job);

    /* ---- On the scheduler's thread ---- */

    /* Reserves the job's rows and starts it from its beginning; false if there is no room just now. The job
     * may have been made by another open network of the same blueprint, whose limits were no larger. */
    bool (*admit)(steno_network *network, steno_job *job);
    /* Works on the admitted jobs for one slice. A failure is that of them all. */
    steno_status (*advance)(steno_network *network, steno_error *error);
    /* Gives an admitted job's rows back, finished or not. */
    void (*dismiss)(steno_network *network, steno_job *job);
    /* Times each stage once, with no job admitted. */
    steno_status (*time_stages)(steno_network *network, int windows, int beams, steno_stage_times *times,
                                steno_error *error);
} steno_family;

/* ---- Native streaming ------------------------------------------------------------------------------ */

/* A live stream is a job that is used again and again: `feed` it until it `is_ready`, take it through the
 * family's `admit`, `advance` and `dismiss` in the company of any other jobs, `take` its tokens, and feed on.
 * Its tokens do not depend on how the audio was split. One thread at a time calls these, and never while the
 * job is with the scheduler. Only `open` and `spell` allocate. */
typedef struct steno_streaming {
    /* Reserves the stream's caches until the family's `free_job`; STENO_ERROR_MEMORY if all are taken. Of the
     * style only the phrases count: the search is greedy. `chunk_ms` is one of the network's, or 0. */
    steno_status (*open)(steno_network *network, const steno_style *style, int language, int chunk_ms,
                         steno_job **job, steno_error *error);
    /* Gives how many samples it took: fewer than `count` only if it is ready. It holds a second or more, so
     * a stream that has fallen behind catches up several chunks at a time. */
    size_t (*feed)(steno_job *job, const float *samples, size_t count);
    /* No more will be fed before a reset: the job is ready until all that it holds has been decoded. */
    void (*drain)(steno_job *job);
    bool (*is_ready)(const steno_job *job);
    /* After each run: the new tokens, valid until the next, and how many samples have been decoded in all. */
    size_t (*take)(steno_job *job, const steno_timed_token **tokens, int64_t *decoded);
    /* Starts afresh: the encoder, the predictor and the clock together. A job that was dismissed unfinished
     * needs it. */
    void (*reset)(steno_job *job);
    /* When the encoder's history is lost. The search stays where it is, so no token comes twice or not at
     * all; the encoder hears some audio again as context. Gives the sample to feed from, the first one that
     * suits at or after `earliest`. That must be 0, or two seconds before what has been decoded. */
    int64_t (*rewind)(steno_job *job, int64_t earliest);
    /* Any tokens as one segment, with times from their `start` and `end`. The text of more tokens only adds
     * to the text of fewer. It is valid until the next call, and allocates only to grow; NULL if memory ran
     * out. Unlike the others, it may be called while the job is with the scheduler. */
    const steno_segment *(*spell)(steno_job *job, const steno_timed_token *tokens, size_t count);
} steno_streaming;

/* ---- For the engine, and for all families ---------------------------------------------------------- */

/* NULL if it is no family's. */
const steno_family *steno_family_find(const steno_checkpoint *checkpoint);
/* Asks each family's `imitate` in turn. */
steno_status steno_family_imitate(steno_checkpoint *checkpoint, const char *name, steno_error *error);

/* The tokens' text as valid UTF-8, in the decoding's arena; NULL if memory ran out. */
const char *steno_decoding_spell(steno_decoding *decoding, const steno_vocabulary *vocabulary,
                                 const int32_t *tokens, size_t count);
void steno_decoding_free(steno_decoding *decoding);

#endif
