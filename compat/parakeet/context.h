/* What the parts of libparakeet share. */
#ifndef STENO_COMPAT_PARAKEET_CONTEXT_H
#define STENO_COMPAT_PARAKEET_CONTEXT_H

#include "base/thread.h"
#include "document.h"

struct parakeet_ctx {
    char *path;
    steno_runtime *runtime;
    steno_model *model;

    steno_mutex lock;       /* guards what follows */
    steno_model *ctc_model; /* of a model with both heads, once it has been asked for */
    steno_error error;
};

/* The context keeps it. */
steno_status context_find_model(steno_model **model, parakeet_ctx *ctx, int decoder, steno_error *error);

/* Each ends a call, and sets or clears the context's message. The second gives `text`'s bytes, or frees them
 * and gives NULL. */
steno_status context_conclude(parakeet_ctx *ctx, steno_status status, const steno_error *error);
char *context_conclude_text(parakeet_ctx *ctx, steno_string *text, steno_status status, steno_error *error);
/* Ends a call that has a wrong argument. */
steno_status context_refuse(parakeet_ctx *ctx, const char *sentence);

/* The interface has no place for a warning, so that goes to standard error. */
void context_pass_event(parakeet_document *document, const steno_event *event);
void context_warn(void *user, const steno_warning *warning);

/* Writes them all, and passes on the events that have to be read meanwhile. */
steno_status context_write(steno_stream *stream, parakeet_document *document, const float *samples, int count,
                           steno_error *error);

#endif
