#include "compute/vulkan/radv/null_device.h"

#include <stdlib.h>
#include <string.h>

static PFN_vkGetDeviceProcAddr real_device_entry;
static PFN_vkCreateDevice real_create_device;

/* ---- Memory, of which it has none. Ours is hardly touched, so there is room for the largest batch. -- */

static void describe_memory(VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties2 *answer)
{
    (void)physical;
    const VkMemoryType type = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                   VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                               0};
    const VkMemoryHeap heap = {(VkDeviceSize)32 << 30, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};
    answer->memoryProperties = (VkPhysicalDeviceMemoryProperties){1, {type}, 1, {heap}};
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = answer->pNext;
    if (budget)
        budget->heapBudget[0] = heap.size;
}

static void describe_buffer(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs)
{
    ((PFN_vkGetBufferMemoryRequirements)real_device_entry(device, "vkGetBufferMemoryRequirements"))(
        device, buffer, needs);
    needs->memoryTypeBits = 1;
}

static VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *info,
                         const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
    (void)device, (void)allocator;
    *memory = calloc(1, (size_t)info->allocationSize);
    return *memory ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static VkResult map(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                    VkFlags flags, void **host)
{
    (void)device, (void)size, (void)flags;
    *host = (char *)memory + offset;
    return VK_SUCCESS;
}

static void release(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *allocator)
{
    (void)device, (void)allocator;
    free(memory);
}

/* ---- Pipelines ------------------------------------------------------------------------------------- */

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *asked,
                              const VkAllocationCallbacks *allocator, VkDevice *device)
{
    const VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, (void *)asked->pNext,
        VK_TRUE};
    const char *extensions[16] = {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME};
    VkDeviceCreateInfo info = *asked;
    info.pNext = &statistics;
    info.ppEnabledExtensionNames = extensions;
    info.enabledExtensionCount = STENO_MIN(asked->enabledExtensionCount + 1, STENO_COUNT(extensions));
    for (uint32_t i = 1; i < info.enabledExtensionCount; i++)
        extensions[i] = asked->ppEnabledExtensionNames[i - 1];
    return real_create_device(physical, &info, allocator, device);
}

static VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                 const VkComputePipelineCreateInfo *asked,
                                 const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
    const PFN_vkCreateComputePipelines create =
        (PFN_vkCreateComputePipelines)real_device_entry(device, "vkCreateComputePipelines");
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++) {
        VkComputePipelineCreateInfo info = asked[i];
        info.flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
        result = create(device, cache, 1, &info, allocator, &pipelines[i]);
    }
    return result;
}

int64_t null_device_statistic(const steno_vulkan_device *device, VkPipeline pipeline, const char *name)
{
    const PFN_vkGetPipelineExecutableStatisticsKHR ask =
        (PFN_vkGetPipelineExecutableStatisticsKHR)real_device_entry(device->handle,
                                                                    "vkGetPipelineExecutableStatisticsKHR");
    const VkPipelineExecutableInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                              .pipeline = pipeline};
    VkPipelineExecutableStatisticKHR statistics[64];
    uint32_t count = STENO_COUNT(statistics);
    for (uint32_t i = 0; i < count; i++)
        statistics[i] =
            (VkPipelineExecutableStatisticKHR){.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
    if (ask(device->handle, &info, &count, statistics) < 0)
        return -1;
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(statistics[i].name, name) == 0)
            return (int64_t)statistics[i].value.u64;
    return -1;
}

/* ---- Entry points ---------------------------------------------------------------------------------- */

/* Stands in for calls with any parameters, which the platform's calling convention allows. */
static VkResult do_nothing(void)
{
    return VK_SUCCESS;
}

static PFN_vkVoidFunction device_entry(VkDevice device, const char *name)
{
    static const struct {
        const char *prefix;
        PFN_vkVoidFunction function;
    } own[] = {
#define OWN(prefix, function) {prefix, (PFN_vkVoidFunction)function}
        OWN("vkGetBufferMemoryRequirements", describe_buffer),
        OWN("vkAllocateMemory", allocate),
        OWN("vkMapMemory", map),
        OWN("vkFreeMemory", release),
        OWN("vkCreateComputePipelines", create_pipelines),
        OWN("vkBindBufferMemory", do_nothing),
        OWN("vkAllocateDescriptorSets", do_nothing),
        OWN("vkUpdateDescriptorSets", do_nothing),
        OWN("vkAllocateCommandBuffers", do_nothing),
        OWN("vkBeginCommandBuffer", do_nothing),
        OWN("vkCmd", do_nothing),
        OWN("vkEndCommandBuffer", do_nothing),
        OWN("vkQueueSubmit", do_nothing),
        OWN("vkCreateFence", do_nothing),
        OWN("vkDestroyFence", do_nothing),
        OWN("vkResetFences", do_nothing),
        OWN("vkGetFenceStatus", do_nothing),
        OWN("vkWaitForFences", do_nothing),
    };
    for (size_t i = 0; i < STENO_COUNT(own); i++)
        if (strncmp(name, own[i].prefix, strlen(own[i].prefix)) == 0)
            return own[i].function;
    return real_device_entry(device, name);
}

PFN_vkVoidFunction null_device_entry(VkInstance instance, const char *name)
{
    const PFN_vkGetInstanceProcAddr entry = steno_vulkan_system_entry();
    const PFN_vkVoidFunction real = entry ? entry(instance, name) : NULL;
    if (strcmp(name, "vkGetPhysicalDeviceMemoryProperties2") == 0)
        return (PFN_vkVoidFunction)describe_memory;
    if (strcmp(name, "vkCreateDevice") == 0) {
        real_create_device = (PFN_vkCreateDevice)real;
        return (PFN_vkVoidFunction)create_device;
    }
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) {
        real_device_entry = (PFN_vkGetDeviceProcAddr)real;
        return (PFN_vkVoidFunction)device_entry;
    }
    return real;
}
