/* What the pool's threads do for a recording, what goes on meanwhile, and that it changes no result. */
#include "base/error.h"
#include "base/random.h"
#include "engine/listener.h"
#include "engine/model.h"
#include "engine/parrot.h"
#include "engine/tools.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, WORKERS = THREADS - 1, SECOND = STENO_SAMPLE_RATE, PATIENCE_SECONDS = 60 };
enum { STRETCH = STENO_SILERO_BATCH * STENO_CHUNK };

/* ---- A gate, at which threads wait until the test opens it ----------------------------------------- */

static struct {
    steno_mutex lock;
    steno_condition changed;
    int arrivals;
    bool is_open;
} gate;

static void wait_at_gate(void *context)
{
    (void)context;
    steno_mutex_lock(&gate.lock);
    gate.arrivals++;
    steno_condition_wake_all(&gate.changed);
    const double deadline = steno_clock() + PATIENCE_SECONDS;
    while (!gate.is_open && steno_condition_wait_until(&gate.changed, &gate.lock, deadline))
        continue;
    steno_mutex_unlock(&gate.lock);
}

static void expect_at_gate(int threads)
{
    steno_mutex_lock(&gate.lock);
    const double deadline = steno_clock() + PATIENCE_SECONDS;
    while (gate.arrivals < threads && steno_condition_wait_until(&gate.changed, &gate.lock, deadline))
        continue;
    const int arrivals = gate.arrivals;
    steno_mutex_unlock(&gate.lock);
    assert_int_equal(arrivals, threads);
}

static void set_gate(bool is_open)
{
    steno_mutex_lock(&gate.lock);
    gate.is_open = is_open;
    gate.arrivals = 0;
    steno_condition_wake_all(&gate.changed);
    steno_mutex_unlock(&gate.lock);
}

/* ---- The VAD --------------------------------------------------------------------------------------- */

typedef struct hearing {
    steno_model *model;
    steno_client client;
    steno_listener listener;
    steno_tape tape;
} hearing;

static hearing *open_hearing(int threads)
{
    hearing *it = support_allocate(1, sizeof *it);
    it->model = parrot_open(threads);
    steno_client_init(&it->client);
    const steno_crew crew = {it->model->runtime->pool, &it->client};
    const steno_stream_options options = fixture_stream_options();
    assert_ok(steno_listener_open(&it->listener, threads > 1 ? crew : STENO_NO_CREW, it->model->runtime->vad,
                                  &options, &error));
    return it;
}

static void close_hearing(hearing *it)
{
    steno_listener_close(&it->listener);
    assert_int_equal(it->client.promised, 0);
    steno_client_destroy(&it->client);
    steno_tape_free(&it->tape);
    steno_model_close(it->model);
    free(it);
}

static void hear(hearing *it, const float *samples, size_t count)
{
    assert_ok(steno_listener_write(&it->listener, &it->tape, samples, count, &error));
}

/* Between sentences, digital silence that is too short for the VAD to rest, just enough, and long. */
static steno_samples sentences(void)
{
    static const double silences[] = {0.3, 1.06, 4, 0, 1.5, 0.01};
    steno_samples samples = {0};
    for (size_t i = 0; i < 2 * STENO_COUNT(silences); i++) {
        fixture_append_audio(&samples, support_shared_path("fixtures/speech/en-01.flac"));
        fixture_append_silence(&samples, silences[i % STENO_COUNT(silences)]);
    }
    return samples;
}

/* As one thread hears it, a chunk at a time. */
static void expect_usual_marks(hearing *it, steno_samples samples)
{
    hearing *alone = open_hearing(1);
    for (size_t at = 0; at < samples.count; at += STENO_CHUNK)
        hear(alone, samples.items + at, STENO_MIN(STENO_CHUNK, samples.count - at));
    assert_int_equal(it->tape.chunks.count, samples.count / STENO_CHUNK);
    for (size_t i = 0; i < it->tape.chunks.count; i++) {
        assert_true(it->tape.chunks.items[i].power == alone->tape.chunks.items[i].power);
        assert_int_equal(it->tape.chunks.items[i].is_speech, alone->tape.chunks.items[i].is_speech);
    }
    assert_int_equal(it->listener.speech, alone->listener.speech);
    assert_in_range(it->listener.speech, samples.count / 4, samples.count - 1);
    close_hearing(alone);
}

