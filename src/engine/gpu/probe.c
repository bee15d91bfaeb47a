/* Both ends of a probe. The request is one line: numbers, then a device, a folder and a model's path with
 * nothing between them. The answer is what the other process leaves in the folder. */
#include "engine/gpu/state.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { REMEMBERED_MODELS = 64 };

typedef enum task { LIST, SELF_TEST, LOAD } task;

enum number {
    BUILD,
    TASK,
    TIER,
    PRECISION,
    BEAMS,
    LIVE_STREAMS,
    MEMORY_LIMIT,
    DEVICE_LENGTH,
    FOLDER_LENGTH,
    NUMBERS
};

typedef struct request {
    unsigned long long numbers[NUMBERS];
    const char *device, *folder, *path;
} request;

/* ---- The process that asks ------------------------------------------------------------------------- */

static steno_string write_request(const steno_gpu *gpu, const steno_gpu_record *record, request asked)
{
    char device[sizeof "vulkan:" + sizeof record->subject.name] = "vulkan";
    if (record != &gpu->listing)
        snprintf(device, sizeof device, "vulkan:%s", record->subject.name);
    asked.numbers[BUILD] = gpu->listing.subject.key;
    asked.numbers[DEVICE_LENGTH] = strlen(device);
    asked.numbers[FOLDER_LENGTH] = strlen(gpu->folder);
    steno_string text = {0};
    for (int i = 0; i < NUMBERS; i++)
        steno_string_format(&text, "%llu,", asked.numbers[i]);
    steno_string_format(&text, "%s%s%s", device, gpu->folder, asked.path ? asked.path : "");
    return text;
}

/* Gives the probe's own status. `*answered` if the verdict has changed meanwhile. */
static steno_status ask(steno_gpu *gpu, steno_gpu_record *record, steno_vulkan_tier tier,
                        const steno_string *text, bool *answered)
{
    steno_gpu_verdict *verdict = &record->verdicts[tier];
    const uint32_t revision = verdict->revision;
    const steno_status status = text->failed ? STENO_ERROR_MEMORY : gpu->probe(gpu->probe_user, text->items);
    /* A process that was stopped for the user's sake has not crashed. */
    steno_gpu_markers_collect(gpu->folder, status != STENO_ERROR_CANCELLED);
    steno_gpu_verdict_read(verdict, gpu->folder, &record->subject, tier);
    *answered = verdict->revision != revision;
    return status;
}

static steno_status unless_cancelled(steno_status status, steno_error *error)
{
    return status == STENO_ERROR_CANCELLED ? STENO_FAIL(error, status, "the test of the GPU was cancelled")
                                           : STENO_OK;
}

steno_status steno_gpu_probe_verdict(steno_gpu *gpu, steno_gpu_record *record, steno_vulkan_tier tier,
                                     bool *answered, steno_error *error)
{
    *answered = false;
    if (!gpu->probe)
        return STENO_OK;
    const request asked = {.numbers = {[TASK] = record == &gpu->listing ? LIST : SELF_TEST, [TIER] = tier}};
    steno_string text = write_request(gpu, record, asked);
    const steno_status status = ask(gpu, record, tier, &text, answered);
    steno_string_free(&text);
    if (status == STENO_OK && !*answered) {
        steno_error silence;
        steno_error_set(&silence, STENO_ERROR_DEVICE, "a process gave no answer after trying %s",
                        record->subject.label);
        steno_gpu_record_fault(&record->verdicts[tier], gpu->folder, &record->subject, tier, silence.message);
        *answered = true;
    }
    return unless_cancelled(status, error);
}

/* Checksums of the latest loads that another process has survived, newest first. Gives their number. */
static size_t read_survived(const steno_gpu *gpu, const steno_gpu_subject *subject,
                            uint32_t loads[REMEMBERED_MODELS])
{
    size_t size;
    void *stored = steno_gpu_cache_read(gpu->folder, subject, STENO_GPU_MODELS, &size);
    if (!stored)
        return 0;
    const size_t count = STENO_MIN(size / sizeof *loads, REMEMBERED_MODELS);
    memcpy(loads, stored, count * sizeof *loads);
    free(stored);
    return count;
}

static bool was_survived(const steno_gpu *gpu, const steno_gpu_subject *subject, uint32_t load)
{
    uint32_t loads[REMEMBERED_MODELS];
    for (size_t i = read_survived(gpu, subject, loads); i-- > 0;)
        if (loads[i] == load)
            return true;
    return false;
}

static void note_survived(const steno_gpu *gpu, const steno_gpu_subject *subject, uint32_t load)
{
    uint32_t loads[1 + REMEMBERED_MODELS] = {load};
    const size_t count = 1 + read_survived(gpu, subject, loads + 1);
    steno_gpu_cache_write(gpu->folder, subject, STENO_GPU_MODELS, loads, count * sizeof load);
}

