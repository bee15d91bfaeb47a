#include "models/conformer/shape.h"

#include "base/error.h"
#include "compute/ops.h"

#include <stddef.h>
#include <string.h>

#define FIELD(name) #name, offsetof(conformer_shape, name)

enum { WIDTH_STEP = 32, MAX_WIDTH = 2048 };

/* The keys are the fields' names. */
static const steno_dimension dimensions[] = {
    {FIELD(mels), 8, 256, STENO_VIEW_ALIGNMENT},
    {FIELD(channels), WIDTH_STEP, 1024, WIDTH_STEP},
    {FIELD(width), WIDTH_STEP, MAX_WIDTH, WIDTH_STEP},
    {FIELD(hidden), WIDTH_STEP, 4 * MAX_WIDTH, WIDTH_STEP},
    {FIELD(layers), 1, CONFORMER_MAX_LAYERS, 1},
    {FIELD(heads), 1, MAX_WIDTH / STENO_HEAD_SIZE_STEP, 1},
    {FIELD(taps), 1, STENO_MAX_TAPS, 1},
    {FIELD(left_context), 0, 256, 1},
    {FIELD(pieces), 1, 1 << 17, 1},
    {FIELD(predictor_layers), 0, CONFORMER_MAX_PREDICTOR_LAYERS, 1},
    {FIELD(predictor_width), 0, CONFORMER_MAX_PREDICTOR_WIDTH, WIDTH_STEP},
    {FIELD(max_symbols), 0, 100, 1},
    {FIELD(prompts), 0, 1024, WIDTH_STEP},
    {FIELD(prompt_hidden), 0, 4 * MAX_WIDTH, WIDTH_STEP},
    {FIELD(default_prompt), 0, 1023, 1},
};

static const struct flag {
    const char *key;
    size_t offset;
} flags[] = {
    {FIELD(has_biases)}, {FIELD(has_convolution_biases)}, {FIELD(scales_input)}, {FIELD(streaming)},
    {FIELD(has_ctc)},
};

/* ---- Reading --------------------------------------------------------------------------------------- */

typedef struct key_source {
    const json_t *keys;
    const char *prefix;
} key_source;

static const json_t *find_key(key_source source, const char *key)
{
    return steno_keys_find(source.keys, source.prefix, key);
}

static steno_status read_list(conformer_list *list, key_source source, const char *key, int most,
                              steno_error *error)
{
    const json_t *items = find_key(source, key);
    const steno_dimension bounds = {.key = key, .most = most, .step = 1};
    if (json_array_size(items) > CONFORMER_MAX_LISTED)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "it has more than %d '%s'", CONFORMER_MAX_LISTED,
                          key);
    list->count = (int)json_array_size(items);
    for (int i = 0; i < list->count; i++)
        STENO_TRY(steno_dimension_read(&bounds, json_array_get(items, (size_t)i), &list->items[i], error));
    return STENO_OK;
}

static steno_status read_prompt_names(conformer_shape *shape, key_source source, steno_error *error)
{
    const json_t *names = find_key(source, "prompt_names"), *ids = find_key(source, "prompt_ids");
    const steno_dimension bounds = {.key = "prompt_ids", .most = shape->prompts - 1, .step = 1};
    for (size_t i = 0; i < json_array_size(names); i++) {
        const json_t *name = json_array_get(names, i);
        if (!steno_conformer_add_prompt_name(shape, json_string_value(name), json_string_length(name), 0))
            return STENO_FAIL(error, STENO_ERROR_FORMAT, "its list of languages is damaged or too long");
        STENO_TRY(steno_dimension_read(&bounds, json_array_get(ids, i), &shape->prompt_names[i].id, error));
    }
    return STENO_OK;
}