static void marks_depend_on_neither_threads_nor_writes(void **state)
{
    (void)state;
    static const int longest_writes[] = {1000, 20000, 200000};
    steno_samples samples = sentences();
    steno_random random = {.seed = 1};
    for (size_t i = 0; i < STENO_COUNT(longest_writes); i++) {
        hearing *it = open_hearing(2 + (int)i);
        for (size_t at = 0, count = 0; at < samples.count; at += count) {
            count =
                (size_t)steno_random_int(&random, 1, STENO_MIN(longest_writes[i], (int)(samples.count - at)));
            hear(it, samples.items + at, count);
        }
        assert_ok(steno_listener_drain(&it->listener, &it->tape, &error));
        expect_usual_marks(it, samples);
        close_hearing(it);
    }
    free(samples.items);
}

static void collect_on_news(hearing *it)
{
    for (;;) {
        const uint64_t news = steno_client_news(&it->client);
        assert_ok(steno_listener_collect(&it->listener, &it->tape, &error));
        if (steno_tape_end(&it->tape) - steno_listener_settled(&it->listener, &it->tape) < STRETCH)
            return;
        assert_true(steno_client_await(&it->client, news, steno_clock() + PATIENCE_SECONDS));
    }
}

static void the_writer_leaves_the_vad_to_the_crew_but_cannot_run_far_ahead(void **state)
{
    (void)state;
    steno_samples samples = sentences();
    hearing *it = open_hearing(THREADS);
    steno_pool *pool = it->model->runtime->pool;
    steno_errand distractions[WORKERS];
    set_gate(false);
    for (int i = 0; i < WORKERS; i++) {
        distractions[i] = (steno_errand){.run = wait_at_gate};
        steno_pool_post(pool, &distractions[i], NULL, NULL);
    }
    expect_at_gate(WORKERS);

    const size_t start = (size_t)4 * STRETCH;
    assert_true(samples.count > (size_t)12 * STRETCH);
    hear(it, samples.items, start);
    assert_int_equal(steno_listener_settled(&it->listener, &it->tape), 0);
    hear(it, samples.items + start, samples.count - start); /* so it has to lend a hand */
    assert_in_range(samples.count - (size_t)steno_listener_settled(&it->listener, &it->tape), 1, 9 * STRETCH);

    set_gate(true);
    collect_on_news(it);
    assert_ok(steno_listener_drain(&it->listener, &it->tape, &error));
    expect_usual_marks(it, samples);
    for (int i = 0; i < WORKERS; i++)
        steno_pool_await(pool, &distractions[i]);
    close_hearing(it);
    free(samples.items);
}

/* ---- Resampling ------------------------------------------------------------------------------------ */

/* Noise in writes of up to `longest` samples, every third followed by a drain. Gives how many pieces there
 * were. */
static size_t expect_usual_samples(steno_crew crew, int rate, int longest, int writes)
{
    steno_converter converter;
    steno_resampler *resampler;
    assert_ok(steno_converter_open(&converter, crew, rate, &error));
    assert_ok(steno_resampler_open(&resampler, rate, &error));
    steno_samples got = {0}, expected = {0};
    steno_random random = {.seed = (uint32_t)rate};
    float *noise = support_allocate((size_t)longest, sizeof *noise);
    for (int write = 1; write <= writes; write++) {
        const size_t count = (size_t)steno_random_int(&random, 0, longest);
        for (size_t i = 0; i < count; i++)
            noise[i] = steno_random_float(&random, -1, 1);
        assert_ok(steno_converter_write(&converter, noise, count, &got, &error));
        assert_ok(steno_converter_collect(&converter, &got, &error));
        assert_ok(steno_resampler_write(resampler, noise, count, &expected, &error));
        if (write % 3 != 0)
            continue;
        assert_ok(steno_converter_drain(&converter, &got, &error));
        assert_ok(steno_resampler_drain(resampler, &expected, &error));
        assert_int_equal(got.count, expected.count);
    }
    assert_memory_equal(got.items, expected.items, expected.count * sizeof(float));
    const size_t pieces = converter.sent;
    steno_converter_close(&converter);
    steno_resampler_close(resampler);
    free(noise);
    free(got.items);
    free(expected.items);
    return pieces;
}

