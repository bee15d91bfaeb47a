/* Laying frames end to end so that counting samples gives a player's time, whatever the timestamps do. */
#ifndef STENO_APP_MEDIA_TIMELINE_H
#define STENO_APP_MEDIA_TIMELINE_H

#include "media/decoder.h"

/* Positions and lengths are in samples. */
typedef struct media_timeline {
    const media_decoder *decoder;
    int64_t end;                    /* of the frames so far */
    double shift;                   /* from timestamps to positions; it changes when their clock restarts */
    int64_t heard, filled, dropped; /* totals, which bound what timestamps may add or take away */
    bool is_unsure;                 /* `end` rests on a frame that was not decoded */
} media_timeline;

typedef struct media_placement {
    int64_t start;       /* after the last frame's end: fill in silence; before it: drop the overlap */
    bool is_gap_refused; /* the timestamps jumped too far to be followed */
} media_placement;

media_placement media_timeline_place(media_timeline *timeline, const media_frame *frame);

#endif
