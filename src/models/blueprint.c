#include "models/blueprint.h"

#include "base/error.h"
#include "base/half.h"
#include "base/json.h"
#include "base/random.h"
#include "models/family.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct shape_text {
    char text[STENO_MAX_RANK * 24];
} shape_text;

/* "384 x 80 x 3", without the sizes of 1 on which writers disagree. */
static shape_text spell_shape(const steno_tensor *tensor)
{
    shape_text shape = {"1"};
    size_t length = 0;
    for (int i = 0; i < tensor->rank; i++)
        if (tensor->shape[i] != 1)
            length += (size_t)snprintf(shape.text + length, sizeof shape.text - length, "%s%lld",
                                       length ? " x " : "", (long long)tensor->shape[i]);
    return shape;
}

static steno_status take_data(steno_tensor *tensor, const steno_checkpoint *source, const char *name_in_file,
                              steno_error *error)
{
    const steno_tensor *found = steno_checkpoint_find(source, name_in_file);
    if (!found)
        return STENO_FAIL(error, STENO_ERROR_FORMAT,
                          "the tensor '%s' is missing, so the file is cut off or holds only part of a model",
                          name_in_file);
    const shape_text has = spell_shape(found), needs = spell_shape(tensor);
    if (strcmp(has.text, needs.text) != 0)
        return STENO_FAIL(error, STENO_ERROR_FORMAT,
                          "the tensor '%s' is %s, but the model's configuration calls for %s", name_in_file,
                          has.text, needs.text);
    if (found->type == STENO_I32 || found->type == STENO_I64)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "the tensor '%s' holds integers, not weights",
                          name_in_file);
    tensor->type = found->type;
    tensor->data = found->data;
    return STENO_OK;
}

void steno_blueprint_expect(steno_blueprint *blueprint, const char *name_in_file, steno_tensor expected,
                            steno_role role)
{
    if (blueprint->error.status != STENO_OK)
        return;
    for (int i = expected.rank; i < STENO_MAX_RANK; i++)
        expected.shape[i] = 1;
    if (!blueprint->invented &&
        take_data(&expected, blueprint->source, name_in_file, &blueprint->error) != STENO_OK)
        return;
    expected.name = steno_arena_copy(&blueprint->arena, expected.name, strlen(expected.name));
    if (!expected.name || !STENO_ARRAY_PUSH(&blueprint->tensors, ((steno_blueprint_tensor){expected, role})))
        (void)STENO_FAIL_MEMORY(&blueprint->error);
}

steno_status steno_dimension_read(const steno_dimension *dimension, const json_t *value, void *shape,
                                  steno_error *error)
{
    if (!json_is_integer(value))
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "its configuration gives no whole number for '%s'",
                          dimension->key);
    const long long number = json_integer_value(value);
    if (number < dimension->least || number > dimension->most || number % dimension->step != 0)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "its '%s' is %lld, and steno runs such models with %d to %d, in steps of %d",
                          dimension->key, number, dimension->least, dimension->most, dimension->step);
    *(int *)((char *)shape + dimension->offset) = (int)number;
    return STENO_OK;
}

json_t *steno_dimensions_write(const steno_dimension *dimensions, size_t count, const void *shape)
{
    json_t *keys = json_object();
    for (const steno_dimension *it = dimensions; it < dimensions + count; it++) {
        const int *field = (const int *)((const char *)shape + it->offset);
        keys = steno_json_with_member(keys, it->key, json_integer(*field));
    }
    return keys;
}

const json_t *steno_keys_find(const json_t *keys, const char *prefix, const char *key)
{
    char name[96];
    snprintf(name, sizeof name, "%s%s", prefix, key);
    return json_object_get(keys, name);
}

