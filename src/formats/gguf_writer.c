#include "formats/gguf_writer.h"

#include "base/error.h"
#include "formats/gguf.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = 1 << 16 }; /* elements converted at a time: whole blocks of every type */

static size_t padding_after(uint64_t size)
{
    return (size_t)(STENO_ROUND_UP(size, STENO_GGUF_DEFAULT_ALIGNMENT) - size);
}

static const uint8_t zeros[STENO_GGUF_DEFAULT_ALIGNMENT] = {0};

/* ---- The header, built in memory --------------------------------------------------------------------- */

static void put_u32(steno_string *out, uint32_t value)
{
    steno_string_append(out, &value, sizeof value);
}

static void put_u64(steno_string *out, uint64_t value)
{
    steno_string_append(out, &value, sizeof value);
}

static void put_string(steno_string *out, const char *bytes, size_t size)
{
    put_u64(out, size);
    steno_string_append(out, bytes, size);
}

static void put_key(steno_string *out, const char *name, steno_gguf_type type)
{
    put_string(out, name, strlen(name));
    put_u32(out, type);
}

static void put_array_key(steno_string *out, const char *name, steno_gguf_type type, size_t count)
{
    put_key(out, name, STENO_GGUF_ARRAY);
    put_u32(out, type);
    put_u64(out, count);
}

/* STENO_GGUF_TYPE_COUNT if it has none. */
static steno_gguf_type scalar_type(const json_t *value)
{
    const json_int_t integer = json_integer_value(value);
    if (json_is_integer(value))
        return integer >= INT32_MIN && integer <= INT32_MAX ? STENO_GGUF_I32 : STENO_GGUF_I64;
    if (json_is_real(value))
        return STENO_GGUF_F64;
    return json_is_string(value)    ? STENO_GGUF_STRING
           : json_is_boolean(value) ? STENO_GGUF_BOOL
                                    : STENO_GGUF_TYPE_COUNT;
}

/* Numbers take the widest type among them, which has the highest id. */
static steno_gguf_type element_type(const json_t *array)
{
    const json_t *first = json_array_get(array, 0);
    steno_gguf_type type = first ? scalar_type(first) : STENO_GGUF_I32;
    for (size_t i = 1; i < json_array_size(array); i++) {
        const json_t *element = json_array_get(array, i);
        const steno_gguf_type next = scalar_type(element);
        if (next != type && !(json_is_number(first) && json_is_number(element)))
            return STENO_GGUF_TYPE_COUNT;
        type = STENO_MAX(type, next);
    }
    return type;
}

static void put_scalar(steno_string *out, steno_gguf_type type, const json_t *value)
{
    if (type == STENO_GGUF_STRING)
        put_string(out, json_string_value(value), json_string_length(value));
    else if (type == STENO_GGUF_BOOL)
        steno_string_append(out, &(uint8_t){json_is_true(value)}, 1);
    else if (type == STENO_GGUF_F64)
        steno_string_append(out, &(double){json_number_value(value)}, sizeof(double));
    else if (type == STENO_GGUF_I64)
        put_u64(out, (uint64_t)json_integer_value(value));
    else
        put_u32(out, (uint32_t)json_integer_value(value));
}

static steno_status put_json_key(steno_string *out, const char *name, const json_t *value, steno_error *error)
{
    const steno_gguf_type type = json_is_array(value) ? element_type(value) : scalar_type(value);
    if (type == STENO_GGUF_TYPE_COUNT || !*name)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "GGUF cannot hold the key '%s'", name);
    if (json_is_array(value)) {
        put_array_key(out, name, type, json_array_size(value));
        for (size_t i = 0; i < json_array_size(value); i++)
            put_scalar(out, type, json_array_get(value, i));
    } else {
        put_key(out, name, type);
        put_scalar(out, type, value);
    }
    return STENO_OK;
}

