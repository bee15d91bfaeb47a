/* The kinds of raw audio that clients send. */
#ifndef STENO_APP_SERVER_REALTIME_PCM_H
#define STENO_APP_SERVER_REALTIME_PCM_H

#include <stddef.h>

enum { PCM_LOWEST_RATE = 8000, PCM_HIGHEST_RATE = 96000 };

typedef enum pcm_encoding {
    PCM_LINEAR, /* signed, little-endian */
    PCM_MU_LAW,
    PCM_A_LAW,
} pcm_encoding;

typedef struct pcm_format {
    pcm_encoding encoding;
    int width; /* of a sample, in bytes: 1 for G.711, else up to 4 */
    int channels, rate;
} pcm_format;

size_t pcm_frame_size(const pcm_format *format);
/* `count` frames, of a sample for each channel. */
void pcm_decode(float *samples, const pcm_format *format, const char *frames, size_t count);

#endif
