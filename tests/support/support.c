#include "support/support.h"

#include "base/file.h"
#include "base/memory.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>

static steno_arena paths;
static char temporary_folder[] = "/tmp/steno-test-XXXXXX";
static bool has_temporary_folder;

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

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_temporary_folder(void)
{
    nftw(temporary_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *support_temporary_path(const char *name)
{
    if (!has_temporary_folder) {
        assert_non_null(mkdtemp(temporary_folder));
        atexit(remove_temporary_folder);
        has_temporary_folder = true;
    }
    return join(temporary_folder, name);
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
    setenv("STENO_TEST_AUDIO", path, 1);
    FILE *pipe = popen("ffmpeg -nostdin -v error -i \"$STENO_TEST_AUDIO\" -f s16le -ac 1 -ar 16000 -", "r");
    assert_non_null(pipe);
    STENO_ARRAY(float) samples = {0};
    for (int16_t sample; fread(&sample, sizeof sample, 1, pipe) == 1;)
        assert_true(STENO_ARRAY_PUSH(&samples, (float)sample / 32768));
    if (pclose(pipe) != 0)
        support_missing("ffmpeg");
    *count = samples.count;
    return samples.items;
}