/* What the numbers say against one another, or NULL. */
static const char *find_fault(const conformer_shape *shape)
{
    if (shape->width % (shape->heads * STENO_HEAD_SIZE_STEP) != 0 ||
        shape->width / shape->heads > STENO_MAX_HEAD_SIZE)
        return "its attention heads are not 16, 32 and so on up to 128 wide";
    if (!shape->streaming && shape->taps % 2 == 0)
        return "its convolution has no middle tap";
    if (shape->streaming && shape->look_aheads.count == 0)
        return "it streams, but names no look-ahead";
    if (!shape->streaming && (shape->left_context > 0 || shape->look_aheads.count > 0))
        return "it limits its attention, but does not stream";
    if (shape->predictor_layers == 0 && !shape->has_ctc)
        return "it has neither a transducer nor a CTC head";
    if (shape->predictor_layers > 0 && (shape->predictor_width == 0 || shape->max_symbols == 0))
        return "its transducer has no width, or may emit nothing";
    if (shape->prompts > 0 && (shape->prompt_hidden == 0 || shape->default_prompt >= shape->prompts))
        return "its language prompt has no width, or no default";
    return NULL;
}

steno_status steno_conformer_shape_read(conformer_shape *shape, const json_t *keys, const char *prefix,
                                        steno_error *error)
{
    const key_source source = {keys, prefix};
    *shape = (conformer_shape){0};
    for (const steno_dimension *it = dimensions; it < dimensions + STENO_COUNT(dimensions); it++)
        STENO_TRY(steno_dimension_read(it, find_key(source, it->key), shape, error));
    for (const struct flag *it = flags; it < flags + STENO_COUNT(flags); it++)
        *(bool *)((char *)shape + it->offset) = json_is_true(find_key(source, it->key));
    STENO_TRY(read_list(&shape->look_aheads, source, "look_aheads", CONFORMER_MAX_CHUNK - 1, error));
    STENO_TRY(read_list(&shape->durations, source, "durations", CONFORMER_MAX_CLIP_ROWS, error));
    STENO_TRY(read_prompt_names(shape, source, error));
    const char *fault = find_fault(shape);
    return fault ? STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s", fault) : STENO_OK;
}

bool steno_conformer_add_prompt_name(conformer_shape *shape, const char *name, size_t length, int id)
{
    conformer_prompt_name entry = {.id = id};
    if (length == 0 || length >= sizeof entry.name || shape->prompt_name_count == CONFORMER_MAX_PROMPT_NAMES)
        return false;
    for (size_t i = 0; i < length; i++)
        if (name[i] <= ' ' || name[i] > '~')
            return false;
    memcpy(entry.name, name, length);
    shape->prompt_names[shape->prompt_name_count++] = entry;
    return true;
}

/* ---- Writing. Each gives 0 if it worked, as Jansson does. ------------------------------------------ */

/* An empty list is left out, as GGUF could give it no type. */
static int append(json_t *keys, const char *key, json_t *item)
{
    const int failures = json_object_get(keys, key) ? 0 : json_object_set_new(keys, key, json_array());
    return failures | json_array_append_new(json_object_get(keys, key), item);
}

static int write_lists(json_t *keys, const conformer_shape *shape)
{
    int failures = 0;
    for (int i = 0; i < shape->look_aheads.count; i++)
        failures |= append(keys, "look_aheads", json_integer(shape->look_aheads.items[i]));
    for (int i = 0; i < shape->durations.count; i++)
        failures |= append(keys, "durations", json_integer(shape->durations.items[i]));
    for (int i = 0; i < shape->prompt_name_count; i++) {
        failures |= append(keys, "prompt_names", json_string(shape->prompt_names[i].name));
        failures |= append(keys, "prompt_ids", json_integer(shape->prompt_names[i].id));
    }
    return failures;
}

json_t *steno_conformer_shape_keys(const conformer_shape *shape)
{
    json_t *keys = steno_dimensions_write(dimensions, STENO_COUNT(dimensions), shape);
    const char *fields = (const char *)shape;
    int failures = 0;
    for (const struct flag *it = flags; it < flags + STENO_COUNT(flags); it++)
        failures |= json_object_set_new(keys, it->key, json_boolean(*(const bool *)(fields + it->offset)));
    if (!(failures | write_lists(keys, shape)))
        return keys;
    json_decref(keys);
    return NULL;
}
