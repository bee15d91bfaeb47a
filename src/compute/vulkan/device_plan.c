#include "compute/vulkan/device_plan.h"

#include "compute/vulkan/shaders/interface.h"

enum { VENDOR_NVIDIA = 0x10DE };

static const steno_vulkan_ladder plain_products = {
    {{{.rows = FEW_ROWS, .columns = FEW_COLUMNS}, 0, 0},
     {{.rows = 64, .columns = PLAIN_BLOCK_COLUMNS}, 33, 0.5F},
     {{.rows = 128, .columns = PLAIN_BLOCK_COLUMNS}, 65, 1.5F}}};

/* ---- Cooperative matrices -------------------------------------------------------------------------- */

typedef struct tiling {
    steno_vulkan_tile tile;
    uint32_t lanes;
    steno_vulkan_ladder products;
    steno_vulkan_block attention;
} tiling;

/* Best first. Every block fits in 32 KiB of shared memory and 256 threads, which fetch whole rows of a step
 * together; a tile has one octet for each lane. Only the first has been tuned, on NVIDIA's H100 and H200. */
static const tiling tilings[] = {
    /* NVIDIA and AMD. */
    {.tile = {16, 16, 16, false},
     .lanes = 32,
     .products = {{{{16, 16, 256, 1, 1, 8, 5}, 0, 0},
                   {{64, 32, 128, 2, 2, 2, 5}, 33, 0.75F},
                   {{64, 64, 64, 2, 2, 1, 1}, 17, 1.5F},
                   {{128, 64, 64, 2, 2, 1, 1}, 257, 1.5F},
                   {{96, 128, 64, 2, 2, 1, 1}, 257, 3}}},
     .attention = {.rows = 64, .columns = 32, .down = 4}},
    /* Intel Xe2. */
    {.tile = {8, 16, 16, false},
     .lanes = 16,
     .products = {{{{8, 16, 128, 1, 1, 8, 2}, 0, 0},
                   {{32, 32, 64, 2, 2, 2, 2}, 17, 0.75F},
                   {{128, 64, 32, 4, 2, 1, 1}, 65, 1.5F}}},
     .attention = {.rows = 64, .columns = 32, .down = 8}},
    /* Lavapipe, whose compile time grows quickly with the work of a lane. */
    {.tile = {8, 8, 8, false},
     .lanes = 8,
     .products = {{{{8, 8, 32, 1, 1, 4, 2}, 0, 0}, {{32, 32, 16, 2, 2, 1, 1}, 17, 0.5F}}},
     .attention = {.rows = 32, .columns = 8, .down = 4}},
};

static bool offers_tile(const steno_vulkan_capabilities *device, steno_vulkan_tile tile, bool half_sums)
{
    for (int i = 0; i < device->tile_count; i++) {
        const steno_vulkan_tile *offered = &device->tiles[i];
        if (offered->rows == tile.rows && offered->columns == tile.columns && offered->depth == tile.depth &&
            offered->half_sums == half_sums)
            return true;
    }
    return false;
}

static const tiling *choose_tiling(const steno_vulkan_capabilities *device)
{
    if (!device->cooperative_matrices || !device->half_arithmetic || !device->memory_model ||
        !device->fixed_subgroups || !device->subgroup_votes || device->shared_bytes < 32768 ||
        device->max_threads < 256)
        return NULL;
    for (size_t i = 0; i < STENO_COUNT(tilings); i++) {
        const tiling *candidate = &tilings[i];
        if (offers_tile(device, candidate->tile, false) && candidate->lanes >= device->min_lanes &&
            candidate->lanes <= device->max_lanes)
            return candidate;
    }
    return NULL;
}

static void plan_cooperative(steno_vulkan_plan *plan, const steno_vulkan_capabilities *device)
{
    const tiling *chosen = choose_tiling(device);
    if (!chosen)
        return;
    plan->tier = STENO_VULKAN_COOPERATIVE;
    plan->tile = chosen->tile;
    plan->lanes = chosen->lanes;
    plan->lockstep = device->driver_id == VK_DRIVER_ID_MESA_LLVMPIPE;
    plan->products[STENO_VULKAN_COOPERATIVE] = chosen->products;
    /* Attention sums in f32 too, but its weights leave the registers as an f16 accumulator. */
    if (offers_tile(device, chosen->tile, true))
        plan->attention = chosen->attention;
    /* NVIDIA's operand tiles take half the registers of AMD's, so a subgroup can hold two of queries. */
    if (device->vendor == VENDOR_NVIDIA)
        plan->attention.rows *= 2;
}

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
    plan->cores = discrete ? 128 : plan->software ? 4 : 32;
    plan->key_shares = discrete ? 36 : 12;
    plan->batch_rows = !discrete ? 1500 : cooperative ? 12000 : 3000;
    plan->assumed_speed = plan->software ? 2e9 : (discrete ? 2e12 : 2e11) * (cooperative ? 5 : 1);
    plan->timeout = plan->software ? 600 : 20; /* lavapipe compiles its shaders when they first run */
}

steno_vulkan_plan steno_vulkan_plan_device(const steno_vulkan_capabilities *capabilities,
                                           steno_vulkan_tier highest_tier)
{
    steno_vulkan_plan plan = {.software = capabilities->type == VK_PHYSICAL_DEVICE_TYPE_CPU,
                              .products[STENO_VULKAN_PLAIN] = plain_products};
    if (highest_tier >= STENO_VULKAN_COOPERATIVE)
        plan_cooperative(&plan, capabilities);
    plan_memory(&plan, capabilities);
    plan_pace(&plan, capabilities);
    plan.obstacle = find_obstacle(&plan, capabilities);
    plan.rank = rank_device(&plan, capabilities);
    return plan;
}
