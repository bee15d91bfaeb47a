/* Which device and tier a runtime takes, and why not the others. */
#include "engine/gpu/state.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    /* A new driver shows only once it has been asked, so the asking is itself tried first, but not by every
     * start of a batch. */
    LISTING_TRUST_SECONDS = 3600,
    /* Nor can a new driver lift a bar on listing. */
    LONGEST_LISTING_BAR_SECONDS = 24 * 3600,
    /* The GPU may just have been busy, or on battery. */
    SLOWNESS_SECONDS = 7 * 24 * 3600,
};

/* Timings differ by less from run to run. */
#define CLEARLY_FASTER 1.25

static bool is_younger(const steno_gpu_verdict *verdict, int64_t seconds)
{
    const int64_t now = time(NULL);
    return verdict->tested_at <= now && verdict->tested_at > now - seconds;
}

static steno_status fail_with(const steno_gpu_verdict *verdict, steno_error *error)
{
    return STENO_FAIL(error, STENO_ERROR_DEVICE, "%s%s", verdict->reason,
                      verdict->state == STENO_GPU_FAULTED
                          ? "; steno will try again later, and `steno doctor` does now"
                          : "");
}

/* ---- Listing --------------------------------------------------------------------------------------- */

/* STENO_ERROR_DEVICE if the question must not be asked. */
static steno_status clear_listing(steno_gpu *gpu, steno_vulkan_tier tier, steno_error *error)
{
    steno_gpu_verdict *verdict = &gpu->listing.verdicts[tier];
    steno_gpu_verdict_read(verdict, gpu->folder, &gpu->listing.subject, tier);
    const int64_t now = time(NULL);
    if (!gpu->retests && steno_gpu_verdict_is_barred(verdict, now) &&
        verdict->faulted_at > now - LONGEST_LISTING_BAR_SECONDS)
        return fail_with(verdict, error);
    if (!gpu->retests && verdict->state == STENO_GPU_PASSED && is_younger(verdict, LISTING_TRUST_SECONDS))
        return STENO_OK;
    bool answered;
    STENO_TRY(steno_gpu_probe_verdict(gpu, &gpu->listing, tier, &answered, error));
    return answered && verdict->state == STENO_GPU_FAULTED ? fail_with(verdict, error) : STENO_OK;
}

static steno_status list_at(steno_gpu *gpu, steno_vulkan_tier tier, steno_error *error)
{
    steno_gpu_marker_enter(&gpu->marker, &gpu->listing.subject, tier, STENO_GPU_LISTING);
    const steno_status status = steno_vulkan_instance_open(&gpu->instance, gpu->entry, tier, error);
    steno_gpu_marker_leave(&gpu->marker);
    gpu->listing.verdicts[tier].state = STENO_GPU_PASSED;
    STENO_TRY(status);

    gpu->records = calloc((size_t)gpu->instance->count + 1, sizeof *gpu->records);
    if (!gpu->records)
        return STENO_FAIL_MEMORY(error);
    for (int i = 0; i < gpu->instance->count; i++)
        gpu->records[i].subject =
            steno_gpu_subject_of_device(&gpu->listing.subject, &gpu->instance->devices[i].capabilities);
    return STENO_OK;
}

steno_status steno_gpu_list(steno_gpu *gpu, steno_error *error)
{
    steno_status status = STENO_ERROR_DEVICE;
    for (int tier = (int)gpu->filter.highest_tier; tier >= 0 && status == STENO_ERROR_DEVICE; tier--) {
        status = clear_listing(gpu, (steno_vulkan_tier)tier, error);
        if (status == STENO_OK)
            return list_at(gpu, (steno_vulkan_tier)tier, error);
    }
    return status;
}

/* ---- Verdicts -------------------------------------------------------------------------------------- */

static bool loses_to_plain(const steno_gpu_verdict *verdict)
{
    return verdict->plain_speed > verdict->speed * CLEARLY_FASTER;
}

static bool loses_to_cpu(const steno_gpu_verdict *verdict)
{
    return verdict->cpu_speed > verdict->speed;
}

static bool still_holds(const steno_gpu *gpu, const steno_gpu_verdict *verdict, steno_vulkan_tier tier)
{
    if (gpu->retests)
        return false;
    if (verdict->state == STENO_GPU_PASSED)
        return !(loses_to_plain(verdict) || loses_to_cpu(verdict)) || is_younger(verdict, SLOWNESS_SECONDS);
    /* Whoever names a device would rather have its last tier tried once more than get an error. */
    const bool gets_second_chance =
        !gpu->filter.is_automatic && tier == STENO_VULKAN_PLAIN && verdict->strikes == 1;
    return verdict->state == STENO_GPU_WRONG ||
           (steno_gpu_verdict_is_barred(verdict, time(NULL)) && !gets_second_chance);
}

steno_status steno_gpu_settle(steno_gpu *gpu, int index, steno_vulkan_tier tier, steno_error *error)
{
    steno_gpu_record *record = &gpu->records[index];
    if (record->is_settled[tier])
        return STENO_OK;
    steno_gpu_verdict_read(&record->verdicts[tier], gpu->folder, &record->subject, tier);
    if (!still_holds(gpu, &record->verdicts[tier], tier)) {
        steno_log(&gpu->logger, STENO_LOG_INFO, "testing the %s tier of %s", steno_vulkan_tier_name(tier),
                  record->subject.label);
        bool answered;
        STENO_TRY(steno_gpu_probe_verdict(gpu, record, tier, &answered, error));
        if (!answered)
            steno_gpu_self_test(gpu, index, tier);
    }
    if (gpu->filter.is_automatic || gpu->retests)
        steno_gpu_time_cpu(gpu, index, tier);
    record->is_settled[tier] = true;
    return STENO_OK;
}

