/* A back end that runs one product over made-up rows. */
#ifndef STENO_TESTS_COMPUTE_CPU_ONE_PRODUCT_H
#define STENO_TESTS_COMPUTE_CPU_ONE_PRODUCT_H

#include "base/cpu.h"
#include "base/random.h"
#include "compute/cpu/cpu.h"
#include "support/support.h"

enum { ROWS = 3, INPUTS = 512, OUTPUTS = 640 };

typedef struct results {
    float of[ROWS][OUTPUTS];
} results;

static inline steno_backend *open_backend(steno_precision precision)
{
    steno_backend *backend;
    assert_ok(steno_cpu_backend_open(&backend, NULL, precision, steno_cpu_features(), &error));
    return backend;
}

static inline void fill(float *values, int count, uint32_t seed)
{
    for (int i = 0; i < count; i++)
        values[i] = steno_random_unit(steno_random_at(seed, (uint32_t)i)) - 0.5F;
}

static inline steno_view host_rows(steno_backend *backend, int columns, steno_buffer_use use)
{
    steno_view view = {.columns = columns, .stride = columns};
    assert_ok(backend->table->create_buffer(backend, STENO_F32, ROWS * columns, use, &view.buffer, &error));
    return view;
}

static inline results run_product(steno_backend *backend, const float *weights)
{
    const steno_tensor tensor = {"weights", STENO_F32, 2, {OUTPUTS, INPUTS, 1, 1}, (const uint8_t *)weights};
    steno_linear_op op = {.in = host_rows(backend, INPUTS, STENO_BUFFER_INPUT),
                          .out = host_rows(backend, OUTPUTS, STENO_BUFFER_OUTPUT)};
    fill(op.in.buffer->host, ROWS * INPUTS, 99);
    assert_ok(backend->table->create_matrix(backend, &(steno_matrix_source){.parts = {&tensor}}, &op.weights,
                                            &error));
    steno_plan plan = {.limits = {{ROWS}}};
    steno_plan_linear(&plan, 0, op);
    steno_program *program;
    assert_ok(steno_plan_prepare(&plan, backend, &program, &error));
    assert_ok(steno_backend_run(backend, program, (steno_counts){{ROWS}}, &error));
    return *(const results *)op.out.buffer->host;
}

#endif
