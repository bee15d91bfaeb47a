#include "transcription.h"

#include "base/error.h"
#include "base/file.h"
#include "cli/inputs.h"
#include "cli/platform.h"
#include "cli/terminal.h"
#include "media/recording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROGRESS_STEP = 5 }; /* per cent */

/* Its header holds what is known only at the end, so its segments wait in memory. */
typedef struct document {
    bool is_wanted;
    steno_atomic_file file; /* unless it goes to standard output */
    steno_string body;
} document;

typedef struct transcription {
    const whisper_cli_settings *settings;
    const steno_model_info *model;
    const char *name;
    whisper_cpp_layout layout;
    document documents[WHISPER_CPP_CONSOLE];
    bool shows_segments;
    size_t segment_count;
    double length; /* of the audio to be read; NaN if unknown */
    int percent;   /* as last shown */
    char language[32];
} transcription;

/* ---- Documents ------------------------------------------------------------------------------------- */

static steno_status open_file(document *it, const char *name, whisper_cpp_format format, steno_error *error)
{
    char *path = steno_format("%s%s", name, whisper_cpp_ending(format));
    const steno_status status =
        path ? steno_atomic_file_open(&it->file, path, error) : STENO_FAIL_MEMORY(error);
    free(path);
    return status;
}

/* Before the work, so that none is wasted on a file that cannot be written. */
static steno_status open_documents(transcription *job, const char *name, steno_error *error)
{
    const bool is_piped = strcmp(name, "-") == 0;
    int count = 0;
    for (whisper_cpp_format format = 0; format < WHISPER_CPP_CONSOLE; format++) {
        if (!job->settings->formats[format])
            continue;
        job->documents[format].is_wanted = count++ == 0 || !is_piped;
        if (!is_piped)
            STENO_TRY(open_file(&job->documents[format], name, format, error));
    }
    job->shows_segments = !is_piped;
    if (is_piped && count != 1 && !job->settings->common.params.detect_language)
        terminal_say(TERMINAL_WARNING, "standard output takes one format, such as -otxt, and %s",
                     count == 0 ? "none was chosen" : "gets only the first");
    return STENO_OK;
}

static steno_status save(steno_atomic_file *file, const steno_string *text, steno_error *error)
{
    if (text->failed)
        return STENO_FAIL_MEMORY(error);
    terminal_say(TERMINAL_NOTE, "saving output to '%s'", file->path);
    if (text->count > 0)
        fwrite(text->items, 1, text->count, file->file); /* committing tells of a failure */
    return steno_atomic_file_commit(file, error);
}

static steno_status write_document(transcription *job, whisper_cpp_format format, steno_error *error)
{
    document *it = &job->documents[format];
    steno_string text = {.failed = it->body.failed};
    whisper_cpp_append_header(&text, format, &job->layout);
    steno_string_append(&text, it->body.items, it->body.count);
    whisper_cpp_append_footer(&text, format, &job->layout, job->segment_count);
    const steno_status status = it->file.file ? save(&it->file, &text, error) : terminal_write(&text, error);
    steno_string_free(&text);
    return status;
}

static int write_documents(transcription *job)
{
    int exit_status = EXIT_SUCCESS;
    steno_error error;
    for (whisper_cpp_format format = 0; format < WHISPER_CPP_CONSOLE; format++)
        if (job->documents[format].is_wanted && write_document(job, format, &error) != STENO_OK)
            exit_status = terminal_fail(&error);
    return exit_status;
}

/* ---- Events ---------------------------------------------------------------------------------------- */

static steno_status add_segment(transcription *job, const steno_segment *segment, steno_error *error)
{
    for (whisper_cpp_format format = 0; format < WHISPER_CPP_CONSOLE; format++)
        if (job->documents[format].is_wanted)
            whisper_cpp_append_segment(&job->documents[format].body, format, &job->layout, segment,
                                       job->segment_count);
    steno_string line = {0};
    if (job->shows_segments)
        whisper_cpp_append_segment(&line, WHISPER_CPP_CONSOLE, &job->layout, segment, job->segment_count);
    job->segment_count++;
    const steno_status status = terminal_write(&line, error);
    steno_string_free(&line);
    return status;
}

