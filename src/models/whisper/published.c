#include "models/whisper/published.h"

#include <string.h>

enum { ENGLISH = 51864, MULTILINGUAL = 51865, WITH_CANTONESE = 51866 };

/* Of models with one shape, the likelier stands first. */
static const whisper_published models[] = {
    {"whisper-tiny", 384, 4, 4, MULTILINGUAL, "2.2 3.0 3.2 3.3 3.4 3.5"},
    {"whisper-tiny.en", 384, 4, 4, ENGLISH, "1.0 2.0 2.5 3.0 3.1 3.2 3.3 3.4"},
    {"whisper-base", 512, 6, 6, MULTILINGUAL, "3.1 4.2 4.3 4.7 5.1 5.2 5.4 5.6"},
    {"whisper-base.en", 512, 6, 6, ENGLISH, "3.3 4.7 5.1 5.5 5.7"},
    {"whisper-small", 768, 12, 12, MULTILINGUAL, "5.3 5.9 8.0 8.4 8.7 8.8 9.0 9.7 9.9 10.5"},
    {"whisper-small.en", 768, 12, 12, ENGLISH,
     "6.6 7.0 7.3 7.8 8.2 8.5 8.7 9.0 9.4 9.8 9.10 10.0 10.1 10.2 10.3 10.6 10.11 11.2 11.4"},
    {"whisper-medium", 1024, 24, 24, MULTILINGUAL, "13.15 15.4 15.15 16.1 20.0 23.4"},
    {"whisper-medium.en", 1024, 24, 24, ENGLISH,
     "11.4 14.1 14.12 14.14 15.4 16.0 16.4 16.9 17.12 17.14 18.7 18.10 18.15 20.0 20.3 20.9 20.14 21.12"},
    {"whisper-large-v2", 1280, 32, 32, MULTILINGUAL,
     "10.12 13.17 16.11 16.12 16.13 17.15 17.16 18.4 18.11 18.19 19.11 21.2 21.3 22.3 22.9 22.12 23.5 23.7 "
     "23.13 25.5 26.1 26.12 27.15"},
    {"whisper-large-v1", 1280, 32, 32, MULTILINGUAL, "9.19 11.2 11.4 11.17 22.7 22.11 22.17 23.2 23.15"},
    {"whisper-large-v3", 1280, 32, 32, WITH_CANTONESE,
     "7.0 10.17 12.18 13.12 16.1 17.14 19.11 21.4 24.1 25.6"},
    {"whisper-large-v3-turbo", 1280, 32, 4, WITH_CANTONESE, "2.4 2.11 3.3 3.6 3.11 3.14"},
    {"distil-small.en", 768, 12, 4, ENGLISH, ""},
    {"distil-medium.en", 1024, 24, 2, ENGLISH, ""},
    {"distil-large-v2", 1280, 32, 2, MULTILINGUAL, ""},
    {"distil-large-v3", 1280, 32, 2, WITH_CANTONESE, ""},
};

const whisper_published *steno_whisper_published_by_name(const char *name)
{
    for (size_t i = 0; i < STENO_COUNT(models); i++)
        if (strcmp(models[i].name, name) == 0)
            return &models[i];
    return NULL;
}

const whisper_published *steno_whisper_published_by_shape(const whisper_shape *shape)
{
    for (size_t i = 0; i < STENO_COUNT(models); i++) {
        const whisper_published *model = &models[i];
        if (model->width == shape->width && model->encoder_layers == shape->encoder.layers &&
            model->decoder_layers == shape->decoder.layers && model->vocabulary == shape->vocabulary)
            return model;
    }
    return NULL;
}
