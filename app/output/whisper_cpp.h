/* whisper.cpp's layouts, byte for byte wherever its text is valid and harmless.
 *
 * A document is a header, each segment as it comes, and a footer. Running out of memory is remembered in
 * `out`.
 */
#ifndef STENO_APP_OUTPUT_WHISPER_CPP_H
#define STENO_APP_OUTPUT_WHISPER_CPP_H

#include "output/output.h"

/* The files, in the order in which it writes them; then what it shows on a terminal. */
typedef enum whisper_cpp_format {
    WHISPER_CPP_TXT,
    WHISPER_CPP_VTT,
    WHISPER_CPP_SRT,
    WHISPER_CPP_WTS, /* a script that makes a karaoke video; it needs word times */
    WHISPER_CPP_CSV,
    WHISPER_CPP_JSON,
    WHISPER_CPP_LRC,
    WHISPER_CPP_SCORE,
    WHISPER_CPP_CONSOLE,
    WHISPER_CPP_FORMAT_COUNT,
} whisper_cpp_format;

/* What JSON says of a model. */
typedef struct whisper_cpp_model {
    const char *path, *system;
    bool is_multilingual;
    int vocabulary, mels, file_type;
    struct whisper_cpp_stack {
        int positions, width, heads, layers;
    } audio, text;
} whisper_cpp_model;

/* All zeros is plain, and enough for all but JSON and WTS. */
typedef struct whisper_cpp_layout {
    bool speakers;       /* label each segment with its loudest channel */
    bool special_tokens; /* show timestamp tokens in the text */
    int cue_offset;      /* SRT: added to the numbers */

    bool no_timestamps, colours, confidence; /* the console */

    whisper_cpp_model model; /* JSON, and so on */
    const char *asked_language, *language;
    bool translate;
    bool tokens, dtw_times;

    const char *input, *font; /* WTS */
    double duration;          /* seconds */
} whisper_cpp_layout;

/* With the dot: ".srt", ".score.txt". */
const char *whisper_cpp_ending(whisper_cpp_format format);
/* "0" for the first channel, "1" for the second, or "?". */
const char *whisper_cpp_speaker(char buffer[16], const steno_segment *segment);
/* Whole characters: joins the tokens that follow `*index` with no text of their own, and moves past them. */
steno_token whisper_cpp_take_token(const steno_segment *segment, size_t *index);

void whisper_cpp_append_header(steno_string *out, whisper_cpp_format format,
                               const whisper_cpp_layout *layout);
/* `index` counts the document's segments from 0. */
void whisper_cpp_append_segment(steno_string *out, whisper_cpp_format format,
                                const whisper_cpp_layout *layout, const steno_segment *segment, size_t index);
void whisper_cpp_append_footer(steno_string *out, whisper_cpp_format format, const whisper_cpp_layout *layout,
                               size_t segment_count);

#endif
