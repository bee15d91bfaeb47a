/* A GGUF file: a header, key records, tensor records, and the tensors' data, aligned and in the same order.
 * No count in it is trusted: things are allocated one by one, as their bytes are found. */
#include "base/half.h"
#include "formats/gguf.h"
#include "formats/reader.h"
#include "text/utf8.h"

#include <math.h>

typedef struct gguf {
    steno_checkpoint *checkpoint;
    steno_cursor file;
    uint64_t values_left;
    uint32_t alignment;
    steno_cursor token_bytes, token_lengths; /* NULL until their keys are met */
} gguf;

/* Of a string or an array, the least that it takes. */
static const uint8_t value_sizes[STENO_GGUF_TYPE_COUNT] = {1, 1, 2, 2, 4, 4, 4, 1, 8, 12, 8, 8, 8};

bool steno_is_gguf(steno_cursor file)
{
    return steno_cursor_sees(file, STENO_GGUF_MAGIC);
}

/* ---- Values ------------------------------------------------------------------------------------------ */

static steno_cursor read_string(steno_cursor *file)
{
    const uint64_t size = steno_cursor_u64(file);
    return steno_cursor_part(file, size);
}

static json_t *text_value(steno_cursor bytes)
{
    steno_string text = {0};
    steno_utf8_append_valid(&text, (const char *)bytes.at, bytes.left);
    json_t *value = text.failed ? NULL : json_stringn_nocheck(text.items, text.count);
    steno_string_free(&text);
    return value;
}

static json_t *real_value(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* NULL if memory ran out. Past the end of the file, it gives an empty string or a zero. */
static json_t *read_scalar(steno_cursor *file, steno_gguf_type type)
{
    if (type == STENO_GGUF_STRING)
        return text_value(read_string(file));
    uint64_t bits = 0;
    double real;
    const uint8_t *bytes = steno_cursor_take(file, value_sizes[type]);
    if (bytes)
        memcpy(&bits, bytes, value_sizes[type]);
    switch (type) {
    case STENO_GGUF_BOOL:
        return json_boolean(bits != 0);
    case STENO_GGUF_F32:
        return real_value(steno_bits_float((uint32_t)bits));
    case STENO_GGUF_F64:
        memcpy(&real, &bits, sizeof real);
        return real_value(real);
    case STENO_GGUF_I8:
        return json_integer((int8_t)bits);
    case STENO_GGUF_I16:
        return json_integer((int16_t)bits);
    case STENO_GGUF_I32:
        return json_integer((int32_t)bits);
    case STENO_GGUF_I64:
        return json_integer((int64_t)bits);
    default:
        return bits <= INT64_MAX ? json_integer((json_int_t)bits) : json_real((double)bits);
    }
}

/* ---- Keys -------------------------------------------------------------------------------------------- */

/* A key's record, up to its values. */
typedef struct record {
    const char *name;
    steno_gguf_type type; /* of each value */
    bool is_array;
    uint64_t count;
} record;

static steno_status read_record(gguf *g, record *key, steno_error *error)
{
    const steno_cursor name = read_string(&g->file);
    uint32_t type = steno_cursor_u32(&g->file);
    *key = (record){.is_array = type == STENO_GGUF_ARRAY, .count = 1};
    if (key->is_array) {
        type = steno_cursor_u32(&g->file);
        key->count = steno_cursor_u64(&g->file);
    }
    if (g->file.cut)
        return STENO_FAIL_CUT(error);
    key->name = steno_reader_name(g->checkpoint, name.at, name.left);
    if (!key->name)
        return STENO_FAIL_MEMORY(error);
    if (name.left == 0)
        return STENO_FAIL_DAMAGED(error, "a key has no name");
    if (type >= STENO_GGUF_TYPE_COUNT || type == STENO_GGUF_ARRAY)
        return STENO_FAIL_DAMAGED(error, "key '%s' has an unknown type", key->name);
    key->type = (steno_gguf_type)type;
    return key->count > g->file.left / value_sizes[type] ? STENO_FAIL_CUT(error) : STENO_OK;
}

static steno_status check_type(const record *key, steno_gguf_type type, bool is_array, steno_error *error)
{
    const bool fits = key->type == type && key->is_array == is_array;
    return fits ? STENO_OK : STENO_FAIL_DAMAGED(error, "key '%s' has the wrong type", key->name);
}

static steno_status refuse_repeat(const record *key, steno_error *error)
{
    return STENO_FAIL_DAMAGED(error, "key '%s' comes twice", key->name);
}

/* The arrays of the vocabulary stay where they are, and do not become keys. */
static steno_status keep_array(gguf *g, const record *key, steno_gguf_type type, steno_cursor *array,
                               steno_error *error)
{
    STENO_TRY(check_type(key, type, true, error));
    if (array->at)
        return refuse_repeat(key, error);
    *array = steno_cursor_part(&g->file, key->count * value_sizes[type]);
    return STENO_OK;
}

static steno_status add_key(gguf *g, const record *key, steno_error *error)
{
    if (json_object_get(g->checkpoint->keys, key->name))
        return refuse_repeat(key, error);
    if (key->count >= g->values_left)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "its keys hold more than %d values, so it is not a speech model; give one that is",
                          STENO_READER_MAX_VALUES);
    g->values_left -= key->count + key->is_array;
    json_t *value = key->is_array ? json_array() : read_scalar(&g->file, key->type);
    if (json_object_set_new(g->checkpoint->keys, key->name, value) != 0)
        return STENO_FAIL_MEMORY(error);
    for (uint64_t i = 0; key->is_array && i < key->count && !g->file.cut; i++)
        if (json_array_append_new(value, read_scalar(&g->file, key->type)) != 0)
            return STENO_FAIL_MEMORY(error);
    return g->file.cut ? STENO_FAIL_CUT(error) : STENO_OK;
}

