/* A model's encoder on a back end, without the engine. */
#ifndef STENO_TESTS_MODELS_CONFORMER_HARNESS_H
#define STENO_TESTS_MODELS_CONFORMER_HARNESS_H

#include "models/conformer/encoder.h"
#include "support/support.h"

typedef struct conformer_harness {
    steno_checkpoint checkpoint;
    steno_blueprint blueprint;
    steno_loader loader;
    steno_arena arena;
    conformer_shape shape;
    const conformer_weights *weights;
    int outputs; /* in a row */
} conformer_harness;

/* Both take over the back end. */
conformer_harness *harness_open(const char *path, steno_backend *backend);
/* A narrow model of two layers with random weights and a left context of 10. */
conformer_harness *harness_invent(bool streaming, steno_backend *backend);
void harness_close(conformer_harness *harness);

conformer_encoder *harness_encoder(conformer_harness *harness, int rows, int streams);
void harness_run(conformer_encoder *encoder);
/* Copies rows of the last run, with nothing between them. */
void harness_read(const conformer_harness *harness, const conformer_encoder *encoder, conformer_rows rows,
                  float *out);
/* The rows of a clip that is alone in its run; for `free`. */
float *harness_encode(const conformer_harness *harness, conformer_encoder *encoder, conformer_clip clip,
                      int *rows);

/* Fails unless no value is further off than `tolerance` times the largest one expected. */
void harness_assert_close(const char *what, const float *actual, const float *expected, size_t count,
                          double tolerance);

/* The checks that every back end must pass. `tolerance` 0 is bit for bit. */
void check_fixture(const char *name, steno_backend *backend);
void check_batch_of_clips(conformer_harness *harness, int most_frames, double tolerance);
void check_streams(conformer_harness *harness, int most_frames, double tolerance);

#endif
