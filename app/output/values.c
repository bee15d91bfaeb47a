#include "output/values.h"

#include "output/printable.h"

#include <math.h>
#include <stdlib.h>

void output_append_valid(steno_string *string, const char *text)
{
    steno_string_append(string, "", 0);
    while (*text)
        output_append_character(string, output_next_character(&text));
}

json_t *value_string(const char *text)
{
    if (!text)
        return json_null();
    steno_string valid = {0};
    output_append_valid(&valid, text);
    json_t *value = valid.failed ? NULL : json_stringn_nocheck(valid.items, valid.count);
    steno_string_free(&valid);
    return value;
}

static json_t *make_rounded(double number, double steps)
{
    const double rounded = round(number * steps) / steps + 0.0; /* the sum drops the sign of a zero */
    return isfinite(rounded) ? json_real(rounded) : json_null();
}

json_t *value_time(double seconds)
{
    return make_rounded(seconds, 1e3);
}

json_t *value_score(float score)
{
    return make_rounded(score, 1e6);
}

void value_append(steno_string *out, json_t *value, size_t flags)
{
    char *dump = value ? json_dumps(value, flags | JSON_REAL_PRECISION(15)) : NULL;
    out->failed = out->failed || !dump;
    /* JSON allows more in a string than terminals and readers of lines do. */
    for (const char *at = dump; at && *at;) {
        const int32_t character = output_next_character(&at);
        if (output_is_control(character))
            steno_string_format(out, "\\u%04X", (unsigned)character);
        else
            output_append_character(out, character);
    }
    free(dump);
    json_decref(value);
}

json_t *value_tokens(const int32_t *ids, size_t count)
{
    json_t *tokens = json_array();
    for (size_t i = 0; i < count; i++)
        tokens = steno_json_with_item(tokens, json_integer(ids[i]));
    return tokens;
}

json_t *value_warning(const steno_warning *warning)
{
    return json_pack("{so so so so}", "code", value_string(warning->code), "message",
                     value_string(warning->message), "start", value_time(warning->start), "end",
                     value_time(warning->end));
}