steno_status steno_gpu_judge(const steno_gpu *gpu, int index, steno_vulkan_tier tier, steno_error *error)
{
    const steno_gpu_record *record = &gpu->records[index];
    const steno_gpu_verdict *verdict = &record->verdicts[tier];
    if (verdict->state != STENO_GPU_PASSED)
        return fail_with(verdict, error);
    if (loses_to_plain(verdict))
        return STENO_FAIL(
            error, STENO_ERROR_DEVICE,
            "cooperative matrices are slower than plain shaders on %s (%.0f against %.0f GFLOP/s)",
            record->subject.label, verdict->speed / 1e9, verdict->plain_speed / 1e9);
    if (gpu->filter.is_automatic && loses_to_cpu(verdict))
        return STENO_FAIL(error, STENO_ERROR_DEVICE,
                          "the CPU is faster than %s (%.0f against %.0f GFLOP/s); the device 'vulkan' takes "
                          "the GPU all the same",
                          record->subject.label, verdict->cpu_speed / 1e9, verdict->speed / 1e9);
    return STENO_OK;
}

/* ---- Ranking --------------------------------------------------------------------------------------- */

steno_vulkan_plan steno_gpu_plan(const steno_gpu *gpu, int index)
{
    return steno_vulkan_plan_device(&gpu->instance->devices[index].capabilities, gpu->filter.highest_tier);
}

/* -1 if the caller would not take the device. One that cannot serve comes last, to give its reason. */
static int rank_of(const steno_gpu *gpu, int index)
{
    const steno_gpu_filter *filter = &gpu->filter;
    const steno_vulkan_plan plan = steno_gpu_plan(gpu, index);
    if (filter->index != STENO_GPU_ANY_INDEX)
        return index == filter->index ? plan.rank : -1;
    if (*filter->name)
        return strncmp(gpu->records[index].subject.name, filter->name, strlen(filter->name)) == 0 ? plan.rank
                                                                                                  : -1;
    return (plan.software && filter->is_automatic) || (plan.rank == 0 && !plan.obstacle) ? -1 : plan.rank;
}

/* The device that ranks next after `previous`, which is -1 at first; -1 if there is none. */
static int next_best(const steno_gpu *gpu, int previous)
{
    const int ceiling = previous < 0 ? INT32_MAX : rank_of(gpu, previous);
    int best = -1, best_rank = -1;
    for (int i = 0; i < gpu->instance->count; i++) {
        const int rank = rank_of(gpu, i);
        if (rank > best_rank && (rank < ceiling || (rank == ceiling && i > previous))) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static steno_status open_tier(steno_gpu *gpu, int index, steno_vulkan_tier tier, steno_vulkan_device **device,
                              steno_error *error)
{
    STENO_TRY(steno_gpu_settle(gpu, index, tier, error));
    STENO_TRY(steno_gpu_judge(gpu, index, tier, error));
    steno_gpu_verdict *verdict = &gpu->records[index].verdicts[tier];
    if (steno_gpu_open_device(gpu, index, tier, device, error) == STENO_OK)
        return STENO_OK;
    steno_gpu_verdict_fail(verdict, STENO_GPU_REFUSED, error->message);
    return fail_with(verdict, error);
}

static steno_status open_best_tier(steno_gpu *gpu, int index, steno_vulkan_device **device,
                                   steno_error *passed_over, steno_error *error)
{
    const steno_vulkan_plan plan = steno_gpu_plan(gpu, index);
    if (plan.obstacle)
        return STENO_FAIL(error, STENO_ERROR_DEVICE, "steno cannot use %s: %s",
                          gpu->records[index].subject.label, plan.obstacle);
    steno_status status = STENO_ERROR_DEVICE;
    for (int tier = (int)plan.tier; tier >= 0 && status == STENO_ERROR_DEVICE; tier--) {
        status = open_tier(gpu, index, (steno_vulkan_tier)tier, device, error);
        if (status != STENO_OK && passed_over->status == STENO_OK)
            *passed_over = *error;
    }
    return status;
}

static steno_status fail_to_find(const steno_gpu *gpu, steno_error *error)
{
    if (gpu->filter.index != STENO_GPU_ANY_INDEX)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "there is no device vulkan:%d; Vulkan lists %d",
                          gpu->filter.index, gpu->instance->count);
    if (*gpu->filter.name)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "Vulkan lists no device with the UUID %s",
                          gpu->filter.name);
    return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "Vulkan lists no usable GPU");
}

/* "vulkan" asks for a GPU: it takes a software driver only on a machine that has nothing else. */
steno_status steno_gpu_choose(steno_gpu *gpu, steno_vulkan_device **device, steno_error *passed_over,
                              steno_error *error)
{
    const steno_gpu_verdict *listing = &gpu->listing.verdicts[gpu->filter.highest_tier];
    *passed_over = (steno_error){0};
    if (listing->state == STENO_GPU_FAULTED)
        (void)fail_with(listing, passed_over);

    steno_error best_failure = {0}, failure;
    for (int index = -1; (index = next_best(gpu, index)) >= 0;) {
        if (best_failure.status != STENO_OK && steno_gpu_plan(gpu, index).software)
            continue;
        const steno_status status = open_best_tier(gpu, index, device, passed_over, &failure);
        if (status == STENO_OK)
            return STENO_OK;
        if (status == STENO_ERROR_CANCELLED)
            return STENO_FAIL(error, status, "%s", failure.message);
        if (best_failure.status == STENO_OK)
            best_failure = failure;
    }
    return best_failure.status == STENO_OK
               ? fail_to_find(gpu, error)
               : STENO_FAIL(error, STENO_ERROR_DEVICE, "%s", best_failure.message);
}
