#include "engine/gpu/speed.h"

#include <stdlib.h>

enum { ROWS = 1536, WIDTH = 1024 };

/* A run this long is not mostly the trip to the device. */
#define LONG_RUN_SECONDS 0.01
/* In which a GPU's clocks rise from idle. */
#define TIMING_SECONDS 0.1

/* Devices differ by five orders of magnitude, so the work starts small and grows while it is quick. */
static const struct step {
    int rows, products;
} steps[] = {{64, 1}, {256, 1}, {ROWS, 1}, {ROWS, 8}, {ROWS, 64}};

typedef struct timing {
    steno_backend *backend;
    steno_vulkan_gauges *gauges;
    steno_linear_op product;
    steno_program *program;
    struct step step;
    double last_seconds;
    steno_gpu_speed best;
} timing;

static steno_status create_view(steno_backend *backend, int rows, int columns, steno_view *view,
                                steno_error *error)
{
    *view = (steno_view){.columns = columns, .stride = columns};
    return backend->table->create_buffer(backend, backend->activation_type, (size_t)rows * (size_t)columns,
                                         STENO_BUFFER_DEVICE, &view->buffer, error);
}

steno_status steno_gpu_blank_product(steno_linear_op *product, steno_backend *backend, int rows, int inputs,
                                     int outputs, steno_error *error)
{
    *product = (steno_linear_op){0};
    STENO_TRY(create_view(backend, rows, inputs, &product->in, error));
    STENO_TRY(create_view(backend, rows, outputs, &product->out, error));
    uint8_t *zeros = calloc(steno_dtype_bytes(STENO_F16, (size_t)outputs * (size_t)inputs), 1);
    if (!zeros)
        return STENO_FAIL_MEMORY(error);
    const steno_tensor tensor = {"weights", STENO_F16, 2, {outputs, inputs, 1, 1}, zeros};
    const steno_status status = backend->table->create_matrix(
        backend, &(steno_matrix_source){{&tensor}, false}, &product->weights, error);
    free(zeros);
    return status;
}

static steno_status prepare(timing *timed, struct step step, steno_error *error)
{
    const bool is_prepared = timed->step.products == step.products;
    timed->step = step;
    if (is_prepared)
        return STENO_OK;
    steno_plan plan = {.limits = {{ROWS}}};
    for (int i = 0; i < step.products; i++)
        steno_plan_linear(&plan, 0, timed->product);
    STENO_TRY(steno_plan_prepare(&plan, timed->backend, &timed->program, error));
    /* Uploads are finished, and some drivers compile, only when something runs. */
    return steno_backend_run(timed->backend, timed->program, (steno_counts){{1}}, error);
}

static steno_status time_once(timing *timed, steno_error *error)
{
    double own_seconds = 0;
    if (timed->gauges)
        STENO_TRY(steno_vulkan_stopwatch_start(timed->gauges, error));
    const double start = steno_clock();
    STENO_TRY(steno_backend_run(timed->backend, timed->program, (steno_counts){{timed->step.rows}}, error));
    const double seconds = steno_clock() - start;
    if (timed->gauges)
        STENO_TRY(steno_vulkan_stopwatch_stop(timed->gauges, &own_seconds, error));

    const double work = 2.0 * timed->step.products * timed->step.rows * WIDTH * WIDTH;
    timed->last_seconds = STENO_MAX(seconds, 1e-6);
    timed->best.wall = STENO_MAX(timed->best.wall, work / timed->last_seconds);
    timed->best.own =
        STENO_MAX(timed->best.own, work / (own_seconds > 0 ? own_seconds : timed->last_seconds));
    return STENO_OK;
}

steno_status steno_gpu_measure_speed(steno_gpu_speed *speed, steno_backend *backend,
                                     steno_vulkan_gauges *gauges, steno_error *error)
{
    timing timed = {.backend = backend, .gauges = gauges};
    STENO_TRY(steno_gpu_blank_product(&timed.product, backend, ROWS, WIDTH, WIDTH, error));
    size_t next = 0;
    double spent = 0;
    for (int runs = 0; runs < 2 || spent < TIMING_SECONDS; runs++) {
        if (next < STENO_COUNT(steps) && timed.last_seconds < LONG_RUN_SECONDS)
            STENO_TRY(prepare(&timed, steps[next++], error));
        STENO_TRY(time_once(&timed, error));
        spent += timed.last_seconds;
    }
    *speed = timed.best;
    return STENO_OK;
}
