/* The expected probabilities are ONNX Runtime's, on v6.2. */
#include "audio/mel.h"
#include "base/random.h"
#include "formats/bytes.h"
#include "formats/gguf_writer.h"
#include "models/silero/silero.h"
#include "models/silero/weights.h"
#include "support/support.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = STENO_SILERO_CHUNK, CHUNKS = 200, SAMPLES = CHUNKS * CHUNK };

typedef struct verdicts {
    float of[CHUNKS];
} verdicts;

typedef struct ear {
    steno_silero *silero;
    steno_silero_state *state;
} ear;

static ear open_ear(const char *path)
{
    ear it = {0};
    assert_ok(steno_silero_open(&it.silero, path, &error));
    assert_ok(steno_silero_state_open(&it.state, it.silero, &error));
    return it;
}

static void close_ear(ear it)
{
    steno_silero_state_close(it.state);
    steno_silero_close(it.silero);
}

/* Batches of up to `longest` chunks, of random sizes. Before the samples there are zeros. */
static verdicts hear(ear it, const float *samples, int longest)
{
    float *padded = support_allocate(STENO_SILERO_CONTEXT + SAMPLES, sizeof *padded);
    memcpy(padded + STENO_SILERO_CONTEXT, samples, SAMPLES * sizeof *padded);
    steno_silero_batch *batch = NULL;
    assert_ok(steno_silero_batch_open(&batch, it.silero, &error));
    steno_random random = {.seed = 2};
    verdicts heard = {0};
    for (int first = 0, count = 0; first < CHUNKS; first += count) {
        count = steno_random_int(&random, 0, STENO_MIN(longest, CHUNKS - first));
        assert_ok(steno_silero_encode(batch, padded + (size_t)first * CHUNK, (size_t)count, &error));
        assert_ok(steno_silero_judge(it.state, batch, heard.of + first, &error));
    }
    steno_silero_batch_close(batch);
    free(padded);
    return heard;
}

static verdicts listen_with(const char *path, const float *samples)
{
    const ear it = open_ear(path);
    const verdicts heard = hear(it, samples, STENO_SILERO_BATCH);
    close_ear(it);
    return heard;
}

static void expect_near(const float *got, const float *expected, size_t count, float tolerance)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(got[i] - expected[i]) <= tolerance))
            fail_msg("chunk %zu has %.7f, not %.7f", i, got[i], expected[i]);
}

static float *silence(void)
{
    return support_allocate(SAMPLES, sizeof(float));
}

/* A gliding buzz in syllables, over noise. */
static float *babble(void)
{
    float *samples = silence();
    steno_random random = {.seed = 1};
    double phase = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const double seconds = (double)i / STENO_SAMPLE_RATE;
        phase += (140 + 40 * sin(5 * seconds)) / STENO_SAMPLE_RATE;
        samples[i] = (float)((fmod(phase, 1) - 0.5) * fmax(0, sin(14 * seconds))) +
                     steno_random_float(&random, -0.003F, 0.003F);
    }
    return samples;
}

static float *speech(void)
{
    size_t count = 0;
    float *samples = support_read_audio(support_shared_path("speech/long/jfk.wav"), &count);
    assert_true(count >= SAMPLES);
    return samples;
}

/* ---- The network ----------------------------------------------------------------------------------- */

static void silence_and_a_tone_give_the_known_values(void **state)
{
    (void)state;
    static const float of_silence[] = {0.001670F, 0.006884F, 0.008911F, 0.007857F};
    static const float of_tone[] = {0.002363F, 0.000477F, 0.000193F, 0.000123F};
    float *samples = silence();
    verdicts heard = listen_with(NULL, samples);
    expect_near(heard.of, of_silence, STENO_COUNT(of_silence), 1e-6F);
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = (float)(0.5 * sin(2 * STENO_PI * 440 * i / STENO_SAMPLE_RATE));
    heard = listen_with(NULL, samples);
    expect_near(heard.of, of_tone, STENO_COUNT(of_tone), 1e-6F);
    free(samples);
}

static void speech_gives_the_known_values(void **state)
{
    (void)state;
    static const float expected[] = {0.0017F, 0.0846F, 0.3020F, 0.1335F, 0.0832F, 0.0435F, 0.0554F,
                                     0.0527F, 0.0313F, 0.0376F, 0.3433F, 0.9460F, 0.9329F, 0.8573F};
    float *samples = speech();
    const verdicts heard = listen_with(NULL, samples);
    expect_near(heard.of, expected, STENO_COUNT(expected), 5.5e-5F);
    free(samples);
}

