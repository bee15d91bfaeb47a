/* A window on its way to the model and back. It has its own copy of its audio, so that it can be decoded
 * again long after the stream's tape has moved on. */
#ifndef STENO_ENGINE_PENDING_H
#define STENO_ENGINE_PENDING_H

#include "engine/chore.h"
#include "engine/segmenter.h"
#include "engine/settings.h"

typedef struct steno_pending {
    steno_cut cut;
    steno_tape tape;
    int retries;     /* how many failures led to it */
    bool is_derived; /* from the review of another window */
    bool has_voted;

    steno_chore making; /* of the job from the request; it also submits the ticket */
    steno_model *model;
    steno_window request;
    steno_ticket ticket; /* its job is NULL unless it is out */
    steno_decoding decoding;
} steno_pending;

/* Audio from `limit` on is not heard. NULL if memory ran out. */
steno_pending *steno_pending_create(steno_model *model, steno_client *client, const steno_tape *tape,
                                    steno_cut cut, int64_t limit);
void steno_pending_free(steno_pending *pending);

/* Has its features made and hands it to the scheduler. `request` needs only the language and the context.
 * With a crew, that context and the settings must stay as they are until it is back. */
steno_status steno_pending_submit(steno_pending *pending, steno_crew crew, const steno_settings *settings,
                                  steno_window request, steno_error *error);
/* STENO_OK once `decoding` is there, STENO_AGAIN until then. */
steno_status steno_pending_collect(steno_pending *pending, steno_error *error);

#endif
