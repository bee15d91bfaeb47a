/* What a mistyped command or option was most likely meant to be. */
#ifndef STENO_CLI_SPELLING_H
#define STENO_CLI_SPELLING_H

#include <stddef.h>

/* Set `typed` and `length`, and leave the rest zero. */
typedef struct spelling_guess {
    const char *typed;
    size_t length;
    const char *best; /* NULL while no name is close */
    int likeness;
} spelling_guess;

/* Of two names that are equally close, the first is kept. */
void spelling_consider(spelling_guess *guess, const char *name);

#endif
