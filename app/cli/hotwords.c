#include "cli/hotwords.h"

#include "base/error.h"
#include "base/file.h"
#include "base/system.h"
#include "cli/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { LARGEST_FILE = 1 << 20, MOST_ACCENTS = 30, BYTE_ORDER_MARK = 0xFEFF };

/* In place: every run of spaces, of any kind, becomes one, and none is left at either end. */
static void tidy_spaces(char *line)
{
    char *end = line;
    bool spaced = false;
    for (const char *at = line; *at;) {
        utf8proc_int32_t character;
        const size_t length = (size_t)utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &character);
        if (character == BYTE_ORDER_MARK || utf8proc_category(character) == UTF8PROC_CATEGORY_ZS) {
            spaced = end > line;
        } else {
            if (spaced)
                *end++ = ' ';
            spaced = false;
            memmove(end, at, length);
            end += length;
        }
        at += length;
    }
    *end = '\0';
}

/* utf8proc sorts a run of them in quadratic time, and no language needs more (Unicode's annex 15). */
static bool has_too_many_accents(const char *bytes, size_t size)
{
    int run = 0;
    utf8proc_int32_t character;
    for (utf8proc_ssize_t length; run <= MOST_ACCENTS && size > 0; bytes += length, size -= (size_t)length) {
        length = utf8proc_iterate((const utf8proc_uint8_t *)bytes, (utf8proc_ssize_t)size, &character);
        if (length < 0)
            break;
        const utf8proc_category_t category = utf8proc_category(character);
        run = category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME ? run + 1 : 0;
    }
    return run > MOST_ACCENTS;
}

static steno_status add_lines(cli_settings *settings, const char *bytes, size_t size, const char *source,
                              steno_error *error)
{
    if (has_too_many_accents(bytes, size))
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' has a letter with more than %d accents", source,
                          MOST_ACCENTS);
    utf8proc_uint8_t *clean = NULL;
    const utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)bytes, (utf8proc_ssize_t)size, &clean,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_NLF2LF | UTF8PROC_STRIPCC);
    if (length == UTF8PROC_ERROR_INVALIDUTF8)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' is not UTF-8 text; save it as that", source);
    char *text = length >= 0 ? steno_arena_copy(&settings->arena, clean, (size_t)length) : NULL;
    free(clean);
    if (!text)
        return STENO_FAIL_MEMORY(error);
    for (char *line = text, *next; line; line = next) {
        next = strchr(line, '\n');
        if (next)
            *next++ = '\0';
        tidy_spaces(line);
        if (*line && !STENO_ARRAY_PUSH(&settings->hotwords, line))
            return STENO_FAIL_MEMORY(error);
    }
    return STENO_OK;
}

/* Read, not mapped, so that it may be a pipe. */
static steno_status add_file(cli_settings *settings, const char *path, steno_error *error)
{
    FILE *file;
    STENO_TRY(steno_file_open(&file, path, "rb", error));
    char *bytes = malloc(LARGEST_FILE + 1);
    const size_t size = bytes ? fread(bytes, 1, LARGEST_FILE + 1, file) : 0;
    steno_status status;
    if (!bytes)
        status = STENO_FAIL_MEMORY(error);
    else if (ferror(file))
        status = steno_fail_on_path(error, "read", path);
    else if (size > LARGEST_FILE)
        status = STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' is over 1 MiB, too large for hot words", path);
    else
        status = add_lines(settings, bytes, size, path, error);
    free(bytes);
    fclose(file);
    return status;
}

steno_status hotwords_gather(cli_settings *settings, steno_error *error)
{
    const text_list typed = settings->hotwords;
    settings->hotwords = (text_list){0};
    steno_status status = STENO_OK;
    for (size_t i = 0; i < typed.count && status == STENO_OK; i++)
        status = add_lines(settings, typed.items[i], strlen(typed.items[i]), "--hotwords", error);
    free((void *)typed.items);
    for (size_t i = 0; i < settings->hotword_files.count && status == STENO_OK; i++)
        status = add_file(settings, settings->hotword_files.items[i], error);
    settings->stream.hotwords = settings->hotwords.items;
    settings->stream.hotword_count = settings->hotwords.count;
    for (size_t i = 0; i < settings->hotwords.count; i++)
        terminal_say(TERMINAL_DEBUG, "hot word: %s", settings->hotwords.items[i]);
    return status;
}
