#include "engine/gpu/marker.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define PREFIX "marker"

/* The whole file. All zeros is a marker that was taken back. It is not synced: what a process has written
 * outlives the process. */
typedef struct note {
    steno_gpu_subject subject;
    uint32_t tier;
    char activity[96];
    uint32_t checksum; /* of the rest */
} note;

static uint32_t checksum_of(const note *written)
{
    return steno_gpu_checksum(0, written, offsetof(note, checksum));
}

static bool write_note(FILE *file, const note *written)
{
    return steno_file_seek(file, 0, SEEK_SET) && fwrite(written, sizeof *written, 1, file) == 1 &&
           fflush(file) == 0;
}

/* Another process may have it open already, and get the lock next, so it is blanked first. */
static void take_back(FILE *file, const char *path)
{
    write_note(file, &(note){0});
    (void)steno_path_remove(path, NULL);
    fclose(file);
}

/* ---- Writing --------------------------------------------------------------------------------------- */

void steno_gpu_marker_leave(steno_gpu_marker *marker)
{
    if (marker->file)
        take_back(marker->file, marker->path);
    free(marker->path);
    marker->file = NULL;
    marker->path = NULL;
}

/* Nobody else tries the lock while the file is empty. */
static bool place(steno_gpu_marker *marker, const note *written)
{
    if (!marker->file) {
        char *stem = marker->folder ? steno_path_join(marker->folder, PREFIX) : NULL;
        marker->path = stem ? steno_path_private(stem, marker) : NULL;
        free(stem);
        if (!marker->path || steno_file_open(&marker->file, marker->path, "wb", NULL) != STENO_OK ||
            !steno_file_try_lock(marker->file)) {
            steno_gpu_marker_leave(marker);
            return false;
        }
    }
    return write_note(marker->file, written);
}

bool steno_gpu_marker_init(steno_gpu_marker *marker, const char *folder)
{
    *marker = (steno_gpu_marker){.folder = folder};
    const bool works = folder && steno_folder_create(folder, NULL) == STENO_OK && place(marker, &(note){0});
    steno_gpu_marker_leave(marker);
    marker->folder = works ? folder : NULL;
    return works;
}

void steno_gpu_marker_watch(void *user, const char *kernel)
{
    steno_gpu_marker *marker = user;
    if (!kernel && !marker->activity) {
        steno_gpu_marker_leave(marker);
        return;
    }
    note written = {.subject = *marker->subject, .tier = marker->tier};
    if (kernel)
        snprintf(written.activity, sizeof written.activity, "compiling the kernel %s for", kernel);
    else
        snprintf(written.activity, sizeof written.activity, "%s", marker->activity);
    written.checksum = checksum_of(&written);
    place(marker, &written);
}

void steno_gpu_marker_enter(steno_gpu_marker *marker, const steno_gpu_subject *subject,
                            steno_vulkan_tier tier, const char *activity)
{
    marker->subject = subject;
    marker->tier = tier;
    marker->activity = activity;
    steno_gpu_marker_watch(marker, NULL);
}

/* ---- Finding --------------------------------------------------------------------------------------- */

static void blame_noted(note *found, const char *folder)
{
    steno_gpu_subject *subject = &found->subject;
    if (found->checksum != checksum_of(found) || found->tier >= STENO_GPU_TIERS)
        return;
    subject->name[sizeof subject->name - 1] = '\0';
    if (!*subject->name || strpbrk(subject->name, "./\\:"))
        return;
    steno_gpu_verdict verdict = {0};
    char reason[sizeof verdict.reason];
    snprintf(reason, sizeof reason, "a process died or hung while %.*s %.*s", (int)sizeof found->activity,
             found->activity, (int)sizeof subject->label, subject->label);
    steno_gpu_record_fault(&verdict, folder, subject, (steno_vulkan_tier)found->tier, reason);
}

static void collect(const char *folder, const char *path, bool blame)
{
    FILE *file;
    const steno_path_info info = steno_path_inspect(path);
    if (info.kind != STENO_PATH_FILE || info.size == 0 ||
        steno_file_open(&file, path, "r+b", NULL) != STENO_OK)
        return;
    note found;
    if (steno_file_try_lock(file) && fread(&found, sizeof found, 1, file) == 1 && found.checksum != 0) {
        if (blame)
            blame_noted(&found, folder);
        take_back(file, path);
    } else {
        fclose(file);
    }
}

void steno_gpu_markers_collect(const char *folder, bool blame)
{
    steno_folder_listing listing;
    if (!folder || steno_folder_list(&listing, folder, NULL) != STENO_OK)
        return;
    for (size_t i = 0; i < listing.count; i++) {
        if (strncmp(listing.items[i], PREFIX ".", strlen(PREFIX ".")) != 0)
            continue;
        char *path = steno_path_join(folder, listing.items[i]);
        if (path)
            collect(folder, path, blame);
        free(path);
    }
    steno_folder_listing_free(&listing);
}
