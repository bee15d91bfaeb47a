/* whisper.cpp's Parakeet `.bin`. It is read as parakeet.cpp's file of the same model would be: under that
 * layout's keys, and with NeMo's LSTM. */
#include "formats/ggml.h"

#define LSTM "decoder.prediction.dec_rnn.lstm."

/* The 32-bit words of the header, and the shape of the filter bank that follows it. */
enum {
    PIECES,
    POSITIONS,
    WIDTH,
    HEADS,
    LAYERS,
    MELS,
    FILE_TYPE,
    FFT_SIZE,
    SUBSAMPLING,
    CHANNELS,
    TAPS,
    PREDICTOR_WIDTH,
    PREDICTOR_LAYERS,
    DURATIONS,
    MAX_SYMBOLS,
    FILTER_ROWS,
    FILTER_COLUMNS,
    HEADER_WORDS
};

static void read_header(steno_cursor *file, uint32_t header[HEADER_WORDS])
{
    for (int word = 0; word < HEADER_WORDS; word++)
        header[word] = steno_cursor_u32(file);
}

/* Where the last two words are, a Whisper file has values of its filters. */
bool steno_is_ggml_parakeet(steno_cursor file)
{
    uint32_t header[HEADER_WORDS];
    read_header(&file, header);
    return !file.cut && header[FILTER_ROWS] == header[MELS] &&
           header[FILTER_COLUMNS] == header[FFT_SIZE] / 2 + 1;
}

static steno_status set_keys(json_t *keys, const uint32_t header[HEADER_WORDS], uint32_t window,
                             steno_cursor durations, steno_error *error)
{
    static const char *const names[HEADER_WORDS] = {
        [PIECES] = "parakeet.blank_id",
        [WIDTH] = "parakeet.encoder.d_model",
        [HEADS] = "parakeet.encoder.n_heads",
        [LAYERS] = "parakeet.encoder.n_layers",
        [MELS] = "parakeet.encoder.feat_in",
        [FFT_SIZE] = "parakeet.preprocessor.n_fft",
        [SUBSAMPLING] = "parakeet.encoder.subsampling_factor",
        [CHANNELS] = "parakeet.encoder.subsampling_conv_channels",
        [TAPS] = "parakeet.encoder.conv_kernel",
        [PREDICTOR_WIDTH] = "parakeet.decoder.pred_hidden",
        [PREDICTOR_LAYERS] = "parakeet.decoder.pred_rnn_layers",
        [MAX_SYMBOLS] = "parakeet.decoding.max_symbols",
    };
    int failures = json_object_update_new(
        keys, json_pack("{sI sI sb s[]}", "parakeet.encoder.ff_dim", 4 * (json_int_t)header[WIDTH],
                        "parakeet.preprocessor.win_length", (json_int_t)window, "parakeet.encoder.xscaling",
                        false, "parakeet.tdt.durations"));
    for (int word = 0; word < HEADER_WORDS; word++)
        if (names[word])
            failures |= json_object_set_new(keys, names[word], json_integer(header[word]));
    while (durations.left > 0)
        failures |= json_array_append_new(json_object_get(keys, "parakeet.tdt.durations"),
                                          json_integer(steno_cursor_u32(&durations)));
    return failures ? STENO_FAIL_MEMORY(error) : STENO_OK;
}

/* A copy with the gates i, f, o, g put in the order i, f, g, o; NULL if memory ran out. */
static const uint8_t *reorder_gates(steno_arena *arena, const steno_tensor *tensor)
{
    const size_t gate = steno_tensor_bytes(tensor) / 4;
    uint8_t *copy = steno_arena_copy(arena, tensor->data, steno_tensor_bytes(tensor));
    if (copy) {
        memcpy(copy + 2 * gate, tensor->data + 3 * gate, gate);
        memcpy(copy + 3 * gate, tensor->data + 2 * gate, gate);
    }
    return copy;
}

static const char *name_bias(steno_checkpoint *checkpoint, const char *side, const char *layer)
{
    char name[96];
    snprintf(name, sizeof name, LSTM "bias_%s_%s", side, layer);
    return steno_reader_name(checkpoint, name, strlen(name));
}

/* The file has the sum of a layer's two biases, which becomes the first; the second is zero. */
static bool split_bias(steno_checkpoint *checkpoint, steno_tensor *sum, const char *layer)
{
    steno_tensor zero = *sum;
    sum->name = name_bias(checkpoint, "ih", layer);
    zero.name = name_bias(checkpoint, "hh", layer);
    zero.data = steno_arena_alloc(&checkpoint->arena, steno_tensor_bytes(&zero), 1);
    return sum->name && zero.name && zero.data && STENO_ARRAY_PUSH(&checkpoint->tensors, zero);
}

static steno_status restore_lstm(steno_checkpoint *checkpoint, steno_error *error)
{
    for (size_t i = 0, stored = checkpoint->tensors.count; i < stored; i++) {
        steno_tensor *tensor = &checkpoint->tensors.items[i];
        steno_cursor name = {.at = (const uint8_t *)tensor->name, .left = strlen(tensor->name)};
        if (!steno_cursor_skip(&name, LSTM))
            continue;
        tensor->data = reorder_gates(&checkpoint->arena, tensor);
        if (!tensor->data ||
            (steno_cursor_skip(&name, "bias_h_") && !split_bias(checkpoint, tensor, (const char *)name.at)))
            return STENO_FAIL_MEMORY(error);
    }
    return STENO_OK;
}

steno_status steno_read_ggml_parakeet(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error)
{
    enum { MAX_DURATIONS = 256 };
    checkpoint->architecture = "parakeet";
    uint32_t header[HEADER_WORDS];
    read_header(&file, header);
    if (header[DURATIONS] > MAX_DURATIONS)
        return STENO_FAIL_DAMAGED(error, "its header makes no sense");
    steno_cursor_take(&file, (uint64_t)header[FILTER_ROWS] * header[FILTER_COLUMNS] * sizeof(float));
    const uint32_t window = steno_cursor_u32(&file);
    steno_cursor_take(&file, (uint64_t)window * sizeof(float));
    const steno_cursor durations = steno_cursor_part(&file, header[DURATIONS] * sizeof(uint32_t));
    STENO_TRY(steno_ggml_read_vocabulary(&checkpoint->vocabulary, &file, error));
    const uint64_t tensors = 19 + 29 * (uint64_t)header[LAYERS] + 3 * (uint64_t)header[PREDICTOR_LAYERS];
    STENO_TRY(steno_ggml_read_tensors(checkpoint, file, header[FILE_TYPE], tensors, error));
    STENO_TRY(restore_lstm(checkpoint, error));
    return set_keys(checkpoint->keys, header, window, durations, error);
}
