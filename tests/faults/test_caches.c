/* The packed weights and a GPU's files, when the disk is full or their writer was killed. */
#include "base/memory.h"
#include "compute/cpu/one_product.h"
#include "engine/gpu/cache.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

static void limit_files(rlim_t bytes)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = STENO_MIN(bytes, limit.rlim_max);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

/* The path of the folder's one file, for `free`; NULL if it has none. */
static char *only_file(const char *folder)
{
    steno_folder_listing names;
    assert_ok(steno_folder_list(&names, folder, &error));
    assert_true(names.count <= 1);
    char *path = names.count > 0 ? steno_path_join(folder, names.items[0]) : NULL;
    steno_folder_listing_free(&names);
    return path;
}

static results load_with_copy(const char *folder)
{
    static float weights[OUTPUTS * INPUTS];
    fill(weights, OUTPUTS * INPUTS, 1);
    steno_backend *backend = open_backend(STENO_PRECISION_INT8);
    steno_cpu_open_copy(backend, (steno_cpu_copy_cache){folder, 0, 1 << 30}, 1);
    const results got = run_product(backend, weights);
    steno_cpu_save_copy(backend);
    steno_backend_close(backend);
    return got;
}

static void packed_weights_are_whole_or_absent(void **state)
{
    (void)state;
    const char *folder = support_temporary_path("packed");
    limit_files(10000);
    const results first = load_with_copy(folder);
    limit_files(RLIM_INFINITY);
    assert_null(only_file(folder));

    load_with_copy(folder);
    char *path = only_file(folder), *left = steno_format("%s.steno-0.tmp", path);
    assert_ok(steno_file_rename(path, left, &error)); /* as if killed just before the renaming */
    const results last = load_with_copy(folder);
    assert_memory_equal(&last, &first, sizeof first);
    char *kept = only_file(folder);
    assert_string_equal(kept, path);
    free(kept);
    free(left);
    free(path);
}

static void a_gpu_s_file_outlives_a_failed_replacement(void **state)
{
    (void)state;
    static const char kernels[10000];
    const steno_gpu_subject subject = steno_gpu_subject_of_drivers();
    const char *folder = support_temporary_path("gpu");
    assert_ok(steno_folder_create(folder, &error));
    steno_gpu_cache_write(folder, &subject, STENO_GPU_KERNELS, "old", sizeof "old");
    limit_files(sizeof kernels / 2);
    steno_gpu_cache_write(folder, &subject, STENO_GPU_KERNELS, kernels, sizeof kernels);
    limit_files(RLIM_INFINITY);
    free(only_file(folder));
    char *kept = steno_gpu_cache_read(folder, &subject, STENO_GPU_KERNELS, &(size_t){0});
    assert_non_null(kept);
    assert_string_equal(kept, "old");
    free(kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_weights_are_whole_or_absent),
        cmocka_unit_test(a_gpu_s_file_outlives_a_failed_replacement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
