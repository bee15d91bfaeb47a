/* That the layer does refuse what a profile lacks: tests that pass under it would otherwise prove nothing. */
#include "base/compiler.h"
#include "compute/vulkan/instance.h"
#include "compute/vulkan/played.h"

#include <string.h>

#define MIB(count) ((uint64_t)(count) << 20)

static steno_vulkan_instance *instance;
static steno_vulkan_api api;
static VkDevice device;

static void open_instance(const char *profile)
{
    played_begin(profile);
    assert_ok(
        steno_vulkan_instance_open(&instance, steno_vulkan_system_entry(), STENO_VULKAN_COOPERATIVE, &error));
    api = instance->api;
}

static VkResult create_device(const char *extension, const void *features)
{
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = features,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = extension != NULL,
                                     .ppEnabledExtensionNames = &extension};
    VkDevice created;
    const VkResult result = api.vkCreateDevice(instance->devices[0].handle, &info, NULL, &created);
    if (result == VK_SUCCESS) {
        device = created;
        assert_null(steno_vulkan_load_device_calls(&api, device));
    }
    return result;
}

static int close_all(void **state)
{
    (void)state;
    if (device)
        api.vkDestroyDevice(device, NULL);
    steno_vulkan_instance_close(instance);
    device = VK_NULL_HANDLE;
    instance = NULL;
    return 0;
}

static VkResult allocate(uint32_t type, uint64_t size, VkDeviceMemory *memory)
{
    const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, size, type};
    *memory = VK_NULL_HANDLE;
    return api.vkAllocateMemory(device, &info, NULL, memory);
}

/* As parakeet.cpp did on that GPU. The second extension is one that lavapipe has. */
static void an_unlisted_extension_is_refused(void **state)
{
    (void)state;
    open_instance("radeon-880m");
    assert_int_equal(create_device("VK_KHR_shader_bfloat16", NULL), VK_ERROR_EXTENSION_NOT_PRESENT);
    assert_int_equal(create_device("VK_KHR_push_descriptor", NULL), VK_ERROR_EXTENSION_NOT_PRESENT);
    assert_int_equal(create_device("VK_EXT_memory_budget", NULL), VK_SUCCESS);
    const steno_vulkan_profile *shown = &instance->devices[0].profile;
    if (strcmp(played_tier(), "cooperative") == 0)
        assert_true(shown->shape_count == 5 && shown->shapes[0].AType == 1000141000);
}

static void an_unlisted_feature_is_refused(void **state)
{
    (void)state;
    open_instance("wave64-only");
    VkPhysicalDeviceVulkan12Features core12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                               .shaderFloat16 = VK_TRUE,
                                               .timelineSemaphore = VK_TRUE};
    const VkPhysicalDeviceVulkan13Features core13 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    assert_int_equal(create_device(NULL, &core12), VK_ERROR_FEATURE_NOT_PRESENT);
    assert_int_equal(create_device(NULL, &core13), VK_ERROR_FEATURE_NOT_PRESENT);
    assert_int_equal(played_count(" rejected "), 2);
    core12.timelineSemaphore = VK_FALSE;
    assert_int_equal(create_device(NULL, &core12), VK_SUCCESS);
}

static void heaps_fill_up_and_device_memory_cannot_be_mapped(void **state)
{
    (void)state;
    enum { ON_DEVICE = 1, ON_HOST = 2 };
    open_instance("small-heap");
    assert_int_equal(create_device(NULL, NULL), VK_SUCCESS);
    VkDeviceMemory first, second;
    void *host;
    assert_int_equal(allocate(ON_DEVICE, MIB(200), &first), VK_SUCCESS);
    assert_int_equal(allocate(ON_DEVICE, MIB(41), &second), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    assert_int_equal(allocate(ON_HOST, MIB(41), &second), VK_SUCCESS);
    assert_int_equal(api.vkMapMemory(device, second, 0, VK_WHOLE_SIZE, 0, &host), VK_SUCCESS);
    assert_int_equal(api.vkMapMemory(device, first, 0, VK_WHOLE_SIZE, 0, &host), VK_ERROR_MEMORY_MAP_FAILED);
    api.vkFreeMemory(device, first, NULL);
    api.vkFreeMemory(device, second, NULL);
    assert_int_equal(allocate(ON_DEVICE, MIB(240), &first), VK_SUCCESS);
    api.vkFreeMemory(device, first, NULL);
}

static void limits_are_held_to(void **state)
{
    (void)state;
    open_instance("radeon-780m");
    assert_int_equal(create_device(NULL, NULL), VK_SUCCESS);
    VkDeviceMemory memory;
    assert_int_equal(allocate(0, MIB(2049), &memory), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, 132};
    const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .pushConstantRangeCount = 1,
                                             .pPushConstantRanges = &range};
    VkPipelineLayout layout;
    assert_true(api.vkCreatePipelineLayout(device, &info, NULL, &layout) < 0);
    assert_int_equal(played_count(" rejected "), 2);
}

static void the_nth_call_fails_counting_from_when_it_is_said(void **state)
{
    (void)state;
    open_instance("h100");
    assert_int_equal(create_device(NULL, NULL), VK_SUCCESS);
    for (int call = 1; call <= 6; call++) {
        if (call == 3)
            played_inject("fail vkAllocateMemory 2\nfail vkAllocateMemory vulkan:1\n");
        VkDeviceMemory memory;
        assert_int_equal(allocate(1, 256, &memory), call == 4 ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS);
        api.vkFreeMemory(device, memory, NULL);
    }
}

static void a_hung_device_times_out_and_a_lost_one_stays_lost(void **state)
{
    (void)state;
    open_instance("lunar-lake");
    assert_int_equal(create_device(NULL, NULL), VK_SUCCESS);
    const VkFenceCreateInfo info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, NULL, VK_FENCE_CREATE_SIGNALED_BIT};
    VkFence fence;
    assert_int_equal(api.vkCreateFence(device, &info, NULL, &fence), VK_SUCCESS);
    played_inject("hang vkWaitForFences 2\nlose vkWaitForFences 4\n");
    const VkResult results[] = {VK_SUCCESS, VK_TIMEOUT, VK_TIMEOUT, VK_ERROR_DEVICE_LOST,
                                VK_ERROR_DEVICE_LOST};
    for (size_t i = 0; i < STENO_COUNT(results); i++)
        assert_int_equal(api.vkWaitForFences(device, 1, &fence, VK_TRUE, 1), results[i]);
    api.vkDestroyFence(device, fence, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(an_unlisted_extension_is_refused, close_all),
        cmocka_unit_test_teardown(an_unlisted_feature_is_refused, close_all),
        cmocka_unit_test_teardown(heaps_fill_up_and_device_memory_cannot_be_mapped, close_all),
        cmocka_unit_test_teardown(limits_are_held_to, close_all),
        cmocka_unit_test_teardown(the_nth_call_fails_counting_from_when_it_is_said, close_all),
        cmocka_unit_test_teardown(a_hung_device_times_out_and_a_lost_one_stays_lost, close_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
