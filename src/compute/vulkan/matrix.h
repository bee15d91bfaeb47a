/* Weights on the device. A matrix is row-major, a row for each output, and one layout serves all kernels:
 *
 *     f32, f16   | inputs, padded with zeros to a multiple of 32 |
 *     8 bits     | the same as bytes, plus 128 | an f16 scale for each 32 | padding to 32 bytes |
 *
 * Each four bytes are in the order 0, 2, 1, 3, so that one mask picks two neighbours. A matrix that is too
 * large for one binding is cut into parts by rows. */
#ifndef STENO_COMPUTE_VULKAN_MATRIX_H
#define STENO_COMPUTE_VULKAN_MATRIX_H

#include "compute/vulkan/state.h"

typedef struct steno_vulkan_matrix {
    steno_matrix head;
    uint32_t format; /* WEIGHTS_F32, WEIGHTS_F16 or WEIGHTS_INT8 */
    size_t row_bytes;
    int part_rows; /* of each part but the last; a multiple of 8 */
    steno_vulkan_region *parts;
} steno_vulkan_matrix;

steno_status steno_vulkan_matrix_create(steno_backend *head, const steno_matrix_source *source,
                                        const steno_matrix **created, steno_error *error);

#endif
