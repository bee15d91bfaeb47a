/* The blocks that each kind of device gets, and what is made of its fragments. Needs no driver. */
#include "compute/vulkan/fragments.h"
#include "compute/vulkan/tilings.h"
#include "support/support.h"

enum { NVIDIA = 0x10DE, AMD = 0x1002, INTEL = 0x8086, MESA = 0x10005 };
enum { MAX_LANES = 32, SHARED_WORDS = 32768 / 16 };

static steno_vulkan_plan plan_for(uint32_t vendor)
{
    const steno_vulkan_tile tile = {vendor == NVIDIA || vendor == AMD ? 16 : 8, vendor == MESA ? 8 : 16,
                                    vendor == MESA ? 8 : 16, false};
    const steno_vulkan_capabilities device = {.vendor = vendor,
                                              .shared_bytes = 32768,
                                              .max_threads = 1024,
                                              .half_arithmetic = true,
                                              .memory_model = true,
                                              .subgroup_exchanges = true,
                                              .cooperative_matrices = true,
                                              .fixed_subgroups = true,
                                              .min_lanes = 8,
                                              .max_lanes = 64,
                                              .tiles = {tile, {tile.rows, tile.columns, tile.depth, true}},
                                              .tile_count = 2};
    steno_vulkan_plan plan = {0};
    steno_vulkan_plan_kernels(&plan, &device, STENO_VULKAN_COOPERATIVE);
    assert_int_equal(plan.tier, STENO_VULKAN_COOPERATIVE);
    return plan;
}

/* ---- What the kernels take for granted. Shared memory counts 16-byte words. ------------------------ */

/* Of a device whose fragments are not known. */
static uint32_t tile_desks(const steno_vulkan_plan *plan, uint32_t subgroups)
{
    return subgroups * plan->tile.columns * plan->tile.depth / 8;
}

static void check_product(const steno_vulkan_plan *plan, steno_vulkan_block block)
{
    const uint32_t subgroups = block.down * block.across * block.deep, threads = subgroups * plan->lanes;
    const uint32_t octets = block.step / 8;
    assert_int_equal(threads % octets, 0);
    assert_int_equal(threads % (block.columns / 8), 0);
    assert_int_equal(block.rows % (threads / octets), 0);
    assert_int_equal(block.rows % (block.down * plan->tile.rows), 0);
    assert_int_equal(block.columns % (block.across * plan->tile.columns), 0);
    assert_int_equal(block.step % (block.deep * SLAB_INPUTS), 0);
    const uint32_t banks = block.banks * block.rows * (octets + 1);
    const uint32_t bands = block.deep * block.down * plan->tile.rows * (block.columns / 4 + 1);
    assert_in_range(block.banks, 1, 2);
    assert_in_range(STENO_MAX(banks, bands) + tile_desks(plan, subgroups), 1, SHARED_WORDS);
}

static void check_narrow_product(const steno_vulkan_plan *plan, steno_vulkan_block block)
{
    const uint32_t threads = block.deep * plan->lanes, pass_rows = plan->lanes / (SLAB_INPUTS / 8);
    assert_int_equal(block.down * block.across, 1);
    assert_in_range(block.rows, 1, plan->tile.rows);
    assert_int_equal(block.rows % pass_rows, 0);
    assert_int_equal(block.deep % (SLAB_INPUTS / 8), 0);
    assert_int_equal(block.columns % plan->tile.columns, 0);
    assert_in_range(block.rows * block.columns / 8, 1, threads);
    const uint32_t desk = STENO_MAX(plan->tile.rows * STENO_MAX(block.columns / 4 + 1, 5), 16 * block.batch);
    const uint32_t moments = block.rows * block.deep / 2;
    assert_in_range(block.deep * desk + STENO_MAX(moments, tile_desks(plan, block.deep)), 1, SHARED_WORDS);
}

static void check_attention(const steno_vulkan_plan *plan, steno_vulkan_block block)
{
    assert_int_equal(block.rows % (block.down * plan->tile.rows), 0);
    assert_int_equal(block.columns % plan->tile.columns, 0);
    assert_in_range(block.columns * plan->tile.columns / 8, 1, block.down * plan->lanes);
    assert_in_range(block.deep, 1, 4);
}

