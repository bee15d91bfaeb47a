#include "server/realtime/pcm.h"

#include "media/g711.h"

#include <stdint.h>

static float decode_sample(const pcm_format *format, const unsigned char *bytes)
{
    if (format->encoding != PCM_LINEAR)
        return format->encoding == PCM_MU_LAW ? g711_expand_mu_law(*bytes) : g711_expand_a_law(*bytes);
    uint32_t bits = 0;
    for (int i = 0; i < format->width; i++)
        bits = bits >> 8 | (uint32_t)bytes[i] << 24;
    return (float)((double)(bits ^ 0x80000000U) * 0x1p-31 - 1);
}

size_t pcm_frame_size(const pcm_format *format)
{
    return (size_t)format->width * (size_t)format->channels;
}

void pcm_decode(float *samples, const pcm_format *format, const char *frames, size_t count)
{
    for (size_t i = 0; i < count * (size_t)format->channels; i++)
        samples[i] = decode_sample(format, (const unsigned char *)frames + i * (size_t)format->width);
}
