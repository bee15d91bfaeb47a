/* Which lane of a subgroup holds which element of a tile: its *fragment*.
 *
 * Vulkan does not say, so a back end asks the device when it opens. Weights that are stored in that order go
 * from memory straight into a tile's registers. An answer that does not add up is not used, and tiles are
 * then put together in shared memory. Nor does Vulkan promise the same answer in every shader; the self-test
 * proves that. */
#ifndef STENO_COMPUTE_VULKAN_FRAGMENTS_H
#define STENO_COMPUTE_VULKAN_FRAGMENTS_H

#include "compute/vulkan/device_plan.h"
#include "compute/vulkan/shaders/interface.h"

enum { STENO_VULKAN_MAX_TILE_VALUES = 256 };

typedef struct steno_vulkan_fragments {
    bool direct_weights;   /* `places` is the device's own order */
    bool direct_sums;      /* a sum turns into a left operand element by element */
    uint32_t holders;      /* lanes that hold a tile of weights between them; any others repeat these */
    uint32_t lane_outputs; /* that one lane's values belong to: a power of 2; see SCALE_SLOT */
    uint8_t places[STENO_VULKAN_MAX_TILE_VALUES]; /* `column * depth + k`, holder after holder */
} steno_vulkan_fragments;

/* From what each of the plan's lanes reported, or from NULL for no answer. */
steno_vulkan_fragments steno_vulkan_fragments_from(const steno_vulkan_plan *plan,
                                                   const shader_fragment *lanes);

struct steno_vulkan_backend;

/* Sets the back end's `fragments`. */
steno_status steno_vulkan_fragments_ask(struct steno_vulkan_backend *backend, steno_error *error);

#endif
