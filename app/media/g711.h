/* G.711, the telephone's samples: a sign, three bits of exponent and four of mantissa, with some bits
 * inverted. Each gives the 16-bit value, scaled to lie within -1 to 1. */
#ifndef STENO_APP_MEDIA_G711_H
#define STENO_APP_MEDIA_G711_H

static inline float g711_expand_a_law(unsigned byte)
{
    const unsigned code = byte ^ 0x55, exponent = code >> 4 & 7, mantissa = (code & 15) * 16 + 8;
    const int magnitude = (int)(exponent ? (mantissa + 256) << (exponent - 1) : mantissa);
    return (float)(code & 0x80 ? magnitude : -magnitude) * 0x1p-15F;
}

static inline float g711_expand_mu_law(unsigned byte)
{
    const unsigned code = byte ^ 0xFF;
    const int magnitude = (int)(((code & 15) * 8 + 132) << (code >> 4 & 7)) - 132;
    return (float)(code & 0x80 ? -magnitude : magnitude) * 0x1p-15F;
}

#endif
