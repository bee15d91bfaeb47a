#include "engine/review.h"

#include <math.h>
#include <string.h>

/* Less speech than this between segments is put down to their timestamps being rough. */
#define LEAST_MISSED_SPEECH STENO_SAMPLES(1.5)
/* But a whole utterance between pauses, or what the model itself left over, counts from this length. */
#define LEAST_UTTERANCE STENO_SAMPLES(0.3)
/* A segment that ends this near an open cut may end in half a word. */
#define CUT_EDGE STENO_SAMPLES(1)
#define LAST_RESORT_CUT STENO_SAMPLES(10)
/* A word may start this long before the VAD notices it. The VAD is late at its end too, so that needs none.
 */
#define VAD_SLACK STENO_SAMPLES(0.1)
/* Speech has about four tokens a second, and slow speech three. A segment with half that has skipped some. */
#define SPARSE_SEGMENT STENO_SAMPLES(3)
#define MOST_SPEECH_PER_TOKEN STENO_SAMPLES(0.5)
/* Music makes the VAD fire in short bursts, and Whisper answers those with "Thank you." Where the VAD found
 * this little speech, or under a third of the window, the model's own doubt decides. */
#define THIN_SPEECH STENO_SAMPLES(3)
#define DOUBTFUL_NO_SPEECH_PROB 0.7F /* a lone "Yes." can reach 0.6; music starts near 0.8 */
/* Half an encoder frame of a transducer: enough to give a short window other features. */
#define NUDGE STENO_SAMPLES(0.04)
#define SHORTEST_TO_SPLIT STENO_SAMPLES(4)

static bool add(steno_review *review, enum steno_finding_kind kind, const steno_segment *segment,
                steno_span span)
{
    return STENO_ARRAY_PUSH(&review->findings, ((steno_finding){kind, segment, span}));
}

/* ---- Times ----------------------------------------------------------------------------------------- */

static steno_span span_of(const steno_review *review, double start, double end)
{
    const steno_span window = review->cut.span;
    const int64_t first =
        STENO_CLAMP(window.start + llround(start * STENO_SAMPLE_RATE), window.start, window.end);
    const int64_t last = window.start + llround(end * STENO_SAMPLE_RATE);
    return (steno_span){first, STENO_CLAMP(last, first, window.end)};
}

/* What is decoded goes by these, so that asking for word times never changes the words. */
static steno_span stated_span(const steno_review *review, const steno_decoding *decoding, size_t segment)
{
    return span_of(review, decoding->claims.items[segment].start, decoding->claims.items[segment].end);
}

/* Without the silence at its ends, which models like to count in. */
static steno_span trim(const steno_review *review, steno_span span)
{
    const steno_span speech = steno_tape_all_speech(review->tape, span);
    if (!review->has_vad || steno_span_length(speech) == 0)
        return span;
    return (steno_span){STENO_MAX(span.start, speech.start - VAD_SLACK), speech.end};
}

static void shift_tokens(const steno_token *tokens, size_t count, double shift)
{
    for (size_t i = 0; tokens && i < count; i++) {
        ((steno_token *)tokens)[i].start += shift;
        ((steno_token *)tokens)[i].end += shift;
    }
}

/* Tokens and words spell the same bytes. */
static void fit_tokens(const steno_segment *segment)
{
    steno_token *tokens = (steno_token *)segment->token_details;
    size_t words = 0, word_end = 0;
    for (size_t i = 0, byte = 0; i < segment->token_count; byte += strlen(tokens[i++].text)) {
        while (words < segment->word_count && (words == 0 || (*tokens[i].text && byte >= word_end)))
            word_end += strlen(segment->words[words++].text);
        const steno_word *word = &segment->words[words - 1];
        tokens[i].start = STENO_CLAMP(tokens[i].start, word->start, word->end);
        tokens[i].end = STENO_CLAMP(tokens[i].end, word->start, word->end);
    }
}

static void place_tokens(const steno_review *review, const steno_segment *segment)
{
    const double shift = STENO_SECONDS(review->cut.span.start);
    shift_tokens(segment->token_details, segment->token_count, shift);
    shift_tokens(segment->opening, 1, shift);
    shift_tokens(segment->closing, 1, shift);
    for (const steno_alternative *it = segment->alternatives;
         it && it < segment->alternatives + segment->alternative_count; it++)
        shift_tokens(it->token_details, it->token_count, shift);
    if (review->fits_tokens && segment->token_details && segment->word_count > 0)
        fit_tokens(segment);
}

