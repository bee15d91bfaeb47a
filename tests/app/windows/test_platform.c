/* What is Windows' own in paths, children, streams and interrupts. The program is its own child. */
#include "base/file.h"
#include "base/windows/win32.h"
#include "cli/platform.h"
#include "support/support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_MS = 120000 };

#define PATIENCE_SECONDS (PATIENCE_MS / 1000.0)

static const char *write_text(const char *name, const char *text)
{
    const char *path = support_temporary_path(name);
    support_write_file(path, text, strlen(text));
    return path;
}

/* ---- Paths ----------------------------------------------------------------------------------------- */

static void every_spelling_leads_to_the_file(void **state)
{
    (void)state;
    char *name = steno_format("%0150d/%0150d", 1, 2), *deep = steno_format("%s/語.wav", name);
    assert_ok(steno_folder_create(support_temporary_path(name), &error));
    const char *const paths[] = {write_text("語.wav", ""), write_text(deep, "")};
    for (size_t i = 0; i < STENO_COUNT(paths); i++) {
        char *full = steno_path_absolute(paths[i]);
        assert_true(full[1] == ':' && !strchr(full, '/'));
        char *extended = steno_format("\\\\?\\%.*s/語.wav", (int)(steno_path_name(full) - full) - 1, full);
        assert_int_equal(steno_path_inspect(full).identity, steno_path_inspect(paths[i]).identity);
        assert_int_equal(steno_path_inspect(extended).identity, steno_path_inspect(paths[i]).identity);
        free(full);
        free(extended);
    }
    free(name);
    free(deep);
    assert_string_equal(steno_path_name("C:talk.wav"), "talk.wav");
    assert_int_equal(steno_path_inspect("NUL").kind, STENO_PATH_OTHER);
    assert_int_equal(steno_path_inspect("\\\\.\\pipe\\audio").kind, STENO_PATH_OTHER);
}

static void a_long_network_path_is_extended(void **state)
{
    (void)state;
    char *path = steno_format("//server/share/%0250d/a", 0);
    char *expected = steno_format("\\\\?\\UNC\\server\\share\\%0250d\\a", 0);
    wchar_t *wide = steno_win32_path(path);
    char *spelled = steno_win32_narrow(wide);
    assert_string_equal(spelled, expected);
    free(path);
    free(expected);
    free(wide);
    free(spelled);
}

static void a_seek_goes_back_from_the_end(void **state)
{
    (void)state;
    FILE *file;
    assert_ok(steno_file_open(&file, write_text("short", "a"), "rb", &error));
    assert_int_equal(fread((char[2]){0}, 1, 2, file), 1);
    assert_true(steno_file_seek(file, 0, SEEK_SET));
    assert_false(feof(file));
    fclose(file);
}

static void a_lock_that_is_held_says_so(void **state)
{
    (void)state;
    FILE *files[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(steno_file_open(&files[i], support_temporary_path("lock"), "ab", &error));
        assert_int_equal(steno_file_try_lock(files[i]), i == 0);
    }
    assert_int_equal(errno, EWOULDBLOCK);
    fclose(files[0]);
    fclose(files[1]);
}

static void close_soon(void *file)
{
    Sleep(20);
    fclose(file);
}

static void a_rename_outwaits_a_brief_reader(void **state)
{
    (void)state;
    const char *from = write_text("new", "new"), *to = write_text("old", "");
    FILE *reader = fopen(to, "rb");
    assert_fails(steno_file_rename(from, to, &error), STENO_ERROR_IO, "cannot write");
    steno_thread scanner;
    assert_ok(steno_thread_start(&scanner, close_soon, reader, &error));
    assert_ok(steno_file_rename(from, to, &error));
    steno_thread_join(&scanner);
    assert_int_equal(steno_path_inspect(to).size, 3);
}

/* ---- Children -------------------------------------------------------------------------------------- */

static const char *const awkward[] = {
    "",  " ",          "a b\tc",       "\"", "\"\"", "C:\\a b\\", "\\\\server\\a", "\\\"", "a\\\\\" b\\\\",
    "*", "%PATH% ^&|", "語🎙＂é",
};

static HANDLE named_event(const char *name)
{
    return CreateEventA(NULL, TRUE, FALSE, name);
}

static int act_as_child(const char *part, const char *value)
{
    platform_expect_crash();
    if (strcmp(part, "exit") == 0)
        return (int)strtol(value, NULL, 10);
    if (strcmp(part, "crash") == 0)
        RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, NULL);
    if (strcmp(part, "abort") == 0)
        abort();
    if (strcmp(part, "signal") == 0)
        SetEvent((HANDLE)(uintptr_t)strtoull(value, NULL, 10)); /* NOLINT(performance-no-int-to-ptr) */
    else if (strcmp(part, "hold") == 0 && CreateMutexA(NULL, TRUE, "held") &&
             SetEvent(named_event("holding")))
        Sleep(INFINITE);
    else if (strcmp(part, "desert") == 0)
        platform_run_self("hold", "", PATIENCE_SECONDS);
    else
        return strcmp(value, awkward[strtoul(part, NULL, 10)]) != 0;
    return 0;
}

static void arguments_reach_a_child_unchanged(void **state)
{
    (void)state;
    for (size_t i = 0; i < STENO_COUNT(awkward); i++) {
        char place[8];
        snprintf(place, sizeof place, "%zu", i);
        if (platform_run_self(place, awkward[i], PATIENCE_SECONDS) != STENO_OK)
            support_fail(__FILE__, __LINE__, awkward[i]);
    }
    assert_int_equal(platform_run_self("0", "another", PATIENCE_SECONDS), STENO_ERROR_IO);
}

