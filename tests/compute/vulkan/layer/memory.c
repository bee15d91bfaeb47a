#include "compute/vulkan/layer/layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Heaps. Every played type is lavapipe's one, which can do all that any of them can. ------------ */

static void played_vkGetBufferMemoryRequirements(VkDevice handle, VkBuffer buffer,
                                                 VkMemoryRequirements *needs)
{
    const layer_device *device = layer_device_of(handle);
    LAYER_NEXT(device, vkGetBufferMemoryRequirements)(handle, buffer, needs);
    needs->memoryTypeBits = (uint32_t)((1ULL << device->gpu->profile.memory_type_count) - 1);
}

/* A full heap is no fault of the program's, so it is only an error. */
static VkResult take_room(layer_device *device, uint32_t heap, VkDeviceSize size)
{
    layer_gpu *gpu = device->gpu;
    const steno_vulkan_profile_heap *figures = &gpu->profile.heaps[heap];
    steno_mutex_lock(&device->lock);
    const bool counted_out = device->allocations >= gpu->profile.properties.limits.maxMemoryAllocationCount;
    const bool fits = !counted_out && figures->usage + gpu->allocated[heap] + size <= figures->size;
    if (fits) {
        gpu->allocated[heap] += size;
        device->allocations++;
    }
    steno_mutex_unlock(&device->lock);
    if (counted_out)
        return layer_reject(VK_ERROR_TOO_MANY_OBJECTS, "an allocation past maxMemoryAllocationCount");
    if (!fits)
        layer_log("full %s heap %u", gpu->id, (unsigned)heap);
    return fits ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static void give_room(layer_device *device, layer_object memory)
{
    steno_mutex_lock(&device->lock);
    device->gpu->allocated[device->gpu->profile.memory_types[memory.memory_type].heapIndex] -= memory.size;
    device->allocations--;
    for (size_t i = device->outputs.count; i-- > 0;)
        if (device->outputs.items[i].memory == memory.handle)
            device->outputs.items[i] = device->outputs.items[--device->outputs.count];
    steno_mutex_unlock(&device->lock);
}

static VkResult played_vkAllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *asked,
                                        layer_allocator allocator, VkDeviceMemory *created)
{
    layer_device *device = layer_device_of(handle);
    const steno_vulkan_profile *profile = &device->gpu->profile;
    if (asked->memoryTypeIndex >= profile->memory_type_count)
        return layer_reject(VK_ERROR_UNKNOWN, "the memory type %u", (unsigned)asked->memoryTypeIndex);
    if (asked->allocationSize > profile->allocation.maxMemoryAllocationSize)
        return layer_reject(VK_ERROR_OUT_OF_DEVICE_MEMORY, "an allocation past maxMemoryAllocationSize");
    const uint32_t heap = profile->memory_types[asked->memoryTypeIndex].heapIndex;
    char detail[64];
    snprintf(detail, sizeof detail, "heap:%u %llu", (unsigned)heap,
             (unsigned long long)asked->allocationSize);
    LAYER_TRY(layer_admit(device, "vkAllocateMemory", detail));
    LAYER_TRY(take_room(device, heap, asked->allocationSize));

    VkMemoryAllocateInfo info = *asked;
    info.memoryTypeIndex = 0;
    layer_object memory = {.size = asked->allocationSize, .memory_type = asked->memoryTypeIndex};
    const VkResult result = LAYER_NEXT(device, vkAllocateMemory)(handle, &info, allocator, created);
    if (result != VK_SUCCESS) {
        give_room(device, memory);
        return result;
    }
    memory.handle = *created;
    layer_remember(device, memory);
    return VK_SUCCESS;
}

static void played_vkFreeMemory(VkDevice handle, VkDeviceMemory memory, layer_allocator allocator)
{
    layer_device *device = layer_device_of(handle);
    if (memory)
        give_room(device, layer_recall(device, memory));
    LAYER_NEXT(device, vkFreeMemory)(handle, memory, allocator);
}

static VkResult played_vkMapMemory(VkDevice handle, VkDeviceMemory memory, VkDeviceSize offset,
                                   VkDeviceSize size, VkMemoryMapFlags flags, void **host)
{
    layer_device *device = layer_device_of(handle);
    layer_object known = layer_recall(device, memory);
    if (!(device->gpu->profile.memory_types[known.memory_type].propertyFlags &
          VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT))
        return layer_reject(VK_ERROR_MEMORY_MAP_FAILED, "a mapping of memory that the host cannot see");
    LAYER_TRY(layer_admit(device, "vkMapMemory", ""));
    LAYER_TRY(LAYER_NEXT(device, vkMapMemory)(handle, memory, offset, size, flags, host));
    known.host = (uint8_t *)*host - offset;
    layer_remember(device, known);
    return VK_SUCCESS;
}

