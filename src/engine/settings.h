/* A stream's options, checked against its model. A hint that has no effect gets a warning; a demand that
 * cannot be met is refused. */
#ifndef STENO_ENGINE_SETTINGS_H
#define STENO_ENGINE_SETTINGS_H

#include "engine/model.h"
#include "engine/segmenter.h"
#include "engine/timeline.h"

typedef struct steno_settings {
    steno_style style;
    int language; /* or STENO_DETECT_LANGUAGE */
    bool language_per_window;
    bool has_vad, is_sequential;
    steno_cutting cutting;
    size_t max_history;     /* tokens */
    steno_tokens hints;     /* for every window */
    steno_tokens opening;   /* text that the first window follows */
    steno_phrases *phrases; /* the style's */
} steno_settings;

/* Warnings go to `timeline`. Free it even after a failure. */
steno_status steno_settings_read(steno_settings *settings, const steno_model *model,
                                 const steno_stream_options *options, steno_timeline *timeline,
                                 steno_error *error);
void steno_settings_free(steno_settings *settings);

#endif