/* Moves a segment and all that it holds to the recording's clock, no earlier than `earliest`. */
static steno_span place(const steno_review *review, steno_segment *segment, int64_t earliest)
{
    steno_span whole = trim(review, span_of(review, segment->start, segment->end));
    whole = (steno_span){STENO_MAX(whole.start, earliest), STENO_MAX(whole.end, earliest)};
    steno_word *words = (steno_word *)segment->words;
    for (size_t i = 0; i < segment->word_count; i++) {
        const steno_span span = trim(review, span_of(review, words[i].start, words[i].end));
        const int64_t start = STENO_MAX(span.start, earliest);
        earliest = STENO_MAX(span.end, start);
        words[i].start = STENO_SECONDS(start);
        words[i].end = STENO_SECONDS(earliest);
        whole = (steno_span){i == 0 ? start : whole.start, earliest};
    }
    segment->start = STENO_SECONDS(whole.start);
    segment->end = STENO_SECONDS(whole.end);
    place_tokens(review, segment);
    return whole;
}

/* ---- Speech without words -------------------------------------------------------------------------- */

/* The speech within `span` and its margins, as far as `span` has room for them. */
static steno_span around_speech(const steno_review *review, steno_span span)
{
    const steno_span speech = steno_tape_all_speech(review->tape, span);
    return (steno_span){STENO_MAX(span.start, speech.start - STENO_LEAD_IN),
                        STENO_MIN(span.end, speech.end + STENO_LEAD_OUT)};
}

static bool add_halves(steno_review *review, enum steno_finding_kind kind, steno_span span)
{
    const int64_t quarter = steno_span_length(span) / 4;
    const int64_t middle =
        steno_find_break(review->tape, (steno_span){span.start + quarter, span.end - quarter});
    return add(review, kind, NULL, (steno_span){span.start, middle}) &&
           add(review, kind, NULL, (steno_span){middle, span.end});
}

/* The same audio would go wrong in the same way, so a whole window is tried again in two halves, or nudged.
 */
static bool add_failure(steno_review *review, steno_span span)
{
    span = around_speech(review, span);
    review->spoils_history = true;
    if (!review->may_retry)
        return add(review, STENO_FOUND_LOSS, NULL, span);
    const int64_t length = steno_span_length(span);
    if (length < steno_span_length(review->cut.span) - SHORTEST_TO_SPLIT / 4)
        return add(review, STENO_FOUND_RETRY, NULL, span);
    if (length < SHORTEST_TO_SPLIT)
        return add(review, STENO_FOUND_RETRY, NULL,
                   (steno_span){span.start + STENO_MIN(NUDGE, length / 8), span.end});
    return add_halves(review, STENO_FOUND_RETRY, span);
}

/* `gap` lies between segments, or between one and an end of the window. */
static bool check_gap(steno_review *review, steno_span gap)
{
    if (!review->has_vad)
        return true;
    const bool is_whole_window = steno_span_length(gap) == steno_span_length(review->cut.span);
    const int64_t speech = steno_tape_count_speech(review->tape, gap);
    return speech < (is_whole_window ? LEAST_UTTERANCE : LEAST_MISSED_SPEECH) || add_failure(review, gap);
}

/* `rest` follows the last segment. */
static bool check_rest(steno_review *review, steno_span rest, bool was_left_over)
{
    if (!was_left_over || steno_tape_count_speech(review->tape, rest) < LEAST_UTTERANCE)
        return check_gap(review, rest);
    return add(review, STENO_FOUND_REMAINDER, NULL, rest);
}

/* ---- Words without speech -------------------------------------------------------------------------- */

/* How many segments come before the text starts to go round. One that does so within itself is the longest.
 */
static size_t count_before_loop(const steno_decoding *decoding)
{
    const steno_segment *segments = decoding->segments.items;
    size_t longest = 0;
    for (size_t i = 1; i < decoding->segments.count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(segments[earlier].text, segments[i].text) == 0)
                return earlier + 1;
        if (segments[i].token_count > segments[longest].token_count)
            longest = i;
    }
    return longest;
}

static bool is_sparse(const steno_review *review, const steno_segment *segment, steno_span span)
{
    const int64_t speech = steno_tape_count_speech(review->tape, span);
    return review->has_vad && speech >= SPARSE_SEGMENT &&
           (int64_t)segment->token_count * MOST_SPEECH_PER_TOKEN < speech;
}

