/* Packed copies of weights: used when they are right, and replaced when they are not. */
#include "base/file.h"
#include "base/memory.h"
#include "compute/cpu/one_product.h"

#include <stdlib.h>
#include <string.h>
#include <utime.h>

enum { ROOMY = 1 << 30 };

static float weights[2][OUTPUTS * INPUTS];

typedef struct outcome {
    results of[2];
} outcome;

static steno_cpu_copy_cache cache_in(const char *name)
{
    fill(weights[0], OUTPUTS * INPUTS, 0);
    fill(weights[1], OUTPUTS * INPUTS, 1);
    return (steno_cpu_copy_cache){support_temporary_path(name), 0, ROOMY};
}

/* A cache without a folder is none. */
static outcome load(steno_cpu_copy_cache cache, uint64_t source)
{
    steno_backend *backend = open_backend(STENO_PRECISION_INT8);
    if (cache.folder)
        steno_cpu_open_copy(backend, cache, source);
    outcome got;
    for (int i = 0; i < 2; i++)
        got.of[i] = run_product(backend, weights[i]);
    steno_cpu_save_copy(backend);
    steno_backend_close(backend);
    return got;
}

static void expect_as_without_copy(steno_cpu_copy_cache cache, uint64_t source)
{
    const outcome expected = load((steno_cpu_copy_cache){0}, 0), actual = load(cache, source);
    assert_memory_equal(&actual, &expected, sizeof actual);
}

/* The path of the folder's last file, until the next call. */
static const char *expect_files(const char *folder, size_t count)
{
    static char path[512];
    steno_folder_listing names;
    assert_ok(steno_folder_list(&names, folder, &error));
    assert_int_equal(names.count, count);
    snprintf(path, sizeof path, "%s/%s", folder, names.items[count - 1]);
    steno_folder_listing_free(&names);
    return path;
}

static void make_old(const char *path)
{
    assert_int_equal(utime(path, &(struct utimbuf){0}), 0);
}

/* A change to the first row is one that only the source's name could tell. */
static void a_second_load_uses_the_copy(void **state)
{
    (void)state;
    const steno_cpu_copy_cache cache = cache_in("used");
    const outcome first = load(cache, 1);
    make_old(expect_files(cache.folder, 1));
    weights[0][0] = weights[1][0] = 50;
    const outcome second = load(cache, 1);
    assert_memory_equal(&second, &first, sizeof first);
    assert_int_equal(steno_path_inspect(expect_files(cache.folder, 1)).modified, 0);
    expect_as_without_copy(cache, 2);
    expect_files(cache.folder, 2);
}

static void other_weights_under_the_same_name_are_noticed(void **state)
{
    (void)state;
    const steno_cpu_copy_cache cache = cache_in("other");
    load(cache, 1);
    fill(weights[1], OUTPUTS * INPUTS, 7);
    expect_as_without_copy(cache, 1);
}

static void a_damaged_copy_is_replaced(void **state)
{
    (void)state;
    const steno_cpu_copy_cache cache = cache_in("damaged");
    load(cache, 1);
    const char *path = expect_files(cache.folder, 1);
    steno_mapping file;
    assert_ok(steno_mapping_open(&file, path, &error));
    const size_t size = file.size;
    uint8_t *good = memcpy(support_allocate(size, 1), file.bytes, size);
    steno_mapping_close(&file);
    steno_random random = {0};
    for (int i = 0; i < 12; i++) {
        const size_t at = i < 4 ? (size_t)i * 3 : (size_t)steno_random_int(&random, 0, (int)size - 1);
        good[at] ^= 0x10;
        support_write_file(path, good, i % 2 ? size : at); /* one bit, or all the rest */
        good[at] ^= 0x10;
        expect_as_without_copy(cache, 1);
        assert_ok(steno_mapping_open(&file, path, &error));
        assert_int_equal(file.size, size);
        assert_memory_equal(file.bytes, good, size);
        steno_mapping_close(&file);
    }
    free(good);
}

static void the_oldest_copy_makes_room(void **state)
{
    (void)state;
    steno_cpu_copy_cache cache = cache_in("full");
    load(cache, 1);
    cache.most_bytes = 2 * steno_path_inspect(expect_files(cache.folder, 1)).size;
    load(cache, 2);
    char *oldest = steno_format("%s", expect_files(cache.folder, 2));
    make_old(oldest);
    const char *foreign = support_temporary_path("full/notes");
    support_write_file(foreign, "mine", 4);
    make_old(foreign);
    load(cache, 3);
    expect_files(cache.folder, 3);
    assert_int_equal(steno_path_inspect(oldest).kind, STENO_PATH_MISSING);
    assert_int_equal(steno_path_inspect(foreign).kind, STENO_PATH_FILE);
    free(oldest);
}

static void nothing_is_kept_outside_the_limits_or_without_a_folder(void **state)
{
    (void)state;
    const char *folder = cache_in("none").folder;
    load((steno_cpu_copy_cache){folder, ROOMY, ROOMY}, 1);
    load((steno_cpu_copy_cache){folder, 0, 1000}, 1);
    assert_int_equal(steno_path_inspect(folder).kind, STENO_PATH_MISSING);
    support_write_file(folder, "a file", 6);
    expect_as_without_copy((steno_cpu_copy_cache){folder, 0, ROOMY}, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_load_uses_the_copy),
        cmocka_unit_test(other_weights_under_the_same_name_are_noticed),
        cmocka_unit_test(a_damaged_copy_is_replaced),
        cmocka_unit_test(the_oldest_copy_makes_room),
        cmocka_unit_test(nothing_is_kept_outside_the_limits_or_without_a_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
