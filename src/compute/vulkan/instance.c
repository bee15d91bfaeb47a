#include "compute/vulkan/instance.h"

#include "base/error.h"

#include <stdlib.h>

enum { MAX_DEVICES = 32 };

static steno_status fail(VkResult result, const char *call, steno_error *error)
{
    /* The second is what the loader says of drivers that are installed and find no hardware. */
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER || result == VK_ERROR_INITIALIZATION_FAILED)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "no Vulkan driver found a device (%s gave %s)",
                          call, steno_vulkan_result_name(result));
    return STENO_FAIL(error, STENO_ERROR_DEVICE, "%s gave %s (%d)", call, steno_vulkan_result_name(result),
                      (int)result);
}

static steno_status create(steno_vulkan_instance *instance, PFN_vkGetInstanceProcAddr entry,
                           steno_error *error)
{
    const PFN_vkEnumerateInstanceVersion get_version =
        (PFN_vkEnumerateInstanceVersion)entry(VK_NULL_HANDLE, "vkEnumerateInstanceVersion");
    const PFN_vkCreateInstance create_instance =
        (PFN_vkCreateInstance)entry(VK_NULL_HANDLE, "vkCreateInstance");
    if (!create_instance || !get_version || get_version(&instance->loader_version) != VK_SUCCESS)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "the Vulkan loader is older than version 1.1");

    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pEngineName = "steno",
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    VkInstance handle;
    const VkResult result = create_instance(&info, NULL, &handle);
    if (result != VK_SUCCESS)
        return fail(result, "vkCreateInstance", error);
    instance->handle = handle;
    const char *missing = steno_vulkan_load_instance_calls(&instance->api, entry, handle);
    return missing ? STENO_FAIL(error, STENO_ERROR_DEVICE, "the Vulkan loader lacks %s", missing) : STENO_OK;
}

static steno_status list_devices(steno_vulkan_instance *instance, steno_vulkan_tier highest_tier,
                                 steno_error *error)
{
    VkPhysicalDevice handles[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    const VkResult result = instance->api.vkEnumeratePhysicalDevices(instance->handle, &count, handles);
    if (result < 0)
        return fail(result, "vkEnumeratePhysicalDevices", error);
    instance->devices = calloc(count + 1, sizeof *instance->devices);
    if (!instance->devices)
        return STENO_FAIL_MEMORY(error);
    instance->count = (int)count;
    if (highest_tier < STENO_VULKAN_COOPERATIVE)
        instance->api.vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR = NULL;
    for (uint32_t i = 0; i < count; i++) {
        steno_vulkan_physical *device = &instance->devices[i];
        device->handle = handles[i];
        steno_vulkan_profile_query(&device->profile, &instance->api, handles[i], instance->loader_version);
        device->capabilities = steno_vulkan_capabilities_of(&device->profile, instance->loader_version);
    }
    return STENO_OK;
}

steno_status steno_vulkan_instance_open(steno_vulkan_instance **opened, PFN_vkGetInstanceProcAddr entry,
                                        steno_vulkan_tier highest_tier, steno_error *error)
{
    *opened = NULL;
    if (!entry)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "no Vulkan loader is installed");
    steno_vulkan_instance *instance = calloc(1, sizeof *instance);
    if (!instance)
        return STENO_FAIL_MEMORY(error);
    steno_status status = create(instance, entry, error);
    if (status == STENO_OK)
        status = list_devices(instance, highest_tier, error);
    if (status == STENO_OK)
        *opened = instance;
    else
        steno_vulkan_instance_close(instance);
    return status;
}

void steno_vulkan_instance_close(steno_vulkan_instance *instance)
{
    if (!instance)
        return;
    if (instance->api.vkDestroyInstance && !atomic_load(&instance->hung))
        instance->api.vkDestroyInstance(instance->handle, NULL);
    for (int i = 0; i < instance->count; i++)
        steno_vulkan_profile_free(&instance->devices[i].profile);
    free(instance->devices);
    free(instance);
}
