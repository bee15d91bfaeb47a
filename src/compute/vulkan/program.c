/* Dispatches are recorded in chunks, each a fraction of a slice on a slow device. A run submits as many
 * chunks at once as fill a slice at the speed that the program has shown, which keeps it clear of the
 * system's watchdog. */
#include "compute/vulkan/program.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNKS_PER_SLICE = 4, MAX_FETCHING_WORKGROUPS = 4096 };

/* Waking from a fence takes up to 0.2 ms, a tenth of a decoder step, so slices this short are polled for. */
#define POLL_SECONDS 0.005

typedef struct chunk_work {
    double per_row[STENO_PLAN_COUNTS]; /* for each live row or group */
    double fixed[STENO_PLAN_COUNTS];   /* if any is live */
} chunk_work;

typedef struct vulkan_program {
    steno_vulkan_region counts_input, counts_bound;
    VkCommandBuffer *chunks;
    chunk_work *work;
    uint32_t chunk_count;
    double speed; /* work a second */

    steno_counts counts; /* of the run */
    uint32_t next_chunk;
} vulkan_program;

/* ---- Recording ------------------------------------------------------------------------------------- */

typedef struct recorder {
    steno_vulkan_device *device;
    steno_vulkan_dispatches dispatches;
    vulkan_program *program;
    VkDescriptorPool descriptors;
    VkCommandBuffer commands; /* of the open chunk */
    VkPipeline bound;
} recorder;

static steno_status create_descriptor_pool(recorder *record, steno_error *error)
{
    steno_vulkan_backend *backend = record->dispatches.backend;
    const uint32_t sets = (uint32_t)(record->dispatches.list.count + record->dispatches.inputs.count + 1);
    if (!STENO_ARRAY_RESERVE(&backend->descriptor_pools, 1)) /* NOLINT(bugprone-sizeof-expression): handles */
        return STENO_FAIL_MEMORY(error);
    STENO_TRY(steno_vulkan_descriptor_pool_create(record->device, sets, &record->descriptors, error));
    backend->descriptor_pools.items[backend->descriptor_pools.count++] = record->descriptors;
    return STENO_OK;
}

/* Bindings that have nothing to read get the counts too, which no shader writes. */
static steno_status create_descriptor_set(const recorder *record, const steno_vulkan_dispatch *dispatch,
                                          VkDescriptorSet *set, steno_error *error)
{
    steno_vulkan_device *device = record->device;
    STENO_TRY(steno_vulkan_descriptor_set_create(device, record->descriptors, set, error));
    VkDescriptorBufferInfo buffers[BIND_COUNTS + 1];
    VkWriteDescriptorSet writes[BIND_COUNTS + 1];
    for (uint32_t i = 0; i <= BIND_COUNTS; i++) {
        const steno_vulkan_region *region = i < BIND_COUNTS && dispatch->bindings[i].buffer
                                                ? &dispatch->bindings[i]
                                                : &record->program->counts_bound;
        buffers[i] = (VkDescriptorBufferInfo){region->buffer, region->offset, region->size};
        writes[i] = (VkWriteDescriptorSet){.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                           .dstSet = *set,
                                           .dstBinding = i,
                                           .descriptorCount = 1,
                                           .descriptorType = steno_vulkan_binding_type(i),
                                           .pBufferInfo = &buffers[i]};
    }
    device->api.vkUpdateDescriptorSets(device->handle, STENO_COUNT(writes), writes, 0, NULL);
    return STENO_OK;
}

