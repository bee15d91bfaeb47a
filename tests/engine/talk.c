#include "engine/talk.h"

#include "base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_MS = 60000 };

atomic_long talk_allocations;

/* The linker sends allocations through these. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size),
    *__real_realloc(void *old, size_t size);
void *__wrap_malloc(size_t size), *__wrap_calloc(size_t count, size_t size),
    *__wrap_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size)
{
    talk_allocations++;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    talk_allocations++;
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
    talk_allocations++;
    return __real_realloc(old, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

steno_stream_options talk_options(void)
{
    steno_stream_options options = fixture_stream_options();
    options.live = true;
    return options;
}

talk *talk_open(steno_model *model, steno_stream_options options)
{
    talk *caller = support_allocate(1, sizeof *caller);
    caller->write_size = TALK_SECOND;
    assert_ok(steno_stream_open(&caller->stream, model, &options, &error));
    return caller;
}

/* ---- Events ---------------------------------------------------------------------------------------- */

static void append(char *text, size_t capacity, const char *more)
{
    const size_t length = strlen(text);
    assert_true(length + strlen(more) < capacity);
    snprintf(text + length, capacity - length, "%s", more);
}

static void add_to_fingerprint(talk *caller, const steno_event *event)
{
    const double time = event->segment   ? event->segment->end
                        : event->warning ? event->warning->end
                                         : event->time;
    uint32_t hash = steno_hash(caller->fingerprint + event->type) + (uint32_t)(isnan(time) ? 0 : time * 1000);
    for (const char *at = event->text; at && *at; at++)
        hash = steno_hash(hash + (unsigned char)*at);
    caller->fingerprint = hash;
}

static void note_segment(talk *caller, talk_utterance *utterance, const steno_event *event)
{
    const steno_segment *segment = event->segment;
    assert_string_equal(segment->text, caller->unpublished);
    assert_true(segment->start <= segment->end && segment->end <= event->progress->duration + 1e-9);
    append(utterance->text, sizeof utterance->text, segment->text);
    snprintf(utterance->language, sizeof utterance->language, "%s",
             segment->language ? segment->language : "");
    caller->unpublished[0] = '\0';
    utterance->segments++;
}

static void note_warning(talk *caller, const steno_warning *warning)
{
    if (strcmp(warning->code, "speech_not_decoded") != 0) {
        caller->other_warnings++;
        return;
    }
    if (caller->losses++ == 0)
        caller->lost_from = warning->start;
    caller->lost_until = warning->end;
}

static void note(talk *caller, const steno_event *event)
{
    assert_true(caller->count < TALK_MOST_UTTERANCES);
    talk_utterance *utterance = &caller->utterances[caller->count];
    assert_true(caller->in_utterance || (!event->text && !event->segment));
    switch (event->type) {
    case STENO_EVENT_PROGRESS:
        caller->heard = fmax(caller->heard, event->time);
        return;
    case STENO_EVENT_PARTIAL:
        assert_memory_equal(event->text, caller->unpublished, strlen(caller->unpublished));
        utterance->partials++;
        return;
    case STENO_EVENT_SPEECH_START:
        assert_false(caller->in_utterance);
        caller->in_utterance = true;
        utterance->start = event->time;
        break;
    case STENO_EVENT_DELTA:
        assert_true(event->text && *event->text);
        append(caller->unpublished, sizeof caller->unpublished, event->text);
        utterance->deltas++;
        break;
    case STENO_EVENT_SEGMENT:
        note_segment(caller, utterance, event);
        break;
    case STENO_EVENT_WARNING:
        note_warning(caller, event->warning);
        break;
    case STENO_EVENT_ENDPOINT:
        assert_true(caller->in_utterance || event->cause == STENO_ENDPOINT_FLUSH);
        assert_string_equal(caller->unpublished, "");
        utterance->end = event->time;
        utterance->cause = event->cause;
        caller->in_utterance = false;
        caller->count++;
        break;
    case STENO_EVENT_END:
        assert_false(caller->in_utterance);
        caller->has_ended = true;
        break;
    }
    add_to_fingerprint(caller, event);
}

static steno_event_type read_event(talk *caller)
{
    const steno_event *event;
    assert_ok(steno_stream_next(caller->stream, &event, PATIENCE_MS, &error));
    note(caller, event);
    return event->type;
}

void talk_await(talk *caller, steno_event_type type)
{
    while (read_event(caller) != type)
        assert_false(caller->has_ended);
}

void talk_finish(talk *caller)
{
    assert_ok(steno_stream_finish(caller->stream, &error));
    talk_await(caller, STENO_EVENT_END);
    steno_stream_close(caller->stream);
}

/* ---- Audio ----------------------------------------------------------------------------------------- */

static void write_part(talk *caller, const float *samples, size_t count)
{
    steno_status status;
    while ((status = steno_stream_write(caller->stream, samples, count, NULL)) == STENO_AGAIN)
        read_event(caller);
    assert_int_equal(status, STENO_OK);
    caller->written += (double)count / TALK_SECOND;
    while (caller->is_paced && caller->heard < caller->written - 3)
        read_event(caller);
    for (const steno_event *event; steno_stream_next(caller->stream, &event, 0, NULL) == STENO_OK;)
        note(caller, event);
}

void talk_say(talk *caller, const float *samples, size_t count)
{
    for (size_t at = 0; at < count; at += caller->write_size)
        write_part(caller, samples + at, STENO_MIN(caller->write_size, count - at));
}

void talk_pause(talk *caller, int64_t count, float level)
{
    float second[TALK_SECOND];
    steno_random random = {0};
    for (int i = 0; i < TALK_SECOND; i++)
        second[i] = steno_random_float(&random, -level, level);
    const int64_t odd = count % TALK_SECOND;
    talk_say(caller, second + TALK_SECOND - odd, (size_t)odd);
    for (; count > odd; count -= TALK_SECOND)
        talk_say(caller, second, TALK_SECOND);
}

steno_samples talk_read_speech(const char *path)
{
    steno_samples samples = {0};
    fixture_append_audio(&samples, path);
    size_t start = 0;
    while (fabsf(samples.items[start]) < 0.005F)
        start++;
    while (fabsf(samples.items[samples.count - 1]) < 0.005F)
        samples.count--;
    samples.count -= start;
    memmove(samples.items, samples.items + start, samples.count * sizeof *samples.items);
    return samples;
}