/* Keys that were read from another GGUF file may include these, which describe that file. */
static bool is_own_key(const char *name)
{
    static const char *const names[] = {STENO_GGUF_ARCHITECTURE, STENO_GGUF_ALIGNMENT, STENO_GGUF_LAYOUT,
                                        STENO_GGUF_TOKEN_BYTES, STENO_GGUF_TOKEN_LENGTHS};
    for (size_t i = 0; i < STENO_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static void put_vocabulary(steno_string *out, const steno_vocabulary *vocabulary)
{
    put_array_key(out, STENO_GGUF_TOKEN_LENGTHS, STENO_GGUF_U32, vocabulary->ends.count);
    for (size_t id = 0; id < vocabulary->ends.count; id++)
        put_u32(out, (uint32_t)steno_vocabulary_piece(vocabulary, (int32_t)id).size);
    put_array_key(out, STENO_GGUF_TOKEN_BYTES, STENO_GGUF_U8, vocabulary->bytes.count);
    steno_string_append(out, vocabulary->bytes.items, vocabulary->bytes.count);
}

/* The count of keys, then their records. */
static steno_status put_keys(steno_string *out, const steno_gguf_contents *contents, steno_error *error)
{
    json_t *keys = (json_t *)contents->keys; /* Jansson's iterators take no const */
    const bool has_vocabulary = contents->vocabulary && contents->vocabulary->ends.count > 0;
    uint64_t count = has_vocabulary ? 4 : 2;
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at))
        count += !is_own_key(json_object_iter_key(at));
    put_u64(out, count);
    put_key(out, STENO_GGUF_ARCHITECTURE, STENO_GGUF_STRING);
    put_string(out, contents->architecture, strlen(contents->architecture));
    put_key(out, STENO_GGUF_LAYOUT, STENO_GGUF_U32);
    put_u32(out, STENO_GGUF_LAYOUT_VERSION);
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at))
        if (!is_own_key(json_object_iter_key(at)))
            STENO_TRY(put_json_key(out, json_object_iter_key(at), json_object_iter_value(at), error));
    if (has_vocabulary)
        put_vocabulary(out, contents->vocabulary);
    return STENO_OK;
}

static steno_status check_entry(const steno_gguf_entry *entry, steno_error *error)
{
    const steno_tensor *tensor = &entry->tensor;
    const steno_dtype_info *type = steno_dtype_describe((int)entry->type);
    if (strlen(tensor->name) > STENO_GGUF_LONGEST_NAME)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "the name of tensor '%s' is longer than GGUF's %d bytes", tensor->name,
                          STENO_GGUF_LONGEST_NAME);
    const bool encodable = entry->type == STENO_F32 || entry->type == STENO_F16 || entry->type == STENO_Q8_0;
    if (!encodable || tensor->shape[STENO_MAX(tensor->rank - 1, 0)] % type->block_elements != 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "tensor '%s' cannot be stored as %s", tensor->name,
                          type->name);
    return STENO_OK;
}

/* `names` is a set, to catch a repeat. */
static steno_status put_tensor_records(steno_string *out, const steno_gguf_contents *contents, json_t *names,
                                       steno_error *error)
{
    uint64_t offset = 0;
    for (size_t i = 0; i < contents->entry_count; i++) {
        const steno_gguf_entry *entry = &contents->entries[i];
        const steno_tensor *tensor = &entry->tensor;
        STENO_TRY(check_entry(entry, error));
        if (json_object_get(names, tensor->name))
            return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "two tensors are named '%s'", tensor->name);
        if (json_object_set_new_nocheck(names, tensor->name, json_null()) != 0)
            return STENO_FAIL_MEMORY(error);
        put_string(out, tensor->name, strlen(tensor->name));
        put_u32(out, (uint32_t)tensor->rank);
        for (int axis = tensor->rank; axis > 0; axis--)
            put_u64(out, (uint64_t)tensor->shape[axis - 1]);
        put_u32(out, entry->type);
        put_u64(out, offset);
        offset += steno_dtype_bytes(entry->type, steno_tensor_elements(tensor));
        offset += padding_after(offset);
    }
    return STENO_OK;
}

