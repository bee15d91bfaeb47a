/* Channels to mono, so that no wiring cancels the speech. */
#ifndef STENO_APP_MEDIA_MIXER_H
#define STENO_APP_MEDIA_MIXER_H

#include "media/media.h"

/* How a channel has lately compared with the mix of those before it. */
typedef struct media_polarity {
    double covariance, variance, mix_variance;
    bool is_inverted;
} media_polarity;

typedef struct media_mixer {
    int sample_rate, channels;
    int centre; /* or -1 */
    bool has_started;
    media_polarity polarities[MEDIA_MAX_CHANNELS];
} media_mixer;

/* The mean of the channels, with the centre counted twice, and with a channel turned over for as long as it
 * opposes the others. `mix` may be the first channel. */
void media_mix(media_mixer *mixer, float *mix, const float *const *channels, size_t count);

#endif
