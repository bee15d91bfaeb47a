/* `steno doctor`. */
#include "cli/commands.h"

#include "base/error.h"
#include "base/json.h"
#include "cli/quantity.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "engine/tools.h"
#include "output/values.h"

#include <stdlib.h>
#include <string.h>

/* Those that change which drivers and layers the loader finds, or what they do. */
static const char *const variables[] = {"VK_DRIVER_FILES",
                                        "VK_ICD_FILENAMES",
                                        "VK_ADD_DRIVER_FILES",
                                        "VK_INSTANCE_LAYERS",
                                        "VK_LOADER_LAYERS_ENABLE",
                                        "VK_LOADER_LAYERS_DISABLE",
                                        "VK_LOADER_DRIVERS_SELECT",
                                        "VK_LOADER_DRIVERS_DISABLE",
                                        "MESA_VK_DEVICE_SELECT",
                                        "RADV_DEBUG",
                                        "RADV_PERFTEST"};

static json_t *describe_environment(void)
{
    json_t *found = json_object();
    for (size_t i = 0; i < STENO_COUNT(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value)
            found = steno_json_with_member(found, variables[i], value_string(value));
    }
    return found;
}

/* ---- The report for people ------------------------------------------------------------------------- */

#define GET json_object_get

static double number_of(const json_t *object, const char *key)
{
    return json_number_value(GET(object, key));
}

/* With `before` it, unless it is null. */
static void append_text(steno_string *out, const char *before, const json_t *text)
{
    if (!json_is_string(text))
        return;
    steno_string_format(out, "%s", before);
    output_append_printable(out, json_string_value(text));
}

static void start_row(steno_string *out, const char *label)
{
    steno_string_format(out, "\n%-15s", label);
}

static void append_machine(steno_string *out, const json_t *report)
{
    const json_t *build = GET(report, "steno"), *cpu = GET(report, "cpu"), *features = GET(cpu, "features");
    append_text(out, "steno ", GET(build, "version"));
    append_text(out, " for ", GET(build, "target"));
    append_text(out, ", built by ", GET(build, "compiler"));
    append_text(out, ", shaders ", GET(build, "shaders"));
    steno_string_format(out, "\n");
    start_row(out, "cpu");
    append_text(out, "", GET(cpu, "name"));
    steno_string_format(out, ", usable cores: %.0f", number_of(cpu, "usable_cores"));
    for (size_t i = 0; i < json_array_size(features); i++)
        append_text(out, i == 0 ? ", features: " : " ", json_array_get(features, i));
}

static void append_cache(steno_string *out, const json_t *cache)
{
    const json_t *files = GET(cache, "files");
    size_t markers = 0;
    for (size_t i = 0; i < json_array_size(files); i++)
        markers += strncmp(json_string_value(json_array_get(files, i)), "marker.", strlen("marker.")) == 0;
    start_row(out, "cache");
    append_text(out, "", GET(cache, "folder"));
    if (json_is_null(GET(cache, "folder")))
        steno_string_format(out, "none");
    else if (json_is_true(GET(cache, "writable")))
        steno_string_format(out, ", files: %zu, markers: %zu", json_array_size(files), markers);
    else
        steno_string_format(out, ", not written to");
}

static void append_speed(steno_string *out, const json_t *verdict)
{
    if (number_of(verdict, "gflops") == 0)
        return;
    start_row(out, "");
    steno_string_format(out, "%.0f GFLOP/s", number_of(verdict, "gflops"));
    if (number_of(verdict, "cpu_gflops") > 0)
        steno_string_format(out, "; the CPU makes %.0f, threads: %.0f", number_of(verdict, "cpu_gflops"),
                            number_of(verdict, "cpu_threads"));
}

static void append_verdict(steno_string *out, const char *tier, const json_t *verdict)
{
    json_t *errors = GET(verdict, "errors");
    double largest = 0;
    for (void *at = json_object_iter(errors); at; at = json_object_iter_next(errors, at))
        largest = STENO_MAX(largest, json_number_value(json_object_iter_value(at)));
    steno_string_format(out, "\n  %-13s", tier);
    append_text(out, "", GET(verdict, "state"));
    if (json_is_string(GET(verdict, "reason")))
        append_text(out, ": ", GET(verdict, "reason"));
    else if (json_object_size(errors) > 0)
        steno_string_format(out, " in %.1f s, checks: %zu, largest error: %.1e",
                            number_of(verdict, "seconds"), json_object_size(errors), largest);
    append_speed(out, verdict);
    if (json_is_string(GET(verdict, "last_fault")) &&
        !json_equal(GET(verdict, "last_fault"), GET(verdict, "reason"))) {
        start_row(out, "");
        steno_string_format(out, "faults so far: %.0f", number_of(verdict, "faults"));
        append_text(out, "; the last: ", GET(verdict, "last_fault"));
    }
}

