/* The report of `steno doctor`. */
#include "base/cpu.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "compute/cpu/cpu.h"
#include "compute/vulkan/device.h"
#include "compute/vulkan/profile_json.h"
#include "engine/gpu/examination.h"
#include "engine/options.h"
#include "engine/tools.h"
#include "text/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each function gives a new value, or NULL if memory ran out; `json_pack` passes that on. */

/* Drivers and paths need not keep to UTF-8. */
static json_t *text_or_null(const char *text)
{
    if (!text || !*text)
        return json_null();
    steno_string valid = {0};
    steno_utf8_append_valid(&valid, text, strlen(text));
    json_t *value = valid.failed ? NULL : json_string(valid.items);
    steno_string_free(&valid);
    return value;
}

/* Zero stands for what was not measured, or has not happened. */
static json_t *real_or_null(double value)
{
    return value != 0 && isfinite(value) ? json_real(value) : json_null();
}

static json_t *integer_or_null(int64_t value)
{
    return value != 0 ? json_integer(value) : json_null();
}

/* ---- The build and the processor ------------------------------------------------------------------- */

static json_t *describe_build(void)
{
    return json_pack("{ss ss ss so}", "version", steno_version(), "target", STENO_TARGET, "compiler",
                     STENO_COMPILER, "shaders",
                     json_sprintf("%08x", (unsigned)steno_vulkan_shaders_checksum()));
}

static json_t *list_features(unsigned features)
{
    static const struct {
        unsigned bit;
        const char *name;
    } known[] = {{STENO_CPU_AVX2, "avx2"},          {STENO_CPU_AVX_VNNI, "avx-vnni"},
                 {STENO_CPU_AVX512, "avx512-vnni"}, {STENO_CPU_AMX, "amx"},
                 {STENO_CPU_NEON, "neon"},          {STENO_CPU_DOTPROD, "dotprod"},
                 {STENO_CPU_I8MM, "i8mm"}};
    json_t *names = json_array();
    for (size_t i = 0; i < STENO_COUNT(known); i++)
        if (features & known[i].bit)
            names = steno_json_with_item(names, json_string(known[i].name));
    return names;
}

static json_t *describe_cpu(void)
{
    steno_backend *backend;
    if (steno_cpu_backend_open(&backend, NULL, STENO_PRECISION_AUTO, steno_cpu_features(), NULL) != STENO_OK)
        return NULL;
    json_t *cpu = json_pack("{so so si}", "name", text_or_null(backend->description), "features",
                            list_features(steno_cpu_features()), "usable_cores", steno_cpu_usable_cores());
    steno_backend_close(backend);
    return cpu;
}

/* ---- GPUs ------------------------------------------------------------------------------------------ */

static json_t *describe_verdict(const steno_gpu_verdict *verdict)
{
    json_t *errors = json_object();
    for (int i = 0; i < verdict->check_count; i++) {
        const steno_gpu_check *check = &verdict->checks[i];
        errors = steno_json_with_member(errors, check->name,
                                        isfinite(check->error) ? json_real(check->error) : json_null());
    }
    return json_pack(
        "{ss so so so so so so so so so si so so}", "state", steno_gpu_state_name(verdict->state), "reason",
        text_or_null(verdict->state == STENO_GPU_PASSED ? NULL : verdict->reason), "seconds",
        real_or_null(verdict->seconds), "lanes", integer_or_null(verdict->lanes), "errors", errors, "gflops",
        real_or_null(verdict->speed / 1e9), "wall_gflops", real_or_null(verdict->wall_speed / 1e9),
        "plain_gflops", real_or_null(verdict->plain_speed / 1e9), "cpu_gflops",
        real_or_null(verdict->cpu_speed / 1e9), "cpu_threads", integer_or_null(verdict->cpu_threads),
        "faults", verdict->strikes, "last_fault", text_or_null(verdict->last_fault), "barred_until",
        integer_or_null(verdict->state == STENO_GPU_FAULTED ? verdict->barred_until : 0));
}

static json_t *describe_verdicts(const steno_gpu_verdict *by_tier)
{
    json_t *verdicts = json_object();
    for (int tier = STENO_GPU_TIERS - 1; tier >= 0; tier--)
        verdicts = steno_json_with_member(verdicts, steno_vulkan_tier_name((steno_vulkan_tier)tier),
                                          describe_verdict(&by_tier[tier]));
    return verdicts;
}

