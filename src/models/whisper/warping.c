#include "models/whisper/warping.h"

#include "base/error.h"
#include "models/whisper/shape.h"

#include <math.h>
#include <stdlib.h>

enum { MEDIAN_REACH = 3, MEDIAN_WIDTH = 2 * MEDIAN_REACH + 1 };
enum move { DIAGONAL, FROM_ROW_BEFORE, FROM_COLUMN_BEFORE };

static void softmax(float *row, int count)
{
    float greatest = row[0], sum = 0;
    for (int i = 1; i < count; i++)
        greatest = STENO_MAX(greatest, row[i]);
    for (int i = 0; i < count; i++)
        sum += row[i] = expf(row[i] - greatest);
    for (int i = 0; i < count; i++)
        row[i] /= sum;
}

/* Gives every position mean 0 and deviation 1 across the rows, so that none draws the path by itself. */
static void standardise(float *weights, int rows, int positions)
{
    float mean[WHISPER_AUDIO_POSITIONS] = {0}, spread[WHISPER_AUDIO_POSITIONS] = {0};
    float *const end = weights + (size_t)rows * (size_t)positions;
    for (const float *row = weights; row < end; row += positions)
        for (int i = 0; i < positions; i++)
            mean[i] += row[i] / (float)rows;
    for (float *row = weights; row < end; row += positions)
        for (int i = 0; i < positions; i++) {
            row[i] -= mean[i];
            spread[i] += row[i] * row[i] / (float)rows;
        }
    for (int i = 0; i < positions; i++)
        spread[i] = spread[i] > 0 ? 1 / sqrtf(spread[i]) : 0;
    for (float *row = weights; row < end; row += positions)
        for (int i = 0; i < positions; i++)
            row[i] *= spread[i];
}

/* By odd-even exchanges, which have no branches, so the caller's loop vectorises. */
STENO_ALWAYS_INLINE float median(const float *values)
{
    float v[MEDIAN_WIDTH];
    STENO_UNROLL
    for (int i = 0; i < MEDIAN_WIDTH; i++)
        v[i] = values[i];
    STENO_UNROLL
    for (int round = 0; round < MEDIAN_WIDTH; round++) {
        STENO_UNROLL
        for (int i = round % 2; i + 1 < MEDIAN_WIDTH; i += 2) {
            const float low = STENO_MIN(v[i], v[i + 1]);
            v[i + 1] = STENO_MAX(v[i], v[i + 1]);
            v[i] = low;
        }
    }
    return v[MEDIAN_REACH];
}

/* cost -= the row's running median, with the row mirrored at its ends. */
static void subtract_smoothed(float *cost, const float *row, int positions)
{
    if (positions <= MEDIAN_REACH) {
        for (int i = 0; i < positions; i++)
            cost[i] -= row[i];
        return;
    }
    float padded[WHISPER_AUDIO_POSITIONS + 2 * MEDIAN_REACH] = {0};
    for (int i = -MEDIAN_REACH; i < positions + MEDIAN_REACH; i++)
        padded[i + MEDIAN_REACH] = row[i < positions ? abs(i) : 2 * (positions - 1) - i];
    for (int i = 0; i < positions; i++)
        cost[i] -= median(padded + i);
}

/* Turns each cost into that of the cheapest path to it from the first corner. */
static void accumulate(float *cost, uint8_t *moves, int rows, int positions)
{
    for (int row = 0, at = 0; row < rows; row++)
        for (int column = 0; column < positions; column++, at++) {
            const float before[] = {
                [DIAGONAL] = row > 0 && column > 0 ? cost[at - positions - 1]
                             : at == 0             ? 0
                                                   : INFINITY,
                [FROM_ROW_BEFORE] = row > 0 ? cost[at - positions] : INFINITY,
                [FROM_COLUMN_BEFORE] = column > 0 ? cost[at - 1] : INFINITY,
            };
            moves[at] = before[0] < before[1] && before[0] < before[2]   ? DIAGONAL
                        : before[1] < before[0] && before[1] < before[2] ? FROM_ROW_BEFORE
                                                                         : FROM_COLUMN_BEFORE;
            cost[at] += before[moves[at]];
        }
}

static void trace_back(const uint8_t *moves, int rows, int positions, int *starts)
{
    for (int row = rows - 1, column = positions - 1; row >= 0;) {
        starts[row] = column;
        const enum move move = column == 0 ? FROM_ROW_BEFORE : moves[row * positions + column];
        row -= move != FROM_COLUMN_BEFORE;
        column -= move != FROM_ROW_BEFORE;
    }
}

steno_status steno_whisper_warp(whisper_attention attention, int first_row, int count, int *starts,
                                steno_error *error)
{
    const size_t positions = (size_t)attention.positions, cells = (size_t)count * positions;
    float *cost = calloc(cells, sizeof *cost + sizeof(uint8_t));
    if (!cost)
        return STENO_FAIL_MEMORY(error);
    for (int head = 0; head < attention.heads; head++) {
        float *weights = attention.scores + (size_t)head * (size_t)attention.rows * positions;
        for (int row = 0; row < attention.rows; row++)
            softmax(weights + (size_t)row * positions, attention.positions);
        standardise(weights, attention.rows, attention.positions);
        for (int row = 0; row < count; row++)
            subtract_smoothed(cost + (size_t)row * positions, weights + (size_t)(first_row + row) * positions,
                              attention.positions);
    }
    uint8_t *moves = (uint8_t *)(cost + cells);
    accumulate(cost, moves, count, attention.positions);
    trace_back(moves, count, attention.positions, starts);
    free(cost);
    return STENO_OK;
}
