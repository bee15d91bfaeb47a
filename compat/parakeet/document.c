#include "document.h"

#include "output/printable.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FRAME_SECONDS 0.08
#define FRAME_MEMBER "\"frame_sec\":0.080000"

enum { TIME_DIGITS = 3, CONFIDENCE_DIGITS = 4, SCORE_DIGITS = 6, LINE_DIGITS = 2 };

void parakeet_document_init(parakeet_document *document, const parakeet_request *request,
                            const steno_model *model)
{
    *document =
        (parakeet_document){.request = *request, .heads = steno_heads_of(model), .hypothesis_count = 1};
}

void parakeet_document_free(parakeet_document *document)
{
    steno_string_free(&document->text);
    steno_string_free(&document->words);
    steno_string_free(&document->tokens);
    steno_string_free(&document->word_lines);
    free(document->events.items);
    for (size_t i = 0; i < STENO_COUNT(document->hypotheses); i++) {
        steno_string_free(&document->hypotheses[i].text);
        steno_string_free(&document->hypotheses[i].tokens);
    }
}

/* ---- Values ---------------------------------------------------------------------------------------- */

/* Not by "%f": the program that has loaded the library may have chosen a decimal comma. */
static void append_number(steno_string *out, const char *before, double value, int digits)
{
    const long long unit = llround(pow(10, digits));
    const long long units = isfinite(value) ? llround(fabs(value) * (double)unit) : 0;
    steno_string_format(out, "%s%s%lld.%0*lld", before, value < 0 && units > 0 ? "-" : "", units / unit,
                        digits, units % unit);
}

static int frames_in(double seconds)
{
    return (int)lround(seconds / FRAME_SECONDS);
}

/* NeMo's measure, which is 0 for a guess among all the classes. */
static double confidence(const parakeet_document *document, float probability)
{
    const double classes = document->heads.classes;
    return fmax((classes * probability - 1) / (classes - 1), 0);
}

static const char *without_space(const char *text)
{
    return text + (*text == ' ');
}

/* Opens an object in a list of them. */
static void open_item(steno_string *list)
{
    steno_string_format(list, "%s{", list->count > 0 ? "," : "");
}

/* ---- Adding ---------------------------------------------------------------------------------------- */

static void add_text(parakeet_document *document, const char *text)
{
    steno_string_format(&document->text, "%s", document->has_begun ? text : without_space(text));
    document->has_begun = document->has_begun || *text;
}

static void add_word(parakeet_document *document, const steno_word *word)
{
    const double certainty = confidence(document, word->probability);
    steno_string *list = &document->words, *lines = &document->word_lines;
    open_item(list);
    steno_string_format(list, "\"w\":");
    output_append_json_string(list, without_space(word->text));
    append_number(list, ",\"start\":", word->start, TIME_DIGITS);
    append_number(list, ",\"end\":", word->end, TIME_DIGITS);
    append_number(list, ",\"conf\":", certainty, CONFIDENCE_DIGITS);
    steno_string_format(list, "}");

    append_number(lines, "", word->start, LINE_DIGITS);
    append_number(lines, "-", word->end, LINE_DIGITS);
    steno_string_format(lines, "  %s", without_space(word->text));
    append_number(lines, "  (", certainty, LINE_DIGITS);
    steno_string_format(lines, ")\n");
}

static void add_token(parakeet_document *document, const steno_token *token)
{
    steno_string *list = &document->tokens;
    open_item(list);
    steno_string_format(list, "\"id\":%d", (int)token->id);
    append_number(list, ",\"t\":", token->start, TIME_DIGITS);
    append_number(list, ",\"conf\":", confidence(document, token->probability), CONFIDENCE_DIGITS);
    steno_string_format(list, "}");
}

static void extend_hypothesis(parakeet_hypothesis *hypothesis, const steno_alternative *alternative)
{
    steno_string *list = &hypothesis->tokens;
    steno_string_format(&hypothesis->text, "%s",
                        hypothesis->text.count > 0 ? alternative->text : without_space(alternative->text));
    hypothesis->score += alternative->logprob;
    hypothesis->token_count += alternative->token_count;
    for (size_t i = 0; i < alternative->token_count; i++) {
        const steno_token *token = &alternative->token_details[i];
        open_item(list);
        steno_string_format(list, "\"id\":%d,\"frame\":%d", (int)token->id, frames_in(token->start));
        append_number(list, ",\"t\":", token->start, TIME_DIGITS);
        steno_string_format(list, ",\"duration_frames\":%d", frames_in(token->end - token->start));
        append_number(list, ",\"duration\":", token->end - token->start, TIME_DIGITS);
        steno_string_format(list, "}");
    }
}

/* Alternatives are of one window. The nth hypothesis joins the nth of each, or its last. */
static void add_alternatives(parakeet_document *document, const steno_segment *segment)
{
    document->hypothesis_count = STENO_MAX(document->hypothesis_count, segment->alternative_count);
    for (size_t i = 0; i < (size_t)document->request.beam_size; i++)
        extend_hypothesis(&document->hypotheses[i],
                          &segment->alternatives[STENO_MIN(i, segment->alternative_count - 1)]);
}

