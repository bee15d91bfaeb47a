#include "script.h"

#include <math.h>
#include <string.h>

static steno_arena kept;

void script_open(script *play, output_options options)
{
    *play = (script){0};
    options.string = &play->written;
    assert_ok(output_open(&play->writer, &options, &error));
}

void script_say(script *play, int channel, const char *text)
{
    static const int32_t tokens[] = {400, 370};
    steno_word words[256];
    steno_string joined = {0};
    steno_segment segment = {play->time, .language = "en", tokens, 2, words, 0, -0.2F, NAN};
    while (*text) {
        text += *text == '|';
        const size_t size = 1 + strcspn(text + 1, " |~");
        words[segment.word_count++] =
            (steno_word){steno_arena_copy(&kept, text, size), play->time, play->time + 0.25, 0.81F};
        steno_string_append(&joined, text, size);
        segment.end = play->time += 0.25;
        for (text += size; *text == '~'; text++)
            play->time += 0.25;
    }
    segment.text = joined.items;
    assert_ok(output_segment(play->writer, channel, &segment, &error));
    steno_string_free(&joined);
}

void script_progress(script *play, int channel, double position)
{
    const steno_progress progress = {
        .position = position, .duration = position, .speech_duration = NAN, .language = "en"};
    const steno_event event = {STENO_EVENT_PROGRESS, .progress = &progress};
    assert_ok(output_event(play->writer, channel, &event, &error));
}

const char *script_finish(script *play, const steno_error *failure)
{
    assert_ok(output_finish(play->writer, failure, &error));
    output_close(play->writer);
    const char *written = steno_arena_copy(&kept, play->written.items, play->written.count);
    steno_string_free(&play->written);
    return written;
}
