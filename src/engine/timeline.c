#include "engine/timeline.h"

#include "base/error.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A block holds a segment of 30 s of the fastest speech. Its pages cost nothing until they are used. */
enum { RESERVED_ENTRIES = 64, RESERVED_BLOCK = 32768 };

/* ---- Copies ---------------------------------------------------------------------------------------- */

typedef struct packer {
    char *block; /* NULL: only count */
    size_t used;
} packer;

static void *pack(packer *into, const void *bytes, size_t size)
{
    void *copy = into->block ? into->block + into->used : NULL;
    if (copy && size > 0)
        memcpy(copy, bytes, size);
    into->used += STENO_DIVIDE_UP(size, sizeof(double)) * sizeof(double);
    return copy;
}

static const char *pack_text(packer *into, const char *text)
{
    return pack(into, text, strlen(text) + 1);
}

static const steno_word *pack_words(packer *into, const steno_word *words, size_t count, double shift)
{
    steno_word *copies = pack(into, words, count * sizeof *words);
    for (size_t i = 0; i < count; i++) {
        const char *text = pack_text(into, words[i].text);
        if (copies)
            copies[i] =
                (steno_word){text, words[i].start + shift, words[i].end + shift, words[i].probability};
    }
    return count > 0 ? copies : NULL;
}

static const steno_token *pack_tokens(packer *into, const steno_token *tokens, size_t count, double shift)
{
    steno_token *copies = tokens ? pack(into, tokens, count * sizeof *tokens) : NULL;
    for (size_t i = 0; tokens && i < count; i++) {
        const char *text = pack_text(into, tokens[i].text);
        if (copies)
            copies[i] = (steno_token){text, tokens[i].start + shift, tokens[i].end + shift,
                                      tokens[i].probability, tokens[i].id};
    }
    return copies;
}

static const steno_alternative *pack_alternatives(packer *into, const steno_alternative *all, size_t count,
                                                  double shift)
{
    steno_alternative *copies = pack(into, all, count * sizeof *all);
    for (size_t i = 0; i < count; i++) {
        const char *text = pack_text(into, all[i].text);
        const int32_t *tokens = pack(into, all[i].tokens, all[i].token_count * sizeof *tokens);
        const steno_token *details = pack_tokens(into, all[i].token_details, all[i].token_count, shift);
        if (copies)
            copies[i] = (steno_alternative){text, tokens, all[i].token_count, all[i].logprob, details};
    }
    return count > 0 ? copies : NULL;
}

size_t steno_segment_copy(steno_segment *copy, const steno_segment *segment, double shift, void *block)
{
    packer into = {block, 0};
    *copy = *segment;
    copy->start += shift;
    copy->end += shift;
    copy->text = pack_text(&into, segment->text);
    copy->language = segment->language ? pack_text(&into, segment->language) : NULL;
    copy->tokens = pack(&into, segment->tokens, segment->token_count * sizeof *segment->tokens);
    copy->words = pack_words(&into, segment->words, segment->word_count, shift);
    copy->alternatives = pack_alternatives(&into, segment->alternatives, segment->alternative_count, shift);
    copy->token_details = pack_tokens(&into, segment->token_details, segment->token_count, shift);
    copy->opening = pack_tokens(&into, segment->opening, 1, shift);
    copy->closing = pack_tokens(&into, segment->closing, 1, shift);
    return into.used;
}

size_t steno_warning_copy(steno_warning *copy, const steno_warning *warning, void *block)
{
    packer into = {block, 0};
    *copy = *warning;
    copy->message = pack_text(&into, warning->message);
    return into.used;
}

/* ---- Entries --------------------------------------------------------------------------------------- */

void steno_timeline_give_back(steno_timeline *timeline, steno_entry *entry)
{
    if (!entry)
        return;
    entry->next = timeline->spare;
    timeline->spare = entry;
}

