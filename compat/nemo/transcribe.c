/* `nemo-speech transcribe`. */
#include "base/error.h"
#include "cli/listen.h"
#include "cli/platform.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "files.h"
#include "media/recording.h"
#include "server/nemo_transcript.h"
#include "text_file.h"

#include <stdlib.h>

enum { MOST_AT_ONCE = 16 }; /* which every model has live streams for */

#define FLAG_SETTINGS nemo_settings

const compat_flag nemo_transcribe_flags[] = {
    FLAG("-m --model", NAME, steno.model_name,
         "any model that steno reads, or a name that it downloads [nemotron-3.5]"),
    FLAG("-l --language", TEXT, steno.stream.language, "a code or locale [auto]"),
    FLAG("-f --format", NAME, format_name, "text, json, srt or vtt [text]"),
    FLAG("-o --output", NAME, output, "the file for one recording's result [standard output]"),
    FLAG("--output-dir", NAME, output_folder, "the folder for a folder's results [transcripts]"),
    FLAG("-r --recursive", SET, recursive, "take the folders within a folder too"),
    FLAG("--force", SET, force, "replace results that exist"),
    FLAG("-c --concurrency", INTEGER, concurrency,
         "recordings at once, up to 16 [as many as the model batches]", .least = 1, .most = 1024),
    FLAG("--stream", SET, stream, "decode a file as a live stream would"),
    FLAG("--live", SET, live, "transcribe the microphone until Ctrl-C"),
    FLAG("--endpointing-ms", NUMBER, requested_endpoint_ms, "above 0, it replaces --stop-history-eou-ms",
         .least = -1, .most = 60000),
    FLAG("--speech-context", TEXTS, steno.hotwords, "a phrase to expect; repeatable"),
    FLAG("--no-punctuation", SET, no_punctuation, "the text in lower case and without marks"),

    FLAG_ACCEPT("--word-times", SET),
    FLAG_ACCEPT("--verbatim", SET),
    FLAG_ACCEPT("--no-batching", SET),
    FLAG_ACCEPT("--max-alternatives", INTEGER),
    FLAG_ACCEPT("--max-speaker-count", INTEGER),
    FLAG_ACCEPT("--speech-context-boost", NUMBER),
    FLAG_ACCEPT("--asr.batching.state_arena_slots", INTEGER),

    FLAG_REFUSE("--diarize", SET, "speaker labels"),
    FLAG_REFUSE("--profanity-filter", SET, "a profanity filter"),
    FLAG_REFUSE("--translate-to", NAME, "translation of text"),
    {0},
};

/* ---- One recording --------------------------------------------------------------------------------- */

typedef struct job {
    const nemo_settings *settings;
    steno_model *model;
    nemo_file file;
    steno_thread thread;
    nemo_transcript transcript;
    steno_error outcome;
} job;

static void on_damage(void *user, const steno_warning *warning)
{
    const job *it = user;
    terminal_warn(it->file.input, warning);
}

static steno_status on_event(void *user, int channel, const steno_event *event, double position,
                             steno_error *error)
{
    (void)channel, (void)position;
    job *it = user;
    if (event->type == STENO_EVENT_WARNING)
        terminal_warn(it->file.input, event->warning);
    return nemo_transcript_add(&it->transcript, event, error);
}

static steno_status read_file(job *it, steno_error *error)
{
    const media_options options = {.warn = on_damage, .is_cancelled = setup_is_interrupted, .user = it};
    recording_request request = {.name = it->file.input,
                                 .model = it->model,
                                 .options = &it->settings->steno.stream,
                                 .on_event = on_event,
                                 .is_cancelled = setup_is_interrupted,
                                 .user = it};
    STENO_TRY(nemo_check_output(it->file.output, it->settings, error));
    STENO_TRY(media_open(&request.reader, it->file.input, &options, error));
    const steno_status status = recording_transcribe(&request, error);
    media_close(request.reader);
    return status;
}

