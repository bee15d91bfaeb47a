#include "compute/vulkan/tilings.h"

#include "compute/vulkan/shaders/interface.h"

enum { VENDOR_NVIDIA = 0x10DE, ANY_VENDOR = 0 };

static const steno_vulkan_choices plain_products = {
    .of = {{{.rows = FEW_ROWS, .columns = FEW_COLUMNS}, 1, 1},
           {{.rows = 64, .columns = PLAIN_BLOCK_COLUMNS}, 1, 22},
           {{.rows = 128, .columns = PLAIN_BLOCK_COLUMNS}, 1, 36}}};

typedef struct tiling {
    uint32_t vendor;
    steno_vulkan_tile tile;
    uint32_t lanes, threads; /* the most that a block has */
    steno_vulkan_choices products;
    steno_vulkan_block attention;
    bool reduces; /* if it can; lavapipe, for one, gets the reductions of larger tiles wrong */
} tiling;

/* Best first. A tile of sums has one octet for each lane; test_tilings.c has what else the kernels expect. */
static const tiling tilings[] = {
    /* The costs are fitted to times on an H100, in microseconds. */
    {.vendor = VENDOR_NVIDIA,
     .tile = {16, 16, 16, false},
     .lanes = 32,
     .threads = 512,
     .products = {.of = {{{8, 16, 0, 1, 1, 16, 3, 0}, 1, 2.25F},
                         {{8, 32, 0, 1, 1, 8, 5, 0}, 1, 2.5F},
                         {{8, 48, 0, 1, 1, 8, 5, 0}, 1, 3.3F},
                         {{16, 32, 0, 1, 1, 8, 5, 0}, 1, 2.6F},
                         {{16, 64, 0, 1, 1, 4, 5, 0}, 2, 5.2F},
                         {{32, 64, 128, 1, 2, 2, 0, 2}, 3, 7},
                         {{48, 64, 256, 1, 2, 4, 0, 1}, 1, 5.5F},
                         {{96, 128, 128, 1, 4, 2, 0, 1}, 1, 12},
                         {{64, 128, 64, 1, 4, 1, 0, 1}, 2, 17.4F},
                         {{80, 128, 64, 1, 4, 1, 0, 1}, 2, 18},
                         {{96, 128, 64, 1, 4, 1, 0, 1}, 2, 20},
                         {{128, 128, 64, 1, 4, 1, 0, 1}, 2, 30.3F}}},
     .attention = {.rows = 128, .columns = 64, .down = 4, .deep = 4, .batch = 8},
     .reduces = true},
    /* AMD, whose operands take twice the registers. From here on, costs follow from the blocks' areas. */
    {.tile = {16, 16, 16, false},
     .lanes = 32,
     .threads = 256,
     .products = {.of = {{{8, 16, 0, 1, 1, 8, 5, 0}, 1, 4},
                         {{16, 32, 0, 1, 1, 8, 2, 0}, 1, 9},
                         {{32, 64, 64, 1, 2, 2, 0, 2}, 1, 22},
                         {{64, 128, 64, 1, 4, 1, 0, 1}, 1, 60},
                         {{128, 128, 64, 2, 4, 1, 0, 1}, 1, 105}}},
     .attention = {.rows = 64, .columns = 32, .down = 4, .deep = 4, .batch = 4}},
    /* Intel Xe2. */
    {.tile = {8, 16, 16, false},
     .lanes = 16,
     .threads = 128,
     .products = {.of = {{{8, 16, 0, 1, 1, 8, 2, 0}, 1, 4},
                         {{32, 32, 64, 1, 2, 2, 0, 2}, 1, 14},
                         {{64, 128, 32, 2, 4, 1, 0, 2}, 1, 60}}},
     .attention = {.rows = 64, .columns = 32, .down = 8, .deep = 4, .batch = 4}},
    /* Lavapipe, whose compile time grows quickly with the work of a lane. */
    {.tile = {8, 8, 8, false},
     .lanes = 8,
     .threads = 64,
     .products = {.of = {{{8, 8, 0, 1, 1, 8, 1, 0}, 1, 100}, {{32, 32, 32, 2, 2, 1, 0, 2}, 1, 1000}}},
     .attention = {.rows = 32, .columns = 8, .down = 4, .deep = 2, .batch = 2},
     .reduces = true},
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
        !device->fixed_subgroups || !device->subgroup_exchanges || device->shared_bytes < 32768)
        return NULL;
    for (size_t i = 0; i < STENO_COUNT(tilings); i++) {
        const tiling *candidate = &tilings[i];
        if ((candidate->vendor == ANY_VENDOR || candidate->vendor == device->vendor) &&
            candidate->threads <= device->max_threads && offers_tile(device, candidate->tile, false) &&
            candidate->lanes >= device->min_lanes && candidate->lanes <= device->max_lanes)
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
    plan->asks_for_fragments = true;
    plan->attention = chosen->attention;
    plan->reduces = chosen->reduces && device->matrix_reductions;
    /* The wide kernel sums in f32 too, but its weights may leave the registers as an f16 accumulator. */
    if (!offers_tile(device, chosen->tile, true))
        plan->attention.rows = 0;
}

void steno_vulkan_plan_kernels(steno_vulkan_plan *plan, const steno_vulkan_capabilities *device,
                               steno_vulkan_tier highest_tier)
{
    plan->products[STENO_VULKAN_PLAIN] = plain_products;
    plan->norm_threads = device->max_threads >= 2 * PLAIN_THREADS ? 2 * PLAIN_THREADS : PLAIN_THREADS;
    if (highest_tier >= STENO_VULKAN_COOPERATIVE)
        plan_cooperative(plan, device);
}
