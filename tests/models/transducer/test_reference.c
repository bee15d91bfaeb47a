/* The searches in f32 against what Transformers made of the same clips, token for token and frame for frame.
 * The tests drive the family themselves, while the model's scheduler has nothing to do. */
#include "models/transducer/trained.h"

#include "base/random.h"
#include "engine/model.h"
#include "models/transducer/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 8, STREAMS = 6 };

static const fixture_setup exact = {.precision = STENO_PRECISION_F32, .threads = 1};

static double number_at(const json_t *clip, const char *key, size_t i)
{
    return json_number_value(json_array_get(json_object_get(clip, key), i));
}

static const char *text_of(const json_t *clip, const char *key)
{
    return json_string_value(json_object_get(clip, key));
}

static int chunk_of(const json_t *clip)
{
    const json_t *look_ahead = json_object_get(clip, "right_context");
    return look_ahead ? 80 * (int)(json_integer_value(look_ahead) + 1) : 0;
}

static int language_of(const steno_model *model, const json_t *clip)
{
    const char *name = text_of(clip, "language");
    return name ? steno_model_family(model)->find_language(model->network, (steno_piece){name, strlen(name)})
                : STENO_DETECT_LANGUAGE;
}

/* `end` is where times are cut short. */
static bool matches(const transducer_tokens *tokens, const json_t *clip, int64_t end)
{
    bool same = tokens->count == json_array_size(json_object_get(clip, "tokens"));
    for (size_t i = 0; same && i < tokens->count; i++) {
        const steno_timed_token *token = &tokens->items[i];
        const int64_t frame = (int64_t)number_at(clip, "frames", i);
        const int64_t frames = chunk_of(clip) ? 1 : (int64_t)number_at(clip, "durations", i);
        same = token->id == (int32_t)number_at(clip, "tokens", i) &&
               token->start == STENO_MIN(frame * TRANSDUCER_FRAME_SAMPLES, end) &&
               token->end == STENO_MIN((frame + frames) * TRANSDUCER_FRAME_SAMPLES, end) &&
               fabs(token->probability - number_at(clip, "probabilities", i)) < 0.002;
    }
    if (!same)
        print_message("%s differs with chunks of %d ms\n", text_of(clip, "file"), chunk_of(clip));
    return same;
}

static steno_job *create_window(const steno_model *model, const json_t *clip)
{
    const steno_samples *audio = trained_clip(text_of(clip, "file"));
    const steno_window window = {
        .style = {.beam_size = 1, .as_reference = true, .chunk_ms = chunk_of(clip)},
        .clip = {.samples = audio->items, .count = audio->count},
        .gain = 1,
        .language = language_of(model, clip),
    };
    steno_job *job;
    assert_ok(steno_model_family(model)->create_job(model->network, &window, &job, &error));
    return job;
}

static void finish(const steno_model *model, steno_job *job)
{
    while (!job->finished)
        assert_ok(steno_model_family(model)->advance(model->network, &error));
    steno_model_family(model)->dismiss(model->network, job);
}

static void run(const steno_model *model, steno_job *const *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_true(steno_model_family(model)->admit(model->network, jobs[i]));
    for (size_t i = 0; i < count; i++)
        finish(model, jobs[i]);
}

/* Less the Opus clip, which the reference's decoder turned into other samples than FFmpeg's does. */
static json_t *read_reference(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "expected/%s.json", name);
    json_t *reference = fixture_read_json(path), *clips = json_object_get(reference, "clips");
    for (size_t i = json_array_size(clips); i-- > 0;)
        if (steno_ends_with(text_of(json_array_get(clips, i), "file"), ".ogg"))
            json_array_remove(clips, i);
    return reference;
}

static void whole_clips_equal_the_reference(void **state)
{
    steno_model *model = trained_open(*state, exact);
    json_t *reference = read_reference(*state);
    const json_t *clips = json_object_get(reference, "clips");
    int differences = 0;
    assert_true(json_array_size(clips) > BATCH);
    for (size_t first = 0; first < json_array_size(clips); first += BATCH) {
        const size_t count = STENO_MIN(BATCH, json_array_size(clips) - first);
        steno_job *jobs[BATCH];
        for (size_t i = 0; i < count; i++)
            jobs[i] = create_window(model, json_array_get(clips, first + i));
        run(model, jobs, count);
        for (size_t i = 0; i < count; i++) {
            const transducer_tokens *tokens = &((transducer_job *)jobs[i])->greedy.tokens;
            differences += !matches(tokens, json_array_get(clips, first + i), INT64_MAX);
            steno_model_family(model)->free_job(jobs[i]);
        }
    }
    assert_int_equal(differences, 0);
    json_decref(reference);
    steno_model_close(model);
}

