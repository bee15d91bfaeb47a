/* A window, or a live stream, on its way through the encoder and the search. */
#ifndef STENO_MODELS_TRANSDUCER_JOB_H
#define STENO_MODELS_TRANSDUCER_JOB_H

#include "models/transducer/beam.h"
#include "models/transducer/greedy.h"
#include "models/transducer/network.h"

typedef enum transducer_phase {
    TRANSDUCER_AWAITS_ENCODER,
    TRANSDUCER_IN_ENCODER,
    TRANSDUCER_SEARCHES,
    TRANSDUCER_IS_DONE,
} transducer_phase;

/* What only a live stream has. */
typedef struct transducer_stream {
    atomic_bool *taken; /* its slot's; NULL for a window */
    int slot;
    steno_wording wording;
    int spelled_language; /* the last that a tag named */

    /* A reset clears this. */
    struct transducer_stream_history {
        steno_nemo_mel_stream mel;
        int64_t samples;
        int frames_wanted; /* by the encoder for its next chunk */
        bool has_begun;    /* in the encoder's slot */
        bool is_draining, has_ended;
    } history;
} transducer_stream;

typedef struct transducer_job {
    steno_job head;
    const transducer_network *network;
    struct transducer_job *next; /* in its lane */
    transducer_phase phase;
    bool has_asked; /* in the step under way */

    int language, prompt, look_ahead;
    int alternatives;
    bool is_retry, wants_scores;
    size_t samples;  /* of a window */
    float *features; /* [frames, mels]; a stream's are those that the encoder has yet to take */
    int frames;
    conformer_rows rows;

    transducer_search search;
    transducer_greedy greedy;
    transducer_beam *beam; /* instead, or NULL */
    transducer_stream stream;
} transducer_job;

/* What a job must have room for. */
typedef struct transducer_job_size {
    int frames, rows, beams; /* no beams: greedy */
} transducer_job_size;

/* NULL if memory ran out. */
transducer_job *steno_transducer_job_create(const transducer_network *network, const steno_style *style,
                                            int language, transducer_job_size size);

/* The family's `create_job`, `read_job` and `free_job`. */
steno_status steno_transducer_create_window(const steno_network *head, const steno_window *window,
                                            steno_job **created, steno_error *error);
steno_status steno_transducer_read_window(steno_job *head, steno_decoding *decoding, steno_error *error);
void steno_transducer_job_free(steno_job *head);

#endif