static void pieces_give_the_samples_of_one_resampler(void **state)
{
    (void)state;
    static const int rates[] = {1000, 8000, 11025, 22050, 44100, 48000, 192000};
    hearing *it = open_hearing(2);
    const steno_crew crew = it->listener.crew;
    for (size_t i = 0; i < STENO_COUNT(rates); i++) {
        assert_true(expect_usual_samples(crew, rates[i], 2 * rates[i], 6) > 4);
        expect_usual_samples(crew, rates[i], 200, 30);
        expect_usual_samples(crew, rates[i], 1, 60);
    }
    assert_int_equal(expect_usual_samples(crew, 16000, 20000, 3), 0);
    assert_int_equal(expect_usual_samples(crew, 16001, 20000, 3), 0);
    close_hearing(it);
}

/* ---- Features -------------------------------------------------------------------------------------- */

static steno_status hold_window(steno_error *error)
{
    (void)error;
    wait_at_gate(NULL);
    return STENO_OK;
}

static steno_status fail_window(steno_error *error)
{
    return STENO_FAIL(error, STENO_ERROR_MEMORY, "no room for features");
}

static const float *second_of_tone(void)
{
    static float tone[SECOND];
    for (int i = 0; i < SECOND; i++)
        tone[i] = 0.1F * sinf(0.1F * (float)i);
    return tone;
}

/* A stream that has been given so many windows of one second, each ended by a flush. */
static steno_stream *write_windows(steno_model *model, int windows)
{
    steno_stream_options options = fixture_stream_options();
    options.vad = false;
    steno_stream *stream = NULL;
    assert_ok(steno_stream_open(&stream, model, &options, &error));
    for (int i = 0; i < windows; i++) {
        assert_ok(steno_stream_write(stream, second_of_tone(), SECOND, &error));
        steno_stream_flush(stream, NULL); /* whose failure the reader gets too */
    }
    return stream;
}

/* A window for each worker, whose features wait until the gate is opened. */
static steno_stream *hold_up_crew(steno_model *model)
{
    parrot.on_window = hold_window;
    set_gate(false);
    return write_windows(model, WORKERS);
}

/* Reads until nothing more can come. */
static steno_status count_segments(steno_stream *stream, int *segments, steno_error *error)
{
    const steno_event *event;
    steno_status status;
    while ((status = steno_tool_stream_catch_up(stream, &event, error)) == STENO_OK)
        *segments += event->type == STENO_EVENT_SEGMENT;
    return status;
}

static void features_are_made_side_by_side_while_the_writer_goes_on(void **state)
{
    (void)state;
    steno_model *model = parrot_open(THREADS);
    steno_stream *stream = hold_up_crew(model);
    expect_at_gate(WORKERS);
    assert_int_equal(parrot.windows, 0);
    set_gate(true);
    int segments = 0;
    assert_int_equal(count_segments(stream, &segments, NULL), STENO_AGAIN);
    assert_int_equal(segments, WORKERS);
    steno_stream_close(stream);
    steno_model_close(model);
}

/* With the crew held up there is no room for another window, so this one is cut after the later sound has
 * come.
 */
static void sound_after_a_flush_does_not_move_a_cut_before_it(void **state)
{
    (void)state;
    static const float silence[SECOND];
    steno_model *model = parrot_open(THREADS);
    steno_stream *stream = hold_up_crew(model);
    assert_ok(steno_stream_write(stream, second_of_tone(), SECOND, &error));
    assert_ok(steno_stream_write(stream, silence, SECOND, &error));
    assert_ok(steno_stream_flush(stream, &error)); /* within a chunk */
    assert_ok(steno_stream_write(stream, second_of_tone(), SECOND, &error));
    set_gate(true);
    const steno_event *event = NULL;
    for (int segments = 0; segments <= WORKERS; segments += event->type == STENO_EVENT_SEGMENT)
        assert_ok(steno_tool_stream_catch_up(stream, &event, &error));
    assert_float_equal(event->segment->end, WORKERS + 1.3, 0.01);
    steno_stream_close(stream);
    steno_model_close(model);
}

