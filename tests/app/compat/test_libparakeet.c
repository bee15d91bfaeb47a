/* libparakeet, beside the results that were recorded from parakeet.cpp's own library. */
#include "models/fixtures.h"

#include "engine/model.h"
#include "parakeet_capi.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TDT "fixtures/peers/parakeet-tdt.parakeet-cpp.q4_k.gguf"
#define NEMOTRON "fixtures/peers/nemotron.parakeet-cpp.q8_0.gguf"
#define CTC "fixtures/parakeet-ctc"
#define WINDOW "Please open the kitchen window."
#define APPLES "Hello, my brother will bring 12 apples tomorrow."
#define BARE_WINDOW "please open the kitchen window"

enum { RATE = 16000, FRAME = 1280, CTC_CLASSES = 257 };

static steno_samples clips[2]; /* WINDOW and APPLES */

static const steno_samples *clip(int which)
{
    if (clips[which].count == 0)
        fixture_append_audio(&clips[which], support_shared_path(which == 0 ? "fixtures/speech/en-02.flac"
                                                                           : "fixtures/speech/en-03.flac"));
    return &clips[which];
}

static void append(steno_samples *samples, const steno_samples *more)
{
    assert_true(STENO_ARRAY_RESERVE(samples, more->count));
    memcpy(samples->items + samples->count, more->items, more->count * sizeof(float));
    samples->count += more->count;
}

static const char *write_wav(const steno_samples *samples)
{
    const uint32_t size = (uint32_t)(samples->count * sizeof(float));
    const uint32_t numbers[] = {0, size + 36, 0, 0, 16, 3 | 1 << 16, RATE, RATE * 4, 4 | 32 << 16, 0, size};
    char *bytes = support_allocate(sizeof numbers + size, 1);
    memcpy(bytes, numbers, sizeof numbers);
    const char *const names[] = {[0] = "RIFF", [2] = "WAVE", [3] = "fmt ", [9] = "data"};
    for (size_t i = 0; i < STENO_COUNT(names); i++)
        if (names[i])
            memcpy(bytes + 4 * i, names[i], 4);
    memcpy(bytes + sizeof numbers, samples->items, size);
    const char *path = support_temporary_path("clip.wav");
    support_write_file(path, bytes, sizeof numbers + size);
    free(bytes);
    return path;
}

static parakeet_ctx *load(const char *path)
{
    parakeet_ctx *ctx = parakeet_capi_load(path);
    assert_string_equal(parakeet_capi_last_error(NULL), "");
    assert_non_null(ctx);
    return ctx;
}

static char *transcribe(parakeet_ctx *ctx, const steno_samples *samples, int decoder)
{
    return parakeet_capi_transcribe_pcm(ctx, samples->items, (int)samples->count, RATE, decoder);
}

static void expect_text(char *text, const char *expected)
{
    assert_non_null(text);
    assert_string_equal(text, expected);
    parakeet_capi_free_string(text);
}

#define expect_failure(ctx, failed, words)                                                                   \
    (assert_true(failed), support_expect_words(__FILE__, __LINE__, parakeet_capi_last_error(ctx), words))

