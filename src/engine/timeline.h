/* All that a stream has yet to report, in time order: events that are ready, and windows that will turn into
 * events. The reader takes from the front, so a window holds back whatever follows it. */
#ifndef STENO_ENGINE_TIMELINE_H
#define STENO_ENGINE_TIMELINE_H

#include "engine/tape.h"

typedef struct steno_entry {
    struct steno_entry *next;
    struct steno_pending *window; /* NULL for an event */
    steno_event_type type;
    int64_t position; /* that the stream has reached once this is reported; 0 if it says nothing of that */
    steno_segment segment;
    steno_warning warning;
    steno_arena arena; /* of those two */
} steno_entry;

/* All zeros but for `start_time` is empty. */
typedef struct steno_timeline {
    double start_time; /* of the first sample; times are put on the input's clock as they enter */
    steno_entry *first, *last;
    size_t count;
} steno_timeline;

/* Each of these adds an entry just after `*place` and moves `*place` on to it; a NULL `place` is the end. */
steno_status steno_timeline_add(steno_timeline *timeline, steno_entry **place, steno_entry entry,
                                steno_error *error);
steno_status steno_timeline_add_segment(steno_timeline *timeline, steno_entry **place,
                                        const steno_segment *segment, steno_error *error);
/* `span` is NULL if the warning is about no particular time. */
steno_status steno_timeline_warn(steno_timeline *timeline, steno_entry **place, const steno_span *span,
                                 const char *code, steno_error *error, const char *format, ...)
    STENO_PRINTF(6, 7);

/* Gives the first entry to the caller. */
steno_entry *steno_timeline_take(steno_timeline *timeline);
/* Not its window. */
void steno_entry_free(steno_entry *entry);

/* Deep copies, in `arena`; false if memory ran out. `shift` is added to the times. */
bool steno_segment_copy(steno_segment *copy, const steno_segment *segment, double shift, steno_arena *arena);
bool steno_warning_copy(steno_warning *copy, const steno_warning *warning, steno_arena *arena);

#endif
