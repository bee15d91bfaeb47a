#include "server/realtime/turn.h"

#include "output/values.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

void turn_clear(session_turn *turn)
{
    steno_string_free(&turn->text);
    json_decref(turn->words);
    json_decref(turn->logprobs);
    *turn = (session_turn){0};
}

const char *turn_text(const session_turn *turn)
{
    return turn->text.items ? turn->text.items : "";
}

static const char *after_spaces(const char *text)
{
    return text + strspn(text, " ");
}

const char *turn_add_delta(session_turn *turn, const char *delta)
{
    delta = turn->text.count == 0 ? after_spaces(delta) : delta;
    steno_string_append(&turn->text, delta, strlen(delta));
    return delta;
}

static void add_words(session_turn *turn, const steno_segment *segment)
{
    for (size_t i = 0; i < segment->word_count; i++) {
        const steno_word *word = &segment->words[i];
        const char *text = after_spaces(word->text);
        if (*text)
            turn->words = steno_json_with_item(
                turn->words, json_pack("{ss so so so}", "word", text, "start", value_time(word->start), "end",
                                       value_time(word->end), "confidence", value_score(word->probability)));
    }
}

static void add_logprobs(session_turn *turn, const steno_segment *segment)
{
    for (size_t i = 0; segment->token_details && i < segment->token_count; i++) {
        const steno_token *token = &segment->token_details[i];
        json_t *bytes = json_array();
        for (const char *at = token->text; *at; at++)
            bytes = steno_json_with_item(bytes, json_integer((unsigned char)*at));
        turn->logprobs = steno_json_with_item(
            turn->logprobs, json_pack("{ss so so}", "token", token->text, "bytes", bytes, "logprob",
                                      value_score(logf(fmaxf(token->probability, FLT_MIN)))));
    }
}

bool turn_add_segment(session_turn *turn, const steno_segment *segment, bool with_words, bool with_logprobs)
{
    if (!turn->words) {
        turn->start = segment->start;
        turn->words = json_array();
        turn->logprobs = json_array();
    }
    turn->end = segment->end;
    turn->settled_size = turn->text.count;
    if (segment->language)
        snprintf(turn->language, sizeof turn->language, "%s", segment->language);
    if (with_words)
        add_words(turn, segment);
    if (with_logprobs)
        add_logprobs(turn, segment);
    return turn->words && turn->logprobs;
}

json_t *turn_with_partial(const session_turn *turn, const char *partial)
{
    return json_pack("s%+", turn_text(turn), turn->settled_size,
                     turn->settled_size == 0 ? after_spaces(partial) : partial);
}
