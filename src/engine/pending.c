#include "engine/pending.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>

/* Speech is brought to this root mean square, so that the words do not depend on the recording's level. */
#define SPEECH_LEVEL 0.06F
#define GREATEST_GAIN 1e4F

steno_pending *steno_pending_create(steno_model *model, steno_client *client, const steno_tape *tape,
                                    steno_cut cut, int64_t limit)
{
    steno_pending *pending = calloc(1, sizeof *pending);
    if (!pending)
        return NULL;
    pending->cut = cut;
    pending->model = model;
    pending->ticket.client = client;
    if (steno_tape_copy(&pending->tape, tape, cut.span, limit))
        return pending;
    steno_tape_free(&pending->tape);
    free(pending);
    return NULL;
}

static void free_job(steno_pending *pending)
{
    steno_model_family(pending->model)->free_job(pending->ticket.job);
    pending->ticket.job = NULL;
}

void steno_pending_free(steno_pending *pending)
{
    if (!pending)
        return;
    steno_chore_await(&pending->making, NULL);
    if (pending->ticket.job) {
        steno_scheduler_recall(&pending->model->scheduler, &pending->ticket);
        free_job(pending);
    }
    steno_decoding_free(&pending->decoding);
    steno_tape_free(&pending->tape);
    free(pending);
}

static float gain_for(const steno_pending *pending)
{
    const float power = steno_tape_power(&pending->tape, pending->cut.span, true);
    return power > 0 ? STENO_MIN(SPEECH_LEVEL / sqrtf(power), GREATEST_GAIN) : 1;
}

static steno_status make_job(void *context, steno_error *error)
{
    steno_pending *pending = context;
    steno_model *model = pending->model;
    STENO_TRY(steno_model_family(model)->create_job(model->network, &pending->request, &pending->ticket.job,
                                                    error));
    steno_scheduler_submit(&model->scheduler, &pending->ticket);
    return STENO_OK;
}

steno_status steno_pending_submit(steno_pending *pending, steno_crew crew, const steno_settings *settings,
                                  steno_window request, steno_error *error)
{
    const steno_span span = pending->cut.span;
    request.style = settings->style;
    request.clip = steno_tape_clip(&pending->tape, span);
    request.gain = settings->style.as_reference ? 1 : gain_for(pending);
    request.seed = (uint32_t)span.start + (uint32_t)pending->retries;
    request.ends_in_pause = pending->cut.kind == STENO_CUT_CLOSED;
    request.is_retry = pending->retries > 0;
    /* A prompt can be what derailed the first try. */
    request.hints = pending->retries == 0 ? &settings->hints : NULL;
    steno_decoding_free(&pending->decoding);
    pending->request = request;
    pending->making.work = make_job;
    pending->making.context = pending;
    steno_chore_start(&pending->making, crew, NULL, NULL);
    return crew.pool ? STENO_OK : steno_chore_await(&pending->making, error);
}

steno_status steno_pending_collect(steno_pending *pending, steno_error *error)
{
    steno_model *model = pending->model;
    STENO_TRY(steno_chore_collect(&pending->making, error));
    if (!pending->ticket.job)
        return STENO_OK;
    if (atomic_load(&pending->ticket.is_out))
        return STENO_AGAIN;
    steno_status status = steno_error_pass(error, &pending->ticket.error);
    if (status == STENO_OK)
        status = steno_model_family(model)->read_job(pending->ticket.job, &pending->decoding, error);
    free_job(pending);
    return status;
}
