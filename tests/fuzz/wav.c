/* WAV: a byte of options, then a file, which is read from memory, as a file and through a pipe. */
#include "fuzz/targets.h"

#include "base/error.h"
#include "media/media.h"

#include <math.h>

typedef struct heard_sound {
    size_t count;
    double sum;
    int warnings;
} heard_sound;

static void note_warning(void *user, const steno_warning *warning)
{
    FUZZ_CHECK(warning->start <= warning->end);
    ((heard_sound *)user)->warnings++;
}

static steno_status read_all(media_reader *reader, heard_sound *heard, steno_error *error)
{
    const int channels = media_get_info(reader)->channels;
    media_block block;
    do {
        STENO_TRY(media_read(reader, &block, error));
        for (int channel = 0; channel < channels; channel++)
            for (size_t i = 0; i < block.count; i++)
                heard->sum += fabsf(block.channels[channel][i]);
        heard->count += block.count * (size_t)channels;
    } while (block.count > 0);
    return STENO_OK;
}

/* From `bytes` if `file` is NULL. Closes the file. */
static steno_status hear(heard_sound *heard, FILE *file, steno_cursor bytes, unsigned choices,
                         steno_error *error)
{
    static const double times[] = {0, 0, 0.001, 0.02, 1, 2.01, 3, 1e12};
    const media_options options = {.offset = times[choices & 7],
                                   .duration = times[choices >> 3 & 7],
                                   .split_channels = choices & 64,
                                   .warn = note_warning,
                                   .user = heard};
    media_reader *reader;
    steno_status status = file ? media_open_file(&reader, file, "input", &options, error)
                               : media_open_memory(&reader, bytes.at, bytes.left, "input", &options, error);
    if (status == STENO_OK)
        status = read_all(reader, heard, error);
    media_close(reader);
    if (file)
        fclose(file);
    FUZZ_CHECK(isfinite(heard->sum) && heard->count <= bytes.left);
    return status;
}

static ssize_t read_pipe(void *cookie, char *bytes, size_t size)
{
    steno_cursor *rest = cookie;
    size = STENO_MIN(size, rest->left);
    memcpy(bytes, steno_cursor_take(rest, size), size);
    return (ssize_t)size;
}

steno_status fuzz_wav(steno_cursor input, steno_error *error)
{
    const unsigned choices = fuzz_take_byte(&input);
    heard_sound in_memory = {0}, other = {0};
    const steno_status status = hear(&in_memory, NULL, input, choices, error);
    steno_cursor rest = input;
    /* Without a size, a pipe may take the end of the sound to be elsewhere. */
    if (choices & 128 || input.left == 0) {
        hear(&other, fopencookie(&rest, "r", (cookie_io_functions_t){.read = read_pipe}), input, choices,
             NULL);
        return status;
    }
    FUZZ_CHECK(hear(&other, fmemopen((void *)input.at, input.left, "r"), input, choices, NULL) == status);
    FUZZ_CHECK(other.count == in_memory.count && other.sum == in_memory.sum &&
               other.warnings == in_memory.warnings);
    return status;
}
