/* What the encoder's files share.
 *
 * A run is made of *pieces*: a clip, or some chunks of a stream. The plan is the same for any mix of them,
 * because all that tells them apart is in the tables below, which are written piece by piece. */
#ifndef STENO_MODELS_CONFORMER_STATE_H
#define STENO_MODELS_CONFORMER_STATE_H

#include "models/conformer/weights.h"

enum {
    CONFORMER_MAX_BUCKETS = 12,
    /* A row is made from 15 frames, of which 7 are also the next row's. */
    CONFORMER_FRAME_OVERLAP = CONFORMER_SUBSAMPLING - 1,
    CONFORMER_FRAMES_BEHIND = 2 * CONFORMER_FRAME_OVERLAP, /* a streaming model's row r ends on frame 8 r */
    CONFORMER_HELD_FRAMES = CONFORMER_FRAMES_BEHIND + 2 * CONFORMER_MAX_CHUNK * CONFORMER_SUBSAMPLING,
};

/* The size of a run. */
typedef struct conformer_tally {
    int pieces, rows;
    int frames;
    int lines; /* of 40 ms, after two of the three steps of subsampling */
    int groups, keys;
} conformer_tally;

typedef struct conformer_inputs {
    steno_view features;                /* [frames, mels], with each piece's padding */
    const steno_buffer *line_sources;   /* [lines, 3]: the first frames of lines of 20 ms */
    const steno_buffer *row_sources;    /* [rows, 3]: lines */
    const steno_buffer *tap_sources;    /* [rows, taps]: rows of `ungated` */
    const steno_buffer *groups;         /* one for each chunk */
    const steno_buffer *prompts;        /* [rows], if the model takes one */
    const steno_buffer *key_rows;       /* streams only, as are the next two: [keys], rows of `keys_values` */
    const steno_buffer *key_places;     /* [rows]: where each goes in `keys_values` */
    const steno_buffer *ungated_places; /* and in `ungated` */
} conformer_inputs;

/* What later rows read of earlier ones, each [2 width]. For streams these are a ring for every slot, in which
 * row r is at r % its length. For clips they are scratch, which all layers share. */
typedef struct conformer_history {
    steno_view keys_values, ungated;
} conformer_history;

/* Subsampling holds on to frames, not to its own results: working out the overlap again costs next to
 * nothing. */
typedef struct conformer_slot {
    int chunk;      /* rows */
    int64_t frames; /* taken so far */
    int64_t rows;   /* given so far */
    bool ended;
    float *held; /* the frames from the first that the next row reads */
} conformer_slot;

struct conformer_encoder {
    const conformer_weights *weights;
    steno_backend *backend;
    conformer_capacity capacity;
    conformer_slot *slots;

    conformer_tally used, most;
    conformer_inputs inputs;
    conformer_history history[CONFORMER_MAX_LAYERS];
    const steno_buffer *scratch[2]; /* each op that is not in place goes from one to the other */
    steno_view x;                   /* [rows, width], with room after each row for a prompt */
    steno_view out;

    struct {
        conformer_tally most;
        steno_program *program;
    } buckets[CONFORMER_MAX_BUCKETS];
    steno_program *running;
};

/* Zeros before the first time and the first bin, in each step of subsampling. */
static inline int steno_conformer_padding(const conformer_shape *shape)
{
    return shape->streaming ? 2 : 1;
}

static inline int steno_conformer_key_ring(const conformer_shape *shape)
{
    return shape->left_context + CONFORMER_MAX_CHUNK;
}

static inline int steno_conformer_tap_ring(const conformer_shape *shape)
{
    return shape->taps - 1 + CONFORMER_MAX_CHUNK;
}

/* ---- forward.c ------------------------------------------------------------------------------------- */

/* Elements of either scratch buffer. */
size_t steno_conformer_scratch_size(const conformer_shape *shape, conformer_tally most);
steno_counts steno_conformer_counts(const conformer_shape *shape, conformer_tally tally);
/* For runs up to that size. */
steno_plan steno_conformer_record(const conformer_encoder *encoder, conformer_tally most);

#endif
