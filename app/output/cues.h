/* One channel's segments into cues, as they come. They do not depend on when progress was reported. */
#ifndef STENO_APP_OUTPUT_CUES_H
#define STENO_APP_OUTPUT_CUES_H

#include "output/layout.h"
#include "output/records.h"

typedef STENO_ARRAY(output_record) output_record_list;

typedef struct output_cue_maker {
    output_cue_limits limits;
    int channel;
    output_piece_list pieces; /* that are in no cue yet */
    int64_t end;              /* of the last cue */
} output_cue_maker;

void output_cues_init(output_cue_maker *maker, const output_options *options, int channel);
void output_cues_free(output_cue_maker *maker);

/* Appends the cues that later words can no longer change. No word will start before `position`, and the
 * audio lasts at least until then; with `is_last` none will come at all. False if memory ran out. */
bool output_cues_take(output_cue_maker *maker, output_record_list *cues, int64_t position, bool is_last);

#endif
