/* The fused ops that every model is made of. This is the contract between models and back ends.
 *
 * Batches are ragged: the rows of all sequences lie in one matrix. Row-wise ops ignore the boundaries, and
 * attention reads them from a table. How many rows or groups are live is given when a plan runs, so beam
 * count and clip length are data, and never select a kernel. Rows past the live count are left alone.
 *
 * All sums are in f32 or exact. Tables are written by the model, and are trusted. */
#ifndef STENO_COMPUTE_OPS_H
#define STENO_COMPUTE_OPS_H

#include "formats/tensor.h"

/* ---- Operands. Each back end keeps its own state behind these public heads. ------------------------ */

typedef enum steno_buffer_use {
    STENO_BUFFER_DEVICE, /* parameters, scratch and caches */
    STENO_BUFFER_INPUT,  /* the host writes it between runs; plans only read it */
    STENO_BUFFER_OUTPUT, /* plans write it; the host reads it between runs */
} steno_buffer_use;

typedef struct steno_buffer {
    steno_dtype type; /* STENO_F32, STENO_F16, or STENO_I32 for tables of the structs below */
    steno_buffer_use use;
    size_t elements;
    void *host; /* of inputs and outputs */
} steno_buffer;

/* Bytes of one element of a buffer. */
static inline size_t steno_element_size(steno_dtype type)
{
    return type == STENO_F16 ? 2 : 4;
}

/* Offsets, strides and widths of float views are multiples of this, for 16-byte loads. The exception is the
 * width of an f32 view that a product writes or `select` reads. */
enum { STENO_VIEW_ALIGNMENT = 8 };

/* Row r starts at element `offset + stride * (index ? index[r] : r)`. Rows that are only read may overlap,
 * which makes a convolution a product. A view without a buffer is absent. */
typedef struct steno_view {
    const steno_buffer *buffer;
    size_t offset;
    int columns;
    int stride;
    const steno_buffer *index; /* only where an op says "may be indexed" */
} steno_view;

/* Weights [outputs, inputs], packed once in the back end's own layout. */
typedef struct steno_matrix {
    int outputs, inputs;
} steno_matrix;

/* Keys and values that are written once and read on every step, such as those of cross-attention. A slot
 * holds one sequence, in whatever layout and number format the back end reads fastest. */
typedef struct steno_kv_store {
    int slots, max_keys, heads, head_size;
} steno_kv_store;

/* ---- Row-wise ops ---------------------------------------------------------------------------------- */

#define STENO_NORM_EPSILON 1e-5F

/* Layer norm's f32 parameters; both NULL for none. */
typedef struct steno_norm {
    const steno_buffer *gain, *bias;
} steno_norm;

typedef enum steno_activation {
    STENO_ACTIVATION_NONE,
    STENO_ACTIVATION_GELU, /* the exact form, with erf */
    STENO_ACTIVATION_RELU,
    STENO_ACTIVATION_SILU,
} steno_activation;

/* [out, cache] = residual + scale * activation(weights . norm(in) + bias). Every view may be indexed. */
typedef struct steno_linear_op {
    steno_view in;
    steno_norm norm; /* needs `in` to be f32 */
    const steno_matrix *weights;
    const steno_buffer *bias; /* f32, or NULL */
    steno_activation activation;
    float scale;         /* recording turns 0 into 1 */
    steno_view residual; /* f32, and then so is `out`, which it may equal; not together with `cache` */
    steno_view out;
    steno_view cache; /* takes the outputs past `out.columns`, which is then a multiple of 16 */
} steno_linear_op;

/* out = norm(in), where no product follows to take it in. `in` is f32, and may equal `out`. */
typedef struct steno_norm_op {
    steno_view in, out;
    steno_norm norm;
} steno_norm_op;

/* ---- Depthwise convolutions ------------------------------------------------------------------------
 *
 * A *filter* is f32 [taps + 1, channels], whose last row is the bias. A table of *sources* says where each
 * tap in time reads, or holds STENO_NO_SOURCE for zeros. So padding, the ends of sequences and a stream's
 * history are all data. */

enum { STENO_NO_SOURCE = -1, STENO_MAX_TAPS = 31, STENO_SUBSAMPLE_TAPS = 3 };

/* out = silu(norm(filter * gate(in))), where gate(row) is its first half times the sigmoid of its second. */
typedef struct steno_convolve_op {
    steno_view in; /* twice as wide as `out` */
    int taps;
    const steno_buffer *sources; /* [rows, taps]: rows of `in` */
    const steno_buffer *filter;
    steno_norm norm; /* optional */
    steno_view out;
} steno_convolve_op;

/* A 3 x 3 convolution of an image whose *lines* are times. Each row of `in` and `out` is one pixel's
 * channels, and the live count is of whole lines of `out`. Bin b reads bins 2 b - padding and the next two,
 * or zeros.
 *
 * With an `expansion` the input image is never stored. Each row of `in`, in f32, is then a line with one
 * channel, and input line s is relu(expansion * rows s to s + 2), strided and padded in the same way. */
typedef struct steno_subsample_op {
    steno_view in;
    int in_bins, bins, padding;
    const steno_buffer *sources;   /* [lines of `out`, 3]: input lines */
    const steno_buffer *expansion; /* a filter, or NULL */
    const steno_buffer *filter;    /* taps run over time, and within that over bins */
    steno_view out;
} steno_subsample_op;

