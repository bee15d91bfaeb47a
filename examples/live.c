/* Prints speech while it is spoken, an utterance on each line. Standard input is 16 kHz mono floats:
 *
 *     arecord -q -t raw -f FLOAT_LE -r 16000 | transcribe_live "$(steno models pull whisper-base)" */
#include <stdio.h>
#include <stdlib.h>
#include <steno.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

enum { BLOCK = 320 };                         /* 20 ms */
enum { NO_WAIT = 0, MOMENT = 20, WAIT = -1 }; /* timeouts, in ms */

/* Prints events until none comes in time (STENO_AGAIN) or the stream ends (STENO_OK). */
static steno_status print_events(steno_stream *stream, int timeout_ms, steno_error *error)
{
    for (;;) {
        const steno_event *event;
        const steno_status status = steno_stream_next(stream, &event, timeout_ms, error);
        if (status != STENO_OK || event->type == STENO_EVENT_END)
            return status;
        if (event->type == STENO_EVENT_DELTA)
            fputs(event->text, stdout);
        else if (event->type == STENO_EVENT_ENDPOINT)
            putchar('\n');
        else if (event->type == STENO_EVENT_WARNING)
            fprintf(stderr, "%s\n", event->warning->message);
        fflush(stdout);
    }
}

static steno_status hear_input(steno_stream *stream, steno_error *error)
{
    float samples[BLOCK];
    size_t count = fread(samples, sizeof *samples, BLOCK, stdin);
    while (count > 0) {
        /* STENO_AGAIN: the model is behind and took nothing. Give it a moment, and write the block again. */
        const steno_status written = steno_stream_write(stream, samples, count, error);
        if (written != STENO_OK && written != STENO_AGAIN)
            return written;
        const steno_status printed = print_events(stream, written == STENO_OK ? NO_WAIT : MOMENT, error);
        if (printed != STENO_AGAIN)
            return printed;
        if (written == STENO_OK)
            count = fread(samples, sizeof *samples, BLOCK, stdin);
    }
    const steno_status status = steno_stream_finish(stream, error);
    return status == STENO_OK ? print_events(stream, WAIT, error) : status;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s MODEL <SAMPLES.f32\n", argv[0]);
        return EXIT_FAILURE;
    }
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
#endif

    steno_stream_options options;
    steno_stream_options_init(&options, sizeof options);
    options.live = true;

    steno_error error;
    steno_model *model = NULL;
    steno_stream *stream = NULL;
    steno_status status = steno_model_open(&model, argv[1], NULL, &error);
    if (status == STENO_OK)
        status = steno_stream_open(&stream, model, &options, &error);
    if (status == STENO_OK)
        status = hear_input(stream, &error);
    if (status != STENO_OK)
        fprintf(stderr, "%s\n", error.message);

    steno_stream_close(stream);
    steno_model_close(model);
    return status == STENO_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
