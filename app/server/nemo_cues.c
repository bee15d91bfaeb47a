/* Which words make a cue, where its line breaks and how long it stays, as NeMo-Speech.cpp decides them.
 * steno's own rules differ, and a subtitle file is to come out the same. The cues are written by app/output.
 */
#include "server/nemo_transcript.h"

#include "output/printable.h"
#include "output/records.h"

#include <ctype.h>
#include <string.h>

enum {
    LINE_CHARACTERS = 37,
    CUE_CHARACTERS = 2 * LINE_CHARACTERS,
    SHORTEST_CUE_MS = 834,
    LONGEST_CUE_MS = 7000,
    PAUSE_MS = 800,
    WORDS_PER_MINUTE = 180,
};

typedef struct word_run {
    const nemo_word *first, *end;
} word_run;

static bool ends_with_one_of(const char *text, const char *const *endings)
{
    for (; *endings; endings++)
        if (steno_ends_with(text, *endings))
            return true;
    return false;
}

static bool is_title(const char *text)
{
    static const char titles[] =
        " capt. cmdr. col. dr. gen. gov. lt. mr. mrs. ms. prof. rep. rev. sen. sgt. ";
    char word[sizeof " capt. "];
    if (snprintf(word, sizeof word, " %s ", text + (*text == ' ')) >= (int)sizeof word)
        return false;
    for (char *at = word; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return strstr(titles, word) != NULL;
}

static bool ends_sentence(const nemo_word *word)
{
    static const char *const marks[] = {".", "!", "?", "…", "。", "！", "？", NULL};
    return ends_with_one_of(word->text, marks) && !is_title(word->text);
}

static bool ends_clause(const nemo_word *word)
{
    static const char *const marks[] = {",", ";", ":", "—", "–", "，", "；", "：", NULL};
    return ends_with_one_of(word->text, marks);
}

static int characters_in(word_run run)
{
    int count = -(*run.first->text == ' ');
    for (const nemo_word *word = run.first; word < run.end; word++)
        for (const char *at = word->text; *at; count++)
            output_next_character(&at);
    return count;
}

/* ---- Cues ------------------------------------------------------------------------------------------ */

/* How long a cue may stay if `next` is the first word after it. */
static int64_t latest_end(word_run all, const nemo_word *next, int64_t audio_end)
{
    return next < all.end ? next->start : STENO_MAX(next[-1].end, audio_end);
}

static word_run first_cue(word_run rest, int64_t audio_end)
{
    const nemo_word *first = rest.first, *after_clause = NULL;
    for (const nemo_word *word = first; word < rest.end; word++) {
        if (word > first && word->start - word[-1].end > PAUSE_MS)
            return (word_run){first, word};
        if (word > first && (word->end - first->start > LONGEST_CUE_MS ||
                             characters_in((word_run){first, word + 1}) > CUE_CHARACTERS))
            return (word_run){first, after_clause ? after_clause : word};
        if (ends_sentence(word) && latest_end(rest, word + 1, audio_end) - first->start >= SHORTEST_CUE_MS)
            return (word_run){first, word + 1};
        after_clause = ends_clause(word) ? word + 1 : after_clause;
    }
    return rest;
}

static int64_t end_of(word_run cue, int64_t latest)
{
    const int64_t start = cue.first->start;
    const int64_t to_read = STENO_DIVIDE_UP((int64_t)(cue.end - cue.first) * 60000, WORDS_PER_MINUTE);
    const int64_t wanted = STENO_MAX(cue.end[-1].end, start + STENO_MAX(to_read, SHORTEST_CUE_MS));
    return STENO_MAX(STENO_MIN(wanted, STENO_MIN(latest, start + LONGEST_CUE_MS)), start + 1);
}

/* ---- Lines ----------------------------------------------------------------------------------------- */

/* Of a break before `word`. Overlong lines count most, then a break without a mark, then unequal lines. */
static int64_t cost_of_break(word_run cue, const nemo_word *word)
{
    const int64_t upper = characters_in((word_run){cue.first, word}),
                  lower = characters_in((word_run){word, cue.end});
    const int64_t excess = STENO_MAX(upper - LINE_CHARACTERS, 0) + STENO_MAX(lower - LINE_CHARACTERS, 0);
    const bool is_unmarked = !ends_sentence(word - 1) && !ends_clause(word - 1);
    return (2 * excess + is_unmarked) * (CUE_CHARACTERS + 1) + STENO_MAX(upper - lower, lower - upper);
}

/* The first word of the second line, or NULL. */
static const nemo_word *find_break(word_run cue)
{
    const nemo_word *best = NULL;
    if (characters_in(cue) > LINE_CHARACTERS)
        for (const nemo_word *word = cue.first + 1; word < cue.end; word++)
            if (!best || cost_of_break(cue, word) < cost_of_break(cue, best))
                best = word;
    return best;
}

static void append_lines(steno_string *text, word_run cue)
{
    const nemo_word *second_line = find_break(cue);
    for (const nemo_word *word = cue.first; word < cue.end; word++) {
        const bool starts_line = word == cue.first || word == second_line;
        steno_string_format(text, "%s", word == second_line ? "\n" : "");
        output_append_printable(text, word->text + (starts_line && *word->text == ' '));
    }
}

void nemo_append_subtitles(steno_string *out, const nemo_transcript *transcript, output_format format)
{
    const output_options options = {.format = format};
    output_append_header(out, &options);
    if (transcript->words.count == 0)
        return;
    const int64_t audio_end = (int64_t)((float)transcript->duration * 1000);
    word_run rest = {transcript->words.items, transcript->words.items + transcript->words.count};
    for (size_t number = 1; rest.first < rest.end; number++) {
        const word_run cue = first_cue(rest, audio_end);
        output_record record = {.start = cue.first->start,
                                .end = end_of(cue, latest_end(rest, cue.end, audio_end))};
        append_lines(&record.text, cue);
        if (record.text.failed)
            out->failed = true;
        else
            output_append_record(out, &options, &record, number);
        steno_string_free(&record.text);
        rest.first = cue.end;
    }
}