/* ---- Attention ------------------------------------------------------------------------------------- */

/* Consecutive query rows that all see the same run of keys. Masks are spelled with these: a whole sequence
 * is one group, causal attention has a group for each row, and chunked attention one for each chunk. Beams
 * share one read of the cross keys by being one group. */
typedef struct steno_group {
    int32_t first_row, rows;
    int32_t first_key, keys; /* at least one key. With a store, `first_key` is the slot */
    int32_t position;        /* for relative positions: the first query stands where this key does */
} steno_group;

/* The table of an op whose live count is of groups, with the bounds that hold for every entry. */
typedef struct steno_groups {
    const steno_buffer *table;
    int max_rows, max_keys;
} steno_groups;

/* Makes the score of the group's query i and key j, before `scale`,
 *     (q + content_bias) . k + (q + position_bias) . table[zero_row + position + i - j]. */
typedef struct steno_relative {
    steno_view table; /* as wide as the queries, and split into heads like them */
    int zero_row;
    const steno_buffer *content_bias, *position_bias; /* f32 */
} steno_relative;

enum { STENO_HEAD_SIZE_STEP = 16, STENO_MAX_HEAD_SIZE = 128 };

/* out = softmax(scale * queries . keys) . values, head by head. */
typedef struct steno_attention_op {
    steno_groups groups;
    int heads;
    float scale;
    steno_view queries;
    steno_view keys, values;     /* of one type; may be indexed, by one table: that is a cache */
    const steno_kv_store *store; /* instead of `keys` and `values` */
    steno_relative relative;     /* optional; not with a store */
    steno_view out;
} steno_attention_op;

/* Fills slot `first_key` from the rows of each group. Attention then reads all of them. */
typedef struct steno_store_op {
    steno_groups groups;
    steno_view keys, values;
    const steno_kv_store *store;
} steno_store_op;

/* out[row, j] = scale * queries[row] . keys[j] for one head, give or take a constant per row; in f32.
 * Columns past the group's keys may be changed too. */
typedef struct steno_scores_op {
    steno_groups groups;
    int head;
    float scale;
    steno_view queries;
    const steno_kv_store *store;
    steno_view out;
} steno_scores_op;

/* ---- Choosing tokens where the logits are ---------------------------------------------------------- */

enum { STENO_SELECT_BANS = 4, STENO_MAX_CANDIDATES = 33 };

typedef struct steno_id_range {
    int32_t first, end;
} steno_id_range;

typedef struct steno_boost {
    int32_t id;
    float amount; /* added to the logit; minus infinity bans */
} steno_boost;

/* What to do with one row of logits, in this order. */
typedef struct steno_select_rule {
    int32_t probe;                    /* the id whose probability is wanted before any rule, or -1 */
    int32_t first_boost, boost_count; /* in the op's table; a row's ids rise strictly */
    int32_t use_mask;                 /* 1: ban the ids set in the op's mask */
    steno_id_range bans[STENO_SELECT_BANS];
    /* If the ids from here on are together likelier than any one id below, ban those below. 0: no rule. */
    int32_t mass_first;
    /* At temperature 0, the `candidates` likeliest ids. Otherwise one draw: the id with the greatest
     * logit / temperature - log(-log(steno_random_unit(steno_random_at(seed, id)))). */
    int32_t candidates;
    float temperature;
    uint32_t seed;
} steno_select_rule;

typedef struct steno_candidate {
    int32_t id;
    float logprob; /* among the ids that are not banned, without temperature */
} steno_candidate;

typedef struct steno_selection {
    float probe_probability;
    int32_t count; /* fewer than asked for if too few ids are left; 0 if any logit, even a banned one, is not
                      finite */
    steno_candidate candidates[STENO_MAX_CANDIDATES]; /* likeliest first; the lower id on a tie */
} steno_selection;

typedef struct steno_select_op {
    steno_view logits;          /* f32; not changed */
    const steno_buffer *rules;  /* a steno_select_rule for each row */
    const steno_buffer *boosts; /* steno_boost */
    const steno_buffer *mask;   /* bit id % 32 of word id / 32 */
    const steno_buffer *out;    /* a steno_selection for each row */
} steno_select_op;

/* ---- An op in a plan ------------------------------------------------------------------------------- */

typedef enum steno_op_kind {
    STENO_OP_LINEAR,
    STENO_OP_NORM,
    STENO_OP_CONVOLVE,
    STENO_OP_SUBSAMPLE,
    STENO_OP_ATTENTION,
    STENO_OP_STORE,
    STENO_OP_SCORES,
    STENO_OP_SELECT,
} steno_op_kind;

typedef struct steno_op {
    steno_op_kind kind;
    int count;  /* which of a run's counts gives its live rows or groups; a count of 0 skips it */
    bool waits; /* it touches what an op since the last waiting one writes, or writes what one reads */
    union {
        steno_linear_op linear;
        steno_norm_op norm;
        steno_convolve_op convolve;
        steno_subsample_op subsample;
        steno_attention_op attention;
        steno_store_op store;
        steno_scores_op scores;
        steno_select_op select;
    };
} steno_op;

#endif
