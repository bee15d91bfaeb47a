/* Every number format. Loops run over whole bytes with fixed shifts, so that compilers vectorise them. */
#include "formats/tensor.h"

#include "base/compiler.h"
#include "base/half.h"
#include "formats/bytes.h"

#include <math.h>

enum { BLOCK = 32, SUPERBLOCK = 256, Q8_0_BYTES = 2 + BLOCK };

static inline float load_f16(const uint8_t *bytes)
{
    return steno_f16_to_f32(steno_load_u16(bytes));
}

/* ---- Plain numbers ----------------------------------------------------------------------------------- */

static void decode_f32(const uint8_t *restrict in, size_t count, float *restrict out)
{
    memcpy(out, in, count * sizeof *out);
}

static void decode_f16(const uint8_t *restrict in, size_t count, float *restrict out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = load_f16(in + 2 * i);
}

static void decode_bf16(const uint8_t *restrict in, size_t count, float *restrict out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = steno_bf16_to_f32(steno_load_u16(in + 2 * i));
}

static void decode_i32(const uint8_t *restrict in, size_t count, float *restrict out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (float)(int32_t)steno_load_u32(in + 4 * i);
}

static void decode_i64(const uint8_t *restrict in, size_t count, float *restrict out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (float)(int64_t)steno_load_u64(in + 8 * i);
}

/* ---- Blocks of 32 ------------------------------------------------------------------------------------ */

