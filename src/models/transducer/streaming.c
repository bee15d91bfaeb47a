#include "models/transducer/streaming.h"

#include "base/error.h"
#include "models/transducer/languages.h"

#include <string.h>

enum { HELD_FRAMES = (CONFORMER_MAX_CHUNK + 1) * CONFORMER_SUBSAMPLING };

/* The encoder's slot is the scheduler's to touch, so it starts afresh when the job next gets there. It starts
 * where a chunk did, so that each row has the look-ahead that it would have had. */
static int64_t rewind_encoder(steno_job *head, int64_t earliest)
{
    transducer_job *job = (transducer_job *)head;
    const int64_t chunk = job->look_ahead + 1;
    const int64_t frame = STENO_DIVIDE_UP(earliest, chunk * TRANSDUCER_FRAME_SAMPLES) * chunk;
    job->stream.history =
        (struct transducer_stream_history){.samples = frame * TRANSDUCER_FRAME_SAMPLES, .frames_wanted = 1};
    job->frames = 0;
    job->search.first_frame = job->search.end_frame = frame;
    return job->stream.history.samples;
}

static void reset(steno_job *head)
{
    rewind_encoder(head, 0);
    steno_greedy_reset(&((transducer_job *)head)->greedy);
}

static steno_status open_stream(steno_network *head, const steno_style *style, int language, int chunk_ms,
                                steno_job **opened, steno_error *error)
{
    transducer_network *network = (transducer_network *)head;
    const transducer_job_size size = {.frames = HELD_FRAMES, .rows = CONFORMER_MAX_CHUNK};
    transducer_job *job = steno_transducer_job_create(network, style, language, size);
    if (!job)
        return STENO_FAIL_MEMORY(error);
    int slot = 0;
    while (slot < head->max_live_streams && atomic_exchange(&network->taken_slots[slot], true))
        slot++;
    if (slot == head->max_live_streams) {
        steno_transducer_job_free(&job->head);
        return STENO_FAIL(error, STENO_ERROR_MEMORY,
                          "the model was loaded with room for %d live streams, and all are open", slot);
    }
    job->look_ahead = steno_transducer_look_ahead(network, chunk_ms);
    job->stream =
        (transducer_stream){.taken = &network->taken_slots[slot], .slot = slot, .spelled_language = language};
    reset(&job->head);
    *opened = &job->head;
    return STENO_OK;
}

static float *end_of_features(const transducer_job *job)
{
    return job->features + (size_t)job->frames * (size_t)job->network->shape.mels;
}

static size_t feed(steno_job *head, const float *samples, size_t count)
{
    transducer_job *job = (transducer_job *)head;
    struct transducer_stream_history *history = &job->stream.history;
    const size_t taken =
        STENO_MIN(count, (size_t)STENO_MAX(HELD_FRAMES - 1 - job->frames, 0) * STENO_MEL_HOP);
    job->frames +=
        (int)steno_nemo_mel_push(job->network->mel, &history->mel, samples, taken, 1, end_of_features(job));
    history->samples += (int64_t)taken;
    return taken;
}

static void drain(steno_job *head)
{
    transducer_job *job = (transducer_job *)head;
    struct transducer_stream_history *history = &job->stream.history;
    job->frames += (int)steno_nemo_mel_finish(job->network->mel, &history->mel, end_of_features(job));
    history->is_draining = true;
}

static bool is_ready(const steno_job *head)
{
    const transducer_job *job = (const transducer_job *)head;
    const struct transducer_stream_history *history = &job->stream.history;
    return history->is_draining ? !history->has_ended : job->frames >= history->frames_wanted;
}

bool steno_transducer_put_stream(transducer_job *job, conformer_encoder *encoder)
{
    struct transducer_stream_history *history = &job->stream.history;
    if (!history->has_begun)
        steno_conformer_reset_stream(encoder, job->stream.slot, job->look_ahead);
    history->has_begun = true;
    const conformer_feed offer = {job->features, job->frames, history->is_draining, job->prompt};
    const conformer_intake intake = steno_conformer_put_stream(encoder, job->stream.slot, offer);
    const size_t mels = (size_t)job->network->shape.mels;
    job->frames -= intake.taken;
    memmove(job->features, job->features + (size_t)intake.taken * mels,
            (size_t)job->frames * mels * sizeof(float));
    job->rows = intake.rows;
    history->has_ended = intake.ended;
    history->frames_wanted = steno_conformer_frames_wanted(encoder, job->stream.slot);
    return intake.rows.count > 0 || intake.taken > 0 || !is_ready(&job->head);
}

static size_t take(steno_job *head, const steno_timed_token **tokens, int64_t *decoded)
{
    transducer_job *job = (transducer_job *)head;
    const struct transducer_stream_history *history = &job->stream.history;
    transducer_tokens *found = &job->greedy.tokens;
    /* A frame's 80 ms reach past the samples that it was made of, so only the end may cut them short. */
    const int64_t end = history->is_draining ? history->samples : INT64_MAX;
    for (steno_timed_token *it = found->items; it < found->items + found->count; it++) {
        it->start = STENO_MIN(it->start, end);
        it->end = STENO_MIN(it->end, end);
    }
    *tokens = found->items;
    *decoded = history->has_ended
                   ? history->samples
                   : STENO_MIN(job->search.end_frame * TRANSDUCER_FRAME_SAMPLES, history->samples);
    const size_t count = found->count;
    found->count = 0;
    return count;
}

static const steno_segment *spell(steno_job *head, const steno_timed_token *tokens, size_t count)
{
    transducer_job *job = (transducer_job *)head;
    transducer_stream *stream = &job->stream;
    if (!steno_wording_spell(&stream->wording, &job->network->pieces, tokens, count))
        return NULL;
    stream->spelled_language =
        steno_transducer_tagged_language(job->network, tokens, count, stream->spelled_language);
    stream->wording.segment.language = steno_transducer_language_name(job->network, stream->spelled_language);
    return &stream->wording.segment;
}

const steno_streaming steno_transducer_streaming = {
    .open = open_stream,
    .feed = feed,
    .drain = drain,
    .is_ready = is_ready,
    .take = take,
    .reset = reset,
    .rewind = rewind_encoder,
    .spell = spell,
};
