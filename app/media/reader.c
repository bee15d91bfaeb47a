/* From a decoder's frames to blocks: the part asked for, silence in the gaps, warnings, and the mix. */
#include "media/media.h"

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "media/decoder.h"
#include "media/mixer.h"
#include "media/timeline.h"

#include <math.h>
#include <stdlib.h>

/* Seconds that are decoded before the offset, for codecs whose frames lean on earlier ones. */
static const double run_up = 2;
/* Seconds, so that no count of samples overflows. */
static const double longest_time = 1e9;
/* Floats in a file may be scaled like 32-bit integers. Far beyond that they are not sound. */
static const float loudest_sample = 1e12F;

typedef enum flaw_kind {
    FLAW_DAMAGED,
    FLAW_GAP,
    FLAW_JUMP,
    FLAW_NOT_FINITE,
    FLAW_CUT_OFF,
    FLAW_KINDS,
} flaw_kind;

enum { MAX_WARNINGS_OF_A_KIND = 10 };

/* Flaws of one kind within a second of each other make one warning. */
typedef struct flaw {
    int64_t start, end;
    bool is_open;
    int warnings;
} flaw;

/* Positions are in samples, on a player's clock. */
struct media_reader {
    media_options options;
    media_info info;
    char *name;
    media_source source;
    media_decoder *decoder;
    media_timeline timeline;
    media_mixer mixer;
    int64_t first, last; /* of the part asked for; `last` is past it */
    int64_t position;    /* of the next sample to give */
    media_frame frame;
    int64_t frame_start;
    bool has_sound; /* some frame was decoded or skipped */
    flaw flaws[FLAW_KINDS];
    float *planes; /* [decoder's channels][MEDIA_MAX_BLOCK] */
};

static double seconds(const media_reader *reader, int64_t position)
{
    return (double)position / reader->info.sample_rate;
}

static int64_t samples(const media_reader *reader, double time)
{
    return llround(fmin(time, longest_time) * reader->info.sample_rate);
}

/* ---- Warnings -------------------------------------------------------------------------------------- */

static void report_flaw(media_reader *reader, flaw_kind kind)
{
    static const steno_warning kinds[FLAW_KINDS] = {
        [FLAW_DAMAGED] = {.code = "audio_damaged",
                          .message = "the audio is damaged, so words may be missing"},
        [FLAW_GAP] = {.code = "audio_gap", .message = "the audio has a gap, which is taken as silence"},
        [FLAW_JUMP] = {.code = "audio_time_jump",
                       .message = "the timestamps jump too far, so later times may differ from a player's"},
        [FLAW_NOT_FINITE] = {.code = "audio_not_finite",
                             .message = "some samples are not finite numbers, and are taken as silence"},
        [FLAW_CUT_OFF] = {.code = "audio_cut_off",
                          .message = "the file is cut off: it holds less audio than its header says"},
    };
    flaw *found = &reader->flaws[kind];
    steno_warning warning = kinds[kind];
    warning.start = seconds(reader, found->start);
    warning.end = seconds(reader, found->end);
    found->is_open = false;
    found->warnings++;
    if (reader->options.warn)
        reader->options.warn(reader->options.user, &warning);
}

/* The last warning that a kind is allowed waits for the end, and spans all that remain. */
static void report_flaws_before(media_reader *reader, int64_t position)
{
    for (flaw_kind kind = 0; kind < FLAW_KINDS; kind++) {
        const flaw *found = &reader->flaws[kind];
        const bool can_grow = found->warnings + 1 == MAX_WARNINGS_OF_A_KIND ||
                              found->end + reader->info.sample_rate >= position;
        if (found->is_open && (!can_grow || position == INT64_MAX))
            report_flaw(reader, kind);
    }
}

static void note_flaw(media_reader *reader, flaw_kind kind, int64_t start, int64_t end)
{
    if (end < reader->first || start >= reader->last)
        return;
    report_flaws_before(reader, start);
    flaw *found = &reader->flaws[kind];
    if (!found->is_open)
        found->start = STENO_MAX(start, reader->first);
    found->end = STENO_MIN(end, reader->last);
    found->is_open = true;
}

/* ---- Reading --------------------------------------------------------------------------------------- */

