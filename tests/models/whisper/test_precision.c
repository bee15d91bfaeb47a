/* What int8 costs: the mean KL divergence of its next-token distributions from f32's, with both fed the
 * tokens that f32 chose. That is far less noisy than a word error rate. */
#include "models/fixtures.h"

#include "engine/model.h"
#include "engine/tools.h"
#include "models/whisper/network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DIVERGENCE 0.002
enum { WINDOWS = 2, TOKENS_AT_ONCE = 8 };

typedef struct forced_run {
    int32_t tokens[WHISPER_TEXT_POSITIONS];
    int prefix_length, length;
    float *logprobs; /* [length - prefix_length, vocabulary] */
} forced_run;

/* Leaves the window's keys in slot 0. If `run` has no tokens yet, it gets those of a greedy search. */
static void listen_to(steno_model *model, const float *samples, forced_run *run)
{
    const steno_family *family = steno_model_family(model);
    const steno_window window = {
        .style = {.beam_size = 1}, .clip = {.samples = samples, .count = STENO_WINDOW_SAMPLES}, .gain = 1};
    steno_job *head;
    assert_ok(family->create_job(model->network, &window, &head, &error));
    assert_true(family->admit(model->network, head));
    const whisper_job *job = (const whisper_job *)head;
    while (run->length == 0 ? !head->finished : job->phase <= WHISPER_IN_ENCODER)
        assert_ok(family->advance(model->network, &error));
    if (run->length == 0) {
        for (int i = 0; i < job->prefix_length; i++)
            run->tokens[run->length++] = job->prefix[i];
        run->prefix_length = run->length;
        for (int i = 0; i < job->kept.beam.length; i++)
            run->tokens[run->length++] = job->kept.beam.tokens[i];
    }
    family->dismiss(model->network, head);
    family->free_job(head);
}

static void log_softmax(float *logits, int count)
{
    double greatest = logits[0], sum = 0;
    for (int i = 0; i < count; i++)
        greatest = STENO_MAX(greatest, logits[i]);
    for (int i = 0; i < count; i++)
        sum += expf((float)(logits[i] - greatest));
    const float offset = (float)(greatest + log(sum));
    for (int i = 0; i < count; i++)
        logits[i] -= offset;
}

/* Puts the distribution after each of `count` tokens from `first` on into `next`. */
static void force_tokens(steno_model *model, const forced_run *run, int first, int count, float *next)
{
    whisper_decoder *decoder = &((whisper_network *)model->network)->decoder;
    steno_backend *backend = model->first.backend;
    int32_t cache_rows[WHISPER_TEXT_POSITIONS];
    for (int position = 0; position < first + count; position++)
        cache_rows[position] = position;
    steno_whisper_decoder_begin(decoder);
    const int row = steno_whisper_decoder_feed(decoder, 0, cache_rows, first, &run->tokens[first], count);
    for (int i = 0; i < count; i++)
        steno_whisper_decoder_ask(decoder, row + i, (steno_select_rule){.probe = -1, .candidates = 1}, NULL);
    assert_ok(steno_whisper_decoder_run(decoder, &error));

    const size_t vocabulary = (size_t)decoder->shape->vocabulary, stride = (size_t)decoder->logits.stride;
    float *logits = support_allocate((size_t)count * stride, sizeof *logits);
    assert_ok(backend->table->read_buffer(backend, decoder->logits.buffer, logits,
                                          (size_t)count * stride * sizeof *logits, &error));
    for (size_t i = 0; i < (size_t)count; i++) {
        log_softmax(logits + i * stride, (int)vocabulary);
        memcpy(next + i * vocabulary, logits + i * stride, vocabulary * sizeof *next);
    }
    free(logits);
}

static float *force(steno_model *model, const float *samples, forced_run *run)
{
    listen_to(model, samples, run);
    const size_t vocabulary = (size_t)((whisper_network *)model->network)->shape.vocabulary;
    float *logprobs = support_allocate(WHISPER_MAX_TOKENS * vocabulary, sizeof *logprobs);
    const int shared = run->prefix_length - 1;
    force_tokens(model, run, 0, shared, logprobs);
    for (int first = shared; first + 1 < run->length; first += TOKENS_AT_ONCE)
        force_tokens(model, run, first, STENO_MIN(TOKENS_AT_ONCE, run->length - 1 - first),
                     logprobs + (size_t)(first - shared) * vocabulary);
    return logprobs;
}

static double mean_divergence(const char *path, const steno_samples *audio, forced_run *runs)
{
    const char *device = getenv("STENO_TEST_DEVICE");
    steno_model *model = fixture_open_model(path, (fixture_setup){.device = device});
    const size_t vocabulary = (size_t)((whisper_network *)model->network)->shape.vocabulary;
    double sum = 0;
    size_t tokens = 0;
    for (size_t i = 0; i < WINDOWS; i++) {
        float *logprobs = force(model, audio->items + i * STENO_WINDOW_SAMPLES, &runs[i]);
        const size_t count = (size_t)(runs[i].length - runs[i].prefix_length);
        for (size_t at = 0; at < count * vocabulary; at++)
            sum += expf(runs[i].logprobs[at]) * (runs[i].logprobs[at] - logprobs[at]);
        tokens += count;
        free(logprobs);
    }
    assert_true(tokens > 100);
    print_message("%s: KL %.5f over %zu tokens\n", steno_path_name(path), sum / (double)tokens, tokens);
    steno_model_close(model);
    return sum / (double)tokens;
}

static void check_model(const char *name)
{
    const char *folder = support_model_path(name), *quantised = support_temporary_path("q8_0.gguf");
    steno_samples audio = fixture_long_speech();
    forced_run runs[WINDOWS] = {0};
    steno_model *exact = fixture_open_model(folder, (fixture_setup){.precision = STENO_PRECISION_F32});
    for (size_t i = 0; i < WINDOWS; i++)
        runs[i].logprobs = force(exact, audio.items + i * STENO_WINDOW_SAMPLES, &runs[i]);
    steno_model_close(exact);

    assert_ok(steno_tool_convert(folder, quantised, "q8_0", NULL, &error));
    const double from_floats = mean_divergence(folder, &audio, runs);
    const double from_q8_0 = mean_divergence(quantised, &audio, runs);
    for (size_t i = 0; i < WINDOWS; i++)
        free(runs[i].logprobs);
    free(audio.items);
    assert_true(from_floats < MOST_DIVERGENCE && from_q8_0 < MOST_DIVERGENCE);
}

/* The CPU rounds activations to 8 bits too, which takes this model past the bound: docs/cpu.md has the
 * figure. */
static void tiny_stays_near_f32_on_a_gpu(void **state)
{
    (void)state;
    if (!getenv("STENO_TEST_DEVICE"))
        skip();
    check_model("whisper-tiny");
}

static void base_stays_near_f32(void **state)
{
    (void)state;
    check_model("whisper-base");
}

static void small_stays_near_f32(void **state)
{
    (void)state;
    check_model("whisper-small");
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(tiny_stays_near_f32_on_a_gpu),
                                       cmocka_unit_test(base_stays_near_f32),
                                       cmocka_unit_test(small_stays_near_f32)};
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
