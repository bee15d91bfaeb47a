/* What turns an input's bytes into timed frames of samples. reader.c does the rest for every decoder. */
#ifndef STENO_APP_MEDIA_DECODER_H
#define STENO_APP_MEDIA_DECODER_H

#include "media/source.h"

enum { MEDIA_MIN_RATE = 1000, MEDIA_MAX_RATE = 768000 };

typedef struct media_frame {
    const float *samples; /* interleaved, until the next call; NULL if they were lost or skipped */
    size_t count;         /* a channel */
    double time;          /* on a player's clock; NaN: it follows the frame before */
    bool is_damaged;
    bool is_end; /* there is nothing more, and nothing in this frame */
} media_frame;

typedef struct media_decoder media_decoder;
struct media_decoder {
    int sample_rate, channels;
    int centre;            /* the channel that is meant for dialogue, or -1 */
    double duration;       /* stated or estimated; NaN if unknown */
    double least_duration; /* a file that gives less was cut off */
    double longest_gap;    /* a longer jump in the timestamps is a restart of their clock */

    /* With `skip` the samples are not wanted, so that they need not be decoded. */
    steno_status (*next)(media_decoder *decoder, bool skip, media_frame *frame, steno_error *error);
    /* Before the first `next`: goes to `time` or earlier, and gives the time at which it then stands. */
    double (*seek)(media_decoder *decoder, double time);
    void (*close)(media_decoder *decoder);
};

/* Each takes a source at its start. `*decoder` must be closed if it is set, even after a failure. */

/* Uncompressed WAV. Any other input gives STENO_OK and no decoder. */
steno_status media_wav_open(media_decoder **decoder, media_source *source, steno_error *error);
/* All else: ffmpeg.c, or wav_only.c, which refuses it by name. */
steno_status media_other_open(media_decoder **decoder, media_source *source, steno_error *error);

/* Refuses a rate or a number of channels outside the limits. */
steno_status media_check_shape(const media_source *source, int64_t sample_rate, int channels,
                               steno_error *error);
/* Of an MP4, M4A or QuickTime file. */
bool media_is_mp4(const media_source *source);

#endif