static void note_language(transcription *job, const steno_progress *progress)
{
    snprintf(job->language, sizeof job->language, "%s", progress->language);
    job->layout.language = job->language;
    const bool is_the_answer = job->settings->common.params.detect_language;
    const terminal_level level =
        is_the_answer ? TERMINAL_ERROR : TERMINAL_NOTE; /* the first is always shown */
    float probability = 0;
    for (int i = 0; progress->language_probabilities && i < job->model->language_count; i++)
        probability = fmaxf(probability, progress->language_probabilities[i]);
    if (progress->language_probabilities)
        terminal_say(level, "auto-detected language: %s (p = %f)", job->language, (double)probability);
    else if (is_the_answer)
        terminal_say(level, "auto-detected language: %s", job->language);
}

static void show_progress(transcription *job, double position, bool has_ended)
{
    const int percent = has_ended ? 100 : job->length > 0 ? (int)fmin(100 * position / job->length, 99) : 0;
    if (percent / PROGRESS_STEP == job->percent / PROGRESS_STEP)
        return;
    job->percent = percent;
    fprintf(stderr, "whisper_print_progress_callback: progress = %3d%%\n", percent);
}

static void warn(void *user, const steno_warning *warning)
{
    terminal_warn(((const transcription *)user)->name, warning);
}

static steno_status take_event(void *user, int channel, const steno_event *event, double position,
                               steno_error *error)
{
    (void)channel;
    transcription *job = user;
    if (!*job->language && event->progress->language)
        note_language(job, event->progress);
    job->layout.duration = event->progress->position;
    if (event->warning)
        warn(job, event->warning);
    if (job->settings->common.params.detect_language)
        return STENO_OK;
    if (event->segment)
        STENO_TRY(add_segment(job, event->segment, error));
    if (job->settings->shows_progress && job->shows_segments)
        show_progress(job, position, event->type == STENO_EVENT_END);
    return STENO_OK;
}

static bool has_detected(const transcription *job)
{
    return job->settings->common.params.detect_language && *job->language;
}

static bool is_over(void *user)
{
    return platform_interrupted() || has_detected(user);
}

/* ---- The whole ------------------------------------------------------------------------------------- */

static int decode(transcription *job, steno_model *model, media_reader *reader)
{
    const whisper_settings *settings = &job->settings->common;
    const recording_request request = {
        .reader = reader,
        .name = job->name,
        .model = model,
        .options = &settings->cli.stream,
        .joins_channels = settings->params.diarize,
        .on_event = take_event,
        .is_cancelled = is_over,
        .user = job,
    };
    job->length = media_get_info(reader)->duration;
    steno_error error;
    steno_status status = recording_transcribe(&request, &error);
    if (status == STENO_OK && settings->params.detect_language && !has_detected(job))
        status = STENO_FAIL(&error, STENO_ERROR_UNSUPPORTED, "%s can tell no language in '%s'",
                            job->model->name, job->name);
    if (status == STENO_OK || has_detected(job))
        return write_documents(job);
    const int exit_status = terminal_fail(&error);
    return status == STENO_ERROR_IO || status == STENO_ERROR_CANCELLED ? exit_status : EXIT_NOT_DECODED;
}

static int run(transcription *job, steno_model *model, const cli_input *input, const char *output_name)
{
    media_options options = {.warn = warn, .is_cancelled = is_over, .user = job};
    whisper_params_apply_to_media(&job->settings->common.params, &options);
    steno_error error;
    media_reader *reader;
    if (input_open(&reader, input, &options, &error) != STENO_OK)
        return terminal_fail(&error);
    const int exit_status = open_documents(job, output_name, &error) == STENO_OK ? decode(job, model, reader)
                                                                                 : terminal_fail(&error);
    media_close(reader);
    return exit_status;
}

int transcription_run(const whisper_cli_settings *settings, steno_model *model, const char *input,
                      const char *output_name)
{
    const cli_input source = {.path = input};
    transcription job = {
        .settings = settings,
        .model = steno_model_get_info(model),
        .name = input_name(&source),
        .layout = settings->layout,
    };
    job.layout.input = input;
    const int exit_status = run(&job, model, &source, output_name);
    for (whisper_cpp_format format = 0; format < WHISPER_CPP_CONSOLE; format++) {
        steno_atomic_file_discard(&job.documents[format].file);
        steno_string_free(&job.documents[format].body);
    }
    return exit_status;
}
