#include "request.h"

#include "base/error.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A model without chunks of its own gives text no sooner, and what it has before that is never shown. */
enum { COMMIT_MS = 5000 };
/* parakeet.cpp hears a whole clip. With this much around its speech so does steno, and the times agree. */
enum { MARGIN_MS = 1000 };

steno_status parakeet_request_check(const parakeet_request *request, steno_error *error)
{
    const int beams = request->beam_size, nbest = request->nbest;
    if (request->mode != PARAKEET_NBEST || (1 <= nbest && nbest <= beams && beams <= STENO_MAX_BEAM_SIZE))
        return STENO_OK;
    return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                      "cannot find the %d best texts with %d beams: 1 <= nbest <= beam size <= %d must hold",
                      nbest, beams, STENO_MAX_BEAM_SIZE);
}

steno_status parakeet_request_options(steno_stream_options *options, const parakeet_request *request,
                                      const steno_model *model, steno_error *error)
{
    const steno_model_info *info = steno_model_get_info(model);
    const steno_heads heads = steno_heads_of(model);
    STENO_TRY(parakeet_request_check(request, error));
    if (request->decoder == PARAKEET_TRANSDUCER && !heads.has_transducer)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s has no TDT or RNNT decoder", info->name);
    steno_stream_options_init(options, sizeof *options);
    options->language = heads.can_be_told_language ? request->language : NULL;
    options->word_times = request->mode != PARAKEET_TEXT;
    options->live = request->mode == PARAKEET_STREAM;
    if (!options->live && (heads.has_ctc || heads.has_transducer))
        options->vad_pad_ms = MARGIN_MS;
    if (options->live && info->chunk_count == 0)
        options->chunk_ms = COMMIT_MS;
    /* All that the beams hold, since their order may not be steno's. */
    if (request->mode == PARAKEET_NBEST)
        options->beam_size = options->alternatives = request->beam_size;
    return STENO_OK;
}

steno_status parakeet_device_read(parakeet_device *device, steno_error *error)
{
    static const char vulkan[] = "vulkan";
    const char *value = getenv("PARAKEET_DEVICE");
    char name[sizeof device->name - 1];
    snprintf(name, sizeof name, "%s", value && *value ? value : "auto");
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    const bool is_vulkan = strncmp(name, vulkan, strlen(vulkan)) == 0;
    if (!is_vulkan && strcmp(name, "auto") != 0 && strcmp(name, "cpu") != 0)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "PARAKEET_DEVICE=%s is refused: steno has only cpu and Vulkan0, Vulkan1 and so on",
                          value);
    const int stem = is_vulkan ? (int)strlen(vulkan) : (int)strlen(name);
    snprintf(device->name, sizeof device->name, "%.*s%s%s", stem, name,
             isdigit((unsigned char)name[stem]) ? ":" : "", name + stem);
    return STENO_OK;
}
