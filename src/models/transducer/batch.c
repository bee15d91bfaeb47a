/* Which admitted jobs are worked on next. */
#include "base/error.h"
#include "base/thread.h"
#include "models/transducer/streaming.h"

#include <math.h>
#include <string.h>

#define SLICE_SECONDS 0.02

static bool is_stream(const transducer_job *job)
{
    return job->stream.taken != NULL;
}

static transducer_lane *lane_of(steno_network *head, const transducer_job *job)
{
    transducer_network *network = (transducer_network *)head;
    return &network->lanes[is_stream(job)      ? TRANSDUCER_STREAMS
                           : job->head.is_live ? TRANSDUCER_LIVE_WINDOWS
                                               : TRANSDUCER_WINDOWS];
}

bool steno_transducer_admit(steno_network *head, steno_job *job_head)
{
    transducer_job *job = (transducer_job *)job_head;
    transducer_lane *lane = lane_of(head, job);
    if (!is_stream(job) && lane->count == head->max_jobs)
        return false;
    transducer_job **link = lane->last ? &lane->last->next : &lane->jobs;
    while (*link)
        link = &(*link)->next;
    lane->last = *link = job;
    lane->count++;
    job->next = NULL;
    job->phase = TRANSDUCER_AWAITS_ENCODER;
    job->head.finished = false;
    job->greedy.tokens.count = 0;
    if (is_stream(job))
        return true;
    job->search.end_frame = 0;
    if (job->beam)
        steno_beam_reset(job->beam);
    else
        steno_greedy_reset(&job->greedy);
    return true;
}

void steno_transducer_dismiss(steno_network *head, steno_job *job_head)
{
    const transducer_job *job = (const transducer_job *)job_head;
    transducer_lane *lane = lane_of(head, job);
    transducer_job **link = &lane->jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    lane->count--;
    if (lane->last == job)
        lane->last = NULL;
}

static bool has_job_in(const transducer_lane *lane, transducer_phase phase)
{
    for (const transducer_job *job = lane->jobs; job; job = job->next)
        if (job->phase == phase)
            return true;
    return false;
}

static void search_or_finish(transducer_job *job)
{
    job->head.finished = job->beam ? steno_beam_is_done(job->beam) : steno_greedy_is_done(&job->greedy);
    job->phase = job->head.finished ? TRANSDUCER_IS_DONE : TRANSDUCER_SEARCHES;
}

/* ---- Encoding -------------------------------------------------------------------------------------- */

static bool put(transducer_job *job, conformer_encoder *encoder)
{
    if (is_stream(job))
        return steno_transducer_put_stream(job, encoder);
    const conformer_clip clip = {job->features, job->frames, job->look_ahead, job->prompt};
    return steno_conformer_put_clip(encoder, clip, &job->rows);
}

/* A run whose jobs have all been dismissed is thereby abandoned. */
static void start_encoder(transducer_lane *lane)
{
    steno_conformer_clear(lane->encoder);
    for (transducer_job *job = lane->jobs; job; job = job->next) {
        if (job->phase != TRANSDUCER_AWAITS_ENCODER || !put(job, lane->encoder))
            continue;
        if (job->rows.count > 0)
            job->phase = TRANSDUCER_IN_ENCODER;
        else
            search_or_finish(job);
    }
    if (steno_conformer_row_count(lane->encoder) > 0)
        steno_conformer_start(lane->encoder);
}

/* False if a value is not finite, which the joint's ReLU could hide. */
static bool copy_rows(transducer_job *job, const conformer_encoder *encoder)
{
    transducer_search *search = &job->search;
    const size_t size = steno_transducer_row_size(search->shape);
    search->first_frame = search->end_frame;
    search->end_frame += job->rows.count;
    for (int i = 0; i < job->rows.count; i++)
        memcpy(search->encoded + (size_t)i * size, steno_conformer_row(encoder, job->rows.first + i),
               size * sizeof(float));
    int faults = 0;
    for (size_t i = 0; i < (size_t)job->rows.count * size; i++)
        faults += !isfinite(search->encoded[i]);
    return faults == 0;
}

