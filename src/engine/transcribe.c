/* A recording in memory, through a stream, into one result. */
#include "base/error.h"
#include "engine/options.h"
#include "engine/timeline.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLES_PER_WRITE = 1 << 16 };

typedef struct collection {
    steno_transcript transcript;
    steno_string text;
    STENO_ARRAY(const steno_segment *) segments;
    STENO_ARRAY(const steno_warning *) warnings;
    steno_arena arena;
    bool has_ended;
} collection;

static bool keep_segment(collection *kept, const steno_segment *segment)
{
    steno_segment *copy = steno_arena_alloc(&kept->arena, 1, sizeof *copy);
    void *block =
        copy ? steno_arena_alloc(&kept->arena, steno_segment_copy(copy, segment, 0, NULL), 1) : NULL;
    if (!block)
        return false;
    steno_segment_copy(copy, segment, 0, block);
    steno_string_format(&kept->text, "%s",
                        segment->text + (kept->text.count == 0 && segment->text[0] == ' '));
    return STENO_ARRAY_PUSH(&kept->segments, copy) && !kept->text.failed;
}

static bool keep_warning(collection *kept, const steno_warning *warning)
{
    steno_warning *copy = steno_arena_alloc(&kept->arena, 1, sizeof *copy);
    void *block = copy ? steno_arena_alloc(&kept->arena, steno_warning_copy(copy, warning, NULL), 1) : NULL;
    if (!block)
        return false;
    steno_warning_copy(copy, warning, block);
    return STENO_ARRAY_PUSH(&kept->warnings, copy);
}

static steno_status keep_next_event(collection *kept, steno_stream *stream, steno_error *error)
{
    const steno_event *event;
    STENO_TRY(steno_stream_next(stream, &event, -1, error));
    if ((event->segment && !keep_segment(kept, event->segment)) ||
        (event->warning && !keep_warning(kept, event->warning)))
        return STENO_FAIL_MEMORY(error);
    kept->has_ended = event->type == STENO_EVENT_END;
    const char *found = kept->has_ended ? event->progress->language : NULL;
    const char *language = found ? steno_arena_copy(&kept->arena, found, strlen(found)) : NULL;
    if (found && !language)
        return STENO_FAIL_MEMORY(error);
    kept->transcript = (steno_transcript){
        .text = kept->text.items ? kept->text.items : "",
        .language = language,
        .duration = event->progress->duration,
        .speech_duration = event->progress->speech_duration,
        .segments = kept->segments.items,
        .segment_count = kept->segments.count,
        .warnings = kept->warnings.items,
        .warning_count = kept->warnings.count,
    };
    return STENO_OK;
}

static steno_status run(collection *kept, steno_stream *stream, const float *samples, size_t count,
                        size_t channels, steno_error *error)
{
    while (count > 0) {
        const size_t part = STENO_MIN(count, SAMPLES_PER_WRITE);
        const steno_status status = steno_stream_write(stream, samples, part, error);
        if (status == STENO_AGAIN) {
            STENO_TRY(keep_next_event(kept, stream, error));
            continue;
        }
        STENO_TRY(status);
        samples += part * channels;
        count -= part;
    }
    STENO_TRY(steno_stream_finish(stream, error));
    while (!kept->has_ended)
        STENO_TRY(keep_next_event(kept, stream, error));
    return STENO_OK;
}

steno_status steno_transcribe(steno_transcript **transcript, steno_model *model, const float *samples,
                              size_t count, const steno_stream_options *options, steno_error *error)
{
    *transcript = NULL;
    steno_stream_options complete;
    STENO_TRY(steno_stream_options_read(&complete, options, error));
    collection *kept = calloc(1, sizeof *kept);
    if (!kept)
        return STENO_FAIL_MEMORY(error);
    steno_stream *stream;
    steno_status status = steno_stream_open(&stream, model, options, error);
    if (status == STENO_OK)
        status = run(kept, stream, samples, count, (size_t)complete.channels, error);
    steno_stream_close(stream);
    if (status == STENO_OK)
        *transcript = &kept->transcript;
    else
        steno_transcript_free(&kept->transcript);
    return status;
}

void steno_transcript_free(steno_transcript *transcript)
{
    collection *kept = (collection *)transcript;
    if (!kept)
        return;
    steno_string_free(&kept->text);
    free(kept->segments.items);
    free(kept->warnings.items);
    steno_arena_free(&kept->arena);
    free(kept);
}
