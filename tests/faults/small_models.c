#include "faults/small_models.h"

#include "engine/model.h"
#include "formats/samples.h"
#include "models/conformer/shape.h"
#include "models/whisper/shape.h"

#include <stdlib.h>

enum { WIDTH = 32, VOCABULARY = 51865, PIECES = 63 };

/* A published model's stand-in vocabulary under other `keys`, with random weights. */
static void invent(steno_model_file *file, const char *published, json_t *keys)
{
    *file = (steno_model_file){0};
    assert_ok(steno_family_imitate(&file->checkpoint, published, &error));
    json_decref(file->checkpoint.keys);
    file->checkpoint.keys = keys;
    assert_ok(steno_blueprint_invent(&file->blueprint, &file->checkpoint, &error));
}

static const char *write_and_close(steno_model_file *file, const char *path)
{
    assert_ok(steno_model_file_write(file, path, STENO_F16, NULL, &error));
    steno_model_file_close(file);
    return path;
}

/* Gives a tensor zeros of its own, to be filled in. */
static float *blank_out(steno_blueprint *blueprint, const char *name)
{
    steno_tensor *tensor = (steno_tensor *)&steno_blueprint_find(blueprint, name)->tensor;
    float *values = steno_arena_alloc(&blueprint->arena, steno_tensor_elements(tensor), sizeof *values);
    assert_non_null(values);
    tensor->type = STENO_F32;
    tensor->data = (const uint8_t *)values;
    return values;
}

/* Each token of the script has an axis to itself, which drowns the layers and which the next token reads. */
static void teach_script(steno_blueprint *blueprint)
{
    whisper_shape shape;
    assert_ok(steno_whisper_shape_read(&shape, blueprint->keys, "", &error));
    const whisper_special_tokens is = shape.special;
    const int32_t opening = is.first_timestamp, closing = opening + 50;
    const int32_t script[] = {is.transcribe, opening, 300, 301, 302, '.', closing, is.end_of_text};
    float *embedding = blank_out(blueprint, "decoder.embed_tokens.weight");
    float *output = blank_out(blueprint, "proj_out.weight");
    for (size_t axis = 0; axis + 1 < STENO_COUNT(script); axis++) {
        embedding[script[axis] * WIDTH + axis] = 20;
        output[script[axis + 1] * WIDTH + axis] = 4;
    }
    /* The second choice is always to end, so that other beams do not babble on. */
    blank_out(blueprint, "decoder.layer_norm.bias")[WIDTH - 1] = 8;
    output[is.end_of_text * WIDTH + WIDTH - 1] = 1.5F;
}

const char *small_whisper_write(const char *path)
{
    const whisper_shape shape = {.mels = 80,
                                 .width = WIDTH,
                                 .vocabulary = VOCABULARY,
                                 .encoder = {1, 1, WIDTH},
                                 .decoder = {1, 1, WIDTH},
                                 .has_own_output = true};
    steno_model_file file;
    invent(&file, "whisper-tiny", steno_whisper_shape_keys(&shape));
    teach_script(&file.blueprint);
    return write_and_close(&file, path);
}

const char *small_conformer_write(const char *path, small_conformer kind)
{
    conformer_shape shape = {
        .mels = 80, .channels = WIDTH, .width = WIDTH, .hidden = WIDTH, .layers = 1, .heads = 1, .taps = 9};
    shape.pieces = PIECES;
    shape.has_ctc = kind == SMALL_CTC;
    if (!shape.has_ctc) {
        shape.predictor_layers = shape.max_symbols = 1;
        shape.predictor_width = WIDTH;
    }
    if (kind == SMALL_TDT)
        shape.durations = (conformer_list){3, {1, 2, 3}};
    if (kind == SMALL_NEMOTRON) {
        shape.streaming = true;
        shape.left_context = 8;
        shape.look_aheads = (conformer_list){1, {3}};
        shape.prompts = shape.prompt_hidden = WIDTH;
        steno_conformer_add_prompt_name(&shape, "auto", 4, 0);
        steno_conformer_add_prompt_name(&shape, "en-US", 5, 1);
    }
    steno_model_file file;
    invent(&file, shape.streaming ? "nemotron-en" : "parakeet-v2", steno_conformer_shape_keys(&shape));
    steno_vocabulary *vocabulary = &file.checkpoint.vocabulary;
    vocabulary->ends.count = PIECES;
    vocabulary->bytes.count = vocabulary->ends.items[PIECES - 1];
    return write_and_close(&file, path);
}

const char *small_ggml_path(void)
{
    enum { MEL_BINS = 201, TENSORS = 11 };
    const uint32_t header[] = {VOCABULARY, 1500, WIDTH, 1, 0, 448, WIDTH, 1, 0, 1, 0, 1, MEL_BINS};
    steno_string file = {0};
    put_text(&file, "lmgg");
    for (size_t i = 0; i < STENO_COUNT(header); i++)
        put_u32(&file, header[i]);
    put_ramp(&file, 0, MEL_BINS);
    put_u32(&file, 1); /* one token, of four bytes */
    put_u32(&file, 4);
    put_text(&file, "word");
    for (int i = 0; i < TENSORS; i++) {
        const uint32_t record[] = {1, 4, STENO_F32, 1}; /* rank, size of the name, type, length */
        steno_string_append(&file, record, sizeof record);
        steno_string_format(&file, "t%03d", i);
        put_ramp(&file, 0, 1);
    }
    return save(&file, "whisper.bin");
}