/* Those that say how to read the rest. */
static steno_status obey_key(gguf *g, const record *key, steno_error *error)
{
    const json_t *value = json_object_get(g->checkpoint->keys, key->name);
    if (strcmp(key->name, STENO_GGUF_ARCHITECTURE) == 0) {
        STENO_TRY(check_type(key, STENO_GGUF_STRING, false, error));
        g->checkpoint->architecture =
            steno_reader_name(g->checkpoint, json_string_value(value), json_string_length(value));
        if (!g->checkpoint->architecture)
            return STENO_FAIL_MEMORY(error);
    } else if (strcmp(key->name, STENO_GGUF_ALIGNMENT) == 0) {
        STENO_TRY(check_type(key, STENO_GGUF_U32, false, error));
        g->alignment = (uint32_t)json_integer_value(value);
        if (g->alignment == 0 || (g->alignment & (g->alignment - 1)) != 0)
            return STENO_FAIL_DAMAGED(error, "its alignment is not a power of two");
    } else if (strcmp(key->name, STENO_GGUF_LAYOUT) == 0) {
        STENO_TRY(check_type(key, STENO_GGUF_U32, false, error));
        if (json_integer_value(value) > STENO_GGUF_LAYOUT_VERSION)
            return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                              "a newer steno wrote it, in layout %lu, and this one reads up to layout %d; "
                              "update steno, or convert the model again",
                              (unsigned long)json_integer_value(value), STENO_GGUF_LAYOUT_VERSION);
    }
    return STENO_OK;
}

static steno_status read_key(gguf *g, steno_error *error)
{
    record key;
    STENO_TRY(read_record(g, &key, error));
    if (strcmp(key.name, STENO_GGUF_TOKEN_BYTES) == 0)
        return keep_array(g, &key, STENO_GGUF_U8, &g->token_bytes, error);
    if (strcmp(key.name, STENO_GGUF_TOKEN_LENGTHS) == 0)
        return keep_array(g, &key, STENO_GGUF_U32, &g->token_lengths, error);
    STENO_TRY(add_key(g, &key, error));
    return obey_key(g, &key, error);
}

static steno_status read_vocabulary(gguf *g, steno_error *error)
{
    while (g->token_lengths.left > 0) {
        const steno_cursor token = steno_cursor_part(&g->token_bytes, steno_cursor_u32(&g->token_lengths));
        if (!steno_vocabulary_add(&g->checkpoint->vocabulary, token.at, token.left))
            return STENO_FAIL_MEMORY(error);
    }
    if (g->token_bytes.cut || g->token_bytes.left > 0)
        return STENO_FAIL_DAMAGED(error, "the lengths of its tokens do not add up to their bytes");
    return STENO_OK;
}

