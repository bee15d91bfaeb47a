/* Times a model stage by stage. */
#include "base/error.h"
#include "base/json.h"
#include "base/median.h"
#include "engine/model.h"
#include "engine/tools.h"

#include <math.h>

/* A GPU needs about a second of load to raise its clock. Slow devices get fewer repeats. */
#define WARM_UP_SECONDS 1.0
#define TIMING_SECONDS 2.0
enum { FEWEST_REPEATS = 3, MOST_REPEATS = 31 };

/* In milliseconds; 0 for a stage that the model lacks. */
typedef struct stages {
    double features, encode, step, chunk;
} stages;

typedef struct measurement {
    stages times, floors;
} measurement;

static double median_ms(double *seconds, int count)
{
    return 1000 * steno_median(seconds, (size_t)count);
}

static bool has_floors(const steno_model *model)
{
    return !model->info.tier;
}

/* Features are made on one thread. Their floor counts only a real FFT of each frame. */
static steno_status find_floors(steno_pool *pool, const steno_stage_times *times, stages *floors,
                                steno_error *error)
{
    const double frame = 2 * STENO_MEL_REACH, frames = (double)STENO_WINDOW_SAMPLES / STENO_MEL_HOP;
    const steno_cpu_effort transforms = {.operations[STENO_CPU_F32] = frames * 2.5 * frame * log2(frame)};
    stages seconds;
    STENO_TRY(steno_cpu_floor(&seconds.features, NULL, &transforms, error));
    STENO_TRY(steno_cpu_floor(&seconds.encode, pool, &times->encode_effort, error));
    STENO_TRY(steno_cpu_floor(&seconds.step, pool, &times->step_effort, error));
    STENO_TRY(steno_cpu_floor(&seconds.chunk, pool, &times->chunk_effort, error));
    *floors =
        (stages){1000 * seconds.features, 1000 * seconds.encode, 1000 * seconds.step, 1000 * seconds.chunk};
    return STENO_OK;
}

static steno_status measure(steno_model *model, int windows, int beams, measurement *out, steno_error *error)
{
    const steno_family *family = steno_model_family(model);
    steno_stage_times times = {0};
    double deadline = steno_clock() + WARM_UP_SECONDS;
    do
        STENO_TRY(family->time_stages(model->network, windows, beams, &times, error));
    while (steno_clock() < deadline);

    double features[MOST_REPEATS], encode[MOST_REPEATS], step[MOST_REPEATS], chunk[MOST_REPEATS];
    int count = 0;
    for (deadline = steno_clock() + TIMING_SECONDS;
         count < FEWEST_REPEATS || (count < MOST_REPEATS && steno_clock() < deadline); count++) {
        STENO_TRY(family->time_stages(model->network, windows, beams, &times, error));
        features[count] = times.features;
        encode[count] = times.encode;
        step[count] = times.step;
        chunk[count] = times.chunk;
    }
    *out = (measurement){.times = {median_ms(features, count), median_ms(encode, count),
                                   median_ms(step, count), median_ms(chunk, count)}};
    return has_floors(model) ? find_floors(model->runtime->pool, &times, &out->floors, error) : STENO_OK;
}

/* By the chunk's length; NULL if the model has none. */
static json_t *report_chunk(const steno_model *model, double milliseconds)
{
    if (milliseconds == 0)
        return NULL;
    char length[16];
    snprintf(length, sizeof length, "%d", model->network->chunks_ms[0]);
    return json_pack("{sf}", length, milliseconds);
}

static json_t *report_alone(const steno_model *model, stages greedy, const char *beams, stages wide)
{
    return json_pack("{sf sf s{sf sf} so*}", "features_ms", wide.features, "encode_ms", wide.encode,
                     "step_ms", "1", greedy.step, beams, wide.step, "chunk_ms",
                     report_chunk(model, greedy.chunk));
}

static json_t *report_together(const steno_model *model, const char *beams, stages batch)
{
    return json_pack("{sf s{sf} so*}", "encode_ms", batch.encode, "step_ms", beams, batch.step, "chunk_ms",
                     report_chunk(model, batch.chunk));
}

/* Takes all three, and gives `head` with the rest added, or NULL. */
static json_t *join(const steno_model *model, json_t *head, json_t *times, json_t *floors)
{
    const bool is_whole = json_object_update(head, times) == 0 &&
                          (!has_floors(model) || json_object_set(head, "floors", floors) == 0);
    json_decref(times);
    json_decref(floors);
    if (!is_whole)
        json_decref(head);
    return is_whole ? head : NULL;
}

static json_t *report_conditions(const steno_model *model, double load_seconds)
{
    static const char *const precisions[] = {
        [STENO_PRECISION_F32] = "f32", [STENO_PRECISION_F16] = "f16", [STENO_PRECISION_INT8] = "int8"};
    return json_pack("{ss ss ss ss si sf}", "model", model->info.name, "device", model->info.device,
                     "device_name", model->info.device_name, "precision", precisions[model->info.precision],
                     "threads", steno_pool_threads(model->runtime->pool), "load_ms", 1000 * load_seconds);
}

static steno_status measure_all(json_t **report, steno_model *model, const steno_bench_request *request,
                                double load_seconds, steno_error *error)
{
    const int asked = request->options ? request->options->max_beam_size : 0;
    if (asked > model->info.max_beam_size)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s has no beam search; use a beam size of 1",
                          model->info.name);
    const int beams = asked > 1 ? asked : steno_model_family(model)->usual_beam_size;
    char beams_key[16];
    snprintf(beams_key, sizeof beams_key, "%d", beams);
    measurement greedy, wide, batch = {0};
    if (request->batch > 0)
        STENO_TRY(measure(model, request->batch, beams, &batch, error));
    STENO_TRY(measure(model, 1, 1, &greedy, error));
    wide = greedy;
    if (beams > 1)
        STENO_TRY(measure(model, 1, beams, &wide, error));
    *report = join(model, report_conditions(model, load_seconds),
                   report_alone(model, greedy.times, beams_key, wide.times),
                   report_alone(model, greedy.floors, beams_key, wide.floors));
    if (*report && request->batch > 0) {
        json_t *together = join(model, json_pack("{si}", "windows", request->batch),
                                report_together(model, beams_key, batch.times),
                                report_together(model, beams_key, batch.floors));
        *report = steno_json_with_member(*report, "batch", together);
    }
    return *report ? STENO_OK : STENO_FAIL_MEMORY(error);
}

steno_status steno_tool_bench(json_t **report, const steno_bench_request *request, steno_error *error)
{
    steno_model *model = steno_model_create();
    if (!model)
        return STENO_FAIL_MEMORY(error);
    steno_status status =
        request->shape ? steno_model_file_invent(&model->file, request->shape, error) : STENO_OK;
    const double start = steno_clock(); /* making up weights is no part of a load */
    if (!request->shape)
        status = steno_model_file_open(&model->file, request->path, error);
    if (status == STENO_OK)
        status = steno_model_load(model, request->options, error);
    if (status == STENO_OK)
        status = measure_all(report, model, request, steno_clock() - start, error);
    steno_model_close(model);
    return status;
}