static void add_segment(parakeet_document *document, const steno_segment *segment)
{
    const parakeet_mode mode = document->request.mode;
    if (mode != PARAKEET_STREAM)
        add_text(document, segment->text);
    for (size_t i = 0; mode != PARAKEET_TEXT && i < segment->word_count; i++)
        add_word(document, &segment->words[i]);
    for (size_t i = 0; mode == PARAKEET_TRANSCRIPT && i < segment->token_count; i++)
        add_token(document, &segment->token_details[i]);
    if (segment->alternative_count > 0)
        add_alternatives(document, segment);
}

void parakeet_document_add(parakeet_document *document, const steno_event *event)
{
    if (event->type == STENO_EVENT_SEGMENT)
        add_segment(document, event->segment);
    if (event->type == STENO_EVENT_DELTA)
        add_text(document, event->text);
    if (event->cause == STENO_ENDPOINT_PAUSE && document->heads.end_of_utterance >= 0) {
        const int frame = frames_in(event->time);
        const parakeet_stream_event end = {.token = document->heads.end_of_utterance,
                                           .encoder_frame = frame,
                                           .time_sec = (float)(frame * FRAME_SECONDS)};
        document->text.failed = !STENO_ARRAY_PUSH(&document->events, end) || document->text.failed;
    }
}

/* ---- Taking ---------------------------------------------------------------------------------------- */

static void take(steno_string *out, const char *before, steno_string *part)
{
    steno_string_format(out, "%s", before);
    steno_string_append(out, part->count > 0 ? part->items : "", part->count);
    out->failed = out->failed || part->failed;
    part->count = 0;
}

static void take_quoted(steno_string *out, const char *before, steno_string *text)
{
    steno_string_format(out, "%s", before);
    output_append_json_string(out, text->count > 0 ? text->items : "");
    out->failed = out->failed || text->failed;
    text->count = 0;
}

static void take_transcript(steno_string *out, parakeet_document *document)
{
    take_quoted(out, "{\"text\":", &document->text);
    take(out, "," FRAME_MEMBER ",\"words\":[", &document->words);
    take(out, "],\"tokens\":[", &document->tokens);
    steno_string_format(out, "]}");
}

static double normalised_score(const parakeet_hypothesis *hypothesis)
{
    return hypothesis->score / (double)(hypothesis->token_count + 1);
}

/* Moves the best of those from `place` on to it. */
static parakeet_hypothesis *select_hypothesis(parakeet_document *document, size_t place)
{
    parakeet_hypothesis *best = &document->hypotheses[place];
    for (parakeet_hypothesis *it = best + 1; it < document->hypotheses + document->hypothesis_count; it++) {
        if (document->request.normalises_scores ? normalised_score(it) > normalised_score(best)
                                                : it->score > best->score) {
            const parakeet_hypothesis worse = *best;
            *best = *it;
            *it = worse;
        }
    }
    return best;
}

static void take_hypotheses(steno_string *out, parakeet_document *document)
{
    const parakeet_request *request = &document->request;
    steno_string_format(out, "{\"beam_size\":%d,\"score_norm\":%s," FRAME_MEMBER ",\"hypotheses\":[",
                        request->beam_size, request->normalises_scores ? "true" : "false");
    for (size_t place = 0; place < STENO_MIN(document->hypothesis_count, (size_t)request->nbest); place++) {
        parakeet_hypothesis *hypothesis = select_hypothesis(document, place);
        take_quoted(out, place > 0 ? ",{\"text\":" : "{\"text\":", &hypothesis->text);
        append_number(out, ",\"score\":", hypothesis->score, SCORE_DIGITS);
        append_number(out, ",\"normalized_score\":", normalised_score(hypothesis), SCORE_DIGITS);
        take(out, ",\"tokens\":[", &hypothesis->tokens);
        steno_string_format(out, "]}");
    }
    steno_string_format(out, "]}");
}

static void take_news(steno_string *out, parakeet_document *document)
{
    take_quoted(out, "{\"text\":", &document->text);
    steno_string_format(out, ",\"eou\":%d,\"eob\":0," FRAME_MEMBER ",\"events\":[",
                        document->events.count > 0);
    for (size_t i = 0; i < document->events.count; i++) {
        const int frame = document->events.items[i].encoder_frame;
        steno_string_format(out, "%s{\"type\":\"eou\",\"frame\":%d", i > 0 ? "," : "", frame);
        append_number(out, ",\"t\":", frame * FRAME_SECONDS, TIME_DIGITS);
        steno_string_format(out, "}");
    }
    take(out, "],\"words\":[", &document->words);
    steno_string_format(out, "]}");
    document->events.count = document->word_lines.count = 0;
}

void parakeet_document_take_text(steno_string *out, parakeet_document *document)
{
    take(out, "", &document->text);
}

void parakeet_document_take(steno_string *out, parakeet_document *document)
{
    switch (document->request.mode) {
    case PARAKEET_TEXT:
        parakeet_document_take_text(out, document);
        break;
    case PARAKEET_WORD_LINES:
        take(out, "", &document->word_lines);
        break;
    case PARAKEET_TRANSCRIPT:
        take_transcript(out, document);
        break;
    case PARAKEET_NBEST:
        take_hypotheses(out, document);
        break;
    case PARAKEET_STREAM:
        take_news(out, document);
        break;
    }
}
