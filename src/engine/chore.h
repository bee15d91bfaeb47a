/* A part of a stream's work that the pool's threads may do while its caller goes on: an errand that has an
 * outcome, and whose end is news for the stream's reader. */
#ifndef STENO_ENGINE_CHORE_H
#define STENO_ENGINE_CHORE_H

#include "base/compiler.h"
#include "base/pool.h"
#include "engine/client.h"

/* Who does a stream's chores, and whom they tell. */
typedef struct steno_crew {
    steno_pool *pool; /* NULL: the caller, at once */
    steno_client *client;
} steno_crew;

#define STENO_NO_CREW ((steno_crew){0})

/* How many chores of one kind to have out at once, so that a thread that ends one finds another. */
static inline size_t steno_crew_depth(steno_crew crew, int most)
{
    return crew.pool ? (size_t)STENO_MIN(2 * steno_pool_threads(crew.pool), most) : 1;
}

/* The stream fills the first two fields of a zeroed one. From its start until it has been collected or
 * awaited it must not move, and what it works on is its own. */
typedef struct steno_chore {
    steno_status (*work)(void *context, steno_error *error);
    void *context;
    steno_crew crew;
    steno_errand errand;
    atomic_bool is_under_way;
    steno_error outcome;
} steno_chore;

/* `first` and `second` are as for `steno_pool_post`. Without a crew, they must be done. */
void steno_chore_start(steno_chore *chore, steno_crew crew, steno_chore *first, steno_chore *second);
/* Each gives its outcome, which is STENO_OK if it never started. The first gives STENO_AGAIN rather than
 * wait.
 */
steno_status steno_chore_collect(steno_chore *chore, steno_error *error);
steno_status steno_chore_await(steno_chore *chore, steno_error *error);

#endif
