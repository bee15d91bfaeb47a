/* How a device is to be used: every decision that depends on it, made in one pure function. */
#ifndef STENO_COMPUTE_VULKAN_DEVICE_PLAN_H
#define STENO_COMPUTE_VULKAN_DEVICE_PLAN_H

#include "compute/vulkan/capabilities.h"
#include "compute/vulkan/vulkan.h"

enum { STENO_VULKAN_STORAGE_BINDINGS = 12, STENO_VULKAN_PRODUCT_BLOCKS = 4 };

/* What one workgroup of a cooperative kernel takes on. In attention, columns are keys. */
typedef struct steno_vulkan_block {
    uint32_t rows, columns;
    uint32_t step;               /* inputs staged at a time */
    uint32_t down, across, deep; /* subgroups that split the rows, the columns and the step */
    uint32_t prefetch;           /* steps on their way from memory */
} steno_vulkan_block;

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
    steno_vulkan_block products[STENO_VULKAN_PRODUCT_BLOCKS]; /* by rising rows */
    steno_vulkan_block attention;                             /* no rows: the plain kernel does it */

    steno_vulkan_memory_types device_memory, host_memory;
    uint64_t memory_budget, max_buffer_bytes, alignment;

    uint32_t workgroups; /* about as many as keep the device busy */
    int batch_rows;
    double assumed_speed; /* operations a second until it is measured; on the low side */
    double timeout;       /* seconds after which a submission is given up */
} steno_vulkan_plan;

steno_vulkan_plan steno_vulkan_plan_device(const steno_vulkan_capabilities *capabilities,
                                           steno_vulkan_tier highest_tier);

#endif