/* As on a GPU, each window is searched while the next is encoded. A live one overtakes. */
static void windows_that_overlap_equal_the_reference(void **state)
{
    steno_model *model =
        trained_open(*state, (fixture_setup){.precision = STENO_PRECISION_F32, .threads = 2});
    const steno_family *family = steno_model_family(model);
    ((transducer_network *)model->network)->has_gpu = true;
    json_t *reference = read_reference(*state);
    const json_t *clips = json_object_get(reference, "clips");
    steno_job *jobs[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        jobs[i] = create_window(model, json_array_get(clips, i));
        jobs[i]->is_live = i % 4 == 3;
        assert_true(family->admit(model->network, jobs[i]));
        while (((transducer_job *)jobs[i])->phase < TRANSDUCER_SEARCHES)
            assert_ok(family->advance(model->network, &error));
        if (i > 0 && jobs[i]->is_live) {
            assert_false(jobs[i - 1]->finished);
            finish(model, jobs[i]);
        }
    }
    for (size_t i = 0; i < BATCH; i++) {
        if (!jobs[i]->is_live)
            finish(model, jobs[i]);
        assert_true(
            matches(&((transducer_job *)jobs[i])->greedy.tokens, json_array_get(clips, i), INT64_MAX));
        family->free_job(jobs[i]);
    }
    json_decref(reference);
    steno_model_close(model);
}

/* ---- Streams --------------------------------------------------------------------------------------- */

typedef struct listener {
    const json_t *clip;
    const steno_samples *audio;
    steno_job *job;
    size_t fed, greatest_write;
    int64_t decoded;
    transducer_tokens tokens;
} listener;

/* False once it has ended. */
static bool feed_until_ready(listener *it, const steno_streaming *streaming)
{
    while (!streaming->is_ready(it->job) && it->fed < it->audio->count) {
        const size_t write = 1 + steno_random_at(7, (uint32_t)it->fed) % it->greatest_write;
        it->fed += streaming->feed(it->job, it->audio->items + it->fed,
                                   STENO_MIN(write, it->audio->count - it->fed));
        if (it->fed == it->audio->count)
            streaming->drain(it->job);
    }
    return streaming->is_ready(it->job);
}

static void take_tokens(listener *it, const steno_streaming *streaming)
{
    const steno_timed_token *tokens;
    const int64_t before = it->decoded;
    const size_t count = streaming->take(it->job, &tokens, &it->decoded);
    assert_true(before <= it->decoded && it->decoded <= (int64_t)it->fed);
    for (size_t i = 0; i < count; i++)
        assert_true(STENO_ARRAY_PUSH(&it->tokens, tokens[i]));
}

static void listen_together(const steno_model *model, listener *listeners, size_t count)
{
    const steno_streaming *streaming = model->network->streaming;
    for (size_t ready = count; ready > 0;) {
        steno_job *jobs[STREAMS];
        listener *owners[STREAMS];
        ready = 0;
        for (listener *it = listeners; it < listeners + count; it++) {
            if (feed_until_ready(it, streaming)) {
                owners[ready] = it;
                jobs[ready++] = it->job;
            }
        }
        run(model, jobs, ready);
        for (size_t i = 0; i < ready; i++)
            take_tokens(owners[i], streaming);
    }
}

static listener open_listener(const steno_model *model, const json_t *clip, size_t greatest_write)
{
    listener it = {
        .clip = clip, .audio = trained_clip(text_of(clip, "file")), .greatest_write = greatest_write};
    assert_ok(model->network->streaming->open(model->network, &(steno_style){0}, language_of(model, clip),
                                              chunk_of(clip), &it.job, &error));
    return it;
}

static void check_and_close(const steno_model *model, listener *it)
{
    assert_int_equal(it->decoded, it->audio->count);
    assert_true(matches(&it->tokens, it->clip, it->decoded));
    free(it->tokens.items);
    steno_model_family(model)->free_job(it->job);
}

/* Streams of every look-ahead and language share their runs, with writes of one sample to whole clips. */
static void streams_equal_whole_clips_however_they_are_split(void **state)
{
    static const size_t greatest_writes[STREAMS] = {1, 170, 1280, 5000, 60000, 1000000};
    steno_model *model = trained_open(*state, exact);
    json_t *reference = read_reference(*state);
    const json_t *clips = json_object_get(reference, "clips");
    for (size_t round = 0; round < STREAMS; round++) {
        listener listeners[STREAMS];
        for (size_t i = 0; i < STREAMS; i++) {
            const json_t *clip = json_array_get(clips, (round * 7 + i * 31) % json_array_size(clips));
            listeners[i] = open_listener(model, clip, greatest_writes[(round + i) % STREAMS]);
        }
        listen_together(model, listeners, STREAMS);
        for (size_t i = 0; i < STREAMS; i++)
            check_and_close(model, &listeners[i]);
    }
    json_decref(reference);
    steno_model_close(model);
}

