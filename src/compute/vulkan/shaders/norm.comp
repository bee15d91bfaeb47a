#version 450
// Layer norm of one row, which stays in registers; or, without parameters, a change of its type.
#include "rows.glsl"
#include "row_sum.glsl"

const uint HELD = COLUMNS / 8 / THREADS; // octets

float mean_over_row(float value, uint turn) { return sum_over_row(value, turn) / float(8 * p.inputs); }

void main()
{
    uint row = p.first_row + gl_WorkGroupID.x;
    if (row >= end_of_live_rows())
        return;
    uint at = source_row_at(row);
    octet x[HELD], gain[HELD], shift[HELD];
    UNROLL (i, HELD) {
        uint k = min(THREAD + i * THREADS, p.inputs - 1);
        x[i] = LOAD_FLOATS(source, at + k);
        gain[i] = p.has_norm != 0 ? LOAD_FLOATS(norm_gain, k) : octet(0.0);
        shift[i] = p.has_norm != 0 ? LOAD_FLOATS(norm_shift, k) : octet(0.0);
    }

    if (p.has_norm != 0) {
        float sum = 0.0, squares = 0.0;
        UNROLL (i, HELD)
            if (THREAD + i * THREADS < p.inputs)
                sum += sum_of(x[i][0] + x[i][1]);
        float mean = mean_over_row(sum, 0);
        UNROLL (i, HELD) {
            x[i] -= mean;
            if (THREAD + i * THREADS < p.inputs)
                squares = add_dot(squares, x[i], x[i]);
        }
        float factor = inversesqrt(mean_over_row(squares, 1) + NORM_EPSILON);
        UNROLL (i, HELD)
            x[i] = add_scaled(shift[i], matrixCompMult(x[i], gain[i]), factor);
    }

    UNROLL (i, HELD) {
        uint k = THREAD + i * THREADS;
        if (k < p.inputs)
            STORE(p.target, target, row_at(p.target, row) + k, x[i])
    }
}
