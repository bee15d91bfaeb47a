#include "engine/parrot.h"

#include "base/error.h"
#include "engine/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELD_FRAMES = 16, MOST_TOKENS = 512, MOST_JOBS = 16, WORD_FRAMES = 4, LOCK_FRAMES = 12 };
enum { FULL_STOP = 1000, TAG, ENDING }; /* smaller ids start a word */

#define LOUD_POWER 1e-5F

parrot_state parrot;

typedef struct parrot_job {
    steno_job head;
    size_t window_samples; /* 0 for a stream */
    int chunk_frames;
    struct {
        float held[HELD_FRAMES * PARROT_FRAME];
        size_t count;
        bool is_draining, is_locked, owes_mark;
        int frames, loud_frames, quiet_frames;
    } state;
    steno_timed_token found[2 * HELD_FRAMES];
    size_t found_count;

    steno_segment segment;
    char text[8 * MOST_TOKENS];
    steno_word words[MOST_TOKENS];
} parrot_job;

typedef struct parrot_network {
    steno_network head;
    parrot_job *jobs[MOST_JOBS];
    int job_count;
} parrot_network;

/* ---- Streams --------------------------------------------------------------------------------------- */

static steno_status open_stream(steno_network *network, const steno_style *style, int language, int chunk_ms,
                                steno_job **opened, steno_error *error)
{
    (void)style, (void)language, (void)error;
    parrot_job *job = support_allocate(1, sizeof *job);
    job->chunk_frames = (chunk_ms ? chunk_ms : network->chunks_ms[0]) / 80;
    *opened = &job->head;
    return STENO_OK;
}

static size_t feed(steno_job *head, const float *samples, size_t count)
{
    parrot_job *job = (parrot_job *)head;
    count = STENO_MIN(count, STENO_COUNT(job->state.held) - job->state.count);
    memcpy(job->state.held + job->state.count, samples, count * sizeof *samples);
    job->state.count += count;
    const size_t kept = STENO_MIN(count, PARROT_MEMORY - parrot.heard_count);
    memcpy(parrot.heard + parrot.heard_count, samples, kept * sizeof *samples);
    parrot.heard_count += kept;
    parrot.fed += (long long)count;
    return count;
}

static void drain(steno_job *job)
{
    ((parrot_job *)job)->state.is_draining = true;
}

static bool is_ready(const steno_job *head)
{
    const parrot_job *job = (const parrot_job *)head;
    return job->state.count >= (size_t)(job->state.is_draining ? 1 : job->chunk_frames) * PARROT_FRAME;
}

static size_t take(steno_job *head, const steno_timed_token **tokens, int64_t *decoded)
{
    const parrot_job *job = (const parrot_job *)head;
    *tokens = job->found;
    *decoded = (int64_t)job->state.frames * PARROT_FRAME;
    return job->found_count;
}

static void reset(steno_job *job)
{
    memset(&((parrot_job *)job)->state, 0, sizeof((parrot_job *)job)->state);
    parrot.heard_count = 0;
    parrot.resets++;
}

static const steno_segment *spell(steno_job *head, const steno_timed_token *tokens, size_t count)
{
    parrot_job *job = (parrot_job *)head;
    steno_segment *segment = &job->segment;
    *segment = (steno_segment){.text = job->text, .words = job->words};
    char *end = job->text;
    *end = '\0';
    for (size_t i = 0; i < count; i++) {
        if (tokens[i].id == TAG) {
            segment->language = "en";
        } else if (tokens[i].id == FULL_STOP || tokens[i].id == ENDING) {
            end += snprintf(end, 8, "%s", tokens[i].id == ENDING ? "s" : ".");
        } else {
            end += snprintf(end, 8, " %d", (int)tokens[i].id);
            job->words[segment->word_count++] = (steno_word){.text = ""};
        }
        segment->start = (double)tokens[0].start / STENO_SAMPLE_RATE;
        segment->end = (double)tokens[i].end / STENO_SAMPLE_RATE;
    }
    return segment;
}

static void emit(parrot_job *job, int32_t id, steno_token_kind kind)
{
    const int frame = job->state.frames;
    if (!job->state.is_locked && (frame < parrot.blank_from || frame >= parrot.blank_until))
        job->found[job->found_count++] = (steno_timed_token){id, kind, (int64_t)frame * PARROT_FRAME,
                                                             (int64_t)(frame + 1) * PARROT_FRAME, 1};
}

static void decode_frame(parrot_job *job, const float *samples)
{
    float power = 0;
    for (int i = 0; i < PARROT_FRAME; i++)
        power += samples[i] * samples[i] / PARROT_FRAME;
    if (power < LOUD_POWER) {
        if (++job->state.quiet_frames == parrot.mark_delay && job->state.owes_mark) {
            emit(job, FULL_STOP, STENO_TOKEN_PUNCTUATION);
            emit(job, TAG, STENO_TOKEN_TAG);
            job->state.owes_mark = false;
        }
        job->state.is_locked |= parrot.locks_in_silence && job->state.quiet_frames == LOCK_FRAMES;
        job->state.loud_frames = 0;
        return;
    }
    const int place = job->state.loud_frames++ % WORD_FRAMES;
    if (place == 0 || place == 2)
        emit(job, place == 0 ? (int32_t)(power * 1e7F) % FULL_STOP : ENDING, STENO_TOKEN_TEXT);
    job->state.quiet_frames = 0;
    job->state.owes_mark = true;
}

