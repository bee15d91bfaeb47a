#include "models/silero/weights.h"

#include "base/error.h"
#include "compute/ops.h"
#include "models/silero/spectrum.h"

#include <math.h>
#include <string.h>

/* silero-v6.2.bin: the tensors of the table below as f32, end to end. scripts/extract-silero.py writes it. */
extern const uint32_t steno_silero_built_in[];
extern const size_t steno_silero_built_in_size;

static const struct tensor_entry {
    const char *name, *name_in_file;
    int rank;
    int shape[3];
} TENSORS[] = {
    {"conv0.weight", "encoder.0.reparam_conv.weight", 3, {128, STENO_SILERO_BINS, STENO_SILERO_TAPS}},
    {"conv0.bias", "encoder.0.reparam_conv.bias", 1, {128}},
    {"conv1.weight", "encoder.1.reparam_conv.weight", 3, {64, 128, STENO_SILERO_TAPS}},
    {"conv1.bias", "encoder.1.reparam_conv.bias", 1, {64}},
    {"conv2.weight", "encoder.2.reparam_conv.weight", 3, {64, 64, STENO_SILERO_TAPS}},
    {"conv2.bias", "encoder.2.reparam_conv.bias", 1, {64}},
    {"conv3.weight", "encoder.3.reparam_conv.weight", 3, {128, 64, STENO_SILERO_TAPS}},
    {"conv3.bias", "encoder.3.reparam_conv.bias", 1, {128}},
    {"lstm.input.weight", "decoder.rnn.weight_ih", 2, {STENO_SILERO_GATES, 128}},
    {"lstm.input.bias", "decoder.rnn.bias_ih", 1, {STENO_SILERO_GATES}},
    {"lstm.recurrent.weight", "decoder.rnn.weight_hh", 2, {STENO_SILERO_GATES, STENO_SILERO_HIDDEN}},
    {"lstm.recurrent.bias", "decoder.rnn.bias_hh", 1, {STENO_SILERO_GATES}},
    {"head.weight", "decoder.decoder.2.weight", 1, {STENO_SILERO_HIDDEN}},
    {"head.bias", "decoder.decoder.2.bias", 1, {1}},
};

/* A file's Fourier basis is never read, but it must be that of our FFT's size. */
static const struct tensor_entry BASIS = {
    "basis", "stft.forward_basis_buffer", 2, {2 * STENO_SILERO_BINS, STENO_SILERO_FRAME}};

static steno_tensor describe(const struct tensor_entry *entry, const char *name)
{
    steno_tensor tensor = {.name = name, .type = STENO_F32, .rank = entry->rank, .shape = {1, 1, 1, 1}};
    for (int i = 0; i < entry->rank; i++)
        tensor.shape[i] = entry->shape[i];
    return tensor;
}

static void expect(steno_blueprint *blueprint, const struct tensor_entry *entry)
{
    steno_blueprint_expect(blueprint, entry->name_in_file, describe(entry, entry->name),
                           STENO_ROLE_PARAMETER);
}

static steno_status expect_network(steno_blueprint *blueprint, bool with_basis, steno_error *error)
{
    for (size_t i = 0; i < STENO_COUNT(TENSORS); i++)
        expect(blueprint, &TENSORS[i]);
    if (with_basis)
        expect(blueprint, &BASIS);
    return steno_error_pass(error, &blueprint->error);
}

static steno_status open_built_in(steno_silero_weights *weights, steno_error *error)
{
    size_t offset = 0;
    for (size_t i = 0; i < STENO_COUNT(TENSORS); i++) {
        steno_tensor tensor = describe(&TENSORS[i], TENSORS[i].name_in_file);
        tensor.data = (const uint8_t *)steno_silero_built_in + offset;
        offset += steno_tensor_bytes(&tensor);
        if (!STENO_ARRAY_PUSH(&weights->checkpoint.tensors, tensor))
            return STENO_FAIL_MEMORY(error);
    }
    if (offset != steno_silero_built_in_size)
        return STENO_FAIL(error, STENO_ERROR_INTERNAL, "steno was built with a damaged silero-v6.2.bin");
    STENO_TRY(steno_checkpoint_seal(&weights->checkpoint, error));
    return expect_network(&weights->blueprint, false, error);
}

