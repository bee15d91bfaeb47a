#include "engine/settings.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_HISTORY = 1024 };

#define BLANKS " \t\n\v\f\r"

static steno_piece trimmed(const char *text, size_t size)
{
    for (; size > 0 && strchr(BLANKS, *text); size--)
        text++;
    while (size > 0 && strchr(BLANKS, text[size - 1]))
        size--;
    return (steno_piece){text, size};
}

/* ---- Language -------------------------------------------------------------------------------------- */

static bool asks_for_detection(steno_piece name)
{
    return name.size == 0 || steno_locale_is(name.bytes, name.size, "auto");
}

static int ask_family(const steno_model *model, steno_piece name)
{
    const steno_family *family = steno_model_family(model);
    return family->find_language ? family->find_language(model->network, name) : -1;
}

/* The language's place in the model's list: by the model's own name for it, else by its code, else the first
 * of its locales. */
static steno_status find_language(int *place, const steno_model *model, steno_piece name, steno_error *error)
{
    *place = ask_family(model, name);
    if (*place >= 0)
        return STENO_OK;
    const int number = steno_language_find(name.bytes, name.size);
    if (number < 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "'%.*s' is not a language that steno knows; give a code such as en, or auto",
                          (int)STENO_MIN(name.size, 100), name.bytes);
    const char *code = steno_language_codes[number];
    *place = ask_family(model, (steno_piece){code, strlen(code)});
    for (int i = 0; *place < 0 && i < model->info.language_count; i++)
        if (steno_language_find(model->info.languages[i], strlen(model->info.languages[i])) == number)
            *place = i;
    if (*place >= 0)
        return STENO_OK;
    return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s does not know the language '%s'; use another model",
                      model->info.name, code);
}

static steno_status read_languages(steno_settings *settings, const steno_model *model, const char *list,
                                   steno_error *error)
{
    bool *allowed = settings->style.allowed_languages;
    const bool detects_any = !list || asks_for_detection(trimmed(list, strlen(list)));
    for (const char *at = detects_any ? "" : list; *at; at += *at == ',') {
        const size_t size = strcspn(at, ",");
        int place;
        STENO_TRY(find_language(&place, model, trimmed(at, size), error));
        allowed[place] = true;
        at += size;
    }
    int count = 0;
    for (int place = 0; place < model->info.language_count; place++) {
        allowed[place] = allowed[place] || detects_any;
        if (allowed[place])
            settings->language = count++ == 0 ? place : STENO_DETECT_LANGUAGE;
    }
    return STENO_OK;
}

static steno_status warn_of_languages(const steno_settings *settings, const steno_model *model,
                                      steno_timeline *timeline, steno_error *error)
{
    const steno_model_info *info = &model->info;
    const steno_language_sense sense = model->network->language_sense;
    bool is_limited = false;
    for (int place = 0; place < info->language_count; place++)
        is_limited = is_limited || !settings->style.allowed_languages[place];
    if (is_limited && sense == STENO_LANGUAGE_UNTOLD)
        STENO_TRY(steno_timeline_warn(timeline, NULL, NULL, STENO_WITHOUT_EFFECT, error,
                                      "%s cannot be held to a language, at most to its alphabet; "
                                      "nemotron-3.5 and Whisper can",
                                      info->name));
    if (is_limited && sense == STENO_LANGUAGE_TAGGED && settings->language == STENO_DETECT_LANGUAGE)
        STENO_TRY(steno_timeline_warn(timeline, NULL, NULL, STENO_WITHOUT_EFFECT, error,
                                      "%s takes one language or none, so a list has no effect", info->name));
    if (settings->language_per_window && settings->language != STENO_DETECT_LANGUAGE)
        return steno_timeline_warn(timeline, NULL, NULL, STENO_WITHOUT_EFFECT, error,
                                   "detecting the language per window has no effect when it can only be '%s'",
                                   info->languages[settings->language]);
    return STENO_OK;
}

/* ---- The prompt and hot words ---------------------------------------------------------------------- */

/* Encodes the texts that are not blank as one list: "Ada, Grace, Edsger." */
static steno_status encode_list(steno_tokens *tokens, const steno_model *model, const char *const *texts,
                                size_t count, const char *ending, steno_error *error)
{
    steno_string list = {0};
    for (size_t i = 0; i < count; i++) {
        const steno_piece text = trimmed(texts[i], strlen(texts[i]));
        if (list.count > 0 && text.size > 0)
            steno_string_append(&list, ", ", 2);
        steno_string_append(&list, text.bytes, text.size);
    }
    steno_status status = STENO_OK;
    if (list.count > 0)
        steno_string_append(&list, ending, strlen(ending));
    if (list.failed)
        status = STENO_FAIL_MEMORY(error);
    else if (list.count > 0)
        status = steno_model_family(model)->encode_hints(model->network, list.items, tokens, error);
    steno_string_free(&list);
    return status;
}

