#include "formats/tokenizer_json.h"

#include "formats/json_file.h"
#include "formats/reader.h"

#include <stdlib.h>
#include <utf8proc.h>

enum { MAX_TOKENS = 1 << 20 };

/* Printable Latin-1 characters stand for themselves, and U+0100 onwards for the other bytes in order:
 * 0 to 32, 127 to 160, and the soft hyphen. -1 for a character that stands for no byte. */
static int spelled_byte(int32_t code)
{
    if (code < 0x100)
        return code;
    const int place = code - 0x100;
    return place <= 32 ? place : place <= 66 ? place - 33 + 127 : place == 67 ? 0xAD : -1;
}

static void append_unspelled(steno_string *bytes, steno_piece token)
{
    for (size_t at = 0, width; at < token.size; at += width) {
        utf8proc_int32_t code; /* Jansson has checked the UTF-8 */
        width = (size_t)utf8proc_iterate((const utf8proc_uint8_t *)token.bytes + at,
                                         (utf8proc_ssize_t)(token.size - at), &code);
        const int byte = spelled_byte(code);
        if (byte >= 0)
            steno_string_append(bytes, &(unsigned char){(unsigned char)byte}, 1);
        else
            steno_string_append(bytes, token.bytes + at, width);
    }
}

typedef STENO_ARRAY(steno_piece) piece_list;

static steno_status place_token(piece_list *by_id, json_int_t id, const char *bytes, size_t size,
                                steno_error *error)
{
    if (id < 0 || id >= MAX_TOKENS || !bytes)
        return STENO_FAIL_DAMAGED(error, "it does not give each token an id from 0 to %d", MAX_TOKENS - 1);
    while (by_id->count <= (size_t)id)
        if (!STENO_ARRAY_PUSH(by_id, (steno_piece){0}))
            return STENO_FAIL_MEMORY(error);
    if (by_id->items[id].bytes)
        return STENO_FAIL_DAMAGED(error, "two tokens have the id %d", (int)id);
    by_id->items[id] = (steno_piece){bytes, size};
    return STENO_OK;
}

static json_int_t id_value(const json_t *id)
{
    return json_is_integer(id) ? json_integer_value(id) : -1;
}

/* BPE models map each token to its id; unigram models list [token, score] by id. */
static steno_status order_tokens(piece_list *by_id, json_t *tokens, steno_error *error)
{
    for (void *at = json_object_iter(tokens); at; at = json_object_iter_next(tokens, at))
        STENO_TRY(place_token(by_id, id_value(json_object_iter_value(at)), json_object_iter_key(at),
                              json_object_iter_key_len(at), error));
    for (size_t id = 0; id < json_array_size(tokens); id++) {
        const json_t *token = json_array_get(json_array_get(tokens, id), 0);
        STENO_TRY(
            place_token(by_id, (json_int_t)id, json_string_value(token), json_string_length(token), error));
    }
    return by_id->count > 0 ? STENO_OK : STENO_FAIL_DAMAGED(error, "it holds no tokens");
}

/* Most repeat a token of the model's own, which they leave as it is. */
static steno_status place_added_tokens(piece_list *by_id, const json_t *added, steno_error *error)
{
    for (size_t i = 0; i < json_array_size(added); i++) {
        const json_t *text = json_object_get(json_array_get(added, i), "content");
        const json_int_t id = id_value(json_object_get(json_array_get(added, i), "id"));
        if (id < 0 || id >= (json_int_t)by_id->count || !by_id->items[id].bytes)
            STENO_TRY(place_token(by_id, id, json_string_value(text), json_string_length(text), error));
    }
    return STENO_OK;
}

static steno_status add_tokens(steno_vocabulary *vocabulary, const piece_list *by_id, bool byte_level,
                               steno_error *error)
{
    steno_string bytes = {0};
    bool added = true;
    for (size_t id = 0; id < by_id->count && added; id++) {
        steno_piece token = by_id->items[id];
        if (byte_level) {
            bytes.count = 0;
            append_unspelled(&bytes, token);
            token = (steno_piece){bytes.items, bytes.count};
        }
        added = !bytes.failed && steno_vocabulary_add(vocabulary, token.bytes, token.size);
    }
    steno_string_free(&bytes);
    return added ? STENO_OK : STENO_FAIL_MEMORY(error);
}

steno_status steno_tokenizer_json_read(steno_vocabulary *vocabulary, const char *path, bool byte_level,
                                       steno_error *error)
{
    json_t *root;
    STENO_TRY(steno_json_file_read(&root, path, error));
    const json_t *model = json_object_get(root, "model"); /* in a vocab.json, a token like any other */
    piece_list by_id = {0};
    steno_status status =
        order_tokens(&by_id, json_is_object(model) ? json_object_get(model, "vocab") : root, error);
    if (status == STENO_OK && !byte_level)
        status = place_added_tokens(&by_id, json_object_get(root, "added_tokens"), error);
    if (status == STENO_OK)
        status = add_tokens(vocabulary, &by_id, byte_level, error);
    free(by_id.items);
    json_decref(root);
    return steno_reader_blame(status, path, error);
}
