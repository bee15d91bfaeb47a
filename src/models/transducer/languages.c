#include "models/transducer/languages.h"

#include "base/error.h"

#include <string.h>

enum { EUROPEAN_PIECES = 8192 };

static const char *const european[] = {"bg", "cs", "da", "de", "el", "en", "es", "et", "fi",
                                       "fr", "hr", "hu", "it", "lt", "lv", "mt", "nl", "pl",
                                       "pt", "ro", "ru", "sk", "sl", "sv", "uk"};
static const char *const english[] = {"en"};

/* ---- The list -------------------------------------------------------------------------------------- */

/* An English vocabulary has a few accented letters, but next to no longer piece with one. */
static bool is_english(const steno_vocabulary *vocabulary, int pieces)
{
    int foreign = 0;
    for (int id = 0; id < pieces; id++) {
        const steno_piece piece = steno_vocabulary_piece(vocabulary, id);
        const size_t first = piece.size >= 3 && memcmp(piece.bytes, "▁", 3) == 0 ? 3 : 0;
        bool is_ascii = true;
        for (size_t i = first; i < piece.size; i++)
            is_ascii = is_ascii && (unsigned char)piece.bytes[i] < 0x80;
        foreign += !is_ascii && piece.size - first > 2;
    }
    return foreign * 50 < pieces;
}

/* A prompt has several names: a code, a locale, and at times a misspelt one such as "ko-KO". */
static int merit_of(const char *name)
{
    const char *dash = strchr(name, '-');
    if (!dash)
        return 0;
    const char repeated[] = {name[0], name[1], '\0'};
    return steno_locale_is(dash + 1, strlen(dash + 1), repeated) ? 1 : 2;
}

static const char *name_prompt(const conformer_shape *shape, int id)
{
    const char *best = NULL;
    for (int i = 0; i < shape->prompt_name_count; i++) {
        const char *name = shape->prompt_names[i].name;
        if (shape->prompt_names[i].id != id)
            continue;
        if (strcmp(name, "auto") == 0)
            return NULL;
        if (!best || merit_of(name) > merit_of(best))
            best = name;
    }
    return best;
}

static steno_status list_prompts(steno_blueprint *blueprint, const conformer_shape *shape, steno_error *error)
{
    const char **names =
        (const char **)steno_arena_alloc(&blueprint->arena, STENO_LANGUAGE_COUNT, sizeof *names);
    if (!names)
        return STENO_FAIL_MEMORY(error);
    blueprint->languages = names;
    for (int id = 0; id < shape->prompts; id++) {
        const char *name = name_prompt(shape, id);
        if (!name)
            continue;
        if (blueprint->language_count == STENO_LANGUAGE_COUNT)
            return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "it has prompts for more than %d languages",
                              STENO_LANGUAGE_COUNT);
        names[blueprint->language_count] = steno_arena_copy(&blueprint->arena, name, strlen(name));
        if (!names[blueprint->language_count++])
            return STENO_FAIL_MEMORY(error);
    }
    if (blueprint->language_count == 0)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "none of its prompts is for a language");
    return STENO_OK;
}

steno_language_sense steno_transducer_language_sense(const conformer_shape *shape)
{
    return shape->prompts > 0 && shape->prompt_name_count > 0 ? STENO_LANGUAGE_TAGGED : STENO_LANGUAGE_UNTOLD;
}

steno_status steno_transducer_list_languages(steno_blueprint *blueprint, const conformer_shape *shape,
                                             steno_error *error)
{
    if (steno_transducer_language_sense(shape) == STENO_LANGUAGE_TAGGED)
        return list_prompts(blueprint, shape, error);
    blueprint->languages = steno_language_codes;
    blueprint->language_count = STENO_LANGUAGE_COUNT;
    if (shape->pieces == EUROPEAN_PIECES) {
        blueprint->languages = european;
        blueprint->language_count = STENO_COUNT(european);
    } else if (is_english(&blueprint->source->vocabulary, shape->pieces)) {
        blueprint->languages = english;
        blueprint->language_count = STENO_COUNT(english);
    }
    return STENO_OK;
}

/* ---- Looking up ------------------------------------------------------------------------------------ */

/* -1 if the model has no such name. */
static int find_prompt(const conformer_shape *shape, steno_piece name)
{
    for (int i = 0; i < shape->prompt_name_count; i++)
        if (steno_locale_is(name.bytes, name.size, shape->prompt_names[i].name))
            return shape->prompt_names[i].id;
    return -1;
}

int steno_transducer_prompt(const transducer_network *network, int language)
{
    if (language == STENO_DETECT_LANGUAGE || network->head.language_sense != STENO_LANGUAGE_TAGGED)
        return network->shape.default_prompt;
    const char *name = network->blueprint->languages[language];
    return find_prompt(&network->shape, (steno_piece){name, strlen(name)});
}

int steno_transducer_find_language(const steno_network *head, steno_piece name)
{
    const transducer_network *network = (const transducer_network *)head;
    const int prompt = find_prompt(&network->shape, name);
    for (int place = 0; prompt >= 0 && place < network->blueprint->language_count; place++)
        if (steno_transducer_prompt(network, place) == prompt)
            return place;
    return -1;
}

unsigned steno_transducer_shunned_scripts(const transducer_network *network, const steno_style *style)
{
    if (network->blueprint->languages != european)
        return 0;
    unsigned allowed = 0;
    for (size_t place = 0; place < STENO_COUNT(european); place++)
        if (style->allowed_languages[place])
            allowed |= strstr("bg ru uk", european[place])  ? STENO_SCRIPT_CYRILLIC
                       : strcmp(european[place], "el") == 0 ? STENO_SCRIPT_GREEK
                                                            : STENO_SCRIPT_LATIN;
    return allowed ? (STENO_SCRIPT_LATIN | STENO_SCRIPT_GREEK | STENO_SCRIPT_CYRILLIC) & ~allowed : 0;
}

int steno_transducer_tagged_language(const transducer_network *network, const steno_timed_token *tokens,
                                     size_t count, int otherwise)
{
    for (size_t i = count; i-- > 0;) {
        if (tokens[i].kind != STENO_TOKEN_TAG)
            continue;
        /* A tag may be spelled with another region than its prompt. */
        const char *tag = network->pieces.of[tokens[i].id].text;
        int place = steno_transducer_find_language(&network->head, (steno_piece){tag, strlen(tag)});
        if (place < 0)
            place = steno_transducer_find_language(&network->head, (steno_piece){tag, strcspn(tag, "-")});
        if (place >= 0)
            return place;
    }
    return otherwise;
}

const char *steno_transducer_language_name(const transducer_network *network, int language)
{
    return language == STENO_DETECT_LANGUAGE ? NULL : network->blueprint->languages[language];
}
