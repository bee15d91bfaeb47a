/* Reading the sound of an audio or video file, a block at a time and in bounded memory.
 *
 * The build chooses the reader behind this header: FFmpeg's libraries, or steno's own for WAV alone.
 * One thread at a time may use a reader; any number of readers may be open. Every error's sentence names
 * the input. Warnings' sentences do not. */
#ifndef STENO_APP_MEDIA_H
#define STENO_APP_MEDIA_H

#include "steno.h"

#include <stdio.h>

enum {
    MEDIA_MAX_CHANNELS = 64,
    MEDIA_MAX_BLOCK = 16384, /* samples a channel */
};

typedef struct media_reader media_reader;

/* All zeros reads the whole of the track that a player would take, as mono. */
typedef struct media_options {
    int track;           /* among the audio tracks, from 1 */
    double offset;       /* seconds to skip; one past the end is an error, at the latest of the first read */
    double duration;     /* seconds to read from there; 0: all */
    bool split_channels; /* keep the channels apart */
    /* Told of damage, from within `media_read`. Each code comes a bounded number of times. May be NULL. */
    void (*warn)(void *user, const steno_warning *warning);
    /* Polled before every read of the input, and after one that a signal interrupted; returning true ends
     * the call with STENO_ERROR_CANCELLED. May be NULL. */
    bool (*is_cancelled)(void *user);
    void *user;
} media_options;

typedef struct media_info {
    int sample_rate;   /* the file's own, within what `steno_stream_options` takes; it never changes */
    int channels;      /* of every block: 1 without `split_channels` */
    double start_time; /* of the first sample on a player's clock, for `steno_stream_options.start_time` */
    double duration;   /* of what will be read, by the file's word: for progress only; NaN if unknown */
} media_info;

typedef struct media_block {
    const float *channels[MEDIA_MAX_CHANNELS]; /* finite samples, valid until the next call on the reader */
    size_t count;                              /* up to MEDIA_MAX_BLOCK; 0 at the end, and ever after */
} media_block;

/* NULL options are all zeros. `path` is taken literally, also "-", and may be a named pipe. */
steno_status media_open(media_reader **reader, const char *path, const media_options *options,
                        steno_error *error);
/* From where a binary stream stands, such as standard input or a temporary file. It remains the caller's,
 * and need not be seekable. `name` is for sentences: the contents alone tell the format. */
steno_status media_open_file(media_reader **reader, FILE *file, const char *name,
                             const media_options *options, steno_error *error);
/* `bytes` must outlive the reader. */
steno_status media_open_memory(media_reader **reader, const void *bytes, size_t size, const char *name,
                               const media_options *options, steno_error *error);
void media_close(media_reader *reader);

/* Valid for as long as the reader. */
const media_info *media_get_info(const media_reader *reader);
/* Damage is a warning, not a failure: what can be read is given, with silence in place of the rest. */
steno_status media_read(media_reader *reader, media_block *block, steno_error *error);

/* Whether a file in a folder is audio or video, by its ending, in any case. */
bool media_has_known_ending(const char *path);

#endif
