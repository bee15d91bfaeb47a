#include "output/records.h"
#include "output/whisper_cpp_parts.h"

#include <math.h>
#include <string.h>

enum { TIMESTAMP_TOKENS = 1501 }; /* the last of the vocabulary */

const char *whisper_cpp_ending(whisper_cpp_format format)
{
    static const char *const endings[WHISPER_CPP_FORMAT_COUNT] = {
        ".txt", ".vtt", ".srt", ".wts", ".csv", ".json", ".lrc", ".score.txt", ""};
    return endings[format];
}

const char *whisper_cpp_speaker(char buffer[16], const steno_segment *segment)
{
    snprintf(buffer, 16, "%d", segment->loudest_channel - 1);
    return segment->loudest_channel > 0 ? buffer : "?";
}

long long whisper_cpp_time(double seconds)
{
    return (output_milliseconds(seconds) + 5) / 10 * 10;
}

/* ---- Tokens ---------------------------------------------------------------------------------------- */

steno_token whisper_cpp_take_token(const steno_segment *segment, size_t *index)
{
    const steno_token *details = segment->token_details;
    steno_token token = details[*index];
    while (++*index < segment->token_count && !*details[*index].text)
        token.end = details[*index].end;
    return token;
}

static int timestamp_number(const whisper_cpp_layout *layout, const steno_token *timestamp)
{
    return timestamp->id - (layout->model.vocabulary - TIMESTAMP_TOKENS);
}

static const char *name_timestamp(char name[32], const whisper_cpp_layout *layout,
                                  const steno_token *timestamp)
{
    const int number = timestamp_number(layout, timestamp);
    snprintf(name, 32, "[_TT_%d]", number);
    return number == 0 ? "[_BEG_]" : name;
}

static bool give_timestamp(whisper_cpp_tokens *tokens, const steno_token *timestamp, double time)
{
    tokens->token = (steno_token){name_timestamp(tokens->name, tokens->layout, timestamp), time, time,
                                  timestamp->probability, timestamp->id};
    tokens->is_special = true;
    return true;
}

/* Of opening timestamps, only a window's first is listed. */
bool whisper_cpp_next_token(whisper_cpp_tokens *tokens)
{
    const steno_segment *segment = tokens->segment;
    const bool opens = !tokens->has_opened && segment->opening;
    tokens->has_opened = true;
    if (opens && timestamp_number(tokens->layout, segment->opening) == 0)
        return give_timestamp(tokens, segment->opening, segment->start);
    if (segment->token_details && tokens->index < segment->token_count) {
        tokens->token = whisper_cpp_take_token(segment, &tokens->index);
        tokens->is_special = false;
        return true;
    }
    const bool closes = !tokens->has_closed && segment->closing;
    tokens->has_closed = true;
    return closes && give_timestamp(tokens, segment->closing, segment->end);
}

void whisper_cpp_append_text(steno_string *out, const whisper_cpp_layout *layout,
                             const steno_segment *segment)
{
    char opening[32], closing[32];
    const bool all = layout->special_tokens;
    steno_string_format(
        out, "%s%s%s", all && segment->opening ? name_timestamp(opening, layout, segment->opening) : "",
        segment->text, all && segment->closing ? name_timestamp(closing, layout, segment->closing) : "");
}

/* ---- Lines ----------------------------------------------------------------------------------------- */

static void append_span(steno_string *out, const steno_segment *segment, char point)
{
    output_append_span(out, whisper_cpp_time(segment->start), whisper_cpp_time(segment->end), point);
}

static void append_speaker(steno_string *out, const whisper_cpp_layout *layout, const steno_segment *segment,
                           const char *before, const char *after)
{
    char speaker[16];
    if (layout->speakers)
        steno_string_format(out, "%s%s%s", before, whisper_cpp_speaker(speaker, segment), after);
}

static void append_labelled(steno_string *out, const whisper_cpp_layout *layout, const steno_segment *segment,
                            const char *text, const char *ending)
{
    append_speaker(out, layout, segment, "(speaker ", ")");
    steno_string_format(out, "%s%s", text, ending);
}

