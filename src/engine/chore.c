#include "engine/chore.h"

#include "base/error.h"

static void run(void *context)
{
    steno_chore *chore = context;
    chore->outcome.status = chore->work(chore->context, &chore->outcome);
    if (chore->crew.pool)
        steno_client_keep_promise(chore->crew.client, &chore->is_under_way);
}

void steno_chore_start(steno_chore *chore, steno_crew crew, steno_chore *first, steno_chore *second)
{
    chore->crew = crew;
    chore->errand = (steno_errand){.run = run, .context = chore};
    if (crew.pool)
        steno_client_promise(crew.client, &chore->is_under_way);
    steno_pool_post(crew.pool, &chore->errand, first ? &first->errand : NULL,
                    second ? &second->errand : NULL);
}

steno_status steno_chore_await(steno_chore *chore, steno_error *error)
{
    steno_pool_await(chore->crew.pool, &chore->errand);
    chore->crew = STENO_NO_CREW;
    return steno_error_pass(error, &chore->outcome);
}

steno_status steno_chore_collect(steno_chore *chore, steno_error *error)
{
    return atomic_load(&chore->is_under_way) ? STENO_AGAIN : steno_chore_await(chore, error);
}
