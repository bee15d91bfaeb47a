/* parakeet.cpp's results, put together from a stream's events. Numbers do not depend on the locale. */
#ifndef STENO_COMPAT_PARAKEET_DOCUMENT_H
#define STENO_COMPAT_PARAKEET_DOCUMENT_H

#include "base/memory.h"
#include "parakeet_capi.h"
#include "request.h"

typedef struct parakeet_hypothesis {
    steno_string text, tokens;
    double score;
    size_t token_count;
} parakeet_hypothesis;

/* Running out of memory is remembered in the strings. */
typedef struct parakeet_document {
    parakeet_request request;
    steno_heads heads;
    bool has_begun; /* there has been text, so a space is no longer dropped */
    steno_string text;
    steno_string words, tokens; /* objects with commas between */
    steno_string word_lines;
    STENO_ARRAY(parakeet_stream_event) events;
    parakeet_hypothesis hypotheses[STENO_MAX_BEAM_SIZE];
    size_t hypothesis_count;
} parakeet_document;

void parakeet_document_init(parakeet_document *document, const parakeet_request *request,
                            const steno_model *model);
void parakeet_document_free(parakeet_document *document);

void parakeet_document_add(parakeet_document *document, const steno_event *event);

/* Appends what the request's mode asks for, once all events are in. A stream's document may be taken at any
 * time, and then starts again from nothing. */
void parakeet_document_take(steno_string *out, parakeet_document *document);
/* The text alone, since it was last taken. */
void parakeet_document_take_text(steno_string *out, parakeet_document *document);

#endif
