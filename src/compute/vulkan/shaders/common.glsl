// What every kernel starts with.
#extension GL_EXT_control_flow_attributes : require
#include "interface.h"

// In the order of `steno_vulkan_kernel`.
layout(local_size_x_id = 0) in;
layout(constant_id = 0) const uint THREADS = 1;
layout(constant_id = 1) const uint TILE_ROWS = 16;
layout(constant_id = 2) const uint TILE_COLUMNS = 16;
layout(constant_id = 3) const uint TILE_DEPTH = 16;
layout(constant_id = 4) const uint ROWS = 64;
layout(constant_id = 5) const uint COLUMNS = 64;
layout(constant_id = 6) const uint STEP = 64;
layout(constant_id = 7) const uint DOWN = 1;
layout(constant_id = 8) const uint ACROSS = 1;
layout(constant_id = 9) const uint DEEP = 1;
layout(constant_id = 10) const uint BATCH = 1;
layout(constant_id = 11) const uint BANKS = 1;
layout(constant_id = 12) const uint FORMAT = WEIGHTS_F16; // of the weights, or of the keys and values
layout(constant_id = 13) const uint HEAD_SIZE = 64;
layout(constant_id = 14) const bool NORMS = false;
layout(constant_id = 15) const bool RELATIVE = false;
layout(constant_id = 16) const uint SPLITS = 1;       // the most workgroups that share a group's keys
layout(constant_id = 17) const bool LOCKSTEP = false; // see `steno_vulkan_plan`
layout(constant_id = 18) const bool DIRECT = false;   // see fragments.h, as for the next two
layout(constant_id = 19) const uint HOLDERS = 32;
layout(constant_id = 20) const uint LANE_OUTPUTS = 1;
layout(constant_id = 21) const uint ACTIVATION = 0;
layout(constant_id = 22) const uint TARGET_FLAGS = 0;
layout(constant_id = 23) const uint RESIDUAL_FLAGS = 0;
layout(constant_id = 24) const uint CACHE_FLAGS = 0;
layout(constant_id = 25) const bool RAGGED_OUTPUTS = false; // they end within an octet
layout(constant_id = 26) const bool RAGGED_INPUTS = false;  // they end within a step

layout(binding = BIND_COUNTS) uniform counts_block { uvec4 live_counts; };

#define THREAD gl_LocalInvocationIndex
#define UNROLL(i, count) [[unroll]] for (uint i = 0; i < (count); i++)
#define ROLLED(header) [[dont_unroll]] for (header)
#define DIVIDE_UP(value, step) (((value) + (step)-1) / (step))
#define LARGER(a, b) ((a) > (b) ? (a) : (b)) // `max` cannot size an array
#define BUFFER(slot, access, type, name)                                                                     \
    layout(binding = slot) access buffer name##_block { type name[]; }

const float LOG2_E = 1.44269504, NORM_EPSILON = 1e-5;
const float LOWEST = -3e38; // stands for minus infinity, which a compiler may assume away

// ---- Octets ----

#define octet mat2x4

octet unpack_halves(uvec4 bits)
{
    return octet(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y), unpackHalf2x16(bits.z),
                 unpackHalf2x16(bits.w));
}

uvec4 pack_halves(octet x)
{
    return uvec4(packHalf2x16(x[0].xy), packHalf2x16(x[0].zw), packHalf2x16(x[1].xy), packHalf2x16(x[1].zw));
}

octet unpack_floats(uvec4 low, uvec4 high) { return octet(uintBitsToFloat(low), uintBitsToFloat(high)); }
octet add_scaled(octet sum, octet x, float by)
{
    return octet(fma(x[0], vec4(by), sum[0]), fma(x[1], vec4(by), sum[1]));
}
float add_dot(float sum, vec4 a, vec4 b)
{
    return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}
float add_dot(float sum, octet a, octet b) { return add_dot(add_dot(sum, a[0], b[0]), a[1], b[1]); }
float sum_of(vec4 x) { return (x.x + x.y) + (x.z + x.w); }
float max_of(vec4 x) { return max(max(x.x, x.y), max(x.z, x.w)); }

// ---- Views. Their buffers are arrays of uvec4, and places in them are counted in octets. ----

bool has(shader_view view, uint flag) { return (view.flags & flag) != 0; }
shader_view with_flags(shader_view view, uint flags) { return shader_view(view.offset, view.stride, flags); }
uint row_at(shader_view view, uint row) { return view.offset + view.stride * row; }

#define INDEXED_ROW_AT(view, index, row) row_at(view, has(view, VIEW_INDEXED) ? index[row] : (row))
#define LOAD_FLOATS(words, at) unpack_floats(words[2 * (at)], words[2 * (at) + 1])
#define LOAD(view, words, at) (has(view, VIEW_HALF) ? unpack_halves(words[at]) : LOAD_FLOATS(words, at))
#define STORE(view, words, at, value)                                                                        \
    {                                                                                                        \
        uint stored_at = at;                                                                                 \
        octet stored = value;                                                                                \
        if (has(view, VIEW_HALF)) {                                                                          \
            words[stored_at] = pack_halves(stored);                                                          \
        } else {                                                                                             \
            words[2 * stored_at] = floatBitsToUint(stored[0]);                                               \
            words[2 * stored_at + 1] = floatBitsToUint(stored[1]);                                           \
        }                                                                                                    \
    }
