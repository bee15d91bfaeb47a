/* A packed layout is an ISA's own business, so every check here packs, multiplies and judges the sums. They
 * differ in which step is timed. */
#include "compute/cpu/layouts.h"
#include "compute/cpu/trial.h"

#include <string.h>

/* A variant is a format and a step. */
enum { F32, F16, INT8, INT16, FORMATS = 3 };
enum { MULTIPLY = 4, MULTIPLY_ONE_ROW = 8, PACK_PANELS = 12, PACK_INPUTS = 16 };

enum { MOST_ROWS = 40 }; /* more than any tile */

typedef struct operands {
    kernel_trial *trial;
    const steno_cpu_product *product;
    int step, rows, columns, depth;
    size_t input_bytes, panel_bytes;
    char *inputs, *panels;
} operands;

static operands draw_operands(kernel_trial *trial, int most_depth, int typical_depth, int typical_columns)
{
    const steno_cpu_kernels *kernels = trial->kernels;
    const steno_cpu_product *products[] = {&kernels->f32, &kernels->f16, &kernels->int8, &kernels->int16};
    operands self = {trial, products[trial->variant & FORMATS], .step = trial->variant & ~FORMATS};
    self.rows = self.step == MULTIPLY_ONE_ROW ? 1 : trial_size(trial, 1, MOST_ROWS, self.product->tile_rows);
    self.columns = trial_size(trial, trial->column_step, 4 * trial->column_step, typical_columns);
    self.depth = trial_size(trial, trial->depth_step, most_depth, typical_depth);
    if (most_depth > STENO_CPU_KEY_BLOCK && trial_sometimes(trial, 8)) /* the longest rotations */
        self.depth = 512 << steno_random_int(&trial->random, 0, 3);
    self.input_bytes = STENO_ROUND_UP(steno_cpu_input_bytes(self.product, self.depth), STENO_CPU_LINE);
    self.panel_bytes = steno_cpu_panel_bytes(self.product, self.depth);
    self.inputs = trial_bytes(trial, (size_t)self.rows * self.input_bytes);
    self.panels = trial_bytes(trial, (size_t)(self.columns / self.product->panel_columns) * self.panel_bytes);
    return self;
}

/* `do step; while (again(...))` runs a step once, and on if it is the one being timed. */
static bool again(const operands *self, int step, double work)
{
    return self->trial->is_timed && self->step == step && trial_call(self->trial, work);
}

static float *multiply(const operands *self)
{
    float *sums = trial_floats(self->trial, self->rows * self->columns, 0);
    const bool is_streamed = trial_sometimes(self->trial, 2);
    do {
        for (int row = 0; row < self->rows; row += self->product->tile_rows)
            self->product->multiply(&(steno_cpu_tile){
                .inputs = self->inputs + (size_t)row * self->input_bytes,
                .input_stride = self->input_bytes,
                .rows = STENO_MIN(self->rows - row, self->product->tile_rows),
                .panels = self->panels,
                .panel_count = self->columns / self->product->panel_columns,
                .depth = self->depth,
                .sums = sums + row * self->columns,
                .sum_stride = (size_t)self->columns,
                .ahead = self->panels,
                .is_streamed = is_streamed,
            });
    } while (again(self, self->rows == 1 ? MULTIPLY_ONE_ROW : MULTIPLY,
                   2.0 * self->rows * self->columns * self->depth));
    return sums;
}

/* A row that the rotation turns into a few equal spikes at the start of a run: the worst case for 16-bit
 * lanes. */
static void make_spiky(kernel_trial *trial, float *row, int depth)
{
    const int spikes = 1 << steno_random_int(&trial->random, 0, 5);
    const float height = steno_random_float(&trial->random, -9, 9);
    for (int k = 0; k < depth; k++)
        row[k] = k < steno_rotation_size(depth) && k % spikes == 0 ? height * *steno_signs_from(k) : 0;
}

static float *draw_rows(const operands *self, int count)
{
    kernel_trial *trial = self->trial;
    const int depth = self->depth;
    float *rows = trial_floats(trial, count * depth, 1);
    for (float *row = rows; row < rows + count * depth; row += depth) {
        if (self->product->is_quantised && trial_sometimes(trial, 4))
            make_spiky(trial, row, depth);
        else if (trial_sometimes(trial, 4))
            row[steno_random_int(&trial->random, 0, depth - 1)] = 100;
        else if (trial_sometimes(trial, 8))
            trial->plain->blend(row, trial_sometimes(trial, 2) ? 0 : 1e-22F, row, 0, depth);
    }
    if (trial_sometimes(trial, 8))
        rows[steno_random_int(&trial->random, 0, count * depth - 1)] = NAN;
    return rows;
}

