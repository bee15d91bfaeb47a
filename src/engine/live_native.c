/* Live text from a model that streams natively. Its tokens are final, so each is a delta; an endpoint only
 * publishes them as a segment, and leaves the model's state alone.
 *
 * These models sometimes give no tokens for clear speech, and then may go on so. Such speech is decoded as a
 * window, from a fresh state, and the stream starts afresh after it. */
#include "base/error.h"
#include "engine/feeder.h"
#include "engine/live.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_TOKENS = 1024 };

/* Twice a passage and its margin, as the tape drops audio only by halves; and some writes. */
#define USUAL_TAPE STENO_SAMPLES(70)
/* A token may come this long after its sound. */
#define TOKEN_LAG STENO_SAMPLES(0.4)
/* A passage that does not end in a mark waits this much longer for one. */
#define GRACE STENO_SAMPLES(0.8)
/* So much speech without a token has been missed; after that much, the model is not waited for. */
#define MISSED_SPEECH STENO_SAMPLES(1.5)
#define DEAFNESS STENO_SAMPLES(4)

typedef struct live_native {
    steno_live head;
    steno_feeder feeder;
    STENO_ARRAY(steno_timed_token) tokens; /* of the open segment */
    size_t text_size, word_count;          /* that they spell */
    bool has_words;                        /* the passage has */
    bool has_new_text;                     /* since the last partial */
    int64_t covered;                       /* speech before it has had its words */
} live_native;

static steno_status open_native(steno_live *head, steno_error *error)
{
    live_native *live = (live_native *)head;
    steno_recording *recording = head->recording;
    const steno_style *style = &recording->settings.style;
    if (style->beam_size > 1 || style->alternatives > 0)
        STENO_TRY(steno_timeline_warn(&recording->timeline, NULL, NULL, STENO_WITHOUT_EFFECT, error,
                                      "%s streams greedily, so live text has no beams and no alternatives",
                                      recording->model->info.name));
    if (!STENO_ARRAY_RESERVE(&live->tokens, USUAL_TOKENS) ||
        !STENO_ARRAY_RESERVE(&recording->tape.samples, USUAL_TAPE) ||
        !STENO_ARRAY_RESERVE(&recording->tape.chunks, USUAL_TAPE / STENO_CHUNK))
        return STENO_FAIL_MEMORY(error);
    STENO_TRY(steno_timeline_reserve(&recording->timeline, error));
    head->look_back = STENO_FEEDER_REPLAY;
    return steno_feeder_open(&live->feeder, recording, error);
}

static void close_native(steno_live *head)
{
    live_native *live = (live_native *)head;
    steno_feeder_close(&live->feeder);
    free(live->tokens.items);
}

/* ---- The open segment ------------------------------------------------------------------------------ */

/* NULL if memory ran out. */
static const steno_segment *spell(const live_native *live)
{
    return live->feeder.streaming->spell(live->feeder.ticket.job, live->tokens.items, live->tokens.count);
}

/* As it would be with one more token. */
static const steno_segment *spell_with(live_native *live, steno_timed_token token)
{
    if (!STENO_ARRAY_PUSH(&live->tokens, token))
        return NULL;
    const steno_segment *segment = spell(live);
    live->tokens.count--;
    return segment;
}

static bool is_mark(const steno_timed_token *token)
{
    return token->kind != STENO_TOKEN_TEXT && token->kind != STENO_TOKEN_SPACE;
}

/* If memory runs out, that will be noticed when the token is added. */
static bool starts_word(live_native *live, const steno_timed_token *token)
{
    if (token->kind != STENO_TOKEN_TEXT)
        return token->kind == STENO_TOKEN_SPACE;
    const steno_segment *longer = spell_with(live, *token);
    return longer && longer->word_count > live->word_count;
}

static steno_status add_text(live_native *live, steno_event_type type, const char *text, steno_error *error)
{
    const steno_entry entry = {
        .type = type, .time = live->tokens.items[live->tokens.count - 1].start, .text = text};
    return steno_timeline_add(&live->head.recording->timeline, NULL, entry, error);
}

