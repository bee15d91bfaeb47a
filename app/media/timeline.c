#include "media/timeline.h"

#include <math.h>

/* Timestamps jitter, and a cut in the sound is worse than this many seconds of error. */
static const double jitter = 0.1;
/* Timestamps that fall behind by more than this many seconds at once have restarted. */
static const double longest_overlap = 0.25;

/* A small file can claim any gap, so silence is rationed: three hours, and ten times the sound. */
static bool can_fill(const media_timeline *timeline, double gap)
{
    const double rate = timeline->decoder->sample_rate;
    return gap <= timeline->decoder->longest_gap * rate &&
           (double)timeline->filled + gap <= 3 * 3600 * rate + 10 * (double)timeline->heard;
}

/* A sound card's clock runs fast by far less than 1 %. Beyond that the timestamps are wrong. */
static bool can_drop(const media_timeline *timeline, double overlap)
{
    return overlap <= longest_overlap * timeline->decoder->sample_rate &&
           (timeline->is_unsure || (double)timeline->dropped + overlap <= 0.01 * (double)timeline->heard);
}

media_placement media_timeline_place(media_timeline *timeline, const media_frame *frame)
{
    const double rate = timeline->decoder->sample_rate;
    const double jump = round(frame->time * rate + timeline->shift) - (double)timeline->end;
    const bool is_exact = timeline->is_unsure || timeline->heard == 0;
    media_placement placement = {.start = timeline->end};

    if (fabs(jump) > (is_exact ? 0 : jitter * rate)) { /* never without a timestamp */
        if (jump > 0 ? can_fill(timeline, jump) : can_drop(timeline, -jump)) {
            placement.start += (int64_t)jump;
            timeline->filled += jump > 0 ? (int64_t)jump : 0;
            timeline->dropped += jump < 0 && !timeline->is_unsure ? (int64_t)-jump : 0;
        } else {
            timeline->shift -= jump;
            placement.is_gap_refused = jump > 0;
        }
    }
    timeline->end = placement.start + (int64_t)frame->count;
    timeline->heard += (int64_t)frame->count;
    timeline->is_unsure = !frame->samples;
    return placement;
}