/* Leaves out tiers that were not tried; and with `only_faults`, those that never had one. */
static void append_verdicts(steno_string *out, json_t *by_tier, bool only_faults)
{
    for (void *at = json_object_iter(by_tier); at; at = json_object_iter_next(by_tier, at)) {
        const json_t *verdict = json_object_iter_value(at);
        if (only_faults ? json_is_string(GET(verdict, "last_fault"))
                        : strcmp(json_string_value(GET(verdict, "state")), "untested") != 0)
            append_verdict(out, json_object_iter_key(at), verdict);
    }
}

static void append_plan(steno_string *out, const json_t *plan)
{
    start_row(out, "  plan");
    append_text(out, "none: ", GET(plan, "obstacle"));
    if (json_is_string(GET(plan, "obstacle")))
        return;
    append_text(out, "", GET(plan, "tier"));
    append_text(out, ", tiles of ", GET(plan, "tile"));
    if (number_of(plan, "lanes") > 0)
        steno_string_format(out, " on %.0f lanes", number_of(plan, "lanes"));
    steno_string_format(out, ", up to %s in buffers of %s",
                        quantity_size((uint64_t)number_of(plan, "memory_budget")).text,
                        quantity_size((uint64_t)number_of(plan, "max_buffer_bytes")).text);
}

static void append_device(steno_string *out, const json_t *device)
{
    const json_t *profile = GET(device, "profile"), *identity = GET(profile, "identity");
    steno_string_format(out, "\n");
    start_row(out, json_string_value(GET(device, "id")));
    append_text(out, "", GET(device, "name"));
    append_text(out, ", ", GET(identity, "deviceType"));
    append_text(out, ", ", GET(identity, "vendorID"));
    append_text(out, ":", GET(identity, "deviceID"));
    start_row(out, "  driver");
    append_text(out, "", GET(device, "driver"));
    append_text(out, ", Vulkan ", GET(identity, "apiVersion"));
    start_row(out, "  offers");
    steno_string_format(out, "subgroups of %.0f, %.0f KiB of shared memory, cooperative shapes: %zu",
                        number_of(GET(profile, "subgroups"), "subgroupSize"),
                        number_of(GET(profile, "limits"), "maxComputeSharedMemorySize") / 1024,
                        json_array_size(GET(profile, "cooperative_shapes")));
    append_plan(out, GET(device, "plan"));
    append_verdicts(out, GET(device, "self_tests"), false);
}

static void append_vulkan(steno_string *out, const json_t *vulkan)
{
    const json_t *devices = GET(vulkan, "devices");
    start_row(out, "Vulkan loader");
    append_text(out, "", GET(vulkan, "loader_version"));
    if (json_is_null(GET(vulkan, "loader_version")))
        steno_string_format(out, json_is_true(GET(vulkan, "loader")) ? "installed" : "not installed");
    append_verdicts(out, GET(vulkan, "listing"), true);
    for (size_t i = 0; i < json_array_size(devices); i++)
        append_device(out, json_array_get(devices, i));
}

static int print_report(json_t *report)
{
    steno_string out = {0};
    append_machine(&out, report);
    json_t *environment = GET(report, "environment");
    for (void *at = json_object_iter(environment); at; at = json_object_iter_next(environment, at)) {
        start_row(&out, at == json_object_iter(environment) ? "environment" : "");
        steno_string_format(&out, "%s", json_object_iter_key(at));
        append_text(&out, "=", json_object_iter_value(at));
    }
    if (json_is_object(GET(report, "vulkan"))) {
        append_cache(&out, GET(report, "cache"));
        append_vulkan(&out, GET(report, "vulkan"));
    }
    const json_t *choice = GET(report, "choice");
    steno_string_format(&out, "\n");
    start_row(&out, "choice");
    append_text(&out, "", GET(choice, "device"));
    append_text(&out, ", ", GET(choice, "tier"));
    append_text(&out, ": ", GET(choice, "reason"));
    steno_string_format(&out, "\n");
    json_decref(report);
    return terminal_print(&out);
}

int command_doctor(cli_settings *settings)
{
    steno_error error;
    json_t *report;
    const steno_runtime_options options = setup_runtime_options(settings);
    terminal_status("testing the GPUs");
    const steno_status status = steno_tool_doctor(&report, &options, &error);
    terminal_status_clear();
    if (status != STENO_OK)
        return terminal_refuse(&error);
    report = steno_json_with_member(report, "environment", describe_environment());
    if (!report) {
        (void)STENO_FAIL_MEMORY(&error);
        return terminal_fail(&error);
    }
    return settings->json ? terminal_print_json(report) : print_report(report);
}
