/* A plan as a list of dispatches: which kernels run, on what, and where the barriers go. */
#ifndef STENO_COMPUTE_VULKAN_DISPATCHES_H
#define STENO_COMPUTE_VULKAN_DISPATCHES_H

#include "compute/vulkan/state.h"

/* Work is counted in floating-point operations, and a byte that is read once as so many of them. */
enum { STENO_VULKAN_WORK_PER_BYTE = 32 };

typedef struct steno_vulkan_dispatch {
    steno_vulkan_kernel kernel;
    steno_vulkan_parameters parameters;
    steno_vulkan_region
        bindings[STENO_VULKAN_STORAGE_BINDINGS]; /* all zeros where there is nothing to read */
    uint32_t grid[3];
    bool fills_scratch, reads_scratch;
    double work, fixed_work; /* when its count is at its limit; only the first shrinks with it */

    /* Set when it is added. */
    int count;
    bool waits;
} steno_vulkan_dispatch;

/* An input, as far as the dispatches read it. */
typedef struct steno_vulkan_input {
    const steno_vulkan_buffer *buffer;
    uint64_t size;
} steno_vulkan_input;

/* Starts as all zeros but for `backend` and `limits`. The first failure is remembered, and later calls do no
 * harm. */
typedef struct steno_vulkan_dispatches {
    steno_vulkan_backend *backend;
    steno_counts limits;
    STENO_ARRAY(steno_vulkan_dispatch) list;
    STENO_ARRAY(steno_vulkan_input) inputs;
    steno_error error;

    int count, limit;  /* of the op at hand */
    bool must_wait;    /* before the next dispatch */
    bool scratch_busy; /* since the last barrier */
} steno_vulkan_dispatches;

steno_vulkan_dispatches steno_vulkan_lower(steno_vulkan_backend *backend, const steno_plan *plan);
void steno_vulkan_dispatches_free(steno_vulkan_dispatches *dispatches);

/* ---- For the files that lower one family of ops each ----------------------------------------------- */

void steno_vulkan_lower_linear(steno_vulkan_dispatches *out, const steno_linear_op *op);
void steno_vulkan_lower_norm(steno_vulkan_dispatches *out, const steno_norm_op *op);
void steno_vulkan_lower_convolve(steno_vulkan_dispatches *out, const steno_convolve_op *op);
void steno_vulkan_lower_subsample(steno_vulkan_dispatches *out, const steno_subsample_op *op);
void steno_vulkan_lower_attention(steno_vulkan_dispatches *out, const steno_attention_op *op);
void steno_vulkan_lower_store(steno_vulkan_dispatches *out, const steno_store_op *op);
void steno_vulkan_lower_scores(steno_vulkan_dispatches *out, const steno_scores_op *op);
void steno_vulkan_lower_select(steno_vulkan_dispatches *out, const steno_select_op *op);

void steno_vulkan_add(steno_vulkan_dispatches *out, const steno_vulkan_dispatch *dispatch);
/* Each does nothing for an absent operand. */
void steno_vulkan_bind(steno_vulkan_dispatches *out, steno_vulkan_dispatch *dispatch, int binding,
                       const steno_buffer *buffer);
shader_view steno_vulkan_bind_view(steno_vulkan_dispatches *out, steno_vulkan_dispatch *dispatch, int binding,
                                   steno_view view);
/* The flags of a view that is present and has no index. */
static inline uint32_t steno_vulkan_view_flags(steno_dtype type)
{
    return VIEW_PRESENT | (type == STENO_F16 ? VIEW_HALF : 0);
}

static inline uint32_t steno_vulkan_format_of(steno_dtype type)
{
    return type == STENO_F16 ? WEIGHTS_F16 : WEIGHTS_F32;
}

/* At least `size` bytes, or `count` counters. */
steno_vulkan_region steno_vulkan_scratch(steno_vulkan_dispatches *out, uint64_t size);
steno_vulkan_region steno_vulkan_arrivals(steno_vulkan_dispatches *out, uint32_t count);
/* Into how many dispatches `work` must be cut for each to fit in a slice. */
int steno_vulkan_pieces(const steno_vulkan_dispatches *out, double work);
steno_vulkan_kernel steno_vulkan_cooperative_kernel(const steno_vulkan_plan *plan, uint32_t shader,
                                                    steno_vulkan_block block, uint32_t subgroups);

#endif
