/* For Wine, where a path without a drive is the host's own. */
#include "support/support.h"
#include "support/system.h"

#include "base/file.h"
#include "base/thread.h"
#include "base/windows/win32.h"

#include <fcntl.h>
#include <io.h>
#include <stdlib.h>

const char *support_system_create_folder(void)
{
    static char path[64];
    snprintf(path, sizeof path, "/tmp/steno-test-%lx-%llx", GetCurrentProcessId(), GetTickCount64());
    return steno_folder_create(path, NULL) == STENO_OK ? path : NULL;
}

bool support_system_shell(const char *command)
{
    typedef LONG WINAPI spawn_function(const char *const arguments[], int wait);
    spawn_function *spawn =
        (spawn_function *)(void (*)(void))GetProcAddress(GetModuleHandleW(L"ntdll"), "__wine_unix_spawnvp");
    if (!spawn)
        support_missing("Wine's way to the host's shell");
    return spawn((const char *const[]){"/bin/sh", "-c", command, NULL}, true) == 0;
}

void support_set_variable(const char *name, const char *value)
{
    assert_int_equal(_putenv_s(name, value), 0);
}

static struct {
    steno_thread thread;
    steno_mapping file;
    int descriptor;
} feeder;

static void feed(void *context)
{
    (void)context;
    _write(feeder.descriptor, feeder.file.bytes, (unsigned)feeder.file.size);
    _close(feeder.descriptor);
}

FILE *support_open_pipe(const char *path)
{
    int ends[2];
    assert_int_equal(_pipe(ends, 0, _O_BINARY), 0);
    feeder.descriptor = ends[1];
    assert_ok(steno_mapping_open(&feeder.file, path, &error));
    assert_ok(steno_thread_start(&feeder.thread, feed, NULL, &error));
    return _fdopen(ends[0], "rb");
}

void support_close_pipe(FILE *pipe)
{
    fclose(pipe);
    steno_thread_join(&feeder.thread);
    steno_mapping_close(&feeder.file);
}
