/* Tokens and text. The input is a vocabulary, with a line feed after each token; a form feed; and text. The
 * text is encoded, its lines are hot words, and its bytes pick the tokens that a model says. */
#include "fuzz/targets.h"

#include "base/error.h"
#include "models/whisper/shape.h"
#include "models/whisper/words.h"
#include "text/bpe.h"
#include "text/pretokenizer.h"
#include "text/utf8.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SAID = WHISPER_MAX_TOKENS, MOST_PHRASES = 16 };

typedef struct text_case {
    steno_vocabulary vocabulary; /* the input's tokens, and then every byte */
    int given;                   /* how many are the input's */
    steno_string text;           /* valid UTF-8 */
    int32_t said[MOST_SAID];
    size_t said_count;
} text_case;

/* Passes `part` at the start of `*text`. */
static void expect_next(const char **text, const char *part, size_t size)
{
    FUZZ_CHECK(strncmp(*text, part, size) == 0);
    *text += size;
}

static void check_words(const steno_segment *segment)
{
    const char *rest = segment->text;
    fuzz_check_utf8(rest);
    for (const steno_word *word = segment->words; word < segment->words + segment->word_count; word++) {
        expect_next(&rest, word->text, strlen(word->text));
        FUZZ_CHECK(word->start >= 0 && word->start <= word->end);
    }
    FUZZ_CHECK(*rest == '\0');
}

/* ---- Whisper --------------------------------------------------------------------------------------- */

/* The tokens of any text spell that text. */
static steno_status check_bpe(const text_case *it, const char *text, steno_error *error)
{
    steno_bpe *bpe;
    STENO_TRY(steno_bpe_open(&bpe, &it->vocabulary, (int)it->vocabulary.ends.count, error));
    steno_tokens tokens = {0};
    const steno_status status = steno_bpe_encode(bpe, text, &tokens, error);
    for (size_t i = 0; i < tokens.count; i++) {
        const steno_piece piece = steno_vocabulary_piece(&it->vocabulary, tokens.items[i]);
        expect_next(&text, piece.bytes, piece.size);
    }
    FUZZ_CHECK(status == STENO_OK ? *text == '\0' : tokens.count == 0);
    free(tokens.items);
    steno_bpe_close(bpe);
    return status;
}

static void check_whisper_words(const text_case *it)
{
    static const float logprobs[MOST_SAID];
    int starts[MOST_SAID + 1] = {0};
    for (size_t i = 0; i < it->said_count; i++)
        starts[i + 1] = starts[i] + (int)(it->said[i] % 4 == 3 ? 60 : it->said[i] % 4);
    steno_token details[MOST_SAID];
    steno_decoding decoding = {0};
    const steno_segment segment = {
        .start = (double)(it->given % 3),
        .end = 3,
        .text = steno_decoding_spell(&decoding, &it->vocabulary, it->said, it->said_count),
        .tokens = it->said,
        .token_count = it->said_count,
        .token_details = details,
    };
    FUZZ_CHECK(segment.text && STENO_ARRAY_PUSH(&decoding.segments, segment));
    const whisper_timed_tokens tokens = {&it->vocabulary, logprobs, starts, .has_spaces = it->given % 2};
    FUZZ_CHECK(steno_whisper_add_words(&decoding, &tokens, NULL) == STENO_OK);
    check_words(decoding.segments.items);
    steno_decoding_free(&decoding);
}

/* ---- SentencePiece --------------------------------------------------------------------------------- */

