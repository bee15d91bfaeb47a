/* Opening and closing a device. */
#include "compute/vulkan/device.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *steno_vulkan_tier_name(steno_vulkan_tier tier)
{
    return tier == STENO_VULKAN_COOPERATIVE ? "cooperative" : "plain";
}

steno_status steno_vulkan_check(const steno_vulkan_device *device, VkResult result, const char *call,
                                void *created, steno_error *error)
{
    if (result == VK_SUCCESS)
        return STENO_OK;
    if (created)
        memset(created, 0, sizeof(uint64_t));
    return STENO_FAIL(error, STENO_ERROR_DEVICE, "%s gave %s (%d) on %s, driver %s", call,
                      steno_vulkan_result_name(result), (int)result, device->capabilities.name,
                      device->capabilities.driver);
}

uint64_t steno_vulkan_device_room(const steno_vulkan_device *device)
{
    const uint64_t allocated = device->allocated;
    return device->plan.memory_budget - STENO_MIN(allocated, device->plan.memory_budget);
}

static steno_status create_device(steno_vulkan_device *device, VkPhysicalDevice physical, steno_error *error)
{
    const float priority = 0.5F;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = (uint32_t)device->capabilities.queue_family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    VkPhysicalDeviceCooperativeMatrix2FeaturesNV reductions = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV,
        .cooperativeMatrixReductions = VK_TRUE};
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
        .pNext = device->plan.reduces ? &reductions : NULL,
        .cooperativeMatrix = VK_TRUE};
    VkPhysicalDeviceVulkan13Features core13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                               .pNext = &matrices,
                                               .subgroupSizeControl = VK_TRUE,
                                               .computeFullSubgroups = VK_TRUE,
                                               .maintenance4 = device->plan.reduces}; /* for its SPIR-V 1.6 */
    const VkPhysicalDeviceVulkan12Features core12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &core13,
        .shaderFloat16 = VK_TRUE,
        .vulkanMemoryModel = VK_TRUE};
    const char *const extensions[] = {VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME,
                                      VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME};
    const bool cooperative = device->plan.tier == STENO_VULKAN_COOPERATIVE;
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = cooperative ? &core12 : NULL,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = cooperative ? 1U + device->plan.reduces : 0,
                                     .ppEnabledExtensionNames = extensions};
    VkDevice handle;
    STENO_TRY(STENO_VULKAN_CALL(device, error, vkCreateDevice, physical, &info, NULL, &handle));
    const char *missing = steno_vulkan_load_device_calls(&device->api, handle);
    if (missing) {
        device->api.vkDestroyDevice(handle, NULL);
        return STENO_FAIL(error, STENO_ERROR_DEVICE, "the driver %s lacks %s", device->capabilities.driver,
                          missing);
    }
    device->handle = handle;
    device->api.vkGetDeviceQueue(handle, queue.queueFamilyIndex, 0, &device->queue);
    return STENO_OK;
}

static steno_status start(steno_vulkan_device *device, const steno_vulkan_request *request,
                          steno_error *error)
{
    /* Asked again, since other programs have taken and given back memory since it was listed. */
    VkPhysicalDevice physical = request->instance->devices[request->index].handle;
    steno_vulkan_query(&device->capabilities, &device->api, physical, request->instance->loader_version);
    device->plan = steno_vulkan_plan_device(&device->capabilities, request->highest_tier);
    if (device->plan.obstacle)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s cannot be used: %s", device->capabilities.name,
                          device->plan.obstacle);
    /* Other kernels are slower than the one that was timed. A power of two makes two measurements of one
     * device cut the work alike, and so need the same kernels. */
    if (request->measured_speed > 0)
        device->plan.assumed_speed = exp2(floor(log2(request->measured_speed / 2)));
    if (request->wave_seconds)
        memcpy(device->plan.products[device->plan.tier].wave_seconds, request->wave_seconds,
               STENO_VULKAN_PRODUCT_CHOICES * sizeof(float));
    STENO_TRY(create_device(device, physical, error));
    return steno_vulkan_pipelines_open(device, error);
}

steno_status steno_vulkan_device_open(steno_vulkan_device **opened, const steno_vulkan_request *request,
                                      steno_error *error)
{
    *opened = NULL;
    steno_vulkan_device *device = malloc(sizeof *device);
    if (!device)
        return STENO_FAIL_MEMORY(error);
    *device = (steno_vulkan_device){.api = request->instance->api,
                                    .instance = request->instance,
                                    .index = request->index,
                                    .logger = request->logger,
                                    .watcher = request->watcher,
                                    .watcher_user = request->watcher_user};
    steno_mutex_init(&device->queue_lock);
    steno_mutex_init(&device->pipeline_lock);
    const steno_status status = start(device, request, error);
    if (status == STENO_OK)
        *opened = device;
    else
        steno_vulkan_device_close(device);
    return status;
}

void steno_vulkan_device_close(steno_vulkan_device *device)
{
    if (!device)
        return;
    if (device->hung) {
        atomic_store(&device->instance->hung, true);
    } else if (device->handle) {
        steno_vulkan_pipelines_close(device);
        device->api.vkDestroyDevice(device->handle, NULL);
    }
    free(device->pipelines.compiled.items);
    steno_mutex_destroy(&device->pipeline_lock);
    steno_mutex_destroy(&device->queue_lock);
    free(device);
}
