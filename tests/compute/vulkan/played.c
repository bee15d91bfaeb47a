#include "compute/vulkan/played.h"

#include "base/file.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static void prepend(const char *variable, const char *item)
{
    const char *before = getenv(variable);
    if (before && strstr(before, item))
        return;
    char *joined = steno_format("%s%s%s", item, before ? ":" : "", before ? before : "");
    assert_non_null(joined);
    setenv(variable, joined, 1);
    free(joined);
}

void played_begin(const char *profile)
{
    char path[128];
    snprintf(path, sizeof path, "tests/compute/vulkan/profiles/%s.json", profile);
    prepend(getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", STENO_LAYER_FOLDER);
    prepend("VK_INSTANCE_LAYERS", "VK_LAYER_STENO_profile");
    setenv("NODEVICE_SELECT", "1", 1);
    setenv("STENO_LAYER_PROFILE", support_source_path(path), 1);
    setenv("STENO_LAYER_SPEEDUP", "1e6", 1);
    setenv("STENO_LAYER_LOG", support_temporary_path("log"), 1);
    setenv("STENO_LAYER_FAULTS", support_temporary_path("faults"), 1);
    played_inject("");
    played_empty_log();
}

void played_inject(const char *faults)
{
    const char *draft = support_temporary_path("faults.draft");
    support_write_file(draft, faults, strlen(faults));
    assert_ok(steno_file_rename(draft, support_temporary_path("faults"), &error));
}

int played_count(const char *words)
{
    FILE *log;
    assert_ok(steno_file_open(&log, support_temporary_path("log"), "r", &error));
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, log);)
        count += strstr(line, words) != NULL;
    fclose(log);
    return count;
}

void played_empty_log(void)
{
    support_write_file(support_temporary_path("log"), "", 0);
}

const char *played_tier(void)
{
    return getenv("STENO_TEST_VULKAN_COOPERATIVE") ? "cooperative" : "plain";
}
