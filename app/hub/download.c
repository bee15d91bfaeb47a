#include "hub/download.h"

#include "base/error.h"
#include "base/thread.h"
#include "hub/checksum.h"

#include <errno.h>
#include <string.h>

static const double report_interval = 0.1; /* seconds */
static const double lock_interval = 0.2;

typedef struct download {
    const hub_slot *slot;
    const hub_options *options;
    hub_http *http;
    hub_progress progress;
    double next_report;
} download;

/* One file on its way into the partial folder. It is hashed as it is written. */
typedef struct transfer {
    download *download;
    const hub_file *file;
    const char *path;
    FILE *stream;
    hub_checksum checksum;
    uint64_t counted; /* its part of `progress.done` */
} transfer;

static void report(download *d)
{
    if (!d->options->on_progress || steno_clock() < d->next_report)
        return;
    d->options->on_progress(d->options->user, &d->progress);
    d->next_report = steno_clock() + report_interval;
}

/* ---- One file -------------------------------------------------------------------------------------- */

static steno_status append_to_file(void *context, const void *bytes, size_t count, steno_error *error)
{
    transfer *t = context;
    hub_progress *progress = &t->download->progress;
    if (fwrite(bytes, 1, count, t->stream) != count || fflush(t->stream) != 0)
        return STENO_FAIL(
            error, STENO_ERROR_IO,
            "cannot write '%s': %s; make room for %.0f MB more, or set STENO_CACHE to another disk", t->path,
            strerror(errno), (double)(progress->total - progress->done) / 1e6 + 0.5);
    hub_checksum_add(&t->checksum, bytes, count);
    t->counted += count;
    progress->done += count;
    if (progress->done < progress->total)
        report(t->download);
    return STENO_OK;
}

static steno_status empty_file(void *context, steno_error *error)
{
    transfer *t = context;
    hub_progress *progress = &t->download->progress;
    progress->done -= t->counted;
    progress->resumed -= STENO_MIN(progress->resumed, t->counted);
    t->counted = 0;
    hub_checksum_start(&t->checksum, t->file);
    fclose(t->stream);
    return steno_file_open(&t->stream, t->path, "wb", error);
}

/* The bytes of a file that an earlier run left. */
static uint64_t left_over(const char *path, const hub_file *file)
{
    const uint64_t size = steno_path_inspect(path).size;
    return size <= file->size ? size : 0;
}

/* Opens the file to append to, and hashes what it holds: a crash may have left anything there. */
static steno_status open_file(transfer *t, steno_error *error)
{
    t->counted = left_over(t->path, t->file);
    hub_checksum_start(&t->checksum, t->file);
    STENO_TRY(steno_file_open(&t->stream, t->path, t->counted > 0 ? "r+b" : "w+b", error));
    uint8_t block[1 << 16];
    while (!feof(t->stream) && !ferror(t->stream)) {
        hub_checksum_add(&t->checksum, block, fread(block, 1, sizeof block, t->stream));
        report(t->download);
        STENO_TRY(hub_pause(t->download->options, 0, error));
    }
    if (ferror(t->stream) || !steno_file_seek(t->stream, 0, SEEK_END))
        return STENO_FAIL(error, STENO_ERROR_IO, "cannot read '%s': %s", t->path, strerror(errno));
    return STENO_OK;
}

/* A wrong hash may be the fault of what was left over, or of one bad transfer, so it gets a second try. */
static steno_status fill_file(transfer *t, steno_error *error)
{
    for (int tries = 0; tries < 2; tries++) {
        hub_sink sink = {
            .size = t->counted,
            .limit = t->file->size,
            .resumable = true,
            .append = append_to_file,
            .empty = empty_file,
            .context = t,
        };
        if (sink.size < sink.limit)
            STENO_TRY(hub_http_get(t->download->http, t->file->target, &sink, error));
        if (hub_checksum_matches(&t->checksum, t->file))
            return STENO_OK;
        STENO_TRY(empty_file(t, error));
    }
    return STENO_FAIL(error, STENO_ERROR_FORMAT,
                      "%s arrived twice with the wrong hash; check HF_ENDPOINT and any proxy", t->file->name);
}

static steno_status fetch_file(download *d, const hub_file *file, const char *path, steno_error *error)
{
    transfer t = {.download = d, .file = file, .path = path};
    steno_status status = open_file(&t, error);
    if (status == STENO_OK)
        status = fill_file(&t, error);
    if (status == STENO_OK)
        return steno_file_close_written(t.stream, path, error);
    if (t.stream)
        fclose(t.stream);
    return status;
}

/* ---- The model ------------------------------------------------------------------------------------- */

static steno_status count_file(download *d, const hub_file *file, const char *path, steno_error *error)
{
    (void)error;
    d->progress.total += file->size;
    d->progress.done += left_over(path, file);
    d->progress.resumed = d->progress.done;
    return STENO_OK;
}

typedef steno_status file_action(download *d, const hub_file *file, const char *path, steno_error *error);

static steno_status for_needed_files(download *d, const hub_snapshot *snapshot, file_action *action,
                                     steno_error *error)
{
    for (size_t i = 0; i < snapshot->files.count; i++) {
        const hub_file *file = &snapshot->files.items[i];
        if (!file->is_needed)
            continue;
        const char *path = hub_join(d->slot->cache->arena, d->slot->partial, file->name);
        STENO_TRY(path ? action(d, file, path, error) : STENO_FAIL_MEMORY(error));
    }
    return STENO_OK;
}

static steno_status fetch_model(download *d, const hub_snapshot *snapshot, steno_error *error)
{
    const char *cached;
    STENO_TRY(hub_slot_find(&cached, d->slot, error));
    if (cached)
        return STENO_OK; /* by whoever held the lock before */
    d->progress.stage = HUB_DOWNLOADING;
    STENO_TRY(hub_slot_begin(d->slot, snapshot->commit, error));
    STENO_TRY(for_needed_files(d, snapshot, count_file, error));
    STENO_TRY(for_needed_files(d, snapshot, fetch_file, error));
    STENO_TRY(hub_slot_publish(d->slot, error));
    d->next_report = 0;
    report(d);
    return STENO_OK;
}

static steno_status wait_for_lock(FILE **lock, download *d, steno_error *error)
{
    for (;;) {
        const steno_status status = hub_slot_try_lock(lock, d->slot, error);
        if (status != STENO_OK)
            steno_error_prefix(error, "STENO_CACHE must name a folder that can be written to");
        if (status != STENO_OK || *lock)
            return status;
        report(d);
        STENO_TRY(hub_pause(d->options, lock_interval, error));
    }
}

/* The hub is asked before the cache is touched, so that a wrong name leaves nothing behind. */
steno_status hub_download(const hub_slot *slot, const char *model, const hub_options *options,
                          steno_error *error)
{
    download d = {.slot = slot, .options = options, .progress = {.stage = HUB_WAITING, .model = model}};
    hub_snapshot snapshot = {0};
    FILE *lock = NULL;
    steno_status status = hub_http_open(&d.http, options, error);
    if (status == STENO_OK)
        status = hub_snapshot_take(&snapshot, d.http, slot->source, error);
    if (status == STENO_OK)
        status = wait_for_lock(&lock, &d, error);
    if (status == STENO_OK)
        status = fetch_model(&d, &snapshot, error);
    if (lock)
        fclose(lock);
    hub_snapshot_free(&snapshot);
    hub_http_close(d.http);
    return status;
}
