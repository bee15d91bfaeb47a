#include "support/support.h"

#include "base/file.h"
#include "base/memory.h"
#include "support/system.h"

#include <stdlib.h>
#include <string.h>

static steno_arena paths;
static const char *temporary_folder;

void support_fail(const char *file, int line, const char *message)
{
    print_error("%s\n", message);
    _fail(file, line);
    abort();
}

void support_expect_words(const char *file, int line, const char *message, const char *words)
{
    if (strstr(message, words))
        return;
    print_error("expected \"%s\" in:\n", words);
    support_fail(file, line, message);
}

void support_missing(const char *what)
{
    print_message("missing: %s\n", what);
    if (getenv("CI"))
        fail();
    skip();
    abort();
}

static const char *join(const char *folder, const char *name)
{
    const size_t size = strlen(folder) + strlen(name) + 2;
    char *path = steno_arena_alloc(&paths, size, 1);
    assert_non_null(path);
    snprintf(path, size, "%s/%s", folder, name);
    return path;
}

static bool exists(const char *path)
{
    return steno_path_inspect(path).kind != STENO_PATH_MISSING;
}

const char *support_source_path(const char *relative)
{
    return join(STENO_SOURCE_DIR, relative);
}

const char *support_shared_path(const char *relative)
{
    const char *path = join(STENO_SOURCE_DIR "/../shared", relative);
    if (!exists(path))
        skip();
    return path;
}

const char *support_model_path(const char *name)
{
    const char *folder = getenv("STENO_TEST_MODELS");
    if (!folder || !exists(join(folder, name)))
        support_missing(name);
    return join(folder, name);
}

/* A link is removed at the first try, and so is never followed. */
static void remove_tree(const char *path)
{
    steno_folder_listing names;
    if (steno_path_remove(path, NULL) == STENO_OK || steno_folder_list(&names, path, NULL) != STENO_OK)
        return;
    for (size_t i = 0; i < names.count; i++)
        remove_tree(join(path, names.items[i]));
    steno_folder_listing_free(&names);
    steno_path_remove(path, NULL);
}

static void remove_temporary_folder(void)
{
    remove_tree(temporary_folder);
}

const char *support_temporary_path(const char *name)
{
    if (!temporary_folder) {
        temporary_folder = support_system_create_folder();
        assert_non_null(temporary_folder);
        atexit(remove_temporary_folder);
    }
    return join(temporary_folder, name);
}

bool support_shell(const char *format, ...)
{
    char command[4096];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    assert_in_range(length, 0, sizeof command - 1);
    return support_system_shell(command);
}

void *support_allocate(size_t count, size_t item_size)
{
    void *items = calloc(count ? count : 1, item_size);
    if (!items)
        support_fail(__FILE__, __LINE__, "there is not enough memory");
    return items;
}

void support_write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file;
    assert_ok(steno_file_open(&file, path, "wb", &error));
    assert_int_equal(size ? fwrite(bytes, 1, size, file) : 0, size);
    assert_int_equal(fclose(file), 0);
}

float *support_read_audio(const char *path, size_t *count)
{
    /* Through 16 bits, as the reference implementation reads audio. */
    const char *decoded = support_temporary_path("decoded.s16");
    if (!support_shell("ffmpeg -nostdin -v error -y -i '%s' -f s16le -ac 1 -ar 16000 '%s'", path, decoded))
        support_missing("ffmpeg");
    steno_mapping file;
    assert_ok(steno_mapping_open(&file, decoded, &error));
    const int16_t *integers = (const void *)file.bytes;
    *count = file.size / sizeof *integers;
    float *samples = support_allocate(*count, sizeof *samples);
    for (size_t i = 0; i < *count; i++)
        samples[i] = (float)integers[i] / 32768;
    steno_mapping_close(&file);
    return samples;
}