static json_t *parse(char *document)
{
    assert_non_null(document);
    json_t *value = json_loads(document, 0, NULL);
    assert_non_null(value);
    parakeet_capi_free_string(document);
    return value;
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static double number_of(const json_t *object, const char *key)
{
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

/* ---- Beside the recording -------------------------------------------------------------------------- */

/* The first result of that call, for `free`. */
static char *recorded(const char *call)
{
    FILE *file = fopen(support_shared_path("fixtures/peers/exchanges/parakeet-cpp-capi.jsonl"), "rb");
    assert_non_null(file);
    char *result = NULL;
    while (!result) {
        json_t *line = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL);
        assert_non_null(line);
        if (strcmp(text_of(line, "call"), call) == 0)
            result = steno_format("%s", text_of(line, "result"));
        json_decref(line);
    }
    fclose(file);
    return result;
}

static size_t decimals_in(const char *start, const char *end)
{
    const char *point = memchr(start, '.', (size_t)(end - start));
    return point ? (size_t)(end - point) : 0;
}

/* Integer kernels round otherwise than ggml's, which may move a token by a frame. */
static double tolerance_for(const char *key_end, double expected)
{
    if (strncmp(key_end - strlen("id\":"), "id\":", strlen("id\":")) == 0)
        return 0;
    if (strncmp(key_end - strlen("score\":"), "score\":", strlen("score\":")) == 0)
        return 0.02;
    return expected == floor(expected) ? 1 : 0.0801;
}

/* Byte for byte, but that numbers may differ a little, with the same number of decimals. It frees both. */
static void expect_alike(char *document, char *expected)
{
    assert_non_null(document);
    char *theirs = expected, *ours = document;
    while (*ours && *ours == *theirs) {
        const bool is_number = *ours == ':' && (isdigit((unsigned char)ours[1]) || ours[1] == '-');
        const char *our_start = ++ours, *their_start = ++theirs;
        if (!is_number)
            continue;
        const double our_value = strtod(ours, &ours), their_value = strtod(theirs, &theirs);
        assert_int_equal(decimals_in(our_start, ours), decimals_in(their_start, theirs));
        if (fabs(our_value - their_value) > tolerance_for(our_start, their_value))
            assert_string_equal(our_start, their_start);
    }
    assert_string_equal(ours, theirs);
    free(expected);
    parakeet_capi_free_string(document);
}

static void documents_are_as_recorded(void **state)
{
    (void)state;
    parakeet_ctx *ctx = load(support_shared_path(TDT));
    const char *apples = write_wav(clip(1));
    expect_alike(parakeet_capi_transcribe_path(ctx, apples, 0), recorded("transcribe_path"));
    expect_alike(parakeet_capi_transcribe_path_json(ctx, apples, 2), recorded("transcribe_path_json"));

    const char *window = write_wav(clip(0));
    expect_alike(parakeet_capi_transcribe_path_lang(ctx, window, 0, "xx"), recorded("transcribe_path_lang"));
    /* Its second hypothesis is the same text again, which steno would leave out. */
    char *best = recorded("transcribe_path_nbest_json");
    memcpy(strstr(best, ",{\"text\""), "]}", sizeof "]}");
    expect_alike(parakeet_capi_transcribe_path_nbest_json(ctx, window, 4, 1, 1, NULL), best);

    steno_samples both = {0};
    append(&both, clip(0));
    append(&both, clip(1));
    const int lengths[] = {(int)clip(0)->count, (int)clip(1)->count};
    expect_alike(parakeet_capi_transcribe_pcm_batch_json(ctx, both.items, lengths, 2, RATE, 0),
                 recorded("transcribe_pcm_batch_json"));
    free(both.items);
    parakeet_capi_free(ctx);
}

/* ---- Recordings ------------------------------------------------------------------------------------ */

static void a_batch_of_any_size_keeps_its_order(void **state)
{
    (void)state;
    enum { CLIPS = 21 };
    const float *samples[CLIPS];
    int lengths[CLIPS];
    char *texts[CLIPS];
    for (int i = 0; i < CLIPS; i++) {
        samples[i] = clip(i % 2)->items;
        lengths[i] = i % 3 == 0 ? 0 : (int)clip(i % 2)->count;
    }
    parakeet_ctx *ctx = load(support_shared_path(TDT));
    assert_int_equal(parakeet_capi_transcribe_pcm_batch(ctx, samples, lengths, CLIPS, RATE, 0, texts), 0);
    for (int i = 0; i < CLIPS; i++)
        expect_text(texts[i], i % 3 == 0 ? "" : i % 2 ? APPLES : WINDOW);

    const float not_a_number = NAN;
    samples[CLIPS - 1] = &not_a_number;
    lengths[CLIPS - 1] = 1;
    expect_failure(ctx, parakeet_capi_transcribe_pcm_batch(ctx, samples, lengths, CLIPS, RATE, 0, texts) == 1,
                   "finite");
    for (int i = 0; i < CLIPS; i++)
        assert_null(texts[i]);
    expect_text(parakeet_capi_transcribe_pcm_batch_json(ctx, samples[0], lengths, 0, RATE, 0), "[]");
    parakeet_capi_free(ctx);
}

static void the_best_texts_span_all_windows(void **state)
{
    (void)state;
    steno_samples samples = {0};
    append(&samples, clip(0));
    fixture_append_silence(&samples, 40);
    append(&samples, clip(1));
    parakeet_ctx *ctx = load(support_shared_path(TDT));
    for (int normalised = 0; normalised <= 1; normalised++) {
        json_t *document = parse(parakeet_capi_transcribe_pcm_nbest_json(
            ctx, samples.items, (int)samples.count, RATE, 6, 3, normalised, ""));
        const json_t *all = json_object_get(document, "hypotheses"), *best = json_array_get(all, 0);
        const json_t *tokens = json_object_get(best, "tokens");
        const char *rank = normalised ? "normalized_score" : "score";
        assert_int_equal(json_array_size(all), 3);
        assert_string_equal(text_of(best, "text"), WINDOW " " APPLES);
        assert_true(number_of(json_array_get(tokens, json_array_size(tokens) - 1), "t") > 45);
        for (size_t i = 1; i < 3; i++)
            assert_true(number_of(json_array_get(all, i), rank) <
                        number_of(json_array_get(all, i - 1), rank));
        json_decref(document);
    }
    free(samples.items);
    parakeet_capi_free(ctx);
}

static void a_language_is_checked_and_its_tag_left_out(void **state)
{
    (void)state;
    parakeet_ctx *ctx = load(support_shared_path(NEMOTRON));
    const int count = (int)clip(0)->count;
    char *document =
        parakeet_capi_transcribe_pcm_batch_json_lang(ctx, clip(0)->items, &count, 1, RATE, 0, "en-US");
    assert_non_null(document);
    assert_non_null(strstr(document, "[{\"text\":\"" WINDOW "\","));
    assert_null(strchr(document, '<'));
    parakeet_capi_free_string(document);
    expect_failure(ctx, !parakeet_capi_transcribe_pcm_lang(ctx, clip(0)->items, count, RATE, 0, "xx"),
                   "'xx'");
    expect_failure(ctx, !parakeet_capi_stream_begin_lang(ctx, "xx"), "'xx'");
    parakeet_capi_free(ctx);
}

/* ---- CTC ------------------------------------------------------------------------------------------- */

/* Gives the rows, and what a greedy search makes of them. */
static int read_scores(parakeet_ctx *ctx, const steno_samples *samples, steno_string *tokens)
{
    float *scores;
    int rows, classes, before = -1;
    assert_int_equal(parakeet_capi_transcribe_pcm_logits(ctx, samples->items, (int)samples->count, RATE,
                                                         &scores, &rows, &classes),
                     0);
    assert_int_equal(classes, CTC_CLASSES);
    for (int row = 0; row < rows; row++) {
        const float *logprobs = scores + (size_t)row * CTC_CLASSES;
        double sum = 0;
        int best = 0;
        for (int i = 0; i < CTC_CLASSES; i++) {
            sum += expf(logprobs[i]);
            best = logprobs[i] > logprobs[best] ? i : best;
        }
        assert_true(fabs(sum - 1) < 1e-4);
        if (best != before && best != CTC_CLASSES - 1)
            steno_string_format(tokens, "%d@%d ", best, row);
        before = best;
    }
    parakeet_capi_free_logits(scores);
    return rows;
}

static void expect_reference_scores(parakeet_ctx *ctx)
{
    json_t *reference = fixture_read_json("expected/parakeet-ctc.json");
    const json_t *known = json_array_get(json_object_get(reference, "clips"), 1);
    steno_string found = {0}, expected = {0};
    for (size_t i = 0; i < json_array_size(json_object_get(known, "tokens")); i++)
        steno_string_format(&expected, "%d@%d ",
                            (int)json_integer_value(json_array_get(json_object_get(known, "tokens"), i)),
                            (int)json_integer_value(json_array_get(json_object_get(known, "frames"), i)));
    assert_int_equal(read_scores(ctx, clip(0), &found), number_of(known, "encoder_frames"));
    assert_string_equal(found.items, expected.items);
    steno_string_free(&found);
    steno_string_free(&expected);
    json_decref(reference);
}

static void scores_are_the_references_at_any_length(void **state)
{
    (void)state;
    enum { PERIOD = 35, COPIES = 24 }; /* rows, and clips: three windows, whose seams fall within words */
    parakeet_ctx *ctx = load(support_shared_path(CTC));
    expect_reference_scores(ctx);
    expect_failure(ctx, !transcribe(ctx, clip(0), 2), "no TDT or RNNT");

    steno_samples samples = {.items = support_allocate((size_t)COPIES * PERIOD * FRAME, sizeof(float))};
    steno_string tokens = {0};
    assert_int_equal(read_scores(ctx, &samples, &tokens), 0);
    for (; samples.count < (size_t)COPIES * PERIOD * FRAME; samples.count += (size_t)PERIOD * FRAME)
        memcpy(samples.items + samples.count, clip(0)->items, clip(0)->count * sizeof(float));
    assert_int_equal(read_scores(ctx, &samples, &tokens), COPIES * PERIOD);
    /* Each copy's first piece keeps its place, so no row is lost or doubled at a seam. */
    const long first_piece = strtol(tokens.items, NULL, 10),
               first_row = strtol(strchr(tokens.items, '@') + 1, NULL, 10);
    for (long copy = 1; copy < COPIES; copy++) {
        bool is_there = false;
        for (long row = first_row - 1; row <= first_row + 1; row++) {
            char token[48];
            snprintf(token, sizeof token, " %ld@%ld ", first_piece, copy * PERIOD + row);
            is_there = is_there || strstr(tokens.items, token);
        }
        assert_true(is_there);
    }
    steno_string_free(&tokens);
    free(samples.items);
    parakeet_capi_free(ctx);
}

/* The CTC model, with a transducer that was trained for another encoder and so has nothing to say. */
static const char *write_hybrid(void)
{
    static const char *const keys[] = {"predictor_layers", "predictor_width", "max_symbols", "durations"};
    steno_model_file ctc, tdt;
    assert_ok(steno_model_file_open(&ctc, support_shared_path(CTC), &error));
    assert_ok(steno_model_file_open(&tdt, support_shared_path("fixtures/parakeet-tdt"), &error));
    for (size_t i = 0; i < STENO_COUNT(keys); i++)
        json_object_set(ctc.blueprint.keys, keys[i], json_object_get(tdt.blueprint.keys, keys[i]));
    for (size_t i = 0; i < tdt.blueprint.tensors.count; i++)
        if (strncmp(tdt.blueprint.tensors.items[i].tensor.name, "encoder.", strlen("encoder.")) != 0)
            assert_true(STENO_ARRAY_PUSH(&ctc.blueprint.tensors, tdt.blueprint.tensors.items[i]));
    const char *path = support_temporary_path("hybrid.gguf");
    assert_ok(steno_model_file_write(&ctc, path, STENO_F16, NULL, &error));
    steno_model_file_close(&ctc);
    steno_model_file_close(&tdt);
    return path;
}

static void a_model_with_both_heads_offers_each(void **state)
{
    (void)state;
    parakeet_ctx *ctx = load(write_hybrid());
    char *usual = transcribe(ctx, clip(0), 0);
    assert_non_null(usual);
    assert_string_not_equal(usual, BARE_WINDOW);
    expect_text(transcribe(ctx, clip(0), 1), BARE_WINDOW);
    expect_text(transcribe(ctx, clip(0), 2), usual);
    expect_reference_scores(ctx);
    parakeet_capi_free_string(usual);
    parakeet_capi_free(ctx);
}

/* ---- Streams --------------------------------------------------------------------------------------- */

/* Gives the bits of all its events. */
static int feed(parakeet_stream *stream, const float *samples, int count, int step, steno_string *text)
{
    int all_bits = 0;
    for (int at = 0, bits; at < count; at += step, all_bits |= bits) {
        char *news = parakeet_capi_stream_feed(stream, samples + at, STENO_MIN(step, count - at), &bits);
        assert_non_null(news);
        steno_string_format(text, "%s", news);
        parakeet_capi_free_string(news);
    }
    return all_bits;
}

static void a_feed_gives_all_that_its_audio_holds(void **state)
{
    (void)state;
    enum { PART = 24000 };
    parakeet_ctx *ctx = load(support_shared_path(NEMOTRON));
    for (int step = 800; step <= PART; step *= 30) {
        parakeet_stream *stream = parakeet_capi_stream_begin_lang(ctx, "en-US");
        steno_string text = {0};
        feed(stream, clip(0)->items, PART, step, &text);
        assert_string_equal(text.items, "Please open the"); /* as recorded */
        expect_text(parakeet_capi_stream_feed(stream, NULL, 0, NULL), "");
        expect_failure(ctx, !parakeet_capi_stream_feed(stream, NULL, 1, NULL), "NULL");
        feed(stream, clip(0)->items + PART, (int)clip(0)->count - PART, step, &text);
        const float silence[2 * RATE] = {0};
        assert_int_equal(feed(stream, silence, 2 * RATE, step, &text), 0); /* this model has no <EOU> */
        expect_text(parakeet_capi_stream_finalize(stream), "");
        assert_string_equal(text.items, WINDOW);
        steno_string_free(&text);
        parakeet_capi_stream_free(stream);
    }

    parakeet_stream *stream = parakeet_capi_stream_begin(ctx);
    expect_alike(parakeet_capi_stream_feed_json(stream, clip(0)->items, 100), recorded("stream_feed_json"));
    json_t *first = parse(parakeet_capi_stream_feed_json(stream, clip(0)->items + 100, 30000));
    json_t *last = parse(parakeet_capi_stream_finalize_json(stream));
    assert_true(strlen(text_of(last, "text")) > 0);
    assert_string_equal(text_of(json_array_get(json_object_get(last, "words"), 3), "w"), "kitchen");
    expect_alike(parakeet_capi_stream_finalize_json(stream), recorded("stream_feed_json"));
    json_decref(first);
    json_decref(last);
    parakeet_capi_stream_free(stream);
    parakeet_capi_free(ctx);
}

/* Nemotron, with <EOU> in the place of <unk>, which is its first piece. */
static const char *write_model_with_endings(void)
{
    steno_model_file file;
    assert_ok(steno_model_file_open(&file, support_shared_path(NEMOTRON), &error));
    assert_memory_equal(file.checkpoint.vocabulary.bytes.items, "<unk>", 5);
    memcpy(file.checkpoint.vocabulary.bytes.items + 1, (char[]){'E', 'O', 'U'}, 3);
    const char *path = support_temporary_path("endings.gguf");
    assert_ok(steno_model_file_write(&file, path, STENO_F16, NULL, &error));
    steno_model_file_close(&file);
    return path;
}

static void each_end_of_an_utterance_is_given_once(void **state)
{
    (void)state;
    steno_samples samples = {0};
    append(&samples, clip(0));
    fixture_append_silence(&samples, 2);
    const int count = (int)samples.count;
    parakeet_ctx *ctx = load(write_model_with_endings());
    parakeet_stream *stream = parakeet_capi_stream_begin(ctx);
    steno_string text = {0};
    parakeet_stream_event *events;
    assert_int_equal(feed(stream, samples.items, count, 2560, &text), PARAKEET_EVENT_EOU);
    assert_int_equal(parakeet_capi_stream_drain_events(stream, &events), 1);
    assert_true(events->token == 0 && !events->is_eob && events->time_sec > 2 && events->time_sec < 4);
    assert_int_equal(events->encoder_frame, lround(events->time_sec / 0.08));
    parakeet_capi_free_events(events);

    json_t *news = parse(parakeet_capi_stream_feed_json(stream, samples.items, count));
    const json_t *event = json_array_get(json_object_get(news, "events"), 0);
    assert_true(text_of(news, "text")[0] == ' ' && number_of(news, "eou") == 1);
    assert_int_equal(json_array_size(json_object_get(news, "events")), 1);
    assert_true(json_array_size(json_object_get(news, "words")) >= 4);
    assert_true(strcmp(text_of(event, "type"), "eou") == 0 && number_of(event, "t") > 6);
    json_decref(news);

    assert_int_equal(feed(stream, samples.items, RATE, RATE, &text), 0);
    parakeet_capi_free_string(parakeet_capi_stream_finalize(stream));
    assert_int_equal(parakeet_capi_stream_drain_events(stream, &events), 0);
    assert_null(events);
    expect_failure(ctx, parakeet_capi_stream_drain_events(stream, NULL) == -1, "NULL");
    steno_string_free(&text);
    free(samples.items);
    parakeet_capi_stream_free(stream);
    parakeet_capi_free(ctx);
}

/* ---- Failures -------------------------------------------------------------------------------------- */

static void fail_to_load(void *message)
{
    steno_string_format(message, "[%s]", parakeet_capi_last_error(NULL));
    parakeet_capi_free(parakeet_capi_load("other.gguf"));
    steno_string_format(message, "%s", parakeet_capi_last_error(NULL));
}

static void each_thread_learns_why_its_load_failed(void **state)
{
    (void)state;
    expect_failure(NULL, !parakeet_capi_load(NULL), "NULL");
    expect_failure(NULL, !parakeet_capi_load(support_source_path("README.md")), "README.md");
    steno_string message = {0};
    steno_thread thread = {0};
    assert_ok(steno_thread_start(&thread, fail_to_load, &message, &error));
    steno_thread_join(&thread);
    assert_true(strncmp(message.items, "[]", 2) == 0 && strstr(message.items, "other.gguf"));
    expect_failure(NULL, true, "README.md");
    steno_string_free(&message);
    parakeet_capi_free(load(fixture_generated_whisper(80, 51865)));
}

static void a_wrong_call_fails_with_a_sentence(void **state)
{
    (void)state;
    parakeet_ctx *ctx = load(support_shared_path(TDT));
    const float sample = 0;
    float *scores = &(float){0};
    int rows = 1, classes = 1;
    expect_failure(ctx, !parakeet_capi_transcribe_path(ctx, "missing.wav", 0), "missing.wav");
    expect_failure(ctx, !parakeet_capi_transcribe_path(ctx, NULL, 0), "NULL");
    expect_failure(ctx,
                   !parakeet_capi_transcribe_path(ctx, support_shared_path("fixtures/speech/en-02.flac"), 0),
                   "FLAC");
    expect_failure(ctx, !parakeet_capi_transcribe_pcm(ctx, &sample, 1, 0, 0), "sample rate");
    expect_failure(ctx, !parakeet_capi_transcribe_pcm(ctx, &sample, -1, RATE, 0), "negative");
    expect_failure(ctx, !parakeet_capi_transcribe_pcm(ctx, NULL, 0, RATE, 0), "NULL");
    expect_failure(ctx, !parakeet_capi_transcribe_pcm(ctx, &sample, 1, RATE, 1), "no CTC head");
    expect_failure(ctx, !parakeet_capi_transcribe_pcm_nbest_json(ctx, &sample, 1, RATE, 2, 4, 1, NULL),
                   "nbest");
    expect_failure(ctx, !parakeet_capi_transcribe_pcm_nbest_json(ctx, &sample, 1, RATE, 33, 1, 1, NULL),
                   "32");
    expect_failure(ctx, parakeet_capi_transcribe_pcm_batch(ctx, NULL, NULL, 1, RATE, 0, NULL) == 1, "NULL");
    expect_failure(ctx, !parakeet_capi_stream_begin(ctx), "not a cache-aware streaming model");
    expect_failure(ctx, parakeet_capi_transcribe_pcm_logits(ctx, &sample, 1, RATE, &scores, NULL, &classes),
                   "NULL");
    assert_true(scores && classes == 1);
    expect_failure(ctx, parakeet_capi_transcribe_pcm_logits(ctx, &sample, 1, RATE, &scores, &rows, &classes),
                   "CTC");
    assert_true(!scores && rows == 0 && classes == 0);
    expect_text(parakeet_capi_transcribe_pcm(ctx, &sample, 0, RATE, 0), "");
    assert_string_equal(parakeet_capi_last_error(ctx), "");
    parakeet_capi_free(ctx);
}

static void nothing_needs_a_handle_to_fail(void **state)
{
    (void)state;
    const float sample = 0;
    const int one = 1;
    char *text = &(char){0};
    parakeet_stream_event *events;
    assert_int_equal(parakeet_capi_abi_version(), 6);
    assert_null(parakeet_capi_transcribe_path_json(NULL, "a.wav", 0));
    assert_null(parakeet_capi_transcribe_pcm(NULL, &sample, 1, RATE, 0));
    assert_null(parakeet_capi_transcribe_pcm_batch_json(NULL, &sample, &one, 1, RATE, 0));
    assert_int_equal(
        parakeet_capi_transcribe_pcm_batch(NULL, &(const float *){&sample}, &one, 1, RATE, 0, &text), 1);
    assert_null(text);
    assert_int_equal(parakeet_capi_transcribe_pcm_logits(NULL, &sample, 1, RATE, NULL, NULL, NULL), 1);
    assert_null(parakeet_capi_stream_begin(NULL));
    assert_null(parakeet_capi_stream_feed(NULL, &sample, 1, NULL));
    assert_null(parakeet_capi_stream_feed_json(NULL, &sample, 1));
    assert_null(parakeet_capi_stream_finalize(NULL));
    assert_null(parakeet_capi_stream_finalize_json(NULL));
    assert_int_equal(parakeet_capi_stream_drain_events(NULL, &events), -1);
    parakeet_capi_stream_free(NULL);
    parakeet_capi_free(NULL);
}

int main(void)
{
    support_set_variable("PARAKEET_DEVICE", "CPU");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(documents_are_as_recorded),
        cmocka_unit_test(a_batch_of_any_size_keeps_its_order),
        cmocka_unit_test(the_best_texts_span_all_windows),
        cmocka_unit_test(a_language_is_checked_and_its_tag_left_out),
        cmocka_unit_test(scores_are_the_references_at_any_length),
        cmocka_unit_test(a_model_with_both_heads_offers_each),
        cmocka_unit_test(a_feed_gives_all_that_its_audio_holds),
        cmocka_unit_test(each_end_of_an_utterance_is_given_once),
        cmocka_unit_test(each_thread_learns_why_its_load_failed),
        cmocka_unit_test(a_wrong_call_fails_with_a_sentence),
        cmocka_unit_test(nothing_needs_a_handle_to_fail),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(clips[0].items);
    free(clips[1].items);
    return failures;
}
