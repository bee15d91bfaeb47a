#include "engine/parts.h"

#include <string.h>

static bool starts_word(const steno_segment *segment, size_t byte)
{
    size_t start = 0;
    for (size_t i = 0; i < segment->word_count && start < byte; i++)
        start += strlen(segment->words[i].text);
    return start == byte;
}

static steno_place find_end(const steno_segment *segment, steno_place from, steno_length_limit limit)
{
    steno_place at = from, best = from;
    int characters = 0;
    for (bool is_blank = true; at.token < segment->token_count; at.token++) {
        const char *text = segment->token_details[at.token].text;
        const bool may_end = *text && !is_blank && (limit.within_words || starts_word(segment, at.byte));
        if (may_end && characters > limit.characters)
            break;
        if (may_end)
            best = at;
        for (; *text; text++, at.byte++) {
            characters += ((unsigned char)*text & 0xC0) != 0x80;
            is_blank = is_blank && *text == ' ';
        }
    }
    return characters > limit.characters && best.token > from.token ? best : at;
}

static double time_within(const steno_word *word, const steno_segment *segment, steno_place place)
{
    return STENO_CLAMP(segment->token_details[place.token].start, word->start, word->end);
}

/* A word that a part's end cuts through gives each side its share. */
static bool take_words(steno_segment *part, const steno_segment *segment, steno_place from, steno_place to,
                       steno_arena *arena)
{
    steno_word *words = steno_arena_alloc(arena, segment->word_count, sizeof *words);
    part->words = words;
    part->word_count = 0;
    for (size_t i = 0, start = 0, end; words && i < segment->word_count; i++, start = end) {
        const steno_word *word = &segment->words[i];
        end = start + strlen(word->text);
        const size_t first = STENO_MAX(start, from.byte), last = STENO_MIN(end, to.byte);
        if (first >= last)
            continue;
        const steno_word share = {
            .text = steno_arena_copy(arena, segment->text + first, last - first),
            .start = first > start ? time_within(word, segment, from) : word->start,
            .end = last < end ? time_within(word, segment, to) : word->end,
            .probability = word->probability,
        };
        if (!share.text)
            return false;
        part->start = part->word_count == 0 ? share.start : part->start;
        part->end = share.end;
        words[part->word_count++] = share;
    }
    return words != NULL;
}

bool steno_segment_take_part(steno_segment *part, const steno_segment *segment, steno_place *from,
                             steno_length_limit limit, steno_arena *arena)
{
    const bool may_split = limit.characters > 0 && segment->token_details && segment->word_count > 0;
    const steno_place start = *from;
    *from = may_split ? find_end(segment, start, limit) : (steno_place){.token = segment->token_count};
    *part = *segment;
    if (start.token == 0 && from->token == segment->token_count)
        return true;
    part->text = steno_arena_copy(arena, segment->text + start.byte, from->byte - start.byte);
    part->tokens += start.token;
    part->token_details += start.token;
    part->token_count = from->token - start.token;
    part->opening = start.token == 0 ? segment->opening : NULL;
    part->closing = from->token == segment->token_count ? segment->closing : NULL;
    return part->text && take_words(part, segment, start, *from, arena);
}
