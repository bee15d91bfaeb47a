/* What is remembered between starts: files, bars and markers. No driver is needed. */
#include "base/memory.h"
#include "base/thread.h"
#include "engine/gpu/marker.h"
#include "support/support.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { HOUR = 3600, DAY = 24 * HOUR };

static const steno_gpu_subject subject = {"abc", "GPU X, driver 1", 7};

static const char *make_folder(const char *name)
{
    const char *folder = support_temporary_path(name);
    assert_ok(steno_folder_create(folder, &error));
    return folder;
}

static size_t files_in(const char *folder)
{
    steno_folder_listing listing;
    assert_ok(steno_folder_list(&listing, folder, &error));
    const size_t count = listing.count;
    steno_folder_listing_free(&listing);
    return count;
}

/* ---- Files ----------------------------------------------------------------------------------------- */

static bool holds(const char *folder, const steno_gpu_subject *asked, const char *text)
{
    size_t size;
    char *bytes = steno_gpu_cache_read(folder, asked, STENO_GPU_KERNELS, &size);
    const bool found = bytes != NULL;
    assert_true(!found || (size == strlen(text) && memcmp(bytes, text, size) == 0));
    free(bytes);
    return found;
}

static void a_damaged_or_foreign_file_is_ignored_and_replaced(void **state)
{
    (void)state;
    const char *folder = make_folder("files"), *path = support_temporary_path("files/abc.kernels");
    steno_gpu_cache_write(folder, &subject, STENO_GPU_KERNELS, "kernels", 7);
    assert_true(holds(folder, &subject, "kernels"));
    assert_false(holds(folder, &(steno_gpu_subject){"abc", "", 8}, ""));
    assert_false(holds(NULL, &subject, ""));

    uint8_t whole[64] = {0};
    FILE *file;
    assert_ok(steno_file_open(&file, path, "rb", &error));
    const size_t size = fread(whole, 1, sizeof whole, file);
    fclose(file);
    for (size_t at = 0; at <= size; at++) {
        support_write_file(path, whole, at < size ? at : size + 1);
        assert_false(holds(folder, &subject, ""));
        whole[at] ^= 1;
        support_write_file(path, whole, size);
        assert_true(at == size || !holds(folder, &subject, ""));
        whole[at] ^= 1;
    }
    steno_gpu_cache_write(folder, &subject, STENO_GPU_KERNELS, "again", 5);
    assert_true(holds(folder, &subject, "again"));
    assert_int_equal(files_in(folder), 1);
}

typedef struct writer {
    steno_thread thread;
    const char *folder;
    uint8_t bytes[1 << 16];
    bool saw_only_whole_files;
} writer;

static void write_and_read(void *context)
{
    writer *own = context;
    own->saw_only_whole_files = true;
    for (int i = 0; i < 10; i++) {
        steno_gpu_cache_write(own->folder, &subject, STENO_GPU_KERNELS, own->bytes, sizeof own->bytes);
        size_t size;
        free(steno_gpu_cache_read(own->folder, &subject, STENO_GPU_KERNELS, &size));
        own->saw_only_whole_files &= size == sizeof own->bytes;
    }
}

static void writers_never_tear_a_file(void **state)
{
    (void)state;
    enum { WRITERS = 4 };
    writer *writers = support_allocate(WRITERS, sizeof *writers);
    const char *folder = make_folder("writers");
    for (int i = 0; i < WRITERS; i++) {
        writers[i].folder = folder;
        memset(writers[i].bytes, i, sizeof writers[i].bytes);
        assert_ok(steno_thread_start(&writers[i].thread, write_and_read, &writers[i], &error));
    }
    for (int i = 0; i < WRITERS; i++)
        steno_thread_join(&writers[i].thread);
    for (int i = 0; i < WRITERS; i++)
        assert_true(writers[i].saw_only_whole_files);
    assert_int_equal(files_in(folder), 1);
    free(writers);
}

static void a_new_driver_or_build_has_a_new_key_for_the_same_files(void **state)
{
    (void)state;
    const steno_vulkan_capabilities device = {.name = "GPU", .driver = "one", .uuid = {0xAB}};
    steno_vulkan_capabilities changed[] = {device, device, device, device, device};
    changed[0].driver[0] = 'O';
    changed[1].driver_version++;
    changed[2].pipeline_cache_uuid[5]++;
    changed[3].uuid[15]++;
    changed[4].driver_id++;
    steno_gpu_subject build = steno_gpu_subject_of_drivers();
    const steno_gpu_subject known = steno_gpu_subject_of_device(&build, &device);
    assert_memory_equal(known.name, "ab0000", 6);
    for (int i = 0; i < 5; i++) {
        const steno_gpu_subject other = steno_gpu_subject_of_device(&build, &changed[i]);
        assert_int_equal(strcmp(other.name, known.name) == 0, i < 3);
        assert_true(i >= 3 || other.key != known.key);
    }
    build.key++;
    assert_int_not_equal(steno_gpu_subject_of_device(&build, &device).key, known.key);
}

/* ---- Bars ------------------------------------------------------------------------------------------ */

