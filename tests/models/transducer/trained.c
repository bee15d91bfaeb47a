#include "models/transducer/trained.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct clip {
    char name[32];
    steno_samples samples;
} clips[32];

steno_model *trained_open(const char *name, fixture_setup setup)
{
    char path[64];
    snprintf(path, sizeof path, "fixtures/%s", name);
    return fixture_open_model(support_shared_path(path), setup);
}

const steno_samples *trained_clip(const char *name)
{
    struct clip *clip = clips;
    while (clip->samples.items && strcmp(clip->name, name) != 0)
        clip++;
    assert_true(clip + 1 < clips + STENO_COUNT(clips));
    if (!clip->samples.items) {
        char path[64];
        snprintf(path, sizeof path, "%s/%s", strstr(name, "speech/") ? "fixtures" : "speech", name);
        snprintf(clip->name, sizeof clip->name, "%s", name);
        fixture_append_audio(&clip->samples, support_shared_path(path));
    }
    return &clip->samples;
}

int trained_free_clips(void **state)
{
    (void)state;
    for (size_t i = 0; i < STENO_COUNT(clips); i++)
        free(clips[i].samples.items);
    return 0;
}
