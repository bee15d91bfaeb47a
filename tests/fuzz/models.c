/* Model files: through the reader and the family's checks, and on to a load and a transcript. */
#include "fuzz/memory_folder.h"

#include "base/error.h"
#include "base/random.h"
#include "engine/model.h"
#include "models/silero/silero.h"

#include <stdlib.h>

enum { MOST_PARAMETERS = 2000000 }; /* just over those of the narrowest Whisper */

/* ---- Using a model --------------------------------------------------------------------------------- */

static const float *noise(void)
{
    static float samples[STENO_WINDOW_SAMPLES];
    if (samples[0] == 0)
        for (size_t i = 0; i < STENO_COUNT(samples); i++)
            samples[i] = steno_random_unit(steno_hash((uint32_t)i)) - 0.5F;
    return samples;
}

static steno_status transcribe(steno_model *model, uint32_t choices, steno_error *error)
{
    static const char *const hotwords[] = {"a b"};
    const steno_model_info *info = steno_model_get_info(model);
    steno_stream_options options;
    steno_stream_options_init(&options, sizeof options);
    options.vad = options.fallback = false;
    options.word_times = true;
    options.audio_context_ms = 1000;
    options.hotwords = hotwords;
    options.hotword_count = choices & 1;
    options.live = info->chunk_count > 0 && (choices & 2);
    options.beam_size = !options.live && info->max_beam_size > 1 && (choices & 4) ? 2 : 1;
    const bool is_long = strcmp(info->family, "whisper") != 0 && (choices >> 3) % 64 == 0;
    const size_t count = is_long ? STENO_WINDOW_SAMPLES : STENO_SAMPLE_RATE / 2;
    steno_transcript *transcript;
    STENO_TRY(steno_transcribe(&transcript, model, noise(), count, &options, error));
    fuzz_check_utf8(transcript->text);
    steno_transcript_free(transcript);
    return STENO_OK;
}

static uint32_t hash_bytes(uint32_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = steno_hash(hash + ((const uint8_t *)bytes)[i] + 1);
    return hash;
}

static uint32_t hash_shape(const steno_blueprint *blueprint)
{
    char *keys = json_dumps(blueprint->keys, JSON_COMPACT);
    FUZZ_CHECK(keys != NULL);
    uint32_t hash = hash_bytes(blueprint->invented, keys, strlen(keys));
    for (size_t i = 0; !blueprint->invented && i < blueprint->tensors.count; i++)
        hash = hash_bytes(hash, &blueprint->tensors.items[i].tensor.type, sizeof(steno_dtype));
    free(keys);
    return hash;
}

/* Using a model takes a thousand times as long as reading it, so each shape gets one turn. */
static bool is_new(uint32_t hash)
{
    static bool is_known[1 << 22];
    const bool was_known = is_known[hash % STENO_COUNT(is_known)];
    is_known[hash % STENO_COUNT(is_known)] = true;
    return !was_known;
}

static bool is_worth_using(const steno_blueprint *blueprint, uint32_t variant)
{
    return steno_blueprint_parameters(blueprint) <= MOST_PARAMETERS &&
           is_new(hash_shape(blueprint) + variant);
}

static steno_status use(steno_model *model, steno_error *error)
{
    const uint32_t choices = hash_shape(&model->file.blueprint);
    steno_runtime_options runtime;
    steno_runtime_options_init(&runtime, sizeof runtime);
    runtime.device = "cpu";
    runtime.threads = 1;
    steno_model_options options;
    steno_model_options_init(&options, sizeof options);
    options.precision = (steno_precision)(choices >> 30);
    options.max_live_streams = 1;
    STENO_TRY(steno_runtime_open(&options.runtime, &runtime, error));
    const steno_status status = steno_model_load(model, &options, error);
    steno_runtime_close(options.runtime);
    return status == STENO_OK ? transcribe(model, choices, error) : status;
}

/* The high half of `spoiler` picks a tensor, and the low half is an f16 to fill it with, such as NaN. */
static void spoil_tensor(steno_blueprint *blueprint, uint32_t spoiler)
{
    steno_tensor *tensor = &blueprint->tensors.items[(spoiler >> 16) % blueprint->tensors.count].tensor;
    const size_t count = steno_tensor_elements(tensor);
    uint16_t *values = steno_arena_alloc(&blueprint->arena, count, sizeof *values);
    FUZZ_CHECK(values != NULL);
    for (size_t i = 0; i < count; i++)
        values[i] = (uint16_t)spoiler;
    tensor->data = (const uint8_t *)values;
}

/* A mutation seldom changes a dimension and its tensors alike, as a person could. So dimensions that their
 * family accepts are given random weights to fit. Unless the file's own start with zeros, one is spoiled. */
