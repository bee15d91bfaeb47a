/* Weights on the device, as *strips* of whole outputs. Inputs are padded with zeros to a multiple of 32.
 *
 * In the plain tier a strip is one output, with its inputs in order. In the cooperative tier it is one tile's
 * outputs, cut into *slabs* of 32 inputs. A slab is 16-byte words that go to the holders of fragments.h in
 * turn, and each holder's words are its values of the slab's tiles, one tile after another.
 *
 *     f32, f16   | values |
 *     8 bits     | values as bytes, plus 128 | an f16 scale for each output and 32 inputs | padding |
 *
 * Each four bytes are in the order 0, 2, 1, 3, so that one mask picks two neighbours. A matrix that is too
 * large for one binding is cut into parts by strips. */
#ifndef STENO_COMPUTE_VULKAN_MATRIX_H
#define STENO_COMPUTE_VULKAN_MATRIX_H

#include "compute/vulkan/state.h"

typedef struct steno_vulkan_matrix {
    steno_matrix head;
    uint32_t format; /* WEIGHTS_F32, WEIGHTS_F16 or WEIGHTS_INT8 */
    size_t strip_bytes;
    int part_rows; /* outputs of each part but the last: whole strips, and a multiple of 8 */
    steno_vulkan_region *parts;
} steno_vulkan_matrix;

steno_status steno_vulkan_matrix_create(steno_backend *head, const steno_matrix_source *source,
                                        const steno_matrix **created, steno_error *error);

#endif
