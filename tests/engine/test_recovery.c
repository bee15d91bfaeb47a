/* A device that fails in mid-job. The CPU's own back end plays it, so the text must not change at all, and
 * every run can be the one that fails. tests/app has the same with a Vulkan driver. */
#include "engine/talk.h"

#include "base/error.h"
#include "engine/model.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS_WITH_CREW = 4 };

static struct {
    steno_backend_table table;
    const steno_backend_table *sound;
    atomic_int runs, fatal_run, faults;
    steno_status failure;
} device;

static steno_status advance_or_fail(steno_backend *backend, steno_program *program, bool *done,
                                    steno_error *error)
{
    if (device.runs >= device.fatal_run) {
        device.faults++;
        return STENO_FAIL(error, device.failure, "the device was lost");
    }
    const steno_status status = device.sound->advance(backend, program, done, error);
    device.runs += *done;
    return status;
}

static steno_model *open_failing(const char *path, int threads, int fatal_run)
{
    steno_model *model = fixture_open_model(path, (fixture_setup){.threads = threads});
    device.sound = model->first.backend->table;
    device.table = *device.sound;
    device.table.advance = advance_or_fail;
    device.runs = device.faults = 0;
    device.fatal_run = fatal_run;
    device.failure = STENO_ERROR_DEVICE;
    model->first.backend->table = &device.table;
    steno_mutex_lock(&model->scheduler.lock);
    model->scheduler.standby = steno_model_standby(model);
    steno_mutex_unlock(&model->scheduler.lock);
    return model;
}

static bool has_moved(const steno_model *model)
{
    const char *reason = steno_model_get_info(model)->fallback_reason;
    return reason && strcmp(reason, "the device was lost") == 0;
}

/* Sentences with pauses too short for a streaming model to sleep in, and then one after it has slept. */
static steno_samples read_speech(void)
{
    const char *const files[] = {"fixtures/speech/en-13.flac", "fixtures/speech/en-02.flac",
                                 "fixtures/speech/en-15.flac", "fixtures/speech/en-14.flac",
                                 "fixtures/speech/en-02.flac"};
    steno_samples audio = {0};
    for (size_t i = 0; i < STENO_COUNT(files); i++) {
        fixture_append_silence(&audio, i + 1 < STENO_COUNT(files) ? 0.9 : 20);
        fixture_append_audio(&audio, support_shared_path(files[i]));
    }
    return audio;
}

/* ---- Files ----------------------------------------------------------------------------------------- */

static steno_transcript *transcribe(steno_model *model, const steno_samples *audio)
{
    steno_stream_options options = fixture_stream_options();
    options.word_times = true;
    options.fallback = false;
    steno_transcript *transcript;
    assert_ok(steno_transcribe(&transcript, model, audio->items, audio->count, &options, &error));
    return transcript;
}

static void assert_file_survives(const char *path, const steno_samples *audio)
{
    steno_model *model = open_failing(path, 1, INT_MAX);
    steno_transcript *whole = transcribe(model, audio);
    assert_true(whole->segment_count > 0 && !has_moved(model));
    steno_model_close(model);
    const int fatal_runs[] = {0, device.runs / 2, device.runs - 1};
    for (size_t i = 0; i < STENO_COUNT(fatal_runs); i++) {
        model = open_failing(path, i == 0 ? THREADS_WITH_CREW : 1, fatal_runs[i]);
        const steno_model_info *before = steno_model_get_info(model);
        steno_transcript *redone = transcribe(model, audio);
        /* Two windows may share a run this time, so that the last one is never reached. */
        assert_true(has_moved(model) || (fatal_runs[i] > 0 && device.faults == 0));
        assert_null(before->fallback_reason);
        assert_string_equal(before->device, "cpu");
        assert_int_equal(redone->warning_count, whole->warning_count + has_moved(model));
        assert_int_equal(redone->segment_count, whole->segment_count);
        for (size_t s = 0; s < whole->segment_count; s++)
            fixture_assert_same_segment(redone->segments[s], whole->segments[s]);
        steno_transcript_free(redone);
        steno_model_close(model);
    }
    steno_transcript_free(whole);
}

static void a_whisper_file_is_whole(void **state)
{
    (void)state;
    steno_samples audio = {0};
    fixture_append_audio(&audio, support_source_path("samples/hello.wav"));
    assert_file_survives(support_model_path("whisper-tiny"), &audio);
    free(audio.items);
}

static void a_transducer_file_is_whole(void **state)
{
    const char *path = support_shared_path(*state);
    steno_samples audio = read_speech();
    assert_file_survives(path, &audio);
    free(audio.items);
}

/* ---- Live streams ---------------------------------------------------------------------------------- */

