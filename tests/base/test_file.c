#include "base/file.h"
#include "base/memory.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

static const char *write_text(const char *name, const char *text)
{
    const char *path = support_temporary_path(name);
    support_write_file(path, text, strlen(text));
    return path;
}

static const char *make_folder(const char *name)
{
    const char *path = support_temporary_path(name);
    assert_ok(steno_folder_create(path, &error));
    return path;
}

static void expect_text(const char *path, const char *text)
{
    steno_mapping mapping;
    assert_ok(steno_mapping_open(&mapping, path, &error));
    assert_int_equal(mapping.size, strlen(text));
    assert_memory_equal(mapping.bytes, text, mapping.size);
    steno_mapping_close(&mapping);
}

/* `expected` is every name with a space after it. */
static void expect_names(const char *folder, const char *expected)
{
    steno_folder_listing listing;
    assert_ok(steno_folder_list(&listing, folder, &error));
    steno_string names = {0};
    steno_string_append(&names, "", 0);
    for (size_t i = 0; i < listing.count; i++)
        steno_string_format(&names, "%s ", listing.items[i]);
    assert_string_equal(names.items, expected);
    steno_string_free(&names);
    steno_folder_listing_free(&listing);
}

static void paths_are_inspected(void **state)
{
    (void)state;
    const steno_path_info one = steno_path_inspect(write_text("one", "12345"));
    const steno_path_info other = steno_path_inspect(write_text("other", "12345"));
    const steno_path_info alias = steno_path_inspect(support_temporary_path("./one"));
    assert_int_equal(one.kind, STENO_PATH_FILE);
    assert_int_equal(one.size, 5);
    assert_true(one.volume == alias.volume && one.identity == alias.identity);
    assert_true(one.identity != other.identity);
    assert_int_equal(steno_path_inspect(make_folder("folder")).kind, STENO_PATH_FOLDER);
    assert_int_equal(steno_path_inspect(support_temporary_path("nothing")).kind, STENO_PATH_MISSING);
    assert_string_equal(steno_path_name("a/b.c/d.wav"), "d.wav");
    assert_string_equal(steno_path_name("d.wav"), "d.wav");
}

static void a_relative_path_is_made_absolute(void **state)
{
    (void)state;
    char *here = steno_path_absolute("."), *again = here ? steno_path_absolute(here) : NULL;
    assert_non_null(again);
    assert_true(here[0] == '/' || here[1] == ':');
    assert_string_equal(again, here);
    assert_int_equal(steno_path_inspect(here).identity, steno_path_inspect(".").identity);
    free(here);
    free(again);
}

static void errors_name_the_path_and_the_cause(void **state)
{
    (void)state;
    const char *absent = support_temporary_path("absent/é.wav");
    steno_mapping mapping;
    steno_folder_listing listing;
    steno_atomic_file atomic;
    assert_fails(steno_mapping_open(&mapping, absent, &error), STENO_ERROR_IO, "é.wav': No such file");
    assert_fails(steno_folder_list(&listing, absent, &error), STENO_ERROR_IO, "é.wav': No such file");
    assert_fails(steno_atomic_file_open(&atomic, absent, &error), STENO_ERROR_IO, "é.wav': No such file");
    assert_fails(steno_mapping_open(&mapping, make_folder("folder"), &error), STENO_ERROR_IO,
                 "not a regular file");
    assert_fails(steno_folder_create(write_text("taken", ""), &error), STENO_ERROR_IO, "taken': File exists");
}

static void folders_list_any_name_in_byte_order(void **state)
{
    (void)state;
    const char *folder = make_folder("made/with/parents/");
    expect_names(folder, "");
    write_text("made/with/parents/語🎙.wav", "");
    write_text("made/with/parents/a b", "");
    make_folder("made/with/parents/Z");
    make_folder("made/with/parents/Z");
    expect_names(folder, "Z a b 語🎙.wav ");
}

static void long_paths_work(void **state)
{
    (void)state;
    char *name = steno_format("%0150d/%0150d", 1, 2);
    char *file = steno_format("%s/file", name);
    const char *folder = make_folder(name);
    expect_text(write_text(file, "deep"), "deep");
    expect_names(folder, "file ");
    free(name);
    free(file);
}

static void removal_spares_a_folder_in_use(void **state)
{
    (void)state;
    const char *folder = make_folder("full");
    const char *file = write_text("full/file", "");
    assert_fails(steno_path_remove(folder, &error), STENO_ERROR_IO, "cannot remove");
    assert_ok(steno_path_remove(file, &error));
    assert_ok(steno_path_remove(file, &error));
    assert_ok(steno_path_remove(folder, &error));
    assert_int_equal(steno_path_inspect(folder).kind, STENO_PATH_MISSING);
}

