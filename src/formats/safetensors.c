/* A safetensors file: the size of a JSON header, the header, then the data that its offsets count from. */
#include "base/json.h"
#include "formats/foreign.h"
#include "formats/reader.h"

enum { MAX_HEADER_SIZE = 100000000 }; /* the format's own limit */

bool steno_is_safetensors(steno_cursor file)
{
    return steno_cursor_u64(&file) <= MAX_HEADER_SIZE && steno_cursor_sees(file, "{");
}

static steno_status find_type(steno_checkpoint *checkpoint, const char *tensor, const char *name,
                              steno_dtype *type, steno_error *error)
{
    static const struct {
        const char *name;
        steno_dtype type;
    } types[] = {
        {"F32", STENO_F32}, {"F16", STENO_F16}, {"BF16", STENO_BF16}, {"I32", STENO_I32}, {"I64", STENO_I64}};
    for (size_t i = 0; i < STENO_COUNT(types); i++) {
        *type = types[i].type;
        if (strcmp(name, types[i].name) == 0)
            return STENO_OK;
    }
    const char *printable = steno_reader_name(checkpoint, name, strlen(name));
    if (!printable)
        return STENO_FAIL_MEMORY(error);
    return STENO_FAIL(
        error, STENO_ERROR_UNSUPPORTED,
        "tensor '%s' has type %s, which steno does not read; use the model's F32, F16 or BF16 weights",
        tensor, printable);
}

static json_int_t offset_at(const json_t *range, size_t index)
{
    const json_t *offset = json_array_get(range, index);
    return json_is_integer(offset) ? json_integer_value(offset) : -1;
}

/* Takes the tensor's size out of `*room`: if tensors could share bytes, a small file could describe a model
 * that fills any memory. */
static steno_status read_tensor(steno_checkpoint *checkpoint, const char *name, json_t *record,
                                steno_cursor data, size_t *room, steno_error *error)
{
    steno_tensor tensor = {.name = steno_reader_name(checkpoint, name, strlen(name))};
    if (!tensor.name)
        return STENO_FAIL_MEMORY(error);
    /* Not `json_unpack`, which allocates, and so may fail on a sound record. */
    const char *type_name = json_string_value(json_object_get(record, "dtype"));
    const json_t *shape = json_object_get(record, "shape"), *range = json_object_get(record, "data_offsets");
    const json_int_t begin = offset_at(range, 0), end = offset_at(range, 1);
    if (!type_name || !json_is_array(shape) || json_array_size(range) != 2 || begin < 0 || end < begin)
        return STENO_FAIL_DAMAGED(error, "tensor '%s' is not described properly", tensor.name);
    uint64_t sizes[STENO_MAX_RANK];
    for (size_t axis = 0; axis < STENO_MAX_RANK; axis++) {
        const json_t *size = json_array_get(shape, axis);
        sizes[axis] = json_is_integer(size) ? (uint64_t)json_integer_value(size) : UINT64_MAX;
    }
    steno_dtype type;
    STENO_TRY(find_type(checkpoint, tensor.name, type_name, &type, error));
    STENO_TRY(steno_reader_shape(&tensor, type, sizes, json_array_size(shape), error));
    if ((uint64_t)(end - begin) != steno_tensor_bytes(&tensor))
        return STENO_FAIL_DAMAGED(error, "the size of tensor '%s' does not fit its shape", tensor.name);
    if ((uint64_t)end > data.left)
        return STENO_FAIL_CUT(error);
    if ((size_t)(end - begin) > *room)
        return STENO_FAIL_DAMAGED(error, "its tensors overlap");
    *room -= (size_t)(end - begin);
    tensor.data = data.at + begin;
    return STENO_ARRAY_PUSH(&checkpoint->tensors, tensor) ? STENO_OK : STENO_FAIL_MEMORY(error);
}

steno_status steno_read_safetensors(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error)
{
    if (!steno_is_safetensors(file)) {
        const char *sentence = steno_foreign_file(file);
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "%s",
                          sentence ? sentence : "it is not a safetensors file; download it again");
    }
    const uint64_t header_size = steno_cursor_u64(&file);
    const steno_cursor text = steno_cursor_part(&file, header_size);
    if (file.cut)
        return STENO_FAIL_CUT(error);
    STENO_TRY(steno_reader_check_json(text, error));
    json_t *header;
    steno_json_fault fault;
    steno_status status = steno_json_parse(&header, text.at, text.left, JSON_REJECT_DUPLICATES, &fault);
    if (status == STENO_ERROR_MEMORY)
        return STENO_FAIL_MEMORY(error);
    if (status != STENO_OK)
        return STENO_FAIL_DAMAGED(error, "its header is not valid JSON");
    size_t room = file.left;
    for (void *at = json_object_iter(header); at && status == STENO_OK;
         at = json_object_iter_next(header, at))
        if (strcmp(json_object_iter_key(at), "__metadata__") != 0)
            status = read_tensor(checkpoint, json_object_iter_key(at), json_object_iter_value(at), file,
                                 &room, error);
    json_decref(header);
    return status;
}
