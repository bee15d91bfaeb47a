#include "cli/quantity.h"

#include "base/compiler.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* Moves `*text` past a decimal number. Whatever else `strtod` would take ("0x1", "1e9") is refused. */
static bool take_number(const char **text, double *number)
{
    const size_t length = strspn(*text, DIGITS ".");
    char *end;
    *number = strtod(*text, &end);
    const bool whole = length > 0 && end == *text + length;
    *text += length;
    return whole && isfinite(*number);
}

bool quantity_parse_number(const char *text, double *number)
{
    return take_number(&text, number) && *text == '\0';
}

bool quantity_parse_time(const char *text, double *seconds)
{
    *seconds = 0;
    for (int field = 0; field < 3; field++) {
        const size_t digits = strspn(text, DIGITS);
        const bool last = text[digits] != ':';
        double number;
        if (!take_number(&text, &number) || (field > 0 && (digits != 2 || number >= 60)))
            return false;
        *seconds = *seconds * 60 + number;
        if (last)
            return *text == '\0';
        text++;
    }
    return false;
}

bool quantity_parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "kmgt";
    double number;
    if (!take_number(&text, &number))
        return false;
    const char *unit = *text ? strchr(units, tolower((unsigned char)*text++)) : NULL;
    if (tolower((unsigned char)text[0]) == 'i')
        text++;
    if (tolower((unsigned char)text[0]) == 'b')
        text++;
    if (!unit || *text)
        return false;
    number = ldexp(number, 10 * (int)(unit - units + 1));
    if (number < 1 || number >= 0x1p63)
        return false;
    *bytes = (uint64_t)number;
    return true;
}

quantity_text quantity_time(double seconds)
{
    const int whole = (int)fmin(fmax(round(seconds), 0), 1e9);
    quantity_text time;
    if (whole < 3600)
        snprintf(time.text, sizeof time.text, "%d:%02d", whole / 60, whole % 60);
    else
        snprintf(time.text, sizeof time.text, "%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
    return time;
}

quantity_text quantity_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    double number = (double)bytes;
    size_t unit = 0;
    for (; number >= 999.5 && unit + 1 < STENO_COUNT(units); unit++)
        number /= 1000;
    quantity_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0 && number < 9.95, number, units[unit]);
    return size;
}
