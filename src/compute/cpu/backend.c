/* The back end's table: buffers, and programs, which are just their plan's ops. */
#include "compute/cpu/state.h"

#include "base/cpu.h"
#include "base/error.h"
#include "base/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_SMALL_BUFFER = 32 << 10,
    BATCH_ROWS = 1500, /* a product is at full speed long before, and larger batches leave the caches */
};

struct steno_program {
    const steno_op *ops;
    size_t op_count, next;
    steno_counts counts;
};

static steno_status create_buffer(steno_backend *backend, steno_dtype type, size_t elements,
                                  steno_buffer_use use, const steno_buffer **buffer, steno_error *error)
{
    steno_heap *heap = &((steno_cpu *)backend)->heap;
    steno_cpu_buffer *self = steno_arena_alloc(&heap->small, 1, sizeof *self);
    size_t size;
    if (!self || !steno_size_multiply(elements, steno_element_size(type), &size))
        return STENO_FAIL_MEMORY(error);
    self->bytes = size > LARGEST_SMALL_BUFFER ? steno_heap_sparse(heap, size)
                                              : steno_arena_alloc(&heap->small, size, 1);
    if (!self->bytes)
        return STENO_FAIL_MEMORY(error);
    self->head = (steno_buffer){type, use, elements, use == STENO_BUFFER_DEVICE ? NULL : self->bytes};
    *buffer = &self->head;
    return STENO_OK;
}

static steno_status write_buffer(steno_backend *backend, const steno_buffer *buffer, const void *bytes,
                                 size_t size, steno_error *error)
{
    (void)backend;
    (void)error;
    memcpy(steno_cpu_bytes(buffer), bytes, size);
    return STENO_OK;
}

static steno_status read_buffer(steno_backend *backend, const steno_buffer *buffer, void *bytes, size_t size,
                                steno_error *error)
{
    (void)backend;
    (void)error;
    memcpy(bytes, steno_cpu_bytes(buffer), size);
    return STENO_OK;
}

static void discard_rows(steno_view view, int first, int count)
{
    const size_t size = steno_element_size(view.buffer->type), row = (size_t)view.stride * size;
    steno_pages_discard((char *)steno_cpu_bytes(view.buffer) + view.offset * size + (size_t)first * row,
                        (size_t)count * row);
}

static steno_cpu_scratch scratch_of(const steno_cpu *cpu, const steno_op *op, int limit)
{
    switch (op->kind) {
    case STENO_OP_LINEAR:
        return steno_cpu_linear_scratch(&op->linear, limit);
    case STENO_OP_NORM:
        return (steno_cpu_scratch){.per_worker = (size_t)op->norm.in.columns * sizeof(float)};
    case STENO_OP_CONVOLVE:
        return steno_cpu_convolve_scratch(&op->convolve);
    case STENO_OP_SUBSAMPLE:
        return steno_cpu_subsample_scratch(&op->subsample);
    case STENO_OP_ATTENTION:
        return steno_cpu_attention_scratch(cpu, &op->attention, limit);
    case STENO_OP_STORE:
        return steno_cpu_store_scratch();
    case STENO_OP_SCORES:
        return steno_cpu_scores_scratch();
    case STENO_OP_SELECT:
        return (steno_cpu_scratch){.per_worker = (size_t)op->select.logits.columns * sizeof(float)};
    }
    return (steno_cpu_scratch){0};
}

static void run_op(const steno_cpu *cpu, const steno_op *op, int count)
{
    switch (op->kind) {
    case STENO_OP_LINEAR:
        steno_cpu_linear(cpu, &op->linear, count);
        break;
    case STENO_OP_NORM:
        steno_cpu_norm(cpu, &op->norm, count);
        break;
    case STENO_OP_CONVOLVE:
        steno_cpu_convolve(cpu, &op->convolve, count);
        break;
    case STENO_OP_SUBSAMPLE:
        steno_cpu_subsample(cpu, &op->subsample, count);
        break;
    case STENO_OP_ATTENTION:
        steno_cpu_attention(cpu, &op->attention, count);
        break;
    case STENO_OP_STORE:
        steno_cpu_fill_store(cpu, &op->store, count);
        break;
    case STENO_OP_SCORES:
        steno_cpu_scores(cpu, &op->scores, count);
        break;
    case STENO_OP_SELECT:
        steno_cpu_select(cpu, &op->select, count);
        break;
    }
}

