/* The test layer for C tests, as tests/app/gpu_support.py is for programs. */
#ifndef STENO_TESTS_COMPUTE_VULKAN_PLAYED_H
#define STENO_TESTS_COMPUTE_VULKAN_PLAYED_H

#include "support/support.h"

/* Instances made from now on show that profile's GPUs, fast and without faults. Empties the log. */
void played_begin(const char *profile);
/* Replaces the faults, one on each line. */
void played_inject(const char *faults);

/* The lines of the log that hold `words`. */
int played_count(const char *words);
void played_empty_log(void);

/* The best tier of the lavapipe below. */
const char *played_tier(void);

#endif
