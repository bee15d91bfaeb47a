/* Which admitted jobs get the device next. */
#include "base/error.h"
#include "models/whisper/network.h"

static int take_lowest_free(uint64_t *taken)
{
    int bit = 0;
    while (*taken >> bit & 1)
        bit++;
    *taken |= (uint64_t)1 << bit;
    return bit;
}

static int lanes_of(const whisper_job *job)
{
    return 1 + steno_whisper_job_width(&job->style);
}

bool steno_whisper_admit(steno_network *head, steno_job *job_head)
{
    whisper_network *network = (whisper_network *)head;
    whisper_job *job = (whisper_job *)job_head;
    int lanes = lanes_of(job);
    for (int i = 0; i < network->job_count; i++)
        lanes += lanes_of(network->jobs[i]);
    if (network->job_count == head->max_jobs || lanes > network->lanes)
        return false;
    job->slot = take_lowest_free(&network->taken_slots);
    for (int i = 0; i < lanes_of(job); i++)
        job->lanes[i] = take_lowest_free(&network->taken_lanes);
    job->phase = WHISPER_AWAITS_ENCODER;
    network->jobs[network->job_count++] = job;
    return true;
}

void steno_whisper_dismiss(steno_network *head, steno_job *job_head)
{
    whisper_network *network = (whisper_network *)head;
    const whisper_job *job = (const whisper_job *)job_head;
    network->taken_slots &= ~((uint64_t)1 << job->slot);
    for (int i = 0; i < lanes_of(job); i++) {
        network->taken_lanes &= ~((uint64_t)1 << job->lanes[i]);
        steno_whisper_decoder_vacate(&network->decoder, job->lanes[i]);
    }
    int kept = 0;
    for (int i = 0; i < network->job_count; i++)
        if (network->jobs[i] != job)
            network->jobs[kept++] = network->jobs[i];
    network->job_count = kept;
    /* Or in time the whole embedding would be in memory, beside its packed copy. */
    steno_checkpoint_evict(network->checkpoint, network->decoder.token_embedding);
}

static whisper_job *oldest_in(const whisper_network *network, whisper_phase phase, bool only_live)
{
    for (int i = 0; i < network->job_count; i++)
        if (network->jobs[i]->phase == phase && (network->jobs[i]->head.is_live || !only_live))
            return network->jobs[i];
    return NULL;
}

static bool has_live_job(const whisper_network *network)
{
    for (int i = 0; i < network->job_count; i++)
        if (network->jobs[i]->head.is_live)
            return true;
    return false;
}

/* A window with a short context saves work only as the last of its run. */
static void start_encoder(whisper_network *network, bool only_live)
{
    int windows = 0;
    for (bool has_room = true; has_room && windows < network->encoder.capacity; windows++) {
        whisper_job *job = oldest_in(network, WHISPER_AWAITS_ENCODER, only_live);
        if (!job)
            break;
        steno_whisper_encoder_put(&network->encoder, windows, job->features, job->context, job->slot);
        has_room = job->context == WHISPER_AUDIO_POSITIONS;
        job->phase = WHISPER_IN_ENCODER;
    }
    steno_whisper_encoder_start(&network->encoder, windows);
}

/* A run whose jobs have all been dismissed is thereby abandoned. */
static steno_status encode(whisper_network *network, bool only_live, steno_error *error)
{
    if (!oldest_in(network, WHISPER_IN_ENCODER, false))
        start_encoder(network, only_live);
    bool done;
    STENO_TRY(steno_whisper_encoder_advance(&network->encoder, &done, error));
    for (int i = 0; done && i < network->job_count; i++)
        if (network->jobs[i]->phase == WHISPER_IN_ENCODER)
            steno_whisper_job_begin(network->jobs[i]);
    return STENO_OK;
}

static steno_status decode(whisper_network *network, steno_error *error)
{
    bool fed[WHISPER_MAX_JOBS] = {0};
    steno_whisper_decoder_begin(&network->decoder);
    for (int i = 0; i < network->job_count; i++)
        fed[i] = steno_whisper_job_feed(network->jobs[i], &network->decoder);
    STENO_TRY(steno_whisper_decoder_run(&network->decoder, error));
    for (int i = 0; i < network->job_count; i++)
        if (fed[i])
            STENO_TRY(steno_whisper_job_absorb(network->jobs[i], &network->decoder, error));
    return STENO_OK;
}

/* Encoding goes before decoding: a step reads all the decoder's weights, so the more beams share it the
 * better. While a live job is there, others get only what they can share with it. */
static steno_status work(whisper_network *network, steno_error *error)
{
    const bool only_live = has_live_job(network);
    whisper_job *nearly_done = oldest_in(network, WHISPER_AWAITS_ALIGNMENT, only_live);
    if (nearly_done)
        return steno_whisper_job_align(nearly_done, &network->decoder, error);
    if (oldest_in(network, WHISPER_IN_ENCODER, only_live) ||
        oldest_in(network, WHISPER_AWAITS_ENCODER, only_live))
        return encode(network, only_live, error);
    return decode(network, error);
}

steno_status steno_whisper_advance(steno_network *head, steno_error *error)
{
    whisper_network *network = (whisper_network *)head;
    STENO_TRY(work(network, error));
    for (int i = 0; i < network->job_count; i++)
        network->jobs[i]->head.finished = network->jobs[i]->phase == WHISPER_IS_DONE;
    return STENO_OK;
}