static steno_status read_hints(steno_settings *settings, const steno_model *model,
                               const steno_stream_options *options, steno_timeline *timeline,
                               steno_error *error)
{
    STENO_TRY(encode_list(&settings->hints, model, options->hotwords, options->hotword_count, ".", error));
    /* In the sequential loop the prompt is the first window's context, and gives way to the text. */
    const bool only_opens = options->sequential && !options->carry_prompt;
    STENO_TRY(encode_list(only_opens ? &settings->opening : &settings->hints, model, &options->prompt,
                          options->prompt ? 1 : 0, "", error));
    const size_t count = settings->hints.count + settings->opening.count;
    const size_t most = steno_model_family(model)->max_hint_tokens;
    if (count <= most)
        return STENO_OK;
    return steno_timeline_warn(
        timeline, NULL, NULL, "hints_too_long", error,
        "the hot words and the prompt take %zu tokens, and the model heeds only %zu of them", count, most);
}

/* For a model that takes no prompt: hot words then steer its search. */
static steno_status read_phrases(steno_settings *settings, const steno_model *model,
                                 const steno_stream_options *options, steno_timeline *timeline,
                                 steno_error *error)
{
    if (options->hotword_count > 0) {
        settings->style.phrases = settings->phrases =
            steno_phrases_create(options->hotwords, options->hotword_count);
        if (!settings->phrases)
            return STENO_FAIL_MEMORY(error);
    }
    if (!options->prompt || trimmed(options->prompt, strlen(options->prompt)).size == 0)
        return STENO_OK;
    return steno_timeline_warn(timeline, NULL, NULL, STENO_WITHOUT_EFFECT, error,
                               "%s takes no prompt; give its names and terms as hot words", model->info.name);
}

/* ---- The rest -------------------------------------------------------------------------------------- */

static steno_status check_search(const steno_style *style, const steno_model *model, steno_error *error)
{
    const steno_model_info *info = &model->info;
    if (style->alternatives > 0 && !model->network->has_alternatives)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "%s gives no alternatives; use a TDT or RNNT model such as parakeet-v3",
                          info->name);
    if (style->alternatives > style->beam_size)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "%d alternatives need as many beams, not %d",
                          style->alternatives, style->beam_size);
    if (style->beam_size > 1 && info->max_beam_size == 1)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s has no beam search; use a beam size of 1",
                          info->name);
    const int beams = STENO_MAX(style->beam_size, style->tries.best_of);
    if (beams > info->max_beam_size)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "the model was loaded with room for %d beams, not %d; raise its max_beam_size",
                          info->max_beam_size, beams);
    return STENO_OK;
}

static steno_status check_demands(const steno_stream_options *options, const steno_style *style,
                                  const steno_model *model, steno_error *error)
{
    if (options->alternatives > 0 && options->max_segment_length > 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "alternatives are of whole windows, so segments cannot be limited in length");
    if (style->translate && !model->info.can_translate)
        return STENO_FAIL(
            error, STENO_ERROR_UNSUPPORTED,
            "%s was not trained to translate; use a multilingual model such as whisper-large-v3",
            model->info.name);
    return check_search(style, model, error);
}

/* A live stream of a model without chunks has its own use for the option. */
static steno_status check_chunk(const steno_stream_options *options, const steno_model_info *model,
                                steno_timeline *timeline, steno_error *error)
{
    bool is_known = options->chunk_ms == 0 || (model->chunk_count == 0 && options->live);
    for (int i = 0; i < model->chunk_count; i++)
        is_known = is_known || model->chunks_ms[i] == options->chunk_ms;
    if (is_known)
        return STENO_OK;
    if (model->chunk_count == 0)
        return steno_timeline_warn(timeline, NULL, NULL, STENO_WITHOUT_EFFECT, error,
                                   "with %s the chunk length has an effect only on live streams",
                                   model->name);
    steno_string list = {0};
    for (int i = 0; i < model->chunk_count; i++)
        steno_string_format(&list, "%s%d", i == 0 ? "" : ", ", model->chunks_ms[i]);
    steno_error_set(error, STENO_ERROR_UNSUPPORTED, "%s was not trained for chunks of %d ms; give one of %s",
                    model->name, options->chunk_ms, list.failed ? "its own" : list.items);
    steno_string_free(&list);
    return STENO_ERROR_UNSUPPORTED;
}