static bool is_made_of_noise(const steno_review *review, const steno_decoding *decoding)
{
    const steno_span window = review->cut.span;
    const int64_t speech = steno_tape_count_speech(review->tape, window);
    return review->has_vad && (speech < THIN_SPEECH || speech < steno_span_length(window) / 3) &&
           decoding->segments.count > 0 &&
           decoding->segments.items[0].no_speech_prob > DOUBTFUL_NO_SPEECH_PROB;
}

/* ---- The whole window ------------------------------------------------------------------------------ */

/* Of an open cut: leaves to the next window the segments that the cut may have clipped, and gives how many
 * are left. If that would be none, the window is cut again at the best place that its sound offers. */
static size_t hand_over(steno_review *review, const steno_decoding *decoding, size_t count)
{
    const steno_span window = review->cut.span;
    review->end = window.start + (int64_t)decoding->consumed;
    if (review->as_reference)
        return count;
    while (count > 0 && stated_span(review, decoding, count - 1).end > window.end - CUT_EDGE)
        count--;
    const int64_t end = count > 0 ? stated_span(review, decoding, count - 1).end : window.start;
    if (end >= window.start + CUT_EDGE) {
        review->end = end;
        return count;
    }
    review->end = steno_find_break(review->tape, (steno_span){window.end - LAST_RESORT_CUT, window.end});
    return 0;
}

static bool review_segments(steno_review *review, steno_decoding *decoding, size_t count, int64_t *covered)
{
    int64_t spoken = review->cut.span.start;
    for (size_t i = 0; i < count; i++) {
        steno_segment *segment = &decoding->segments.items[i];
        const steno_span stated = stated_span(review, decoding, i);
        const bool is_suspect =
            !review->as_reference && review->may_retry && is_sparse(review, segment, stated);
        if (is_suspect || (!review->as_reference && stated.start == review->cut.span.end))
            continue;
        if (!check_gap(review, (steno_span){*covered, stated.start}))
            return false;
        const steno_span span =
            place(review, segment, review->as_reference ? review->cut.span.start : spoken);
        if (!add(review, STENO_FOUND_SEGMENT, segment, span))
            return false;
        spoken = span.end;
        *covered = stated.end;
    }
    return true;
}

static bool examine(steno_review *review, steno_decoding *decoding)
{
    const steno_span window = review->cut.span;
    const bool repeats = decoding->looped && !review->as_reference;
    /* People do repeat themselves. If nothing more can be tried, text that ends properly is believed. */
    const bool loops = repeats && (review->may_retry || decoding->ran_on);
    size_t count = decoding->segments.count;
    review->end = window.end;
    review->spoils_history = decoding->breaks_history;
    if (is_made_of_noise(review, decoding))
        return add(review, STENO_FOUND_LOSS, NULL, around_speech(review, window));
    if (review->cut.kind == STENO_CUT_OPEN)
        count = hand_over(review, decoding, loops ? 0 : count);
    else if (loops)
        count = review->may_retry ? 0 : count_before_loop(decoding);

    if (repeats && !loops) {
        review->spoils_history = true;
        if (!add(review, STENO_FOUND_REPETITION, NULL, window))
            return false;
    }
    int64_t covered = window.start;
    if (!review_segments(review, decoding, count, &covered))
        return false;
    const steno_span rest = {STENO_MIN(covered, review->end), review->end};
    if (loops)
        return steno_tape_count_speech(review->tape, rest) == 0 || add_failure(review, rest);
    /* With no segment kept, the same window again would never end. */
    const bool was_left_over = covered > window.start
                                   ? window.start + (int64_t)decoding->consumed < review->end
                                   : review->end < window.end;
    return check_rest(review, rest, was_left_over);
}

static bool has_found(const steno_review *review, enum steno_finding_kind kind)
{
    for (size_t i = 0; i < review->findings.count; i++)
        if (review->findings.items[i].kind == kind)
            return true;
    return false;
}

bool steno_review_window(steno_review *review, steno_decoding *decoding)
{
    if (!examine(review, decoding))
        return false;
    if (!review->doubts_times || !has_found(review, STENO_FOUND_SEGMENT) ||
        !has_found(review, STENO_FOUND_RETRY))
        return true;
    /* A model that skipped speech has often moved the rest in time. Filling the gap would then say some words
     * twice and still lose the others. */
    review->findings.count = 0;
    return add_halves(review, STENO_FOUND_REMAINDER, (steno_span){review->cut.span.start, review->end});
}