static void blocks_fit_their_tiles(void **state)
{
    (void)state;
    const uint32_t vendors[] = {NVIDIA, AMD, INTEL, MESA};
    for (size_t i = 0; i < STENO_COUNT(vendors); i++) {
        const steno_vulkan_plan plan = plan_for(vendors[i]);
        assert_int_equal(plan.lanes * 8, plan.tile.rows * plan.tile.columns);
        assert_int_equal(plan.tile.depth, plan.tile.columns);
        check_attention(&plan, plan.attention);
        const steno_vulkan_choice *choices = plan.products[plan.tier].of;
        for (int c = 0; c == 0 || (c < STENO_VULKAN_PRODUCT_CHOICES && choices[c].block.rows > 0); c++) {
            assert_true(choices[c].resident > 0 && choices[c].cost > 0);
            (choices[c].block.step ? check_product : check_narrow_product)(&plan, choices[c].block);
        }
    }
}

/* ---- Fragments ------------------------------------------------------------------------------------- */

typedef uint32_t layout(uint32_t lane, uint32_t i);

/* What an H100 answers. */
static uint32_t quads_share_two_outputs(uint32_t lane, uint32_t i)
{
    return (lane / 4 + i / 4 * 8) * 16 + lane % 4 * 2 + i % 2 + i % 4 / 2 * 8;
}

/* As AMD describes RDNA 3: the upper half of a wave repeats the lower. */
static uint32_t a_lane_has_an_output(uint32_t lane, uint32_t i)
{
    return lane % 16 * 16 + i;
}

/* What lavapipe answers. */
static uint32_t a_lane_has_an_input(uint32_t lane, uint32_t i)
{
    return i * 8 + lane;
}

static void answer(shader_fragment lanes[MAX_LANES], layout *place, uint32_t values)
{
    for (uint32_t lane = 0; lane < MAX_LANES; lane++) {
        lanes[lane] = (shader_fragment){.values = values, .sums_are_left = values == 8};
        for (uint32_t i = 0; i < values; i++)
            lanes[lane].places[i] = place(lane, i);
    }
}

static void known_layouts_are_used(void **state)
{
    (void)state;
    const struct {
        layout *place;
        uint32_t vendor, values, holders, lane_outputs;
    } devices[] = {{quads_share_two_outputs, NVIDIA, 8, 32, 2},
                   {a_lane_has_an_output, AMD, 16, 16, 1},
                   {a_lane_has_an_output, INTEL, 16, 16, 1},
                   {a_lane_has_an_input, MESA, 8, 8, 8}};
    for (size_t d = 0; d < STENO_COUNT(devices); d++) {
        const steno_vulkan_plan plan = plan_for(devices[d].vendor);
        const uint32_t values = devices[d].values;
        shader_fragment lanes[MAX_LANES];
        answer(lanes, devices[d].place, values);
        const steno_vulkan_fragments fragments = steno_vulkan_fragments_from(&plan, lanes);
        assert_true(fragments.direct_weights);
        assert_int_equal(fragments.direct_sums, values == 8);
        assert_int_equal(fragments.holders, devices[d].holders);
        assert_int_equal(fragments.lane_outputs, devices[d].lane_outputs);
        for (uint32_t i = 0; i < fragments.holders * values; i++)
            assert_int_equal(fragments.places[i], devices[d].place(i / values, i % values));
    }
}

static void assert_staged(const shader_fragment *lanes)
{
    const steno_vulkan_plan plan = plan_for(AMD);
    const steno_vulkan_fragments fragments = steno_vulkan_fragments_from(&plan, lanes);
    assert_false(fragments.direct_weights || fragments.direct_sums);
    assert_int_equal(fragments.holders, plan.lanes);
    assert_int_equal(fragments.lane_outputs, 1);
}

static void answers_that_do_not_add_up_are_not(void **state)
{
    (void)state;
    shader_fragment lanes[MAX_LANES] = {0};
    assert_staged(NULL);
    assert_staged(lanes);

    const struct {
        uint32_t lane, place;
    } faults[] = {{3, 256}, {3, 0}, {19, 0}}; /* no element; one that is held already; no true repeat */
    for (size_t i = 0; i < STENO_COUNT(faults); i++) {
        answer(lanes, a_lane_has_an_output, 16);
        lanes[faults[i].lane].places[5] = faults[i].place;
        assert_staged(lanes);
    }

    /* Each element once, but in an order that no scales can follow. */
    answer(lanes, quads_share_two_outputs, 8);
    lanes[0].places[0] = quads_share_two_outputs(31, 0);
    lanes[31].places[0] = quads_share_two_outputs(0, 0);
    assert_staged(lanes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_fit_their_tiles),
        cmocka_unit_test(known_layouts_are_used),
        cmocka_unit_test(answers_that_do_not_add_up_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
