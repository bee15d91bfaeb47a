#include "formats/reader.h"

#include "base/json.h"
#include "text/utf8.h"

steno_status steno_reader_blame(steno_status status, const char *path, steno_error *error)
{
    if (status != STENO_OK)
        steno_error_prefix(error, "cannot load '%s'", path);
    return status;
}

steno_status steno_reader_file(steno_checkpoint *checkpoint, const char *path, steno_reader *read,
                               steno_error *error)
{
    const steno_path_info info = steno_path_inspect(path);
    const uint64_t facts[] = {info.identity, info.size, (uint64_t)info.modified};
    for (size_t i = 0; i < STENO_COUNT(facts); i++)
        checkpoint->stamp = (checkpoint->stamp ^ facts[i]) * 0x9E3779B97F4A7C15U + 1;
    steno_mapping file;
    STENO_TRY(steno_mapping_open(&file, path, error));
    if (!STENO_ARRAY_PUSH(&checkpoint->files, file)) {
        steno_mapping_close(&file);
        return STENO_FAIL_MEMORY(error);
    }
    return steno_reader_blame(read(checkpoint, (steno_cursor){.at = file.bytes, .left = file.size}, error),
                              path, error);
}

const char *steno_reader_name(steno_checkpoint *checkpoint, const void *bytes, size_t size)
{
    enum { LONGEST = 255 }; /* several times any real name, and leaves room in a message for the rest */
    steno_string text = {0};
    steno_utf8_append_valid(&text, bytes, STENO_MIN(size, LONGEST));
    for (size_t i = 0; i < text.count; i++)
        if ((unsigned char)text.items[i] < ' ' || text.items[i] == 0x7F)
            text.items[i] = '?';
    const char *name = text.failed ? NULL : steno_arena_copy(&checkpoint->arena, text.items, text.count);
    steno_string_free(&text);
    return name;
}

steno_status steno_reader_check_json(steno_cursor text, steno_error *error)
{
    if (steno_json_count_values((const char *)text.at, text.left) <= STENO_READER_MAX_VALUES)
        return STENO_OK;
    return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                      "its JSON holds more than %d values, so it is not a speech model's; give one that is",
                      STENO_READER_MAX_VALUES);
}

static steno_status refuse_type(const char *tensor, uint32_t type, steno_error *error)
{
    static const char *const names[] = {
        [9] = "q8_1",   [15] = "q8_k",   [16] = "iq2_xxs", [17] = "iq2_xs", [18] = "iq3_xxs",
        [19] = "iq1_s", [20] = "iq4_nl", [21] = "iq3_s",   [22] = "iq2_s",  [23] = "iq4_xs",
        [24] = "i8",    [25] = "i16",    [28] = "f64",     [29] = "iq1_m",  [34] = "tq1_0",
        [35] = "tq2_0", [39] = "mxfp4",  [40] = "nvfp4",   [41] = "q1_0",   [42] = "q2_0",
    };
    char number[16];
    snprintf(number, sizeof number, "%lu", (unsigned long)type);
    return STENO_FAIL(
        error, STENO_ERROR_UNSUPPORTED,
        "tensor '%s' has type %s, which steno does not read; use an f16 or q8_0 file of the model", tensor,
        type < STENO_COUNT(names) && names[type] ? names[type] : number);
}

steno_status steno_reader_shape(steno_tensor *tensor, uint32_t type, const uint64_t *sizes, size_t rank,
                                steno_error *error)
{
    const steno_dtype_info *info = steno_dtype_describe((int)STENO_MIN(type, INT32_MAX));
    if (!info)
        return refuse_type(tensor->name, type, error);
    if (rank > STENO_MAX_RANK)
        return STENO_FAIL_DAMAGED(error, "tensor '%s' has more than %d dimensions", tensor->name,
                                  STENO_MAX_RANK);
    tensor->type = (steno_dtype)type;
    tensor->rank = (int)rank;
    uint64_t room =
        SIZE_MAX / 16; /* in elements: the widest takes 8 bytes, and a size must fit a ptrdiff_t */
    for (size_t axis = 0; axis < STENO_MAX_RANK; axis++) {
        const uint64_t size = axis < rank ? sizes[axis] : 1;
        if (size > room)
            return STENO_FAIL_DAMAGED(error, "tensor '%s' has an impossible shape", tensor->name);
        room /= STENO_MAX(size, 1);
        tensor->shape[axis] = (int64_t)size;
    }
    if (tensor->shape[rank > 0 ? rank - 1 : 0] % info->block_elements != 0)
        return STENO_FAIL_DAMAGED(error, "the rows of tensor '%s' are not whole %s blocks", tensor->name,
                                  info->name);
    return STENO_OK;
}

void steno_reader_explain_damage(steno_error *error)
{
    if (!error)
        return;
    const steno_error fault = *error;
    steno_error_set(error, fault.status, "it is damaged (%s); download or convert it again", fault.message);
}
