/* A check draws its sizes and data from a trial, calls a kernel, and names the results. The harness runs it
 * twice from one seed, with plain C and with an ISA's kernels, and compares; or once to time it. */
#ifndef STENO_TESTS_COMPUTE_CPU_TRIAL_H
#define STENO_TESTS_COMPUTE_CPU_TRIAL_H

#include "base/memory.h"
#include "base/random.h"
#include "compute/cpu/kernels.h"

typedef struct trial_block {
    unsigned char *bytes;
    size_t size;
} trial_block;

typedef struct kernel_trial {
    const steno_cpu_kernels *kernels, *plain;
    int column_step, depth_step; /* that suit the products of both runs */
    int variant;                 /* the check's own */
    steno_random random;
    steno_arena arena;
    STENO_ARRAY(trial_block) blocks;
    STENO_ARRAY(float) results;

    bool is_timed;
    int calls;
    double batch_start, best_seconds; /* for one call */
    int batch_calls, batches;
    double work; /* elements or arithmetic operations in one call */
} kernel_trial;

typedef struct kernel_check {
    const char *name;
    void (*run)(kernel_trial *trial);
    int variant;
    double tolerance; /* as a share of the largest result; 0 is bit for bit */
} kernel_check;

/* Each ends with a check that has no name. */
extern const kernel_check product_checks[], row_checks[];

/* `while (trial_call(trial, work)) kernel(...);` calls it once, or until it is timed. */
bool trial_call(kernel_trial *trial, double work);

/* A multiple of `step` up to `most`; when timing, `typical`. */
int trial_size(kernel_trial *trial, int step, int most, int typical);
/* True once in `times`, and never when timing. */
bool trial_sometimes(kernel_trial *trial, int times);
/* On a cache line, filled with NaNs, between guard bytes. */
void *trial_bytes(kernel_trial *trial, size_t size);
/* Uniform within `range` of 0, between guard bytes, at any alignment. */
float *trial_floats(kernel_trial *trial, int count, float range);

void trial_results(kernel_trial *trial, const float *values, int count);
void trial_result(kernel_trial *trial, float value);

bool trial_guards_are_intact(const kernel_trial *trial);
void trial_free(kernel_trial *trial);

#endif
