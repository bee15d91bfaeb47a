/* Reading a whole input through media.h, and a signal in which any shift shows. */
#ifndef STENO_TESTS_APP_MEDIA_SOUND_H
#define STENO_TESTS_APP_MEDIA_SOUND_H

#include "base/memory.h"
#include "media/media.h"
#include "support/support.h"

typedef enum sound_way { AS_FILE, AS_PIPE, AS_MEMORY, SOUND_WAYS } sound_way;

typedef struct sound {
    media_info info;
    const float *samples; /* interleaved */
    size_t count;         /* a channel */
    steno_warning warnings[32];
    size_t warning_count;
} sound;

/* Names are in the temporary folder, unless they start with a slash. What is returned lives until the
 * program ends. */
steno_status sound_try(sound *read, const char *name, sound_way way, media_options options,
                       steno_error *error);
sound sound_read(const char *name, sound_way way, media_options options);
/* Runs a shell command in the temporary folder, where `ff` is a quiet ffmpeg. */
void sound_shell(const char *format, ...) STENO_PRINTF(1, 2);

/* Two sweeps, below 1.5 kHz, from -0.5 to 0.5. */
double sound_signal(double time);
/* How far the mono samples between two times on a player's clock are from `gain` times the signal that
 * starts at `delay`: the root mean square of the difference, over the signal's. */
double sound_error(const sound *read, double from, double to, double delay, double gain);

#endif
