/* A forward pass, recorded once as a flat array of ops and checked as it is recorded.
 *
 * The first wrong op is remembered and reported by `steno_plan_prepare`, so a forward function reads like
 * the paper, with no error handling between its lines. */
#ifndef STENO_COMPUTE_PLAN_H
#define STENO_COMPUTE_PLAN_H

#include "base/memory.h"
#include "compute/ops.h"
#include "steno.h"

enum { STENO_PLAN_COUNTS = 4 };

/* Numbers of rows or groups. What each stands for is up to the model. */
typedef struct steno_counts {
    int32_t of[STENO_PLAN_COUNTS];
} steno_counts;

/* Starts as all zeros but for `limits`. */
typedef struct steno_plan {
    steno_counts limits; /* the most that a run may ask for */
    /* An input that is made for the largest plan, and the rows of it that this one can read, so that a GPU
     * need fetch no others. Optional. */
    steno_view large_input;
    int large_input_rows;
    STENO_ARRAY(steno_op) ops;
    steno_error error;
} steno_plan;

void steno_plan_linear(steno_plan *plan, int count, steno_linear_op op);
void steno_plan_norm(steno_plan *plan, int count, steno_norm_op op);
void steno_plan_convolve(steno_plan *plan, int count, steno_convolve_op op);
void steno_plan_subsample(steno_plan *plan, int count, steno_subsample_op op);
void steno_plan_attention(steno_plan *plan, int count, steno_attention_op op);
void steno_plan_store(steno_plan *plan, int count, steno_store_op op);
void steno_plan_scores(steno_plan *plan, int count, steno_scores_op op);
void steno_plan_select(steno_plan *plan, int count, steno_select_op op);

struct steno_backend;
struct steno_program;

/* Turns the plan into a program of `backend`, and frees it whether or not that works. */
steno_status steno_plan_prepare(steno_plan *plan, struct steno_backend *backend,
                                struct steno_program **program, steno_error *error);

/* Columns `first` to `first + count - 1` of a view. */
static inline steno_view steno_view_columns(steno_view view, int first, int count)
{
    view.offset += (size_t)first;
    view.columns = count;
    return view;
}

static inline steno_view steno_view_indexed(steno_view view, const steno_buffer *index)
{
    view.index = index;
    return view;
}

#endif
