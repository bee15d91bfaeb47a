/* whisper.cpp's `.bin` files. Whisper, Silero and Parakeet share a magic number and a layout of tensor
 * records, which run to the end of the file; only the header tells them apart. */
#include "formats/ggml.h"

static const char MAGIC[] = "lmgg";

/* The 32-bit words of a Whisper header, after the magic number. */
enum {
    VOCABULARY,
    AUDIO_POSITIONS,
    ENCODER_WIDTH,
    ENCODER_HEADS,
    ENCODER_LAYERS,
    TEXT_POSITIONS,
    DECODER_WIDTH,
    DECODER_HEADS,
    DECODER_LAYERS,
    MELS,
    FILE_TYPE,
    FILTER_ROWS,
    FILTER_COLUMNS,
    HEADER_WORDS
};

enum { WHISPER_BINS = 201, BLOCK_VERSION = 2 };

bool steno_is_ggml(steno_cursor file)
{
    return steno_cursor_sees(file, MAGIC);
}

static steno_status read_tensor(steno_checkpoint *checkpoint, steno_cursor *file, uint32_t block_version,
                                steno_error *error)
{
    const uint32_t rank = steno_cursor_u32(file), name_size = steno_cursor_u32(file),
                   type = steno_cursor_u32(file);
    if (file->cut)
        return STENO_FAIL_CUT(error);
    /* Without a name, the zeros that end an unfinished download would be millions of tensors. */
    if (rank > STENO_MAX_RANK || name_size == 0 || name_size > 255)
        return STENO_FAIL_DAMAGED(error, "the record of tensor %zu makes no sense",
                                  checkpoint->tensors.count + 1);
    uint64_t sizes[STENO_MAX_RANK];
    for (uint32_t axis = rank; axis > 0; axis--)
        sizes[axis - 1] = steno_cursor_u32(file);
    steno_cursor name = steno_cursor_part(file, name_size);
    if (file->cut)
        return STENO_FAIL_CUT(error);
    steno_cursor_skip(&name, "_model."); /* Silero's */
    steno_tensor tensor = {.name = steno_reader_name(checkpoint, name.at, name.left)};
    if (!tensor.name)
        return STENO_FAIL_MEMORY(error);
    STENO_TRY(steno_reader_shape(&tensor, type, sizes, rank, error));
    if (steno_dtype_describe((int)tensor.type)->block_elements > 1 && block_version != BLOCK_VERSION)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "it was quantised in version %lu of ggml's block formats, and steno reads version "
                          "%d; download or quantise it again",
                          (unsigned long)block_version, BLOCK_VERSION);
    tensor.data = steno_cursor_take(file, steno_tensor_bytes(&tensor));
    if (file->cut)
        return STENO_FAIL_CUT(error);
    return STENO_ARRAY_PUSH(&checkpoint->tensors, tensor) ? STENO_OK : STENO_FAIL_MEMORY(error);
}

steno_status steno_ggml_read_tensors(steno_checkpoint *checkpoint, steno_cursor file, uint32_t file_type,
                                     uint64_t expected, steno_error *error)
{
    while (file.left > 0)
        STENO_TRY(read_tensor(checkpoint, &file, file_type / 1000, error));
    const size_t count = checkpoint->tensors.count; /* a file with none is refused as such by the caller */
    return file.cut || (count > 0 && count < expected) ? STENO_FAIL_CUT(error) : STENO_OK;
}

steno_status steno_ggml_read_vocabulary(steno_vocabulary *vocabulary, steno_cursor *file, steno_error *error)
{
    for (uint32_t left = steno_cursor_u32(file); left > 0 && !file->cut; left--) {
        const uint32_t size = steno_cursor_u32(file);
        const steno_cursor token = steno_cursor_part(file, size);
        if (!steno_vocabulary_add(vocabulary, token.at, token.left))
            return STENO_FAIL_MEMORY(error);
    }
    return file->cut ? STENO_FAIL_CUT(error) : STENO_OK;
}

static steno_status set_whisper_keys(steno_checkpoint *checkpoint, uint32_t *header, steno_error *error)
{
    static const char *const names[HEADER_WORDS] = {
        [VOCABULARY] = "vocab_size",
        [AUDIO_POSITIONS] = "max_source_positions",
        [ENCODER_WIDTH] = "d_model",
        [ENCODER_HEADS] = "encoder_attention_heads",
        [ENCODER_LAYERS] = "encoder_layers",
        [TEXT_POSITIONS] = "max_target_positions",
        [DECODER_HEADS] = "decoder_attention_heads",
        [DECODER_LAYERS] = "decoder_layers",
        [MELS] = "num_mel_bins",
    };
    /* whisper.cpp's converter writes a fine-tune's limit on generation here, not the size of the table. */
    for (size_t i = 0; i < checkpoint->tensors.count; i++)
        if (strcmp(checkpoint->tensors.items[i].name, "decoder.positional_embedding") == 0)
            header[TEXT_POSITIONS] = (uint32_t)checkpoint->tensors.items[i].shape[0];
    for (int word = 0; word < HEADER_WORDS; word++)
        if (names[word] &&
            json_object_set_new(checkpoint->keys, names[word], json_integer(header[word])) != 0)
            return STENO_FAIL_MEMORY(error);
    return STENO_OK;
}

static steno_status read_whisper(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error)
{
    checkpoint->architecture = "whisper";
    uint32_t header[HEADER_WORDS];
    for (int word = 0; word < HEADER_WORDS; word++)
        header[word] = steno_cursor_u32(&file);
    if (file.left < 4 * sizeof(uint32_t)) /* too short even to tell it from Parakeet's longer header */
        return STENO_FAIL_CUT(error);
    if (header[FILTER_ROWS] != header[MELS] || header[FILTER_COLUMNS] != WHISPER_BINS ||
        header[ENCODER_WIDTH] != header[DECODER_WIDTH])
        return STENO_FAIL(error, STENO_ERROR_FORMAT,
                          "it is a ggml file, but its header is not a Whisper or Parakeet model's; give the "
                          "ggml-*.bin file of one");
    steno_cursor_take(&file, (uint64_t)header[FILTER_ROWS] * WHISPER_BINS * sizeof(float));
    STENO_TRY(steno_ggml_read_vocabulary(&checkpoint->vocabulary, &file, error));
    const uint64_t tensors =
        11 + 15 * (uint64_t)header[ENCODER_LAYERS] + 24 * (uint64_t)header[DECODER_LAYERS];
    STENO_TRY(steno_ggml_read_tensors(checkpoint, file, header[FILE_TYPE], tensors, error));
    return set_whisper_keys(checkpoint, header, error);
}

static bool is_silero(steno_cursor file)
{
    const uint32_t size = steno_cursor_u32(&file);
    return steno_cursor_is(steno_cursor_part(&file, size), "silero-16k");
}

/* The header says nothing that the tensors' shapes do not. */
static steno_status read_silero(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error)
{
    enum { HEADER_BYTES = 102, TENSORS = 15 };
    checkpoint->architecture = "silero";
    steno_cursor_take(&file, HEADER_BYTES);
    return steno_ggml_read_tensors(checkpoint, file, 1000 * BLOCK_VERSION, TENSORS, error);
}

steno_status steno_read_ggml(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error)
{
    checkpoint->format = STENO_FORMAT_GGML;
    steno_cursor_skip(&file, MAGIC);
    if (is_silero(file))
        return read_silero(checkpoint, file, error);
    if (steno_is_ggml_parakeet(file))
        return steno_read_ggml_parakeet(checkpoint, file, error);
    return read_whisper(checkpoint, file, error);
}
