/* The back end's table: opening, buffers, stores and closing. */
#include "compute/vulkan/matrix.h"
#include "compute/vulkan/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static steno_status take_zeroed(steno_vulkan_backend *backend, steno_vulkan_heap *heap, uint64_t size,
                                steno_vulkan_region *region, steno_error *error)
{
    STENO_TRY(steno_vulkan_heap_take(backend->device, heap, size, region, error));
    if (!region->host)
        return steno_vulkan_clear(&backend->staging, region, error);
    memset(region->host, 0, (size_t)region->size);
    return STENO_OK;
}

static steno_status create_buffer(steno_backend *head, steno_dtype type, size_t elements,
                                  steno_buffer_use use, const steno_buffer **created, steno_error *error)
{
    steno_vulkan_backend *backend = steno_vulkan_backend_of(head);
    steno_vulkan_buffer *buffer = steno_arena_alloc(&backend->objects, 1, sizeof *buffer);
    size_t size;
    if (!buffer || !steno_size_multiply(elements, steno_element_size(type), &size))
        return STENO_FAIL_MEMORY(error);
    steno_vulkan_heap *heap = use == STENO_BUFFER_OUTPUT ? &backend->host_heap : &backend->device_heap;
    STENO_TRY(take_zeroed(backend, heap, size, &buffer->bound, error));
    if (use == STENO_BUFFER_INPUT)
        STENO_TRY(take_zeroed(backend, &backend->host_heap, size, &buffer->input, error));
    buffer->head = (steno_buffer){type, use, elements,
                                  use == STENO_BUFFER_INPUT ? buffer->input.host : buffer->bound.host};
    *created = &buffer->head;
    return STENO_OK;
}

/* An upload is only queued, which no caller can tell: everything that could see it comes later on the queue.
 */
static steno_status write_buffer(steno_backend *head, const steno_buffer *buffer, const void *bytes,
                                 size_t size, steno_error *error)
{
    if (!buffer->host)
        return steno_vulkan_upload(&steno_vulkan_backend_of(head)->staging,
                                   &steno_vulkan_buffer_of(buffer)->bound, bytes, size, error);
    memcpy(buffer->host, bytes, size);
    return STENO_OK;
}

static steno_status read_buffer(steno_backend *head, const steno_buffer *buffer, void *bytes, size_t size,
                                steno_error *error)
{
    if (!buffer->host)
        return steno_vulkan_download(&steno_vulkan_backend_of(head)->staging,
                                     &steno_vulkan_buffer_of(buffer)->bound, bytes, size, error);
    memcpy(bytes, buffer->host, size);
    return STENO_OK;
}

static steno_status create_store(steno_backend *head, steno_kv_store shape, const steno_kv_store **created,
                                 steno_error *error)
{
    steno_vulkan_backend *backend = steno_vulkan_backend_of(head);
    steno_vulkan_store *store = steno_arena_alloc(&backend->objects, 1, sizeof *store);
    if (!store)
        return STENO_FAIL_MEMORY(error);
    const uint64_t size = (uint64_t)shape.slots * (uint64_t)shape.max_keys * (uint64_t)shape.heads *
                          (uint64_t)shape.head_size * (uint64_t)head->store_element_size;
    STENO_TRY(take_zeroed(backend, &backend->device_heap, size, &store->keys, error));
    STENO_TRY(take_zeroed(backend, &backend->device_heap, size, &store->values, error));
    store->head = shape;
    *created = &store->head;
    return STENO_OK;
}

static void close_backend(steno_backend *head)
{
    steno_vulkan_backend *backend = steno_vulkan_backend_of(head);
    steno_vulkan_device *device = backend->device;
    bool idle = steno_vulkan_fence_retire(device, &backend->fence);
    for (int i = 0; i < STENO_VULKAN_STAGING_SLOTS; i++)
        idle = idle && steno_vulkan_fence_retire(device, &backend->staging.slots[i].fence);
    if (idle) {
        device->api.vkDestroyCommandPool(device->handle, backend->command_pool, NULL);
        for (size_t i = 0; i < backend->descriptor_pools.count; i++)
            device->api.vkDestroyDescriptorPool(device->handle, backend->descriptor_pools.items[i], NULL);
    }
    steno_vulkan_heap_free(device, &backend->device_heap, idle);
    steno_vulkan_heap_free(device, &backend->host_heap, idle);
    free(backend->descriptor_pools.items);
    steno_arena_free(&backend->objects);
    free(backend);
}

static const steno_backend_table table = {
    .create_buffer = create_buffer,
    .write_buffer = write_buffer,
    .read_buffer = read_buffer,
    .create_matrix = steno_vulkan_matrix_create,
    .create_store = create_store,
    .prepare = steno_vulkan_prepare,
    .start = steno_vulkan_start,
    .advance = steno_vulkan_advance,
    .close = close_backend,
};

static steno_backend describe(const steno_vulkan_device *device, steno_vulkan_tier tier,
                              steno_precision precision)
{
    const steno_vulkan_plan *plan = &device->plan;
    const steno_dtype cache_type = precision == STENO_PRECISION_F32 ? STENO_F32 : STENO_F16;
    steno_backend head = {.table = &table,
                          .precision = precision,
                          .activation_type = tier == STENO_VULKAN_COOPERATIVE ? STENO_F16 : STENO_F32,
                          .cache_type = cache_type,
                          .store_element_size = (int)steno_element_size(cache_type),
                          .batch_rows = plan->batch_rows,
                          .max_buffer_bytes = (size_t)plan->max_buffer_bytes,
                          .memory_budget = plan->memory_budget};
    snprintf(head.device, sizeof head.device, "vulkan:%d", device->index);
    snprintf(head.description, sizeof head.description, "%s (%s)", device->capabilities.name,
             tier == STENO_VULKAN_COOPERATIVE ? "cooperative matrices" : "plain shaders");
    return head;
}

static steno_status create_objects(steno_vulkan_backend *backend, steno_error *error)
{
    steno_vulkan_device *device = backend->device;
    STENO_TRY(steno_vulkan_command_pool_create(device, &backend->command_pool, error));
    STENO_TRY(steno_vulkan_fence_create(device, &backend->fence, error));
    STENO_TRY(steno_vulkan_staging_open(&backend->staging, device, &backend->host_heap, backend->command_pool,
                                        error));
    return backend->tier == STENO_VULKAN_COOPERATIVE ? steno_vulkan_fragments_ask(backend, error) : STENO_OK;
}

steno_status steno_vulkan_backend_open(steno_backend **backend, steno_vulkan_device *device, steno_pool *pool,
                                       steno_precision precision, steno_error *error)
{
    *backend = NULL;
    steno_vulkan_backend *own = malloc(sizeof *own);
    if (!own)
        return STENO_FAIL_MEMORY(error);
    const steno_vulkan_tier tier = precision == STENO_PRECISION_F32 ? STENO_VULKAN_PLAIN : device->plan.tier;
    *own = (steno_vulkan_backend){describe(device, tier, precision), device, tier, .host_heap.mapped = true};
    own->head.pool = pool;
    const steno_status status = create_objects(own, error);
    if (status == STENO_OK)
        *backend = &own->head;
    else
        close_backend(&own->head);
    return status;
}

steno_vulkan_tier steno_vulkan_backend_tier(const steno_backend *backend)
{
    return ((const steno_vulkan_backend *)backend)->tier;
}
