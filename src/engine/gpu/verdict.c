#include "engine/gpu/verdict.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { HOUR = 3600, DAY = 24 * HOUR, PROBATION = 7 * DAY };

static const int64_t bars[] = {HOUR, DAY, (int64_t)30 * DAY};

const char *steno_gpu_state_name(steno_gpu_state state)
{
    static const char *const names[] = {"untested", "passed", "wrong", "refused", "faulted"};
    return names[state];
}

/* A checksum is against accidents; this keeps even a made-up file from leading out of an array. */
static bool is_well_formed(const steno_gpu_verdict *verdict)
{
    bool well = (unsigned)verdict->state <= STENO_GPU_FAULTED &&
                (unsigned)verdict->check_count <= STENO_GPU_MAX_CHECKS &&
                (unsigned)verdict->strikes <= STENO_COUNT(bars) &&
                memchr(verdict->reason, 0, sizeof verdict->reason) &&
                memchr(verdict->last_fault, 0, sizeof verdict->last_fault);
    for (int i = 0; well && i < verdict->check_count; i++)
        well = memchr(verdict->checks[i].name, 0, sizeof verdict->checks[i].name);
    return well;
}

void steno_gpu_verdict_read(steno_gpu_verdict *verdict, const char *folder, const steno_gpu_subject *subject,
                            steno_vulkan_tier tier)
{
    size_t size;
    steno_gpu_verdict *found = steno_gpu_cache_read(folder, subject, steno_vulkan_tier_name(tier), &size);
    if (size == sizeof *found && is_well_formed(found))
        *verdict = *found;
    free(found);
}

void steno_gpu_verdict_write(const steno_gpu_verdict *verdict, const char *folder,
                             const steno_gpu_subject *subject, steno_vulkan_tier tier)
{
    steno_gpu_cache_write(folder, subject, steno_vulkan_tier_name(tier), verdict, sizeof *verdict);
}

void steno_gpu_verdict_restart(steno_gpu_verdict *verdict, int64_t now)
{
    const steno_gpu_verdict earlier = *verdict;
    *verdict = (steno_gpu_verdict){.revision = earlier.revision + 1,
                                   .tested_at = now,
                                   .strikes = earlier.strikes,
                                   .faulted_at = earlier.faulted_at,
                                   .barred_until = earlier.barred_until};
    memcpy(verdict->last_fault, earlier.last_fault, sizeof verdict->last_fault);
}

void steno_gpu_verdict_fail(steno_gpu_verdict *verdict, steno_gpu_state state, const char *reason)
{
    verdict->state = state;
    snprintf(verdict->reason, sizeof verdict->reason, "%s", reason);
}

/* A fault in the future was dated by a wrong clock. */
bool steno_gpu_verdict_is_barred(const steno_gpu_verdict *verdict, int64_t now)
{
    return verdict->state == STENO_GPU_FAULTED && now < verdict->barred_until &&
           verdict->faulted_at < now + HOUR;
}

void steno_gpu_verdict_strike(steno_gpu_verdict *verdict, const char *reason, int64_t now)
{
    /* One fault may be seen by several models or processes. */
    if (!steno_gpu_verdict_is_barred(verdict, now)) {
        const int earlier = verdict->barred_until > now - PROBATION ? verdict->strikes : 0;
        verdict->strikes = STENO_MIN(earlier + 1, (int)STENO_COUNT(bars));
        verdict->barred_until = now + bars[verdict->strikes - 1];
    }
    steno_gpu_verdict_fail(verdict, STENO_GPU_FAULTED, reason);
    verdict->revision++;
    verdict->faulted_at = now;
    memcpy(verdict->last_fault, verdict->reason, sizeof verdict->last_fault);
}

void steno_gpu_record_fault(steno_gpu_verdict *verdict, const char *folder, const steno_gpu_subject *subject,
                            steno_vulkan_tier tier, const char *reason)
{
    steno_gpu_verdict_read(verdict, folder, subject, tier);
    steno_gpu_verdict_strike(verdict, reason, time(NULL));
    steno_gpu_verdict_write(verdict, folder, subject, tier);
    steno_gpu_cache_remove(folder, subject, STENO_GPU_KERNELS);
    steno_gpu_cache_remove(folder, subject, STENO_GPU_MODELS);
}
