/* Each input in flight has a worker thread, which reads it, feeds its streams and writes its results. The
 * calling thread draws the progress and watches for Ctrl-C. */
#include "cli/batch.h"

#include "base/error.h"
#include "cli/destination.h"
#include "cli/platform.h"
#include "cli/quantity.h"
#include "cli/queue.h"
#include "cli/results.h"
#include "cli/terminal.h"
#include "media/recording.h"

#include <math.h>
#include <stdlib.h>

#define TICK_SECONDS 0.1

/* An input that is ahead of its turn on standard output stops when it has this much to print. */
enum { MOST_HELD_BYTES = 1 << 20 };

typedef struct batch_state {
    const cli_settings *settings;
    steno_model *model;
    input_queue queue;
    atomic_bool stdout_failed;
} batch_state;

typedef struct batch_worker {
    batch_state *batch;
    steno_thread thread;
    queue_slot *slot;
    /* Of the current input: */
    cli_results results;
    bool has_turn;
} batch_worker;

static bool is_stopped(void *user)
{
    const batch_worker *worker = user;
    return worker->batch->queue.stopped || platform_interrupted();
}

/* ---- Passing results on ---------------------------------------------------------------------------- */

/* Standard output is every input's, so its failure stops them all. */
static void print_held(batch_worker *worker, bool ended)
{
    batch_state *batch = worker->batch;
    steno_string *held = &worker->results.printed;
    if (held->count == 0 && !held->failed)
        return;
    if (!worker->has_turn) {
        worker->has_turn =
            queue_has_turn(&batch->queue, worker->slot, ended || held->count > MOST_HELD_BYTES);
        if (!worker->has_turn)
            return;
        if (batch->queue.inputs->count > 1 && worker->slot->input->formats != 1u << OUTPUT_JSON)
            terminal_heading(input_name(worker->slot->input));
    }
    steno_error error;
    if (!batch->stdout_failed && terminal_write(held, &error) != STENO_OK) {
        terminal_fail(&error);
        batch->stdout_failed = true;
        queue_stop(&batch->queue);
    }
}

static steno_status on_event(void *user, int channel, const steno_event *event, double position,
                             steno_error *error)
{
    batch_worker *worker = user;
    if (event->type == STENO_EVENT_WARNING)
        terminal_warn(input_name(worker->slot->input), event->warning);
    STENO_TRY(results_event(&worker->results, channel, event, error));
    /* The pause before the first words is passed at once, and says nothing about the time left. */
    if (worker->results.has_text || position >= QUEUE_WINDOW_SECONDS || event->type == STENO_EVENT_END)
        queue_report(&worker->batch->queue, worker->slot, position, worker->slot->duration);
    print_held(worker, false);
    return STENO_OK;
}

/* A writer that fails here fails again when it is finished. */
static void on_damage(void *user, const steno_warning *warning)
{
    batch_worker *worker = user;
    terminal_warn(input_name(worker->slot->input), warning);
    results_event(&worker->results, -1, &(steno_event){.type = STENO_EVENT_WARNING, .warning = warning},
                  NULL);
}

/* ---- One input ------------------------------------------------------------------------------------- */

static steno_status open_results(batch_worker *worker, int channels, steno_error *error)
{
    const cli_settings *settings = worker->batch->settings;
    const steno_model *model = worker->batch->model;
    output_options options = settings->output;
    options.input = worker->slot->input->path;
    options.model = settings_model_name(settings);
    options.device = model ? steno_model_get_info(model)->device : NULL;
    options.channels = settings->media.split_channels ? channels : 0;
    options.word_times = settings->stream.word_times;
    return results_open(&worker->results, &settings->destination, worker->slot->input, options, error);
}

static steno_status transcribe_opened(batch_worker *worker, media_reader *reader, steno_error *error)
{
    const media_info *info = media_get_info(reader);
    queue_report(&worker->batch->queue, worker->slot, 0, info->duration);
    STENO_TRY(open_results(worker, info->channels, error));
    const recording_request request = {
        .reader = reader,
        .name = input_name(worker->slot->input),
        .model = worker->batch->model,
        .options = &worker->batch->settings->stream,
        .on_event = on_event,
        .is_cancelled = is_stopped,
        .user = worker,
    };
    return recording_transcribe(&request, error);
}

