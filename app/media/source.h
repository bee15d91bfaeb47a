/* The bytes of an input, from a file, a pipe or memory. */
#ifndef STENO_APP_MEDIA_SOURCE_H
#define STENO_APP_MEDIA_SOURCE_H

#include "media/media.h"

typedef struct media_source {
    const char *name;
    const media_options *options;
    /* Bytes that can be read again even from a pipe: the first of a file, or all of those in memory. */
    const uint8_t *head;
    size_t head_size;
    FILE *file; /* stands at `position`, or after the head if that is later */
    bool owns_file;
    int64_t origin;      /* of our first byte in `file` */
    int64_t size;        /* -1 for a pipe */
    int64_t position;    /* of the next byte */
    steno_error failure; /* once it is set, the input seems to have ended */
    uint8_t head_buffer[1 << 16];
} media_source;

/* With `name`, `options`, and `file` or the head filled in. Refuses an empty input. */
steno_status media_source_start(media_source *source, steno_error *error);
void media_source_close(media_source *source);

/* Less than `size` only at the end or on a failure. */
size_t media_source_read(media_source *source, void *bytes, size_t size);
/* A pipe goes forwards, and back only while nothing past its head has been read. */
bool media_source_seek(media_source *source, int64_t position);
/* Gives the failure, if there has been one. */
steno_status media_source_check(const media_source *source, steno_error *error);
/* Makes a pipe that stands at its start seekable, by copying all of it to a temporary file. */
steno_status media_source_spool(media_source *source, steno_error *error);

/* Whether the head has these characters at `offset`. */
bool media_source_has(const media_source *source, size_t offset, const char *magic);

#endif