/* A dialog would keep the child alive until the deadline. */
static void each_end_of_a_child_is_told(void **state)
{
    (void)state;
    const double started = steno_clock();
    assert_int_equal(platform_run_self("exit", "0", PATIENCE_SECONDS), STENO_OK);
    assert_int_equal(platform_run_self("exit", "2", PATIENCE_SECONDS), STENO_ERROR_IO);
    assert_int_equal(platform_run_self("crash", "", PATIENCE_SECONDS), STENO_OK);
    assert_int_equal(platform_run_self("abort", "", PATIENCE_SECONDS), STENO_OK);
    assert_int_equal(platform_run_self("hold", "", 0.05), STENO_OK);
    assert_true(steno_clock() - started < PATIENCE_SECONDS);
}

static void a_child_inherits_no_handle(void **state)
{
    (void)state;
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    HANDLE event = CreateEventA(&inheritable, TRUE, FALSE, NULL);
    char number[32];
    snprintf(number, sizeof number, "%zu", (size_t)event);
    assert_int_equal(platform_run_self("signal", number, PATIENCE_SECONDS), STENO_OK);
    assert_int_equal(WaitForSingleObject(event, 0), WAIT_TIMEOUT);
    CloseHandle(event);
}

static void a_child_dies_with_its_parent(void **state)
{
    (void)state;
    HANDLE holding = named_event("holding");
    char program[MAX_PATH], line[] = "test desert -";
    GetModuleFileNameA(NULL, program, sizeof program);
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION parent;
    assert_true(CreateProcessA(program, line, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &parent));
    assert_int_equal(WaitForSingleObject(holding, PATIENCE_MS), WAIT_OBJECT_0);
    HANDLE held = OpenMutexA(SYNCHRONIZE, FALSE, "held");
    assert_int_equal(WaitForSingleObject(held, 0), WAIT_TIMEOUT);
    TerminateProcess(parent.hProcess, 1);
    assert_int_equal(WaitForSingleObject(held, PATIENCE_MS), WAIT_ABANDONED);
    CloseHandle(held);
    CloseHandle(holding);
    CloseHandle(parent.hThread);
    CloseHandle(parent.hProcess);
}

/* ---- Pipes, which a test outside Wine cannot give it ----------------------------------------------- */

static void expect_input(const char *expected, bool expects_end)
{
    char bytes[16];
    size_t size = sizeof bytes;
    bool has_ended;
    assert_true(platform_read_stdin(bytes, &size, 20, &has_ended));
    assert_int_equal(size, strlen(expected));
    assert_memory_equal(bytes, expected, size);
    assert_int_equal(has_ended, expects_end);
}

static void a_pipe_is_read_without_blocking(void **state)
{
    (void)state;
    HANDLE reader, writer, usual = GetStdHandle(STD_INPUT_HANDLE);
    assert_true(CreatePipe(&reader, &writer, NULL, 0));
    SetStdHandle(STD_INPUT_HANDLE, reader);
    expect_input("", false);
    assert_true(WriteFile(writer, "\r\n\x1a.", 4, &(DWORD){0}, NULL));
    CloseHandle(writer);
    expect_input("\r\n\x1a.", false);
    expect_input("", true);
    SetStdHandle(STD_INPUT_HANDLE, usual);
    CloseHandle(reader);
}

static void a_closed_pipe_is_a_failed_write(void **state)
{
    (void)state;
    HANDLE reader, writer, usual = GetStdHandle(STD_OUTPUT_HANDLE);
    assert_true(CreatePipe(&reader, &writer, NULL, 0));
    CloseHandle(reader);
    SetStdHandle(STD_OUTPUT_HANDLE, writer);
    const int cause = platform_write_stdout("a", 1) ? 0 : errno;
    SetStdHandle(STD_OUTPUT_HANDLE, usual);
    CloseHandle(writer);
    assert_int_equal(cause, EPIPE);
}

static void read_a_byte(void *pipe)
{
    platform_allow_waking();
    ReadFile(pipe, (char[1]){0}, 1, &(DWORD){0}, NULL);
}

static void a_blocked_reader_is_woken(void **state)
{
    (void)state;
    HANDLE reader, writer;
    assert_true(CreatePipe(&reader, &writer, NULL, 0));
    steno_thread thread;
    assert_ok(steno_thread_start(&thread, read_a_byte, reader, &error));
    for (const double deadline = steno_clock() + PATIENCE_SECONDS;
         WaitForSingleObject(thread.handle, 20) == WAIT_TIMEOUT; platform_wake(&thread))
        assert_true(steno_clock() < deadline);
    steno_thread_join(&thread);
    CloseHandle(reader);
    CloseHandle(writer);
}

int main(int count, char **arguments)
{
    if (count > 1)
        return count == 3 ? act_as_child(arguments[1], arguments[2]) : EXIT_USAGE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_leads_to_the_file),
        cmocka_unit_test(a_long_network_path_is_extended),
        cmocka_unit_test(a_seek_goes_back_from_the_end),
        cmocka_unit_test(a_lock_that_is_held_says_so),
        cmocka_unit_test(a_rename_outwaits_a_brief_reader),
        cmocka_unit_test(arguments_reach_a_child_unchanged),
        cmocka_unit_test(each_end_of_a_child_is_told),
        cmocka_unit_test(a_child_inherits_no_handle),
        cmocka_unit_test(a_child_dies_with_its_parent),
        cmocka_unit_test(a_pipe_is_read_without_blocking),
        cmocka_unit_test(a_closed_pipe_is_a_failed_write),
        cmocka_unit_test(a_blocked_reader_is_woken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
