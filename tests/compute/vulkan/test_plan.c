/* What is made of a device's capabilities. Needs no driver. */
#include "compute/vulkan/device_plan.h"
#include "support/support.h"

#include <string.h>

#define MIB(count) ((uint64_t)(count) << 20)

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    MAPPED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
};

/* Like a laptop Radeon: a small carve-out, the host's memory, and a mapped window that is listed first. */
static steno_vulkan_capabilities integrated_gpu(void)
{
    return (steno_vulkan_capabilities){
        .vendor = 0x1002,
        .type = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        .api_version = VK_API_VERSION_1_3,
        .shared_bytes = 32768,
        .max_threads = 1024,
        .storage_bindings = 1000,
        .max_binding_bytes = UINT32_MAX,
        .max_allocation_bytes = MIB(2048),
        .binding_alignment = 16,
        .memory = {.memoryTypeCount = 5,
                   .memoryTypes = {{LOCAL | MAPPED, 2},
                                   {LOCAL, 0},
                                   {MAPPED, 1},
                                   {MAPPED | CACHED, 1},
                                   {LOCAL | VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD, 0}},
                   .memoryHeapCount = 3,
                   .memoryHeaps = {{MIB(512), 0}, {MIB(8000), 0}, {MIB(256), 0}}},
        .free_bytes = {MIB(400), MIB(5000), MIB(256)},
        .half_arithmetic = true,
        .memory_model = true,
        .subgroup_exchanges = true,
        .cooperative_matrices = true,
        .fixed_subgroups = true,
        .min_lanes = 32,
        .max_lanes = 64,
        .tiles = {{16, 16, 16, false}, {16, 16, 16, true}},
        .tile_count = 2};
}

static steno_vulkan_plan plan_of(steno_vulkan_capabilities device)
{
    return steno_vulkan_plan_device(&device, STENO_VULKAN_COOPERATIVE);
}

static void cooperative_tier_needs_every_feature(void **state)
{
    (void)state;
    steno_vulkan_capabilities device = integrated_gpu();
    assert_int_equal(plan_of(device).tier, STENO_VULKAN_COOPERATIVE);
    assert_int_equal(steno_vulkan_plan_device(&device, STENO_VULKAN_PLAIN).tier, STENO_VULKAN_PLAIN);
    bool *features[] = {&device.half_arithmetic, &device.memory_model, &device.subgroup_exchanges,
                        &device.cooperative_matrices, &device.fixed_subgroups};
    for (size_t i = 0; i < STENO_COUNT(features); i++) {
        *features[i] = false;
        assert_int_equal(plan_of(device).tier, STENO_VULKAN_PLAIN);
        assert_null(plan_of(device).obstacle);
        *features[i] = true;
    }
    device.min_lanes = 64;
    assert_int_equal(plan_of(device).tier, STENO_VULKAN_PLAIN);
}

static void tiles_must_be_known_and_sum_in_f32(void **state)
{
    (void)state;
    steno_vulkan_capabilities device = integrated_gpu();
    device.tile_count = 1;
    assert_int_equal(plan_of(device).tier, STENO_VULKAN_COOPERATIVE);
    assert_int_equal(plan_of(device).attention.rows, 0);
    device.tiles[0].half_sums = true;
    assert_int_equal(plan_of(device).tier, STENO_VULKAN_PLAIN);
    device.tiles[0] = (steno_vulkan_tile){32, 32, 8, false};
    assert_int_equal(plan_of(device).tier, STENO_VULKAN_PLAIN);
}

static void reductions_need_the_feature_and_a_proven_tile(void **state)
{
    (void)state;
    steno_vulkan_capabilities device = integrated_gpu();
    device.matrix_reductions = true;
    assert_false(plan_of(device).reduces);
    device.vendor = 0x10DE;
    assert_true(plan_of(device).reduces);
    assert_false(steno_vulkan_plan_device(&device, STENO_VULKAN_PLAIN).reduces);
    device.matrix_reductions = false;
    assert_false(plan_of(device).reduces);
}

static void memory_is_ranked_by_kind_and_heap(void **state)
{
    (void)state;
    steno_vulkan_capabilities device = integrated_gpu();
    steno_vulkan_plan plan = plan_of(device);
    assert_int_equal(plan.device_memory.count, 4);
    assert_memory_equal(plan.device_memory.types, ((uint8_t[]){1, 0, 2, 3}), 4);
    assert_int_equal(plan.host_memory.count, 3);
    assert_memory_equal(plan.host_memory.types, ((uint8_t[]){3, 2, 0}), 3);
    assert_int_equal(plan.memory_budget, MIB(4000));

    device.type = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    device.max_binding_bytes = MIB(128);
    plan = plan_of(device);
    assert_int_equal(plan.device_memory.count, 2);
    assert_int_equal(plan.memory_budget, MIB(320));
    assert_int_equal(plan.max_buffer_bytes, MIB(128));
}

static void devices_are_ranked_by_kind_then_tier(void **state)
{
    (void)state;
    steno_vulkan_capabilities plain = integrated_gpu();
    plain.cooperative_matrices = false;
    steno_vulkan_capabilities discrete = plain, software = integrated_gpu(), translated = integrated_gpu();
    discrete.type = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    software.type = VK_PHYSICAL_DEVICE_TYPE_CPU;
    translated.driver_id = VK_DRIVER_ID_MESA_DOZEN;
    assert_true(plan_of(discrete).rank > plan_of(integrated_gpu()).rank);
    assert_true(plan_of(integrated_gpu()).rank > plan_of(plain).rank);
    assert_true(plan_of(plain).rank > plan_of(software).rank);
    assert_true(plan_of(software).software && plan_of(software).rank > 0);
    assert_int_equal(plan_of(translated).rank, 0);
    assert_null(plan_of(translated).obstacle);
}

static void an_old_driver_is_an_obstacle(void **state)
{
    (void)state;
    const steno_vulkan_plan plan = plan_of((steno_vulkan_capabilities){.api_version = VK_API_VERSION_1_0});
    assert_non_null(strstr(plan.obstacle, "Vulkan 1.1"));
    assert_int_equal(plan.rank, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cooperative_tier_needs_every_feature),
        cmocka_unit_test(tiles_must_be_known_and_sum_in_f32),
        cmocka_unit_test(reductions_need_the_feature_and_a_proven_tile),
        cmocka_unit_test(memory_is_ranked_by_kind_and_heap),
        cmocka_unit_test(devices_are_ranked_by_kind_then_tier),
        cmocka_unit_test(an_old_driver_is_an_obstacle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
