#version 450
// One row of a gated convolution over ROWS taps in time, with its norm and SiLU.
#include "depthwise.glsl"
#include "row_sum.glsl"

BUFFER(BIND_GAIN, readonly, uvec4, gain);
BUFFER(BIND_SHIFT, readonly, uvec4, shift);

const uint HELD = COLUMNS / 8 / THREADS; // octets

vec4 times_sigmoid(vec4 x, vec4 gate) { return x / (1.0 + exp2(min(gate * -LOG2_E, 120.0))); }
octet times_sigmoid(octet x, octet gate)
{
    return octet(times_sigmoid(x[0], gate[0]), times_sigmoid(x[1], gate[1]));
}

octet convolve(uint row, uint k)
{
    shader_view view = with_flags(p.source, FORMAT == WEIGHTS_F16 ? VIEW_HALF : 0);
    octet sum = FILTER_ROW(taps, ROWS, k);
    UNROLL (tap, ROWS) { // with no branch, a compiler may start all taps' loads together
        int from = sources[row * ROWS + tap];
        uint at = row_at(view, uint(max(from, 0))) + k;
        octet gated = times_sigmoid(LOAD(view, source, at), LOAD(view, source, at + p.channels));
        octet weights = FILTER_ROW(taps, tap, k);
        sum = from < 0 ? sum : add_product(sum, gated, weights);
    }
    return sum;
}

void main()
{
    uint row = gl_WorkGroupID.x;
    if (row >= live_counts[p.count])
        return;
    octet x[HELD];
    UNROLL (i, HELD)
        x[i] = THREAD + i * THREADS < p.channels ? convolve(row, THREAD + i * THREADS) : octet(0.0);

    float mean = 0.0, factor = 0.0;
    if (NORMS) {
        float sum = 0.0, squares = 0.0;
        UNROLL (i, HELD)
            sum += sum_of(x[i][0] + x[i][1]);
        mean = sum_over_row(sum, 0) / float(8 * p.channels);
        UNROLL (i, HELD)
            if (THREAD + i * THREADS < p.channels)
                squares = add_dot(squares, x[i] - mean, x[i] - mean);
        factor = inversesqrt(sum_over_row(squares, 1) / float(8 * p.channels) + NORM_EPSILON);
    }

    UNROLL (i, HELD) {
        uint k = THREAD + i * THREADS;
        if (k >= p.channels)
            continue;
        if (NORMS)
            x[i] = add_product(LOAD_FLOATS(shift, k), (x[i] - mean) * factor, LOAD_FLOATS(gain, k));
        STORE(p.target, target, row_at(p.target, row) + k, times_sigmoid(x[i], x[i]))
    }
}
