/* A tensor as a file stores it, and its rows as floats. */
#ifndef STENO_FORMATS_TENSOR_H
#define STENO_FORMATS_TENSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The values are GGUF's type ids. */
typedef enum steno_dtype {
    STENO_F32 = 0,
    STENO_F16 = 1,
    STENO_Q4_0 = 2,
    STENO_Q4_1 = 3,
    STENO_Q5_0 = 6,
    STENO_Q5_1 = 7,
    STENO_Q8_0 = 8,
    STENO_Q2_K = 10,
    STENO_Q3_K = 11,
    STENO_Q4_K = 12,
    STENO_Q5_K = 13,
    STENO_Q6_K = 14,
    STENO_I32 = 26,
    STENO_I64 = 27,
    STENO_BF16 = 30,
} steno_dtype;

typedef struct steno_dtype_info {
    const char *name;   /* "f16", "q8_0" */
    int block_elements; /* more than 1: quantised */
    int block_bytes;
} steno_dtype_info;

/* NULL for an id that is not listed above. */
const steno_dtype_info *steno_dtype_describe(int id);
/* The size of `count` elements, which are whole blocks. */
size_t steno_dtype_bytes(steno_dtype type, size_t count);

enum { STENO_MAX_RANK = 4 };

/* Row-major. Seen as a matrix, it has `shape[0]` rows, and a row is everything else. */
typedef struct steno_tensor {
    const char *name;
    steno_dtype type;
    int rank;
    int64_t shape[STENO_MAX_RANK]; /* outermost first, as in PyTorch; 1 past the rank */
    const uint8_t *data;           /* little-endian, at any alignment */
} steno_tensor;

size_t steno_tensor_elements(const steno_tensor *tensor);
size_t steno_tensor_bytes(const steno_tensor *tensor);

/* Elements `first` to `first + count - 1` as floats. Both are whole blocks, as any run of rows is. */
void steno_tensor_read(const steno_tensor *tensor, size_t first, size_t count, float *out);

/* Writes `count` floats, whole blocks, as STENO_F32, STENO_F16 or STENO_Q8_0. */
void steno_dtype_encode(steno_dtype type, const float *values, size_t count, uint8_t *out);

#endif
