#include "engine/segmenter.h"

#include "models/family.h"

/* A shorter pause may be the closure of a consonant. */
#define SAFE_PAUSE STENO_SAMPLES(0.09)
/* The encoder costs the same for a short window as for a full one, so a cut is sought late. Among pauses,
 * length counts up to SENTENCE_PAUSE, and that much is worth as much as coming PATIENCE later. */
#define EARLIEST_CUT(window) ((window)*2 / 5)
#define SENTENCE_PAUSE STENO_SAMPLES(2)
#define PATIENCE STENO_SAMPLES(60)
/* Silence is reported in steps of this, so that progress goes on. */
#define LONGEST_SKIP STENO_SAMPLES(30)
/* Where the VAD marks no pause, a dip this far below the surroundings (20 dB) is as good as one. */
#define DEEP_DIP 0.01F
#define DIP_LENGTH ((int64_t)5 * STENO_CHUNK)

steno_cutting steno_cutting_for(const steno_stream_options *options)
{
    const int64_t window = STENO_SAMPLES(options->max_window_ms) / 1000;
    const int64_t margin = STENO_MIN(STENO_SAMPLES(options->vad_pad_ms) / 1000, window / 4);
    const int64_t shortest_pause = STENO_MAX(STENO_SAMPLES(options->vad_min_silence_ms) / 1000, 2 * margin);
    return (steno_cutting){window, margin, STENO_MAX(STENO_LONG_PAUSE, shortest_pause)};
}

/* The best pause that starts within `span`, cut short at its end; or an empty span. */
static steno_span find_pause(const steno_tape *tape, steno_span span, double lateness_weight)
{
    steno_span best = {0};
    double best_merit = 0;
    for (steno_span speech = steno_tape_next_speech(tape, span); speech.end < span.end;) {
        const steno_span next = steno_tape_next_speech(tape, (steno_span){speech.end, span.end});
        const steno_span pause = {speech.end, next.start};
        const double merit =
            (double)STENO_MIN(steno_span_length(pause), SENTENCE_PAUSE) / (double)SENTENCE_PAUSE +
            lateness_weight * (double)(pause.start - span.start);
        if (steno_span_length(pause) >= SAFE_PAUSE && merit > best_merit) {
            best = pause;
            best_merit = merit;
        }
        speech = next;
    }
    return best;
}

static int64_t end_of_lead_out(steno_span pause, int64_t margin)
{
    return pause.start + STENO_MIN(margin, steno_span_length(pause) / 2);
}

static float mean_power(const steno_tape *tape, steno_span span)
{
    float sum = 0, count = 0;
    for (int64_t position = span.start; position < span.end; position += STENO_CHUNK, count++)
        sum += steno_tape_chunk_at(tape, position).power;
    return sum / STENO_MAX(count, 1);
}

/* The latest of the quietest stretches. */
static steno_span find_dip(const steno_tape *tape, steno_span span)
{
    steno_span best = {span.start, STENO_MIN(span.start + DIP_LENGTH, span.end)};
    for (int64_t start = span.start; start + DIP_LENGTH <= span.end; start += STENO_CHUNK) {
        const steno_span dip = {start, start + DIP_LENGTH};
        if (mean_power(tape, dip) <= mean_power(tape, best))
            best = dip;
    }
    return best;
}

int64_t steno_find_break(const steno_tape *tape, steno_span span)
{
    const steno_span pause = find_pause(tape, span, 0);
    return end_of_lead_out(steno_span_length(pause) > 0 ? pause : find_dip(tape, span), STENO_LEAD_OUT);
}

/* `full` is as long as a window can be, and speech goes on after it. */
static steno_cut cut_full_window(const steno_cutting *cutting, const steno_tape *tape, steno_span full)
{
    const int64_t earliest = EARLIEST_CUT(cutting->window);
    const steno_span pause =
        find_pause(tape, (steno_span){full.start + earliest, full.end}, 1 / (double)PATIENCE);
    if (steno_span_length(pause) > 0)
        return (steno_cut){STENO_CUT_CLOSED, {full.start, end_of_lead_out(pause, cutting->margin)}};
    const steno_span late = {full.end - earliest / 2, full.end};
    const steno_span dip = find_dip(tape, late);
    /* Whisper was trained to leave a clipped sentence alone at the end of 30 s. At the end of a shorter
     * window it makes up the rest. */
    if (cutting->window == STENO_WINDOW_SAMPLES && mean_power(tape, dip) > DEEP_DIP * mean_power(tape, late))
        return (steno_cut){STENO_CUT_OPEN, full};
    return (steno_cut){STENO_CUT_CLOSED, {full.start, end_of_lead_out(dip, STENO_LEAD_OUT)}};
}

/* `rest` starts with the lead-in to some speech. */
static steno_cut cut_window(const steno_cutting *cutting, const steno_tape *tape, steno_span rest,
                            bool is_all)
{
    const steno_span full = {rest.start, rest.start + cutting->window};
    const int64_t horizon = STENO_MIN(rest.end, full.end);
    steno_span speech = steno_tape_next_speech(tape, (steno_span){rest.start, horizon});
    for (;;) {
        const steno_span next = steno_tape_next_speech(tape, (steno_span){speech.end, horizon});
        const bool is_last = next.start == rest.end && is_all;
        if (is_last || next.start - speech.end >= cutting->long_pause)
            return (steno_cut){STENO_CUT_CLOSED,
                               {rest.start, STENO_MIN(speech.end + cutting->margin, horizon)}};
        if (next.start == horizon)
            return rest.end > full.end ? cut_full_window(cutting, tape, full)
                                       : (steno_cut){.kind = STENO_CUT_NOT_YET};
        speech = next;
    }
}

steno_cut steno_cut_at_pauses(const steno_cutting *cutting, const steno_tape *tape, steno_span rest,
                              bool is_all)
{
    if (!is_all) /* go by whole chunks only, and leave room for the last frame's reach */
        rest.end = (rest.end / STENO_CHUNK - 1) * STENO_CHUNK;
    if (rest.end <= rest.start)
        return (steno_cut){.kind = STENO_CUT_NOT_YET};
    const int64_t horizon = STENO_MIN(rest.end, rest.start + LONGEST_SKIP + cutting->margin);
    const int64_t speech = steno_tape_next_speech(tape, (steno_span){rest.start, horizon}).start;
    if (speech == rest.end)
        return (steno_cut){is_all ? STENO_CUT_SKIP : STENO_CUT_NOT_YET, rest};
    if (speech > rest.start + cutting->margin)
        return (steno_cut){STENO_CUT_SKIP, {rest.start, speech - cutting->margin}};
    steno_cut cut = cut_window(cutting, tape, rest, is_all);
    if (cut.kind != STENO_CUT_NOT_YET && steno_tape_count_speech(tape, cut.span) < STENO_LEAST_SPEECH)
        cut.kind = STENO_CUT_SKIP;
    return cut;
}

steno_cut steno_cut_blindly(const steno_cutting *cutting, steno_span rest, bool is_all)
{
    if (!is_all && steno_span_length(rest) < cutting->window + STENO_MEL_REACH)
        return (steno_cut){.kind = STENO_CUT_NOT_YET};
    if (steno_span_length(rest) < STENO_MEL_HOP)
        return (steno_cut){STENO_CUT_SKIP, rest};
    return (steno_cut){STENO_CUT_OPEN, {rest.start, STENO_MIN(rest.end, rest.start + cutting->window)}};
}