static void work(void *context)
{
    job *it = context;
    it->outcome.status = read_file(it, &it->outcome);
}

static void prepare_job(job *it, nemo_file file, steno_model *model, const nemo_settings *settings)
{
    *it = (job){.settings = settings, .model = model, .file = file};
    nemo_transcript_init(&it->transcript, steno_model_get_info(model));
}

static steno_status write_result(const job *it, steno_error *error)
{
    const nemo_settings *settings = it->settings;
    STENO_TRY(nemo_check_output(it->file.output, settings, error));
    steno_string out = {0};
    nemo_transcript_append(&out, &it->transcript, settings->format, it->file.input, settings->no_punctuation);
    const steno_status status =
        it->file.output ? text_file_write(it->file.output, &out, error) : terminal_write(&out, error);
    steno_string_free(&out);
    if (status == STENO_OK && it->file.output)
        nemo_say(settings, "%s -> %s", it->file.input, it->file.output);
    return status;
}

/* Gives the exit status. */
static int conclude(job *it)
{
    if (it->outcome.status == STENO_OK)
        it->outcome.status = write_result(it, &it->outcome);
    nemo_transcript_free(&it->transcript);
    return it->outcome.status == STENO_OK ? EXIT_SUCCESS
                                          : nemo_fail_with(it->settings, NEMO_EXIT_FAILURE, &it->outcome);
}

/* ---- Files ----------------------------------------------------------------------------------------- */

/* Each recording under way has a thread. They are concluded in their order. */
static int transcribe_files(const nemo_files *files, steno_model *model, const nemo_settings *settings)
{
    const int wanted =
        settings->concurrency > 0 ? settings->concurrency : steno_model_get_info(model)->batch_size;
    const size_t places = (size_t)STENO_CLAMP(wanted, 1, MOST_AT_ONCE);
    job ring[MOST_AT_ONCE];
    size_t begun = 0, ended = 0, failed = 0;
    for (;; ended++) {
        for (; begun < files->count && begun - ended < places && !platform_interrupted(); begun++) {
            job *it = &ring[begun % places];
            prepare_job(it, files->items[begun], model, settings);
            if (!files->is_folder) /* where Ctrl-C can break a read from a pipe */
                work(it);
            else
                steno_thread_start(&it->thread, work, it, &it->outcome);
        }
        if (ended == begun)
            break;
        steno_thread_join(&ring[ended % places].thread);
        failed += conclude(&ring[ended % places]) != EXIT_SUCCESS;
    }
    if (failed == 0 && ended == files->count && !files->is_folder)
        return EXIT_SUCCESS;
    if (platform_interrupted())
        return EXIT_INTERRUPTED;
    if (files->is_folder)
        nemo_say(settings, "transcribed %zu file%s (%zu failed)", ended, ended == 1 ? "" : "s", failed);
    return failed == 0 ? EXIT_SUCCESS : NEMO_EXIT_FAILURE;
}

/* ---- The microphone -------------------------------------------------------------------------------- */

static steno_status on_live_event(void *user, const steno_event *event, steno_error *error)
{
    const job *it = user;
    const char *text = event->segment                       ? event->segment->text
                       : event->type == STENO_EVENT_PARTIAL ? event->text
                                                            : "";
    if (*text)
        nemo_say(it->settings, "[live %s @ %.2fs] %s", event->segment ? "final" : "partial",
                 event->progress->duration, text + (*text == ' '));
    return on_event(user, 0, event, 0, error);
}

/* Ctrl-C is how it ends, so that is a success. */
static int transcribe_microphone(steno_model *model, const nemo_settings *settings)
{
    job it;
    prepare_job(&it, (nemo_file){"<microphone>", settings->output}, model, settings);
    cli_capture *capture = calloc(1, sizeof *capture);
    it.outcome.status =
        capture ? capture_open(capture, &settings->steno, &it.outcome) : STENO_FAIL_MEMORY(&it.outcome);
    if (it.outcome.status == STENO_OK) {
        nemo_say(settings, "[live] listening at %d Hz; Ctrl-C stops", capture->sample_rate);
        it.outcome.status =
            listen_transcribe(capture, model, settings->steno.stream, on_live_event, &it, &it.outcome);
    }
    if (capture)
        capture_close(capture);
    free(capture);
    return conclude(&it);
}

