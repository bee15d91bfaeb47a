#include "text_file.h"

#include "base/error.h"
#include "base/file.h"
#include "cli/destination.h"
#include "cli/platform.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { MOST_BYTES = 64000000 };

static steno_status read_all(steno_string *bytes, FILE *file, const char *path, steno_error *error)
{
    char block[4096];
    do {
        const size_t count = fread(block, 1, sizeof block, file);
        if (ferror(file))
            return STENO_FAIL(error, STENO_ERROR_IO, "cannot read '%s': %s", path, strerror(errno));
        if (memchr(block, '\0', count) || bytes->count + count > MOST_BYTES)
            return STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' is not UTF-8 text of up to 64 MB", path);
        steno_string_append(bytes, block, count);
    } while (!feof(file) && !bytes->failed);
    return bytes->failed ? STENO_FAIL_MEMORY(error) : STENO_OK;
}

steno_status text_file_read(char **text, const char *path, steno_arena *arena, steno_error *error)
{
    FILE *file;
    STENO_TRY(steno_file_open(&file, path, "rb", error));
    steno_string bytes = {0};
    const steno_status status = read_all(&bytes, file, path, error);
    fclose(file);
    *text = status == STENO_OK ? steno_arena_copy(arena, bytes.items, bytes.count) : NULL;
    steno_string_free(&bytes);
    STENO_TRY(status);
    if (!*text)
        return STENO_FAIL_MEMORY(error);
    if (strncmp(*text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        *text += strlen(BYTE_ORDER_MARK);
    return STENO_OK;
}

void text_file_trim_end(char *text)
{
    for (size_t length = strlen(text); length > 0 && strchr(" \t\r", text[length - 1]); length--)
        text[length - 1] = '\0';
}

char *text_file_next_line(char **text)
{
    char *line = *text, *end = line + strcspn(line, "\n");
    if (!*line)
        return NULL;
    *text = end + (*end == '\n');
    *end = '\0';
    text_file_trim_end(line);
    return line;
}

static steno_status write_in_place(const char *path, const steno_string *text, steno_error *error)
{
    FILE *file;
    STENO_TRY(steno_file_open(&file, path, "wb", error));
    fwrite(text->items, 1, text->count, file);
    return steno_file_close_written(file, path, error);
}

static steno_status replace(const char *path, const steno_string *text, steno_error *error)
{
    steno_atomic_file atomic;
    STENO_TRY(destination_create_parent(path, error));
    STENO_TRY(steno_atomic_file_open(&atomic, path, error));
    fwrite(text->items, 1, text->count, atomic.file);
    return steno_atomic_file_commit(&atomic, error);
}

steno_status text_file_write(const char *path, const steno_string *text, steno_error *error)
{
    if (text->failed)
        return STENO_FAIL_MEMORY(error);
    if (steno_path_inspect(path).kind == STENO_PATH_OTHER)
        return write_in_place(path, text, error);
    char *target = platform_link_target(path);
    const steno_status status = replace(target ? target : path, text, error);
    free(target);
    return status;
}
