/* The plans for other machines' GPUs, from their true figures. Needs no driver. */
#include "base/file.h"
#include "base/memory.h"
#include "compute/vulkan/device_plan.h"
#include "compute/vulkan/profile_file.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

#define MIB(count) ((uint64_t)(count) << 20)
#define FOLDER "tests/compute/vulkan/profiles"

static json_t *read_report(const char *file)
{
    char path[128];
    snprintf(path, sizeof path, FOLDER "/%s", file);
    json_t *report = json_load_file(support_source_path(path), JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(report);
    return report;
}

static steno_vulkan_profile read_profile(const char *file, size_t index)
{
    json_t *report = read_report(file);
    assert_non_null(profile_file_device(report, index));
    steno_vulkan_profile profile;
    profile_file_read(&profile, profile_file_device(report, index));
    json_decref(report);
    return profile;
}

/* Frees the profile. */
static steno_vulkan_plan plan_for(steno_vulkan_profile profile, uint32_t loader_version)
{
    const steno_vulkan_capabilities device = steno_vulkan_capabilities_of(&profile, loader_version);
    steno_vulkan_profile_free(&profile);
    return steno_vulkan_plan_device(&device, STENO_VULKAN_COOPERATIVE);
}

static steno_vulkan_plan plan_of(const char *file, size_t index)
{
    return plan_for(read_profile(file, index), VK_API_VERSION_1_3);
}

static void each_gpu_gets_its_tier_tile_and_memory(void **state)
{
    (void)state;
    static const struct {
        const char *file;
        uint32_t tile_rows, lanes; /* 0: the plain tier */
        int device_type, host_type;
        uint64_t free_bytes, max_buffer_bytes;
    } cases[] = {
        {"radeon-780m.json", 16, 32, 0, 3, MIB(13312), MIB(1024)},
        {"radeon-880m.json", 16, 32, 0, 3, MIB(10240), MIB(1024)},
        {"lunar-lake.json", 8, 16, 0, 2, MIB(20480), MIB(1024)},
        {"h100.json", 16, 32, 1, 3, 85000323072, MIB(1024)},
        {"lying-subgroups.json", 16, 32, 0, 3, MIB(13312), MIB(1024)}, /* only the self-test can tell */
        {"wave64-only.json", 0, 0, 0, 3, MIB(3840), MIB(1024)},
        {"small-heap.json", 0, 0, 1, 3, MIB(224), MIB(1024)},
        {"lavapipe.json", 0, 0, 0, 0, MIB(2048), MIB(128)},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        const steno_vulkan_plan plan = plan_of(cases[i].file, 0);
        assert_null(plan.obstacle);
        assert_int_equal(plan.tier, cases[i].lanes ? STENO_VULKAN_COOPERATIVE : STENO_VULKAN_PLAIN);
        assert_int_equal(plan.tile.rows, cases[i].tile_rows);
        assert_int_equal(plan.lanes, cases[i].lanes);
        assert_int_equal(plan.device_memory.types[0], cases[i].device_type);
        assert_int_equal(plan.host_memory.types[0], cases[i].host_type);
        assert_int_equal(plan.memory_budget, cases[i].free_bytes / 5 * 4);
        assert_int_equal(plan.max_buffer_bytes, cases[i].max_buffer_bytes);
        assert_int_equal(plan.software, strcmp(cases[i].file, "lavapipe.json") == 0);
    }
}

static void a_bf16_shape_without_its_extension_changes_nothing(void **state)
{
    (void)state;
    steno_vulkan_profile profile = read_profile("radeon-880m.json", 0);
    assert_int_equal(profile.shapes[0].AType, 1000141000);
    assert_false(steno_vulkan_profile_lists(&profile, "VK_KHR_shader_bfloat16"));
    const steno_vulkan_capabilities with = steno_vulkan_capabilities_of(&profile, VK_API_VERSION_1_3);
    assert_int_equal(with.tile_count, 2);
    assert_int_equal(with.cores, 12);
    profile.shape_count = 1;
    assert_int_equal(plan_for(profile, VK_API_VERSION_1_3).tier, STENO_VULKAN_PLAIN);
}

static void a_feature_needs_its_extension_its_bit_and_its_version(void **state)
{
    (void)state;
    steno_vulkan_profile unlisted = read_profile("radeon-780m.json", 0),
                         unset = read_profile("radeon-780m.json", 0);
    unlisted.extension_count = 0;
    unset.matrices.cooperativeMatrix = VK_FALSE;
    assert_int_equal(plan_for(unlisted, VK_API_VERSION_1_3).tier, STENO_VULKAN_PLAIN);
    assert_int_equal(plan_for(unset, VK_API_VERSION_1_3).tier, STENO_VULKAN_PLAIN);
    assert_int_equal(plan_for(read_profile("radeon-780m.json", 0), VK_API_VERSION_1_2).tier,
                     STENO_VULKAN_PLAIN);
}

static void the_discrete_gpu_outranks_the_one_listed_first(void **state)
{
    (void)state;
    const steno_vulkan_plan first = plan_of("integrated-before-discrete.json", 0),
                            second = plan_of("integrated-before-discrete.json", 1);
    assert_true(first.tier > second.tier && first.memory_budget > second.memory_budget);
    assert_true(second.rank > first.rank);
}

/* ---- The format ------------------------------------------------------------------------------------ */

/* A file may leave out what is zero, but all that it says must come back: a misspelt key does not. */
static void assert_kept(json_t *written, const json_t *kept)
{
    assert_non_null(kept);
    assert_int_equal(json_array_size(written), json_array_size(kept));
    for (size_t i = 0; i < json_array_size(written); i++)
        assert_kept(json_array_get(written, i), json_array_get(kept, i));
    for (void *at = json_object_iter(written); at; at = json_object_iter_next(written, at))
        assert_kept(json_object_iter_value(at), json_object_get(kept, json_object_iter_key(at)));
    assert_true(json_is_array(written) || json_is_object(written) || json_equal(written, kept));
}

static json_t *rewrite(const json_t *device)
{
    steno_vulkan_profile profile;
    profile_file_read(&profile, device);
    json_t *again = steno_vulkan_profile_json(&profile);
    steno_vulkan_profile_free(&profile);
    return again;
}

static void every_profile_survives_reading_and_writing(void **state)
{
    (void)state;
    steno_folder_listing files;
    assert_ok(steno_folder_list(&files, support_source_path(FOLDER), &error));
    assert_true(files.count > 0);
    for (size_t i = 0; i < files.count; i++) {
        json_t *report = read_report(files.items[i]);
        for (size_t index = 0; profile_file_device(report, index); index++) {
            json_t *once = rewrite(profile_file_device(report, index)), *twice = rewrite(once);
            assert_kept(profile_file_device(report, index), once);
            assert_true(json_equal(once, twice));
            json_decref(once);
            json_decref(twice);
        }
        json_decref(report);
    }
    steno_folder_listing_free(&files);
}

static void a_driver_that_breaks_the_rules_is_still_reported(void **state)
{
    (void)state;
    steno_vulkan_profile profile = {.allocation.maxMemoryAllocationSize = UINT64_MAX, .shape_count = 1};
    memset(profile.driver.driverInfo, 'x', sizeof profile.driver.driverInfo);
    snprintf(profile.properties.deviceName, sizeof profile.properties.deviceName, "Radeon\xAE");
    profile.shapes[0].AType = 77;
    json_t *written = steno_vulkan_profile_json(&profile);
    const char *name, *info;
    json_int_t allocation, type;
    assert_int_equal(json_unpack(written, "{s{ss ss} s{sI} s[{sI}]}", "identity", "deviceName", &name,
                                 "driverInfo", &info, "limits", "maxMemoryAllocationSize", &allocation,
                                 "cooperative_shapes", "AType", &type),
                     0);
    assert_string_equal(name, "Radeon?");
    assert_int_equal(strlen(info), VK_MAX_DRIVER_INFO_SIZE - 1);
    assert_true(allocation == INT64_MAX && type == 77);
    json_decref(written);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gpu_gets_its_tier_tile_and_memory),
        cmocka_unit_test(a_bf16_shape_without_its_extension_changes_nothing),
        cmocka_unit_test(a_feature_needs_its_extension_its_bit_and_its_version),
        cmocka_unit_test(the_discrete_gpu_outranks_the_one_listed_first),
        cmocka_unit_test(every_profile_survives_reading_and_writing),
        cmocka_unit_test(a_driver_that_breaks_the_rules_is_still_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
