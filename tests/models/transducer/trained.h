/* The small trained models of shared/fixtures, and their speech. */
#ifndef STENO_TESTS_MODELS_TRANSDUCER_TRAINED_H
#define STENO_TESTS_MODELS_TRANSDUCER_TRAINED_H

#include "models/fixtures.h"

/* A test whose state is a model's name. */
#define TRAINED_TEST(test, model)                                                                            \
    {                                                                                                        \
#test " on " #model, test, NULL, NULL, model                                                         \
    }

steno_model *trained_open(const char *name, fixture_setup setup);
/* By its name in the reference's results, such as "speech/en-01.flac". It is read once, and kept. */
const steno_samples *trained_clip(const char *name);
/* A group's teardown. */
int trained_free_clips(void **state);

#endif
