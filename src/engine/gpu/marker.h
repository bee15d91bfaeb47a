/* A file that exists only while a driver is doing something that drivers die of.
 *
 * Its writer holds a lock on it, which the system drops when the process ends. So whoever can take the lock
 * knows that the writer is dead, whatever became of its process id, and lowers the tier. */
#ifndef STENO_ENGINE_GPU_MARKER_H
#define STENO_ENGINE_GPU_MARKER_H

#include "engine/gpu/verdict.h"

typedef struct steno_gpu_marker {
    const char *folder; /* NULL: nothing is marked */
    const steno_gpu_subject *subject;
    steno_vulkan_tier tier;
    const char *activity;
    char *path;
    FILE *file;
} steno_gpu_marker;

/* Makes the folder, and gives whether markers can be written in it. */
bool steno_gpu_marker_init(steno_gpu_marker *marker, const char *folder);

/* Until `leave`, a death is the subject's fault. `activity` is such as "testing"; with NULL, only a death
 * in the compiler is. */
void steno_gpu_marker_enter(steno_gpu_marker *marker, const steno_gpu_subject *subject,
                            steno_vulkan_tier tier, const char *activity);
void steno_gpu_marker_leave(steno_gpu_marker *marker);
/* A `steno_vulkan_watcher` whose `user` is a marker. */
void steno_gpu_marker_watch(void *user, const char *kernel);

/* Removes the markers of dead processes, and if asked to, blames what they name. */
void steno_gpu_markers_collect(const char *folder, bool blame);

#endif
