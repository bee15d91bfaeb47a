/* Finding, choosing, opening and closing devices. */
#include "compute/vulkan/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 32 };

typedef struct device_list {
    VkPhysicalDevice handles[MAX_DEVICES];
    uint32_t count;
} device_list;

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

/* ---- The instance ---------------------------------------------------------------------------------- */

static steno_status fail_before_device(VkResult result, const char *call, steno_error *error)
{
    /* The second is what the loader says of drivers that are installed and find no hardware. */
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER || result == VK_ERROR_INITIALIZATION_FAILED)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "no Vulkan driver found a device (%s gave %s)",
                          call, steno_vulkan_result_name(result));
    return STENO_FAIL(error, STENO_ERROR_DEVICE, "%s gave %s (%d)", call, steno_vulkan_result_name(result),
                      (int)result);
}

static steno_status create_instance(steno_vulkan_device *device, PFN_vkGetInstanceProcAddr entry,
                                    steno_error *error)
{
    if (!entry)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "no Vulkan loader is installed");
    const PFN_vkEnumerateInstanceVersion get_version =
        (PFN_vkEnumerateInstanceVersion)entry(VK_NULL_HANDLE, "vkEnumerateInstanceVersion");
    const PFN_vkCreateInstance create = (PFN_vkCreateInstance)entry(VK_NULL_HANDLE, "vkCreateInstance");
    if (!create || !get_version || get_version(&device->loader_version) != VK_SUCCESS)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "the Vulkan loader is older than version 1.1");

    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pEngineName = "steno",
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    VkInstance instance;
    const VkResult result = create(&info, NULL, &instance);
    if (result != VK_SUCCESS)
        return fail_before_device(result, "vkCreateInstance", error);
    device->instance = instance;
    const char *missing = steno_vulkan_load_instance_calls(&device->api, entry, instance);
    return missing ? STENO_FAIL(error, STENO_ERROR_DEVICE, "the Vulkan loader lacks %s", missing) : STENO_OK;
}

/* Leaves in `*created` whatever has to be closed, also when it fails. */
static steno_status find_devices(steno_vulkan_device **created, PFN_vkGetInstanceProcAddr entry,
                                 device_list *list, steno_error *error)
{
    steno_vulkan_device *device = *created = calloc(1, sizeof *device);
    if (!device)
        return STENO_FAIL_MEMORY(error);
    steno_mutex_init(&device->queue_lock);
    steno_mutex_init(&device->pipeline_lock);
    STENO_TRY(create_instance(device, entry, error));
    list->count = MAX_DEVICES;
    const VkResult result =
        device->api.vkEnumeratePhysicalDevices(device->instance, &list->count, list->handles);
    return result < 0 ? fail_before_device(result, "vkEnumeratePhysicalDevices", error) : STENO_OK;
}

/* Makes the device stand for one entry of the list. */
static void consider(steno_vulkan_device *device, const device_list *list, int index, steno_vulkan_tier tier)
{
    device->index = index;
    steno_vulkan_query(&device->capabilities, &device->api, list->handles[index], device->loader_version);
    device->plan = steno_vulkan_plan_device(&device->capabilities, tier);
}

void steno_vulkan_list(steno_device_callback *found, void *user)
{
    steno_vulkan_device *device;
    device_list list = {0};
    if (find_devices(&device, steno_vulkan_system_entry(), &list, NULL) == STENO_OK) {
        for (int i = 0; i < (int)list.count; i++) {
            char id[24];
            snprintf(id, sizeof id, "vulkan:%d", i);
            consider(device, &list, i, STENO_VULKAN_PLAIN);
            found(user, &(steno_device_info){.id = id, .name = device->capabilities.name});
        }
    }
    steno_vulkan_device_close(device);
}

/* ---- The device ------------------------------------------------------------------------------------ */

static steno_status create_device(steno_vulkan_device *device, VkPhysicalDevice physical, steno_error *error)
{
    const float priority = 0.5F;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = (uint32_t)device->capabilities.queue_family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
        .cooperativeMatrix = VK_TRUE};
    VkPhysicalDeviceVulkan13Features core13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                               .pNext = &matrices,
                                               .subgroupSizeControl = VK_TRUE,
                                               .computeFullSubgroups = VK_TRUE};
    const VkPhysicalDeviceVulkan12Features core12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &core13,
        .shaderFloat16 = VK_TRUE,
        .vulkanMemoryModel = VK_TRUE};
    const char *const extension = VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME;
    const bool cooperative = device->plan.tier == STENO_VULKAN_COOPERATIVE;
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = cooperative ? &core12 : NULL,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = cooperative ? 1 : 0,
                                     .ppEnabledExtensionNames = &extension};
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

