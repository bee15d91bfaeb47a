/* What steno has learnt about one tier of one device, under one driver and one build of itself. */
#ifndef STENO_ENGINE_GPU_VERDICT_H
#define STENO_ENGINE_GPU_VERDICT_H

#include "compute/vulkan/device_plan.h"
#include "engine/gpu/cache.h"

enum { STENO_GPU_TIERS = STENO_VULKAN_COOPERATIVE + 1, STENO_GPU_MAX_CHECKS = 16 };

typedef enum steno_gpu_state {
    STENO_GPU_UNTESTED,
    STENO_GPU_PASSED,
    STENO_GPU_WRONG,   /* it miscomputes, and stays off for as long as the driver and the build do */
    STENO_GPU_REFUSED, /* a call failed, which harms nobody: the next start asks again */
    STENO_GPU_FAULTED, /* it ended a process, hung or was lost, and stays off until `barred_until` */
} steno_gpu_state;

/* One family of kernels against the CPU. */
typedef struct steno_gpu_check {
    char name[28];
    float error; /* the largest, as a part of the largest right value */
} steno_gpu_check;

/* Plain data, stored as it is. All zeros is untested. Dates are seconds since 1970. */
typedef struct steno_gpu_verdict {
    steno_gpu_state state;
    char reason[600];  /* why it has not passed */
    uint32_t revision; /* changes with each test and fault, which is how a probe is seen to have answered */

    /* Of the last self-test. */
    int64_t tested_at;
    double seconds;
    uint32_t lanes; /* counted in a subgroup; 0 in the plain tier */
    int check_count;
    steno_gpu_check checks[STENO_GPU_MAX_CHECKS];
    /* Operations a second in a large product; 0 where it was not timed. */
    double speed;       /* by the device's own clock */
    double wall_speed;  /* by the host's, which sizes submissions */
    double plain_speed; /* of plain shaders, timed beside cooperative ones that are suspiciously slow */
    double cpu_speed;   /* of the same product on `cpu_threads` */
    int cpu_threads;
    float wave_seconds[STENO_VULKAN_PRODUCT_CHOICES]; /* see waves.h */

    /* Of the faults so far, which a later pass does not wipe out. */
    int strikes;
    int64_t faulted_at, barred_until;
    char last_fault[600];
} steno_gpu_verdict;

/* "untested", "passed", "wrong", "refused" or "faulted". */
const char *steno_gpu_state_name(steno_gpu_state state);

/* Leaves `verdict` as it is unless the folder has one. */
void steno_gpu_verdict_read(steno_gpu_verdict *verdict, const char *folder, const steno_gpu_subject *subject,
                            steno_vulkan_tier tier);
void steno_gpu_verdict_write(const steno_gpu_verdict *verdict, const char *folder,
                             const steno_gpu_subject *subject, steno_vulkan_tier tier);

/* Forgets the last self-test, for a new one. */
void steno_gpu_verdict_restart(steno_gpu_verdict *verdict, int64_t now);
void steno_gpu_verdict_fail(steno_gpu_verdict *verdict, steno_gpu_state state, const char *reason);

/* Bars the tier for an hour; if it faults again within a week of coming back, for a day; then for 30 days. A
 * marker cannot tell a crash from a kill, nor a lost device a bad driver from a laptop's sleep, so one fault
 * costs little and only a habit costs much. */
void steno_gpu_verdict_strike(steno_gpu_verdict *verdict, const char *reason, int64_t now);
bool steno_gpu_verdict_is_barred(const steno_gpu_verdict *verdict, int64_t now);

/* Reads, strikes and writes, and drops the compiled kernels, which may be the cause. */
void steno_gpu_record_fault(steno_gpu_verdict *verdict, const char *folder, const steno_gpu_subject *subject,
                            steno_vulkan_tier tier, const char *reason);

#endif