static steno_tries tries_for(const steno_stream_options *options)
{
    const bool draws = options->temperature > 0 || (options->fallback && options->temperature_step > 0);
    return (steno_tries){
        .temperature = options->temperature,
        .temperature_step = options->temperature_step,
        .best_of = draws ? options->best_of : 0,
        .compression_threshold = options->compression_threshold,
        .logprob_threshold = options->logprob_threshold,
        .no_speech_threshold = options->no_speech_threshold,
    };
}

/* The first of Whisper's own options that was changed, or NULL. */
static const char *find_whisper_option(const steno_stream_options *given, const steno_stream_options *usual)
{
    if (given->max_context >= 0)
        return "a limit on the context";
    if (given->audio_context_ms != usual->audio_context_ms)
        return "the audio context";
    if (given->always_detect_language)
        return "always detecting the language";
    if (given->suppress_non_speech != usual->suppress_non_speech)
        return "allowing non-speech tokens";
    if (given->temperature != usual->temperature || given->temperature_step != usual->temperature_step ||
        given->best_of != usual->best_of)
        return "drawing at a temperature";
    const bool has_threshold = given->compression_threshold != usual->compression_threshold ||
                               given->logprob_threshold != usual->logprob_threshold ||
                               given->no_speech_threshold != usual->no_speech_threshold;
    return has_threshold ? "a threshold for trying again" : NULL;
}

static bool is_whisper(const steno_model *model)
{
    return steno_model_family(model)->encode_hints != NULL;
}

static steno_status warn_of_idle_options(const steno_stream_options *options, const steno_model *model,
                                         steno_timeline *timeline, steno_error *error)
{
    steno_stream_options usual;
    steno_stream_options_init(&usual, sizeof usual);
    const char *idle = is_whisper(model) ? NULL : find_whisper_option(options, &usual);
    if (idle)
        STENO_TRY(steno_timeline_warn(timeline, NULL, NULL, STENO_WITHOUT_EFFECT, error,
                                      "%s has an effect on Whisper, but none on %s", idle, model->info.name));
    const bool changes_cuts = options->max_window_ms != usual.max_window_ms ||
                              options->vad_pad_ms != usual.vad_pad_ms || options->vad_min_speech_ms > 0 ||
                              options->vad_min_silence_ms > 0;
    if (!options->live || !changes_cuts)
        return STENO_OK;
    return steno_timeline_warn(timeline, NULL, NULL, STENO_WITHOUT_EFFECT, error,
                               "the lengths of windows, speech and padding have no effect on a live stream");
}

steno_status steno_settings_read(steno_settings *settings, const steno_model *model,
                                 const steno_stream_options *options, steno_timeline *timeline,
                                 steno_error *error)
{
    const steno_family *family = steno_model_family(model);
    const int usual_beam_size = STENO_MAX(family->usual_beam_size, options->alternatives);
    *settings = (steno_settings){
        .style = {.beam_size = options->beam_size ? options->beam_size : usual_beam_size,
                  .alternatives = options->alternatives,
                  .chunk_ms = options->chunk_ms,
                  .audio_context_ms = options->audio_context_ms,
                  .tries = is_whisper(model) ? tries_for(options) : (steno_tries){0},
                  .translate = options->translate,
                  .fallback = options->fallback,
                  .word_times =
                      options->word_times || options->max_segment_length > 0 || family->always_times_words,
                  .weighs_languages =
                      options->always_detect_language && is_whisper(model) && model->info.language_count > 1,
                  .allows_non_speech = !options->suppress_non_speech,
                  .as_reference = options->sequential && !options->vad && options->reference_loop},
        .language_per_window = options->language_per_window,
        .has_vad = options->vad,
        .is_sequential = options->sequential,
        .cutting = steno_cutting_for(options),
        .max_history =
            options->max_context < 0 ? MOST_HISTORY : (size_t)STENO_MIN(options->max_context, MOST_HISTORY),
    };
    STENO_TRY(check_demands(options, &settings->style, model, error));
    STENO_TRY(warn_of_idle_options(options, model, timeline, error));
    STENO_TRY(check_chunk(options, &model->info, timeline, error));
    STENO_TRY(read_languages(settings, model, options->language, error));
    STENO_TRY(warn_of_languages(settings, model, timeline, error));
    return is_whisper(model) ? read_hints(settings, model, options, timeline, error)
                             : read_phrases(settings, model, options, timeline, error);
}

void steno_settings_free(steno_settings *settings)
{
    steno_phrases_free(settings->phrases);
    free(settings->hints.items);
    free(settings->opening.items);
}