static steno_status record_dispatch(recorder *record, const steno_vulkan_dispatch *dispatch,
                                    steno_error *error)
{
    const steno_vulkan_api *api = &record->device->api;
    VkPipelineLayout layout = record->device->pipelines.layout;
    steno_vulkan_pipeline pipeline = {.kernel = dispatch->kernel};
    VkDescriptorSet set;
    STENO_TRY(steno_vulkan_pipelines_get(record->device, &pipeline, 1, 1, error));
    STENO_TRY(create_descriptor_set(record, dispatch, &set, error));
    if (pipeline.handle != record->bound)
        api->vkCmdBindPipeline(record->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
    record->bound = pipeline.handle;
    api->vkCmdBindDescriptorSets(record->commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0,
                                 NULL);
    api->vkCmdPushConstants(record->commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                            sizeof dispatch->parameters, &dispatch->parameters);
    api->vkCmdDispatch(record->commands, dispatch->grid[0], dispatch->grid[1], dispatch->grid[2]);
    return STENO_OK;
}

static steno_status record_fetch(recorder *record, steno_vulkan_region from, steno_vulkan_region to,
                                 uint64_t size, steno_error *error)
{
    const uint32_t words = (uint32_t)STENO_DIVIDE_UP(size, 16);
    const steno_vulkan_dispatch fetch = {
        .kernel = {.shader = STENO_SHADER_FETCH, .threads = PLAIN_THREADS},
        .parameters.words = words,
        .bindings = {[BIND_IN] = from, [BIND_OUT] = to},
        .grid = {STENO_MIN(STENO_DIVIDE_UP(words, PLAIN_THREADS), MAX_FETCHING_WORKGROUPS), 1, 1}};
    return record_dispatch(record, &fetch, error);
}

/* Shaders read their inputs many times, so a run starts by bringing them across the bus. A shader does that:
 * a few copy commands take longer than a layer of a decoder's step. */
static steno_status record_inputs(recorder *record, steno_error *error)
{
    steno_vulkan_barrier(record->device, record->commands, STENO_VULKAN_SHADERS | STENO_VULKAN_COPIES,
                         STENO_VULKAN_SHADERS);
    for (size_t i = 0; i < record->dispatches.inputs.count; i++) {
        const steno_vulkan_input *input = &record->dispatches.inputs.items[i];
        STENO_TRY(record_fetch(record, input->buffer->input, input->buffer->bound, input->size, error));
    }
    return record_fetch(record, record->program->counts_input, record->program->counts_bound,
                        sizeof(steno_counts), error);
}

/* Anything may run between two chunks, so each starts with a full barrier. */
static steno_status begin_chunk(recorder *record, steno_error *error)
{
    VkCommandPool pool = record->dispatches.backend->command_pool;
    STENO_TRY(steno_vulkan_commands_create(record->device, pool, &record->commands, error));
    STENO_TRY(steno_vulkan_commands_begin(record->device, record->commands, error));
    record->bound = VK_NULL_HANDLE;
    if (record->program->chunk_count == 0)
        STENO_TRY(record_inputs(record, error));
    steno_vulkan_barrier(record->device, record->commands, STENO_VULKAN_SHADERS | STENO_VULKAN_COPIES,
                         STENO_VULKAN_SHADERS);
    return STENO_OK;
}

/* Records dispatches from `*next` on, until the chunk is full and nothing is left in the scratch region. */
static steno_status record_chunk(recorder *record, size_t *next, steno_error *error)
{
    const double full = record->device->plan.assumed_speed * STENO_SLICE_SECONDS / CHUNKS_PER_SLICE;
    chunk_work *work = &record->program->work[record->program->chunk_count];
    STENO_TRY(begin_chunk(record, error));
    double total = 0;
    for (const size_t first = *next; *next < record->dispatches.list.count; ++*next) {
        const steno_vulkan_dispatch *dispatch = &record->dispatches.list.items[*next];
        if (total >= full && !dispatch->reads_scratch)
            break;
        if (dispatch->waits && *next > first)
            steno_vulkan_barrier(record->device, record->commands, STENO_VULKAN_SHADERS,
                                 STENO_VULKAN_SHADERS);
        STENO_TRY(record_dispatch(record, dispatch, error));
        work->per_row[dispatch->count] += dispatch->work / record->dispatches.limits.of[dispatch->count];
        work->fixed[dispatch->count] += dispatch->fixed_work;
        total += dispatch->work + dispatch->fixed_work;
    }
    if (*next == record->dispatches.list.count)
        steno_vulkan_barrier(record->device, record->commands, STENO_VULKAN_SHADERS, STENO_VULKAN_HOST);
    record->program->chunks[record->program->chunk_count++] = record->commands;
    return STENO_VULKAN_CALL(record->device, error, vkEndCommandBuffer, record->commands);
}

/* Ahead of recording, so that several can be compiled at once. */
static steno_status compile_kernels(const recorder *record, steno_error *error)
{
    const size_t count = record->dispatches.list.count;
    steno_vulkan_pipeline *wanted = calloc(count + 1, sizeof *wanted);
    if (!wanted)
        return STENO_FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        wanted[i].kernel = record->dispatches.list.items[i].kernel;
    const int threads = steno_pool_threads(record->dispatches.backend->head.pool);
    const steno_status status = steno_vulkan_pipelines_get(record->device, wanted, count, threads, error);
    free(wanted);
    return status;
}

static steno_status record_program(recorder *record, steno_error *error)
{
    steno_vulkan_backend *backend = record->dispatches.backend;
    vulkan_program *program = record->program;
    STENO_TRY(steno_error_pass(error, &record->dispatches.error));
    const size_t most_chunks = record->dispatches.list.count + 1;
    program->chunks = steno_arena_alloc(&backend->objects, most_chunks, sizeof(VkCommandBuffer));
    program->work = steno_arena_alloc(&backend->objects, most_chunks, sizeof *program->work);
    if (!program->chunks || !program->work)
        return STENO_FAIL_MEMORY(error);
    program->speed = record->device->plan.assumed_speed;
    STENO_TRY(steno_vulkan_heap_take(record->device, &backend->host_heap, sizeof(steno_counts),
                                     &program->counts_input, error));
    STENO_TRY(steno_vulkan_heap_take(record->device, &backend->device_heap, sizeof(steno_counts),
                                     &program->counts_bound, error));
    STENO_TRY(compile_kernels(record, error));
    STENO_TRY(create_descriptor_pool(record, error));
    size_t next = 0;
    do
        STENO_TRY(record_chunk(record, &next, error));
    while (next < record->dispatches.list.count);
    return STENO_OK;
}

steno_status steno_vulkan_record(steno_vulkan_dispatches *dispatches, steno_program **recorded,
                                 steno_error *error)
{
    recorder record = {.device = dispatches->backend->device,
                       .dispatches = *dispatches,
                       .program =
                           steno_arena_alloc(&dispatches->backend->objects, 1, sizeof(vulkan_program))};
    const steno_status status = record.program ? record_program(&record, error) : STENO_FAIL_MEMORY(error);
    steno_vulkan_dispatches_free(dispatches);
    *recorded = (steno_program *)record.program;
    return status;
}

steno_status steno_vulkan_prepare(steno_backend *head, const steno_plan *plan, steno_program **prepared,
                                  steno_error *error)
{
    steno_vulkan_dispatches dispatches = steno_vulkan_lower(steno_vulkan_backend_of(head), plan);
    return steno_vulkan_record(&dispatches, prepared, error);
}

/* ---- Running --------------------------------------------------------------------------------------- */

void steno_vulkan_start(steno_backend *head, steno_program *program, steno_counts counts)
{
    (void)head;
    vulkan_program *own = (vulkan_program *)program;
    own->counts = counts;
    own->next_chunk = 0;
    memcpy(own->counts_input.host, &counts, sizeof counts);
}

static double live_work(const vulkan_program *program, uint32_t chunk)
{
    const chunk_work *work = &program->work[chunk];
    double total = 0;
    for (int i = 0; i < STENO_PLAN_COUNTS; i++)
        if (program->counts.of[i] > 0)
            total += work->fixed[i] + work->per_row[i] * program->counts.of[i];
    return total;
}

/* The number of chunks in the next slice: at least one. */
static uint32_t measure_slice(const vulkan_program *program, double *work)
{
    uint32_t end = program->next_chunk + 1;
    *work = live_work(program, program->next_chunk);
    for (; end < program->chunk_count; end++) {
        const double more = *work + live_work(program, end);
        if (more > program->speed * STENO_SLICE_SECONDS)
            break;
        *work = more;
    }
    return end - program->next_chunk;
}

/* A slice that ran too long is believed at once. A quick one, whose groups may have been nearly empty, can
 * only double the speed, and cannot lower it: its time is mostly the trip to the device. */
static void learn_speed(vulkan_program *program, double work, double seconds)
{
    if (seconds > STENO_SLICE_SECONDS)
        program->speed = STENO_MAX(work / seconds, program->speed / 16);
    else if (work > program->speed * seconds)
        program->speed = work / STENO_MAX(seconds, work / (2 * program->speed));
}

steno_status steno_vulkan_advance(steno_backend *head, steno_program *program, bool *done, steno_error *error)
{
    steno_vulkan_backend *backend = steno_vulkan_backend_of(head);
    steno_vulkan_device *device = backend->device;
    vulkan_program *own = (vulkan_program *)program;
    STENO_TRY(steno_vulkan_staging_flush(&backend->staging, error));
    if (own->next_chunk < own->chunk_count) {
        double work;
        const uint32_t chunks = measure_slice(own, &work);
        const bool polls = !device->plan.software && work < own->speed * POLL_SECONDS;
        const double start = steno_clock();
        STENO_TRY(steno_vulkan_submit(device, own->chunks + own->next_chunk, chunks, &backend->fence, error));
        STENO_TRY(steno_vulkan_wait(device, &backend->fence, polls ? POLL_SECONDS : 0, error));
        learn_speed(own, work, steno_clock() - start);
        own->next_chunk += chunks;
    }
    *done = own->next_chunk == own->chunk_count;
    return STENO_OK;
}