static steno_status transcribe_input(batch_worker *worker, steno_error *error)
{
    const cli_settings *settings = worker->batch->settings;
    media_options options = settings->media;
    options.warn = on_damage;
    options.is_cancelled = is_stopped;
    options.user = worker;
    media_reader *reader;
    steno_status status = input_open(&reader, worker->slot->input, &options, error);
    if (status == STENO_OK) {
        status = transcribe_opened(worker, reader, error);
        media_close(reader);
        return status;
    }
    if (destination_is_stdout(&settings->destination))
        open_results(worker, 0, NULL); /* JSON has a line for every input */
    /* Opening a named pipe waits for its writer, and fails when the thread is woken. */
    const bool was_woken = is_stopped(worker) && worker->slot->input->file.kind == STENO_PATH_OTHER;
    return was_woken ? STENO_FAIL(error, STENO_ERROR_CANCELLED, "interrupted") : status;
}

static void work(void *context)
{
    batch_worker *worker = context;
    platform_allow_waking();
    while (queue_take(&worker->batch->queue, worker->slot)) {
        steno_error outcome;
        outcome.status = transcribe_input(worker, &outcome);
        results_finish(&worker->results, &outcome);
        if (outcome.status != STENO_OK && worker->slot->input->status == STENO_OK)
            terminal_fail(&outcome);
        print_held(worker, true);
        steno_string_free(&worker->results.printed);
        worker->has_turn = false;
        queue_end(&worker->batch->queue, worker->slot, outcome.status);
    }
}

/* ---- All inputs ------------------------------------------------------------------------------------ */

static void supervise(input_queue *queue, batch_worker *workers, size_t count)
{
    progress_meter meter = {0};
    while (!queue_wait_idle(queue, TICK_SECONDS)) {
        if (queue->stopped)
            for (size_t i = 0; i < count; i++) /* any that is left may be waiting for a pipe */
                platform_wake(&workers[i].thread);
        else if (platform_interrupted())
            queue_stop(queue);
        else
            queue_show_progress(queue, &meter);
    }
    terminal_status_clear();
}

/* Fewer workers than were wanted still do the job. */
static steno_status run_workers(batch_state *batch, size_t wanted, steno_error *error)
{
    batch_worker workers[QUEUE_MAX_WORKERS];
    size_t count = 0;
    for (; count < wanted; count++) {
        workers[count] = (batch_worker){.batch = batch, .slot = &batch->queue.slots[count]};
        if (steno_thread_start(&workers[count].thread, work, &workers[count], error) != STENO_OK)
            break;
    }
    if (count == 0 && wanted > 0)
        return error->status;
    supervise(&batch->queue, workers, count);
    for (size_t i = 0; i < count; i++)
        steno_thread_join(&workers[i].thread);
    return STENO_OK;
}

static int summarise(const batch_state *batch, double seconds)
{
    const input_queue *queue = &batch->queue;
    const bool unfinished = queue->failed > 0 || queue->ended < queue->inputs->count || batch->stdout_failed;
    if (unfinished && platform_interrupted())
        return EXIT_INTERRUPTED;
    if (queue->stopped)
        return unfinished ? EXIT_FAILURE : EXIT_SUCCESS;
    if (queue->seconds_ended > 0)
        terminal_say(TERMINAL_DETAIL, "transcribed %s of audio in %.2f s, %.1f times as fast as it plays",
                     quantity_time(queue->seconds_ended).text, seconds, queue->seconds_ended / seconds);
    if (queue->failed > 0 && queue->inputs->count > 1)
        terminal_say(TERMINAL_NOTE, "%zu of %zu inputs failed", queue->failed, queue->inputs->count);
    return unfinished ? EXIT_FAILURE : EXIT_SUCCESS;
}

int batch_transcribe(const input_list *inputs, steno_model *model, const cli_settings *settings)
{
    batch_state batch = {.settings = settings, .model = model};
    const size_t workers = queue_init(&batch.queue, inputs, model, settings->stream.sequential);
    const double started = steno_clock();
    steno_error error;
    const int exit_status = run_workers(&batch, workers, &error) == STENO_OK
                                ? summarise(&batch, steno_clock() - started)
                                : terminal_fail(&error);
    queue_destroy(&batch.queue);
    return exit_status;
}
