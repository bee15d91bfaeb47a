#include "output/records.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define LABEL "Speaker %d"
/* U+2060, which has no width. SRT and LRC have no escapes, so it is put into what would be markup. */
#define JOINER "\xE2\x81\xA0"

int64_t output_milliseconds(double seconds)
{
    return seconds > 0 ? llround(fmin(seconds, 1e12) * 1000) : 0;
}

int output_label_width(const output_options *options)
{
    const bool is_shown = options->channels > 1 && options->format != OUTPUT_VTT;
    return is_shown ? snprintf(NULL, 0, LABEL ": ", options->channels) : 0;
}

/* ---- Keeping text from being taken for markup: each gives what stands for `*at`, or NULL ----------- */

static bool is_entity(const char *at)
{
    const char *end = at + 1;
    while (*end == '#' || isalnum((unsigned char)*end))
        end++;
    return *end == ';';
}

static const char *escape_srt(const char *at)
{
    switch (*at) {
    case '<':
        return "<" JOINER;
    case '-':
        return at[1] == '-' && at[2] == '>' ? "-" JOINER : NULL;
    case '&':
        return is_entity(at) ? "&" JOINER : NULL;
    case '\\':
        return "\\" JOINER;
    case '{': /* players hide whatever stands in braces, so these become U+2774 and U+2775 */
        return "\xE2\x9D\xB4";
    case '}':
        return "\xE2\x9D\xB5";
    default:
        return NULL;
    }
}

static const char *escape_vtt(const char *at)
{
    return *at == '&' ? "&amp;" : *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : NULL;
}

static const char *escape_lrc(const char *at)
{
    return *at == '[' ? JOINER "[" JOINER : escape_srt(at);
}

static void append_escaped(steno_string *out, const char *text, const char *(*escape)(const char *at))
{
    for (const char *at = text; *at; at++) {
        const char *escaped = escape(at);
        steno_string_append(out, escaped ? escaped : at, escaped ? strlen(escaped) : 1);
    }
}

/* ---- Records --------------------------------------------------------------------------------------- */

void output_append_time(steno_string *out, long long time, char point)
{
    steno_string_format(out, "%02lld:%02lld:%02lld%c%03lld", time / 3600000, time / 60000 % 60,
                        time / 1000 % 60, point, time % 1000);
}

void output_append_span(steno_string *out, long long start, long long end, char point)
{
    output_append_time(out, start, point);
    steno_string_format(out, " --> ");
    output_append_time(out, end, point);
}

void output_append_lyric_time(steno_string *out, long long time)
{
    steno_string_format(out, "[%02lld:%02lld.%02lld]", time / 60000, time / 1000 % 60, time / 10 % 100);
}

static void append_label(steno_string *out, const output_options *options, int channel)
{
    if (options->channels <= 1)
        return;
    if (options->format == OUTPUT_VTT)
        steno_string_format(out, "<v " LABEL ">", channel + 1);
    else if (options->format == OUTPUT_TSV)
        steno_string_format(out, "%d\t", channel + 1);
    else
        steno_string_format(out, LABEL ": ", channel + 1);
}

void output_append_header(steno_string *out, const output_options *options)
{
    if (options->format == OUTPUT_VTT)
        steno_string_format(out, "WEBVTT\n\n");
    else if (options->format == OUTPUT_TSV)
        steno_string_format(out, "start\tend\t%stext\n", options->channels > 1 ? "channel\t" : "");
}

void output_append_record(steno_string *out, const output_options *options, const output_record *record,
                          size_t number)
{
    const long long start = record->start, end = record->end;
    const char *(*escape)(const char *at) = NULL;
    const char *ending = "\n";
    switch (options->format) {
    case OUTPUT_SRT:
        steno_string_format(out, "%zu\n", number);
        output_append_span(out, start, end, ',');
        steno_string_format(out, "\n");
        escape = escape_srt;
        ending = "\n\n";
        break;
    case OUTPUT_VTT:
        output_append_span(out, start, end, '.');
        steno_string_format(out, "\n");
        escape = escape_vtt;
        ending = "\n\n";
        break;
    case OUTPUT_LRC:
        output_append_lyric_time(out, start);
        escape = escape_lrc;
        break;
    case OUTPUT_TSV:
        steno_string_format(out, "%lld\t%lld\t", start, end);
        break;
    default:
        break;
    }
    append_label(out, options, record->channel);
    if (escape)
        append_escaped(out, record->text.items, escape);
    else
        steno_string_append(out, record->text.items, record->text.count);
    steno_string_format(out, "%s", ending);
}
