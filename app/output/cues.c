#include "output/cues.h"

/* Milliseconds. A cue shorter than READABLE stays on for up to MOMENT after its words. */
enum { READABLE = 1000, MOMENT = 150 };
/* Unbroken speech is laid out this many of the longest cues at a time, and the later half is done again. */
enum { CUES_AHEAD = 6 };
/* Columns that a label must leave on its line to be counted against it. */
enum { LEAST_ROOM = 8 };

void output_cues_init(output_cue_maker *maker, const output_options *options, int channel)
{
    const int label_width = output_label_width(options);
    const output_cue_limits limits = {
        .line_width = options->max_line_width,
        .line_count = options->format == OUTPUT_LRC ? 1 : options->max_line_count,
        .label_width = label_width + LEAST_ROOM <= options->max_line_width ? label_width : 0,
        .duration = STENO_MAX(output_milliseconds(options->max_cue_duration), 1),
    };
    *maker = (output_cue_maker){limits, channel, .pieces.max_width = limits.line_width - limits.label_width};
}

void output_cues_free(output_cue_maker *maker)
{
    output_pieces_free(&maker->pieces);
}

static void append_lines(steno_string *text, const output_cue_maker *maker, const output_piece *pieces,
                         size_t count)
{
    size_t ends[OUTPUT_MAX_CUE_PIECES];
    const size_t lines = output_divide_lines(ends, pieces, count, &maker->limits);
    for (size_t line = 0, first = 0; line < lines; first = ends[line++]) {
        const output_piece *last = &pieces[ends[line] - 1];
        steno_string_append(text, "\n", line > 0);
        steno_string_append(text, maker->pieces.text.items + pieces[first].offset,
                            last->offset + last->size - pieces[first].offset);
    }
}

/* Gives each cue some time of its own, even if its words have none, and keeps them all before `limit`. */
static void fit_times(output_cue_maker *maker, output_record *cues, size_t count, int64_t limit)
{
    const int64_t floor = maker->end;
    for (size_t i = count; i-- > 0;) {
        output_record *cue = &cues[i];
        const int64_t wanted = STENO_CLAMP(cue->start + READABLE, cue->end, cue->end + MOMENT);
        cue->end = STENO_MIN(STENO_MIN(wanted, limit), cue->start + maker->limits.duration);
        limit = cue->start = STENO_MIN(cue->start, cue->end - 1);
    }
    for (size_t i = 0; i < count; i++) {
        cues[i].start = STENO_MAX(cues[i].start, i > 0 ? cues[i - 1].end : floor);
        maker->end = cues[i].end = STENO_MAX(cues[i].end, cues[i].start + 1);
    }
}

/* Makes cues of `count` pieces from `*first`, or of their earlier half unless `is_whole`, and moves on. */
static bool make_cues(output_cue_maker *maker, output_record_list *cues, size_t *first, size_t count,
                      bool is_whole, int64_t position)
{
    const output_piece *pieces = maker->pieces.items + *first;
    size_t ends[OUTPUT_MAX_RUN_PIECES];
    size_t made = output_divide_cues(ends, pieces, count, &maker->limits);
    made = is_whole ? made : STENO_DIVIDE_UP(made, 2);
    if (!STENO_ARRAY_RESERVE(cues, made))
        return false;

    bool succeeded = true;
    size_t used = 0;
    for (size_t i = 0; i < made; used = ends[i++]) {
        output_record *cue = &cues->items[cues->count++];
        *cue = (output_record){pieces[used].start, pieces[ends[i] - 1].end, .channel = maker->channel};
        append_lines(&cue->text, maker, pieces + used, ends[i] - used);
        succeeded = succeeded && !cue->text.failed;
    }
    *first += used;
    const int64_t limit =
        *first < maker->pieces.count ? pieces[used].start : STENO_MAX(position, maker->pieces.end);
    fit_times(maker, cues->items + cues->count - made, made, limit);
    return succeeded;
}

static bool is_long_gap(const output_piece *piece, int64_t next_start)
{
    return next_start - piece->end >= OUTPUT_LONG_GAP;
}

bool output_cues_take(output_cue_maker *maker, output_record_list *cues, int64_t position, bool is_last)
{
    bool succeeded = true;
    size_t first = 0;
    while (succeeded && first < maker->pieces.count) {
        const output_piece *run = maker->pieces.items + first;
        const size_t available = maker->pieces.count - first;
        size_t count = 1;
        while (count < STENO_MIN(available, (size_t)OUTPUT_MAX_RUN_PIECES) &&
               !is_long_gap(&run[count - 1], run[count].start) &&
               run[count].start - run[0].start < CUES_AHEAD * maker->limits.duration)
            count++;
        const bool is_whole = count < available ? is_long_gap(&run[count - 1], run[count].start)
                                                : is_last || is_long_gap(&run[count - 1], position);
        if (!is_whole && count == available)
            break;
        succeeded = make_cues(maker, cues, &first, count, is_whole, position);
    }
    output_pieces_drop(&maker->pieces, first);
    return succeeded;
}
