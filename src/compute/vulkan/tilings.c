#include "compute/vulkan/tilings.h"

#include "compute/vulkan/shaders/interface.h"

enum { VENDOR_NVIDIA = 0x10DE };

static const steno_vulkan_ladder plain_products = {
    {{{.rows = FEW_ROWS, .columns = FEW_COLUMNS}, 0, 0},
     {{.rows = 64, .columns = PLAIN_BLOCK_COLUMNS}, 33, 0.5F},
     {{.rows = 128, .columns = PLAIN_BLOCK_COLUMNS}, 65, 1.5F}}};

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

void steno_vulkan_plan_kernels(steno_vulkan_plan *plan, const steno_vulkan_capabilities *device,
                               steno_vulkan_tier highest_tier)
{
    plan->products[STENO_VULKAN_PLAIN] = plain_products;
    if (highest_tier >= STENO_VULKAN_COOPERATIVE)
        plan_cooperative(plan, device);
}
