#include "compute/vulkan/heap.h"

#include <stdlib.h>

/* Blocks grow with the heap, so that a small model wastes little and a large one needs few allocations. */
enum { SMALLEST_BLOCK = 4 << 20, LARGEST_BLOCK = 256 << 20 };

/* Tries each fitting memory type in turn, since the best one's heap may be full. */
static steno_status allocate(steno_vulkan_device *device, const steno_vulkan_memory_types *ranked,
                             steno_vulkan_heap_block *block, steno_error *error)
{
    VkMemoryRequirements needs = {0};
    device->api.vkGetBufferMemoryRequirements(device->handle, block->whole.buffer, &needs);
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (int i = 0; i < ranked->count && result == VK_ERROR_OUT_OF_DEVICE_MEMORY; i++) {
        const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .allocationSize = needs.size,
                                           .memoryTypeIndex = ranked->types[i]};
        if (needs.memoryTypeBits >> info.memoryTypeIndex & 1)
            result = device->api.vkAllocateMemory(device->handle, &info, NULL, &block->memory);
    }
    steno_error failure;
    if (steno_vulkan_check(device, result, "vkAllocateMemory", &block->memory, &failure) == STENO_OK)
        return STENO_OK;
    const bool is_short = result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY;
    return STENO_FAIL(error, is_short ? STENO_ERROR_MEMORY : STENO_ERROR_DEVICE, "%s", failure.message);
}

/* The block is the heap's from the start, so whatever is made of it gets freed; it is full until it works. */
static steno_status add_block(steno_vulkan_device *device, steno_vulkan_heap *heap, VkDeviceSize size,
                              steno_error *error)
{
    const steno_vulkan_heap_block unfinished = {.whole.size = size, .used = size};
    if (!STENO_ARRAY_PUSH(&heap->blocks, unfinished))
        return STENO_FAIL_MEMORY(error);
    steno_vulkan_heap_block *block = &heap->blocks.items[heap->blocks.count - 1];
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    STENO_TRY(STENO_VULKAN_CREATE(device, error, vkCreateBuffer, &info, &block->whole.buffer));
    STENO_TRY(allocate(device, heap->mapped ? &device->plan.host_memory : &device->plan.device_memory, block,
                       error));
    STENO_TRY(STENO_VULKAN_CALL(device, error, vkBindBufferMemory, device->handle, block->whole.buffer,
                                block->memory, 0));
    void *host = NULL;
    if (heap->mapped)
        STENO_TRY(STENO_VULKAN_CALL(device, error, vkMapMemory, device->handle, block->memory, 0,
                                    VK_WHOLE_SIZE, 0, &host));
    block->whole.host = host;
    block->used = 0;
    heap->allocated += size;
    if (!heap->mapped)
        device->allocated += size;
    return STENO_OK;
}

/* Drivers grant more than their budget, and then page, lose the device or take the system down. */
static steno_status grow(steno_vulkan_device *device, steno_vulkan_heap *heap, VkDeviceSize least,
                         steno_error *error)
{
    const uint64_t room = heap->mapped ? UINT64_MAX : steno_vulkan_device_room(device);
    if (least > room)
        return STENO_FAIL(error, STENO_ERROR_MEMORY,
                          "%s has too little memory: its budget of %llu MB is spent",
                          device->capabilities.name, (unsigned long long)(device->plan.memory_budget >> 20));
    const VkDeviceSize usual = STENO_CLAMP(heap->allocated / 4, SMALLEST_BLOCK, LARGEST_BLOCK);
    return add_block(device, heap, STENO_CLAMP(usual, least, room), error);
}

steno_status steno_vulkan_heap_take(steno_vulkan_device *device, steno_vulkan_heap *heap, uint64_t size,
                                    steno_vulkan_region *region, steno_error *error)
{
    const steno_vulkan_plan *plan = &device->plan;
    if (size > plan->max_buffer_bytes)
        return STENO_FAIL(
            error, STENO_ERROR_MEMORY, "a buffer of %llu bytes is past the %llu that %s can bind",
            (unsigned long long)size, (unsigned long long)plan->max_buffer_bytes, device->capabilities.name);
    size = STENO_ROUND_UP(STENO_MAX(size, 1), plan->alignment);
    size_t at = 0;
    while (at < heap->blocks.count && heap->blocks.items[at].used + size > heap->blocks.items[at].whole.size)
        at++;
    if (at == heap->blocks.count)
        STENO_TRY(grow(device, heap, size, error));
    steno_vulkan_heap_block *block = &heap->blocks.items[at];
    *region = (steno_vulkan_region){block->whole.buffer, block->used, size,
                                    heap->mapped ? block->whole.host + block->used : NULL};
    block->used += size;
    return STENO_OK;
}

void steno_vulkan_heap_free(steno_vulkan_device *device, steno_vulkan_heap *heap, bool idle)
{
    for (size_t i = 0; idle && i < heap->blocks.count; i++) {
        device->api.vkDestroyBuffer(device->handle, heap->blocks.items[i].whole.buffer, NULL);
        device->api.vkFreeMemory(device->handle, heap->blocks.items[i].memory, NULL);
    }
    if (idle && !heap->mapped)
        device->allocated -= heap->allocated;
    free(heap->blocks.items);
}