/* A device that refuses the cooperative tier's features gets a second try, with none at all. */
static steno_status open_listed(steno_vulkan_device *device, const device_list *list, int index,
                                steno_vulkan_tier tier, steno_error *error)
{
    if (index < 0 || index >= (int)list->count)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "there is no device vulkan:%d; Vulkan lists %u",
                          index, (unsigned)list->count);
    consider(device, list, index, tier);
    if (device->plan.obstacle)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s cannot be used: %s", device->capabilities.name,
                          device->plan.obstacle);
    if (device->plan.tier != STENO_VULKAN_PLAIN) {
        steno_error refusal;
        if (create_device(device, list->handles[index], &refusal) == STENO_OK)
            return STENO_OK;
        steno_log(&device->logger, STENO_LOG_WARNING, "%s; trying without cooperative matrices",
                  refusal.message);
        device->plan = steno_vulkan_plan_device(&device->capabilities, STENO_VULKAN_PLAIN);
    }
    return create_device(device, list->handles[index], error);
}

/* Takes the index of the highest rank out of `ranks`; -1 when none is left. */
static int take_best(int *ranks, int count)
{
    int best = -1;
    for (int i = 0; i < count; i++)
        if (ranks[i] > (best < 0 ? 0 : ranks[best]))
            best = i;
    if (best >= 0)
        ranks[best] = 0;
    return best;
}

static steno_status open_best(steno_vulkan_device *device, const device_list *list,
                              const steno_vulkan_request *request, steno_error *error)
{
    int ranks[MAX_DEVICES] = {0};
    for (int i = 0; i < (int)list->count; i++) {
        consider(device, list, i, request->highest_tier);
        ranks[i] = device->plan.software && !request->allow_software ? 0 : device->plan.rank;
    }
    steno_error failure = {STENO_ERROR_UNSUPPORTED, "Vulkan lists no usable GPU"};
    for (int index; (index = take_best(ranks, (int)list->count)) >= 0;) {
        if (failure.status == STENO_ERROR_DEVICE)
            steno_log(&device->logger, STENO_LOG_WARNING, "%s; trying the next device", failure.message);
        if (open_listed(device, list, index, request->highest_tier, &failure) == STENO_OK)
            return STENO_OK;
    }
    return STENO_FAIL(error, failure.status, "%s", failure.message);
}

steno_status steno_vulkan_device_open_through(steno_vulkan_device **device, PFN_vkGetInstanceProcAddr entry,
                                              const steno_vulkan_request *request, steno_error *error)
{
    device_list list = {0};
    steno_status status = find_devices(device, entry, &list, error);
    if (status == STENO_OK) {
        (*device)->logger = request->logger;
        status = request->index == STENO_VULKAN_BEST_DEVICE
                     ? open_best(*device, &list, request, error)
                     : open_listed(*device, &list, request->index, request->highest_tier, error);
    }
    if (status == STENO_OK)
        status = steno_vulkan_pipelines_open(*device, error);
    if (status != STENO_OK) {
        steno_vulkan_device_close(*device);
        *device = NULL;
    }
    return status;
}

steno_status steno_vulkan_device_open(steno_vulkan_device **device, const steno_vulkan_request *request,
                                      steno_error *error)
{
    return steno_vulkan_device_open_through(device, steno_vulkan_system_entry(), request, error);
}

void steno_vulkan_device_close(steno_vulkan_device *device)
{
    if (!device)
        return;
    if (device->handle && !device->hung) {
        steno_vulkan_pipelines_close(device);
        device->api.vkDestroyDevice(device->handle, NULL);
    }
    if (device->api.vkDestroyInstance && !device->hung)
        device->api.vkDestroyInstance(device->instance, NULL);
    free(device->pipelines.compiled.items);
    steno_mutex_destroy(&device->pipeline_lock);
    steno_mutex_destroy(&device->queue_lock);
    free(device);
}
