#include "engine/settings.h"

#include "base/error.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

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
    static const char word[] = "auto";
    bool equal = name.size == strlen(word);
    for (size_t i = 0; equal && i < name.size; i++)
        equal = tolower((unsigned char)name.bytes[i]) == word[i];
    return equal || name.size == 0;
}

/* The language's place in the model's list. */
static steno_status find_language(int *place, const steno_model_info *model, steno_piece name,
                                  steno_error *error)
{
    const int number = steno_language_find(name.bytes, name.size);
    if (number < 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "'%.*s' is not a language that steno knows; give a code such as en, or auto",
                          (int)STENO_MIN(name.size, 100), name.bytes);
    for (*place = 0; *place < model->language_count; ++*place)
        if (strcmp(model->languages[*place], steno_language_codes[number]) == 0)
            return STENO_OK;
    return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s does not know the language '%s'; use another model",
                      model->name, steno_language_codes[number]);
}

static steno_status read_languages(steno_settings *settings, const steno_model_info *model, const char *list,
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
    for (int place = 0; place < model->language_count; place++) {
        allowed[place] = allowed[place] || detects_any;
        if (allowed[place])
            settings->language = count++ == 0 ? place : STENO_DETECT_LANGUAGE;
    }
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
    STENO_TRY(encode_list(options->sequential ? &settings->opening : &settings->hints, model,
                          &options->prompt, options->prompt ? 1 : 0, "", error));
    const size_t count = settings->hints.count + settings->opening.count;
    const size_t most = steno_model_family(model)->max_hint_tokens;
    if (count <= most)
        return STENO_OK;
    return steno_timeline_warn(
        timeline, NULL, NULL, "hints_too_long", error,
        "the hot words and the prompt take %zu tokens, and the model heeds only %zu of them", count, most);
}

/* ---- The rest -------------------------------------------------------------------------------------- */

static steno_status check_demands(const steno_settings *settings, const steno_model_info *model,
                                  steno_error *error)
{
    if (settings->style.translate && !model->can_translate)
        return STENO_FAIL(
            error, STENO_ERROR_UNSUPPORTED,
            "%s was not trained to translate; use a multilingual model such as whisper-large-v3",
            model->name);
    if (settings->style.beam_size > model->max_beam_size)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "the model was loaded with room for %d beams, not %d; raise its max_beam_size",
                          model->max_beam_size, settings->style.beam_size);
    return STENO_OK;
}

steno_status steno_settings_read(steno_settings *settings, const steno_model *model,
                                 const steno_stream_options *options, steno_timeline *timeline,
                                 steno_error *error)
{
    *settings = (steno_settings){
        .style = {.beam_size =
                      options->beam_size ? options->beam_size : steno_model_family(model)->usual_beam_size,
                  .translate = options->translate,
                  .fallback = options->fallback,
                  .word_times = options->word_times,
                  .as_reference = options->sequential && !options->vad},
        .language_per_window = options->language_per_window,
        .has_vad = options->vad,
        .is_sequential = options->sequential,
    };
    STENO_TRY(check_demands(settings, &model->info, error));
    STENO_TRY(read_languages(settings, &model->info, options->language, error));
    if (settings->language_per_window && settings->language != STENO_DETECT_LANGUAGE)
        STENO_TRY(
            steno_timeline_warn(timeline, NULL, NULL, "option_without_effect", error,
                                "detecting the language per window has no effect when it can only be '%s'",
                                model->info.languages[settings->language]));
    return read_hints(settings, model, options, timeline, error);
}

void steno_settings_free(steno_settings *settings)
{
    free(settings->hints.items);
    free(settings->opening.items);
}
