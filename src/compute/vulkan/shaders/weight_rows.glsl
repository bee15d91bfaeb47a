// How the plain tier's products read their weights; matrix.h draws the layout.
#include "product.glsl"

BUFFER(BIND_WEIGHTS, readonly, uvec2, weight_bytes);

// A block that hangs over the end reads the last row again, and drops what it makes of it.
uint weight_row_at(uint column) { return min(column, p.outputs - 1) * p.weight_stride; }

vec4 unpack_bytes(uint word) { return vec4((uvec4(word) >> uvec4(0, 16, 8, 24)) & 255u) - 128.0; }

octet load_weights(uint row_at, uint k)
{
    if (FORMAT == WEIGHTS_F32)
        return LOAD_FLOATS(weights, row_at / 2 + k);
    if (FORMAT == WEIGHTS_F16)
        return unpack_halves(weights[row_at + k]);
    uvec2 bytes = weight_bytes[2 * row_at + k];
    uint scales = weight_scales[4 * row_at + 8 * DIVIDE_UP(p.inputs, 4) + k / 8];
    return octet(unpack_bytes(bytes.x), unpack_bytes(bytes.y)) * unpackHalf2x16(scales >> (k & 4) * 4).x;
}
