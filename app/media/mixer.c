#include "media/mixer.h"

#include "base/compiler.h"

#include <math.h>

/* Polarity is decided for about this many seconds at a time, before they are mixed. */
static const double step_length = 0.25;
/* The share of the past in a step's statistics: more is steadier, and slower to follow a splice. */
static const double memory = 0.4;
/* A channel is turned over below this correlation, and back above zero. Unrelated channels stay within it. */
static const double opposed = -0.2;
/* Samples over which a turn is spread, so that it does not click. */
enum { TURN_LENGTH = 128 };

static void update_polarity(media_polarity *polarity, const float *mix, const float *channel, size_t count)
{
    double sum = 0, mix_sum = 0, squares = 0, mix_squares = 0, products = 0;
    for (size_t i = 0; i < count; i++) {
        const double sample = channel[i], mixed = mix[i];
        sum += sample;
        mix_sum += mixed;
        squares += sample * sample;
        mix_squares += mixed * mixed;
        products += sample * mixed;
    }
    /* Without the means: a constant offset that both share says nothing about the speech. */
    const double size = (double)count;
    polarity->covariance = memory * polarity->covariance + products - sum * mix_sum / size;
    polarity->variance = memory * polarity->variance + fmax(squares - sum * sum / size, 0);
    polarity->mix_variance =
        memory * polarity->mix_variance + fmax(mix_squares - mix_sum * mix_sum / size, 0);

    const double limit = opposed * sqrt(polarity->variance * polarity->mix_variance);
    polarity->is_inverted = polarity->covariance < (polarity->is_inverted ? 0 : limit);
}

static void add_channel(media_mixer *mixer, int index, float *mix, const float *channel, size_t count)
{
    media_polarity *polarity = &mixer->polarities[index];
    const bool was_inverted = polarity->is_inverted;
    update_polarity(polarity, mix, channel, count);

    const float weight = (index == mixer->centre ? 2.0F : 1.0F) * (polarity->is_inverted ? -1.0F : 1.0F);
    const bool turns = mixer->has_started && polarity->is_inverted != was_inverted;
    const size_t turn = turns ? STENO_MIN(count, (size_t)TURN_LENGTH) : 0;
    for (size_t i = 0; i < turn; i++)
        mix[i] += channel[i] * weight * (2 * (float)i / (float)turn - 1);
    for (size_t i = turn; i < count; i++)
        mix[i] += channel[i] * weight;
}

void media_mix(media_mixer *mixer, float *mix, const float *const *channels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mix[i] = channels[0][i];
    const size_t steps = (size_t)ceil((double)count / (step_length * mixer->sample_rate));
    for (size_t step = 0; step < steps; step++) {
        const size_t first = count * step / steps, end = count * (step + 1) / steps;
        for (int index = 1; index < mixer->channels; index++)
            add_channel(mixer, index, mix + first, channels[index] + first, end - first);
        mixer->has_started = true;
    }
    const float total = (float)(mixer->channels + (mixer->centre > 0 && mixer->centre < mixer->channels));
    for (size_t i = 0; i < count; i++)
        mix[i] /= total;
}
