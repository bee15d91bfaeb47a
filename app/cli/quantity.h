/* Numbers, times and sizes as people type and read them. A parser takes the whole text or returns false. */
#ifndef STENO_CLI_QUANTITY_H
#define STENO_CLI_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Digits with at most one decimal point: no sign, exponent or space. */
bool quantity_parse_number(const char *text, double *number);
/* Seconds ("90", "1.5"), "m:ss" or "h:mm:ss", each with an optional fraction. */
bool quantity_parse_time(const char *text, double *seconds);
/* A number and a unit in any case: K, M, G or T, alone or with "B" or "iB". All are powers of 1024. */
bool quantity_parse_size(const char *text, uint64_t *bytes);

typedef struct quantity_text {
    char text[32];
} quantity_text;

/* "0:07", "12:34" or "1:02:03". */
quantity_text quantity_time(double seconds);
/* "512 B", "151 MB" or "3.1 GB", in powers of 1000 as Hugging Face shows them. */
quantity_text quantity_size(uint64_t bytes);

#endif
