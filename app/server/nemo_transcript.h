/* A recording's transcript in NeMo-Speech.cpp's terms, and its formats. It is in every build, with or without
 * the server. */
#ifndef STENO_APP_SERVER_NEMO_TRANSCRIPT_H
#define STENO_APP_SERVER_NEMO_TRANSCRIPT_H

#include "output/output.h"

typedef struct nemo_word {
    const char *text;   /* with the space before it, if it has one */
    int64_t start, end; /* milliseconds; the end is that of its closing mark */
    float confidence;
} nemo_word;

typedef struct nemo_transcript {
    bool is_transducers, names_languages;
    steno_string text;
    STENO_ARRAY(nemo_word) words;
    STENO_ARRAY(const char *) languages;
    double duration;
    steno_arena arena;
} nemo_transcript;

/* Makes a stream's options suit that model and these results. */
void nemo_transcript_adapt(steno_stream_options *options, const steno_model_info *model);

void nemo_transcript_init(nemo_transcript *transcript, const steno_model_info *model);
steno_status nemo_transcript_add(nemo_transcript *transcript, const steno_event *event, steno_error *error);
void nemo_transcript_free(nemo_transcript *transcript);

/* As text, JSON, SRT or VTT. `bare` takes the punctuation and capitals from the text, but not from the words.
 */
void nemo_transcript_append(steno_string *out, const nemo_transcript *transcript, output_format format,
                            const char *file, bool bare);

/* The words in cues, by NeMo-Speech.cpp's rules. */
void nemo_append_subtitles(steno_string *out, const nemo_transcript *transcript, output_format format);

#endif
