#include "output/printable.h"

#include <string.h>
#include <utf8proc.h>

enum { REPLACEMENT = 0xFFFD, NEXT_LINE = 0x85, LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };

int32_t output_next_character(const char **text)
{
    utf8proc_ssize_t available = 1;
    while (available < 4 && (*text)[available])
        available++;
    utf8proc_int32_t character;
    const utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)*text, available, &character);
    *text += size > 0 ? size : 1;
    return size > 0 ? character : REPLACEMENT;
}

void output_append_character(steno_string *string, int32_t character)
{
    utf8proc_uint8_t bytes[4];
    steno_string_append(string, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

bool output_is_control(int32_t character)
{
    return utf8proc_category(character) == UTF8PROC_CATEGORY_CC || character == LINE_SEPARATOR ||
           character == PARAGRAPH_SEPARATOR;
}

int32_t output_printable(int32_t character)
{
    if (!output_is_control(character))
        return character;
    const bool is_blank =
        (character >= '\t' && character <= '\r') || character == NEXT_LINE || character >= LINE_SEPARATOR;
    return is_blank ? ' ' : REPLACEMENT;
}

void output_append_printable(steno_string *string, const char *text)
{
    steno_string_append(string, "", 0);
    while (*text)
        output_append_character(string, output_printable(output_next_character(&text)));
}

void output_append_json_string(steno_string *string, const char *text)
{
    static const char raw[] = "\"\\\n\r\t", escaped[] = "\"\\nrt";
    steno_string_append(string, "\"", 1);
    while (*text) {
        const char *known = strchr(raw, *text);
        const int32_t character = output_next_character(&text);
        if (known)
            steno_string_format(string, "\\%c", escaped[known - raw]);
        else if (output_is_control(character))
            steno_string_format(string, "\\u%04X", (unsigned)character);
        else
            output_append_character(string, character);
    }
    steno_string_append(string, "\"", 1);
}
