#include "formats/json_file.h"

#include "base/json.h"
#include "formats/foreign.h"
#include "formats/reader.h"

/* Python's json module writes numbers that are not finite as bare words, which JSON does not have. */
static void replace_python_words(steno_cursor text, steno_string *strict)
{
    bool in_string = false;
    while (text.left > 0) {
        if (!in_string && (steno_cursor_skip(&text, "NaN") || steno_cursor_skip(&text, "Infinity") ||
                           steno_cursor_skip(&text, "-Infinity"))) {
            steno_string_append(strict, "null", 4);
            continue;
        }
        in_string ^= steno_cursor_sees(text, "\"");
        const size_t size = steno_cursor_sees(text, "\\") && text.left > 1 ? 2 : 1;
        steno_string_append(strict, steno_cursor_take(&text, size), size);
    }
}

static steno_status parse(json_t **value, steno_cursor text, steno_error *error)
{
    const char *placeholder = steno_foreign_placeholder(text);
    if (placeholder)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "%s", placeholder);
    if (steno_cursor_sees(text, "\xFF\xFE") || steno_cursor_sees(text, "\xFE\xFF"))
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "it is UTF-16 text; save it as UTF-8");
    steno_cursor_skip(&text, STENO_BYTE_ORDER_MARK);
    STENO_TRY(steno_reader_check_json(text, error));
    steno_json_fault fault;
    steno_status status = steno_json_parse(value, text.at, text.left, JSON_ALLOW_NUL, &fault);
    if (status == STENO_ERROR_FORMAT) {
        steno_string strict = {0};
        replace_python_words(text, &strict);
        status = strict.failed ? STENO_ERROR_MEMORY
                               : steno_json_parse(value, strict.items, strict.count, JSON_ALLOW_NUL, &fault);
        steno_string_free(&strict);
    }
    if (status == STENO_OK)
        return json_is_object(*value) ? STENO_OK : STENO_FAIL_DAMAGED(error, "it is not a JSON object");
    if (status == STENO_ERROR_MEMORY)
        return STENO_FAIL_MEMORY(error);
    if (fault.is_cut)
        return STENO_FAIL_CUT(error);
    return STENO_FAIL(error, STENO_ERROR_FORMAT,
                      "it is not valid JSON at line %d, column %d; mend it or download it again", fault.line,
                      fault.column);
}

steno_status steno_json_file_read(json_t **object, const char *path, steno_error *error)
{
    *object = NULL;
    steno_mapping file;
    STENO_TRY(steno_mapping_open(&file, path, error));
    const steno_status status = parse(object, (steno_cursor){.at = file.bytes, .left = file.size}, error);
    steno_mapping_close(&file);
    if (status != STENO_OK) {
        json_decref(*object);
        *object = NULL;
    }
    return steno_reader_blame(status, path, error);
}
