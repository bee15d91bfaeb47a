#include "compute/vulkan/device_plan.h"

#include "compute/vulkan/tilings.h"

/* ---- Memory ---------------------------------------------------------------------------------------- */

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    MAPPED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
};

/* The higher the better, and 0 if the type will not do. */
typedef uint64_t memory_score(const steno_vulkan_capabilities *device, VkMemoryType type);

/* The larger heap wins, which keeps weights out of the small window that the host can map. */
static uint64_t score_device_memory(const steno_vulkan_capabilities *device, VkMemoryType type)
{
    const bool local = type.propertyFlags & LOCAL;
    if (!local && device->type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
        return 0;
    const uint64_t mebibytes = device->memory.memoryHeaps[type.heapIndex].size >> 20;
    return (local ? UINT64_MAX / 2 : 0) + (mebibytes << 2) + (type.propertyFlags & MAPPED ? 1 : 2);
}

/* The host reads uncached memory a hundred times slower. */
static uint64_t score_host_memory(const steno_vulkan_capabilities *device, VkMemoryType type)
{
    (void)device;
    if ((type.propertyFlags & MAPPED) != MAPPED)
        return 0;
    return (type.propertyFlags & CACHED ? 4U : 0U) + (type.propertyFlags & LOCAL ? 1U : 2U);
}

static steno_vulkan_memory_types rank_memory(const steno_vulkan_capabilities *device, memory_score *score)
{
    steno_vulkan_memory_types ranked = {0};
    const VkMemoryType *types = device->memory.memoryTypes;
    for (uint32_t i = 0; i < device->memory.memoryTypeCount; i++) {
        const uint64_t own = score(device, types[i]);
        if (own == 0 || (types[i].propertyFlags & ~(uint32_t)(LOCAL | MAPPED | CACHED)))
            continue;
        int at = ranked.count++;
        for (; at > 0 && score(device, types[ranked.types[at - 1]]) < own; at--)
            ranked.types[at] = ranked.types[at - 1];
        ranked.types[at] = (uint8_t)i;
    }
    return ranked;
}

static void plan_memory(steno_vulkan_plan *plan, const steno_vulkan_capabilities *device)
{
    plan->device_memory = rank_memory(device, score_device_memory);
    plan->host_memory = rank_memory(device, score_host_memory);
    /* An integrated GPU's own heap may be a small carve-out, beside a large one that is as fast. */
    for (int i = 0; i < plan->device_memory.count; i++) {
        const uint32_t heap = device->memory.memoryTypes[plan->device_memory.types[i]].heapIndex;
        plan->memory_budget = STENO_MAX(plan->memory_budget, device->free_bytes[heap] / 5 * 4);
    }
    plan->alignment = STENO_MAX(device->binding_alignment, 256);
    const uint64_t limit = STENO_MIN(device->max_binding_bytes, device->max_allocation_bytes);
    plan->max_buffer_bytes = STENO_MIN(limit, 1U << 30) / plan->alignment * plan->alignment;
}

/* ---- The whole ------------------------------------------------------------------------------------- */

static const char *find_obstacle(const steno_vulkan_plan *plan, const steno_vulkan_capabilities *device)
{
    if (device->api_version < VK_API_VERSION_1_1)
        return "its driver is older than Vulkan 1.1";
    if (device->queue_family < 0)
        return "it has no compute queue";
    if (device->storage_bindings < STENO_VULKAN_STORAGE_BINDINGS)
        return "its shaders can bind too few buffers";
    if (plan->device_memory.count == 0 || plan->host_memory.count == 0)
        return "it lacks a usable kind of memory";
    return NULL;
}

static int rank_device(const steno_vulkan_plan *plan, const steno_vulkan_capabilities *device)
{
    /* Dozen translates to Direct3D, and stands beside the native driver of the same GPU. */
    if (plan->obstacle || device->driver_id == VK_DRIVER_ID_MESA_DOZEN)
        return 0;
    const int kind = device->type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU     ? 4
                     : device->type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ? 3
                     : plan->software                                         ? 1
                                                                              : 2;
    const int gibibytes = (int)STENO_MIN(plan->memory_budget >> 30, 999);
    return kind * 10000 + (int)plan->tier * 1000 + gibibytes;
}

static void plan_pace(steno_vulkan_plan *plan, const steno_vulkan_capabilities *device)
{
    const bool discrete = device->type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    const bool cooperative = plan->tier == STENO_VULKAN_COOPERATIVE;
    plan->cores = device->cores ? device->cores : discrete ? 128 : plan->software ? 4 : 32;
    plan->batch_rows = !discrete ? 1500 : cooperative ? 12000 : 3000;
    plan->assumed_speed = plan->software ? 2e9 : (discrete ? 2e12 : 2e11) * (cooperative ? 5 : 1);
    plan->timeout = plan->software ? 600 : 20; /* lavapipe compiles its shaders when they first run */
}

steno_vulkan_plan steno_vulkan_plan_device(const steno_vulkan_capabilities *capabilities,
                                           steno_vulkan_tier highest_tier)
{
    steno_vulkan_plan plan = {.software = capabilities->type == VK_PHYSICAL_DEVICE_TYPE_CPU};
    steno_vulkan_plan_kernels(&plan, capabilities, highest_tier);
    plan_memory(&plan, capabilities);
    plan_pace(&plan, capabilities);
    plan.obstacle = find_obstacle(&plan, capabilities);
    plan.rank = rank_device(&plan, capabilities);
    return plan;
}