static talk *dictate(steno_model *model, int chunk_ms, const steno_samples *audio)
{
    steno_stream_options options = talk_options();
    options.chunk_ms = chunk_ms;
    talk *caller = talk_open(model, options);
    talk_say(caller, audio->items, audio->count);
    talk_finish(caller);
    return caller;
}

static void assert_same_talk(const talk *redone, const talk *whole)
{
    assert_int_equal(redone->other_warnings, whole->other_warnings + 1);
    assert_int_equal(redone->losses, whole->losses);
    assert_int_equal(redone->count, whole->count);
    for (int u = 0; u < whole->count; u++)
        assert_string_equal(redone->utterances[u].text, whole->utterances[u].text);
}

static void a_live_stream_is_whole(void **state)
{
    const char *path = support_shared_path(*state);
    steno_samples audio = read_speech();
    for (int chunk_ms = 80; chunk_ms <= 1120; chunk_ms *= 14) {
        steno_model *model = open_failing(path, 1, INT_MAX);
        talk *whole = dictate(model, chunk_ms, &audio);
        assert_true(whole->count >= 2);
        steno_model_close(model);
        const int runs = device.runs;
        int failures = 0;
        for (int run = 0; run < runs; run += 1 + runs / 7) {
            model = open_failing(path, 1, run);
            talk *redone = dictate(model, chunk_ms, &audio);
            /* How much a run takes on depends on the threads' pace, so there may be fewer this time. */
            if (has_moved(model)) {
                assert_same_talk(redone, whole);
                failures++;
            }
            free(redone);
            steno_model_close(model);
        }
        assert_true(failures >= 2);
        free(whole);
    }
    free(audio.items);
}

/* It has no job out when the device goes, and learns of it only with its next chunk. */
static void a_stream_that_was_waiting_is_whole(void **state)
{
    steno_model *model = open_failing(support_shared_path(*state), 1, INT_MAX);
    steno_samples clip = talk_read_speech(support_shared_path("fixtures/speech/en-02.flac"));
    talk *waiting = talk_open(model, talk_options());
    const size_t half = clip.count * 2 / 3;
    talk_say(waiting, clip.items, half);
    if (waiting->utterances[0].deltas == 0) /* writing reads events too */
        talk_await(waiting, STENO_EVENT_DELTA);
    device.fatal_run = 0;
    steno_transcript_free(transcribe(model, &clip));
    assert_true(has_moved(model));
    talk_say(waiting, clip.items + half, clip.count - half);
    talk_finish(waiting);
    assert_true(waiting->count == 1 && waiting->other_warnings == 1);
    assert_string_equal(waiting->utterances[0].text, " Please open the kitchen window.");
    free(waiting);
    free(clip.items);
    steno_model_close(model);
}

static void both_causes_are_named_if_the_cpu_has_no_room(void **state)
{
    steno_model *model = open_failing(support_shared_path(*state), 1, 0);
    model->runtime->memory_limit = 1;
    steno_samples clip = talk_read_speech(support_shared_path("fixtures/speech/en-02.flac"));
    steno_transcript *transcript;
    for (int again = 0; again < 2; again++)
        assert_fails(steno_transcribe(&transcript, model, clip.items, clip.count, NULL, &error),
                     STENO_ERROR_MEMORY, "the device was lost; and the CPU cannot take over: ");
    free(clip.items);
    steno_model_close(model);
}

static void the_hosts_lack_of_memory_is_not_the_devices_fault(void **state)
{
    steno_model *model = open_failing(support_shared_path(*state), 1, 0);
    device.failure = STENO_ERROR_MEMORY;
    steno_samples clip = talk_read_speech(support_shared_path("fixtures/speech/en-02.flac"));
    steno_transcript *transcript;
    assert_int_equal(steno_transcribe(&transcript, model, clip.items, clip.count, NULL, NULL),
                     STENO_ERROR_MEMORY);
    device.fatal_run = INT_MAX;
    transcript = transcribe(model, &clip);
    assert_true(transcript->segment_count > 0 && !has_moved(model));
    steno_transcript_free(transcript);
    free(clip.items);
    steno_model_close(model);
}

int main(void)
{
    char nemotron[] = "fixtures/nemotron", parakeet[] = "fixtures/parakeet-tdt";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whisper_file_is_whole),
        cmocka_unit_test_prestate(a_transducer_file_is_whole, parakeet),
        cmocka_unit_test_prestate(a_transducer_file_is_whole, nemotron),
        cmocka_unit_test_prestate(a_live_stream_is_whole, parakeet),
        cmocka_unit_test_prestate(a_live_stream_is_whole, nemotron),
        cmocka_unit_test_prestate(a_stream_that_was_waiting_is_whole, nemotron),
        cmocka_unit_test_prestate(both_causes_are_named_if_the_cpu_has_no_room, parakeet),
        cmocka_unit_test_prestate(the_hosts_lack_of_memory_is_not_the_devices_fault, parakeet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
