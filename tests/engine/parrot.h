/* A family that streams natively and has no weights. It makes a word of every few loud frames, spelled from
 * their samples, and has the faults that tests ask of it. */
#ifndef STENO_TESTS_ENGINE_PARROT_H
#define STENO_TESTS_ENGINE_PARROT_H

#include "models/fixtures.h"

#include <stdatomic.h>

enum { PARROT_FRAME = 1280, PARROT_MEMORY = 10 * 16000 };

typedef struct parrot_state {
    /* The test's part. Frames are counted from a reset. */
    int mark_delay;              /* quiet frames before a full stop and a tag; 0: it has no marks */
    int blank_from, blank_until; /* frames that give no tokens */
    bool locks_in_silence;       /* after a second of it, there are no more tokens until a reset */
    bool windows_are_blank;
    bool holds_files; /* the windows of files never finish, and there is room for only one window */
    /* Called by whichever thread makes a window's job, which fails if this does. May be NULL. */
    steno_status (*on_window)(steno_error *error);

    /* What its stream has been fed since the last reset, and in all. */
    float heard[PARROT_MEMORY];
    size_t heard_count;
    atomic_llong fed;
    atomic_int resets, windows, admissions;
} parrot_state;

/* Opening a model clears it. */
extern parrot_state parrot;

/* Every window says this. */
#define PARROT_RESCUE " rescued"

steno_model *parrot_open(int threads);

#endif
