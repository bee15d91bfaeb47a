#include "text/utf8.h"

/* How many bytes at the start could begin one character (table 3-7 of the Unicode standard): at least 1.
 * Replacing each such run that stops short is what Python and browsers do. */
static size_t measure_character(const unsigned char *bytes, size_t size, bool *whole)
{
    const unsigned lead = bytes[0];
    const size_t length = lead < 0x80   ? 1
                          : lead < 0xC2 ? 0
                          : lead < 0xE0 ? 2
                          : lead < 0xF0 ? 3
                          : lead < 0xF5 ? 4
                                        : 0;
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80; /* no overlong forms */
    unsigned high = lead == 0xED   ? 0x9F
                    : lead == 0xF4 ? 0x8F
                                   : 0xBF; /* no surrogates, nothing past U+10FFFF */
    size_t count = 1;
    for (; count < length && count < size && bytes[count] >= low && bytes[count] <= high; count++) {
        low = 0x80;
        high = 0xBF;
    }
    *whole = count == length;
    return count;
}

void steno_utf8_append_valid(steno_string *string, const char *bytes, size_t size)
{
    steno_string_append(string, "", 0);
    for (size_t at = 0; at < size;) {
        bool whole;
        const size_t count = measure_character((const unsigned char *)bytes + at, size - at, &whole);
        if (!whole)
            steno_string_append(string, "\xEF\xBF\xBD", 3);
        else if (bytes[at] != '\0')
            steno_string_append(string, bytes + at, count);
        at += count;
    }
}