static VkResult played_vkBindBufferMemory(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory,
                                          VkDeviceSize offset)
{
    layer_device *device = layer_device_of(handle);
    LAYER_TRY(layer_admit(device, "vkBindBufferMemory", ""));
    layer_remember(device, (layer_object){.handle = buffer, .memory = memory, .offset = offset});
    return LAYER_NEXT(device, vkBindBufferMemory)(handle, buffer, memory, offset);
}

/* ---- Results --------------------------------------------------------------------------------------- */

static void note_output(layer_device *device, VkBuffer handle, VkDeviceSize offset, VkDeviceSize size)
{
    const layer_object buffer = layer_recall(device, handle), memory = layer_recall(device, buffer.memory);
    if (!memory.host)
        return;
    offset += buffer.offset;
    const layer_output output = {buffer.memory, memory.host + offset, STENO_MIN(size, memory.size - offset)};
    steno_mutex_lock(&device->lock);
    bool known = false;
    for (size_t i = 0; i < device->outputs.count; i++)
        known |= device->outputs.items[i].host == output.host && device->outputs.items[i].size == output.size;
    if (!known && !STENO_ARRAY_PUSH(&device->outputs, output))
        abort();
    steno_mutex_unlock(&device->lock);
}

/* Ids and counts are small, and so look like zeros, subnormals or NaN. They stay as they are, as they would
 * on a GPU whose arithmetic went wrong. */
void layer_spoil_outputs(layer_device *device)
{
    const uint32_t exponent = 0x7F800000, not_a_number = 0x7FC07FC0; /* as one float, and as two halves */
    steno_mutex_lock(&device->lock);
    for (size_t i = 0; i < device->outputs.count; i++) {
        const layer_output *output = &device->outputs.items[i];
        for (VkDeviceSize at = 0; at + sizeof(uint32_t) <= output->size; at += sizeof(uint32_t)) {
            uint32_t word;
            memcpy(&word, output->host + at, sizeof word);
            if ((word & exponent) != 0 && (word & exponent) != exponent)
                memcpy(output->host + at, &not_a_number, sizeof not_a_number);
        }
    }
    steno_mutex_unlock(&device->lock);
}

static void check_binding(layer_device *device, VkDescriptorType type, const VkDescriptorBufferInfo *buffer)
{
    const VkPhysicalDeviceLimits *limits = &device->gpu->profile.properties.limits;
    const bool storage = type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    if (buffer->range != VK_WHOLE_SIZE &&
        buffer->range > (storage ? limits->maxStorageBufferRange : limits->maxUniformBufferRange))
        layer_reject(VK_SUCCESS, "a binding of %llu bytes", (unsigned long long)buffer->range);
    if (buffer->offset %
        (storage ? limits->minStorageBufferOffsetAlignment : limits->minUniformBufferOffsetAlignment))
        layer_reject(VK_SUCCESS, "a binding at the offset %llu", (unsigned long long)buffer->offset);
    if (storage)
        note_output(device, buffer->buffer, buffer->offset, buffer->range);
}

static void played_vkUpdateDescriptorSets(VkDevice handle, uint32_t count, const VkWriteDescriptorSet *writes,
                                          uint32_t copy_count, const VkCopyDescriptorSet *copies)
{
    layer_device *device = layer_device_of(handle);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; writes[i].pBufferInfo && j < writes[i].descriptorCount; j++)
            check_binding(device, writes[i].descriptorType, &writes[i].pBufferInfo[j]);
    LAYER_NEXT(device, vkUpdateDescriptorSets)(handle, count, writes, copy_count, copies);
}

static void played_vkCmdCopyBuffer(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count,
                                   const VkBufferCopy *copies)
{
    layer_device *device = layer_device_of(commands);
    for (uint32_t i = 0; i < count; i++)
        note_output(device, to, copies[i].dstOffset, copies[i].size);
    LAYER_NEXT(device, vkCmdCopyBuffer)(commands, from, to, count, copies);
}

/* clang-format off */
const layer_call layer_memory_calls[] = {
    LAYER_CALL(vkGetBufferMemoryRequirements)
    LAYER_CALL(vkAllocateMemory)
    LAYER_CALL(vkFreeMemory)
    LAYER_CALL(vkMapMemory)
    LAYER_CALL(vkBindBufferMemory)
    LAYER_CALL(vkUpdateDescriptorSets)
    LAYER_CALL(vkCmdCopyBuffer)
    {0}};
/* clang-format on */
