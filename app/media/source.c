#include "media/source.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool is_cancelled(const media_source *source)
{
    return source->options->is_cancelled && source->options->is_cancelled(source->options->user);
}

static size_t read_file(media_source *source, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    while (done < size && source->failure.status == STENO_OK && !feof(source->file)) {
        if (is_cancelled(source)) {
            steno_error_set(&source->failure, STENO_ERROR_CANCELLED, "reading '%s' was cancelled",
                            source->name);
            break;
        }
        done += fread(bytes + done, 1, size - done, source->file);
        if (!ferror(source->file))
            break;
        if (errno != EINTR && !is_cancelled(source)) /* on Windows, a woken read has another errno */
            steno_error_set(&source->failure, STENO_ERROR_IO, "cannot read '%s': %s", source->name,
                            strerror(errno));
        clearerr(source->file);
    }
    return done;
}

/* Some pipes and devices pretend to seek, so only a size above zero counts. */
static void measure_file(media_source *source)
{
    source->size = -1;
    source->origin = steno_file_tell(source->file);
    if (source->origin < 0 || !steno_file_seek(source->file, 0, SEEK_END))
        return;
    const int64_t end = steno_file_tell(source->file);
    if (steno_file_seek(source->file, source->origin, SEEK_SET) && end > source->origin)
        source->size = end - source->origin;
}

steno_status media_source_start(media_source *source, steno_error *error)
{
    source->size = (int64_t)source->head_size;
    if (source->file) {
        measure_file(source);
        source->head = source->head_buffer;
        source->head_size = read_file(source, source->head_buffer, sizeof source->head_buffer);
    }
    STENO_TRY(media_source_check(source, error));
    if (source->head_size == 0)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' is empty", source->name);
    return STENO_OK;
}

void media_source_close(media_source *source)
{
    if (source->owns_file)
        fclose(source->file);
}

size_t media_source_read(media_source *source, void *bytes, size_t size)
{
    size_t done = 0;
    if (source->position < (int64_t)source->head_size) {
        done = STENO_MIN(size, source->head_size - (size_t)source->position);
        memcpy(bytes, source->head + source->position, done);
    }
    if (source->file)
        done += read_file(source, (uint8_t *)bytes + done, size - done);
    source->position += (int64_t)done;
    return done;
}

static bool seek_in_pipe(media_source *source, int64_t position)
{
    if (STENO_MAX(position, source->position) <= (int64_t)source->head_size)
        source->position = position;
    uint8_t skipped[4096];
    while (source->position < position) {
        const int64_t wanted = STENO_MIN(position - source->position, (int64_t)sizeof skipped);
        if (media_source_read(source, skipped, (size_t)wanted) == 0)
            break;
    }
    return source->position == position;
}

bool media_source_seek(media_source *source, int64_t position)
{
    if (position < 0)
        return false;
    if (source->size < 0)
        return seek_in_pipe(source, position);
    const int64_t in_file = STENO_CLAMP(position, (int64_t)source->head_size, source->size);
    if (source->file && !steno_file_seek(source->file, source->origin + in_file, SEEK_SET))
        return false;
    source->position = position;
    return true;
}

steno_status media_source_check(const media_source *source, steno_error *error)
{
    return steno_error_pass(error, &source->failure);
}

static bool copy_rest(media_source *source, FILE *copy)
{
    uint8_t bytes[1 << 14];
    for (size_t count; (count = media_source_read(source, bytes, sizeof bytes)) > 0;)
        if (fwrite(bytes, 1, count, copy) != count)
            return false;
    return fflush(copy) == 0 && steno_file_seek(copy, (int64_t)source->head_size, SEEK_SET);
}

steno_status media_source_spool(media_source *source, steno_error *error)
{
    FILE *copy = steno_file_temporary(getenv("TMPDIR"));
    if (!copy || !copy_rest(source, copy))
        steno_error_set(&source->failure, STENO_ERROR_IO, "cannot copy '%s' to a temporary file: %s",
                        source->name, strerror(errno));
    media_source_close(source);
    source->file = copy;
    source->owns_file = copy != NULL;
    source->size = source->position;
    source->origin = source->position = 0;
    return media_source_check(source, error);
}

bool media_source_has(const media_source *source, size_t offset, const char *magic)
{
    const size_t size = strlen(magic);
    return offset + size <= source->head_size && memcmp(source->head + offset, magic, size) == 0;
}