static void splits_and_resets_change_no_bit(void **state)
{
    (void)state;
    static const int longest_pieces[] = {1, 3, 30};
    float *samples = babble();
    const verdicts whole = listen_with(NULL, samples);
    const ear it = open_ear(NULL);
    for (size_t i = 0; i < STENO_COUNT(longest_pieces); i++) {
        const verdicts split = hear(it, samples, longest_pieces[i]);
        expect_near(split.of, whole.of, CHUNKS, 0);
        steno_silero_reset(it.state);
    }
    close_ear(it);
    free(samples);
}

static void streams_share_a_network_but_no_state(void **state)
{
    (void)state;
    float *samples = babble();
    const ear first = open_ear(NULL);
    ear second = {first.silero, NULL};
    assert_ok(steno_silero_state_open(&second.state, first.silero, &error));
    const verdicts earlier = hear(first, samples, STENO_SILERO_BATCH);
    const verdicts later = hear(second, samples, STENO_SILERO_BATCH);
    expect_near(later.of, earlier.of, CHUNKS, 0);
    steno_silero_state_close(second.state);
    close_ear(first);
    free(samples);
}

static void a_spike_does_not_deafen_the_stream(void **state)
{
    (void)state;
    float *samples = speech();
    const verdicts clean = listen_with(NULL, samples);
    samples[100] = FLT_MAX;
    samples[101] = -FLT_MAX;
    const verdicts spiked = listen_with(NULL, samples);
    int changed = 0;
    for (int i = 0; i < CHUNKS; i++) {
        assert_true(spiked.of[i] >= 0 && spiked.of[i] <= 1);
        changed += (spiked.of[i] > 0.5F) != (clean.of[i] > 0.5F);
    }
    assert_in_range(changed, 0, CHUNKS / 20);
    free(samples);
}

/* Denormal results, which many processors take a hundred times longer over, raise the underflow flag. In
 * real sound the odd Fourier coefficient cancels that far, which costs nothing; a run of them would. */
static void faint_sound_and_long_silence_make_no_denormals(void **state)
{
    (void)state;
    static const float gains[] = {1e-12F, 1e-20F, 1e-40F, 0, 0, 0};
    float *loud = babble(), *samples = silence();
    const ear it = open_ear(NULL);
    verdicts heard = hear(it, loud, STENO_SILERO_BATCH);
    for (size_t part = 0; part < STENO_COUNT(gains); part++) {
        for (int i = 0; i < SAMPLES; i++)
            samples[i] = gains[part] * loud[i];
        feclearexcept(FE_UNDERFLOW);
        heard = hear(it, samples, STENO_SILERO_BATCH);
        assert_false(fetestexcept(FE_UNDERFLOW));
    }
    assert_true(heard.of[CHUNKS - 1] < 0.01F);
    close_ear(it);
    free(loud);
    free(samples);
}

/* ---- Files ----------------------------------------------------------------------------------------- */

static void the_published_files_agree_with_the_built_in_weights(void **state)
{
    (void)state;
    const char *onnx = support_shared_path("models/silero_vad.onnx");
    const char *ggml = support_shared_path("models/for-tests-silero-v6.2.0-ggml.bin");
    float *samples = speech();
    const verdicts built_in = listen_with(NULL, samples);
    const verdicts from_onnx = listen_with(onnx, samples), from_ggml = listen_with(ggml, samples);
    expect_near(from_onnx.of, built_in.of, CHUNKS, 0);
    expect_near(from_ggml.of, built_in.of, CHUNKS, 3e-3F); /* its convolutions are f16 */
    free(samples);
}

/* A file of the built-in weights, in which `changed` replaces the tensor of its name or, if it has no data,
 * removes it. */
static const char *write_variant(const char *architecture, steno_tensor changed)
{
    static const uint8_t zeros[258 * 256 * sizeof(float)];
    const steno_tensor basis = {"stft.forward_basis_buffer", STENO_F32, 3, {258, 1, 256, 1}, zeros};
    steno_silero_weights weights;
    assert_ok(steno_silero_weights_open(&weights, NULL, &error));
    steno_gguf_entry entries[15];
    size_t count = 0;
    for (size_t i = 0; i <= weights.checkpoint.tensors.count; i++) {
        const steno_tensor usual = i == 0 ? basis : weights.checkpoint.tensors.items[i - 1];
        const steno_tensor tensor = strcmp(usual.name, changed.name) == 0 ? changed : usual;
        if (tensor.data)
            entries[count++] = (steno_gguf_entry){tensor, STENO_F32};
    }
    const steno_gguf_contents contents = {.architecture = architecture,
                                          .vocabulary = &weights.checkpoint.vocabulary,
                                          .entries = entries,
                                          .entry_count = count,
                                          .source = &weights.checkpoint};
    const char *path = support_temporary_path("variant.gguf");
    assert_ok(steno_gguf_write(path, &contents, &error));
    steno_silero_weights_close(&weights);
    return path;
}