static void decode_chunks(parrot_job *job)
{
    size_t frames = job->state.count / PARROT_FRAME;
    frames -= job->state.is_draining ? 0 : frames % (size_t)job->chunk_frames;
    job->found_count = 0;
    for (size_t i = 0; i < frames; i++, job->state.frames++)
        decode_frame(job, job->state.held + i * PARROT_FRAME);
    job->state.count -= frames * PARROT_FRAME;
    memmove(job->state.held, job->state.held + frames * PARROT_FRAME, job->state.count * sizeof(float));
}

static const steno_streaming streaming = {open_stream, feed, drain, is_ready, take, reset, .spell = spell};

/* ---- Windows --------------------------------------------------------------------------------------- */

static steno_status create_job(const steno_network *network, const steno_window *window, steno_job **created,
                               steno_error *error)
{
    (void)network;
    if (parrot.on_window)
        STENO_TRY(parrot.on_window(error));
    parrot_job *job = support_allocate(1, sizeof *job);
    job->window_samples = window->clip.count;
    parrot.windows++;
    *created = &job->head;
    return STENO_OK;
}

static steno_status read_job(steno_job *head, steno_decoding *decoding, steno_error *error)
{
    (void)error;
    static const int32_t tokens[64];
    decoding->consumed = ((parrot_job *)head)->window_samples;
    decoding->language = STENO_DETECT_LANGUAGE;
    const steno_claim claim = {0, (double)decoding->consumed / STENO_SAMPLE_RATE};
    const steno_segment segment = {
        .end = claim.end, .text = PARROT_RESCUE, .tokens = tokens, .token_count = STENO_COUNT(tokens)};
    assert_true(parrot.windows_are_blank || (STENO_ARRAY_PUSH(&decoding->segments, segment) &&
                                             STENO_ARRAY_PUSH(&decoding->claims, claim)));
    return STENO_OK;
}

static void free_job(steno_job *job)
{
    free(job);
}

/* ---- The network ----------------------------------------------------------------------------------- */

static bool admit(steno_network *head, steno_job *job)
{
    parrot_network *network = (parrot_network *)head;
    const bool is_window = ((parrot_job *)job)->window_samples > 0;
    for (int i = 0; is_window && parrot.holds_files && i < network->job_count; i++)
        if (network->jobs[i]->window_samples > 0)
            return false;
    if (network->job_count == MOST_JOBS)
        return false;
    job->finished = false;
    network->jobs[network->job_count++] = (parrot_job *)job;
    parrot.admissions += !job->is_live;
    return true;
}

static steno_status advance(steno_network *head, steno_error *error)
{
    (void)error;
    parrot_network *network = (parrot_network *)head;
    for (int i = 0; i < network->job_count; i++) {
        parrot_job *job = network->jobs[i];
        if (job->window_samples == 0)
            decode_chunks(job);
        job->head.finished = job->head.is_live || !parrot.holds_files;
    }
    if (parrot.holds_files)
        steno_thread_yield();
    return STENO_OK;
}

static void dismiss(steno_network *head, steno_job *job)
{
    parrot_network *network = (parrot_network *)head;
    for (int i = 0; i < network->job_count; i++)
        if (&network->jobs[i]->head == job)
            network->jobs[i] = network->jobs[--network->job_count];
}

static steno_status load(steno_network **loaded, steno_loader *loader, steno_limits limits,
                         steno_error *error)
{
    (void)loader, (void)limits, (void)error;
    static const int chunks_ms[] = {320, 80, 1120};
    parrot_network *network = support_allocate(1, sizeof *network);
    network->head = (steno_network){
        .max_jobs = 1,
        .max_beam_size = 1,
        .language_sense = STENO_LANGUAGE_TAGGED,
        .streaming = &streaming,
        .chunks_ms = chunks_ms,
        .chunk_count = STENO_COUNT(chunks_ms),
    };
    *loaded = &network->head;
    return STENO_OK;
}

static void close_network(steno_network *network)
{
    free(network);
}

steno_model *parrot_open(int threads)
{
    static const steno_family family = {
        .name = "parrot",
        .usual_beam_size = 1,
        .load = load,
        .close = close_network,
        .create_job = create_job,
        .read_job = read_job,
        .free_job = free_job,
        .admit = admit,
        .advance = advance,
        .dismiss = dismiss,
    };
    static const char *const languages[] = {"en", "es"};
    memset(&parrot, 0, sizeof parrot);
    parrot.mark_delay = 8;
    steno_model *model = steno_model_create();
    assert_non_null(model);
    model->file.blueprint = (steno_blueprint){.family = &family,
                                              .source = &model->file.checkpoint,
                                              .name = "parrot",
                                              .languages = languages,
                                              .language_count = 2};
    steno_runtime_options runtime;
    steno_runtime_options_init(&runtime, sizeof runtime);
    runtime.device = "cpu";
    runtime.threads = threads;
    steno_model_options options;
    steno_model_options_init(&options, sizeof options);
    assert_ok(steno_runtime_open(&options.runtime, &runtime, &error));
    assert_ok(steno_model_load(model, &options, &error));
    steno_runtime_close(options.runtime);
    return model;
}
