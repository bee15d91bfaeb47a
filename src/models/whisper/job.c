#include "models/whisper/job.h"

#include "base/error.h"
#include "base/random.h"
#include "models/whisper/rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LAST_SEGMENT_POSITIONS = 40 }; /* 0.8 s: a word and the pause after it */
#define HOTTEST_TRY 1.001F            /* 1, and the rounding of the steps to it */

/* ---- Making a job ---------------------------------------------------------------------------------- */

static void add_to_prefix(whisper_job *job, int32_t token)
{
    job->prefix[job->prefix_length++] = token;
}

static void add_last_tokens(whisper_job *job, const steno_tokens *tokens, size_t count)
{
    for (; count > 0; count--)
        add_to_prefix(job, tokens->items[tokens->count - count]);
}

/* [previous, hints, as much recent history as fits,] start [, language, task] */
static void build_prefix(whisper_job *job, const steno_window *window)
{
    const whisper_special_tokens *special = &job->shape->special;
    const size_t hints = window->hints ? STENO_MIN(window->hints->count, WHISPER_MAX_CONTEXT) : 0;
    const size_t history =
        window->history ? STENO_MIN(window->history->count, WHISPER_MAX_CONTEXT - hints) : 0;
    if (hints + history > 0)
        add_to_prefix(job, special->previous);
    add_last_tokens(job, window->hints, hints);
    add_last_tokens(job, window->history, history);
    job->start_at = job->prefix_length;
    add_to_prefix(job, special->start);
    if (job->shape->multilingual) {
        add_to_prefix(job, special->first_language + job->language);
        add_to_prefix(job, job->style.translate ? special->translate : special->transcribe);
    }
}

/* A short context is often what went wrong, so a second try has all of it. */
static int context_for(const steno_window *window, int frames)
{
    const int wanted = window->style.audio_context_ms * WHISPER_AUDIO_POSITIONS / 30000;
    return wanted > 0 && 2 * wanted >= frames && !window->is_retry ? wanted : WHISPER_AUDIO_POSITIONS;
}

steno_status steno_whisper_job_create(whisper_job **created, const whisper_shape *shape,
                                      const steno_vocabulary *vocabulary, const steno_mel *mel,
                                      const steno_window *window, steno_error *error)
{
    const size_t width = (size_t)steno_whisper_job_width(&window->style);
    whisper_job *job = calloc(1, sizeof *job + 2 * width * sizeof *job->beams);
    float *features = calloc((size_t)WHISPER_FRAMES * (size_t)shape->mels, sizeof *features);
    if (!job || !features) {
        free(job);
        free(features);
        return STENO_FAIL_MEMORY(error);
    }
    job->shape = shape;
    job->vocabulary = vocabulary;
    job->style = window->style;
    job->features = features;
    job->samples = window->clip.count;
    job->frames = (int)(window->clip.count / STENO_MEL_HOP);
    job->context = context_for(window, job->frames);
    job->seed = window->seed;
    job->previous_word_end = window->previous_word_end;
    job->ends_in_pause = window->ends_in_pause;
    job->detects_language = shape->multilingual && window->language == STENO_DETECT_LANGUAGE;
    job->language = STENO_MAX(window->language, 0);
    /* Whisper was trained on audio padded with silence, and makes fewer errors on it. The reference's
     * long-audio loop leaves the frames past the audio 0 instead. */
    const bool as_reference = window->style.as_reference;
    steno_clip clip = window->clip;
    clip.after = as_reference ? clip.after : 0;
    steno_mel_compute(mel, clip, window->gain, as_reference ? job->frames : 2 * job->context, features);
    build_prefix(job, window);
    *created = job;
    return STENO_OK;
}

void steno_whisper_job_free(whisper_job *job)
{
    free(job->features);
    free(job->scores);
    free(job);
}

void steno_whisper_job_begin(whisper_job *job)
{
    job->prefix_fed = job->tries = 0;
    const bool asks = job->detects_language || job->style.weighs_languages;
    job->phase = asks ? WHISPER_DETECTS_LANGUAGE : WHISPER_READS_PREFIX;
}

/* ---- Feeding the decoder --------------------------------------------------------------------------- */

static void list_prefix_rows(const whisper_job *job, int count, int32_t *cache_rows)
{
    for (int position = 0; position < count; position++)
        cache_rows[position] = job->lanes[0] * WHISPER_LANE_ROWS + position;
}

