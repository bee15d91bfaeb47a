#include "models/transducer/transducer.h"

#include "base/error.h"
#include "models/transducer/job.h"
#include "models/transducer/languages.h"

#include <string.h>

/* Such as "parakeet_tdt" and "nemotron3_5_asr". Other Nemotrons are language models. */
static bool recognizes(const steno_checkpoint *checkpoint)
{
    const char *name = checkpoint->architecture;
    return strncmp(name, "parakeet", strlen("parakeet")) == 0 || strcmp(name, "nemotron") == 0 ||
           (strncmp(name, "nemotron", strlen("nemotron")) == 0 && strstr(name, "asr"));
}

/* The peers' files name both families alike, so only the shape tells which it is. */
static steno_status read_blueprint(steno_blueprint *blueprint, steno_error *error)
{
    conformer_shape shape;
    STENO_TRY(steno_conformer_read(blueprint, error));
    STENO_TRY(steno_conformer_shape_read(&shape, blueprint->keys, "", error));
    blueprint->family = shape.streaming ? &steno_nemotron_family : &steno_parakeet_family;
    return steno_transducer_list_languages(blueprint, &shape, error);
}

#define TRANSDUCER_FAMILY(family_name)                                                                       \
    {                                                                                                        \
        .name = (family_name), .usual_beam_size = 1, .always_times_words = true, .recognizes = recognizes,   \
        .read = read_blueprint, .imitate = steno_conformer_imitate, .load = steno_transducer_load,           \
        .close = steno_transducer_close, .find_language = steno_transducer_find_language,                    \
        .create_job = steno_transducer_create_window, .read_job = steno_transducer_read_window,              \
        .free_job = steno_transducer_job_free, .admit = steno_transducer_admit,                              \
        .advance = steno_transducer_advance, .dismiss = steno_transducer_dismiss,                            \
        .time_stages = steno_transducer_time_stages,                                                         \
    }

const steno_family steno_parakeet_family = TRANSDUCER_FAMILY("parakeet");
const steno_family steno_nemotron_family = TRANSDUCER_FAMILY("nemotron");
