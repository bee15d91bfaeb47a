/* whisper-cli's karaoke script: one FFmpeg command that draws each segment, and lights its tokens in turn. */
#include "output/printable.h"
#include "output/whisper_cpp_parts.h"

#include <ctype.h>
#include <string.h>

#define BLANK "\\ " /* FFmpeg would drop a plain space at the start */
#define BACKSLASHES "\\\\\\\\"
#define TAIL_SECONDS 0.0625

/* ---- Text and names stay text: each gives what stands for a byte, or NULL -------------------------- */

static const char *escape_in_double_quotes(char byte)
{
    return byte == '"' ? "\\\"" : byte == '$' ? "\\$" : byte == '`' ? "\\`" : byte == '\\' ? "\\\\" : NULL;
}

/* The shell reads it, then FFmpeg's parser of options, and then `drawtext`, which takes % for a function. */
static const char *escape_in_filter(char byte)
{
    switch (byte) {
    case '\'':
        return "\xE2\x80\x99";
    case ':':
        return "\\:";
    case '%':
        return BACKSLASHES "%";
    case '\\':
        return BACKSLASHES BACKSLASHES;
    default:
        return escape_in_double_quotes(byte);
    }
}

static const char *escape_font(char byte)
{
    return byte == '\''   ? "'" BACKSLASHES "\\\\''"
           : byte == ':'  ? "\\:"
           : byte == '\\' ? BACKSLASHES
                          : escape_in_double_quotes(byte);
}

static void append_escaped(steno_string *out, const char *text, const char *(*escape)(char byte))
{
    for (; *text; text++) {
        const char *escaped = escape(*text);
        steno_string_append(out, escaped ? escaped : text, escaped ? strlen(escaped) : 1);
    }
}

static void append_input(steno_string *out, const char *name)
{
    bool is_plain = true;
    for (const char *at = name; *at; at++)
        is_plain =
            is_plain && (isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80 || strchr("+,-./@_", *at));
    steno_string_format(out, "%s", is_plain ? "" : "\"");
    append_escaped(out, name, escape_in_double_quotes);
    steno_string_format(out, "%s", is_plain ? "" : "\"");
}

/* ---- Drawing --------------------------------------------------------------------------------------- */

typedef enum layer { LAYER_NOTHING, LAYER_LINE, LAYER_TOKEN, LAYER_UNDERLINE } layer;

static void repeat(steno_string *out, const char *text, size_t count)
{
    while (count-- > 0)
        steno_string_append(out, text, strlen(text));
}

static void append_drawn_text(steno_string *out, const char *text)
{
    steno_string printable = {0};
    output_append_printable(&printable, text);
    append_escaped(out, printable.failed ? "" : printable.items, escape_in_filter);
    out->failed = out->failed || printable.failed;
    steno_string_free(&printable);
}

/* `lit` is the place of a token in the segment. */
static void append_layer(steno_string *out, const whisper_cpp_layout *layout, const steno_segment *segment,
                         layer kind, size_t lit)
{
    char lead[32] = "> ", speaker[16];
    if (layout->speakers)
        snprintf(lead, sizeof lead, "(speaker %s)> ", whisper_cpp_speaker(speaker, segment));
    repeat(out, kind == LAYER_UNDERLINE ? BLANK : lead, kind == LAYER_UNDERLINE ? strlen(lead) : 1);
    for (size_t index = 0; index < segment->token_count;) {
        const bool is_lit = index == lit;
        const char *text = whisper_cpp_take_token(segment, &index).text;
        if (kind == LAYER_LINE || (kind == LAYER_TOKEN && is_lit))
            append_drawn_text(out, text);
        else
            repeat(out, is_lit ? "_" : BLANK, strlen(text));
        repeat(out, "|", kind == LAYER_TOKEN && is_lit);
    }
}

static void draw(steno_string *out, const whisper_cpp_layout *layout, const steno_segment *segment,
                 layer kind, size_t lit, double start, double end)
{
    const bool is_behind = kind <= LAYER_LINE;
    steno_string_format(out, "%sdrawtext=fontfile='", kind == LAYER_NOTHING ? "" : ",");
    append_escaped(out, layout->font, escape_font);
    steno_string_format(out, "':fontsize=24:fontcolor=%s:x=(w-text_w)/2%s:y=h/2%s:text='",
                        is_behind ? "gray" : "lightgreen", is_behind ? "" : "+8",
                        kind == LAYER_UNDERLINE ? "+16" : "");
    if (kind != LAYER_NOTHING)
        append_layer(out, layout, segment, kind, lit);
    steno_string_format(out, "':enable='between(t,%.10g,%.10g)'", (double)whisper_cpp_time(start) / 1000,
                        (double)whisper_cpp_time(end) / 1000);
}

void whisper_cpp_karaoke_header(steno_string *out, const whisper_cpp_layout *layout)
{
    steno_string_format(out, "#!/bin/bash\n\nffmpeg -i ");
    append_input(out, layout->input);
    steno_string_format(out, " -f lavfi -i color=size=1200x120:duration=%g:rate=25:color=black -vf \"",
                        (double)(float)(layout->duration + TAIL_SECONDS));
}

void whisper_cpp_karaoke_segment(steno_string *out, const whisper_cpp_layout *layout,
                                 const steno_segment *segment)
{
    draw(out, layout, segment, LAYER_NOTHING, 0, segment->start, segment->start);
    if (!segment->token_details)
        return;
    draw(out, layout, segment, LAYER_LINE, 0, segment->start, segment->end);
    for (size_t index = 0; index < segment->token_count;) {
        const size_t lit = index;
        const steno_token token = whisper_cpp_take_token(segment, &index);
        draw(out, layout, segment, LAYER_TOKEN, lit, token.start, token.end);
        draw(out, layout, segment, LAYER_UNDERLINE, lit, token.start, token.end);
    }
}

void whisper_cpp_karaoke_footer(steno_string *out, const whisper_cpp_layout *layout)
{
    steno_string_format(out, "\" -c:v libx264 -pix_fmt yuv420p -y ");
    append_input(out, layout->input);
    steno_string_format(out, ".mp4\n\n\necho \"Your video has been saved to ");
    append_escaped(out, layout->input, escape_in_double_quotes);
    steno_string_format(out, ".mp4\"\n\necho \"  ffplay ");
    append_escaped(out, layout->input, escape_in_double_quotes);
    steno_string_format(out, ".mp4\"\n\n");
}
