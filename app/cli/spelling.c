#include "cli/spelling.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

enum { SHORTEST_PART = 3, LONGEST_WORD = 32 };

enum { UNLIKE, ONE_HAS_THE_OTHER, ONE_ENDS_THE_OTHER, IS_CUT_SHORT, TWO_SLIPS, ONE_SLIP };

/* Letters that are added, dropped, changed, or swapped with the next. */
static size_t count_slips(const char *a, const char *b)
{
    const size_t rows = strlen(a), columns = strlen(b);
    size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t fewest = i + j;
            if (i > 0 && j > 0)
                fewest = STENO_MIN(slips[i - 1][j - 1] + (a[i - 1] != b[j - 1]),
                                   STENO_MIN(slips[i - 1][j], slips[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                fewest = STENO_MIN(fewest, slips[i - 2][j - 2] + 1);
            slips[i][j] = fewest;
        }
    }
    return slips[rows][columns];
}

static int likeness_of(const char *typed, const char *name)
{
    const size_t length = strlen(typed), slips = count_slips(typed, name);
    if (slips <= 1)
        return ONE_SLIP;
    if (slips == 2 && length > 5)
        return TWO_SLIPS;
    if (strncmp(name, typed, length) == 0)
        return IS_CUT_SHORT;
    if (steno_ends_with(typed, name) || steno_ends_with(name, typed))
        return ONE_ENDS_THE_OTHER;
    return strstr(typed, name) || strstr(name, typed) ? ONE_HAS_THE_OTHER : UNLIKE;
}

void spelling_consider(spelling_guess *guess, const char *name)
{
    if (guess->length < SHORTEST_PART || guess->length > LONGEST_WORD || strlen(name) > LONGEST_WORD)
        return;
    char typed[LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i < guess->length; i++)
        typed[i] = (char)(guess->typed[i] == '_' ? '-' : tolower((unsigned char)guess->typed[i]));
    const int likeness = likeness_of(typed, name);
    if (likeness > guess->likeness) {
        guess->best = name;
        guess->likeness = likeness;
    }
}
