#include "compute/cpu/state.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define NAME_START "weights-"

enum { CHUNK_BYTES = 128 << 10, LINE_WORDS = STENO_CPU_LINE / sizeof(uint64_t) };

typedef struct label {
    uint64_t size, checksum;
    uint64_t unused[LINE_WORDS - 2];
} label;

/* ---- Checksums. zlib's are too slow: this one keeps up with memory. -------------------------------- */

typedef struct summing {
    steno_cpu_panels panels;
    _Atomic uint64_t checksum;
} summing;

/* Fletcher's two sums, for each word of a line. Panels are whole lines. */
static void sum_chunk(void *context, int chunk, int worker)
{
    (void)worker;
    summing *job = context;
    const size_t first = (size_t)chunk * CHUNK_BYTES, size = STENO_MIN(job->panels.size - first, CHUNK_BYTES);
    const char *bytes = job->panels.bytes + first;
    uint64_t sums[LINE_WORDS] = {0}, sums_of_sums[LINE_WORDS] = {0}, checksum = (uint64_t)chunk + 1;
    for (const char *line = bytes; line < bytes + size; line += STENO_CPU_LINE)
        for (size_t i = 0; i < LINE_WORDS; i++) {
            uint64_t word;
            memcpy(&word, line + i * sizeof word, sizeof word);
            sums[i] += word;
            sums_of_sums[i] += sums[i];
        }
    for (size_t i = 0; i < 2 * LINE_WORDS; i++) {
        checksum = (checksum ^ (i % 2 ? sums : sums_of_sums)[i / 2]) * 0x9E3779B97F4A7C15U;
        checksum ^= checksum >> 32;
    }
    atomic_fetch_add(&job->checksum, checksum);
}

static label label_of(steno_pool *pool, steno_cpu_panels panels)
{
    summing job = {panels, 0};
    steno_pool_run(pool, (int)STENO_DIVIDE_UP(panels.size, CHUNK_BYTES), sum_chunk, &job);
    return (label){.size = panels.size, .checksum = atomic_load(&job.checksum)};
}

/* ---- Reading --------------------------------------------------------------------------------------- */

static const char *keep_text(steno_cpu *cpu, const char *text)
{
    return text ? steno_arena_copy(&cpu->heap.small, text, strlen(text)) : NULL;
}

void steno_cpu_open_copy(steno_backend *backend, steno_cpu_copy_cache cache, uint64_t source)
{
    steno_cpu *cpu = (steno_cpu *)backend;
    if (!cpu->product->is_quantised) /* floats are packed quickly, and are large */
        return;
    char isa[32];
    snprintf(isa, sizeof isa, "%s", cpu->kernels.isa);
    for (char *letter = isa; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? *letter : '_';
    char *path = steno_format("%s/" NAME_START "%016" PRIx64 "-%s-" STENO_VERSION, cache.folder, source, isa);
    cache.folder = keep_text(cpu, cache.folder);
    cpu->copy = (steno_cpu_copy){.cache = cache, .path = cache.folder ? keep_text(cpu, path) : NULL};
    free(path);
    if (cpu->copy.path)
        steno_mapping_open(&cpu->copy.file, cpu->copy.path, NULL);
}

const char *steno_cpu_copy_offer(const steno_cpu *cpu, size_t size)
{
    const steno_cpu_copy *copy = &cpu->copy;
    if (copy->is_stale || copy->file.size < copy->next + sizeof(label) + size)
        return NULL;
    const char *stored = (const char *)copy->file.bytes + copy->next;
    const label wanted = label_of(cpu->head.pool, (steno_cpu_panels){stored + sizeof(label), size});
    return memcmp(stored, &wanted, sizeof wanted) == 0 ? stored + sizeof(label) : NULL;
}

bool steno_cpu_copy_note(steno_cpu_copy *copy, const char *panels, size_t size)
{
    if (!copy->path)
        return true;
    copy->is_stale |= (uintptr_t)panels != (uintptr_t)copy->file.bytes + copy->next + sizeof(label);
    copy->next += sizeof(label) + size;
    return STENO_ARRAY_PUSH(&copy->matrices, ((steno_cpu_panels){panels, size}));
}

/* ---- Writing --------------------------------------------------------------------------------------- */

/* Gives whether it did. What an interrupted writer left counts as a copy, and so goes in its turn. */
static bool delete_oldest_if_over(const char *folder, uint64_t most_bytes)
{
    steno_folder_listing names;
    if (steno_folder_list(&names, folder, NULL) != STENO_OK)
        return false;
    char *oldest = NULL;
    int64_t oldest_time = INT64_MAX;
    uint64_t bytes = 0;
    for (size_t i = 0; i < names.count; i++) {
        char *path = strstr(names.items[i], NAME_START) ? steno_path_join(folder, names.items[i]) : NULL;
        const steno_path_info info = path ? steno_path_inspect(path) : (steno_path_info){0};
        bytes += info.size;
        if (info.kind == STENO_PATH_FILE && info.modified < oldest_time) {
            free(oldest);
            oldest = path;
            oldest_time = info.modified;
        } else {
            free(path);
        }
    }
    const bool deletes = oldest && bytes > most_bytes && steno_path_remove(oldest, NULL) == STENO_OK;
    free(oldest);
    steno_folder_listing_free(&names);
    return deletes;
}

static void write_copy(void *context)
{
    const steno_cpu_copy *copy = context;
    steno_atomic_file out;
    if (steno_folder_create(copy->cache.folder, NULL) != STENO_OK)
        return;
    steno_path_remove(copy->path, NULL);
    while (delete_oldest_if_over(copy->cache.folder, copy->cache.most_bytes - copy->next))
        continue;
    if (steno_atomic_file_open(&out, copy->path, NULL) != STENO_OK)
        return;
    for (size_t i = 0; i < copy->matrices.count && !ferror(out.file); i++) {
        const steno_cpu_panels panels = copy->matrices.items[i];
        const label head = label_of(NULL, panels);
        fwrite(&head, sizeof head, 1, out.file);
        fwrite(panels.bytes, 1, panels.size, out.file);
    }
    steno_atomic_file_commit(&out, NULL);
}

void steno_cpu_save_copy(steno_backend *backend)
{
    steno_cpu_copy *copy = &((steno_cpu *)backend)->copy;
    if (copy->is_stale && copy->next >= copy->cache.least_bytes && copy->next <= copy->cache.most_bytes)
        steno_thread_start(&copy->writer, write_copy, copy, NULL);
}

void steno_cpu_copy_close(steno_cpu_copy *copy)
{
    steno_thread_join(&copy->writer);
    steno_mapping_close(&copy->file);
    free(copy->matrices.items);
}