static json_t *list_memory_types(const steno_vulkan_memory_types *ranked)
{
    json_t *types = json_array();
    for (int i = 0; i < ranked->count; i++)
        types = steno_json_with_item(types, json_integer(ranked->types[i]));
    return types;
}

static json_t *describe_plan(const steno_vulkan_plan *plan, int queue_family)
{
    const steno_vulkan_tile *tile = &plan->tile;
    json_t *shape = tile->rows ? json_sprintf("%ux%ux%u", (unsigned)tile->rows, (unsigned)tile->columns,
                                              (unsigned)tile->depth)
                               : json_null();
    return json_pack("{so si ss so so si sI sI so so si}", "obstacle", text_or_null(plan->obstacle), "rank",
                     plan->rank, "tier", steno_vulkan_tier_name(plan->tier), "tile", shape, "lanes",
                     integer_or_null(plan->lanes), "queue_family", queue_family, "memory_budget",
                     (json_int_t)plan->memory_budget, "max_buffer_bytes", (json_int_t)plan->max_buffer_bytes,
                     "device_memory_types", list_memory_types(&plan->device_memory), "host_memory_types",
                     list_memory_types(&plan->host_memory), "batch_rows", plan->batch_rows);
}

static json_t *describe_device(const steno_gpu_finding *finding, int index)
{
    const steno_vulkan_capabilities *device = &finding->physical->capabilities;
    return json_pack("{so so so so so sI so}", "id", json_sprintf("vulkan:%d", index), "name",
                     text_or_null(device->name), "driver", text_or_null(device->driver), "plan",
                     describe_plan(&finding->plan, device->queue_family), "self_tests",
                     describe_verdicts(finding->verdicts), "pipeline_cache_bytes",
                     (json_int_t)finding->pipeline_cache_bytes, "profile",
                     steno_vulkan_profile_json(&finding->physical->profile));
}

static json_t *describe_vulkan(const steno_gpu_examination *found)
{
    json_t *devices = json_array();
    for (int i = 0; i < found->count; i++)
        devices = steno_json_with_item(devices, describe_device(&found->findings[i], i));
    return json_pack("{sb so so so}", "loader", steno_vulkan_system_entry() != NULL, "loader_version",
                     found->loader_version ? steno_vulkan_version_json(found->loader_version) : json_null(),
                     "listing", describe_verdicts(found->listing), "devices", devices);
}

static json_t *describe_choice(const steno_gpu_examination *found)
{
    const bool on_gpu = found->chosen >= 0;
    return json_pack("{so ss? so}", "device",
                     on_gpu ? json_sprintf("vulkan:%d", found->chosen) : json_string("cpu"), "tier",
                     on_gpu ? steno_vulkan_tier_name(found->tier) : NULL, "reason",
                     text_or_null(found->reason.message));
}

/* A folder that cannot be read holds nothing. */
static json_t *list_files(const char *folder)
{
    json_t *names = json_array();
    steno_folder_listing listing = {0};
    if (folder && steno_folder_list(&listing, folder, NULL) == STENO_OK)
        for (size_t i = 0; i < listing.count; i++)
            names = steno_json_with_item(names, text_or_null(listing.items[i]));
    steno_folder_listing_free(&listing);
    return names;
}

steno_status steno_tool_doctor(json_t **report, const steno_runtime_options *options, steno_error *error)
{
    steno_runtime_options known;
    STENO_TRY(steno_runtime_options_read(&known, options, error));
    json_t *files = list_files(known.cache_folder); /* before the examination clears markers away */
    steno_gpu_examination found;
    steno_status status = steno_gpu_examine(&found, &known, error);
    if (status == STENO_OK) {
        *report =
            json_pack("{so so so s{so sb sO} so}", "steno", describe_build(), "cpu", describe_cpu(), "choice",
                      describe_choice(&found), "cache", "folder", text_or_null(known.cache_folder),
                      "writable", found.remembers, "files", files, "vulkan",
                      strcmp(known.device, "cpu") == 0 ? json_null() : describe_vulkan(&found));
        status = *report ? STENO_OK : STENO_FAIL_MEMORY(error);
    }
    json_decref(files);
    steno_gpu_examination_close(&found);
    return status;
}
