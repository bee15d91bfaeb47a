#include "fuzz/targets.h"

#include "base/file.h"

#include <jansson.h>
#include <stdlib.h>

const fuzz_target fuzz_targets[FUZZ_TARGET_COUNT] = {
    {"folder", fuzz_folder, .largest = 4 << 20, .has_json = true},
    {"gguf", fuzz_model_file, .largest = 2 << 20},
    {"ggml", fuzz_model_file, .largest = 2 << 20},
    {"onnx", fuzz_model_file, .largest = 2 << 20},
    {"wav", fuzz_wav, .largest = 80 << 10},
    {"tokenizer", fuzz_tokenizer, .largest = 8 << 10},
#if FUZZ_SERVER
    {"realtime", fuzz_realtime, .largest = 80 << 10, .has_json = true},
    {"wyoming", fuzz_wyoming, .largest = 80 << 10, .has_json = true},
#endif
};

void fuzz_fail(const char *file, int line, const char *message)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, message);
    abort();
}

/* By another's judgement than that of text/utf8.c. */
void fuzz_check_utf8(const char *text)
{
    json_t *string = json_string(text);
    FUZZ_CHECK(string != NULL);
    json_decref(string);
}

unsigned fuzz_take_byte(steno_cursor *input)
{
    return input->left > 0 ? *steno_cursor_take(input, 1) : 0;
}

steno_cursor fuzz_take_until(steno_cursor *input, char separator)
{
    const uint8_t *end = input->left > 0 ? memchr(input->at, separator, input->left) : NULL;
    const steno_cursor part = steno_cursor_part(input, end ? (size_t)(end - input->at) : input->left);
    fuzz_take_byte(input);
    return part;
}

/* Gives the size of the whole. `zeros` is where it goes, or NULL. */
static size_t spell_out(uint8_t *zeros, size_t largest, steno_cursor stored)
{
    size_t size = 0;
    while (stored.left > 0 && size < largest) {
        const uint8_t *run = memmem(stored.at, stored.left, "\xFEZ", 2);
        const steno_cursor plain = steno_cursor_part(&stored, run ? (size_t)(run - stored.at) : stored.left);
        if (zeros && plain.at)
            memcpy(zeros + size, plain.at, STENO_MIN(plain.left, largest - size));
        size += plain.left;
        if (steno_cursor_skip(&stored, "\xFEZ"))
            for (int shift = 0; shift < 24; shift += 8)
                size += fuzz_take_byte(&stored) << shift;
    }
    return STENO_MIN(size, largest);
}

steno_cursor fuzz_expand(const void *stored, size_t stored_size, size_t largest)
{
    const steno_cursor cursor = {.at = stored, .left = stored_size};
    const size_t size = spell_out(NULL, largest, cursor);
    uint8_t *bytes = calloc(STENO_MAX(size, 1), 1);
    FUZZ_CHECK(bytes != NULL);
    return (steno_cursor){.at = bytes, .left = spell_out(bytes, size, cursor)};
}

void fuzz_read_stored(steno_string *stored, const char *name)
{
    char *path = steno_format("%s/%s", FUZZ_INPUTS, name), bytes[4096];
    FILE *file;
    FUZZ_CHECK(path && steno_file_open(&file, path, "rb", NULL) == STENO_OK);
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, file)) > 0;)
        steno_string_append(stored, bytes, size);
    fclose(file);
    free(path);
}

/* Whatever the input, a refusal is one line of text, and does not blame steno or the machine. */
static void check_refusal(steno_status status, const steno_error *error)
{
    if (status == STENO_ERROR_INTERNAL || status == STENO_ERROR_MEMORY)
        fuzz_fail(__FILE__, __LINE__, error->message);
    FUZZ_CHECK(error->status == status && *error->message && !strchr(error->message, '\n'));
    fuzz_check_utf8(error->message);
}

steno_status fuzz_run(const fuzz_target *target, const uint8_t *stored, size_t size, steno_error *error)
{
    const steno_cursor input = fuzz_expand(stored, size, target->largest);
    *error = (steno_error){0};
    const steno_status status = target->run(input, error);
    if (status != STENO_OK)
        check_refusal(status, error);
    free((void *)input.at);
    return status;
}