static steno_status append(live_native *live, steno_timed_token token, steno_error *error)
{
    const steno_segment *segment = STENO_ARRAY_PUSH(&live->tokens, token) ? spell(live) : NULL;
    if (!segment)
        return STENO_FAIL_MEMORY(error);
    const char *delta = segment->text + live->text_size;
    live->text_size += strlen(delta);
    live->word_count = segment->word_count;
    live->has_new_text = live->has_new_text || *delta;
    return *delta ? add_text(live, STENO_EVENT_DELTA, delta, error) : STENO_OK;
}

static steno_status show_partial(live_native *live, steno_error *error)
{
    if (!live->has_new_text)
        return STENO_OK;
    live->has_new_text = false;
    const steno_segment *segment = spell(live);
    return segment ? add_text(live, STENO_EVENT_PARTIAL, segment->text, error) : STENO_FAIL_MEMORY(error);
}

static steno_status publish(live_native *live, steno_error *error)
{
    const steno_segment *segment = spell(live);
    const bool has_text = live->text_size > 0;
    live->tokens.count = live->text_size = live->word_count = 0;
    live->has_new_text = false;
    if (!segment)
        return STENO_FAIL_MEMORY(error);
    return has_text ? steno_timeline_add_segment(&live->head.recording->timeline, NULL, segment, error)
                    : STENO_OK;
}

/* ---- Speech without words -------------------------------------------------------------------------- */

/* The passage's speech since its last word, as far as `end` and the walk; with its lead-in. */
static steno_span uncovered(const live_native *live, int64_t end)
{
    const steno_endpointer *endpointer = &live->head.endpointer;
    const int64_t start = STENO_MAX(live->covered, endpointer->speech.start - STENO_LEAD_IN);
    end = STENO_MIN(end, STENO_MIN(endpointer->speech.end + STENO_LEAD_OUT, endpointer->position));
    return (steno_span){start, STENO_MAX(start, end)};
}

static bool has_missed(const live_native *live, int64_t end, int64_t speech)
{
    const steno_recording *recording = live->head.recording;
    const steno_span span =
        uncovered(live, STENO_MIN(end, live->head.endpointer.position / STENO_CHUNK * STENO_CHUNK));
    return recording->settings.has_vad && live->head.endpointer.in_passage &&
           steno_tape_count_speech(&recording->tape, span) >= speech;
}

/* The window takes its place on the timeline, and so holds back the deltas that follow it. */
static steno_status rescue(live_native *live, int64_t end, steno_error *error)
{
    steno_recording *recording = live->head.recording;
    const steno_span span = uncovered(live, end);
    STENO_TRY(publish(live, error));
    live->covered = end;
    if (!recording->settings.style.fallback)
        return steno_recording_warn_of_loss(recording, NULL, span, error);
    return steno_recording_decode(recording, steno_live_cut(&live->head, span), error);
}

/* Speech goes on at `end`, so the rescue stops at a break shortly before it. */
static steno_status rescue_until_break(live_native *live, int64_t end, steno_error *error)
{
    end = uncovered(live, end).end;
    return rescue(live,
                  steno_find_break(&live->head.recording->tape, (steno_span){end - MISSED_SPEECH / 2, end}),
                  error);
}

/* ---- The walk -------------------------------------------------------------------------------------- */

static steno_status take_token(live_native *live, steno_error *error)
{
    steno_live *head = &live->head;
    const steno_timed_token token = live->feeder.tokens.items[live->feeder.taken++];
    /* Its segment has gone, and it must not open the next. */
    if (is_mark(&token) && live->text_size == 0)
        return STENO_OK;
    if (has_missed(live, token.start - TOKEN_LAG, MISSED_SPEECH) && starts_word(live, &token))
        STENO_TRY(rescue_until_break(live, token.start, error));
    if (token.kind == STENO_TOKEN_TEXT) {
        const int64_t sound = head->endpointer.in_passage ? token.start - TOKEN_LAG : token.start;
        if (!steno_endpointer_passage_is_over(&head->endpointer))
            STENO_TRY(steno_live_note_speech(head, (steno_span){sound, sound}, error));
        live->covered = token.end;
        live->has_words = true;
    }
    return append(live, token, error);
}