static steno_status read_as_family(steno_blueprint *blueprint, steno_error *error)
{
    const char *architecture = blueprint->source->architecture ? blueprint->source->architecture : "";
    blueprint->family = steno_family_find(blueprint->source);
    if (!blueprint->family)
        return STENO_FAIL(
            error, STENO_ERROR_UNSUPPORTED,
            "it holds a model of the kind '%s', which is no speech-to-text model that steno runs",
            architecture);
    STENO_TRY(blueprint->family->read(blueprint, error));
    return steno_error_pass(error, &blueprint->error);
}

steno_status steno_blueprint_read(steno_blueprint *blueprint, const steno_checkpoint *checkpoint,
                                  steno_error *error)
{
    *blueprint = (steno_blueprint){.source = checkpoint};
    return read_as_family(blueprint, error);
}

/* Every tensor is a different slice of one run of noise, so a large model costs little to invent. */
static steno_status invent_weights(steno_blueprint *blueprint, steno_error *error)
{
    enum { SLICE_STEP = 131, TYPICAL_WIDTH = 1024 };
    size_t longest = 0, longest_gain = 0;
    for (size_t i = 0; i < blueprint->tensors.count; i++) {
        const steno_blueprint_tensor *entry = &blueprint->tensors.items[i];
        size_t *most = entry->role == STENO_ROLE_GAIN ? &longest_gain : &longest;
        *most = STENO_MAX(*most, steno_tensor_elements(&entry->tensor));
    }
    longest += blueprint->tensors.count * SLICE_STEP;
    uint16_t *noise = steno_arena_alloc(&blueprint->arena, longest, sizeof *noise);
    uint16_t *ones = steno_arena_alloc(&blueprint->arena, longest_gain, sizeof *ones);
    if (!noise || !ones)
        return STENO_FAIL_MEMORY(error);
    const float range = 2 / sqrtf(TYPICAL_WIDTH); /* keeps activations near 1 */
    for (size_t i = 0; i < longest; i++)
        noise[i] = steno_f32_to_f16((steno_random_unit(steno_hash((uint32_t)i)) - 0.5F) * range);
    for (size_t i = 0; i < longest_gain; i++)
        ones[i] = steno_f32_to_f16(1);
    for (size_t i = 0; i < blueprint->tensors.count; i++) {
        steno_blueprint_tensor *entry = &blueprint->tensors.items[i];
        entry->tensor.type = STENO_F16;
        entry->tensor.data =
            (const uint8_t *)(entry->role == STENO_ROLE_GAIN ? ones : noise + i * SLICE_STEP);
    }
    return STENO_OK;
}

steno_status steno_blueprint_invent(steno_blueprint *blueprint, const steno_checkpoint *checkpoint,
                                    steno_error *error)
{
    *blueprint = (steno_blueprint){.source = checkpoint, .invented = true};
    STENO_TRY(read_as_family(blueprint, error));
    return invent_weights(blueprint, error);
}

void steno_blueprint_close(steno_blueprint *blueprint)
{
    json_decref(blueprint->keys);
    free(blueprint->tensors.items);
    steno_arena_free(&blueprint->arena);
    *blueprint = (steno_blueprint){0};
}

const steno_blueprint_tensor *steno_blueprint_find(const steno_blueprint *blueprint, const char *name)
{
    for (size_t i = 0; i < blueprint->tensors.count; i++)
        if (strcmp(blueprint->tensors.items[i].tensor.name, name) == 0)
            return &blueprint->tensors.items[i];
    return NULL;
}

uint64_t steno_blueprint_parameters(const steno_blueprint *blueprint)
{
    uint64_t parameters = 0;
    for (size_t i = 0; i < blueprint->tensors.count; i++)
        parameters += steno_tensor_elements(&blueprint->tensors.items[i].tensor);
    return parameters;
}

steno_precision steno_blueprint_precision(const steno_blueprint *blueprint, steno_precision precision)
{
    if (precision != STENO_PRECISION_AUTO)
        return precision;
    for (size_t i = 0; i < blueprint->tensors.count; i++)
        if (steno_dtype_describe(blueprint->tensors.items[i].tensor.type)->block_elements > 1)
            return STENO_PRECISION_INT8;
    return STENO_PRECISION_F16;
}