/* Gives the end of the bar. */
static int64_t expect_bar(steno_gpu_verdict *verdict, int64_t now, int64_t seconds)
{
    steno_gpu_verdict_strike(verdict, "lost", now);
    steno_gpu_verdict_strike(verdict, "seen by another model", now + 1);
    assert_true(steno_gpu_verdict_is_barred(verdict, now + seconds - 1));
    assert_false(steno_gpu_verdict_is_barred(verdict, now + seconds));
    return now + seconds;
}

static void one_fault_costs_an_hour_and_a_habit_a_month(void **state)
{
    (void)state;
    steno_gpu_verdict verdict = {0};
    int64_t now = expect_bar(&verdict, 1800000000, HOUR);
    steno_gpu_verdict_restart(&verdict, now);
    now = expect_bar(&verdict, now + DAY, DAY);
    now = expect_bar(&verdict, now, (int64_t)30 * DAY);
    now = expect_bar(&verdict, now, (int64_t)30 * DAY);
    now = expect_bar(&verdict, now + (int64_t)8 * DAY, HOUR);
    assert_false(steno_gpu_verdict_is_barred(&verdict, now - DAY)); /* the clock had been ahead */
}

/* ---- Markers --------------------------------------------------------------------------------------- */

/* A process that has done so much, and now waits to be killed. */
static pid_t start_marking(const char *folder, const char *activity, const char *kernel)
{
    int ready[2];
    assert_int_equal(pipe(ready), 0);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        steno_gpu_marker marker;
        steno_gpu_marker_init(&marker, folder);
        steno_gpu_marker_enter(&marker, &subject, STENO_VULKAN_COOPERATIVE, activity);
        steno_gpu_marker_watch(&marker, "earlier");
        steno_gpu_marker_watch(&marker, kernel);
        close(ready[1]);
        sleep(60);
        _exit(1);
    }
    char nothing;
    close(ready[1]);
    assert_int_equal(read(ready[0], &nothing, 1), 0);
    close(ready[0]);
    return child;
}

static void end(pid_t child)
{
    kill(child, SIGKILL);
    assert_int_equal(waitpid(child, NULL, 0), child);
}

static steno_gpu_verdict collect(const char *folder, bool blame)
{
    steno_gpu_verdict verdict = {0};
    steno_gpu_markers_collect(folder, blame);
    steno_gpu_verdict_read(&verdict, folder, &subject, STENO_VULKAN_COOPERATIVE);
    return verdict;
}

static void only_a_dead_process_s_marker_counts(void **state)
{
    (void)state;
    const char *folder = make_folder("dead");
    steno_gpu_cache_write(folder, &subject, STENO_GPU_KERNELS, "suspect", 7);
    const pid_t child = start_marking(folder, NULL, "norm");
    const steno_gpu_state while_alive = collect(folder, true).state;
    end(child);
    assert_int_equal(while_alive, STENO_GPU_UNTESTED);

    const steno_gpu_verdict verdict = collect(folder, true);
    assert_true(steno_gpu_verdict_is_barred(&verdict, time(NULL)));
    assert_string_equal(verdict.reason,
                        "a process died or hung while compiling the kernel norm for GPU X, driver 1");
    assert_int_equal(files_in(folder), 1);
    assert_int_equal(collect(folder, true).revision, verdict.revision);
}

static void a_kill_elsewhere_or_at_the_user_s_wish_costs_nothing(void **state)
{
    (void)state;
    const char *folder = make_folder("killed");
    end(start_marking(folder, NULL, NULL));
    assert_int_equal(collect(folder, true).state, STENO_GPU_UNTESTED);
    end(start_marking(folder, "testing", "norm"));
    assert_int_equal(collect(folder, false).state, STENO_GPU_UNTESTED);
    support_write_file(support_temporary_path("killed/marker.1.tmp"), memset(&(char[999]){0}, 1, 999), 999);
    assert_int_equal(collect(folder, true).state, STENO_GPU_UNTESTED);
    assert_int_equal(files_in(folder), 0);

    end(start_marking(folder, "testing", NULL));
    assert_string_equal(collect(folder, true).reason, "a process died or hung while testing GPU X, driver 1");
}

static void a_request_of_no_such_build_is_refused(void **state)
{
    (void)state;
    char *past_its_end =
        steno_format("%u,0,0,0,0,0,0,6,99,vulkan/", (unsigned)steno_gpu_subject_of_drivers().key);
    const char *const requests[] = {NULL, "", "1,2", "1,0,0,0,0,0,0,6,1,vulkan/", past_its_end};
    for (size_t i = 0; i < STENO_COUNT(requests); i++)
        assert_fails(steno_probe(requests[i], &error), STENO_ERROR_ARGUMENT, "no probe request");
    free(past_its_end);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_damaged_or_foreign_file_is_ignored_and_replaced),
        cmocka_unit_test(writers_never_tear_a_file),
        cmocka_unit_test(a_new_driver_or_build_has_a_new_key_for_the_same_files),
        cmocka_unit_test(one_fault_costs_an_hour_and_a_habit_a_month),
        cmocka_unit_test(only_a_dead_process_s_marker_counts),
        cmocka_unit_test(a_kill_elsewhere_or_at_the_user_s_wish_costs_nothing),
        cmocka_unit_test(a_request_of_no_such_build_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