/* Packers overwrite their source, so each call gets a copy. */
static void check_weights(kernel_trial *trial)
{
    const operands self = draw_operands(trial, 640, 512, 128);
    const int columns = self.product->panel_columns;
    const size_t row_bytes = (size_t)self.depth * sizeof(float);
    const float *weights = draw_rows(&self, self.columns);
    float *inputs = draw_rows(&self, self.rows),
          *copy = trial_floats(trial, trial->column_step * self.depth, 0);
    if (trial_sometimes(trial, 2)) /* parallel rows reach the Cauchy-Schwarz bound */
        memcpy(inputs, weights, (size_t)STENO_MIN(self.rows, self.columns) * row_bytes);
    do {
        for (int panel = 0; panel < self.columns / columns; panel++) {
            memcpy(copy, weights + panel * columns * self.depth, (size_t)columns * row_bytes);
            self.product->pack_rows(copy, self.depth, self.panels + (size_t)panel * self.panel_bytes);
        }
    } while (again(&self, PACK_PANELS, self.columns * self.depth));
    float scales[MOST_ROWS] = {0};
    do {
        for (int row = 0; row < self.rows; row++) {
            memcpy(copy, inputs + row * self.depth, row_bytes);
            scales[row] =
                self.product->pack_input(copy, self.depth, self.inputs + (size_t)row * self.input_bytes);
        }
    } while (again(&self, PACK_INPUTS, self.rows * self.depth));
    const float *sums = multiply(&self);
    for (int i = 0; i < self.rows * self.columns; i++)
        trial_result(trial, sums[i] * scales[i / self.columns]);
}

static void pack_values(const operands *self)
{
    const int columns = self->product->panel_columns;
    float *values = trial_floats(self->trial, self->depth * self->columns, 1);
    for (int k = 0; k < self->depth; k++)
        values[k * self->columns] = 1; /* the largest sum there can be, under even weights */
    if (trial_sometimes(self->trial, 8))
        values[steno_random_int(&self->trial->random, 0, self->depth * self->columns - 1)] = NAN;
    do {
        for (int panel = 0; panel < self->columns / columns; panel++)
            self->product->pack_columns(values + panel * columns, (size_t)self->columns, self->depth,
                                        self->panels + (size_t)panel * self->panel_bytes);
    } while (again(self, PACK_PANELS, self->columns * self->depth));
}

/* An exponential is only close to plain C's. Where it is not what is checked, scores are such that their
 * integer weights are not in doubt: small whole numbers, of two digits, or the peak. */
static void settle_weights(kernel_trial *trial, float *scores, int count, int depth, float scale)
{
    const bool is_even = trial_sometimes(trial, 4);
    for (int i = 0; i < count; i++) {
        const int weight = steno_random_int(&trial->random, 1, 2000);
        if (is_even || i % depth == 0)
            scores[i] = 0;
        else if (scores[i] != -INFINITY)
            scores[i] = logf((float)weight / STENO_INT16_WEIGHT_PEAK) / scale;
    }
}

static void check_values(kernel_trial *trial)
{
    const operands self = draw_operands(trial, STENO_CPU_KEY_BLOCK, STENO_CPU_KEY_BLOCK, 64);
    const bool is_exact = self.product->is_quantised && self.step != PACK_INPUTS;
    pack_values(&self);
    float *scores = trial_floats(trial, self.rows * self.depth, trial_sometimes(trial, 4) ? 0 : 100);
    for (int i = 0; i < self.rows * self.depth; i++)
        if (i % self.depth > 0 && trial_sometimes(trial, 50))
            scores[i] = -INFINITY;
    const float scale =
        steno_random_float(&trial->random, 0.001F, 0.1F) * (trial_sometimes(trial, 8) ? 50 : 1);
    if (is_exact)
        settle_weights(trial, scores, self.rows * self.depth, self.depth, scale);
    steno_cpu_softmax softmax[MOST_ROWS] = {{0}};
    do {
        for (int row = 0; row < self.rows; row++)
            softmax[row] = self.product->pack_softmax(scores + row * self.depth, self.depth, scale,
                                                      self.inputs + (size_t)row * self.input_bytes);
    } while (again(&self, PACK_INPUTS, self.rows * self.depth));
    const float *sums = multiply(&self);
    for (int i = 0; i < self.rows * self.columns; i++)
        trial_result(trial, sums[i] / (is_exact ? 1 : softmax[i / self.columns].total));
    for (int row = 0; row < self.rows; row++)
        trial_result(trial, softmax[row].peak / (100 * scale));
}

const kernel_check product_checks[] = {
    {"f32 multiply", check_weights, F32 | MULTIPLY, 1e-5},
    {"f32 multiply, one row", check_weights, F32 | MULTIPLY_ONE_ROW, 1e-5},
    {"f32 pack_rows", check_weights, F32 | PACK_PANELS, 1e-5},
    {"f32 pack_softmax", check_values, F32 | PACK_INPUTS, 1e-5},
    {"f16 multiply", check_weights, F16 | MULTIPLY, 1e-5},
    {"f16 multiply, one row", check_weights, F16 | MULTIPLY_ONE_ROW, 1e-5},
    {"f16 pack_rows", check_weights, F16 | PACK_PANELS, 1e-5},
    {"f16 pack_columns", check_values, F16 | PACK_PANELS, 1e-5},
    {"int8 multiply", check_weights, INT8 | MULTIPLY, 0},
    {"int8 multiply, one row", check_weights, INT8 | MULTIPLY_ONE_ROW, 0},
    {"int8 pack_rows", check_weights, INT8 | PACK_PANELS, 0},
    {"int8 pack_input", check_weights, INT8 | PACK_INPUTS, 0},
    {"int16 multiply", check_values, INT16 | MULTIPLY, 0},
    {"int16 multiply, one row", check_values, INT16 | MULTIPLY_ONE_ROW, 0},
    {"int16 pack_columns", check_values, INT16 | PACK_PANELS, 0},
    {"int16 pack_softmax", check_values, INT16 | PACK_INPUTS, 3e-4},
    {0},
};
