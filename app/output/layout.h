/* Dividing pieces into cues and lines, at the least cost to the reader. */
#ifndef STENO_APP_OUTPUT_LAYOUT_H
#define STENO_APP_OUTPUT_LAYOUT_H

#include "output/pieces.h"

/* They bound the work, whatever the options. */
enum { OUTPUT_MAX_CUE_PIECES = 128, OUTPUT_MAX_RUN_PIECES = 4 * OUTPUT_MAX_CUE_PIECES };

typedef struct output_cue_limits {
    int line_width, line_count;
    int label_width;  /* taken from the first line */
    int64_t duration; /* milliseconds */
} output_cue_limits;

/* Each writes to `ends` the index past each part, and gives the number of parts. */

/* A run of up to OUTPUT_MAX_RUN_PIECES pieces, into cues. */
size_t output_divide_cues(size_t *ends, const output_piece *pieces, size_t count,
                          const output_cue_limits *limits);
/* One of those cues, into as few lines as will hold it. */
size_t output_divide_lines(size_t *ends, const output_piece *pieces, size_t count,
                           const output_cue_limits *limits);

#endif