static bool invent_weights(steno_model_file *file)
{
    steno_checkpoint *checkpoint = &file->checkpoint;
    const steno_family *family = file->blueprint.family;
    const steno_tensor *first = checkpoint->tensors.items;
    const uint32_t spoiler = steno_tensor_bytes(first) >= sizeof spoiler ? steno_load_u32(first->data) : 0;
    json_decref(checkpoint->keys);
    checkpoint->keys = json_incref(file->blueprint.keys);
    checkpoint->architecture = family->name;
    checkpoint->format = STENO_FORMAT_SAFETENSORS;
    steno_blueprint_close(&file->blueprint);
    file->blueprint = (steno_blueprint){.source = checkpoint, .invented = true};
    const bool is_wanted =
        family->read(&file->blueprint, NULL) == STENO_OK && is_worth_using(&file->blueprint, spoiler);
    steno_blueprint_close(&file->blueprint);
    if (!is_wanted || steno_blueprint_invent(&file->blueprint, checkpoint, NULL) != STENO_OK)
        return false;
    if (spoiler != 0)
        spoil_tensor(&file->blueprint, spoiler);
    return true;
}

/* ---- Reading one ----------------------------------------------------------------------------------- */

/* Each tensor lies within its file, and no more is described than is there. */
static void check_tensors(const steno_checkpoint *checkpoint)
{
    size_t described = 0, stored = 0;
    for (size_t i = 0; i < checkpoint->tensors.count; i++) {
        const steno_tensor *tensor = &checkpoint->tensors.items[i];
        const size_t elements = steno_tensor_elements(tensor);
        const size_t block = STENO_MIN((size_t)steno_dtype_describe(tensor->type)->block_elements, elements);
        float values[256];
        steno_tensor_read(tensor, 0, block, values);
        steno_tensor_read(tensor, elements - block, block, values);
        described += steno_tensor_bytes(tensor);
    }
    for (size_t i = 0; i < checkpoint->files.count; i++)
        stored += checkpoint->files.items[i].size;
    FUZZ_CHECK(described <= 2 * stored); /* a Parakeet `.bin` has one tensor for two biases */
}

static steno_status try_silero(const steno_checkpoint *checkpoint, const char *path, steno_error *error)
{
    uint32_t hash = checkpoint->format;
    for (size_t i = 0; i < checkpoint->tensors.count; i++) {
        const steno_tensor *tensor = &checkpoint->tensors.items[i];
        hash = hash_bytes(hash + tensor->type, tensor->name, strlen(tensor->name));
        hash = hash_bytes(hash, tensor->shape, sizeof tensor->shape);
        hash = hash_bytes(hash, tensor->data, STENO_MIN(steno_tensor_bytes(tensor), sizeof(float)));
    }
    if (!is_new(hash))
        return STENO_OK;
    steno_silero *silero;
    STENO_TRY(steno_silero_open(&silero, path, error));
    steno_silero_close(silero);
    return STENO_OK;
}

static steno_status try_model(const char *path, steno_error *error)
{
    steno_model *model = steno_model_create();
    FUZZ_CHECK(model != NULL);
    steno_model_file *file = &model->file;
    steno_status status = steno_model_file_open(file, path, error);
    check_tensors(&file->checkpoint);
    if (file->checkpoint.architecture && strcmp(file->checkpoint.architecture, "silero") == 0)
        status = try_silero(&file->checkpoint, path, error);
    else if (status == STENO_OK ? is_worth_using(&file->blueprint, 0)
                                : file->blueprint.keys && invent_weights(file))
        status = use(model, error);
    steno_model_close(model);
    memory_folder_clear();
    return status;
}

steno_status fuzz_model_file(steno_cursor input, steno_error *error)
{
    memory_folder_add(memory_text("model"), memory_text(""), input);
    return try_model(MEMORY_FOLDER "/model", error);
}

/* Each file is its name, a line feed, its bytes and a form feed. Weights that start with their JSON get its
 * size put before it, up to the first zero, so that it can grow and shrink. If the first file is weights by
 * another name than the usual, that is the path given. */
steno_status fuzz_folder(steno_cursor input, steno_error *error)
{
    const bool is_chosen = steno_cursor_sees(input, "chosen.safetensors\n");
    while (input.left > 0) {
        steno_cursor body = fuzz_take_until(&input, '\f');
        const steno_cursor name = fuzz_take_until(&body, '\n');
        const bool lacks_size =
            steno_cursor_sees(body, "{") && name.left > 0 && name.at[name.left - 1] == 's';
        const uint64_t size = strnlen((const char *)body.at, body.left);
        const steno_cursor head = {.at = (const uint8_t *)&size, .left = lacks_size ? sizeof size : 0};
        memory_folder_add(name, head, body);
    }
    return try_model(is_chosen ? MEMORY_FOLDER "/chosen.safetensors" : MEMORY_FOLDER, error);
}