/* Feeds `tokens[from]` to `tokens[end - 1]` into the prefix's lane; gives the first one's row. */
static int feed_prefix_lane(const whisper_job *job, whisper_decoder *decoder, const int32_t *tokens, int from,
                            int end)
{
    int32_t cache_rows[WHISPER_LANE_ROWS];
    list_prefix_rows(job, end, cache_rows);
    return steno_whisper_decoder_feed(decoder, job->slot, cache_rows, from, tokens + from, end - from);
}

static void feed_start_token(whisper_job *job, whisper_decoder *decoder)
{
    steno_boost boosts[STENO_LANGUAGE_COUNT];
    const bool *allowed = job->detects_language ? job->style.allowed_languages : NULL;
    const steno_select_rule rule = steno_whisper_language_rule(job->shape, allowed, boosts);
    const int row = feed_prefix_lane(job, decoder, &job->shape->special.start, 0, 1);
    job->first_question = steno_whisper_decoder_ask(decoder, row, rule, boosts);
}

/* The prefix's last token is left out: it is each beam's first input, so every try reuses the rest. */
static int shared_length(const whisper_job *job)
{
    return job->prefix_length - 1;
}

static void feed_prefix(whisper_job *job, whisper_decoder *decoder)
{
    const int from = job->prefix_fed;
    const int end = STENO_MIN(shared_length(job), from + steno_whisper_decoder_room(decoder));
    const int row = feed_prefix_lane(job, decoder, job->prefix, from, end);
    job->prefix_fed = end;
    job->first_question = -1;
    if (from <= job->start_at && job->start_at < end) {
        const steno_select_rule rule = {.probe = job->shape->special.no_speech, .candidates = 1};
        job->first_question = steno_whisper_decoder_ask(decoder, row + job->start_at - from, rule, NULL);
    }
}

/* In English-only models the start token, where no-speech is read, is the prefix's last. */
static bool beams_are_at_start_token(const whisper_job *job)
{
    return job->search.step == 0 && job->start_at == shared_length(job);
}

static void feed_beams(whisper_job *job, whisper_decoder *decoder)
{
    const whisper_search *search = &job->search;
    const int shared = shared_length(job), step = search->step;
    int32_t cache_rows[WHISPER_TEXT_POSITIONS];
    list_prefix_rows(job, shared, cache_rows);
    for (int i = 0; i < search->live; i++) {
        const whisper_beam *beam = &search->beams[i];
        for (int past = 0; past <= step; past++)
            cache_rows[shared + past] =
                job->lanes[1 + (past < step ? beam->ancestors[past] : i)] * WHISPER_LANE_ROWS + past;
        const int32_t *token = step == 0 ? &job->prefix[shared] : &beam->tokens[step - 1];
        const int row = steno_whisper_decoder_feed(decoder, job->slot, cache_rows, shared + step, token, 1);
        steno_select_rule rule = steno_whisper_search_rule(search, i);
        if (beams_are_at_start_token(job))
            rule.probe = job->shape->special.no_speech;
        job->first_question = steno_whisper_decoder_ask(decoder, row, rule, NULL) - i;
    }
}

static float temperature_of(const whisper_job *job)
{
    return job->style.tries.temperature + job->style.tries.temperature_step * (float)job->tries;
}

static void start_try(whisper_job *job)
{
    const int draws = temperature_of(job) > 0 ? job->style.tries.best_of : 0;
    job->search = (whisper_search){
        .shape = job->shape,
        .width = draws > 0 ? draws : job->style.beam_size,
        .whole_until = job->ends_in_pause ? steno_whisper_job_positions(job) - LAST_SEGMENT_POSITIONS : 0,
        .step_limit = STENO_MIN(WHISPER_MAX_TOKENS, WHISPER_TEXT_POSITIONS - shared_length(job)),
        .allows_non_speech = job->style.allows_non_speech,
        .temperature = temperature_of(job),
        .seed = steno_random_at(job->seed, (uint32_t)job->tries),
        .beams = job->beams,
        .spare_beams = job->beams + steno_whisper_job_width(&job->style),
    };
    steno_whisper_search_start(&job->search);
    job->phase = WHISPER_SEARCHES;
}

bool steno_whisper_job_feed(whisper_job *job, whisper_decoder *decoder)
{
    if (job->phase == WHISPER_READS_PREFIX && job->prefix_fed == shared_length(job))
        start_try(job);
    const int room = steno_whisper_decoder_room(decoder);
    if (job->phase == WHISPER_DETECTS_LANGUAGE && room > 0)
        feed_start_token(job, decoder);
    else if (job->phase == WHISPER_READS_PREFIX && room > 0)
        feed_prefix(job, decoder);
    else if (job->phase == WHISPER_SEARCHES && room >= job->search.live)
        feed_beams(job, decoder);
    else
        return false;
    return true;
}

