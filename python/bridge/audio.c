#include "bridge.h"

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "media/media.h"

#include <stdlib.h>
#include <string.h>

struct bridge_audio {
    FILE *file; /* if the reader did not open it */
    media_reader *reader;
    STENO_ARRAY(steno_warning) warnings; /* the reader gives a bounded number */
    size_t warnings_taken;
    steno_arena arena; /* their strings */
    bool has_lost_warning;
};

static void keep_warning(void *user, const steno_warning *warning)
{
    bridge_audio *audio = user;
    steno_warning copy = *warning;
    copy.code = steno_arena_copy(&audio->arena, warning->code, strlen(warning->code));
    copy.message = steno_arena_copy(&audio->arena, warning->message, strlen(warning->message));
    if (!copy.code || !copy.message || !STENO_ARRAY_PUSH(&audio->warnings, copy))
        audio->has_lost_warning = true;
}

static steno_status begin_opening(bridge_audio **audio, media_options *options, const bridge_part *part,
                                  steno_error *error)
{
    *audio = calloc(1, sizeof **audio);
    *options = (media_options){.track = part->track,
                               .offset = part->offset,
                               .duration = part->duration,
                               .warn = keep_warning,
                               .user = *audio};
    return *audio ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static steno_status end_opening(bridge_audio **audio, steno_status status)
{
    if (status != STENO_OK) {
        bridge_audio_close(*audio);
        *audio = NULL;
    }
    return status;
}

/* The reader opens a file that goes by its own name, and so can tell a folder from it. */
static steno_status open_file(bridge_audio *audio, const char *path, const char *name,
                              const media_options *options, steno_error *error)
{
    if (strcmp(path, name) == 0)
        return media_open(&audio->reader, path, options, error);
    STENO_TRY(steno_file_open(&audio->file, path, "rb", error));
    return media_open_file(&audio->reader, audio->file, name, options, error);
}

steno_status bridge_audio_open_file(bridge_audio **audio, const char *path, const char *name,
                                    const bridge_part *part, steno_error *error)
{
    media_options options;
    STENO_TRY(begin_opening(audio, &options, part, error));
    return end_opening(audio, open_file(*audio, path, name, &options, error));
}

steno_status bridge_audio_open_memory(bridge_audio **audio, const void *bytes, size_t size, const char *name,
                                      const bridge_part *part, steno_error *error)
{
    media_options options;
    STENO_TRY(begin_opening(audio, &options, part, error));
    return end_opening(audio, media_open_memory(&(*audio)->reader, bytes, size, name, &options, error));
}

void bridge_audio_close(bridge_audio *audio)
{
    if (!audio)
        return;
    media_close(audio->reader);
    if (audio->file)
        fclose(audio->file);
    free(audio->warnings.items);
    steno_arena_free(&audio->arena);
    free(audio);
}

void bridge_audio_get_info(const bridge_audio *audio, bridge_audio_info *info)
{
    const media_info *media = media_get_info(audio->reader);
    *info = (bridge_audio_info){media->sample_rate, media->start_time, media->duration};
}

steno_status bridge_audio_read(bridge_audio *audio, const float **samples, size_t *count, steno_error *error)
{
    media_block block;
    STENO_TRY(media_read(audio->reader, &block, error));
    *samples = block.channels[0];
    *count = block.count;
    return audio->has_lost_warning ? STENO_FAIL_MEMORY(error) : STENO_OK;
}

const steno_warning *bridge_audio_take_warning(bridge_audio *audio)
{
    return audio->warnings_taken < audio->warnings.count ? &audio->warnings.items[audio->warnings_taken++]
                                                         : NULL;
}
