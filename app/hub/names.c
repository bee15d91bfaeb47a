#include "hub/names.h"

#include "base/compiler.h"

#include <string.h>

#define PARAKEET_CPP "mudler/parakeet-cpp-gguf/"

/* NVIDIA's GGUF files of Nemotron are passed over: their 8-bit convolutions are known to lose speech. */
const hub_short_name hub_short_names[] = {
    {"whisper-tiny", "openai/whisper-tiny", 155, "99 languages; the fastest"},
    {"whisper-tiny.en", "openai/whisper-tiny.en", 155, "English"},
    {"whisper-base", "openai/whisper-base", 295, "99 languages"},
    {"whisper-base.en", "openai/whisper-base.en", 295, "English"},
    {"whisper-small", "openai/whisper-small", 970, "99 languages"},
    {"whisper-small.en", "openai/whisper-small.en", 970, "English"},
    {"whisper-medium", "openai/whisper-medium", 3100, "99 languages"},
    {"whisper-medium.en", "openai/whisper-medium.en", 3100, "English"},
    {"whisper-large-v1", "openai/whisper-large", 6200, "99 languages"},
    {"whisper-large-v2", "openai/whisper-large-v2", 6200, "99 languages"},
    {"whisper-large-v3", "openai/whisper-large-v3", 3100, "100 languages"},
    {"whisper-large-v3-turbo", "openai/whisper-large-v3-turbo", 1600, "100 languages; cannot translate"},
    {"distil-small.en", "distil-whisper/distil-small.en", 335, "English; distilled"},
    {"distil-medium.en", "distil-whisper/distil-medium.en", 790, "English; distilled"},
    {"distil-large-v2", "distil-whisper/distil-large-v2", 1500, "English; distilled"},
    {"distil-large-v3", "distil-whisper/distil-large-v3", 1500, "English; distilled"},
    {"parakeet-v3", "nvidia/parakeet-tdt-0.6b-v3", 2500, "25 European languages"},
    {"parakeet-v3-q8_0", "nvidia/parakeet-tdt-0.6b-v3/parakeet-tdt-0.6b-v3.q8_0.gguf", 715,
     "the same in 8 bits"},
    {"parakeet-v2", PARAKEET_CPP "tdt-0.6b-v2-q8_0.gguf", 905, "English"},
    {"parakeet-110m", PARAKEET_CPP "tdt_ctc-110m-q8_0.gguf", 180, "English; small"},
    {"parakeet-tdt_ctc-1.1b", PARAKEET_CPP "tdt_ctc-1.1b-q8_0.gguf", 1550, "English"},
    {"parakeet-tdt-1.1b", PARAKEET_CPP "tdt-1.1b-q8_0.gguf", 1550, "English; lower case"},
    {"parakeet-rnnt-0.6b", PARAKEET_CPP "rnnt-0.6b-q8_0.gguf", 905, "English; lower case"},
    {"parakeet-rnnt-1.1b", PARAKEET_CPP "rnnt-1.1b-q8_0.gguf", 1550, "English; lower case"},
    {"parakeet-ctc-0.6b", PARAKEET_CPP "ctc-0.6b-q8_0.gguf", 875, "English; lower case"},
    {"parakeet-ctc-1.1b", "nvidia/parakeet-ctc-1.1b/parakeet-ctc-1.1b.q8_0.gguf", 1200,
     "English; lower case"},
    {"parakeet-eou-120m", PARAKEET_CPP "realtime_eou_120m-v1-q8_0.gguf", 180, "English; lower case; streams"},
    {"nemotron-3.5", PARAKEET_CPP "nemotron-3.5-asr-streaming-0.6b-q8_0.gguf", 985, "40 locales; streams"},
    {"nemotron-en", "nvidia/nemotron-speech-streaming-en-0.6b", 2500, "English; streams"},
};
const size_t hub_short_name_count = STENO_COUNT(hub_short_names);

const hub_short_name *hub_find_short_name(const char *model)
{
    for (size_t i = 0; i < hub_short_name_count; i++)
        if (strcmp(model, hub_short_names[i].name) == 0 || strcmp(model, hub_short_names[i].source) == 0)
            return &hub_short_names[i];
    return NULL;
}

/* The length of the plain name at the start of `text`, or 0. Windows would drop a dot at its end. */
static size_t plain_length(const char *text)
{
    const size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-");
    return length > 0 && text[0] != '.' && text[length - 1] != '.' ? length : 0;
}

bool hub_is_plain_name(const char *name)
{
    const size_t length = plain_length(name);
    return length > 0 && name[length] == '\0';
}

static bool is_source(const char *text)
{
    const char *part = text;
    while (plain_length(part) > 0 && part[plain_length(part)] == '/')
        part += plain_length(part) + 1;
    return part != text && hub_is_plain_name(part) && strlen(text) <= HUB_MAX_SOURCE;
}

const char *hub_source_of(const char *model)
{
    static const char scheme[] = "hf://";
    const hub_short_name *known = hub_find_short_name(model);
    if (known)
        return known->source;
    if (strncmp(model, scheme, strlen(scheme)) == 0)
        model += strlen(scheme);
    return is_source(model) ? model : NULL;
}

size_t hub_repository_length(const char *source)
{
    const size_t owner = strcspn(source, "/") + 1;
    return owner + strcspn(source + owner, "/");
}