/* One NaN among the weights would have every chunk taken for silence. */
static steno_status check_finite(const steno_tensor *tensor, steno_error *error)
{
    float values[256]; /* whole blocks of every number format */
    const size_t elements = steno_tensor_elements(tensor);
    for (size_t first = 0; first < elements; first += STENO_COUNT(values)) {
        const size_t count = STENO_MIN(elements - first, STENO_COUNT(values));
        steno_tensor_read(tensor, first, count, values);
        for (size_t i = 0; i < count; i++)
            if (!isfinite(values[i]))
                return STENO_FAIL(error, STENO_ERROR_FORMAT,
                                  "it is damaged: a weight is not a finite number");
    }
    return STENO_OK;
}

static steno_status check_file(steno_blueprint *blueprint, steno_error *error)
{
    const char *architecture = blueprint->source->architecture ? blueprint->source->architecture : "";
    if (strcmp(architecture, "silero") != 0)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "it holds a model of the kind '%s'", architecture);
    STENO_TRY(expect_network(blueprint, true, error));
    for (size_t i = 0; i < blueprint->tensors.count; i++)
        STENO_TRY(check_finite(&blueprint->tensors.items[i].tensor, error));
    return STENO_OK;
}

static steno_status open_file(steno_silero_weights *weights, const char *path, steno_error *error)
{
    steno_status status = steno_checkpoint_open(&weights->checkpoint, path, error);
    /* Silero publishes these too, and what is said of them as speech models would not help. */
    if (status == STENO_ERROR_FORMAT &&
        (steno_ends_with(path, ".jit") || steno_ends_with(path, ".safetensors")))
        return STENO_FAIL(
            error, status,
            "cannot load '%s': a VAD model must be an ONNX or ggml file; use silero_vad.onnx, or "
            "the built-in VAD",
            path);
    STENO_TRY(status);
    status = check_file(&weights->blueprint, error);
    if (status == STENO_ERROR_FORMAT)
        steno_error_prefix(error, "'%s' cannot be used as Silero VAD v5 or v6 for 16 kHz", path);
    return status;
}

/* [outputs, inputs, taps] gains inputs of zeros, to meet rows that are as wide as a view must be. */
static steno_status align_inputs(steno_tensor *tensor, steno_arena *arena, steno_error *error)
{
    const size_t outputs = (size_t)tensor->shape[0], row = (size_t)tensor->shape[1] * STENO_SILERO_TAPS;
    const int64_t inputs = STENO_ROUND_UP(tensor->shape[1], STENO_VIEW_ALIGNMENT);
    const size_t aligned_row = (size_t)inputs * STENO_SILERO_TAPS;
    float *values = steno_arena_alloc(arena, outputs * aligned_row, sizeof *values);
    if (!values)
        return STENO_FAIL_MEMORY(error);
    for (size_t i = 0; i < outputs; i++)
        steno_tensor_read(tensor, i * row, row, values + i * aligned_row);
    tensor->type = STENO_F32;
    tensor->shape[1] = inputs;
    tensor->data = (const uint8_t *)values;
    return STENO_OK;
}

steno_status steno_silero_weights_open(steno_silero_weights *weights, const char *path, steno_error *error)
{
    *weights = (steno_silero_weights){.blueprint = {.source = &weights->checkpoint}};
    STENO_TRY(path ? open_file(weights, path, error) : open_built_in(weights, error));
    return align_inputs(&weights->blueprint.tensors.items[0].tensor, &weights->blueprint.arena, error);
}

void steno_silero_weights_close(steno_silero_weights *weights)
{
    steno_blueprint_close(&weights->blueprint);
    steno_checkpoint_close(&weights->checkpoint);
}
