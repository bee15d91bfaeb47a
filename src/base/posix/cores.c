#include "base/cpu.h"

#include "base/compiler.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__

enum { LINE_BYTES = 4096 };

/* The first two numbers in a file; 0 for one that is missing or is a word. */
static void read_numbers(const char *folder, const char *name, long long numbers[2])
{
    char path[2 * LINE_BYTES], line[64], *rest;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    numbers[0] = numbers[1] = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    if (fgets(line, sizeof line, file)) {
        numbers[0] = strtoll(line, &rest, 10);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    fclose(file);
}

/* Version 2 keeps the quota and its period in one file, version 1 in two. */
static int cores_of_quota(const char *folder)
{
    long long quota[2];
    read_numbers(folder, "cpu.max", quota);
    if (quota[0] <= 0) {
        long long period[2];
        read_numbers(folder, "cpu.cfs_quota_us", quota);
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    return quota[0] > 0 && quota[1] > 0 ? (int)STENO_MIN(STENO_DIVIDE_UP(quota[0], quota[1]), INT_MAX)
                                        : INT_MAX;
}

/* A group is bound by the quotas of its ancestors too. */
static int cores_of_group(const char *mount, const char *group)
{
    char folder[LINE_BYTES + 64];
    snprintf(folder, sizeof folder, "%s%s", mount, group);
    int cores = INT_MAX;
    for (;;) {
        const int allowed = cores_of_quota(folder);
        cores = STENO_MIN(cores, allowed);
        char *slash = strrchr(folder + strlen(mount), '/');
        if (!slash)
            return cores;
        *slash = '\0';
    }
}

static int cores_of_cgroups(void)
{
    int cores = INT_MAX;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return cores;
    /* Lines are "id:controllers:/group", with no controllers in version 2. */
    for (char line[LINE_BYTES]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        const char *group = strstr(line, ":/");
        int allowed = INT_MAX;
        if (group && strncmp(line, "0::", 3) == 0)
            allowed = cores_of_group("/sys/fs/cgroup", group + 1);
        else if (group && (strstr(line, ":cpu,") || strstr(line, "cpu:/")))
            allowed = cores_of_group("/sys/fs/cgroup/cpu", group + 1);
        cores = STENO_MIN(cores, allowed);
    }
    fclose(file);
    return cores;
}

#endif

int steno_cpu_usable_cores(void)
{
    int cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t affinity;
    if (sched_getaffinity(0, sizeof affinity, &affinity) == 0)
        cores = CPU_COUNT(&affinity);
    const int allowed = cores_of_cgroups();
    cores = STENO_MIN(cores, allowed);
#endif
    return STENO_MAX(cores, 1);
}
