#include "engine/timeline.h"

#include "base/error.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *copy_text(steno_arena *arena, const char *text)
{
    return steno_arena_copy(arena, text, strlen(text));
}

bool steno_segment_copy(steno_segment *copy, const steno_segment *segment, double shift, steno_arena *arena)
{
    steno_word *words = steno_arena_copy(arena, segment->words, segment->word_count * sizeof *words);
    *copy = *segment;
    copy->start += shift;
    copy->end += shift;
    copy->text = copy_text(arena, segment->text);
    copy->tokens = steno_arena_copy(arena, segment->tokens, segment->token_count * sizeof *segment->tokens);
    copy->words = segment->word_count > 0 ? words : NULL;
    bool is_whole = words && copy->text && copy->tokens;
    for (size_t i = 0; is_whole && i < segment->word_count; i++) {
        words[i].start += shift;
        words[i].end += shift;
        words[i].text = copy_text(arena, words[i].text);
        is_whole = words[i].text != NULL;
    }
    return is_whole;
}

bool steno_warning_copy(steno_warning *copy, const steno_warning *warning, steno_arena *arena)
{
    *copy = *warning;
    copy->message = copy_text(arena, warning->message);
    return copy->message != NULL;
}

steno_status steno_timeline_add(steno_timeline *timeline, steno_entry **place, steno_entry entry,
                                steno_error *error)
{
    steno_entry *added = malloc(sizeof *added);
    if (!added) {
        steno_arena_free(&entry.arena);
        return STENO_FAIL_MEMORY(error);
    }
    steno_entry *before = place ? *place : timeline->last;
    steno_entry **link = before ? &before->next : &timeline->first;
    *added = entry;
    added->next = *link;
    *link = added;
    if (!added->next)
        timeline->last = added;
    if (place)
        *place = added;
    timeline->count++;
    return STENO_OK;
}

steno_status steno_timeline_add_segment(steno_timeline *timeline, steno_entry **place,
                                        const steno_segment *segment, steno_error *error)
{
    steno_entry entry = {.type = STENO_EVENT_SEGMENT, .position = STENO_SAMPLES(segment->start)};
    if (steno_segment_copy(&entry.segment, segment, timeline->start_time, &entry.arena))
        return steno_timeline_add(timeline, place, entry, error);
    steno_arena_free(&entry.arena);
    return STENO_FAIL_MEMORY(error);
}

steno_status steno_timeline_warn(steno_timeline *timeline, steno_entry **place, const steno_span *span,
                                 const char *code, steno_error *error, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const steno_warning warning = {
        .code = code,
        .message = message,
        .start = span ? timeline->start_time + STENO_SECONDS(span->start) : NAN,
        .end = span ? timeline->start_time + STENO_SECONDS(span->end) : NAN,
    };
    steno_entry entry = {.type = STENO_EVENT_WARNING};
    if (!steno_warning_copy(&entry.warning, &warning, &entry.arena))
        return STENO_FAIL_MEMORY(error);
    return steno_timeline_add(timeline, place, entry, error);
}

steno_entry *steno_timeline_take(steno_timeline *timeline)
{
    steno_entry *entry = timeline->first;
    timeline->first = entry->next;
    if (!timeline->first)
        timeline->last = NULL;
    timeline->count--;
    return entry;
}

void steno_entry_free(steno_entry *entry)
{
    if (entry)
        steno_arena_free(&entry->arena);
    free(entry);
}
