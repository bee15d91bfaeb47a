// How every product finishes its sums. `column` counts from the bound part's first output.
//
// What kind of ending it is, is known when the kernel is compiled. A short kernel is quicker even where the
// rest would be jumped over, probably because a layer's kernels then share the instruction cache.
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

#define TARGET with_flags(p.target, TARGET_FLAGS)
#define RESIDUAL with_flags(p.residual, RESIDUAL_FLAGS)
#define CACHE with_flags(p.cache, CACHE_FLAGS)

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
    if (ACTIVATION == GELU)
        return gelu(x);
    if (ACTIVATION == SILU)
        return x / (1.0 + exp2(min(-LOG2_E * x, 120.0)));
    return ACTIVATION == RELU ? max(x, 0.0) : x;
}

// A thread finishes two *quads* of outputs. They are neighbours, unless the kernel SPREADS plain floats so
// that each of a subgroup's stores covers whole cache lines, which reach the host four times as fast.
#ifdef SPREADS
const uint QUAD_GAP = (TARGET_FLAGS & VIEW_HALF | CACHE_FLAGS | RESIDUAL_FLAGS) == 0 ? COLUMNS / 2 : 4;
#else
const uint QUAD_GAP = 4;
#endif

#define EACH_QUAD(quad, column) UNROLL (quad, 2) if (quad * QUAD_GAP <= 4 || column + QUAD_GAP < p.outputs)

uint quad_at(uint row_start, uint column, uint quad)
{
    return 2 * row_start + (p.first_output + column) / 4 + quad * (QUAD_GAP / 4);
}

// The loads are apart from `finish` so that a kernel can start them early.
octet load_bias(uint column)
{
    octet value = octet(0.0);
    if (p.has_bias != 0 && column < p.outputs)
        EACH_QUAD (quad, column)
            value[quad] = uintBitsToFloat(bias[quad_at(0, column, quad)]);
    return value;
}

octet load_residual(uint row, uint column)
{
    if (!has(RESIDUAL, VIEW_PRESENT))
        return octet(0.0);
    uint at = INDEXED_ROW_AT(RESIDUAL, residual_index, row) + (p.first_output + column) / 8;
    return LOAD_FLOATS(residual, at);
}

void store_floats(uint row_start, uint column, octet value)
{
    EACH_QUAD (quad, column) {
        uint at = quad_at(row_start, column, quad), first = p.first_output + column + quad * QUAD_GAP;
        if (!RAGGED_OUTPUTS || first + 4 <= p.target_columns)
            target[at] = floatBitsToUint(value[quad]);
        else
            UNROLL (i, 3)
                if (first + i < p.target_columns)
                    target_floats[4 * at + i] = value[quad][i];
    }
}

// `sum` includes the bias.
void finish(uint row, uint column, octet sum, octet residual_value)
{
    octet value = add_scaled(residual_value, octet(activate(sum[0]), activate(sum[1])), p.scale);
    uint first = p.first_output + column;
    if (has(CACHE, VIEW_PRESENT) && first >= p.target_columns)
        STORE(CACHE, cache, INDEXED_ROW_AT(CACHE, cache_index, row) + (first - p.target_columns) / 8, value)
    else if (has(TARGET, VIEW_HALF))
        target[INDEXED_ROW_AT(TARGET, target_index, row) + first / 8] = pack_halves(value);
    else
        store_floats(INDEXED_ROW_AT(TARGET, target_index, row), column, value);
}
