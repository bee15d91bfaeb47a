#include "text/language.h"

#include "base/compiler.h"

#include <string.h>

const char *const steno_language_codes[STENO_LANGUAGE_COUNT] = {
    "en", "zh", "de", "es", "ru", "ko", "fr", "ja", "pt",  "tr", "pl", "ca", "nl", "ar", "sv",  "it", "id",
    "hi", "fi", "vi", "he", "uk", "el", "ms", "cs", "ro",  "da", "hu", "ta", "no", "th", "ur",  "hr", "bg",
    "lt", "la", "mi", "ml", "cy", "sk", "te", "fa", "lv",  "bn", "sr", "az", "sl", "kn", "et",  "mk", "br",
    "eu", "is", "hy", "ne", "mn", "bs", "kk", "sq", "sw",  "gl", "mr", "pa", "si", "km", "sn",  "yo", "so",
    "af", "oc", "ka", "be", "tg", "sd", "gu", "am", "yi",  "lo", "uz", "fo", "ht", "ps", "tk",  "nn", "mt",
    "sa", "lb", "my", "bo", "tl", "mg", "as", "tt", "haw", "ln", "ha", "ba", "jw", "su", "yue",
};

const char *const steno_language_names[STENO_LANGUAGE_COUNT] = {
    "english",    "chinese",    "german",        "spanish",        "russian",   "korean",     "french",
    "japanese",   "portuguese", "turkish",       "polish",         "catalan",   "dutch",      "arabic",
    "swedish",    "italian",    "indonesian",    "hindi",          "finnish",   "vietnamese", "hebrew",
    "ukrainian",  "greek",      "malay",         "czech",          "romanian",  "danish",     "hungarian",
    "tamil",      "norwegian",  "thai",          "urdu",           "croatian",  "bulgarian",  "lithuanian",
    "latin",      "maori",      "malayalam",     "welsh",          "slovak",    "telugu",     "persian",
    "latvian",    "bengali",    "serbian",       "azerbaijani",    "slovenian", "kannada",    "estonian",
    "macedonian", "breton",     "basque",        "icelandic",      "armenian",  "nepali",     "mongolian",
    "bosnian",    "kazakh",     "albanian",      "swahili",        "galician",  "marathi",    "punjabi",
    "sinhala",    "khmer",      "shona",         "yoruba",         "somali",    "afrikaans",  "occitan",
    "georgian",   "belarusian", "tajik",         "sindhi",         "gujarati",  "amharic",    "yiddish",
    "lao",        "uzbek",      "faroese",       "haitian creole", "pashto",    "turkmen",    "nynorsk",
    "maltese",    "sanskrit",   "luxembourgish", "myanmar",        "tibetan",   "tagalog",    "malagasy",
    "assamese",   "tatar",      "hawaiian",      "lingala",        "hausa",     "bashkir",    "javanese",
    "sundanese",  "cantonese",
};

/* Other names, then codes that systems use where Whisper has another. */
static const struct {
    const char *name, *code;
} aliases[] = {
    {"burmese", "my"},
    {"castilian", "es"},
    {"farsi", "fa"},
    {"filipino", "tl"},
    {"flemish", "nl"},
    {"haitian", "ht"},
    {"letzeburgesch", "lb"},
    {"mandarin", "zh"},
    {"moldavian", "ro"},
    {"moldovan", "ro"},
    {"panjabi", "pa"},
    {"pushto", "ps"},
    {"sinhalese", "si"},
    {"slovene", "sl"},
    {"valencian", "ca"},
    {"cmn", "zh"},
    {"fil", "tl"},
    {"in", "id"},
    {"iw", "he"},
    {"ji", "yi"},
    {"jv", "jw"},
    {"nb", "no"},
};

/* Not `tolower`, which depends on the host's locale. */
static int fold(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter == '_' ? '-' : letter;
}

static bool spells(const char *name, size_t length, const char *word)
{
    if (strlen(word) != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (fold(name[i]) != fold(word[i]))
            return false;
    return true;
}

bool steno_locale_is(const char *name, size_t length, const char *locale)
{
    size_t end = 0;
    while (end < length && name[end] != '.' && name[end] != '@')
        end++;
    return spells(name, end, locale);
}

int steno_language_find(const char *name, size_t length)
{
    size_t stem = 0; /* what comes before a locale's region, encoding or variant */
    while (stem < length && name[stem] != '-' && name[stem] != '_' && name[stem] != '.' && name[stem] != '@')
        stem++;
    for (size_t i = 0; i < STENO_COUNT(aliases); i++) {
        if (spells(name, stem, aliases[i].name)) {
            name = aliases[i].code;
            stem = strlen(name);
        }
    }
    for (int language = 0; language < STENO_LANGUAGE_COUNT; language++)
        if (spells(name, stem, steno_language_codes[language]) ||
            spells(name, stem, steno_language_names[language]))
            return language;
    return -1;
}
