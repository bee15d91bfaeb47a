#include "base/error.h"
#include "base/memory.h"
#include "base/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static steno_path_info info_of(struct stat status)
{
#ifdef __APPLE__
    const struct timespec modified = status.st_mtimespec;
#else
    const struct timespec modified = status.st_mtim;
#endif
    return (steno_path_info){
        .kind = S_ISREG(status.st_mode)   ? STENO_PATH_FILE
                : S_ISDIR(status.st_mode) ? STENO_PATH_FOLDER
                                          : STENO_PATH_OTHER,
        .size = (uint64_t)status.st_size,
        .volume = (uint64_t)status.st_dev,
        .identity = (uint64_t)status.st_ino,
        .modified = (int64_t)modified.tv_sec * 1000000 + modified.tv_nsec / 1000,
    };
}

steno_path_info steno_path_inspect(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? info_of(status) : (steno_path_info){.kind = STENO_PATH_MISSING};
}

steno_path_info steno_system_inspect(FILE *file)
{
    struct stat status;
    return fstat(fileno(file), &status) == 0 ? info_of(status)
                                             : (steno_path_info){.kind = STENO_PATH_MISSING};
}

char *steno_path_absolute(const char *path)
{
    if (path[0] == '/')
        return steno_format("%s", path);
    char *folder = getcwd(NULL, 0);
    char *joined = folder ? steno_format("%s%s%s", folder, folder[1] ? "/" : "", path) : NULL;
    free(folder);
    return joined;
}

steno_status steno_file_open(FILE **file, const char *path, const char *mode, steno_error *error)
{
    char private_mode[8];
    snprintf(private_mode, sizeof private_mode, "%se", mode);
    *file = fopen(path, private_mode);
    return *file ? STENO_OK : steno_fail_on_path(error, mode[0] == 'r' ? "open" : "write", path);
}

FILE *steno_file_temporary(const char *folder)
{
    char *path = steno_path_join(folder && *folder ? folder : "/tmp", "steno-XXXXXX");
    const int descriptor = path ? mkostemp(path, O_CLOEXEC) : -1;
    FILE *file = descriptor >= 0 && unlink(path) == 0 ? fdopen(descriptor, "w+") : NULL;
    if (!file && descriptor >= 0)
        close(descriptor);
    free(path);
    return file;
}

bool steno_file_seek(FILE *file, int64_t offset, int origin)
{
    return fseeko(file, (off_t)offset, origin) == 0;
}

int64_t steno_file_tell(FILE *file)
{
    return (int64_t)ftello(file);
}

steno_status steno_file_rename(const char *from, const char *to, steno_error *error)
{
    return rename(from, to) == 0 ? STENO_OK : steno_fail_on_path(error, "write", to);
}

steno_status steno_path_remove(const char *path, steno_error *error)
{
    return remove(path) == 0 || errno == ENOENT ? STENO_OK : steno_fail_on_path(error, "remove", path);
}

bool steno_file_try_lock(FILE *file)
{
    return flock(fileno(file), LOCK_EX | LOCK_NB) == 0;
}

bool steno_system_empty(FILE *file)
{
    return ftruncate(fileno(file), 0) == 0;
}

bool steno_system_sync(FILE *file)
{
    return fsync(fileno(file)) == 0 || errno == EINVAL; /* pipes and terminals have no disk */
}

bool steno_system_create_folder(const char *path)
{
    return mkdir(path, 0777) == 0;
}

bool steno_system_list_folder(steno_folder_listing *listing, const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry;
    do {
        errno = 0;
        entry = readdir(folder);
    } while (entry && steno_folder_listing_add(listing, entry->d_name));
    const int cause = errno;
    closedir(folder);
    errno = cause;
    return cause == 0;
}

const uint8_t *steno_system_map(FILE *file, size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

void steno_mapping_close(steno_mapping *mapping)
{
    if (mapping->bytes)
        munmap((void *)mapping->bytes, mapping->size);
    *mapping = (steno_mapping){0};
}

void steno_mapping_evict(const steno_mapping *mapping, const void *bytes, size_t size)
{
    const size_t offset = (uintptr_t)bytes - (uintptr_t)mapping->bytes;
    if (offset >= mapping->size || size > mapping->size - offset)
        return;
    const size_t lead = offset % (size_t)sysconf(_SC_PAGESIZE);
    madvise((void *)(mapping->bytes + offset - lead), size + lead, MADV_DONTNEED);
}

unsigned long steno_system_process_id(void)
{
    return (unsigned long)getpid();
}
