/* The stages of a window, each timed alone on made-up input. */
#include "base/error.h"
#include "base/random.h"
#include "base/thread.h"
#include "models/whisper/network.h"
#include "models/whisper/rules.h"

#include <stdlib.h>

enum { TOKENS_SO_FAR = 100, TIMED_STEPS = 16 };

static steno_status time_features(const whisper_network *network, float *features, double *seconds,
                                  steno_error *error)
{
    float *noise = malloc(STENO_WINDOW_SAMPLES * sizeof *noise);
    if (!noise)
        return STENO_FAIL_MEMORY(error);
    steno_random random = {0};
    for (int i = 0; i < STENO_WINDOW_SAMPLES; i++)
        noise[i] = steno_random_float(&random, -0.1F, 0.1F);
    const double start = steno_clock();
    steno_mel_compute(network->mel, (steno_clip){.samples = noise, .count = STENO_WINDOW_SAMPLES}, 1,
                      WHISPER_FRAMES, features);
    *seconds = steno_clock() - start;
    free(noise);
    return STENO_OK;
}

static steno_status time_encoder(whisper_encoder *encoder, const float *features, int windows,
                                 steno_stage_times *times, steno_error *error)
{
    steno_cpu_collect_effort(encoder->backend, 0, NULL);
    const double start = steno_clock();
    for (int first = 0; first < windows; first += encoder->capacity) {
        const int count = STENO_MIN(encoder->capacity, windows - first);
        for (int place = 0; place < count; place++)
            steno_whisper_encoder_put(encoder, place, features, WHISPER_AUDIO_POSITIONS, first + place);
        steno_whisper_encoder_start(encoder, count);
        for (bool done = false; !done;)
            STENO_TRY(steno_whisper_encoder_advance(encoder, &done, error));
    }
    times->encode = (steno_clock() - start) / windows;
    steno_cpu_collect_effort(encoder->backend, 1.0 / windows, &times->encode_effort);
    return STENO_OK;
}

/* Each beam has a history of its own, which is the worst case for the cache. */
static steno_status step(whisper_decoder *decoder, int windows, int beams, steno_error *error)
{
    const int32_t generated[] = {decoder->shape->special.first_timestamp, 1000};
    steno_select_rule rule = steno_whisper_next_token_rule(decoder->shape, generated, 2, 0);
    rule.candidates = beams + 1;
    steno_whisper_decoder_begin(decoder);
    for (int lane = 0; lane < windows * beams; lane++) {
        int32_t cache_rows[TOKENS_SO_FAR + 1];
        for (int position = 0; position <= TOKENS_SO_FAR; position++)
            cache_rows[position] = lane * WHISPER_LANE_ROWS + position;
        const int row =
            steno_whisper_decoder_feed(decoder, lane / beams, cache_rows, TOKENS_SO_FAR, &generated[1], 1);
        steno_whisper_decoder_ask(decoder, row, rule, NULL);
    }
    return steno_whisper_decoder_run(decoder, error);
}

static steno_status time_step(whisper_decoder *decoder, int windows, int beams, steno_stage_times *times,
                              steno_error *error)
{
    const double start = steno_clock();
    for (int i = 0; i < TIMED_STEPS; i++)
        STENO_TRY(step(decoder, windows, beams, error));
    times->step = (steno_clock() - start) / TIMED_STEPS;
    steno_cpu_collect_effort(decoder->backend, 1.0 / TIMED_STEPS, &times->step_effort);
    return STENO_OK;
}

steno_status steno_whisper_time_stages(steno_network *head, int windows, int beams, steno_stage_times *times,
                                       steno_error *error)
{
    whisper_network *network = (whisper_network *)head;
    if (windows > head->max_jobs || windows * (1 + beams) > network->lanes)
        return STENO_FAIL(
            error, STENO_ERROR_ARGUMENT,
            "the model was loaded with room for %d windows, and that is too little for %d of %d beams",
            head->max_jobs, windows, beams);
    *times = (steno_stage_times){0};
    float *features = malloc((size_t)WHISPER_FRAMES * (size_t)network->shape.mels * sizeof *features);
    if (!features)
        return STENO_FAIL_MEMORY(error);
    steno_status status = time_features(network, features, &times->features, error);
    if (status == STENO_OK)
        status = time_encoder(&network->encoder, features, windows, times, error);
    free(features);
    return status == STENO_OK ? time_step(&network->decoder, windows, beams, times, error) : status;
}