/* ---- Tensors ----------------------------------------------------------------------------------------- */

/* `end` is where the data of the tensors so far ends, with its padding. */
static steno_status read_tensor_record(gguf *g, uint64_t *end, steno_error *error)
{
    const steno_cursor name = read_string(&g->file);
    const uint32_t rank = steno_cursor_u32(&g->file);
    uint64_t sizes[STENO_MAX_RANK];
    for (uint32_t axis = STENO_MIN(rank, STENO_MAX_RANK); axis > 0; axis--)
        sizes[axis - 1] = steno_cursor_u64(&g->file);
    const uint32_t type = rank <= STENO_MAX_RANK ? steno_cursor_u32(&g->file) : STENO_F32;
    const uint64_t offset = steno_cursor_u64(&g->file);
    if (g->file.cut || *end > g->file.left + g->alignment)
        return STENO_FAIL_CUT(error);
    steno_tensor tensor = {.name = steno_reader_name(g->checkpoint, name.at, name.left)};
    if (!tensor.name)
        return STENO_FAIL_MEMORY(error);
    if (name.left > STENO_GGUF_LONGEST_NAME)
        return STENO_FAIL_DAMAGED(error, "the name of tensor '%s' is too long", tensor.name);
    STENO_TRY(steno_reader_shape(&tensor, type, sizes, rank, error));
    if (offset != *end)
        return STENO_FAIL_DAMAGED(error, "tensor '%s' does not follow the one before it", tensor.name);
    *end += STENO_ROUND_UP((uint64_t)steno_tensor_bytes(&tensor), g->alignment);
    return STENO_ARRAY_PUSH(&g->checkpoint->tensors, tensor) ? STENO_OK : STENO_FAIL_MEMORY(error);
}

/* The padding after the last tensor may be missing. */
static steno_status find_tensor_data(gguf *g, size_t file_size, steno_error *error)
{
    for (size_t i = 0; i < g->checkpoint->tensors.count; i++) {
        steno_tensor *tensor = &g->checkpoint->tensors.items[i];
        const uint64_t at = file_size - g->file.left;
        steno_cursor_take(&g->file, STENO_ROUND_UP(at, g->alignment) - at);
        tensor->data = steno_cursor_take(&g->file, steno_tensor_bytes(tensor));
    }
    return g->file.cut ? STENO_FAIL_CUT(error) : STENO_OK;
}

static steno_status read_header(steno_cursor *file, uint64_t *tensors, uint64_t *keys, steno_error *error)
{
    steno_cursor_skip(file, STENO_GGUF_MAGIC);
    const uint32_t version = steno_cursor_u32(file);
    *tensors = steno_cursor_u64(file);
    *keys = steno_cursor_u64(file);
    if (file->cut)
        return STENO_FAIL_CUT(error);
    if (version != 0 && (version & 0xFFFF) == 0)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "it is a big-endian GGUF file; use the model's little-endian one");
    if (version < 2 || version > STENO_GGUF_VERSION)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "it is GGUF version %lu, and steno reads versions 2 and 3; convert the model again",
                          (unsigned long)version);
    return *tensors > INT64_MAX || *keys > INT64_MAX
               ? STENO_FAIL_DAMAGED(error, "its header has a negative count")
               : STENO_OK;
}

steno_status steno_read_gguf(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error)
{
    checkpoint->format = STENO_FORMAT_GGUF;
    gguf g = {.checkpoint = checkpoint,
              .file = file,
              .values_left = STENO_READER_MAX_VALUES,
              .alignment = STENO_GGUF_DEFAULT_ALIGNMENT};
    uint64_t tensors, keys, data_end = 0;
    STENO_TRY(read_header(&g.file, &tensors, &keys, error));
    for (uint64_t i = 0; i < keys; i++)
        STENO_TRY(read_key(&g, error));
    if (!checkpoint->architecture)
        return STENO_FAIL_DAMAGED(error, "it has no key '" STENO_GGUF_ARCHITECTURE "'");
    STENO_TRY(read_vocabulary(&g, error));
    for (uint64_t i = 0; i < tensors; i++)
        STENO_TRY(read_tensor_record(&g, &data_end, error));
    return find_tensor_data(&g, file.left, error);
}
