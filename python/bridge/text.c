#include "bridge.h"

#include "base/error.h"
#include "output/output.h"

static bool has_words(const steno_transcript *transcript)
{
    for (size_t i = 0; i < transcript->segment_count; i++)
        if (transcript->segments[i]->word_count > 0)
            return true;
    return false;
}

static steno_status write_transcript(output_writer *writer, const steno_transcript *transcript,
                                     steno_error *error)
{
    steno_progress progress = {.duration = transcript->duration,
                               .speech_duration = transcript->speech_duration,
                               .language = transcript->language};
    STENO_TRY(output_progress(writer, 0, &progress, error));
    for (size_t i = 0; i < transcript->segment_count; i++) {
        progress.position = transcript->segments[i]->start; /* lets the writer go of what came before */
        STENO_TRY(output_progress(writer, 0, &progress, error));
        STENO_TRY(output_segment(writer, 0, transcript->segments[i], error));
    }
    for (size_t i = 0; i < transcript->warning_count; i++)
        STENO_TRY(output_warning(writer, 0, transcript->warnings[i], error));
    return output_finish(writer, NULL, error);
}

steno_status bridge_write(char **text, const bridge_document *document, steno_error *error)
{
    steno_string string = {0};
    output_options options = {
        .string = &string,
        .input = document->file,
        .model = document->model,
        .device = document->device,
        .word_times = has_words(&document->transcript),
        .max_line_width = document->max_line_width,
        .max_line_count = document->max_line_count,
        .max_cue_duration = document->max_cue_duration,
    };
    if (!output_format_find(document->format, &options.format))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "'%s' is not text, json, srt, vtt, tsv or lrc",
                          document->format);
    output_writer *writer;
    STENO_TRY(output_open(&writer, &options, error));
    const steno_status status = write_transcript(writer, &document->transcript, error);
    output_close(writer);
    if (status != STENO_OK)
        steno_string_free(&string);
    *text = string.items;
    return status;
}
