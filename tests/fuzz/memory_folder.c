#include "fuzz/memory_folder.h"

#include "base/error.h"
#include "base/system.h"

#include <stdlib.h>

typedef struct memory_file {
    char name[40];
    uint8_t head[8];
    size_t head_size;
    steno_cursor body;
} memory_file;

static memory_file files[16];
static size_t file_count;

void memory_folder_add(steno_cursor name, steno_cursor head, steno_cursor body)
{
    if (file_count == STENO_COUNT(files))
        return;
    memory_file *file = &files[file_count++];
    *file = (memory_file){.head_size = head.left, .body = body};
    memcpy(file->name, name.at, STENO_MIN(name.left, sizeof file->name - 1));
    memcpy(file->head, head.at, head.left);
}

void memory_folder_clear(void)
{
    file_count = 0;
}

static const memory_file *find(const char *path)
{
    const char *name = steno_path_name(path);
    FUZZ_CHECK(name == path + strlen(MEMORY_FOLDER "/") && strcmp(name, "..") != 0);
    FUZZ_CHECK(steno_cursor_sees(memory_text(path), MEMORY_FOLDER "/") && !strpbrk(name, "\\:"));
    for (size_t i = 0; i < file_count; i++)
        if (strcmp(files[i].name, name) == 0)
            return &files[i];
    return NULL;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
steno_path_info __wrap_steno_path_inspect(const char *path);
steno_status __wrap_steno_folder_list(steno_folder_listing *listing, const char *path, steno_error *error);
steno_status __wrap_steno_mapping_open(steno_mapping *mapping, const char *path, steno_error *error);
void __wrap_steno_mapping_close(steno_mapping *mapping);
void __wrap_steno_mapping_evict(const steno_mapping *mapping, const void *bytes, size_t size);

steno_path_info __wrap_steno_path_inspect(const char *path)
{
    if (strcmp(path, MEMORY_FOLDER) == 0)
        return (steno_path_info){.kind = STENO_PATH_FOLDER};
    return (steno_path_info){.kind = find(path) ? STENO_PATH_FILE : STENO_PATH_MISSING};
}

steno_status __wrap_steno_folder_list(steno_folder_listing *listing, const char *path, steno_error *error)
{
    (void)path, (void)error;
    *listing = (steno_folder_listing){0};
    for (size_t i = 0; i < file_count; i++)
        FUZZ_CHECK(steno_folder_listing_add(listing, files[i].name));
    return STENO_OK;
}

steno_status __wrap_steno_mapping_open(steno_mapping *mapping, const char *path, steno_error *error)
{
    const memory_file *file = find(path);
    *mapping = (steno_mapping){0};
    if (!file)
        return STENO_FAIL(error, STENO_ERROR_IO, "there is no file '%s'", path);
    const size_t size = file->head_size + file->body.left;
    if (size == 0)
        return STENO_OK;
    if (file_count == 1 && file->head_size == 0) { /* it ends where the input does, so it needs no copy */
        *mapping = (steno_mapping){.bytes = file->body.at, .size = size};
        return STENO_OK;
    }
    uint8_t *bytes = malloc(size);
    FUZZ_CHECK(bytes != NULL);
    memcpy(bytes, file->head, file->head_size);
    memcpy(bytes + file->head_size, file->body.at, file->body.left);
    *mapping = (steno_mapping){.bytes = bytes, .size = size};
    return STENO_OK;
}

void __wrap_steno_mapping_close(steno_mapping *mapping)
{
    if (file_count != 1 || mapping->bytes != files[0].body.at)
        free((void *)mapping->bytes);
    *mapping = (steno_mapping){0};
}

void __wrap_steno_mapping_evict(const steno_mapping *mapping, const void *bytes, size_t size)
{
    (void)mapping, (void)bytes, (void)size;
}
/* NOLINTEND(bugprone-reserved-identifier) */