/* The text of more tokens only adds to that of fewer, and sentences use them all up. */
static void check_wording(const text_case *it, const steno_pieces *pieces)
{
    steno_timed_token tokens[MOST_SAID];
    int64_t time = 0;
    for (size_t i = 0; i < it->said_count; i++) {
        const int32_t id = it->said[i];
        tokens[i] = (steno_timed_token){id, pieces->of[id].kind, time, time + 1280, 0.5F};
        time += id % 8 == 7 ? 30000 : 1280 * (id % 8);
    }
    steno_wording all = {0}, some = {0};
    FUZZ_CHECK(steno_wording_spell(&all, pieces, tokens, it->said_count));
    FUZZ_CHECK(steno_wording_spell(&some, pieces, tokens, it->said_count / 2));
    FUZZ_CHECK(strncmp(all.segment.text, some.segment.text, strlen(some.segment.text)) == 0);
    check_words(&all.segment);
    const char *rest = all.segment.text;
    for (size_t i = 0; i < all.segment.token_count; i++)
        expect_next(&rest, all.segment.token_details[i].text, strlen(all.segment.token_details[i].text));
    FUZZ_CHECK(*rest == '\0');
    for (size_t at = 0, count; at < it->said_count; at += count) {
        count = steno_first_sentence(pieces, tokens + at, it->said_count - at);
        FUZZ_CHECK(count > 0 && count <= it->said_count - at);
    }
    steno_wording_free(&all);
    steno_wording_free(&some);
}

/* What a phrase takes back is never more than it gave. Cuts the text into its lines. */
static void check_phrases(text_case *it, const steno_pieces *pieces)
{
    const char *lines[MOST_PHRASES];
    size_t count = 0;
    for (char *rest = it->text.items; rest && count < MOST_PHRASES;)
        lines[count++] = strsep(&rest, "\n");
    steno_phrases *phrases = steno_phrases_create(lines, count);
    FUZZ_CHECK(phrases != NULL);
    steno_phrase_match match = {0};
    float bonus = 0;
    for (size_t i = 0; i < it->said_count; i++) {
        bonus += steno_phrases_follow(phrases, &match, &pieces->of[it->said[i]]);
        FUZZ_CHECK(bonus - steno_phrases_advanced(phrases, match) > -0.01F);
    }
    steno_phrases_free(phrases);
}

static void check_pieces(text_case *it)
{
    steno_pieces pieces;
    FUZZ_CHECK(steno_pieces_read(&pieces, &it->vocabulary, it->given));
    check_wording(it, &pieces);
    check_phrases(it, &pieces);
    steno_pieces_free(&pieces);
}

/* ---- The whole ------------------------------------------------------------------------------------- */

static void read_case(text_case *it, steno_cursor tokens, steno_cursor text)
{
    do {
        const steno_cursor token = fuzz_take_until(&tokens, '\n');
        FUZZ_CHECK(steno_vocabulary_add(&it->vocabulary, token.at, token.left));
        it->given++;
    } while (tokens.left > 0);
    for (int byte = 0; byte < 256; byte++)
        FUZZ_CHECK(steno_vocabulary_add(&it->vocabulary, &(uint8_t){(uint8_t)byte}, 1));
    steno_utf8_append_valid(&it->text, (const char *)text.at, text.left);
    fuzz_check_utf8(it->text.items);
    do
        it->said[it->said_count++] = (int32_t)(fuzz_take_byte(&text) % (unsigned)it->given);
    while (text.left > 0 && it->said_count < MOST_SAID);
}

steno_status fuzz_tokenizer(steno_cursor input, steno_error *error)
{
    text_case it = {0};
    const steno_cursor tokens = fuzz_take_until(&input, '\f');
    read_case(&it, tokens, input);
    char *raw = strndup((const char *)input.at, input.left);
    FUZZ_CHECK(raw && steno_pretokenize((const char *)input.at, input.left) <= input.left);
    FUZZ_CHECK(steno_language_find((const char *)input.at, input.left) < STENO_LANGUAGE_COUNT);
    FUZZ_CHECK(check_bpe(&it, it.text.items, error) == STENO_OK);
    const steno_status status = check_bpe(&it, raw, error);
    check_whisper_words(&it);
    check_pieces(&it);
    free(raw);
    steno_string_free(&it.text);
    steno_vocabulary_free(&it.vocabulary);
    return status;
}
