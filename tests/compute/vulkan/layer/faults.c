#include "compute/vulkan/layer/layer.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct rule {
    layer_effect effect;
    char call[80];
    char word[32]; /* the GPU's id, or a word of the call's details; empty: any */
    long nth;      /* 0: every one */
    long seen;
} rule;

static const char *const effect_names[] = {
    [LAYER_FAIL] = "fail", [LAYER_CRASH] = "crash", [LAYER_FREEZE] = "freeze",
    [LAYER_LOSE] = "lose", [LAYER_HANG] = "hang",   [LAYER_SPOIL] = "spoil"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static char log_path[4096], rules_path[4096];
static struct stat rules_file; /* as it was when they were read */
static rule rules[16];
static size_t rule_count;

void layer_read_environment(void)
{
    const char *log = getenv("STENO_LAYER_LOG"), *faults = getenv("STENO_LAYER_FAULTS");
    steno_mutex_lock(&lock);
    snprintf(log_path, sizeof log_path, "%s", log ? log : "");
    snprintf(rules_path, sizeof rules_path, "%s", faults ? faults : "");
    steno_mutex_unlock(&lock);
}

/* ---- The log --------------------------------------------------------------------------------------- */

/* One write for each line, so that processes can share the file and a crash loses nothing. */
static void write_line(const char *prefix, const char *format, va_list arguments)
{
    char text[400], line[480];
    vsnprintf(text, sizeof text, format, arguments);
    const int length =
        snprintf(line, sizeof line, "%d %d %s%s\n", (int)getpid(), (int)getppid(), prefix, text);
    steno_mutex_lock(&lock);
    const int file = open(log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    steno_mutex_unlock(&lock);
    if ((file < 0 || write(file, line, (size_t)length) < 0) && *prefix)
        fprintf(stderr, "steno's test layer %s%s\n", prefix, text);
    if (file >= 0)
        close(file);
}

void layer_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line("", format, arguments);
    va_end(arguments);
}

VkResult layer_reject(VkResult result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line("rejected ", format, arguments);
    va_end(arguments);
    return result;
}

/* ---- Rules ----------------------------------------------------------------------------------------- */

/* "EFFECT CALL [N] [WORD]". A rule that is not understood would let a test pass without its fault. */
static rule parse_rule(const char *line)
{
    rule parsed = {0};
    char effect[16], rest[2][sizeof parsed.word];
    const int words = sscanf(line, "%15s %79s %31s %31s", effect, parsed.call, rest[0], rest[1]);
    for (size_t i = LAYER_FAIL; words >= 2 && i < STENO_COUNT(effect_names); i++)
        if (strcmp(effect, effect_names[i]) == 0)
            parsed.effect = (layer_effect)i;
    for (int i = 0; i < words - 2 && i < 2; i++) {
        if (strspn(rest[i], "0123456789") == strlen(rest[i]))
            parsed.nth = strtol(rest[i], NULL, 10);
        else
            memcpy(parsed.word, rest[i], sizeof parsed.word);
    }
    if (parsed.effect == LAYER_NO_EFFECT) {
        fprintf(stderr, "steno's test layer does not know the fault: %s", line);
        abort();
    }
    return parsed;
}

static void refresh_rules(void)
{
    struct stat now;
    if (stat(rules_path, &now) != 0)
        memset(&now, 0, sizeof now);
    if (now.st_ino == rules_file.st_ino && now.st_size == rules_file.st_size &&
        memcmp(&now.st_mtim, &rules_file.st_mtim, sizeof now.st_mtim) == 0)
        return;
    rules_file = now;
    rule_count = 0;
    FILE *file = fopen(rules_path, "re");
    if (!file)
        return;
    for (char line[200]; rule_count < STENO_COUNT(rules) && fgets(line, sizeof line, file);)
        rules[rule_count++] = parse_rule(line);
    fclose(file);
}

static layer_effect match_rules(const char *call, const char *gpu, const char *detail)
{
    layer_effect effect = LAYER_NO_EFFECT;
    steno_mutex_lock(&lock);
    refresh_rules();
    for (rule *it = rules; it < rules + rule_count; it++) {
        const bool concerned =
            strcmp(it->call, call) == 0 && (strcmp(gpu, it->word) == 0 || strstr(detail, it->word));
        if (concerned && (++it->seen == it->nth || it->nth == 0))
            effect = it->effect;
    }
    steno_mutex_unlock(&lock);
    return effect;
}

/* ---- Effects --------------------------------------------------------------------------------------- */

/* As a stray pointer would, on a thread that blocks signals too, but with no core file or sanitizer's report.
 */
static void crash(void)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
}

static _Noreturn void freeze(void)
{
    for (;;)
        pause();
}

layer_effect layer_meet(const char *call, const char *gpu, const char *detail)
{
    const layer_effect effect = match_rules(call, gpu, detail);
    if (strcmp(call, "vkGetFenceStatus") != 0) /* which is polled */
        layer_log("%s %s %s", call, gpu, detail);
    if (effect != LAYER_NO_EFFECT)
        layer_log("injected %s %s", effect_names[effect], call);
    if (effect == LAYER_CRASH)
        crash();
    if (effect == LAYER_FREEZE)
        freeze();
    return effect;
}

/* A program may free what a lost device was using, so the real one has to finish first. */
static void lose(layer_device *device)
{
    steno_mutex_lock(&device->queue_lock);
    LAYER_NEXT(device, vkDeviceWaitIdle)(device->handle);
    device->lost = true;
    steno_mutex_unlock(&device->queue_lock);
}

VkResult layer_suffer(layer_device *device, layer_effect effect)
{
    if (device && effect == LAYER_LOSE)
        lose(device);
    if (device && effect == LAYER_HANG)
        device->hung = true;
    return effect == LAYER_FAIL   ? VK_ERROR_OUT_OF_DEVICE_MEMORY
           : effect == LAYER_LOSE ? VK_ERROR_DEVICE_LOST
                                  : VK_SUCCESS;
}
