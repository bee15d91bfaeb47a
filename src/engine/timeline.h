/* All that a stream has yet to report, in time order: events that are ready, and windows that will turn into
 * events. The reader takes from the front, so a window holds back whatever follows it. */
#ifndef STENO_ENGINE_TIMELINE_H
#define STENO_ENGINE_TIMELINE_H

#include "engine/balance.h"
#include "engine/parts.h"

typedef struct steno_entry {
    struct steno_entry *next;
    struct steno_pending *window; /* NULL for an event */
    steno_event_type type;
    int64_t position; /* that the stream has reached once this is reported; 0 if it says nothing of that */
    steno_span span;  /* a segment's */
    int64_t time;     /* the event's; 0 if that is the stream's position */
    steno_endpoint_cause cause;
    const char *text;
    steno_segment segment;
    steno_warning warning;
    STENO_ARRAY(char) block; /* what those three point to */
} steno_entry;

/* All zeros but for the first three is empty. */
typedef struct steno_timeline {
    double start_time;        /* of the first sample; times are put on the input's clock as they enter */
    steno_length_limit limit; /* a longer segment enters as several */
    steno_balance *balance;   /* gives a segment its loudest channel as it leaves; or NULL */
    steno_entry *first, *last;
    size_t count;
    steno_entry *spare; /* entries are used again, with their blocks */
} steno_timeline;

/* Sets enough aside that a live stream whose reader keeps up never allocates an event. */
steno_status steno_timeline_reserve(steno_timeline *timeline, steno_error *error);
/* Not the entries' windows. */
void steno_timeline_free(steno_timeline *timeline);

/* Each of these adds an entry just after `*place` and moves `*place` on to it; a NULL `place` is the end.
 * An entry's `text` is copied. */
steno_status steno_timeline_add(steno_timeline *timeline, steno_entry **place, steno_entry entry,
                                steno_error *error);
steno_status steno_timeline_add_segment(steno_timeline *timeline, steno_entry **place,
                                        const steno_segment *segment, steno_error *error);
/* The code of every warning about an option that changes nothing. */
#define STENO_WITHOUT_EFFECT "option_without_effect"

/* `span` is NULL if the warning is about no particular time. */
steno_status steno_timeline_warn(steno_timeline *timeline, steno_entry **place, const steno_span *span,
                                 const char *code, steno_error *error, const char *format, ...)
    STENO_PRINTF(6, 7);

/* Lends the first entry to the caller. */
steno_entry *steno_timeline_take(steno_timeline *timeline);
/* `entry` may be NULL. */
void steno_timeline_give_back(steno_timeline *timeline, steno_entry *entry);

/* Deep copies: what `copy` points to goes into `block`. Each gives the bytes that this takes, and with a NULL
 * block does no more than that. `shift` is added to the times. */
size_t steno_segment_copy(steno_segment *copy, const steno_segment *segment, double shift, void *block);
size_t steno_warning_copy(steno_warning *copy, const steno_warning *warning, void *block);

#endif