static steno_status prepare(steno_backend *backend, const steno_plan *plan, steno_program **program,
                            steno_error *error)
{
    steno_cpu *cpu = (steno_cpu *)backend;
    steno_program *self = steno_arena_alloc(&cpu->heap.small, 1, sizeof *self);
    const steno_op *ops = steno_arena_copy(&cpu->heap.small, plan->ops.items, plan->ops.count * sizeof *ops);
    if (!self || !ops)
        return STENO_FAIL_MEMORY(error);
    for (size_t i = 0; i < plan->ops.count; i++)
        if (!steno_cpu_reserve(cpu, scratch_of(cpu, &ops[i], plan->limits.of[ops[i].count])))
            return STENO_FAIL_MEMORY(error);
    *self = (steno_program){.ops = ops, .op_count = plan->ops.count};
    *program = self;
    return STENO_OK;
}

static void start(steno_backend *backend, steno_program *program, steno_counts counts)
{
    (void)backend;
    program->next = 0;
    program->counts = counts;
}

static steno_status advance(steno_backend *backend, steno_program *program, bool *done, steno_error *error)
{
    (void)error;
    const double deadline = steno_clock() + STENO_SLICE_SECONDS;
    while (program->next < program->op_count) {
        const steno_op *op = &program->ops[program->next++];
        const int count = program->counts.of[op->count];
        if (count > 0) {
            run_op((const steno_cpu *)backend, op, count);
            steno_cpu_count_effort((steno_cpu *)backend, op, count);
        }
        if (steno_clock() >= deadline)
            break;
    }
    *done = program->next == program->op_count;
    return STENO_OK;
}

static void close_backend(steno_backend *backend)
{
    steno_cpu *cpu = (steno_cpu *)backend;
    steno_cpu_copy_close(&cpu->copy);
    steno_pages_free(cpu->shared_scratch.bytes, cpu->shared_scratch.size);
    steno_pages_free(cpu->worker_scratch.bytes, cpu->worker_scratch.size);
    steno_heap_free(&cpu->heap);
    free(cpu);
}

const steno_backend_table steno_cpu_table = {
    .create_buffer = create_buffer,
    .write_buffer = write_buffer,
    .read_buffer = read_buffer,
    .discard_rows = discard_rows,
    .create_matrix = steno_cpu_create_matrix,
    .create_store = steno_cpu_create_store,
    .prepare = prepare,
    .start = start,
    .advance = advance,
    .close = close_backend,
};

steno_status steno_cpu_backend_open(steno_backend **backend, steno_pool *pool, steno_precision precision,
                                    unsigned features, steno_error *error)
{
    steno_cpu *cpu = calloc(1, sizeof *cpu);
    *backend = (steno_backend *)cpu;
    if (!cpu)
        return STENO_FAIL_MEMORY(error);
    const bool is_f32 = precision == STENO_PRECISION_F32;
    const bool is_int8 = precision == STENO_PRECISION_INT8 || precision == STENO_PRECISION_AUTO;
    steno_cpu_kernels_init(&cpu->kernels, features);
    cpu->float_product = is_f32 ? &cpu->kernels.f32 : &cpu->kernels.f16;
    cpu->product = is_int8 ? &cpu->kernels.int8 : cpu->float_product;
    cpu->value_product = is_int8 ? &cpu->kernels.int16 : cpu->float_product;
    cpu->head = (steno_backend){
        .table = &steno_cpu_table,
        .pool = pool,
        .device = "cpu",
        .precision = is_int8 ? STENO_PRECISION_INT8 : precision,
        .activation_type = STENO_F32,
        .cache_type = is_f32 ? STENO_F32 : STENO_F16,
        .store_element_size = is_f32    ? 4
                              : is_int8 ? 1
                                        : 2,
        .batch_rows = BATCH_ROWS,
        .max_buffer_bytes = SIZE_MAX / 2,
        .memory_budget = UINT64_MAX,
    };
    char name[64];
    steno_cpu_name(name, sizeof name);
    snprintf(cpu->head.description, sizeof cpu->head.description, "%s (%s)", name, cpu->kernels.isa);
    return STENO_OK;
}
