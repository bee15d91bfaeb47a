/* Reading, loading and transcribing, with each request for memory or a thread refused in turn. */
#include "base/error.h"
#include "engine/model.h"
#include "engine/tools.h"
#include "faults/scarcity.h"
#include "faults/small_models.h"
#include "faults/sweep.h"
#include "models/fixtures.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ADD(result, value) sweep_add(result, &(value), sizeof(value))

static const char *whisper(void)
{
    return small_whisper_write(support_temporary_path("whisper.gguf"));
}

static const char *conformer(small_conformer kind)
{
    return small_conformer_write(support_temporary_path("conformer.gguf"), kind);
}

/* ---- Reading each format --------------------------------------------------------------------------- */

/* Jansson's own writer allocates. */
static void add_json(sweep_result *result, json_t *value)
{
    const double number = json_is_true(value) ? 1 : json_number_value(value);
    ADD(result, number);
    sweep_add(result, json_string_value(value), json_string_length(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        add_json(result, json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        sweep_add(result, json_object_iter_key(at), json_object_iter_key_len(at));
        add_json(result, json_object_iter_value(at));
    }
}

static void add_checkpoint(sweep_result *result, const steno_checkpoint *checkpoint)
{
    const steno_vocabulary *vocabulary = &checkpoint->vocabulary;
    sweep_add_text(result, checkpoint->architecture);
    add_json(result, checkpoint->keys);
    sweep_add(result, vocabulary->bytes.items, vocabulary->bytes.count);
    sweep_add(result, vocabulary->ends.items, vocabulary->ends.count * sizeof *vocabulary->ends.items);
    for (size_t i = 0; i < checkpoint->tensors.count; i++) {
        sweep_add_text(result, checkpoint->tensors.items[i].name);
        ADD(result, checkpoint->tensors.items[i].shape);
    }
}

static steno_status read_checkpoint(const void *path, sweep_result *result, steno_error *error)
{
    steno_checkpoint checkpoint;
    STENO_TRY(steno_checkpoint_open(&checkpoint, path, error));
    add_checkpoint(result, &checkpoint);
    steno_checkpoint_close(&checkpoint);
    return STENO_OK;
}

static steno_status read_model(const void *path, sweep_result *result, steno_error *error)
{
    steno_model_file file;
    const steno_status status = steno_model_file_open(&file, path, error);
    if (status == STENO_OK) {
        add_checkpoint(result, &file.checkpoint);
        add_json(result, file.blueprint.keys);
        ADD(result, file.blueprint.tensors.count);
        for (int i = 0; i < file.blueprint.language_count; i++)
            sweep_add_text(result, file.blueprint.languages[i]);
    }
    steno_model_file_close(&file);
    return status;
}

static void reading_whisper_cpp_files(void **state)
{
    (void)state;
    sweep(read_checkpoint, small_ggml_path(), "whisper");
    sweep(read_model, support_shared_path("fixtures/peers/parakeet-tdt.whisper-cpp.q8_0.bin"), "parakeet");
}

static void reading_conformer_folders(void **state)
{
    (void)state;
    sweep(read_model, support_shared_path("fixtures/parakeet-tdt"), "parakeet_tdt");
    sweep(read_model, support_shared_path("fixtures/parakeet-ctc"), "parakeet_ctc");
    sweep(read_model, support_shared_path("fixtures/nemotron"), "nemotron");
}

static void reading_other_programs_gguf_files(void **state)
{
    (void)state;
    sweep(read_model, support_shared_path("fixtures/peers/parakeet-tdt.nemo-speech.q8_0.gguf"), "parakeet");
    sweep(read_model, support_shared_path("fixtures/peers/parakeet-tdt.parakeet-cpp.q4_k.gguf"), "parakeet");
    sweep(read_model, support_shared_path("fixtures/peers/nemotron.nemo-speech.q8_0.gguf"), "nemotron");
    sweep(read_model, support_shared_path("fixtures/peers/nemotron.parakeet-cpp.q8_0.gguf"), "nemotron");
}

static void write_text(const char *name, const char *text)
{
    support_write_file(support_temporary_path(name), text, strlen(text));
}

/* With the files that the trained models' folders lack: shards, a Whisper's vocabulary, SentencePiece. */
static void reading_other_folders(void **state)
{
    (void)state;
    const char *folder = support_temporary_path("folder");
    assert_ok(steno_folder_create(folder, &error));
    const char shard[] =
        "\x37\0\0\0\0\0\0\0{\"t\":{\"dtype\":\"F32\",\"shape\":[1],\"data_offsets\":[0,4]}} 1234";
    support_write_file(support_temporary_path("folder/a.safetensors"), shard, sizeof shard - 1);
    write_text("folder/model.safetensors.index.json", "{\"weight_map\": {\"t\": \"a.safetensors\"}}");
    write_text("folder/config.json", "{\"model_type\": \"parakeet_ctc\", \"not JSON\": NaN}");
    /* Each ends just where Jansson's buffer for a token has to grow. */
    write_text("folder/preprocessor_config.json", "{\"fourteen bytes\": 0.12345678901234567890123456789}");
    write_text("folder/tokenizer.model", "\x0A\x06\x0A\x04word");
    sweep(read_checkpoint, folder, "parakeet_ctc");

    write_text("folder/config.json", "{\"model_type\": \"whisper\"}");
    write_text("folder/vocab.json", "{\"a\": 0, \"\\u0120the\": 2, \"\\u00c3\\u00a9\": 1}");
    sweep(read_checkpoint, folder, "whisper");
}

/* ---- Describing and converting --------------------------------------------------------------------- */

static steno_status describe(const void *path, sweep_result *result, steno_error *error)
{
    json_t *description;
    STENO_TRY(steno_tool_describe(&description, path, error));
    sweep_add_text(result, json_string_value(json_object_get(description, "family")));
    add_json(result, description);
    json_decref(description);
    return STENO_OK;
}

static steno_status convert(const void *context, sweep_result *result, steno_error *error)
{
    const char *const *paths = context;
    unlink(paths[1]);
    STENO_TRY(steno_tool_convert(paths[0], paths[1], "q8_0", NULL, error));
    scarcity_lift();
    return read_checkpoint(paths[1], result, error);
}

static void describing_and_converting(void **state)
{
    (void)state;
    const char *const paths[] = {conformer(SMALL_NEMOTRON), support_temporary_path("q8_0.gguf")};
    sweep(describe, paths[0], "nemotron");
    sweep(convert, paths, "nemotron");
}

/* ---- Transcribing ---------------------------------------------------------------------------------- */

enum { USUAL_SPEECH = 20000, LONG_SPEECH = 48000 }; /* in samples */

typedef struct request {
    const char *path, *cache_folder;
    size_t samples;
    bool is_dictated; /* in pieces, with a flush, rather than by `steno_transcribe` */
    int threads;
    steno_precision precision;
    steno_stream_options options;
} request;

static float *speech;

static void add_segment(sweep_result *result, const steno_segment *segment)
{
    sweep_add_text(result, segment->text);
    sweep_add_text(result, segment->language);
    sweep_add(result, segment->tokens, segment->token_count * sizeof *segment->tokens);
    ADD(result, segment->start);
    ADD(result, segment->end);
    ADD(result, segment->loudest_channel);
    for (size_t i = 0; i < segment->token_count; i++)
        sweep_add_text(result, segment->token_details[i].text);
    for (size_t i = 0; i < segment->word_count; i++) {
        sweep_add_text(result, segment->words[i].text);
        ADD(result, segment->words[i].start);
        ADD(result, segment->words[i].end);
    }
    for (size_t i = 0; i < segment->alternative_count; i++)
        sweep_add_text(result, segment->alternatives[i].text);
}

static steno_status hear_whole(steno_model *model, const request *job, sweep_result *result,
                               steno_error *error)
{
    steno_transcript *transcript;
    STENO_TRY(steno_transcribe(&transcript, model, speech, job->samples / job->options.channels,
                               &job->options, error));
    sweep_add_text(result, transcript->text);
    sweep_add_text(result, transcript->language);
    for (size_t i = 0; i < transcript->segment_count; i++)
        add_segment(result, transcript->segments[i]);
    for (size_t i = 0; i < transcript->warning_count; i++)
        sweep_add_text(result, transcript->warnings[i]->code);
    steno_transcript_free(transcript);
    return STENO_OK;
}

/* Until the stream ends or wants more audio. Partials and progress depend on timing, and are left out. */
static steno_status read_events(steno_stream *stream, sweep_result *result, steno_error *error)
{
    const steno_event *event;
    steno_status status;
    while ((status = steno_tool_stream_catch_up(stream, &event, error)) == STENO_OK &&
           event->type != STENO_EVENT_END) {
        if (event->type != STENO_EVENT_PARTIAL && event->type != STENO_EVENT_PROGRESS) {
            ADD(result, event->type);
            sweep_add_text(result, event->warning ? event->warning->code : event->text);
        }
        if (event->segment)
            add_segment(result, event->segment);
    }
    return status == STENO_AGAIN ? STENO_OK : status;
}

static steno_status dictate(steno_stream *stream, size_t samples, sweep_result *result, steno_error *error)
{
    enum { PIECES = 4 };
    const size_t size = samples / PIECES;
    for (int piece = 0; piece < PIECES; piece++) {
        STENO_TRY(steno_stream_write(stream, speech + piece * size, size, error));
        if (piece == PIECES - 2)
            STENO_TRY(steno_stream_flush(stream, error));
        STENO_TRY(read_events(stream, result, error));
    }
    STENO_TRY(steno_stream_finish(stream, error));
    return read_events(stream, result, error);
}

static steno_status hear(steno_model *model, const request *job, sweep_result *result, steno_error *error)
{
    if (!job->is_dictated)
        return hear_whole(model, job, result, error);
    steno_stream *stream;
    STENO_TRY(steno_stream_open(&stream, model, &job->options, error));
    const steno_status status = dictate(stream, job->samples, result, error);
    steno_stream_close(stream);
    return status;
}

static steno_status open_model(steno_model **model, const request *job, steno_error *error)
{
    steno_runtime_options runtime;
    steno_runtime_options_init(&runtime, sizeof runtime);
    runtime.device = "cpu";
    runtime.cache_folder = job->cache_folder;
    runtime.threads = STENO_MAX(job->threads, 1);
    steno_model_options options;
    steno_model_options_init(&options, sizeof options);
    options.precision = job->precision;
    options.max_beam_size = 2;
    options.max_live_streams = 1; /* so that one whose place was not given back shows */
    STENO_TRY(steno_runtime_open(&options.runtime, &runtime, error));
    const steno_status status = steno_model_open(model, job->path, &options, error);
    steno_runtime_close(options.runtime);
    return status;
}

/* A stream that ran out of memory must leave its model fit for the next. */
static steno_status transcribe(const void *context, sweep_result *result, steno_error *error)
{
    const request *job = context;
    steno_model *model;
    STENO_TRY(open_model(&model, job, error));
    steno_status status = hear(model, job, result, error);
    if (sweep_blames_memory(status, error) && scarcity_lift()) {
        *result = (sweep_result){0};
        status = hear(model, job, result, error) == STENO_OK ? STENO_OK : STENO_ERROR_INTERNAL;
    }
    steno_model_close(model);
    return status;
}

static request request_for(const char *path)
{
    static const char *const hotwords[] = {"w7 w8", "Zoe\xCC\x88"};
    if (!speech)
        speech = support_read_audio(support_source_path("samples/hello.wav"), &(size_t){0});
    request job = {.path = path, .samples = USUAL_SPEECH, .options = fixture_stream_options()};
    job.options.hotwords = hotwords;
    job.options.hotword_count = STENO_COUNT(hotwords);
    job.options.audio_context_ms = 7000; /* quicker; and a warning with another family */
    job.options.word_times = true;
    job.options.beam_size = 2;
    return job;
}

static void whisper_with_beams_and_word_times(void **state)
{
    (void)state;
    request job = request_for(whisper());
    job.options.sample_rate = 15000;
    job.options.max_segment_length = 10;
    sweep(transcribe, &job, "w300 w301 w302");
}

static void whisper_in_sequence_with_fallback(void **state)
{
    (void)state;
    request job = request_for(whisper());
    job.options.prompt = "w400";
    job.options.sequential = true;
    job.options.vad = false;
    job.options.compression_threshold = 0;
    job.options.temperature_step = 0.6F;
    sweep(transcribe, &job, "w300 w301 w302");
}

static void whisper_live(void **state)
{
    (void)state;
    request job = request_for(whisper());
    job.is_dictated = job.options.live = true;
    job.options.language = "en";
    job.options.beam_size = 1;
    sweep(transcribe, &job, "w300");
}

static void tdt_with_alternatives(void **state)
{
    (void)state;
    request job = request_for(conformer(SMALL_TDT));
    job.options.alternatives = 2;
    job.options.prompt = "gets a warning";
    job.cache_folder = support_temporary_path("cache");
    sweep(transcribe, &job, "w");
}

static void ctc_in_stereo_on_four_threads(void **state)
{
    (void)state;
    request job = request_for(conformer(SMALL_CTC));
    job.threads = 4; /* from which on the pool's threads prepare the audio */
    job.precision = STENO_PRECISION_F32;
    job.options.channels = 2;
    job.options.sample_rate = 8000;
    job.options.beam_size = 0;
    sweep(transcribe, &job, "w");
}

static void nemotron_live_and_on_a_recording(void **state)
{
    (void)state;
    request job = request_for(conformer(SMALL_NEMOTRON));
    job.options.beam_size = 1;
    sweep(transcribe, &job, "w");
    job.is_dictated = job.options.live = true;
    sweep(transcribe, &job, "w");
}

static void greedy_tdt_in_several_windows_with_a_flush(void **state)
{
    (void)state;
    request job = request_for(conformer(SMALL_TDT));
    job.is_dictated = true;
    job.options.beam_size = 1;
    job.options.max_window_ms = 1000;
    sweep(transcribe, &job, "w");
}

/* These thresholds take every window for silence, so the speech is tried again, and then warned of. */
static void whisper_that_loses_speech(void **state)
{
    (void)state;
    request job = request_for(whisper());
    job.samples = LONG_SPEECH;
    job.options.beam_size = 1;
    job.options.language = "en";
    job.options.logprob_threshold = 1;
    job.options.no_speech_threshold = -1;
    sweep(transcribe, &job, "speech_not_decoded");
}

static void a_vad_from_a_file(void **state)
{
    (void)state;
    request job = request_for(conformer(SMALL_TDT));
    job.options.vad_model = support_shared_path("models/for-tests-silero-v6.2.0-ggml.bin");
    sweep(transcribe, &job, "w");
    job.options.vad_model = support_shared_path("models/silero_vad.onnx");
    sweep(transcribe, &job, "w");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_conformer_folders),
        cmocka_unit_test(reading_other_folders),
        cmocka_unit_test(reading_whisper_cpp_files),
        cmocka_unit_test(reading_other_programs_gguf_files),
        cmocka_unit_test(describing_and_converting),
        cmocka_unit_test(tdt_with_alternatives),
        cmocka_unit_test(greedy_tdt_in_several_windows_with_a_flush),
        cmocka_unit_test(ctc_in_stereo_on_four_threads),
        cmocka_unit_test(nemotron_live_and_on_a_recording),
        cmocka_unit_test(a_vad_from_a_file),
        cmocka_unit_test(whisper_with_beams_and_word_times),
        cmocka_unit_test(whisper_in_sequence_with_fallback),
        cmocka_unit_test(whisper_that_loses_speech),
        cmocka_unit_test(whisper_live),
    };
    if (getenv("STENO_TEST_FILTER"))
        cmocka_set_test_filter(getenv("STENO_TEST_FILTER"));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(speech);
    return failures;
}