/* The low nibbles of 16 bytes are the first half of a block; bit i of `fifth_bits` tops element i. */
static inline void unpack_nibbles(const uint8_t *restrict nibbles, uint32_t fifth_bits, uint8_t *restrict q)
{
    static const uint16_t bit[BLOCK / 2] = {1,   2,   4,    8,    16,   32,   64,    128,
                                            256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const uint16_t first_half = (uint16_t)fifth_bits, second_half = (uint16_t)(fifth_bits >> 16);
    for (int i = 0; i < BLOCK / 2; i++) {
        q[i] = (uint8_t)((nibbles[i] & 15) | (first_half & bit[i] ? 16 : 0));
        q[i + BLOCK / 2] = (uint8_t)(nibbles[i] >> 4 | (second_half & bit[i] ? 16 : 0));
    }
}

static inline void scale_centred(const uint8_t *restrict q, int count, float scale, int centre,
                                 float *restrict out)
{
    for (int i = 0; i < count; i++)
        out[i] = scale * (float)(q[i] - centre);
}

static inline void scale_shifted(const uint8_t *restrict q, int count, float scale, float offset,
                                 float *restrict out)
{
    for (int i = 0; i < count; i++)
        out[i] = scale * (float)q[i] + offset;
}

/* scale, nibbles[16] */
static void decode_q4_0(const uint8_t *restrict in, float *restrict out)
{
    uint8_t q[BLOCK];
    unpack_nibbles(in + 2, 0, q);
    scale_centred(q, BLOCK, load_f16(in), 8, out);
}

/* scale, offset, nibbles[16] */
static void decode_q4_1(const uint8_t *restrict in, float *restrict out)
{
    uint8_t q[BLOCK];
    unpack_nibbles(in + 4, 0, q);
    scale_shifted(q, BLOCK, load_f16(in), load_f16(in + 2), out);
}

/* scale, fifth bits[4], nibbles[16] */
static void decode_q5_0(const uint8_t *restrict in, float *restrict out)
{
    uint8_t q[BLOCK];
    unpack_nibbles(in + 6, steno_load_u32(in + 2), q);
    scale_centred(q, BLOCK, load_f16(in), 16, out);
}

/* scale, offset, fifth bits[4], nibbles[16] */
static void decode_q5_1(const uint8_t *restrict in, float *restrict out)
{
    uint8_t q[BLOCK];
    unpack_nibbles(in + 8, steno_load_u32(in + 4), q);
    scale_shifted(q, BLOCK, load_f16(in), load_f16(in + 2), out);
}

/* scale, signed bytes[32] */
static void decode_q8_0(const uint8_t *restrict in, float *restrict out)
{
    const float scale = load_f16(in);
    for (int i = 0; i < BLOCK; i++)
        out[i] = scale * (float)(int8_t)in[2 + i];
}

/* ---- Blocks of 256 ----------------------------------------------------------------------------------- */

/* Not inlined: GCC would vectorise the caller's loop across groups, which is several times slower. */
STENO_NEVER_INLINE static void scale_group(const uint8_t *restrict q, int count, float scale, float minimum,
                                           float *restrict out)
{
    for (int i = 0; i < count; i += 16)
        scale_shifted(q + i, 16, scale, -minimum, out + i);
}

/* Adds a plane of `width`-bit fields to `q`, at bit `position`. The lowest fields of `run` bytes are `run`
 * consecutive elements, their next fields the next `run`, and so on; then come the next `run` bytes. */
STENO_ALWAYS_INLINE void add_plane(const uint8_t *restrict plane, int width, int run, int position,
                                   uint8_t *restrict q)
{
    for (const uint8_t *end = q + SUPERBLOCK; q < end; plane += run)
        for (int shift = 0; shift < 8; shift += width, q += run)
            for (int i = 0; i < run; i++)
                q[i] |= (uint8_t)((plane[i] >> shift & ((1 << width) - 1)) << position);
}

/* 16 x (4-bit scale, 4-bit minimum), 2-bit plane[64], scale of scales, scale of minimums */
static void decode_q2_k(const uint8_t *restrict in, float *restrict out)
{
    uint8_t q[SUPERBLOCK] = {0};
    add_plane(in + 16, 2, 32, 0, q);
    const float scale = load_f16(in + 80), minimum = load_f16(in + 82);
    for (size_t g = 0; g < 16; g++)
        scale_group(q + 16 * g, 16, scale * (float)(in[g] & 15), minimum * (float)(in[g] >> 4), out + 16 * g);
}

/* 1-bit plane[32], 2-bit plane[64], 16 6-bit scales[12], scale of scales */
static void decode_q3_k(const uint8_t *restrict in, float *restrict out)
{
    uint8_t q[SUPERBLOCK] = {0};
    add_plane(in + 32, 2, 32, 0, q);
    add_plane(in, 1, 32, 2, q);
    const uint8_t *scales = in + 96;
    const float scale = load_f16(in + 108);
    for (size_t g = 0; g < 16; g++) {
        const int low = scales[g % 8] >> 4 * (g / 8) & 15, high = scales[8 + g % 4] >> 2 * (g / 4) & 3;
        scale_centred(q + 16 * g, 16, scale * (float)(low + 16 * high - 32), 4, out + 16 * g);
    }
}

/* How q4_k and q5_k start: scale of scales, scale of minimums, 8 x (6-bit scale, 6-bit minimum)[12]. */
static void scale_groups_of_32(const uint8_t *restrict in, const uint8_t *restrict q, float *restrict out)
{
    const float scale = load_f16(in), minimum = load_f16(in + 2);
    const uint8_t *packed = in + 4;
    for (size_t g = 0; g < 8; g++) {
        const int group_scale = g < 4 ? packed[g] & 63 : (packed[g + 4] & 15) + 16 * (packed[g - 4] >> 6);
        const int group_minimum = g < 4 ? packed[g + 4] & 63 : (packed[g + 4] >> 4) + 16 * (packed[g] >> 6);
        scale_group(q + 32 * g, 32, scale * (float)group_scale, minimum * (float)group_minimum, out + 32 * g);
    }
}

/* scales[16], 4-bit plane[128] */
static void decode_q4_k(const uint8_t *restrict in, float *restrict out)
{
    uint8_t q[SUPERBLOCK] = {0};
    add_plane(in + 16, 4, 32, 0, q);
    scale_groups_of_32(in, q, out);
}

/* scales[16], 1-bit plane[32], 4-bit plane[128] */
static void decode_q5_k(const uint8_t *restrict in, float *restrict out)
{
    uint8_t q[SUPERBLOCK] = {0};
    add_plane(in + 48, 4, 32, 0, q);
    add_plane(in + 16, 1, 32, 4, q);
    scale_groups_of_32(in, q, out);
}

/* 4-bit plane[128], 2-bit plane[64], signed scales[16], scale of scales */
static void decode_q6_k(const uint8_t *restrict in, float *restrict out)
{
    uint8_t q[SUPERBLOCK] = {0};
    add_plane(in, 4, 64, 0, q);
    add_plane(in + 128, 2, 32, 4, q);
    const float scale = load_f16(in + 208);
    for (size_t g = 0; g < 16; g++)
        scale_centred(q + 16 * g, 16, scale * (float)(int8_t)in[192 + g], 32, out + 16 * g);
}

/* ---- Types ------------------------------------------------------------------------------------------- */

typedef struct dtype_entry {
    steno_dtype_info info;
    void (*decode_numbers)(const uint8_t *restrict in, size_t count, float *restrict out);
    void (*decode_block)(const uint8_t *restrict in, float *restrict out);
} dtype_entry;

static const dtype_entry dtypes[] = {
    [STENO_F32] = {{"f32", 1, 4}, .decode_numbers = decode_f32},
    [STENO_F16] = {{"f16", 1, 2}, .decode_numbers = decode_f16},
    [STENO_BF16] = {{"bf16", 1, 2}, .decode_numbers = decode_bf16},
    [STENO_I32] = {{"i32", 1, 4}, .decode_numbers = decode_i32},
    [STENO_I64] = {{"i64", 1, 8}, .decode_numbers = decode_i64},
    [STENO_Q4_0] = {{"q4_0", BLOCK, 18}, .decode_block = decode_q4_0},
    [STENO_Q4_1] = {{"q4_1", BLOCK, 20}, .decode_block = decode_q4_1},
    [STENO_Q5_0] = {{"q5_0", BLOCK, 22}, .decode_block = decode_q5_0},
    [STENO_Q5_1] = {{"q5_1", BLOCK, 24}, .decode_block = decode_q5_1},
    [STENO_Q8_0] = {{"q8_0", BLOCK, Q8_0_BYTES}, .decode_block = decode_q8_0},
    [STENO_Q2_K] = {{"q2_k", SUPERBLOCK, 84}, .decode_block = decode_q2_k},
    [STENO_Q3_K] = {{"q3_k", SUPERBLOCK, 110}, .decode_block = decode_q3_k},
    [STENO_Q4_K] = {{"q4_k", SUPERBLOCK, 144}, .decode_block = decode_q4_k},
    [STENO_Q5_K] = {{"q5_k", SUPERBLOCK, 176}, .decode_block = decode_q5_k},
    [STENO_Q6_K] = {{"q6_k", SUPERBLOCK, 210}, .decode_block = decode_q6_k},
};

const steno_dtype_info *steno_dtype_describe(int id)
{
    return (size_t)id < STENO_COUNT(dtypes) && dtypes[id].info.name ? &dtypes[id].info : NULL;
}

size_t steno_dtype_bytes(steno_dtype type, size_t count)
{
    return count / (size_t)dtypes[type].info.block_elements * (size_t)dtypes[type].info.block_bytes;
}

size_t steno_tensor_elements(const steno_tensor *tensor)
{
    size_t elements = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        elements *= (size_t)tensor->shape[axis];
    return elements;
}

size_t steno_tensor_bytes(const steno_tensor *tensor)
{
    return steno_dtype_bytes(tensor->type, steno_tensor_elements(tensor));
}

void steno_tensor_read(const steno_tensor *tensor, size_t first, size_t count, float *out)
{
    if (count == 0)
        return;
    const dtype_entry *type = &dtypes[tensor->type];
    const uint8_t *in = tensor->data + steno_dtype_bytes(tensor->type, first);
    if (type->decode_numbers) {
        type->decode_numbers(in, count, out);
        return;
    }
    for (size_t at = 0; at < count; at += (size_t)type->info.block_elements, in += type->info.block_bytes)
        type->decode_block(in, out + at);
}

/* ---- Encoding ---------------------------------------------------------------------------------------- */

static inline void store_f16(uint8_t *out, float value)
{
    const uint16_t half = steno_f32_to_f16(value);
    memcpy(out, &half, sizeof half);
}

/* A block with a value that is not finite gets such a scale, and so reads back as not finite. */
static void encode_q8_0(const float *restrict values, uint8_t *restrict out)
{
    /* Magnitudes order as their bits do, and a maximum of integers vectorises. */
    int32_t largest = 0;
    for (int i = 0; i < BLOCK; i++) {
        const int32_t magnitude = (int32_t)(steno_float_bits(values[i]) & 0x7FFFFFFF);
        largest = STENO_MAX(largest, magnitude);
    }
    const float scale = steno_bits_float((uint32_t)largest) / 127;
    store_f16(out, scale);
    if (!isnormal(scale)) {
        memset(out + 2, 0, BLOCK);
        return;
    }
    const float inverse = 1 / scale;
    for (int i = 0; i < BLOCK; i++) /* the float just below a half makes truncation round as `roundf` does */
        out[2 + i] = (uint8_t)(int32_t)(values[i] * inverse + copysignf(0x1.FFFFFEp-2F, values[i]));
}

void steno_dtype_encode(steno_dtype type, const float *values, size_t count, uint8_t *out)
{
    if (type == STENO_Q8_0) {
        for (size_t block = 0; block < count / BLOCK; block++)
            encode_q8_0(values + block * BLOCK, out + block * Q8_0_BYTES);
    } else if (type == STENO_F16) {
        for (size_t i = 0; i < count; i++)
            store_f16(out + 2 * i, values[i]);
    } else if (count > 0) {
        memcpy(out, values, count * sizeof *values);
    }
}