static void streams_append_and_seek_past_4_gib(void **state)
{
    (void)state;
    const int64_t past_4_gib = INT64_C(5) << 30;
    const char *path = write_text("log", "one\n");
    FILE *file;
    assert_ok(steno_file_open(&file, path, "ab", &error));
    fputs("two\n", file);
    assert_ok(steno_file_close_written(file, path, &error));
    expect_text(path, "one\ntwo\n");

    assert_ok(steno_file_open(&file, path, "rb", &error));
    assert_true(steno_file_seek(file, past_4_gib, SEEK_SET));
    assert_int_equal(steno_file_tell(file), past_4_gib);
    fclose(file);
}

static void a_lock_has_one_holder_and_hides_nothing(void **state)
{
    (void)state;
    const char *path = write_text("lock", "text");
    FILE *first, *second;
    assert_ok(steno_file_open(&first, path, "ab", &error));
    assert_ok(steno_file_open(&second, path, "ab", &error));
    assert_true(steno_file_try_lock(first));
    assert_false(steno_file_try_lock(second));
    expect_text(path, "text");
    assert_ok(steno_file_rename(path, support_temporary_path("renamed while open"), &error));
    fclose(first);
    assert_true(steno_file_try_lock(second));
    fclose(second);
}

static void mappings_keep_their_bytes_when_evicted(void **state)
{
    (void)state;
    static uint8_t bytes[100000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i % 251);
    const char *path = support_temporary_path("mapped");
    support_write_file(path, bytes, sizeof bytes);
    steno_mapping mapping;
    assert_ok(steno_mapping_open(&mapping, path, &error));
    steno_mapping_evict(&mapping, mapping.bytes + 5001, 90000);
    steno_mapping_evict(&mapping, bytes, sizeof bytes); /* not its own */
    assert_int_equal(bytes[50000], 50000 % 251);
    assert_memory_equal(mapping.bytes, bytes, sizeof bytes);
    steno_mapping_close(&mapping);
    steno_mapping_close(&mapping);

    assert_ok(steno_mapping_open(&mapping, write_text("empty", ""), &error));
    assert_true(!mapping.bytes && mapping.size == 0);
}

static void atomic_files_appear_whole_or_not_at_all(void **state)
{
    (void)state;
    const char *folder = make_folder("atomic");
    const char *path = write_text("atomic/file", "old");
    steno_atomic_file kept, dropped;
    assert_ok(steno_atomic_file_open(&kept, path, &error));
    assert_ok(steno_atomic_file_open(&dropped, path, &error));
    fputs("new", kept.file);
    fputs("never", dropped.file);
    fflush(kept.file);
    expect_text(path, "old");
    assert_ok(steno_atomic_file_commit(&kept, &error));
    steno_atomic_file_discard(&dropped);
    steno_atomic_file_discard(&kept);
    expect_text(path, "new");

    assert_ok(steno_atomic_file_open(&dropped, make_folder("atomic/folder"), &error));
    assert_fails(steno_atomic_file_commit(&dropped, &error), STENO_ERROR_IO, "cannot write");
    expect_names(folder, "file folder ");
}

static void what_a_killed_writer_left_is_taken_over(void **state)
{
    (void)state;
    const char *folder = make_folder("killed");
    const char *left = write_text("killed/file.steno-0.tmp", "half of something long");
    const char *path = support_temporary_path("killed/file");
    steno_atomic_file atomic;
    assert_ok(steno_atomic_file_open(&atomic, path, &error));
    fputs("whole", atomic.file);
    fflush(atomic.file);
    FILE *rival;
    assert_int_equal(steno_file_claim(&rival, left, NULL), STENO_AGAIN);
    assert_ok(steno_atomic_file_commit(&atomic, &error));
    expect_text(path, "whole");
    expect_names(folder, "file ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_inspected),
        cmocka_unit_test(a_relative_path_is_made_absolute),
        cmocka_unit_test(errors_name_the_path_and_the_cause),
        cmocka_unit_test(folders_list_any_name_in_byte_order),
        cmocka_unit_test(long_paths_work),
        cmocka_unit_test(removal_spares_a_folder_in_use),
        cmocka_unit_test(streams_append_and_seek_past_4_gib),
        cmocka_unit_test(a_lock_has_one_holder_and_hides_nothing),
        cmocka_unit_test(mappings_keep_their_bytes_when_evicted),
        cmocka_unit_test(atomic_files_appear_whole_or_not_at_all),
        cmocka_unit_test(what_a_killed_writer_left_is_taken_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
