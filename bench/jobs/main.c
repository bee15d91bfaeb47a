/* Times whole jobs through the engine, with random weights of a transducer's shape, and prints JSON.
 * docs/performance.md describes the method. */
#include "babbler.h"
#include "job.h"

#include "base/cpu.h"
#include "base/error.h"
#include "base/json.h"
#include "cli/platform.h"
#include "cli/quantity.h"

#include <getopt.h>
#include <stdlib.h>

static const char usage[] =
    "usage: bench-jobs SHAPE SPEECH [OPTION...]\n"
    "Transcribes the file SPEECH with random f16 weights of SHAPE: a published name, or a model's path.\n"
    "  --device NAME   as for steno (default: auto)\n"
    "  --threads N     the runtime's (default: all cores)\n"
    "  --no-vad\n"
    "  --repeats N     default: 3\n"
    "  --streams N     play parts of SPEECH to so many live streams instead, in real time\n"
    "  --seconds N     that each of them lasts (default: 20)\n"
    "  --chunk-ms N    default: 80\n"
    "  --callers N     threads that share the streams (default: one for each)\n";

typedef struct request {
    const char *shape;
    steno_runtime_options runtime;
    steno_model_options model;
    job_settings job;
    int repeats;
} request;

/* ---- Arguments ------------------------------------------------------------------------------------- */

static bool parse_count(const char *text, int *count)
{
    double number;
    if (!quantity_parse_number(text, &number) || number < 1 || number > 1e5)
        return false;
    *count = (int)number;
    return true;
}

static bool take_option(request *asked, int letter, const char *value)
{
    switch (letter) {
    case 'd':
        asked->runtime.device = value;
        return true;
    case 'v':
        asked->job.options.vad = false;
        return true;
    case 't':
        return parse_count(value, &asked->runtime.threads);
    case 'r':
        return parse_count(value, &asked->repeats);
    case 'n':
        return parse_count(value, &asked->job.streams);
    case 's':
        return parse_count(value, &asked->job.seconds);
    case 'm':
        return parse_count(value, &asked->job.options.chunk_ms);
    case 'c':
        return parse_count(value, &asked->job.callers);
    default:
        return false;
    }
}

static void set_defaults(request *asked)
{
    *asked = (request){.repeats = 3, .job.seconds = 20};
    steno_runtime_options_init(&asked->runtime, sizeof asked->runtime);
    steno_model_options_init(&asked->model, sizeof asked->model);
    steno_stream_options_init(&asked->job.options, sizeof asked->job.options);
    asked->runtime.threads = steno_cpu_usable_cores();
    asked->model.precision = STENO_PRECISION_F16;
}

static bool parse(request *asked, int count, char **arguments)
{
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"threads", required_argument, NULL, 't'},
                                            {"no-vad", no_argument, NULL, 'v'},
                                            {"repeats", required_argument, NULL, 'r'},
                                            {"streams", required_argument, NULL, 'n'},
                                            {"seconds", required_argument, NULL, 's'},
                                            {"chunk-ms", required_argument, NULL, 'm'},
                                            {"callers", required_argument, NULL, 'c'},
                                            {0}};
    set_defaults(asked);
    for (int letter; (letter = getopt_long(count, arguments, "", options, NULL)) != -1;)
        if (!take_option(asked, letter, optarg))
            return false;
    if (count - optind != 2)
        return false;
    job_settings *job = &asked->job;
    asked->shape = arguments[optind];
    job->path = arguments[optind + 1];
    job->options.live = job->streams > 0;
    /* Dice fall silent now and then, and a stream would decode such speech a second time. */
    job->options.fallback = !job->options.live;
    if (job->options.live && job->options.chunk_ms == 0)
        job->options.chunk_ms = 80;
    if (job->callers == 0)
        job->callers = job->streams;
    asked->model.max_live_streams = job->streams;
    return true;
}

/* ---- Measuring ------------------------------------------------------------------------------------- */

static steno_status add_run(json_t *runs, const job_settings *settings, steno_model *model,
                            steno_error *error)
{
    job_tally tally = {0};
    json_t *run;
    job_function *job = settings->options.live ? job_stream : job_transcribe;
    STENO_TRY(job(&run, &tally, model, settings, error));
    run = steno_json_with_member(run, "audio_seconds", json_real(tally.seconds));
    run = steno_json_with_member(run, "tokens_per_second", json_real((double)tally.tokens / tally.seconds));
    run = steno_json_with_member(run, "warnings", json_integer((json_int_t)tally.warnings));
    return json_array_append_new(runs, run) == 0 ? STENO_OK : STENO_FAIL_MEMORY(error);
}

/* After the runs, so that it shows if the CPU had to take over. */
static steno_status print_report(const request *asked, const steno_model *model, json_t *runs,
                                 steno_error *error)
{
    const steno_model_info *info = steno_model_get_info(model);
    const job_settings *job = &asked->job;
    json_t *live = job->options.live ? json_pack("{si si si}", "streams", job->streams, "chunk_ms",
                                                 job->options.chunk_ms, "callers", job->callers)
                                     : NULL;
    json_t *report = json_pack("{ss ss ss si sb so* sO}", "model", info->name, "device", info->device,
                               "device_name", info->device_name, "threads", asked->runtime.threads, "vad",
                               job->options.vad, "live", live, "runs", runs);
    const bool is_printed = json_dumpf(report, stdout, JSON_REAL_PRECISION(5)) == 0 && puts("") >= 0;
    json_decref(report);
    return is_printed ? STENO_OK : STENO_FAIL(error, STENO_ERROR_IO, "cannot print the report");
}

static steno_status measure(const request *asked, steno_error *error)
{
    steno_model *model;
    STENO_TRY(babbler_open(&model, asked->shape, &asked->model, error));
    json_t *runs = json_array();
    steno_status status = STENO_OK;
    for (int i = 0; status == STENO_OK && i < asked->repeats; i++)
        status = add_run(runs, &asked->job, model, error);
    if (status == STENO_OK)
        status = print_report(asked, model, runs, error);
    json_decref(runs);
    steno_model_close(model);
    return status;
}

int main(int count, char **arguments)
{
    request asked;
    if (!parse(&asked, count, arguments)) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    steno_error error;
    steno_status status = steno_runtime_open(&asked.model.runtime, &asked.runtime, &error);
    if (status == STENO_OK)
        status = measure(&asked, &error);
    steno_runtime_close(asked.model.runtime);
    if (status != STENO_OK)
        fprintf(stderr, "bench-jobs: %s\n", error.message);
    return status == STENO_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