static steno_status put_header(steno_string *out, const steno_gguf_contents *contents, steno_error *error)
{
    steno_string_append(out, STENO_GGUF_MAGIC, strlen(STENO_GGUF_MAGIC));
    put_u32(out, STENO_GGUF_VERSION);
    put_u64(out, contents->entry_count);
    STENO_TRY(put_keys(out, contents, error));
    json_t *names = json_object();
    const steno_status status = put_tensor_records(out, contents, names, error);
    json_decref(names);
    steno_string_append(out, zeros, padding_after(out->count));
    return status == STENO_OK && out->failed ? STENO_FAIL_MEMORY(error) : status;
}

/* ---- The data, streamed ------------------------------------------------------------------------------ */

typedef struct workspace {
    float values[CHUNK];
    uint8_t bytes[CHUNK * sizeof(float)];
} workspace;

/* Reads the first `count` elements of `tensor` into `values`, and says whether all are finite. */
static bool read_finite(const steno_tensor *tensor, size_t count, float *values)
{
    steno_tensor_read(tensor, 0, count, values);
    int finite = 1;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

/* A failed write is left for the stream to report. */
static steno_status write_tensor(FILE *file, const steno_gguf_entry *entry, const steno_checkpoint *source,
                                 workspace *work, steno_error *error)
{
    const steno_tensor *tensor = &entry->tensor;
    const size_t elements = steno_tensor_elements(tensor);
    for (size_t first = 0; first < elements && !ferror(file); first += CHUNK) {
        const size_t count = STENO_MIN(elements - first, CHUNK);
        const steno_tensor given = {.type = tensor->type,
                                    .rank = 1,
                                    .shape = {(int64_t)count, 1, 1, 1},
                                    .data = tensor->data + steno_dtype_bytes(tensor->type, first)};
        if (!read_finite(&given, count, work->values))
            return STENO_FAIL(
                error, STENO_ERROR_FORMAT,
                "tensor '%s' has values that are not finite, so the model is damaged; download it again",
                tensor->name);
        steno_tensor stored = given;
        if (entry->type != given.type) {
            steno_dtype_encode(entry->type, work->values, count, work->bytes);
            stored.type = entry->type;
            stored.data = work->bytes;
            if (!read_finite(&stored, count, work->values))
                return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                                  "tensor '%s' has values too large for %s; use the model as it is",
                                  tensor->name, steno_dtype_describe((int)entry->type)->name);
        }
        fwrite(stored.data, 1, steno_tensor_bytes(&stored), file);
        if (source)
            steno_checkpoint_evict(source, &given);
    }
    fwrite(zeros, 1, padding_after(steno_dtype_bytes(entry->type, elements)), file);
    return STENO_OK;
}

static steno_status write_contents(FILE *file, const steno_gguf_contents *contents, steno_error *error)
{
    steno_string header = {0};
    workspace *work = malloc(sizeof *work);
    steno_status status = work ? put_header(&header, contents, error) : STENO_FAIL_MEMORY(error);
    if (status == STENO_OK)
        fwrite(header.items, 1, header.count, file);
    for (size_t i = 0; i < contents->entry_count && status == STENO_OK; i++) {
        if (contents->is_cancelled && contents->is_cancelled(contents->cancel_user))
            status = STENO_FAIL(error, STENO_ERROR_CANCELLED, "the conversion was cancelled");
        else
            status = write_tensor(file, &contents->entries[i], contents->source, work, error);
    }
    steno_string_free(&header);
    free(work);
    return status;
}

steno_status steno_gguf_write(const char *path, const steno_gguf_contents *contents, steno_error *error)
{
    steno_atomic_file output;
    STENO_TRY(steno_atomic_file_open(&output, path, error));
    const steno_status status = write_contents(output.file, contents, error);
    if (status == STENO_OK)
        return steno_atomic_file_commit(&output, error);
    steno_atomic_file_discard(&output);
    steno_error_prefix(error, "cannot write '%s'", path);
    return status;
}
