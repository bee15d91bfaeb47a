/* Mixes a stream's channels into one, and remembers how loud each was until that time has been reported. */
#ifndef STENO_ENGINE_BALANCE_H
#define STENO_ENGINE_BALANCE_H

#include "engine/tape.h"

/* All zeros but for the first two is at the stream's start. Free `sums.items`. */
typedef struct steno_balance {
    int channels, sample_rate;
    int64_t frames;          /* mixed so far */
    int64_t first_bin;       /* of those held; a bin is 10 ms */
    STENO_ARRAY(float) sums; /* [bins, channels]: of the samples' magnitudes */
} steno_balance;

/* `count` interleaved frames become as many samples. False if memory ran out. */
bool steno_balance_mix(steno_balance *balance, const float *frames, size_t count, float *mixed);
/* As `steno_segment.loudest_channel`. */
int steno_balance_loudest(const steno_balance *balance, steno_span span);
/* Says that no span will start before `position`. */
void steno_balance_forget(steno_balance *balance, int64_t position);

#endif
