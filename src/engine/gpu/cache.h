/* The cache folder. Each file is about one *subject*, a device or the drivers as a whole, and counts only
 * under the key it was written with:
 *
 *     drivers.cooperative, drivers.plain   whether listing the devices is safe
 *     DEVICE.cooperative, DEVICE.plain     verdicts
 *     DEVICE.kernels                       the driver's pipeline cache
 *     DEVICE.models                        loads that another process has survived
 *     marker.*                             see marker.h
 *
 * A file is replaced in one step and carries a checksum, so processes need no lock: the last writer wins,
 * and what the other had learnt is learnt again. Nothing here fails, since nothing depends on it. */
#ifndef STENO_ENGINE_GPU_CACHE_H
#define STENO_ENGINE_GPU_CACHE_H

#include "base/file.h"
#include "compute/vulkan/capabilities.h"

enum { STENO_GPU_UUID_DIGITS = 2 * VK_UUID_SIZE };

typedef struct steno_gpu_subject {
    char name[48];   /* of its files. A device's is its UUID, then what tells two drivers of it apart */
    char label[200]; /* for sentences */
    uint32_t key;    /* changes with the driver's version and with steno's build */
} steno_gpu_subject;

uint32_t steno_gpu_checksum(uint32_t so_far, const void *bytes, size_t size);

steno_gpu_subject steno_gpu_subject_of_drivers(void);
steno_gpu_subject steno_gpu_subject_of_device(const steno_gpu_subject *drivers,
                                              const steno_vulkan_capabilities *device);

/* `folder` may be NULL, and then holds nothing. Gives bytes for `free`; NULL if the file is missing, damaged
 * or another key's. */
void *steno_gpu_cache_read(const char *folder, const steno_gpu_subject *subject, const char *kind,
                           size_t *size);
void steno_gpu_cache_write(const char *folder, const steno_gpu_subject *subject, const char *kind,
                           const void *bytes, size_t size);
void steno_gpu_cache_remove(const char *folder, const steno_gpu_subject *subject, const char *kind);

#define STENO_GPU_KERNELS "kernels"
#define STENO_GPU_MODELS "models"

#endif
