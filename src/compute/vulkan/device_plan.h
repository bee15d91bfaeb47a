/* How a device is to be used: every decision that depends on it, made in one pure function. */
#ifndef STENO_COMPUTE_VULKAN_DEVICE_PLAN_H
#define STENO_COMPUTE_VULKAN_DEVICE_PLAN_H

#include "compute/vulkan/capabilities.h"
#include "compute/vulkan/vulkan.h"

enum { STENO_VULKAN_STORAGE_BINDINGS = 12, STENO_VULKAN_PRODUCT_CHOICES = 12 };

/* What one workgroup of a cooperative kernel takes on. In attention, columns are keys. */
typedef struct steno_vulkan_block {
    uint32_t rows, columns;
    uint32_t step;               /* inputs staged at a time; 0 for the narrow product, which stages none */
    uint32_t down, across, deep; /* subgroups that split the rows, the columns and the inputs */
    uint32_t batch;              /* in a narrow kernel: slabs, or words of keys, fetched at once */
    uint32_t banks;              /* of shared memory; a second saves a barrier in each step */
} steno_vulkan_block;

/* A product runs in waves that fill the device, and takes the block whose waves cost least in all. A large
 * block reads less memory for its work, but only pays if it is mostly filled and so are its waves. */
typedef struct steno_vulkan_choice {
    steno_vulkan_block block;
    uint32_t resident; /* workgroups that a core runs at once */
    float cost;        /* of a wave over 1,024 inputs, where a dispatch that does next to nothing costs 3 */
} steno_vulkan_choice;

/* Those past the last have no rows. */
typedef struct steno_vulkan_choices {
    steno_vulkan_choice of[STENO_VULKAN_PRODUCT_CHOICES];
    /* As timed on this device; 0 for a block that was not. These overrule the costs among those that were. */
    float wave_seconds[STENO_VULKAN_PRODUCT_CHOICES];
} steno_vulkan_choices;

/* Indices of memory types, best first. */
typedef struct steno_vulkan_memory_types {
    uint8_t types[VK_MAX_MEMORY_TYPES];
    int count;
} steno_vulkan_memory_types;

typedef struct steno_vulkan_plan {
    const char *obstacle; /* why the device cannot be used at all, or NULL */
    int rank;             /* the highest is the best device; 0 is used only when named */
    bool software;
    steno_vulkan_tier tier;

    /* Of the cooperative tier. */
    steno_vulkan_tile tile;
    uint32_t lanes;
    /* A subgroup's lanes cannot drift apart, and must not be made to wait for each other: lavapipe counts a
     * subgroup's barrier as the workgroup's, and falls out of step when only some subgroups pass one. */
    bool lockstep;
    bool asks_for_fragments; /* see fragments.h */
    bool reduces;            /* attention uses NVIDIA's reductions */
    /* `deep` and `batch` are for the narrow kernel; without rows, that stands in for the wide one. */
    steno_vulkan_block attention;

    steno_vulkan_choices products[STENO_VULKAN_COOPERATIVE + 1]; /* for each tier */
    uint32_t norm_threads; /* the most for a row; up to there each takes one octet */

    steno_vulkan_memory_types device_memory, host_memory;
    uint64_t memory_budget, max_buffer_bytes, alignment;

    uint32_t cores; /* a guess by its type, unless it tells */
    int batch_rows;
    double assumed_speed; /* operations a second until it is measured; on the low side */
    double timeout;       /* seconds after which a submission is given up */
} steno_vulkan_plan;

steno_vulkan_plan steno_vulkan_plan_device(const steno_vulkan_capabilities *capabilities,
                                           steno_vulkan_tier highest_tier);

#endif
