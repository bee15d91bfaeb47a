#include "models/whisper/whisper.h"

#include "base/error.h"
#include "models/whisper/network.h"
#include "models/whisper/transcript.h"

#include <stdlib.h>

/* Hints stand where earlier text would, and so start with a space as that does. */
static steno_status encode_hints(const steno_network *head, const char *text, steno_tokens *hints,
                                 steno_error *error)
{
    char *spaced = steno_format(" %s", text);
    if (!spaced)
        return STENO_FAIL_MEMORY(error);
    const steno_status status = steno_bpe_encode(((const whisper_network *)head)->bpe, spaced, hints, error);
    free(spaced);
    return status;
}

static steno_status create_job(const steno_network *head, const steno_window *window, steno_job **created,
                               steno_error *error)
{
    const whisper_network *network = (const whisper_network *)head;
    whisper_job *job;
    STENO_TRY(steno_whisper_job_create(&job, &network->shape, &network->checkpoint->vocabulary, network->mel,
                                       window, error));
    *created = &job->head;
    return STENO_OK;
}

static steno_status read_job(steno_job *job, steno_decoding *decoding, steno_error *error)
{
    return steno_whisper_read_job((whisper_job *)job, decoding, error);
}

static void free_job(steno_job *job)
{
    steno_whisper_job_free((whisper_job *)job);
}

const steno_family steno_whisper_family = {
    .name = "whisper",
    .usual_beam_size = WHISPER_USUAL_BEAMS,
    .max_hint_tokens = WHISPER_MAX_CONTEXT,
    .read = steno_whisper_read,
    .imitate = steno_whisper_imitate,
    .load = steno_whisper_load,
    .close = steno_whisper_close,
    .encode_hints = encode_hints,
    .create_job = create_job,
    .read_job = read_job,
    .free_job = free_job,
    .admit = steno_whisper_admit,
    .advance = steno_whisper_advance,
    .dismiss = steno_whisper_dismiss,
    .time_stages = steno_whisper_time_stages,
};
