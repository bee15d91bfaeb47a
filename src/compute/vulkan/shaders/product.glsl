// How every product finishes its sums. `column` counts from the bound part's first output.
#include "rows.glsl"

BUFFER(BIND_OUT, writeonly, float, target_floats);
BUFFER(BIND_OUT + 1, readonly, uint, target_index);
BUFFER(BIND_RESIDUAL, readonly, uvec4, residual);
BUFFER(BIND_RESIDUAL + 1, readonly, uint, residual_index);
BUFFER(BIND_CACHE, writeonly, uvec4, cache);
BUFFER(BIND_CACHE + 1, readonly, uint, cache_index);
BUFFER(BIND_WEIGHTS, readonly, uvec4, weights);
BUFFER(BIND_WEIGHTS, readonly, uint, weight_scales);
BUFFER(BIND_BIAS, readonly, uvec4, bias);

const uint GELU = 1, RELU = 2, SILU = 3;

// x times the normal distribution function, by Abramowitz and Stegun 7.1.26: right to 1e-7.
vec4 gelu(vec4 x)
{
    vec4 t = 1.0 / (1.0 + 0.231641888 * abs(x));
    vec4 series =
        t * (0.127414796 + t * (-0.142248368 + t * (0.710706871 + t * (-0.726576014 + t * 0.530702715))));
    return max(x, 0.0) - abs(x) * series * exp2(max(-0.5 * LOG2_E * x * x, -120.0));
}

vec4 activate(vec4 x)
{
    if (p.activation == GELU)
        return gelu(x);
    if (p.activation == SILU)
        return x / (1.0 + exp2(min(-LOG2_E * x, 120.0)));
    return p.activation == RELU ? max(x, 0.0) : x;
}

// The loads are apart from `finish` so that a kernel can start them early.
octet load_bias(uint column)
{
    return p.has_bias != 0 && column < p.outputs ? LOAD_FLOATS(bias, (p.first_output + column) / 8)
                                                 : octet(0.0);
}

octet load_residual(uint row, uint column)
{
    if (!has(p.residual, VIEW_PRESENT))
        return octet(0.0);
    uint at = INDEXED_ROW_AT(p.residual, residual_index, row) + (p.first_output + column) / 8;
    return LOAD_FLOATS(residual, at);
}

// `sum` includes the bias.
void finish(uint row, uint column, octet sum, octet residual_value)
{
    octet value = add_scaled(residual_value, octet(activate(sum[0]), activate(sum[1])), p.scale);
    uint first = p.first_output + column;
    if (first >= p.target_columns) {
        STORE(p.cache, cache, INDEXED_ROW_AT(p.cache, cache_index, row) + (first - p.target_columns) / 8,
              value)
        return;
    }
    uint at = INDEXED_ROW_AT(p.target, target_index, row) + first / 8;
    if (first + 8 <= p.target_columns) {
        STORE(p.target, target, at, value)
        return;
    }
    UNROLL (i, 7)
        if (first + i < p.target_columns)
            target_floats[8 * at + i] = value[i / 4][i % 4];
}