static void few_cpu_threads_are_left_to_the_model(void **state)
{
    (void)state;
    steno_model *model = parrot_open(2);
    steno_errand distraction = {.run = wait_at_gate};
    set_gate(false);
    steno_pool_post(model->runtime->pool, &distraction, NULL, NULL);
    expect_at_gate(1);
    steno_stream *stream = write_windows(model, 1);
    assert_int_equal(parrot.windows, 1);
    set_gate(true);
    steno_pool_await(model->runtime->pool, &distraction);
    steno_stream_close(stream);
    steno_model_close(model);
}

static void a_stream_can_be_cancelled_while_its_features_are_made(void **state)
{
    (void)state;
    steno_model *model = parrot_open(THREADS);
    steno_stream *stream = hold_up_crew(model);
    expect_at_gate(WORKERS);
    steno_stream_cancel(stream);
    int segments = 0;
    assert_fails(count_segments(stream, &segments, &error), STENO_ERROR_CANCELLED, "cancelled");
    set_gate(true);
    steno_stream_close(stream);
    assert_int_equal(parrot.windows, WORKERS);
    assert_int_equal(parrot.admissions, 0);
    steno_model_close(model);
}

static void a_failure_on_another_thread_reaches_the_reader(void **state)
{
    (void)state;
    steno_model *model = parrot_open(THREADS);
    parrot.on_window = fail_window;
    steno_stream *stream = write_windows(model, 1);
    int segments = 0;
    assert_fails(count_segments(stream, &segments, &error), STENO_ERROR_MEMORY, "no room for features");
    steno_stream_close(stream);
    steno_model_close(model);
}

/* ---- All together ---------------------------------------------------------------------------------- */

static steno_transcript *transcribe(steno_samples samples, int threads)
{
    steno_model *model =
        fixture_open_model(support_shared_path("fixtures/parakeet-tdt"), (fixture_setup){.threads = threads});
    steno_stream_options options = fixture_stream_options();
    options.max_window_ms = 5000;
    steno_transcript *transcript = NULL;
    assert_ok(steno_transcribe(&transcript, model, samples.items, samples.count, &options, &error));
    steno_model_close(model);
    return transcript;
}

static void a_crew_changes_no_bit_of_a_transcript(void **state)
{
    (void)state;
    steno_samples samples = sentences();
    steno_transcript *alone = transcribe(samples, 1), *helped = transcribe(samples, THREADS);
    assert_true(alone->segment_count >= 6);
    assert_int_equal(helped->segment_count, alone->segment_count);
    for (size_t i = 0; i < alone->segment_count; i++)
        fixture_assert_same_segment(helped->segments[i], alone->segments[i]);
    assert_true(helped->speech_duration == alone->speech_duration);
    steno_transcript_free(alone);
    steno_transcript_free(helped);
    free(samples.items);
}

int main(void)
{
    steno_mutex_init(&gate.lock);
    steno_condition_init(&gate.changed);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_depend_on_neither_threads_nor_writes),
        cmocka_unit_test(the_writer_leaves_the_vad_to_the_crew_but_cannot_run_far_ahead),
        cmocka_unit_test(pieces_give_the_samples_of_one_resampler),
        cmocka_unit_test(features_are_made_side_by_side_while_the_writer_goes_on),
        cmocka_unit_test(sound_after_a_flush_does_not_move_a_cut_before_it),
        cmocka_unit_test(few_cpu_threads_are_left_to_the_model),
        cmocka_unit_test(a_stream_can_be_cancelled_while_its_features_are_made),
        cmocka_unit_test(a_failure_on_another_thread_reaches_the_reader),
        cmocka_unit_test(a_crew_changes_no_bit_of_a_transcript),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