static steno_status take_tokens(live_native *live, int64_t end, steno_error *error)
{
    while (steno_feeder_peek(&live->feeder, end))
        STENO_TRY(take_token(live, error));
    return STENO_OK;
}

static steno_status approach(steno_live *head, int64_t end, steno_error *error)
{
    live_native *live = (live_native *)head;
    if (has_missed(live, end, DEAFNESS)) {
        STENO_TRY(rescue_until_break(live, end, error));
        steno_feeder_restart(&live->feeder, live->covered);
    }
    return steno_feeder_reaches(&live->feeder, end) ? take_tokens(live, end, error) : STENO_AGAIN;
}

static steno_status settle(steno_live *head, steno_error *error)
{
    live_native *live = (live_native *)head;
    if (live->feeder.state != STENO_FEEDER_SLEEPS)
        return STENO_AGAIN;
    STENO_TRY(take_tokens(live, INT64_MAX, error));
    for (size_t i = 0; i < live->tokens.count; i++)
        live->tokens.items[i].end = STENO_MIN(live->tokens.items[i].end, head->endpointer.position);
    return STENO_OK;
}

/* Whether the segment has its closing mark, and its language if the model is to name that. */
static bool is_complete(const live_native *live)
{
    const steno_recording *recording = live->head.recording;
    if (live->tokens.count == 0)
        return false;
    const steno_timed_token *last = &live->tokens.items[live->tokens.count - 1];
    const bool awaits_tag = recording->model->network->language_sense == STENO_LANGUAGE_TAGGED &&
                            recording->settings.language == STENO_DETECT_LANGUAGE;
    return is_mark(last) && !(awaits_tag && last->kind == STENO_TOKEN_PUNCTUATION);
}

/* Whether speech has started again, or has never stopped, before `end`. */
static bool has_resumed(const live_native *live, int64_t end)
{
    const steno_span since = {live->head.endpointer.position - 1, end / STENO_CHUNK * STENO_CHUNK};
    return steno_endpointer_silence(&live->head.endpointer) == 0 ||
           steno_tape_count_speech(&live->head.recording->tape, since) > 0;
}

/* What comes within the grace belongs to the passage, up to the first word of the next. */
static steno_status take_late_tokens(live_native *live, steno_error *error)
{
    const int64_t deadline = live->head.endpointer.position + GRACE;
    while (!is_complete(live)) {
        const steno_timed_token *token = steno_feeder_peek(&live->feeder, deadline);
        if (!token)
            return live->feeder.state == STENO_FEEDER_SLEEPS || live->feeder.decoded >= deadline
                       ? STENO_OK
                       : STENO_AGAIN;
        if (has_resumed(live, token->start) && starts_word(live, token))
            break;
        STENO_TRY(take_token(live, error));
    }
    return STENO_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the method's type */
static steno_status end_passage(steno_live *head, int64_t *end, steno_error *error)
{
    live_native *live = (live_native *)head;
    STENO_TRY(take_late_tokens(live, error));
    const bool has_failed = has_missed(live, *end, live->has_words ? MISSED_SPEECH : STENO_LEAST_SPEECH);
    live->has_words = false;
    if (!has_failed)
        return publish(live, error);
    steno_feeder_restart(&live->feeder, *end);
    return rescue(live, *end, error);
}

static void restart(steno_live *head)
{
    live_native *live = (live_native *)head;
    live->covered = head->endpointer.position;
    live->tokens.count = 0;
    steno_feeder_restart(&live->feeder, head->endpointer.position);
}

static steno_status collect(steno_live *head, steno_error *error)
{
    return steno_feeder_collect(&((live_native *)head)->feeder, error);
}

static steno_status submit(steno_live *head, steno_error *error)
{
    live_native *live = (live_native *)head;
    STENO_TRY(show_partial(live, error));
    return steno_feeder_submit(&live->feeder);
}

const steno_live_method steno_live_native = {
    .size = sizeof(live_native),
    .open = open_native,
    .close = close_native,
    .collect = collect,
    .approach = approach,
    .settle = settle,
    .end_passage = end_passage,
    .restart = restart,
    .submit = submit,
};
