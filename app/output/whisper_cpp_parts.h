/* What the files that make whisper.cpp's layouts share. */
#ifndef STENO_APP_OUTPUT_WHISPER_CPP_PARTS_H
#define STENO_APP_OUTPUT_WHISPER_CPP_PARTS_H

#include "output/whisper_cpp.h"

/* Milliseconds, rounded to its unit of ten. */
long long whisper_cpp_time(double seconds);

/* Goes through the tokens that it lists for a segment. Start with the first two, and the rest zero. */
typedef struct whisper_cpp_tokens {
    const whisper_cpp_layout *layout;
    const steno_segment *segment;
    size_t index;
    bool has_opened, has_closed;
    steno_token token;
    bool is_special;
    char name[32]; /* the text of a special one */
} whisper_cpp_tokens;

bool whisper_cpp_next_token(whisper_cpp_tokens *tokens);
/* The segment's text, not yet made printable. */
void whisper_cpp_append_text(steno_string *out, const whisper_cpp_layout *layout,
                             const steno_segment *segment);

void whisper_cpp_json_header(steno_string *out, const whisper_cpp_layout *layout);
void whisper_cpp_json_segment(steno_string *out, const whisper_cpp_layout *layout,
                              const steno_segment *segment);

void whisper_cpp_karaoke_header(steno_string *out, const whisper_cpp_layout *layout);
void whisper_cpp_karaoke_segment(steno_string *out, const whisper_cpp_layout *layout,
                                 const steno_segment *segment);
void whisper_cpp_karaoke_footer(steno_string *out, const whisper_cpp_layout *layout);

#endif