static steno_status collect_rows(transducer_lane *lane, steno_error *error)
{
    for (transducer_job *job = lane->jobs; job; job = job->next) {
        if (job->phase != TRANSDUCER_IN_ENCODER)
            continue;
        if (!copy_rows(job, lane->encoder))
            return STENO_FAIL(
                error, STENO_ERROR_DEVICE,
                "the encoder gave numbers that are not finite; try another device or precision");
        search_or_finish(job);
    }
    return STENO_OK;
}

typedef struct encoder_slice {
    conformer_encoder *encoder;
    atomic_bool is_running;
    bool ends_run;
    steno_error error;
} encoder_slice;

static void encode(void *context)
{
    encoder_slice *slice = context;
    slice->error.status = steno_conformer_advance(slice->encoder, &slice->ends_run, &slice->error);
    atomic_store(&slice->is_running, false);
}

/* ---- Searching ------------------------------------------------------------------------------------- */

static steno_status step(transducer_lane *lane, transducer_decoder *decoder, steno_error *error)
{
    steno_transducer_clear(decoder);
    for (transducer_job *job = lane->jobs; job; job = job->next)
        job->has_asked =
            job->phase == TRANSDUCER_SEARCHES &&
            (job->beam ? steno_beam_ask(job->beam, decoder) : steno_greedy_ask(&job->greedy, decoder));
    STENO_TRY(steno_transducer_run(decoder, error));
    for (transducer_job *job = lane->jobs; job; job = job->next) {
        if (!job->has_asked)
            continue;
        if (!job->beam)
            steno_greedy_absorb(&job->greedy, decoder);
        else if (!steno_beam_absorb(job->beam, decoder))
            return STENO_FAIL_MEMORY(error);
        search_or_finish(job);
    }
    return STENO_OK;
}

/* For a slice, and for as long as the encoder is busy anyway. */
static steno_status search(transducer_lane *lane, transducer_decoder *decoder, encoder_slice *beside,
                           steno_error *error)
{
    const double deadline = steno_clock() + SLICE_SECONDS;
    do
        STENO_TRY(step(lane, decoder, error));
    while (has_job_in(lane, TRANSDUCER_SEARCHES) &&
           (steno_clock() < deadline || atomic_load(&beside->is_running)));
    return STENO_OK;
}

/* A GPU's slice only needs a thread to wait for it, and takes about as long as the search of a batch. */
static steno_status search_while_encoding(transducer_lane *lane, transducer_decoder *decoder,
                                          encoder_slice *slice, steno_error *error)
{
    steno_thread waiter = {0};
    atomic_store(&slice->is_running, true);
    STENO_TRY(steno_thread_start(&waiter, encode, slice, error));
    const steno_status status = search(lane, decoder, slice, error);
    steno_thread_join(&waiter);
    return status;
}

/* ---- Choosing -------------------------------------------------------------------------------------- */

steno_status steno_transducer_advance(steno_network *head, steno_error *error)
{
    transducer_network *network = (transducer_network *)head;
    transducer_lane *lane = network->lanes, *files = &network->lanes[TRANSDUCER_WINDOWS];
    while (!lane->jobs && lane != files)
        lane++;
    const bool searches = has_job_in(lane, TRANSDUCER_SEARCHES);
    /* Beside the encoder, a search's result waits for it. Only a crowd of live jobs gains by that. */
    const bool overlaps = network->has_gpu && (lane == files || lane->count >= TRANSDUCER_STEP_ROWS);
    const bool encodes = !searches || overlaps;
    if (encodes && !has_job_in(lane, TRANSDUCER_IN_ENCODER))
        start_encoder(lane);

    encoder_slice slice = {.encoder = lane->encoder};
    if (!encodes || !has_job_in(lane, TRANSDUCER_IN_ENCODER))
        return searches ? search(lane, &network->decoder, &slice, error) : STENO_OK;
    if (searches)
        STENO_TRY(search_while_encoding(lane, &network->decoder, &slice, error));
    else
        encode(&slice);
    STENO_TRY(steno_error_pass(error, &slice.error));
    return slice.ends_run ? collect_rows(lane, error) : STENO_OK;
}