/* As on a GPU, half of them are searched while the others are encoded. */
static void a_crowd_of_streams_overlaps_and_equals_one_alone(void **state)
{
    enum { CROWD = TRANSDUCER_STEP_ROWS, SAMPLES = 20000 };
    steno_model *model = trained_open(
        *state,
        (fixture_setup){.precision = STENO_PRECISION_F32, .threads = 2, .max_live_streams = 1 + CROWD});
    ((transducer_network *)model->network)->has_gpu = true;
    const steno_family *family = steno_model_family(model);
    const steno_streaming *streaming = model->network->streaming;
    const float *samples = trained_clip("speech/es-02.flac")->items;
    steno_job *jobs[1 + CROWD];
    for (int i = 0; i <= CROWD; i++) {
        assert_ok(
            streaming->open(model->network, &(steno_style){0}, STENO_DETECT_LANGUAGE, 80, &jobs[i], &error));
        assert_int_equal(streaming->feed(jobs[i], samples, SAMPLES), SAMPLES);
    }
    run(model, &jobs[CROWD], 1);
    for (int i = 0; i < CROWD; i++) {
        assert_true(family->admit(model->network, jobs[i]));
        while (i == CROWD / 2 - 1 && ((transducer_job *)jobs[i])->phase < TRANSDUCER_SEARCHES)
            assert_ok(family->advance(model->network, &error));
    }
    assert_ok(family->advance(model->network, &error));
    assert_int_not_equal(((transducer_job *)jobs[CROWD / 2])->phase, TRANSDUCER_AWAITS_ENCODER);

    const transducer_tokens *alone = &((transducer_job *)jobs[CROWD])->greedy.tokens;
    assert_true(alone->count > 0);
    for (int i = 0; i < CROWD; i++) {
        finish(model, jobs[i]);
        const transducer_tokens *tokens = &((transducer_job *)jobs[i])->greedy.tokens;
        assert_int_equal(tokens->count, alone->count);
        for (size_t at = 0; at < alone->count; at++)
            assert_true(tokens->items[at].id == alone->items[at].id &&
                        tokens->items[at].probability == alone->items[at].probability);
        family->free_job(jobs[i]);
    }
    family->free_job(jobs[CROWD]);
    steno_model_close(model);
}

static void a_reset_forgets_everything(void **state)
{
    steno_model *model = trained_open(*state, exact);
    const steno_streaming *streaming = model->network->streaming;
    json_t *reference = read_reference(*state);
    listener it = open_listener(model, json_array_get(json_object_get(reference, "clips"), 1), 4000);
    const steno_samples *other = trained_clip("speech/es-02.flac");
    assert_int_equal(streaming->feed(it.job, other->items, 20001), 20001);
    run(model, &it.job, 1);
    assert_int_equal(streaming->feed(it.job, other->items + 20001, 3000), 3000);
    streaming->reset(it.job);
    assert_false(streaming->is_ready(it.job));
    listen_together(model, &it, 1);

    const steno_segment *segment = streaming->spell(it.job, it.tokens.items, it.tokens.count);
    assert_int_equal(strlen(segment->text), strlen(text_of(it.clip, "text")));
    assert_memory_equal(segment->text + 1, text_of(it.clip, "text"), strlen(segment->text + 1));
    assert_string_equal(segment->language, "en-US");
    check_and_close(model, &it);
    json_decref(reference);
    steno_model_close(model);
}

static void an_empty_stream_ends_and_slots_are_given_back(void **state)
{
    steno_model *model = trained_open(*state, exact);
    steno_network *network = model->network;
    const steno_streaming *streaming = network->streaming;
    const steno_style style = {0};
    steno_job **jobs = (steno_job **)support_allocate((size_t)network->max_live_streams + 1, sizeof *jobs);
    for (int i = 0; i < network->max_live_streams; i++)
        assert_ok(streaming->open(network, &style, STENO_DETECT_LANGUAGE, 0, &jobs[i], &error));
    assert_fails(
        streaming->open(network, &style, STENO_DETECT_LANGUAGE, 0, &jobs[network->max_live_streams], &error),
        STENO_ERROR_MEMORY, "live streams");
    steno_model_family(model)->free_job(jobs[0]);
    assert_ok(streaming->open(network, &style, STENO_DETECT_LANGUAGE, 0, &jobs[0], &error));

    streaming->drain(jobs[0]);
    run(model, jobs, 1);
    const steno_timed_token *tokens;
    int64_t decoded;
    assert_int_equal(streaming->take(jobs[0], &tokens, &decoded), 0);
    assert_false(streaming->is_ready(jobs[0]));
    for (int i = 0; i < network->max_live_streams; i++)
        steno_model_family(model)->free_job(jobs[i]);
    free((void *)jobs);
    steno_model_close(model);
}

int main(void)
{
    static char tdt[] = "parakeet-tdt", ctc[] = "parakeet-ctc", nemotron[] = "nemotron";
    const struct CMUnitTest tests[] = {
        TRAINED_TEST(whole_clips_equal_the_reference, tdt),
        TRAINED_TEST(whole_clips_equal_the_reference, ctc),
        TRAINED_TEST(whole_clips_equal_the_reference, nemotron),
        TRAINED_TEST(windows_that_overlap_equal_the_reference, tdt),
        TRAINED_TEST(streams_equal_whole_clips_however_they_are_split, nemotron),
        TRAINED_TEST(a_crowd_of_streams_overlaps_and_equals_one_alone, nemotron),
        TRAINED_TEST(a_reset_forgets_everything, nemotron),
        TRAINED_TEST(an_empty_stream_ends_and_slots_are_given_back, nemotron),
    };
    return cmocka_run_group_tests(tests, NULL, trained_free_clips);
}
