#include "server/realtime/pcm.h"

#include <stdint.h>

/* In G.711 a byte is a sign, 3 bits of exponent and 4 of mantissa, with some bits inverted. */
static float expand_mu_law(unsigned byte)
{
    const unsigned code = ~byte, bias = 0x84;
    const float size = (float)(((((code & 15) << 3) + bias) << (code >> 4 & 7)) - bias) * 0x1p-15F;
    return code & 0x80 ? -size : size;
}

static float expand_a_law(unsigned byte)
{
    const unsigned code = byte ^ 0x55, exponent = code >> 4 & 7, mantissa = ((code & 15) << 4) + 8;
    const float size = (float)(exponent == 0 ? mantissa : (mantissa + 0x100) << (exponent - 1)) * 0x1p-15F;
    return code & 0x80 ? size : -size;
}

static float decode_sample(const pcm_format *format, const unsigned char *bytes)
{
    if (format->encoding != PCM_LINEAR)
        return format->encoding == PCM_MU_LAW ? expand_mu_law(*bytes) : expand_a_law(*bytes);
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
