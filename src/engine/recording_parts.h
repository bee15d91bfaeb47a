/* What the files of a recording ask of each other. `place` is as for the timeline. */
#ifndef STENO_ENGINE_RECORDING_PARTS_H
#define STENO_ENGINE_RECORDING_PARTS_H

#include "engine/recording.h"

/* Takes over `window`, which is NULL if memory ran out. */
steno_status steno_recording_add_window(steno_recording *recording, steno_entry **place,
                                        steno_pending *window, steno_error *error);
steno_status steno_recording_add_mark(steno_recording *recording, steno_entry **place, steno_event_type type,
                                      int64_t position, steno_error *error);
/* Of a window that is on the timeline and not out. */
steno_status steno_recording_submit(steno_recording *recording, steno_pending *window, int language,
                                    steno_error *error);
/* Adds to the text that sequential windows follow, or if that is spoiled forgets it all. */
steno_status steno_recording_remember(steno_recording *recording, const steno_tokens *said, bool is_spoiled,
                                      steno_error *error);

/* Makes and submits all the windows that it can. */
steno_status steno_recording_cut(steno_recording *recording, steno_error *error);

/* STENO_AGAIN while a file's windows have to wait for the vote on its language. */
steno_status steno_recording_settle_language(steno_recording *recording, steno_error *error);
/* Takes note of the language of a window that is back. False if it was outvoted. */
bool steno_recording_accepts_language(steno_recording *recording, steno_pending *window);

#endif
