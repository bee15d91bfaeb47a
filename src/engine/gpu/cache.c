#include "engine/gpu/cache.h"

#include "compute/vulkan/device.h"
#include "engine/gpu/verdict.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { LARGEST_FILE = 256 << 20 };

typedef struct file_header {
    char magic[8];
    uint32_t key, checksum; /* of the bytes after it */
} file_header;

uint32_t steno_gpu_checksum(uint32_t so_far, const void *bytes, size_t size)
{
    return (uint32_t)crc32_z(so_far, bytes, size);
}

static uint32_t add_text(uint32_t checksum, const char *text)
{
    return steno_gpu_checksum(checksum, text, strlen(text) + 1);
}

steno_gpu_subject steno_gpu_subject_of_drivers(void)
{
    const uint32_t layout[] = {sizeof(void *), sizeof(steno_gpu_verdict), steno_vulkan_shaders_checksum()};
    return (steno_gpu_subject){"drivers", "the Vulkan drivers",
                               add_text(steno_gpu_checksum(0, layout, sizeof layout), steno_version())};
}

steno_gpu_subject steno_gpu_subject_of_device(const steno_gpu_subject *drivers,
                                              const steno_vulkan_capabilities *device)
{
    steno_gpu_subject subject = {.key = add_text(drivers->key, device->driver)};
    subject.key = steno_gpu_checksum(subject.key, &device->driver_version, sizeof device->driver_version);
    subject.key = steno_gpu_checksum(subject.key, device->driver_uuid, VK_UUID_SIZE);
    subject.key = steno_gpu_checksum(subject.key, device->pipeline_cache_uuid, VK_UUID_SIZE);
    for (size_t i = 0; i < VK_UUID_SIZE; i++)
        snprintf(subject.name + 2 * i, 3, "%02x", device->uuid[i]);
    snprintf(subject.name + STENO_GPU_UUID_DIGITS, sizeof subject.name - STENO_GPU_UUID_DIGITS, "%08x",
             (unsigned)add_text((uint32_t)device->driver_id, device->name));
    snprintf(subject.label, sizeof subject.label, "%.90s, driver %.100s", device->name, device->driver);
    return subject;
}

static char *path_of(const char *folder, const steno_gpu_subject *subject, const char *kind)
{
    return folder ? steno_format("%s/%s.%s", folder, subject->name, kind) : NULL;
}

static file_header header_of(const steno_gpu_subject *subject, const void *bytes, size_t size)
{
    return (file_header){"stenogp", subject->key, steno_gpu_checksum(0, bytes, size)};
}

/* Read rather than mapped: a file that something cuts short under a mapping ends the process. */
static void *read_checked(FILE *file, const steno_gpu_subject *subject, size_t *size)
{
    file_header found;
    const int64_t length = steno_file_seek(file, 0, SEEK_END) ? steno_file_tell(file) : 0;
    if (length > LARGEST_FILE || length <= (int64_t)sizeof found || !steno_file_seek(file, 0, SEEK_SET) ||
        fread(&found, sizeof found, 1, file) != 1)
        return NULL;
    const size_t count = (size_t)length - sizeof found;
    void *bytes = malloc(count);
    if (bytes && fread(bytes, count, 1, file) == 1) {
        const file_header expected = header_of(subject, bytes, count);
        if (memcmp(&found, &expected, sizeof found) == 0) {
            *size = count;
            return bytes;
        }
    }
    free(bytes);
    return NULL;
}

void *steno_gpu_cache_read(const char *folder, const steno_gpu_subject *subject, const char *kind,
                           size_t *size)
{
    char *path = path_of(folder, subject, kind);
    void *bytes = NULL;
    FILE *file;
    *size = 0;
    if (path && steno_path_inspect(path).kind == STENO_PATH_FILE &&
        steno_file_open(&file, path, "rb", NULL) == STENO_OK) {
        bytes = read_checked(file, subject, size);
        fclose(file);
    }
    free(path);
    return bytes;
}

void steno_gpu_cache_write(const char *folder, const steno_gpu_subject *subject, const char *kind,
                           const void *bytes, size_t size)
{
    char *path = path_of(folder, subject, kind);
    steno_atomic_file atomic;
    if (path && steno_atomic_file_open(&atomic, path, NULL) == STENO_OK) {
        const file_header header = header_of(subject, bytes, size);
        fwrite(&header, sizeof header, 1, atomic.file);
        fwrite(bytes, size, 1, atomic.file);
        (void)steno_atomic_file_commit(&atomic, NULL);
    }
    free(path);
}

void steno_gpu_cache_remove(const char *folder, const steno_gpu_subject *subject, const char *kind)
{
    char *path = path_of(folder, subject, kind);
    if (path)
        (void)steno_path_remove(path, NULL);
    free(path);
}
