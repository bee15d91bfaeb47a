#include "sound.h"

#include "base/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static steno_arena kept;

static void keep_warning(void *user, const steno_warning *warning)
{
    sound *read = user;
    assert_true(read->warning_count < STENO_COUNT(read->warnings));
    read->warnings[read->warning_count++] = *warning;
}

static steno_status read_all(sound *read, media_reader *reader, steno_error *error)
{
    STENO_ARRAY(float) samples = {0};
    read->info = *media_get_info(reader);
    media_block block;
    steno_status status;
    while ((status = media_read(reader, &block, error)) == STENO_OK && block.count > 0) {
        assert_true(STENO_ARRAY_RESERVE(&samples, block.count * (size_t)read->info.channels));
        for (size_t i = 0; i < block.count; i++)
            for (int channel = 0; channel < read->info.channels; channel++)
                samples.items[samples.count++] = block.channels[channel][i];
        read->count += block.count;
    }
    read->samples = steno_arena_copy(&kept, samples.items, samples.count * sizeof(float));
    free(samples.items);
    return status;
}

steno_status sound_try(sound *read, const char *name, sound_way way, media_options options,
                       steno_error *error)
{
    const char *path = name[0] == '/' ? name : support_temporary_path(name);
    *read = (sound){0};
    options.warn = keep_warning;
    options.user = read;
    media_reader *reader;
    steno_mapping mapping = {0};
    FILE *pipe = NULL;
    steno_status status;
    if (way == AS_PIPE) {
        pipe = support_open_pipe(path);
        status = media_open_file(&reader, pipe, "standard input", &options, error);
    } else if (way == AS_MEMORY) {
        assert_int_equal(steno_mapping_open(&mapping, path, NULL), STENO_OK);
        status = media_open_memory(&reader, mapping.bytes, mapping.size, "upload", &options, error);
    } else {
        status = media_open(&reader, path, &options, error);
    }
    if (status == STENO_OK)
        status = read_all(read, reader, error);
    media_close(reader);
    steno_mapping_close(&mapping);
    if (pipe)
        support_close_pipe(pipe);
    return status;
}

sound sound_read(const char *name, sound_way way, media_options options)
{
    sound read;
    assert_ok(sound_try(&read, name, way, options, &error));
    return read;
}

void sound_shell(const char *format, ...)
{
    char command[2048];
    const int length =
        snprintf(command, sizeof command, "ff() { ffmpeg -nostdin -v error -y \"$@\"; }; set -e; cd %s; ",
                 support_temporary_path(""));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command + length, sizeof command - (size_t)length, format, arguments);
    va_end(arguments);
    if (support_shell("%s", command))
        return;
    if (!support_shell("command -v ffmpeg >/dev/null"))
        support_missing("ffmpeg");
    support_fail(__FILE__, __LINE__, command);
}

double sound_signal(double time)
{
    return 0.3 * sin(2 * STENO_PI * time * (300 + 10 * time)) +
           0.2 * sin(2 * STENO_PI * time * (1400 - 13 * time));
}

double sound_error(const sound *read, double from, double to, double delay, double gain)
{
    const double rate = read->info.sample_rate, start = read->info.start_time;
    const size_t end = (size_t)((to - start) * rate);
    assert_true(end <= read->count);
    double difference = 0, energy = 0;
    for (size_t i = (size_t)((from - start) * rate); i < end; i++) {
        const double expected = sound_signal(start + (double)i / rate - delay);
        difference += pow(read->samples[i] - gain * expected, 2);
        energy += expected * expected;
    }
    return sqrt(difference / energy);
}