static steno_status reach_end(media_reader *reader, steno_error *error)
{
    const int64_t end = reader->timeline.end;
    const bool is_cut_off = seconds(reader, end) < reader->decoder->least_duration;
    if (!reader->has_sound && is_cut_off && end == 0)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' is cut off before its sound starts", reader->name);
    if (reader->first > 0 && end <= reader->first)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the offset of %.3f s is past the end of '%s'",
                          reader->options.offset, reader->name);
    if (is_cut_off)
        note_flaw(reader, FLAW_CUT_OFF, end, end);
    reader->last = reader->position;
    return STENO_OK;
}

static steno_status next_frame(media_reader *reader, steno_error *error)
{
    const int64_t previous_end = reader->timeline.end;
    const bool skip = previous_end < reader->first - samples(reader, run_up);
    media_frame *frame = &reader->frame;
    STENO_TRY(reader->decoder->next(reader->decoder, skip, frame, error));
    if (frame->is_end)
        return reach_end(reader, error);

    const media_placement placement = media_timeline_place(&reader->timeline, frame);
    const int64_t start = reader->frame_start = placement.start;
    if (frame->is_damaged)
        note_flaw(reader, FLAW_DAMAGED, STENO_MIN(previous_end, start), reader->timeline.end);
    else if (reader->has_sound && seconds(reader, start - previous_end) > 0.05)
        note_flaw(reader, FLAW_GAP, previous_end, start);
    if (placement.is_gap_refused)
        note_flaw(reader, FLAW_JUMP, start, start);
    reader->has_sound = true;
    return STENO_OK;
}

static bool is_sound(float sample)
{
    return fabsf(sample) <= loudest_sample;
}

/* Moves `count` samples at the reader's position, all within the frame or all before it, to the planes.
 * Flaws are rare, and the loops that merely look for one and copy can vectorise. */
static void take_samples(media_reader *reader, size_t at, size_t count)
{
    const size_t channels = (size_t)reader->decoder->channels;
    const int64_t index = reader->position - reader->frame_start;
    const float *from =
        index >= 0 && reader->frame.samples ? reader->frame.samples + (size_t)index * channels : NULL;
    int has_flaw = 0;
    for (size_t i = 0; from && i < count * channels; i++)
        has_flaw |= !is_sound(from[i]);
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t i = 0; i < count; i++)
            reader->planes[channel * MEDIA_MAX_BLOCK + at + i] = from ? from[i * channels + channel] : 0;
    for (size_t i = 0; has_flaw && i < count * channels; i++) {
        if (is_sound(from[i]))
            continue;
        const int64_t position = reader->position + (int64_t)(i / channels);
        reader->planes[i % channels * MEDIA_MAX_BLOCK + at + i / channels] = 0;
        note_flaw(reader, FLAW_NOT_FINITE, position, position + 1);
    }
    reader->position += (int64_t)count;
}

/* Blocks are full until the last, so that the mix does not depend on how a format frames its samples. */
steno_status media_read(media_reader *reader, media_block *block, steno_error *error)
{
    size_t count = 0;
    block->count = 0;
    while (count < MEDIA_MAX_BLOCK && reader->position < reader->last) {
        const int64_t edge =
            reader->position < reader->frame_start ? reader->frame_start : reader->timeline.end;
        const int64_t ready = STENO_MIN(edge, reader->last) - reader->position;
        if (ready <= 0) {
            STENO_TRY(next_frame(reader, error));
            continue;
        }
        const size_t taken = (size_t)STENO_MIN(ready, (int64_t)(MEDIA_MAX_BLOCK - count));
        take_samples(reader, count, taken);
        count += taken;
    }
    report_flaws_before(reader, reader->position < reader->last ? reader->position : INT64_MAX);

    for (int channel = 0; channel < reader->decoder->channels; channel++)
        block->channels[channel] = reader->planes + (size_t)channel * MEDIA_MAX_BLOCK;
    if (reader->info.channels < reader->decoder->channels && count > 0)
        media_mix(&reader->mixer, reader->planes, block->channels, count);
    block->count = count;
    return STENO_OK;
}

/* ---- Opening --------------------------------------------------------------------------------------- */

