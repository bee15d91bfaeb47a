#include "job.h"

#include "base/error.h"
#include "base/thread.h"
#include "media/recording.h"

static steno_status note_event(void *tally, int channel, const steno_event *event, double position,
                               steno_error *error)
{
    (void)channel, (void)position, (void)error;
    job_count(tally, event);
    return STENO_OK;
}

steno_status job_transcribe(json_t **figures, job_tally *tally, steno_model *model,
                            const job_settings *settings, steno_error *error)
{
    recording_request request = {.name = settings->path,
                                 .model = model,
                                 .options = &settings->options,
                                 .on_event = note_event,
                                 .user = tally};
    const double start = steno_clock();
    STENO_TRY(media_open(&request.reader, settings->path, NULL, error));
    const steno_status status = recording_transcribe(&request, error);
    media_close(request.reader);
    STENO_TRY(status);
    const double wall = steno_clock() - start;
    *figures = json_pack("{sf sf}", "wall_seconds", wall, "times_real_time", tally->seconds / wall);
    return STENO_OK;
}
