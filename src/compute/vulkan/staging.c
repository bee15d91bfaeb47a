#include "compute/vulkan/staging.h"

#include <string.h>

steno_status steno_vulkan_staging_open(steno_vulkan_staging *staging, steno_vulkan_device *device,
                                       steno_vulkan_heap *host_heap, VkCommandPool pool, steno_error *error)
{
    staging->device = device;
    for (int i = 0; i < STENO_VULKAN_STAGING_SLOTS; i++) {
        steno_vulkan_staging_slot *slot = &staging->slots[i];
        STENO_TRY(
            steno_vulkan_heap_take(device, host_heap, STENO_VULKAN_STAGING_BYTES, &slot->region, error));
        STENO_TRY(steno_vulkan_commands_create(device, pool, &slot->commands, error));
        STENO_TRY(steno_vulkan_fence_create(device, &slot->fence, error));
    }
    return STENO_OK;
}

steno_status steno_vulkan_staging_flush(steno_vulkan_staging *staging, steno_error *error)
{
    if (!staging->recording)
        return STENO_OK;
    steno_vulkan_staging_slot *slot = &staging->slots[staging->current];
    staging->recording = false;
    staging->current = (staging->current + 1) % STENO_VULKAN_STAGING_SLOTS;
    steno_vulkan_barrier(staging->device, slot->commands, STENO_VULKAN_COPIES, STENO_VULKAN_HOST);
    STENO_TRY(STENO_VULKAN_CALL(staging->device, error, vkEndCommandBuffer, slot->commands));
    return steno_vulkan_submit(staging->device, &slot->commands, 1, &slot->fence, error);
}

/* Makes the current slot ready for one more command, and gives `size` bytes of it. */
static steno_status reserve(steno_vulkan_staging *staging, size_t size, steno_vulkan_region *room,
                            steno_error *error)
{
    if (staging->used + size > STENO_VULKAN_STAGING_BYTES)
        STENO_TRY(steno_vulkan_staging_flush(staging, error));
    steno_vulkan_staging_slot *slot = &staging->slots[staging->current];
    if (!staging->recording) {
        STENO_TRY(steno_vulkan_wait(staging->device, &slot->fence, 0, error));
        STENO_TRY(steno_vulkan_commands_begin(staging->device, slot->commands, error));
        staging->recording = true;
        staging->used = 0;
    }
    steno_vulkan_barrier(staging->device, slot->commands, STENO_VULKAN_SHADERS | STENO_VULKAN_COPIES,
                         STENO_VULKAN_COPIES);
    *room = (steno_vulkan_region){slot->region.buffer, slot->region.offset + staging->used, size,
                                  slot->region.host + staging->used};
    staging->used += STENO_ROUND_UP(size, 64);
    return STENO_OK;
}

static VkCommandBuffer current_commands(const steno_vulkan_staging *staging)
{
    return staging->slots[staging->current].commands;
}

steno_status steno_vulkan_stage(steno_vulkan_staging *staging, const steno_vulkan_region *target,
                                size_t offset, size_t size, uint8_t **bytes, steno_error *error)
{
    steno_vulkan_region room;
    STENO_TRY(reserve(staging, size, &room, error));
    const VkBufferCopy copy = {room.offset, target->offset + offset, size};
    staging->device->api.vkCmdCopyBuffer(current_commands(staging), room.buffer, target->buffer, 1, &copy);
    *bytes = room.host;
    return STENO_OK;
}

steno_status steno_vulkan_upload(steno_vulkan_staging *staging, const steno_vulkan_region *target,
                                 const uint8_t *bytes, size_t size, steno_error *error)
{
    for (size_t offset = 0; offset < size; offset += STENO_VULKAN_STAGING_BYTES) {
        const size_t piece = STENO_MIN(size - offset, STENO_VULKAN_STAGING_BYTES);
        uint8_t *staged;
        STENO_TRY(steno_vulkan_stage(staging, target, offset, piece, &staged, error));
        memcpy(staged, bytes + offset, piece);
    }
    return STENO_OK;
}

steno_status steno_vulkan_clear(steno_vulkan_staging *staging, const steno_vulkan_region *target,
                                steno_error *error)
{
    steno_vulkan_region room;
    STENO_TRY(reserve(staging, 0, &room, error));
    staging->device->api.vkCmdFillBuffer(current_commands(staging), target->buffer, target->offset,
                                         target->size, 0);
    return STENO_OK;
}

steno_status steno_vulkan_download(steno_vulkan_staging *staging, const steno_vulkan_region *source,
                                   uint8_t *bytes, size_t size, steno_error *error)
{
    for (size_t offset = 0; offset < size; offset += STENO_VULKAN_STAGING_BYTES) {
        steno_vulkan_region room;
        STENO_TRY(reserve(staging, STENO_MIN(size - offset, STENO_VULKAN_STAGING_BYTES), &room, error));
        steno_vulkan_staging_slot *slot = &staging->slots[staging->current];
        const VkBufferCopy copy = {source->offset + offset, room.offset, room.size};
        staging->device->api.vkCmdCopyBuffer(slot->commands, source->buffer, room.buffer, 1, &copy);
        STENO_TRY(steno_vulkan_staging_flush(staging, error));
        STENO_TRY(steno_vulkan_wait(staging->device, &slot->fence, 0, error));
        memcpy(bytes + offset, room.host, (size_t)room.size);
    }
    return STENO_OK;
}