static void append_csv(steno_string *out, const whisper_cpp_layout *layout, const steno_segment *segment,
                       const char *text)
{
    steno_string_format(out, "%lld,%lld,", whisper_cpp_time(segment->start), whisper_cpp_time(segment->end));
    append_speaker(out, layout, segment, "", ",");
    steno_string_append(out, "\"", 1);
    for (; *text; text++)
        steno_string_append(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    steno_string_append(out, "\"\n", 2);
}

static void append_scores(steno_string *out, const whisper_cpp_layout *layout, const steno_segment *segment)
{
    for (whisper_cpp_tokens it = {.layout = layout, .segment = segment}; whisper_cpp_next_token(&it);) {
        output_append_printable(out, it.token.text);
        steno_string_format(out, "\t%g\n", (double)it.token.probability);
    }
}

/* Seven colours from red to green; or inverse, underlined and dim. */
static const char *style_of(const whisper_cpp_layout *layout, double probability)
{
    static const char *const colours[] = {"38;5;160", "38;5;166", "38;5;208", "38;5;215",
                                          "38;5;227", "38;5;114", "38;5;71"};
    const int steps = STENO_COUNT(colours);
    if (layout->colours)
        return colours[(int)fmin(fmax(pow(probability, 3) * steps, 0), steps - 1)];
    return probability < 0.33 ? "7" : probability < 0.66 ? "4" : "2";
}

static void append_styled(steno_string *out, const whisper_cpp_layout *layout, const steno_segment *segment)
{
    for (whisper_cpp_tokens it = {.layout = layout, .segment = segment}; whisper_cpp_next_token(&it);) {
        if (it.is_special && !layout->special_tokens)
            continue;
        append_speaker(out, layout, segment, "(speaker ", ")");
        steno_string_format(out, "\033[%sm", style_of(layout, it.token.probability));
        output_append_printable(out, it.token.text);
        steno_string_format(out, "\033[0m");
    }
}

static void append_console(steno_string *out, const whisper_cpp_layout *layout, const steno_segment *segment,
                           const char *text)
{
    if (!layout->no_timestamps) {
        steno_string_format(out, "[");
        append_span(out, segment, '.');
        steno_string_format(out, "]  ");
    }
    if (layout->colours || layout->confidence)
        append_styled(out, layout, segment);
    else
        append_labelled(out, layout, segment, text, "");
    if (!layout->no_timestamps || layout->speakers)
        steno_string_format(out, "\n");
}

static void append_entry(steno_string *out, whisper_cpp_format format, const whisper_cpp_layout *layout,
                         const steno_segment *segment, size_t index, const char *text)
{
    switch (format) {
    case WHISPER_CPP_TXT:
        append_labelled(out, layout, segment, layout->speakers ? text : text + strspn(text, " "), "\n");
        break;
    case WHISPER_CPP_VTT:
        append_span(out, segment, '.');
        steno_string_format(out, "\n");
        append_speaker(out, layout, segment, "<v Speaker", ">");
        steno_string_format(out, "%s\n\n", text);
        break;
    case WHISPER_CPP_SRT:
        steno_string_format(out, "%lld\n", (long long)index + 1 + layout->cue_offset);
        append_span(out, segment, ',');
        steno_string_format(out, "\n");
        append_labelled(out, layout, segment, text, "\n\n");
        break;
    case WHISPER_CPP_WTS:
        steno_string_format(out, "%s", index > 0 ? "," : "");
        whisper_cpp_karaoke_segment(out, layout, segment);
        break;
    case WHISPER_CPP_CSV:
        append_csv(out, layout, segment, text);
        break;
    case WHISPER_CPP_JSON:
        steno_string_format(out, "%s", index > 0 ? ",\n" : "");
        whisper_cpp_json_segment(out, layout, segment);
        break;
    case WHISPER_CPP_LRC:
        output_append_lyric_time(out, whisper_cpp_time(segment->start));
        append_labelled(out, layout, segment, text, "\n");
        break;
    case WHISPER_CPP_SCORE:
        append_scores(out, layout, segment);
        break;
    default:
        steno_string_format(out, "%s", index == 0 ? "\n" : "");
        append_console(out, layout, segment, text);
    }
}

/* ---- Documents ------------------------------------------------------------------------------------- */

void whisper_cpp_append_header(steno_string *out, whisper_cpp_format format, const whisper_cpp_layout *layout)
{
    if (format == WHISPER_CPP_VTT)
        steno_string_format(out, "WEBVTT\n\n");
    else if (format == WHISPER_CPP_WTS)
        whisper_cpp_karaoke_header(out, layout);
    else if (format == WHISPER_CPP_CSV)
        steno_string_format(out, "start,end,%stext\n", layout->speakers ? "speaker," : "");
    else if (format == WHISPER_CPP_JSON)
        whisper_cpp_json_header(out, layout);
    else if (format == WHISPER_CPP_LRC)
        steno_string_format(out, "[by:whisper.cpp]\n");
}

void whisper_cpp_append_segment(steno_string *out, whisper_cpp_format format,
                                const whisper_cpp_layout *layout, const steno_segment *segment, size_t index)
{
    steno_string text = {0}, printable = {0};
    whisper_cpp_append_text(&text, layout, segment);
    output_append_printable(&printable, text.failed ? "" : text.items);
    if (text.failed || printable.failed)
        out->failed = true;
    else
        append_entry(out, format, layout, segment, index, printable.items);
    steno_string_free(&text);
    steno_string_free(&printable);
}

void whisper_cpp_append_footer(steno_string *out, whisper_cpp_format format, const whisper_cpp_layout *layout,
                               size_t segment_count)
{
    if (format == WHISPER_CPP_WTS)
        whisper_cpp_karaoke_footer(out, layout);
    else if (format == WHISPER_CPP_JSON)
        steno_string_format(out, "%s\t]\n}\n", segment_count > 0 ? "\n" : "");
}
