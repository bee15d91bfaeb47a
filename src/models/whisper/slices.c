#include "models/whisper/slices.h"

static double time_of(const whisper_shape *shape, int32_t timestamp)
{
    return (timestamp - shape->special.first_timestamp) * WHISPER_SECONDS_PER_POSITION;
}

static void add_slice(whisper_slices *slices, const whisper_shape *shape, const whisper_beam *beam,
                      whisper_slice slice)
{
    slices->items[slices->count++] = slice;
    for (int i = slice.first; i < slice.end; i++) {
        if (beam->tokens[i] >= shape->special.end_of_text)
            continue;
        slices->text[slices->text_count] = beam->tokens[i];
        slices->text_logprobs[slices->text_count++] = beam->token_logprobs[i];
    }
}

static void add_timed_slice(whisper_slices *slices, const whisper_shape *shape, const whisper_beam *beam,
                            int end)
{
    const int first = slices->count > 0 ? slices->items[slices->count - 1].end : 0;
    add_slice(slices, shape, beam,
              (whisper_slice){first, end, time_of(shape, beam->tokens[first]),
                              time_of(shape, beam->tokens[end - 1])});
}

/* With no pair of timestamps, the window is one segment, up to its last timestamp if that says anything. */
static void add_whole_window(whisper_slices *slices, const whisper_shape *shape, const whisper_beam *beam,
                             double window_seconds)
{
    double end_time = 0;
    for (int i = 0; i < beam->length; i++)
        if (beam->tokens[i] >= shape->special.first_timestamp)
            end_time = time_of(shape, beam->tokens[i]);
    add_slice(slices, shape, beam,
              (whisper_slice){0, beam->length, 0, end_time > 0 ? end_time : window_seconds});
}

void steno_whisper_slice(whisper_slices *slices, const whisper_shape *shape, const whisper_beam *beam,
                         double window_seconds)
{
    const int32_t zero = shape->special.first_timestamp;
    const int32_t *tokens = beam->tokens;
    const int length = beam->length;
    slices->count = slices->text_count = 0;
    slices->ends_in_timestamp = length > 1 && tokens[length - 2] < zero && tokens[length - 1] >= zero;
    for (int i = 1; i < length; i++)
        if (tokens[i - 1] >= zero && tokens[i] >= zero)
            add_timed_slice(slices, shape, beam, i);
    slices->is_cut_short = slices->count > 0 && !slices->ends_in_timestamp;
    if (slices->count == 0)
        add_whole_window(slices, shape, beam, window_seconds);
    else if (slices->ends_in_timestamp)
        add_timed_slice(slices, shape, beam, length);
}
