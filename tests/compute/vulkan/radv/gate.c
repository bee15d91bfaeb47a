/* Loads the shapes of published models on RADV's null device, in every tier and precision, and judges what
 * its compiler made of each pipeline. scripts/check-radeon runs it.
 *
 *     radv_gate MOST_INSTRUCTIONS SHAPE... */
#include "compute/vulkan/radv/null_device.h"
#include "compute/vulkan/state.h"
#include "engine/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The linker sends `steno_pool_run` here. Nothing will read the weights, so they need not be packed. */
void __wrap_steno_pool_run(void); /* NOLINT(bugprone-reserved-identifier) */
void __wrap_steno_pool_run(void)  /* NOLINT(bugprone-reserved-identifier) */
{
}

/* The null device cannot be asked. On RDNA 3 a lane holds all inputs of one output, and the upper half of a
 * wave repeats the lower. */
static steno_vulkan_fragments radeon_fragments(const steno_vulkan_plan *plan)
{
    shader_fragment lanes[32];
    for (uint32_t lane = 0; lane < STENO_COUNT(lanes); lane++) {
        lanes[lane] = (shader_fragment){.values = 16};
        for (uint32_t i = 0; i < 16; i++)
            lanes[lane].places[i] = lane % 16 * 16 + i;
    }
    return steno_vulkan_fragments_from(plan, lanes);
}

static steno_status load(steno_vulkan_device *device, const steno_blueprint *blueprint,
                         steno_precision precision, bool direct, steno_error *error)
{
    steno_loader loader = {.blueprint = blueprint};
    steno_network *network;
    STENO_TRY(steno_vulkan_backend_open(&loader.backend, device, NULL, precision, error));
    if (direct)
        steno_vulkan_backend_of(loader.backend)->fragments = radeon_fragments(&device->plan);
    const steno_status status =
        blueprint->family->load(&network, &loader, (steno_limits){.beam_size = STENO_MAX_BEAM_SIZE}, error);
    if (status == STENO_OK)
        blueprint->family->close(network);
    steno_backend_close(loader.backend);
    return status;
}

/* A device for each tier. */
static steno_status load_shape(steno_vulkan_device *const *devices, const char *shape, steno_error *error)
{
    steno_model_file file;
    steno_status status = steno_model_file_invent(&file, shape, error);
    for (int tier = STENO_VULKAN_PLAIN; tier <= STENO_VULKAN_COOPERATIVE; tier++) {
        const int first = tier == STENO_VULKAN_PLAIN ? STENO_PRECISION_F32 : STENO_PRECISION_F16;
        for (int precision = first; precision <= STENO_PRECISION_INT8 && status == STENO_OK; precision++)
            for (int direct = 0; direct <= (tier == STENO_VULKAN_COOPERATIVE) && status == STENO_OK; direct++)
                status = load(devices[tier], &file.blueprint, (steno_precision)precision, direct, error);
    }
    steno_model_file_close(&file);
    if (status != STENO_OK)
        steno_error_prefix(error, "%s", shape);
    return status;
}

static bool judge(const steno_vulkan_device *device, const steno_vulkan_pipeline *pipeline,
                  int64_t most_instructions)
{
#define NAME(id, name) #name,
    static const char *const names[] = {STENO_VULKAN_SHADERS_LIST(NAME)};
#define STATISTIC(name) null_device_statistic(device, pipeline->handle, name)
    const int64_t instructions = STATISTIC("Instructions"), vectors = STATISTIC("Spilled VGPRs"),
                  scalars = STATISTIC("Spilled SGPRs"), scratch = STATISTIC("Scratch size");
    const bool passes =
        instructions > 0 && instructions <= most_instructions && vectors == 0 && scalars == 0 && scratch == 0;
    printf("%-6s %-28s %6" PRId64 " %5" PRId64 " %3" PRId64 "+%-3" PRId64 " %7" PRId64 " %6" PRId64
           " %5" PRId64 " ",
           passes ? "ok" : "FAILED", names[pipeline->kernel.shader], instructions, STATISTIC("VGPRs"),
           vectors, scalars, scratch, STATISTIC("LDS size"), STATISTIC("Subgroups per SIMD"));
    uint32_t constants[offsetof(steno_vulkan_kernel, shader) / sizeof(uint32_t)];
    memcpy(constants, &pipeline->kernel, sizeof constants);
    for (size_t i = 0; i < STENO_COUNT(constants); i++)
        printf(" %" PRIu32, constants[i]);
    printf("\n");
    return passes;
}

static bool judge_all(const steno_vulkan_device *device, int64_t most_instructions)
{
    const steno_vulkan_pipelines *pipelines = &device->pipelines;
    printf("%s, %s, %s tier: %zu pipelines\n", device->capabilities.name, device->capabilities.driver,
           steno_vulkan_tier_name(device->plan.tier), pipelines->compiled.count);
    printf("       kernel                       instr. VGPRs spilled scratch shared waves  constants\n");
    bool passes = pipelines->compiled.count > 0;
    for (size_t i = 0; i < pipelines->compiled.count; i++)
        passes &= judge(device, &pipelines->compiled.items[i], most_instructions);
    return passes;
}

static steno_status open_tier(steno_vulkan_device **device, steno_vulkan_instance *instance,
                              steno_vulkan_tier tier, steno_error *error)
{
    const steno_vulkan_request request = {.instance = instance, .highest_tier = tier};
    STENO_TRY(steno_vulkan_device_open(device, &request, error));
    if ((*device)->capabilities.driver_id != VK_DRIVER_ID_MESA_RADV || (*device)->plan.tier != tier)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s is not RADV with the %s tier",
                          (*device)->capabilities.name, steno_vulkan_tier_name(tier));
    return STENO_OK;
}

int main(int count, char **arguments)
{
    steno_error error = {STENO_ERROR_ARGUMENT, "usage: radv_gate MOST_INSTRUCTIONS SHAPE..."};
    steno_vulkan_instance *instance = NULL;
    steno_vulkan_device *devices[STENO_VULKAN_COOPERATIVE + 1] = {0};
    bool loaded = count > 2 && steno_vulkan_instance_open(&instance, null_device_entry,
                                                          STENO_VULKAN_COOPERATIVE, &error) == STENO_OK;
    for (size_t tier = 0; loaded && tier < STENO_COUNT(devices); tier++)
        loaded = open_tier(&devices[tier], instance, (steno_vulkan_tier)tier, &error) == STENO_OK;
    for (int i = 2; loaded && i < count; i++)
        loaded = load_shape(devices, arguments[i], &error) == STENO_OK;
    if (!loaded)
        fprintf(stderr, "radv_gate: %s\n", error.message);
    bool passes = loaded;
    for (size_t tier = 0; tier < STENO_COUNT(devices); tier++) {
        if (loaded)
            passes &= judge_all(devices[tier], strtol(arguments[1], NULL, 10));
        steno_vulkan_device_close(devices[tier]);
    }
    steno_vulkan_instance_close(instance);
    return passes ? EXIT_SUCCESS : EXIT_FAILURE;
}
