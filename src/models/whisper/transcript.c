#include "models/whisper/transcript.h"

#include "base/error.h"
#include "models/whisper/warping.h"
#include "models/whisper/words.h"

#include <math.h>
#include <string.h>

#define BLANKS " \t\n\v\f\r"
#define HOTTEST_CONTEXT 0.5F /* text drawn at a higher temperature would lead the next window astray */

static steno_token describe_token(const whisper_job *job, int place)
{
    const whisper_beam *beam = &job->kept.beam;
    const int32_t id = beam->tokens[place], zero = job->shape->special.first_timestamp;
    const double time = id >= zero ? (id - zero) * WHISPER_SECONDS_PER_POSITION : NAN;
    return (steno_token){"", time, time, expf(beam->token_logprobs[place]), id};
}

static bool spell_tokens(steno_decoding *decoding, const steno_vocabulary *vocabulary, const int32_t *ids,
                         steno_token *details, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        while (end < count && steno_whisper_continues_character(steno_vocabulary_piece(vocabulary, ids[end])))
            end++;
        details[first].text = steno_decoding_spell(decoding, vocabulary, ids + first, end - first);
        if (!details[first].text)
            return false;
    }
    return true;
}

static steno_status add_segment(steno_decoding *decoding, const whisper_job *job, whisper_slice slice,
                                steno_error *error)
{
    const whisper_special_tokens *special = &job->shape->special;
    const size_t most = (size_t)(slice.end - slice.first);
    int32_t *ids = steno_arena_alloc(&decoding->arena, most, sizeof *ids);
    steno_token *details = steno_arena_alloc(&decoding->arena, most + 2, sizeof *details);
    if (!ids || !details)
        return STENO_FAIL_MEMORY(error);
    steno_segment segment = {
        .start = slice.start_time,
        .end = slice.end_time,
        .language = steno_language_codes[job->language],
        .tokens = ids,
        .avg_logprob = job->kept.avg_logprob,
        .no_speech_prob = job->no_speech_prob,
        .token_details = details,
        .temperature = job->kept.temperature,
        .compression_ratio = job->kept.compression_ratio,
    };
    for (int i = slice.first; i < slice.end; i++) {
        const steno_token token = describe_token(job, i);
        if (token.id < special->end_of_text) {
            ids[segment.token_count] = token.id;
            details[segment.token_count++] = token;
        } else if (token.id >= special->first_timestamp) {
            steno_token *timestamp = &details[most + (segment.token_count > 0)];
            *timestamp = token;
            *(segment.token_count > 0 ? &segment.closing : &segment.opening) = timestamp;
        }
    }
    segment.text = steno_decoding_spell(decoding, job->vocabulary, ids, segment.token_count);
    const bool is_spelled =
        segment.text && spell_tokens(decoding, job->vocabulary, ids, details, segment.token_count);
    return is_spelled && STENO_ARRAY_PUSH(&decoding->segments, segment) ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static steno_status add_words(steno_decoding *decoding, whisper_job *job, steno_error *error)
{
    /* A row attends to the token that it predicts, so the rows run from the one before the text. */
    const int count = job->slices.text_count + 1;
    const whisper_attention attention = {job->scores, job->shape->alignment_head_count, job->aligned_rows,
                                         steno_whisper_job_positions(job)};
    int starts[WHISPER_MAX_TOKENS + 1];
    STENO_TRY(steno_whisper_warp(attention, job->aligned_rows - 1 - count, count, starts, error));
    const whisper_timed_tokens tokens = {
        .vocabulary = job->vocabulary,
        .logprobs = job->slices.text_logprobs,
        .starts = starts,
        .has_spaces =
            job->style.translate || steno_whisper_language_has_spaces(steno_language_codes[job->language]),
        .previous_word_end = job->previous_word_end,
    };
    return steno_whisper_add_words(decoding, &tokens, error);
}

static double last_word_end(const steno_decoding *decoding)
{
    for (size_t i = decoding->segments.count; i-- > 0;) {
        const steno_segment *segment = &decoding->segments.items[i];
        if (segment->word_count > 0)
            return segment->words[segment->word_count - 1].end;
    }
    return 0;
}

static size_t count_consumed(const steno_decoding *decoding, const whisper_job *job)
{
    const whisper_slices *slices = &job->slices;
    double seconds = slices->is_cut_short ? slices->items[slices->count - 1].end_time : 0;
    /* Elsewhere, asking for word times must not change the words. */
    if (job->style.as_reference && !slices->ends_in_timestamp && last_word_end(decoding) > 0)
        seconds = last_word_end(decoding);
    const size_t samples = (size_t)lround(seconds * STENO_SAMPLE_RATE / STENO_MEL_HOP) * STENO_MEL_HOP;
    return samples > 0 ? STENO_MIN(samples, job->samples) : job->samples;
}

static bool says_nothing(const steno_segment *segment, bool as_reference)
{
    if (as_reference)
        return segment->start == segment->end || segment->text[strspn(segment->text, BLANKS)] == '\0';
    return segment->text[strspn(segment->text, BLANKS ".,!?-")] == '\0';
}

/* Drops segments that say nothing; the others' tokens, timestamps too, become history. */
static steno_status keep_spoken_segments(steno_decoding *decoding, const whisper_job *job, steno_error *error)
{
    size_t kept = 0;
    for (size_t i = 0; i < decoding->segments.count; i++) {
        const steno_segment *segment = &decoding->segments.items[i];
        if (says_nothing(segment, job->style.as_reference))
            continue;
        decoding->segments.items[kept++] = *segment;
        const whisper_slice slice = job->slices.items[i];
        if (!STENO_ARRAY_PUSH(&decoding->claims, ((steno_claim){slice.start_time, slice.end_time})))
            return STENO_FAIL_MEMORY(error);
        for (int at = slice.first; at < slice.end; at++)
            if (!STENO_ARRAY_PUSH(&decoding->history, job->kept.beam.tokens[at]))
                return STENO_FAIL_MEMORY(error);
    }
    decoding->segments.count = kept;
    return STENO_OK;
}

steno_status steno_whisper_read_job(whisper_job *job, steno_decoding *decoding, steno_error *error)
{
    decoding->language = job->language;
    memcpy(decoding->language_probabilities, job->language_probabilities, sizeof job->language_probabilities);
    decoding->consumed = job->samples;
    if (job->is_silent)
        return STENO_OK;
    decoding->looped = job->kept.loops;
    decoding->ran_on = job->kept.beam.length == job->search.step_limit;
    decoding->breaks_history = job->kept.temperature > HOTTEST_CONTEXT;
    for (int i = 0; i < job->slices.count; i++)
        STENO_TRY(add_segment(decoding, job, job->slices.items[i], error));
    if (job->scores)
        STENO_TRY(add_words(decoding, job, error));
    decoding->consumed = count_consumed(decoding, job);
    return keep_spoken_segments(decoding, job, error);
}