static bool add_spare(steno_timeline *timeline)
{
    steno_entry *entry = calloc(1, sizeof *entry);
    steno_timeline_give_back(timeline, entry);
    return entry != NULL;
}

steno_status steno_timeline_reserve(steno_timeline *timeline, steno_error *error)
{
    for (int i = 0; i < RESERVED_ENTRIES; i++)
        if (!add_spare(timeline) || !STENO_ARRAY_RESERVE(&timeline->spare->block, RESERVED_BLOCK))
            return STENO_FAIL_MEMORY(error);
    return STENO_OK;
}

static void free_list(steno_entry *entry)
{
    for (steno_entry *next; entry; entry = next) {
        next = entry->next;
        free(entry->block.items);
        free(entry);
    }
}

void steno_timeline_free(steno_timeline *timeline)
{
    free_list(timeline->first);
    free_list(timeline->spare);
}

/* Gives the added entry, with a block of `size` bytes; or NULL. */
static steno_entry *insert(steno_timeline *timeline, steno_entry **place, steno_entry entry, size_t size)
{
    if ((!timeline->spare && !add_spare(timeline)) || !STENO_ARRAY_RESERVE(&timeline->spare->block, size))
        return NULL;
    steno_entry *added = timeline->spare;
    timeline->spare = added->next;
    steno_entry *before = place ? *place : timeline->last;
    steno_entry **link = before ? &before->next : &timeline->first;
    entry.block = added->block;
    entry.next = *link;
    *added = entry;
    *link = added;
    if (!added->next)
        timeline->last = added;
    if (place)
        *place = added;
    timeline->count++;
    return added;
}

steno_status steno_timeline_add(steno_timeline *timeline, steno_entry **place, steno_entry entry,
                                steno_error *error)
{
    const size_t size = entry.text ? strlen(entry.text) + 1 : 0;
    steno_entry *added = insert(timeline, place, entry, size);
    if (!added)
        return STENO_FAIL_MEMORY(error);
    if (entry.text)
        added->text = memcpy(added->block.items, entry.text, size);
    return STENO_OK;
}

static bool add_part(steno_timeline *timeline, steno_entry **place, const steno_segment *part)
{
    const steno_span span = {STENO_SAMPLES(part->start), STENO_SAMPLES(part->end)};
    steno_entry entry = {.type = STENO_EVENT_SEGMENT, .position = span.start, .span = span};
    const size_t size = steno_segment_copy(&entry.segment, part, 0, NULL);
    steno_entry *added = insert(timeline, place, entry, size);
    if (added)
        steno_segment_copy(&added->segment, part, timeline->start_time, added->block.items);
    return added != NULL;
}

steno_status steno_timeline_add_segment(steno_timeline *timeline, steno_entry **place,
                                        const steno_segment *segment, steno_error *error)
{
    steno_arena arena = {0};
    steno_place from = {0};
    bool was_added;
    do {
        steno_segment part;
        was_added = steno_segment_take_part(&part, segment, &from, timeline->limit, &arena) &&
                    add_part(timeline, place, &part);
    } while (was_added && from.token < segment->token_count);
    steno_arena_free(&arena);
    return was_added ? STENO_OK : STENO_FAIL_MEMORY(error);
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
    const size_t size = steno_warning_copy(&entry.warning, &warning, NULL);
    steno_entry *added = insert(timeline, place, entry, size);
    if (!added)
        return STENO_FAIL_MEMORY(error);
    steno_warning_copy(&added->warning, &warning, added->block.items);
    return STENO_OK;
}

steno_entry *steno_timeline_take(steno_timeline *timeline)
{
    steno_entry *entry = timeline->first;
    timeline->first = entry->next;
    if (!timeline->first)
        timeline->last = NULL;
    timeline->count--;
    if (timeline->balance && entry->type == STENO_EVENT_SEGMENT)
        entry->segment.loudest_channel = steno_balance_loudest(timeline->balance, entry->span);
    if (timeline->balance)
        steno_balance_forget(timeline->balance, entry->position);
    return entry;
}
