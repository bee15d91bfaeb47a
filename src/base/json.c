/* Jansson does not notice when its buffer for the token in hand cannot grow: it drops bytes, and then reads
 * past the buffer or aborts. So it is given `["padding",TEXT]`, whose string is longer than any token of the
 * text, and is stopped before that string's end if the buffer has not kept up. */
#include "base/json.h"

#include "base/compiler.h"

#include <errno.h>
#include <string.h>

typedef enum part_name { OPENING, PADDING, SEPARATOR, TEXT, CLOSING, PART_COUNT } part_name;

typedef struct feed {
    struct part {
        const char *bytes; /* NULL: blanks */
        size_t size;
    } parts[PART_COUNT];
    part_name part; /* that Jansson has reached */
    size_t at;
} feed;

static size_t longest_token(const char *text, size_t size)
{
    size_t longest = 0, start = 0;
    bool in_string = false;
    for (size_t at = 0; at < size; at++) {
        if (text[at] == '"')
            in_string = !in_string;
        else if (in_string && text[at] == '\\')
            at++;
        else if (!in_string && (text[at] == ',' || text[at] == ' '))
            start = at;
        longest = STENO_MAX(longest, at + 1 - start);
    }
    return longest;
}

static size_t give_bytes(void *buffer, size_t room, void *context)
{
    feed *input = context;
    for (; input->part < CLOSING && input->at == input->parts[input->part].size; input->at = 0)
        input->part++;
    if (input->part == SEPARATOR && errno == ENOMEM)
        return 0;
    const struct part part = input->parts[input->part];
    const size_t count = STENO_MIN(room, part.size - input->at);
    if (part.bytes)
        memcpy(buffer, part.bytes + input->at, count);
    else
        memset(buffer, ' ', count);
    input->at += count;
    return count;
}

static steno_status parse_once(json_t **value, feed input, size_t flags, steno_json_fault *fault)
{
    json_error_t found;
    errno = 0; /* Jansson's own error codes call most failed allocations bad syntax, or nothing at all */
    json_t *pair = json_load_callback(give_bytes, &input, flags, &found);
    const bool lacked_memory = !pair && errno == ENOMEM;
    *value = json_array_size(pair) == 2 ? json_incref(json_array_get(pair, 1)) : NULL;
    json_decref(pair);
    if (*value || lacked_memory)
        return *value ? STENO_OK : STENO_ERROR_MEMORY;
    const size_t lead = input.parts[OPENING].size + input.parts[PADDING].size + input.parts[SEPARATOR].size;
    *fault = (steno_json_fault){
        .is_cut = !pair && input.part == CLOSING,
        .line = STENO_MAX(found.line, 1),
        .column = found.line > 1 ? found.column : STENO_MAX(found.column - (int)lead, 1),
    };
    return STENO_ERROR_FORMAT;
}

steno_status steno_json_parse(json_t **value, const void *text, size_t size, size_t flags,
                              steno_json_fault *fault)
{
    /* The buffer doubles at an odd length, so with odd padding it never does for the closing quote. */
    const size_t padding = (longest_token(text, size) + 2) | 1;
    const feed input = {.parts = {{"[\"", 2}, {NULL, padding}, {"\",", 2}, {text, size}, {"]", 1}}};
    const steno_status status = parse_once(value, input, flags, fault);
    /* An allocator that succeeds by its second means may leave ENOMEM too. It then has memory in hand. */
    return status == STENO_ERROR_MEMORY ? parse_once(value, input, flags, fault) : status;
}