static steno_tensor final_bias(const float *value)
{
    return (steno_tensor){"decoder.decoder.2.bias", STENO_F32, 1, {1, 1, 1, 1}, (const uint8_t *)value};
}

/* The writer would refuse a NaN, so it is put in afterwards. */
static const char *write_variant_with_nan(void)
{
    const float marker = 12345.678F, not_a_number = NAN;
    const uint32_t marker_bits = steno_load_u32((const uint8_t *)&marker);
    steno_mapping sound;
    assert_ok(steno_mapping_open(&sound, write_variant("silero", final_bias(&marker)), &error));
    uint8_t *bytes = memcpy(support_allocate(sound.size, 1), sound.bytes, sound.size);
    for (size_t at = 0; at + sizeof marker <= sound.size; at += sizeof marker)
        if (steno_load_u32(bytes + at) == marker_bits)
            memcpy(bytes + at, &not_a_number, sizeof not_a_number);
    const char *path = support_temporary_path("damaged.gguf");
    support_write_file(path, bytes, sound.size);
    steno_mapping_close(&sound);
    free(bytes);
    return path;
}

static void a_file_brings_its_own_weights(void **state)
{
    (void)state;
    const float certain = 100;
    float *samples = silence();
    assert_true(listen_with(write_variant("silero", final_bias(&certain)), samples).of[0] > 0.99F);
    free(samples);
}

static void expect_refusal(const char *path, steno_status status, const char *words)
{
    steno_silero *silero = NULL;
    assert_fails(steno_silero_open(&silero, path, &error), status, words);
    assert_fails(steno_silero_open(&silero, path, &error), status, steno_path_name(path));
    assert_int_equal(steno_silero_open(&silero, path, NULL), status);
    assert_null(silero);
}

static void other_files_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const uint8_t zeros[130 * 128 * sizeof(float)];
    const steno_tensor basis_for_8_khz = {"stft.forward_basis_buffer", STENO_F32, 3, {130, 1, 128, 1}, zeros};
    const steno_tensor smaller_lstm = {"decoder.rnn.weight_hh", STENO_F32, 2, {256, 64, 1, 1}, zeros};
    const float zero = 0;
    expect_refusal(write_variant("whisper", final_bias(&zero)), STENO_ERROR_FORMAT, "of the kind 'whisper'");
    expect_refusal(write_variant("silero", final_bias(NULL)), STENO_ERROR_FORMAT, "bias' is missing");
    expect_refusal(write_variant_with_nan(), STENO_ERROR_FORMAT, "not a finite");
    expect_refusal(write_variant("silero", basis_for_8_khz), STENO_ERROR_FORMAT, "v5 or v6 for 16 kHz");
    expect_refusal(write_variant("silero", smaller_lstm), STENO_ERROR_FORMAT, "is 256 x 64");
    expect_refusal(support_temporary_path("missing.onnx"), STENO_ERROR_IO, "missing.onnx");

    /* Like v4, an ONNX graph whose tensors have other names. */
    static const char onnx[] = "\x08\x08\x3A\x0A\x2A\x08\x10\x01\x42\x04lstm";
    const char *path = support_temporary_path("other.onnx");
    support_write_file(path, onnx, sizeof onnx - 1);
    expect_refusal(path, STENO_ERROR_UNSUPPORTED, "versions 5 and 6");

    path = support_temporary_path("silero_vad.jit");
    support_write_file(path, "PK\x03\x04", 4);
    expect_refusal(path, STENO_ERROR_FORMAT, "use silero_vad.onnx");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(silence_and_a_tone_give_the_known_values),
        cmocka_unit_test(speech_gives_the_known_values),
        cmocka_unit_test(splits_and_resets_change_no_bit),
        cmocka_unit_test(streams_share_a_network_but_no_state),
        cmocka_unit_test(a_spike_does_not_deafen_the_stream),
        cmocka_unit_test(faint_sound_and_long_silence_make_no_denormals),
        cmocka_unit_test(the_published_files_agree_with_the_built_in_weights),
        cmocka_unit_test(a_file_brings_its_own_weights),
        cmocka_unit_test(other_files_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
