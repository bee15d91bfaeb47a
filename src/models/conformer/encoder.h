/* The FastConformer encoder: log-mel frames in; a row for each 80 ms out, as the joint or CTC wants it.
 *
 * An encoder takes either whole clips or the next frames of live streams. A run is `clear`, any number of
 * `put`s, `start`, and `advance` until done; its rows can then be read until the next `start`. Encoders that
 * share weights share no scratch, so one may run between the slices of another. Nothing here allocates after
 * loading, and nothing needs closing: it all lives as long as the back end. */
#ifndef STENO_MODELS_CONFORMER_ENCODER_H
#define STENO_MODELS_CONFORMER_ENCODER_H

#include "models/conformer/shape.h"
#include "models/loader.h"

typedef struct conformer_weights conformer_weights;
typedef struct conformer_encoder conformer_encoder;

typedef struct conformer_capacity {
    int rows;    /* of one run; at least the longest clip's, or CONFORMER_MAX_CHUNK for streams */
    int streams; /* slots, which only a streaming model can have; 0: it takes clips */
    bool ctc;    /* rows are CTC's logits [pieces + 1], not the joint's projection [predictor_width] */
} conformer_capacity;

/* Where a clip's or a stream's rows are in a run's output. */
typedef struct conformer_rows {
    int first, count;
} conformer_rows;

/* Bytes of scratch and caches. */
uint64_t steno_conformer_encoder_bytes(const conformer_shape *shape, const steno_backend *backend,
                                       conformer_capacity capacity);
/* Whether the subsampling's scratch, by far the largest buffer, is one that the back end can make. */
bool steno_conformer_encoder_fits(const conformer_shape *shape, const steno_backend *backend,
                                  conformer_capacity capacity);

/* Both are made in `arena`, and are NULL if the loader has failed. The shape outlives them. */
const conformer_weights *steno_conformer_weights_load(steno_loader *loader, steno_arena *arena,
                                                      const conformer_shape *shape);
conformer_encoder *steno_conformer_encoder_load(steno_loader *loader, steno_arena *arena,
                                                const conformer_weights *weights,
                                                conformer_capacity capacity);

void steno_conformer_clear(conformer_encoder *encoder);

/* ---- Clips ----------------------------------------------------------------------------------------- */

/* `look_ahead` is one of the shape's, and `prompt` is below its `prompts`; a model without them ignores
 * them. */
typedef struct conformer_clip {
    const float *features; /* [frames, mels]; copied at once */
    int frames;            /* 0 to CONFORMER_MAX_FRAMES */
    int look_ahead, prompt;
} conformer_clip;

/* False if this run has no room left for it; an empty run always has. */
bool steno_conformer_put_clip(conformer_encoder *encoder, conformer_clip clip, conformer_rows *rows);

/* ---- Streams. Their rows are those of one long clip, however the frames are split. ----------------- */

typedef struct conformer_feed {
    const float *features; /* [frames, mels]; copied at once */
    int frames;
    bool last; /* no frame follows these */
    int prompt;
} conformer_feed;

typedef struct conformer_intake {
    int taken; /* frames; offer the rest to the next run */
    conformer_rows rows;
    bool ended; /* these are the stream's last rows; until then keep offering `last` */
} conformer_intake;

/* Starts a slot afresh. It needs this before its first use, and after a run of it was abandoned. */
void steno_conformer_reset_stream(conformer_encoder *encoder, int slot, int look_ahead);
/* How many more frames complete the slot's next chunk. */
int steno_conformer_frames_wanted(const conformer_encoder *encoder, int slot);
/* Takes as many frames as there is room for, and keeps those that complete no chunk. The run gets whole
 * chunks, CONFORMER_MAX_CHUNK rows at most, and perhaps none. Once for each slot in a run. */
conformer_intake steno_conformer_put_stream(conformer_encoder *encoder, int slot, conformer_feed feed);

/* ---- Running --------------------------------------------------------------------------------------- */

/* Rows put so far. A run of none need not be started. */
int steno_conformer_row_count(const conformer_encoder *encoder);
/* As the back end's `start` and `advance`. */
void steno_conformer_start(conformer_encoder *encoder);
steno_status steno_conformer_advance(conformer_encoder *encoder, bool *done, steno_error *error);
/* One row of the output. The next row need not follow it directly. Values may not be finite on a faulty
 * device. */
const float *steno_conformer_row(const conformer_encoder *encoder, int row);

#endif
