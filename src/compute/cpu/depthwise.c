/* Depthwise convolutions. Neighbouring outputs share most of their inputs, so an item is a run of them, and
 * it keeps the inputs that it has gated or expanded in a window that stays in L1. */
#include "compute/cpu/state.h"

#include <string.h>

enum { BAND_ROWS = 16, SIDE = STENO_SUBSAMPLE_TAPS, AREA = SIDE * SIDE };

/* Rows of floats, one after another. */
static float *row_of(const void *rows, int row, int channels)
{
    return (float *)rows + (ptrdiff_t)row * channels;
}

static void start_with_bias(float *sums, const steno_buffer *filter, int taps, int channels)
{
    memcpy(sums, row_of(steno_cpu_bytes(filter), taps, channels), (size_t)channels * sizeof *sums);
}

static void activate(const steno_cpu *cpu, float *values, int count, steno_activation activation)
{
    const steno_cpu_epilogue epilogue = {.input_scale = 1, .activation = activation, .scale = 1};
    cpu->kernels.finish(values, count, &epilogue, values);
}

static void read_row(const steno_cpu *cpu, const steno_view *view, int row, float *out)
{
    steno_cpu_kernels_for(cpu, view)->load(steno_cpu_view_at(view, row, 0), view->columns, out);
}

static void write_row(const steno_cpu *cpu, const steno_view *view, int row, const float *values)
{
    steno_cpu_kernels_for(cpu, view)->store(values, view->columns, steno_cpu_view_at(view, row, 0));
}

/* ---- Over time ------------------------------------------------------------------------------------- */

typedef struct convolve_job {
    const steno_cpu *cpu;
    const steno_convolve_op *op;
    int rows;
} convolve_job;

/* Source s is held in row s % taps. */
typedef struct gated_window {
    float *rows, *ungated;
    int32_t held[STENO_MAX_TAPS];
} gated_window;

static const float *gated_row(const convolve_job *job, gated_window *window, int32_t source)
{
    const int channels = job->op->out.columns, place = source % job->op->taps;
    float *row = row_of(window->rows, place, channels);
    if (window->held[place] != source) {
        read_row(job->cpu, &job->op->in, source, window->ungated);
        job->cpu->kernels.gate(window->ungated, window->ungated + channels, channels, row);
        window->held[place] = source;
    }
    return row;
}

static void convolve_band(const void *context, int band, void *scratch)
{
    const convolve_job *job = context;
    const steno_convolve_op *op = job->op;
    const steno_cpu_kernels *kernels = &job->cpu->kernels;
    const int channels = op->out.columns;
    float *sums = scratch;
    gated_window window = {.ungated = row_of(scratch, 1, channels), .rows = row_of(scratch, 3, channels)};
    for (int tap = 0; tap < STENO_MAX_TAPS; tap++)
        window.held[tap] = STENO_NO_SOURCE;

    for (int row = band * BAND_ROWS; row < STENO_MIN((band + 1) * BAND_ROWS, job->rows); row++) {
        const int32_t *sources = (const int32_t *)steno_cpu_bytes(op->sources) + (ptrdiff_t)row * op->taps;
        start_with_bias(sums, op->filter, op->taps, channels);
        for (int tap = 0; tap < op->taps; tap++)
            if (sources[tap] != STENO_NO_SOURCE)
                kernels->accumulate(sums, row_of(steno_cpu_bytes(op->filter), tap, channels),
                                    gated_row(job, &window, sources[tap]), channels);
        if (op->norm.gain)
            kernels->layer_norm(sums, channels, steno_cpu_bytes(op->norm.gain),
                                steno_cpu_bytes(op->norm.bias), sums);
        activate(job->cpu, sums, channels, STENO_ACTIVATION_SILU);
        write_row(job->cpu, &op->out, row, sums);
    }
}

steno_cpu_scratch steno_cpu_convolve_scratch(const steno_convolve_op *op)
{
    return (steno_cpu_scratch){.per_worker =
                                   (size_t)(3 + op->taps) * (size_t)op->out.columns * sizeof(float)};
}

void steno_cpu_convolve(const steno_cpu *cpu, const steno_convolve_op *op, int count)
{
    steno_cpu_share(cpu, STENO_DIVIDE_UP(count, BAND_ROWS), (size_t)BAND_ROWS * 4 * (size_t)op->out.columns,
                    convolve_band, &(convolve_job){cpu, op, count});
}

/* ---- Over time and frequency ----------------------------------------------------------------------- */

typedef struct subsample_job {
    const steno_cpu *cpu;
    const steno_subsample_op *op;
} subsample_job;

static void expand_pixel(const steno_cpu *cpu, const steno_subsample_op *op, int line, int bin, float *out)
{
    const int channels = op->out.columns;
    float patch[AREA + 1] = {[AREA] = 1}; /* the last weighs the bias */
    for (int time = 0; time < SIDE; time++) {
        const float *frame = steno_cpu_view_at(&op->in, line + time, 0);
        for (int i = 0, mel = 2 * bin - op->padding; i < SIDE; i++, mel++)
            patch[time * SIDE + i] = mel >= 0 && mel < op->in.columns ? frame[mel] : 0;
    }
    const steno_cpu_rows filter = {steno_cpu_bytes(op->expansion), channels * (ptrdiff_t)sizeof(float), NULL};
    cpu->kernels.rows[STENO_F32].mix(patch, &filter, AREA + 1, channels, out);
    activate(cpu, out, channels, STENO_ACTIVATION_RELU);
}

/* The window holds three bins of each input line: bin b in place b % 3. */
static void subsample_line(const void *context, int line, void *scratch)
{
    const subsample_job *job = context;
    const steno_subsample_op *op = job->op;
    const int32_t *sources = (const int32_t *)steno_cpu_bytes(op->sources) + (ptrdiff_t)line * SIDE;
    const int channels = op->out.columns;
    float *sums = row_of(scratch, AREA, channels);
    for (int bin = 0; bin < op->bins; bin++) {
        start_with_bias(sums, op->filter, AREA, channels);
        for (int tap = 0; tap < AREA; tap++) {
            const int time = tap / SIDE, in_bin = 2 * bin - op->padding + tap % SIDE;
            if (sources[time] == STENO_NO_SOURCE || in_bin < 0 || in_bin >= op->in_bins)
                continue;
            float *pixel = row_of(scratch, time * SIDE + in_bin % SIDE, channels);
            const bool is_held = bin > 0 && tap % SIDE == 0;
            if (!is_held && op->expansion)
                expand_pixel(job->cpu, op, sources[time], in_bin, pixel);
            else if (!is_held)
                read_row(job->cpu, &op->in, sources[time] * op->in_bins + in_bin, pixel);
            job->cpu->kernels.accumulate(sums, row_of(steno_cpu_bytes(op->filter), tap, channels), pixel,
                                         channels);
        }
        write_row(job->cpu, &op->out, line * op->bins + bin, sums);
    }
}

steno_cpu_scratch steno_cpu_subsample_scratch(const steno_subsample_op *op)
{
    return (steno_cpu_scratch){.per_worker = (AREA + 1) * (size_t)op->out.columns * sizeof(float)};
}

void steno_cpu_subsample(const steno_cpu *cpu, const steno_subsample_op *op, int count)
{
    steno_cpu_share(cpu, count / op->bins, (size_t)op->bins * AREA * (size_t)op->out.columns, subsample_line,
                    &(subsample_job){cpu, op});
}