/* Only a marker counts against the device here: a load can fail or take long for many other reasons. */
steno_status steno_gpu_probe_load(steno_gpu *gpu, const steno_vulkan_device *device, steno_vulkan_tier tier,
                                  const steno_gpu_model *model, steno_error *error)
{
    if (!gpu->probe || !model->path || device->plan.software)
        return STENO_OK;
    steno_gpu_record *record = &gpu->records[device->index];
    const request asked = {.numbers = {[TASK] = LOAD,
                                       [TIER] = device->plan.tier,
                                       [PRECISION] = model->options->precision,
                                       [BEAMS] = (unsigned)model->options->max_beam_size,
                                       [LIVE_STREAMS] = (unsigned)model->options->max_live_streams,
                                       [MEMORY_LIMIT] = gpu->memory_limit},
                           .path = model->path};
    /* By the file's identity, so that another name for it does not make it new. */
    const steno_path_info file = steno_path_inspect(model->path);
    const uint64_t identity[] = {file.identity, file.size};
    const uint32_t load = steno_gpu_checksum(steno_gpu_checksum(0, asked.numbers, sizeof asked.numbers),
                                             identity, sizeof identity);
    if (was_survived(gpu, &record->subject, load))
        return STENO_OK;

    steno_log(&gpu->logger, STENO_LOG_INFO, "compiling this model's kernels in another process first");
    bool answered;
    steno_string text = write_request(gpu, record, asked);
    const steno_status status = ask(gpu, record, tier, &text, &answered);
    steno_string_free(&text);
    if (status != STENO_ERROR_CANCELLED && record->verdicts[tier].state == STENO_GPU_PASSED)
        note_survived(gpu, &record->subject, load);
    return unless_cancelled(status, error);
}

/* ---- The process that is asked --------------------------------------------------------------------- */

static bool read_request(request *asked, const char *text, steno_arena *arena)
{
    for (int i = 0; i < NUMBERS; i++) {
        char *end;
        asked->numbers[i] = strtoull(text, &end, 10);
        if (end == text || *end != ',')
            return false;
        text = end + 1;
    }
    const unsigned long long *numbers = asked->numbers;
    if (numbers[BUILD] != steno_gpu_subject_of_drivers().key || numbers[TASK] > LOAD ||
        numbers[TIER] >= STENO_GPU_TIERS || numbers[DEVICE_LENGTH] > strlen(text) ||
        numbers[FOLDER_LENGTH] > strlen(text) - numbers[DEVICE_LENGTH])
        return false;
    asked->device = steno_arena_copy(arena, text, (size_t)numbers[DEVICE_LENGTH]);
    asked->folder = steno_arena_copy(arena, text + numbers[DEVICE_LENGTH], (size_t)numbers[FOLDER_LENGTH]);
    asked->path = text + numbers[DEVICE_LENGTH] + numbers[FOLDER_LENGTH];
    return asked->device && asked->folder;
}

/* Surviving is all that a listing has to do, to its end: its errors do no harm in any process. */
static void answer_listing(steno_gpu *gpu, steno_vulkan_tier tier)
{
    steno_gpu_marker_enter(&gpu->marker, &gpu->listing.subject, tier, STENO_GPU_LISTING);
    steno_vulkan_instance_close(gpu->instance);
    gpu->instance = NULL;
    steno_gpu_marker_leave(&gpu->marker);

    steno_gpu_verdict *verdict = &gpu->listing.verdicts[tier];
    steno_gpu_verdict_restart(verdict, time(NULL));
    verdict->state = STENO_GPU_PASSED;
    steno_gpu_verdict_write(verdict, gpu->folder, &gpu->listing.subject, tier);
}

static steno_status answer_self_test(steno_gpu *gpu, steno_vulkan_tier tier, steno_error *error)
{
    for (int i = 0; i < gpu->instance->count; i++) {
        steno_gpu_record *record = &gpu->records[i];
        if (strcmp(record->subject.name, gpu->filter.name) == 0) {
            steno_gpu_verdict_read(&record->verdicts[tier], gpu->folder, &record->subject, tier);
            steno_gpu_self_test(gpu, i, tier);
            return STENO_OK;
        }
    }
    return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                      "the device to be tested is not listed in this process");
}

static steno_status answer_verdict(const request *asked, const steno_runtime_options *options,
                                   steno_error *error)
{
    const steno_vulkan_tier tier = (steno_vulkan_tier)asked->numbers[TIER];
    steno_gpu *gpu;
    steno_status status = steno_gpu_create(&gpu, options, NULL, NULL, error);
    if (status == STENO_OK) {
        gpu->retests = true;
        status = steno_gpu_list(gpu, error);
        if (asked->numbers[TASK] == LIST) {
            answer_listing(gpu, tier);
            status = STENO_OK;
        } else if (status == STENO_OK) {
            status = answer_self_test(gpu, tier, error);
        }
    }
    steno_gpu_close(gpu);
    return status;
}

static steno_status answer_load(const request *asked, const steno_runtime_options *options,
                                steno_error *error)
{
    steno_model_options wanted;
    steno_model_options_init(&wanted, sizeof wanted);
    wanted.precision = (steno_precision)asked->numbers[PRECISION];
    wanted.max_beam_size = (int)asked->numbers[BEAMS];
    wanted.max_live_streams = (int)asked->numbers[LIVE_STREAMS];
    STENO_TRY(steno_runtime_open(&wanted.runtime, options, error));
    steno_model *model;
    const steno_status status = steno_model_open(&model, asked->path, &wanted, error);
    steno_model_close(model);
    steno_runtime_close(wanted.runtime);
    return status;
}

steno_status steno_probe(const char *text, steno_error *error)
{
    steno_arena arena = {0};
    request asked;
    steno_status status;
    if (text && read_request(&asked, text, &arena)) {
        steno_runtime_options options;
        steno_runtime_options_init(&options, sizeof options);
        options.device = asked.device;
        options.gpu_tier = steno_vulkan_tier_name((steno_vulkan_tier)asked.numbers[TIER]);
        options.cache_folder = asked.folder;
        options.memory_limit = asked.numbers[MEMORY_LIMIT];
        status = asked.numbers[TASK] == LOAD ? answer_load(&asked, &options, error)
                                             : answer_verdict(&asked, &options, error);
    } else {
        status = STENO_FAIL(error, STENO_ERROR_ARGUMENT, "that is no probe request of this build of steno");
    }
    steno_arena_free(&arena);
    return status;
}
