/* Opening an input with libavformat, so that it reaches nothing else, and choosing its audio track. */
#ifndef STENO_APP_MEDIA_CONTAINER_H
#define STENO_APP_MEDIA_CONTAINER_H

#include "media/source.h"

#include <libavformat/avformat.h>

/* All zeros is closed. */
typedef struct media_container {
    AVIOContext *io;
    AVFormatContext *format;
    AVStream *track; /* the only stream that is not discarded */
} media_container;

/* Close it after a failure too. */
steno_status media_container_open(media_container *container, media_source *source, steno_error *error);
void media_container_close(media_container *container);

/* `names` are FFmpeg's for its demuxers, with commas between. */
bool media_container_is(const media_container *container, const char *names);
/* When the track ends by the file's own word, in seconds from `origin`; NaN if it does not say. */
double media_container_stated_end(const media_container *container, double origin);

#endif