static void choose_part(media_reader *reader)
{
    const media_options *options = &reader->options;
    media_decoder *decoder = reader->decoder;
    const double wanted = options->duration > 0 ? options->duration : longest_time;
    reader->position = reader->first = samples(reader, options->offset);
    reader->last = reader->first + samples(reader, wanted);
    reader->info.start_time = seconds(reader, reader->first);
    reader->info.duration = isnan(decoder->duration)
                                ? (options->duration > 0 ? wanted : NAN)
                                : fmax(fmin(decoder->duration - options->offset, wanted), 0);
    reader->timeline.decoder = decoder;
    if (reader->info.start_time > run_up) {
        const double reached = decoder->seek(decoder, reader->info.start_time - run_up);
        reader->timeline.end = samples(reader, reached);
        reader->timeline.is_unsure = reached > 0;
    }
}

static steno_status start_reader(media_reader *reader, steno_error *error)
{
    const media_options *options = &reader->options;
    if (!(options->track >= 0 && options->offset >= 0 && options->duration >= 0))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "the track, offset and duration of '%s' cannot be "
                          "negative",
                          reader->name);
    STENO_TRY(media_source_start(&reader->source, error));
    STENO_TRY(media_wav_open(&reader->decoder, &reader->source, error));
    if (!reader->decoder)
        STENO_TRY(media_other_open(&reader->decoder, &reader->source, error));

    const media_decoder *decoder = reader->decoder;
    reader->info.sample_rate = decoder->sample_rate;
    reader->info.channels = options->split_channels ? decoder->channels : 1;
    reader->mixer = (media_mixer){decoder->sample_rate, decoder->channels, .centre = decoder->centre};
    reader->planes = calloc((size_t)decoder->channels * MEDIA_MAX_BLOCK, sizeof *reader->planes);
    if (!reader->planes)
        return STENO_FAIL_MEMORY(error);
    choose_part(reader);
    /* So that a file without a sample, or an offset past its end, is mostly found out here. */
    return next_frame(reader, error);
}

/* Takes `file` or `bytes`. */
static steno_status open_reader(media_reader **opened, FILE *file, const void *bytes, size_t size,
                                const char *name, const media_options *options, steno_error *error)
{
    *opened = NULL;
    media_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return STENO_FAIL_MEMORY(error);
    if (options)
        reader->options = *options;
    reader->source.name = reader->name = steno_format("%s", name);
    reader->source.options = &reader->options;
    reader->source.file = file;
    reader->source.head = bytes;
    reader->source.head_size = size;
    const steno_status status = reader->name ? start_reader(reader, error) : STENO_FAIL_MEMORY(error);
    if (status == STENO_OK)
        *opened = reader;
    else
        media_close(reader);
    return status;
}

steno_status media_open_file(media_reader **reader, FILE *file, const char *name,
                             const media_options *options, steno_error *error)
{
    return open_reader(reader, file, NULL, 0, name, options, error);
}

steno_status media_open_memory(media_reader **reader, const void *bytes, size_t size, const char *name,
                               const media_options *options, steno_error *error)
{
    return open_reader(reader, NULL, bytes, size, name, options, error);
}

steno_status media_open(media_reader **reader, const char *path, const media_options *options,
                        steno_error *error)
{
    *reader = NULL;
    if (steno_path_inspect(path).kind == STENO_PATH_FOLDER)
        return STENO_FAIL(error, STENO_ERROR_IO, "'%s' is a folder, not a recording", path);
    FILE *file;
    STENO_TRY(steno_file_open(&file, path, "rb", error));
    const steno_status status = media_open_file(reader, file, path, options, error);
    if (status == STENO_OK && (*reader)->source.file == file)
        (*reader)->source.owns_file = true;
    else
        fclose(file); /* of no more use, also if it was a pipe that has been copied */
    return status;
}

void media_close(media_reader *reader)
{
    if (!reader)
        return;
    if (reader->decoder)
        reader->decoder->close(reader->decoder);
    media_source_close(&reader->source);
    free(reader->planes);
    free(reader->name);
    free(reader);
}

const media_info *media_get_info(const media_reader *reader)
{
    return &reader->info;
}
