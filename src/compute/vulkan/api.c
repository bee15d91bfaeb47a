#include "compute/vulkan/api.h"

#include "base/library.h"

PFN_vkGetInstanceProcAddr steno_vulkan_system_entry(void)
{
    void *loader = steno_library_open_vulkan();
    return loader ? (PFN_vkGetInstanceProcAddr)steno_library_find(loader, "vkGetInstanceProcAddr") : NULL;
}

static PFN_vkVoidFunction required(PFN_vkVoidFunction call, const char *name, const char **missing)
{
    if (!call)
        *missing = name;
    return call;
}

const char *steno_vulkan_load_instance_calls(steno_vulkan_api *api, PFN_vkGetInstanceProcAddr entry,
                                             VkInstance instance)
{
    const char *missing = NULL;
#define LOAD(name) api->name = (PFN_##name)required(entry(instance, #name), #name, &missing);
    STENO_VULKAN_INSTANCE_CALLS(LOAD)
#undef LOAD
    api->vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR =
        (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)entry(
            instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    return missing;
}

const char *steno_vulkan_load_device_calls(steno_vulkan_api *api, VkDevice device)
{
    const char *missing = NULL;
#define LOAD(name) api->name = (PFN_##name)required(api->vkGetDeviceProcAddr(device, #name), #name, &missing);
    STENO_VULKAN_DEVICE_CALLS(LOAD)
#undef LOAD
    return missing;
}

const char *steno_vulkan_result_name(VkResult result)
{
#define NAME(code)                                                                                           \
    case code:                                                                                               \
        return #code
    switch (result) {
        NAME(VK_TIMEOUT);
        NAME(VK_ERROR_OUT_OF_HOST_MEMORY);
        NAME(VK_ERROR_OUT_OF_DEVICE_MEMORY);
        NAME(VK_ERROR_INITIALIZATION_FAILED);
        NAME(VK_ERROR_DEVICE_LOST);
        NAME(VK_ERROR_MEMORY_MAP_FAILED);
        NAME(VK_ERROR_LAYER_NOT_PRESENT);
        NAME(VK_ERROR_EXTENSION_NOT_PRESENT);
        NAME(VK_ERROR_FEATURE_NOT_PRESENT);
        NAME(VK_ERROR_INCOMPATIBLE_DRIVER);
        NAME(VK_ERROR_TOO_MANY_OBJECTS);
        NAME(VK_ERROR_OUT_OF_POOL_MEMORY);
        NAME(VK_ERROR_UNKNOWN);
    default:
        return "an unexpected result";
    }
#undef NAME
}
