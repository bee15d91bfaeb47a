/* Reads the timestamps in a window's tokens. */
#ifndef STENO_MODELS_WHISPER_SLICES_H
#define STENO_MODELS_WHISPER_SLICES_H

#include "models/whisper/search.h"

/* Tokens `first` to `end - 1`, timestamps included, and their times in seconds. */
typedef struct whisper_slice {
    int first, end;
    double start_time, end_time;
} whisper_slice;

typedef struct whisper_slices {
    whisper_slice items[WHISPER_MAX_TOKENS / 2];
    int count;
    /* The model says that the window ends in mid-segment, at the last slice's end. */
    bool is_cut_short;
    bool ends_in_timestamp; /* a lone one: nothing is said after it */
    /* The slices' text tokens, joined. */
    int32_t text[WHISPER_MAX_TOKENS];
    float text_logprobs[WHISPER_MAX_TOKENS];
    int text_count;
} whisper_slices;

void steno_whisper_slice(whisper_slices *slices, const whisper_shape *shape, const whisper_beam *beam,
                         double window_seconds);

#endif
