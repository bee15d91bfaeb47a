/* What the host and the shaders agree on. This file is both C and GLSL.
 *
 * Kernels move values eight at a time, which is what views are aligned to: an *octet*. */
#ifndef STENO_COMPUTE_VULKAN_SHADERS_INTERFACE_H
#define STENO_COMPUTE_VULKAN_SHADERS_INTERFACE_H

#ifdef GL_core_profile
#define uint32_t uint
#define STENO_SHARED_STRUCT(name) struct name
#else
#include <stdint.h>
#define STENO_SHARED_STRUCT(name)                                                                            \
    typedef struct name name;                                                                                \
    struct name
#endif

/* ---- Bindings. The table of an indexed view is bound right after it. ------------------------------- */

#define BIND_IN 0 /* also queries and logits */
#define BIND_OUT 2
#define BIND_COUNTS 12 /* the only uniform buffer */

/* Products and norms. */
#define BIND_RESIDUAL 4
#define BIND_CACHE 6
#define BIND_WEIGHTS 8
#define BIND_BIAS 9
#define BIND_GAIN 10 /* of a norm, and then its bias */
#define BIND_SHIFT 11

/* Depthwise convolutions, with a norm's parameters as above. */
#define BIND_SOURCES 3
#define BIND_FILTER 4
#define BIND_EXPANSION 5

/* Attention, stores and scores. */
#define BIND_GROUPS 3
#define BIND_KEYS 4
#define BIND_VALUES 6
#define BIND_TABLE 7
#define BIND_CONTENT_BIAS 8
#define BIND_POSITION_BIAS 9
#define BIND_PARTS 10    /* what workgroups leave to be merged; `select` has it too */
#define BIND_ARRIVALS 11 /* counters, for the last of them to do that */

/* Select. */
#define BIND_RULES 3
#define BIND_BOOSTS 4
#define BIND_MASK 5

/* ---- Sizes that are fixed in the kernels ----------------------------------------------------------- */

#define PLAIN_THREADS 128 /* the most that Vulkan guarantees */
#define PLAIN_BLOCK_COLUMNS 64
#define FEW_ROWS 8
#define FEW_COLUMNS 8
#define FEW_THREADS 64
#define SELECT_SPAN 2048
#define SELECT_PART_WORDS (4 * (2 + 33))

/* Threads of the plain attention kernel that share one query. */
#define QUERY_THREADS(head_size) ((head_size) / ((head_size) % 32 == 0 ? 32 : 16))

/* Inputs that share a scale in 8 bits. A *slab* is so many inputs of one tile's outputs. */
#define SLAB_INPUTS 32

/* Which of a slab's scales is for a lane's value `i`, if it holds values of so many `outputs`. With one, the
 * lanes take the outputs in turn. With more, neighbouring lanes hold the same ones. */
#define SCALE_SLOT(lane, i, outputs, lanes, columns)                                                         \
    ((outputs) == 1 ? (lane) % (columns)                                                                     \
                    : (lane) * (columns) / (lanes) / (outputs) * (outputs) + (i) % 8 * (outputs) / 8)

#define MAX_LANE_VALUES 16 /* of one tile */

#define WEIGHTS_F32 0
#define WEIGHTS_F16 1
#define WEIGHTS_INT8 2

/* ---- Push constants -------------------------------------------------------------------------------- */

#define VIEW_PRESENT 1U
#define VIEW_HALF 2U
#define VIEW_INDEXED 4U

STENO_SHARED_STRUCT(shader_view)
{
    uint32_t offset, stride; /* in octets */
    uint32_t flags;
};

/* For products and norms. */
STENO_SHARED_STRUCT(shader_rows)
{
    uint32_t count;              /* which live count applies */
    uint32_t first_row, end_row; /* of this dispatch, if so many are live */
    shader_view source, target, residual, cache;
    uint32_t inputs;                /* octets in a row of `source` */
    uint32_t first_output, outputs; /* of the bound part of the matrix */
    uint32_t weight_stride;         /* 16-byte words from one strip of the matrix to the next */
    uint32_t target_columns;
    uint32_t has_norm, has_bias;
    float scale;
};

STENO_SHARED_STRUCT(shader_depthwise)
{
    uint32_t count;
    shader_view source, target;
    uint32_t channels; /* in octets */
    uint32_t in_bins, bins, padding;
    uint32_t mels; /* of a line that is expanded; otherwise 0 */
};

/* For attention, stores and scores. */
STENO_SHARED_STRUCT(shader_heads)
{
    uint32_t count;
    shader_view queries, keys, values, table, target;
    /* A group's key j of head h is `head_stride * h` octets into row `slot_rows * first_key + j`. */
    uint32_t slot_rows, head_stride;
    uint32_t first_head;
    uint32_t zero_row, table_rows;
    uint32_t shares; /* workgroups for each head */
    float scale;
};

STENO_SHARED_STRUCT(shader_select)
{
    uint32_t count;
    shader_view logits;
    uint32_t ids;
    uint32_t spans; /* workgroups for each row */
};

/* ---- What fragments_cooperative.comp writes for each lane ------------------------------------------ */

STENO_SHARED_STRUCT(shader_fragment)
{
    uint32_t values;                  /* that the lane holds of a right operand */
    uint32_t places[MAX_LANE_VALUES]; /* of each: `column * depth + k` */
    uint32_t sums_are_left;           /* it holds the same elements of a sum and of a left operand */
};

#endif