/* ---- The command ----------------------------------------------------------------------------------- */

static steno_status choose_format(nemo_settings *settings, steno_error *error)
{
    const char *name = settings->format_name ? settings->format_name : settings->steno.json ? "json" : "text";
    if (!output_format_find(name, &settings->format) || settings->format > OUTPUT_VTT)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "--format takes text, json, srt or vtt, not '%s'",
                          name);
    return STENO_OK;
}

static steno_status plan(nemo_files *files, nemo_settings *settings, steno_error *error)
{
    cli_settings *steno = &settings->steno;
    if (steno->operands.count != (settings->live ? 0 : 1))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "give one file, one folder or --live; see --help");
    if (settings->live && (settings->output_folder || settings->recursive || settings->concurrency > 0))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "--output-dir, --recursive and --concurrency are for a folder, not for --live");
    STENO_TRY(choose_format(settings, error));
    STENO_TRY(nemo_translate_engine(settings, error));
    steno->microphone = settings->live;
    steno->stream.live = settings->stream || settings->live;
    steno->stream.word_times = settings->format != OUTPUT_TEXT;
    steno->stream.hotwords = steno->hotwords.items;
    steno->stream.hotword_count = steno->hotwords.count;
    if (!settings->live)
        STENO_TRY(nemo_files_gather(files, settings, error));
    steno->model.max_live_streams = steno->stream.live && files->is_folder ? MOST_AT_ONCE : 1;
    return nemo_check_output(settings->output, settings, error);
}

/* A file is decoded with the model's own look-ahead. */
static int nearest_chunk(const steno_model_info *info, const steno_stream_options *options)
{
    int nearest = 0;
    for (int i = 0; options->live && options->chunk_ms > 0 && i < info->chunk_count; i++)
        if (nearest == 0 || abs(info->chunks_ms[i] - options->chunk_ms) < abs(nearest - options->chunk_ms))
            nearest = info->chunks_ms[i];
    return nearest;
}

static steno_status open_model(steno_model **model, const char *path, nemo_settings *settings,
                               steno_error *error)
{
    cli_settings *steno = &settings->steno;
    steno_runtime *runtime;
    STENO_TRY(setup_runtime(&runtime, steno, error));
    const steno_status status = setup_model(model, path, steno, runtime, error);
    steno_runtime_close(runtime);
    STENO_TRY(status);
    const steno_model_info *info = steno_model_get_info(*model);
    nemo_say(settings, "[asr] model=%s backend=%s (%s)", info->name, info->device, info->device_name);
    steno->stream.chunk_ms = nearest_chunk(info, &steno->stream);
    nemo_transcript_adapt(&steno->stream, info);
    return setup_check_stream(*model, steno, error);
}

static int load_and_transcribe(const nemo_files *files, nemo_settings *settings)
{
    char *path;
    int exit_status = nemo_find_model(&path, settings);
    if (exit_status != EXIT_SUCCESS)
        return exit_status;
    steno_error error;
    steno_model *model = NULL;
    if (open_model(&model, path, settings, &error) != STENO_OK)
        exit_status = nemo_fail(settings, &error);
    else
        exit_status = settings->live ? transcribe_microphone(model, settings)
                                     : transcribe_files(files, model, settings);
    steno_model_close(model);
    free(path);
    return exit_status;
}

int nemo_transcribe(nemo_settings *settings)
{
    steno_error error;
    nemo_files files = {0};
    const int exit_status = plan(&files, settings, &error) == STENO_OK ? load_and_transcribe(&files, settings)
                                                                       : nemo_fail(settings, &error);
    nemo_files_free(&files);
    return exit_status;
}