/* ---- Taking its answers ---------------------------------------------------------------------------- */

static void absorb_language(whisper_job *job, const steno_selection *answer)
{
    const int32_t first = job->shape->special.first_language;
    for (int i = 0; i < answer->count; i++)
        job->language_probabilities[answer->candidates[i].id - first] = expf(answer->candidates[i].logprob);
    if (job->detects_language)
        job->language = answer->candidates[0].id - first;
    job->prefix[job->start_at + 1] = first + job->language;
    job->phase = WHISPER_READS_PREFIX;
}

static void stop_trying(whisper_job *job)
{
    job->is_silent = steno_whisper_is_silence(&job->kept, &job->style.tries, job->no_speech_prob);
    job->slices.count = job->slices.text_count = 0;
    if (!job->is_silent)
        steno_whisper_slice(&job->slices, job->shape, &job->kept.beam,
                            (double)job->frames * STENO_MEL_HOP / STENO_SAMPLE_RATE);
    const bool aligns = job->style.word_times && job->slices.text_count > 0;
    job->phase = aligns ? WHISPER_AWAITS_ALIGNMENT : WHISPER_IS_DONE;
}

static steno_status end_try(whisper_job *job, steno_error *error)
{
    const steno_tries *tries = &job->style.tries;
    whisper_try try;
    STENO_TRY(steno_whisper_weigh(&try, &job->search, job->vocabulary, tries, error));
    const bool is_final =
        steno_whisper_is_good(&try) || steno_whisper_is_silence(&try, tries, job->no_speech_prob);
    /* When all tries fail, the reference keeps the last, which is the wildest. */
    if (job->tries == 0 || is_final || job->style.as_reference || steno_whisper_is_better(&try, &job->kept))
        job->kept = try;
    job->tries++;
    if (is_final || !job->style.fallback || tries->temperature_step == 0 || temperature_of(job) > HOTTEST_TRY)
        stop_trying(job);
    else
        start_try(job);
    return STENO_OK;
}

steno_status steno_whisper_job_absorb(whisper_job *job, const whisper_decoder *decoder, steno_error *error)
{
    if (job->first_question < 0)
        return STENO_OK;
    const steno_selection *answers = steno_whisper_decoder_answer(decoder, job->first_question);
    if (job->phase == WHISPER_DETECTS_LANGUAGE) {
        absorb_language(job, answers);
        return STENO_OK;
    }
    if (job->phase == WHISPER_READS_PREFIX || beams_are_at_start_token(job))
        job->no_speech_prob = answers->probe_probability;
    if (job->phase == WHISPER_READS_PREFIX)
        return STENO_OK;
    steno_whisper_search_step(&job->search, answers);
    return job->search.live > 0 ? STENO_OK : end_try(job, error);
}

/* ---- The pass for word times ----------------------------------------------------------------------- */

/* start [, language, task], no timestamps, the text, end */
static int list_aligned_tokens(const whisper_job *job, int32_t *tokens)
{
    int count = 0;
    for (int i = job->start_at; i < job->prefix_length; i++)
        tokens[count++] = job->prefix[i];
    tokens[count++] = job->shape->special.no_timestamps;
    for (int i = 0; i < job->slices.text_count; i++)
        tokens[count++] = job->slices.text[i];
    tokens[count++] = job->shape->special.end_of_text;
    return count;
}

/* `from` may be uncached memory, so it is read once. */
static bool copy_finite(float *to, const float *from, size_t count)
{
    memcpy(to, from, count * sizeof *to);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(to[i]))
            return false;
    return true;
}

steno_status steno_whisper_job_align(whisper_job *job, whisper_decoder *decoder, steno_error *error)
{
    int32_t tokens[WHISPER_LANE_ROWS];
    const int rows = list_aligned_tokens(job, tokens), heads = job->shape->alignment_head_count;
    steno_whisper_decoder_begin(decoder);
    feed_prefix_lane(job, decoder, tokens, 0, rows);
    STENO_TRY(steno_whisper_decoder_align(decoder, error));

    const size_t positions = (size_t)steno_whisper_job_positions(job);
    free(job->scores);
    job->scores = malloc((size_t)heads * (size_t)rows * positions * sizeof *job->scores);
    if (!job->scores)
        return STENO_FAIL_MEMORY(error);
    for (int i = 0; i < heads * rows; i++)
        if (!copy_finite(job->scores + (size_t)i * positions,
                         steno_whisper_decoder_scores(decoder, i / rows, i % rows), positions))
            return steno_whisper_fail_not_finite(decoder, error);
    job->aligned_rows = rows;
    job->phase = WHISPER_IS_DONE;
    return STENO_OK;
}
