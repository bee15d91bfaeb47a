#include "server/nemo_transcript.h"

#include "base/error.h"
#include "output/printable.h"
#include "output/records.h"
#include "server/bare_text.h"

#include <stdlib.h>
#include <string.h>

/* NeMo-Speech.cpp hears a whole clip. With this much around its speech so does steno, and the times agree. */
enum { MARGIN_MS = 1000 };

static bool is_family(const steno_model_info *model, const char *family)
{
    return strcmp(model->family, family) == 0;
}

void nemo_transcript_adapt(steno_stream_options *options, const steno_model_info *model)
{
    if (!options->live && !is_family(model, "whisper"))
        options->vad_pad_ms = MARGIN_MS;
}

void nemo_transcript_init(nemo_transcript *transcript, const steno_model_info *model)
{
    *transcript = (nemo_transcript){
        .is_transducers = !is_family(model, "whisper") && model->max_beam_size > 1,
        .names_languages = !is_family(model, "parakeet") && model->language_count > 1,
    };
}

/* ---- Adding ---------------------------------------------------------------------------------------- */

static bool add_language(nemo_transcript *transcript, const char *language)
{
    for (size_t i = 0; i < transcript->languages.count; i++)
        if (strcmp(transcript->languages.items[i], language) == 0)
            return true;
    const char *copy = steno_arena_copy(&transcript->arena, language, strlen(language));
    return copy && STENO_ARRAY_PUSH(&transcript->languages, copy);
}

/* The words joined and the tokens joined are the same text, so lengths tell which tokens a word has. */
static bool add_words(nemo_transcript *transcript, const steno_segment *segment)
{
    size_t tokens = 0, token_bytes = 0, word_bytes = 0;
    for (const steno_word *word = segment->words; word < segment->words + segment->word_count; word++) {
        double end = word->end;
        word_bytes += strlen(word->text);
        for (; token_bytes < word_bytes && tokens < segment->token_count; tokens++) {
            token_bytes += strlen(segment->token_details[tokens].text);
            end = STENO_MAX(word->end, segment->token_details[tokens].end);
        }
        const nemo_word added = {
            .text = steno_arena_copy(&transcript->arena, word->text, strlen(word->text)),
            .start = output_milliseconds(word->start),
            .end = output_milliseconds(end),
            /* In this format a transducer's is always 1. */
            .confidence = transcript->is_transducers ? 1 : word->probability,
        };
        if (!added.text || !STENO_ARRAY_PUSH(&transcript->words, added))
            return false;
    }
    return true;
}

steno_status nemo_transcript_add(nemo_transcript *transcript, const steno_event *event, steno_error *error)
{
    const steno_segment *segment = event->segment;
    transcript->duration = event->progress->duration;
    if (!segment)
        return STENO_OK;
    steno_string_format(&transcript->text, "%s", segment->text);
    const bool names_language = segment->language && transcript->names_languages;
    const bool is_whole = !transcript->text.failed && add_words(transcript, segment) &&
                          (!names_language || add_language(transcript, segment->language));
    return is_whole ? STENO_OK : STENO_FAIL_MEMORY(error);
}

void nemo_transcript_free(nemo_transcript *transcript)
{
    steno_string_free(&transcript->text);
    free(transcript->words.items);
    free((void *)transcript->languages.items);
    steno_arena_free(&transcript->arena);
}

/* ---- Formats --------------------------------------------------------------------------------------- */

static double mean_confidence(const nemo_transcript *transcript)
{
    double sum = 0;
    for (size_t i = 0; i < transcript->words.count; i++)
        sum += transcript->words.items[i].confidence;
    return transcript->words.count > 0 ? sum / (double)transcript->words.count : 1;
}

static void append_json(steno_string *out, const nemo_transcript *transcript, const char *file,
                        const char *text)
{
    steno_string_format(out, "{\n  \"file\": ");
    output_append_json_string(out, file);
    steno_string_format(out, ",\n  \"text\": ");
    output_append_json_string(out, text);
    /* The peer rounds the duration to a float first. */
    steno_string_format(out, ",\n  \"confidence\": %g,\n  \"duration\": %g,\n  \"languages\": [",
                        mean_confidence(transcript), (double)(float)transcript->duration);
    for (size_t i = 0; i < transcript->languages.count; i++) {
        steno_string_format(out, "%s", i > 0 ? ", " : "");
        output_append_json_string(out, transcript->languages.items[i]);
    }
    steno_string_format(out, "],\n  \"words\": [");
    for (size_t i = 0; i < transcript->words.count; i++) {
        const nemo_word *word = &transcript->words.items[i];
        steno_string_format(out, "%s\n    {\"word\": ", i > 0 ? "," : "");
        output_append_json_string(out, word->text + (*word->text == ' '));
        steno_string_format(out, ", \"start\": %.12g, \"end\": %.12g, \"confidence\": %g}",
                            (double)word->start / 1000, (double)word->end / 1000, (double)word->confidence);
    }
    steno_string_format(out, "%s]\n}\n", transcript->words.count > 0 ? "\n  " : "");
}

void nemo_transcript_append(steno_string *out, const nemo_transcript *transcript, output_format format,
                            const char *file, bool bare)
{
    const char *text = transcript->text.count > 0 ? transcript->text.items : "";
    steno_string bared = {0};
    if (bare)
        bare_text_append(&bared, text);
    text = bared.count > 0 ? bared.items : bare ? "" : text;
    text += *text == ' ';
    steno_string_append(out, "", 0);
    if (format == OUTPUT_TEXT)
        steno_string_format(out, "%s\n", text);
    else if (format == OUTPUT_JSON)
        append_json(out, transcript, file, text);
    else
        nemo_append_subtitles(out, transcript, format);
    out->failed = out->failed || bared.failed;
    steno_string_free(&bared);
}
