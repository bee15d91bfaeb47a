/* The stages on made-up audio, for `steno bench`. */
#include "base/error.h"
#include "base/random.h"
#include "base/thread.h"
#include "models/conformer/state.h"
#include "models/transducer/job.h"

#include <stdlib.h>

enum { TIMED_STEPS = 16, TIMED_CHUNKS = 4 };

/* The decoder has a back end of its own. */
static void collect_effort(const transducer_network *network, double share, steno_cpu_effort *sum)
{
    steno_cpu_collect_effort(network->lanes[TRANSDUCER_WINDOWS].encoder->backend, share, sum);
    steno_cpu_collect_effort(network->decoder.backend, share, sum);
}

static steno_status run_encoder(conformer_encoder *encoder, steno_error *error)
{
    steno_conformer_start(encoder);
    for (bool done = false; !done;)
        STENO_TRY(steno_conformer_advance(encoder, &done, error));
    steno_conformer_clear(encoder);
    return STENO_OK;
}

static steno_status encode_windows(conformer_encoder *encoder, const transducer_job *job, int windows,
                                   steno_error *error)
{
    const conformer_clip clip = {job->features, job->frames, job->look_ahead, job->prompt};
    conformer_rows rows;
    steno_conformer_clear(encoder);
    while (windows > 0) {
        while (windows > 0 && steno_conformer_put_clip(encoder, clip, &rows))
            windows--;
        STENO_TRY(run_encoder(encoder, error));
    }
    return STENO_OK;
}

/* Every row follows a token, which is the worst case. `values` are zeros, enough for all the states and a
 * frame. */
static steno_status step(transducer_decoder *decoder, float *values, int rows, steno_error *error)
{
    const size_t state_size = steno_transducer_state_size(decoder->shape);
    transducer_state states[TRANSDUCER_STEP_ROWS];
    steno_transducer_clear(decoder);
    for (int row = 0; row < rows; row++) {
        states[row].pending = row % decoder->shape->pieces;
        states[row].values = values + (size_t)row * state_size;
        const transducer_question question = {&states[row], values + (size_t)rows * state_size};
        steno_transducer_ask(decoder, question, 1, false);
    }
    return steno_transducer_run(decoder, error);
}

static steno_status encode_chunks(conformer_encoder *encoder, const transducer_job *job, int streams,
                                  steno_error *error)
{
    steno_conformer_clear(encoder);
    for (int slot = 0; slot < streams;) {
        const conformer_feed feed = {job->features, steno_conformer_frames_wanted(encoder, slot), false,
                                     job->prompt};
        if (steno_conformer_put_stream(encoder, slot, feed).rows.count > 0)
            slot++;
        else
            STENO_TRY(run_encoder(encoder, error));
    }
    return run_encoder(encoder, error);
}

/* Once the caches are full, and with one token in each chunk. */
static steno_status time_chunk(transducer_network *network, const transducer_job *job, float *values,
                               int streams, steno_stage_times *times, steno_error *error)
{
    conformer_encoder *encoder = network->lanes[TRANSDUCER_STREAMS].encoder;
    for (int slot = 0; slot < streams; slot++)
        steno_conformer_reset_stream(encoder, slot, job->look_ahead);
    for (int rows = 0; rows < network->shape.left_context; rows += job->look_ahead + 1)
        STENO_TRY(encode_chunks(encoder, job, streams, error));
    collect_effort(network, 0, NULL);
    const double start = steno_clock();
    for (int i = 0; i < TIMED_CHUNKS; i++) {
        STENO_TRY(encode_chunks(encoder, job, streams, error));
        STENO_TRY(step(&network->decoder, values, streams, error));
    }
    times->chunk = (steno_clock() - start) / TIMED_CHUNKS;
    collect_effort(network, 1.0 / TIMED_CHUNKS, &times->chunk_effort);
    return STENO_OK;
}

static steno_status time_network(transducer_network *network, const transducer_job *job, float *values,
                                 int windows, int beams, steno_stage_times *times, steno_error *error)
{
    collect_effort(network, 0, NULL);
    double start = steno_clock();
    STENO_TRY(encode_windows(network->lanes[TRANSDUCER_WINDOWS].encoder, job, windows, error));
    times->encode = (steno_clock() - start) / windows;
    collect_effort(network, 1.0 / windows, &times->encode_effort);
    start = steno_clock();
    for (int i = 0; i < TIMED_STEPS; i++)
        STENO_TRY(step(&network->decoder, values, windows * beams, error));
    times->step = (steno_clock() - start) / TIMED_STEPS;
    collect_effort(network, 1.0 / TIMED_STEPS, &times->step_effort);
    const bool has_slots = windows <= network->head.max_live_streams;
    return has_slots ? time_chunk(network, job, values, windows, times, error) : STENO_OK;
}

static steno_status time_features(const steno_network *network, steno_job **job, double *seconds,
                                  steno_error *error)
{
    float *samples = malloc(STENO_WINDOW_SAMPLES * sizeof *samples);
    if (!samples)
        return STENO_FAIL_MEMORY(error);
    for (uint32_t i = 0; i < STENO_WINDOW_SAMPLES; i++)
        samples[i] = steno_random_unit(steno_random_at(1, i)) - 0.5F;
    const steno_window window = {
        .clip = {.samples = samples, .count = STENO_WINDOW_SAMPLES},
        .gain = 0.1F,
        .language = STENO_DETECT_LANGUAGE,
    };
    const double start = steno_clock();
    const steno_status status = steno_transducer_create_window(network, &window, job, error);
    *seconds = steno_clock() - start;
    free(samples);
    return status;
}

steno_status steno_transducer_time_stages(steno_network *head, int windows, int beams,
                                          steno_stage_times *times, steno_error *error)
{
    transducer_network *network = (transducer_network *)head;
    if (windows > TRANSDUCER_STEP_ROWS / beams)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "a step has room for %d beams in all, which is too little for %d windows of %d",
                          TRANSDUCER_STEP_ROWS, windows, beams);
    *times = (steno_stage_times){0};
    steno_job *job;
    STENO_TRY(time_features(head, &job, &times->features, error));
    float *values = calloc((size_t)windows * (size_t)beams * steno_transducer_state_size(&network->shape) +
                               steno_transducer_row_size(&network->shape),
                           sizeof *values);
    const steno_status status =
        values ? time_network(network, (transducer_job *)job, values, windows, beams, times, error)
               : STENO_FAIL_MEMORY(error);
    free(values);
    steno_transducer_job_free(job);
    return status;
}
