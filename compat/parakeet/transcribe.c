/* `parakeet-cli transcribe`. */
#include "cli.h"

#include "base/error.h"
#include "cli/terminal.h"

#include <stdlib.h>

static steno_status choose_mode(parakeet_settings *settings, steno_error *error)
{
    parakeet_request *request = &settings->request;
    const bool has_beams = request->beam_size > 0;
    if (!settings->steno.model_name || !settings->input)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "transcribe needs --model and --input; see --help");
    if (!has_beams && (request->nbest > 0 || !request->normalises_scores))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "--nbest and --no-score-norm need --beam-size");
    if (settings->stream && (settings->json || has_beams))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "--stream goes with neither --json nor --beam-size");
    request->mode = settings->stream       ? PARAKEET_STREAM
                    : has_beams            ? PARAKEET_NBEST
                    : settings->json       ? PARAKEET_TRANSCRIPT
                    : settings->timestamps ? PARAKEET_WORD_LINES
                                           : PARAKEET_TEXT;
    if (request->nbest == 0)
        request->nbest = request->beam_size;
    return parakeet_request_check(request, error);
}

typedef struct transcription {
    parakeet_reading reading;
    steno_string out;   /* yet to be printed */
    steno_string whole; /* a stream's text */
} transcription;

static steno_status print_news(parakeet_reading *reading, steno_error *error)
{
    transcription *it = (transcription *)reading;
    parakeet_document *document = &reading->document;
    if (document->text.count > 0)
        steno_string_append(&it->whole, document->text.items, document->text.count);
    parakeet_document_take_text(&it->out, document);
    for (size_t i = 0; i < document->events.count; i++)
        steno_string_format(&it->out, " [EOU @ %.2fs]", (double)document->events.items[i].time_sec);
    document->events.count = 0;
    return terminal_write(&it->out, error);
}

static steno_status print_result(transcription *it, const parakeet_settings *settings, steno_error *error)
{
    parakeet_document *document = &it->reading.document;
    if (settings->stream) {
        steno_string_format(&it->out, "\n[stream:final] %s\n", it->whole.count > 0 ? it->whole.items : "");
        it->out.failed = it->out.failed || it->whole.failed;
        document->request.mode = PARAKEET_WORD_LINES;
    }
    if (!settings->stream || settings->timestamps)
        parakeet_document_take(&it->out, document);
    if (document->request.mode != PARAKEET_WORD_LINES)
        steno_string_format(&it->out, "\n");
    return terminal_write(&it->out, error);
}

static steno_status transcribe(parakeet_settings *settings, media_reader *reader, steno_error *error)
{
    steno_model *model;
    transcription it = {.reading = {.on_news = settings->stream ? print_news : NULL}};
    steno_string_format(&it.out, "%s", settings->stream ? "[stream] " : "");
    steno_status status = parakeet_open_model(&model, settings, error);
    if (status == STENO_OK)
        status = parakeet_read(&it.reading, reader, settings->input, model, settings, error);
    if (status == STENO_OK)
        status = print_result(&it, settings, error);
    parakeet_document_free(&it.reading.document);
    steno_string_free(&it.out);
    steno_string_free(&it.whole);
    steno_model_close(model);
    return status;
}

int parakeet_transcribe(parakeet_settings *settings)
{
    steno_error error;
    media_reader *reader;
    if (choose_mode(settings, &error) != STENO_OK)
        return terminal_refuse(&error);
    if (parakeet_open_input(&reader, settings->input, &error) != STENO_OK)
        return terminal_fail(&error);
    const steno_status status = transcribe(settings, reader, &error);
    media_close(reader);
    return status == STENO_OK ? EXIT_SUCCESS : terminal_refuse(&error);
}
