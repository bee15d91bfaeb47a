/* A device's pipelines. Each is compiled when a plan first needs it, and then serves all plans and back ends.
 */
#ifndef STENO_COMPUTE_VULKAN_PIPELINES_H
#define STENO_COMPUTE_VULKAN_PIPELINES_H

#include "base/memory.h"
#include "compute/vulkan/device_plan.h"
#include "compute/vulkan/shaders/interface.h"

/* Each is shaders/<name>.comp. */
#define STENO_VULKAN_SHADERS_LIST(X)                                                                         \
    X(ATTENTION_COOPERATIVE, attention_cooperative)                                                          \
    X(ATTENTION_FEW, attention_few)                                                                          \
    X(ATTENTION_MERGE, attention_merge)                                                                      \
    X(ATTENTION_NARROW_COOPERATIVE, attention_narrow_cooperative)                                            \
    X(ATTENTION_PLAIN, attention_plain)                                                                      \
    X(ATTENTION_REDUCING_COOPERATIVE, attention_reducing_cooperative)                                        \
    X(ATTENTION_SINGLE, attention_single)                                                                    \
    X(CONVOLVE, convolve)                                                                                    \
    X(FETCH, fetch)                                                                                          \
    X(FRAGMENTS_COOPERATIVE, fragments_cooperative)                                                          \
    X(LANES, lanes)                                                                                          \
    X(NORM, norm)                                                                                            \
    X(PRODUCT_COOPERATIVE, product_cooperative)                                                              \
    X(PRODUCT_FEW, product_few)                                                                              \
    X(PRODUCT_NARROW_COOPERATIVE, product_narrow_cooperative)                                                \
    X(PRODUCT_PLAIN, product_plain)                                                                          \
    X(SCORES, scores)                                                                                        \
    X(SELECT_MERGE, select_merge)                                                                            \
    X(SELECT_SCAN, select_scan)                                                                              \
    X(STORE, store)                                                                                          \
    X(SUBSAMPLE, subsample)

enum steno_vulkan_shader {
#define STENO_VULKAN_SHADER(id, name) STENO_SHADER_##id,
    STENO_VULKAN_SHADERS_LIST(STENO_VULKAN_SHADER)
#undef STENO_VULKAN_SHADER
};

/* A shader's specialisation constants, in the order of shaders/common.glsl, up to `shader`. Words only. */
typedef struct steno_vulkan_kernel {
    uint32_t threads;
    uint32_t tile_rows, tile_columns, tile_depth;
    steno_vulkan_block block;
    uint32_t format; /* of the weights, or of the keys and values */
    uint32_t head_size;
    VkBool32 norms, relative;
    uint32_t splits;
    VkBool32 lockstep;
    VkBool32 direct; /* see fragments.h, as for the next two */
    uint32_t holders, lane_outputs;
    uint32_t activation, target_flags, residual_flags, cache_flags;
    VkBool32 ragged_outputs, ragged_inputs;
    uint32_t shader;
    uint32_t lanes; /* of a subgroup; 0 if it uses none */
} steno_vulkan_kernel;

typedef union steno_vulkan_parameters {
    shader_rows rows;
    shader_depthwise depthwise;
    shader_heads heads;
    shader_select select;
    uint32_t words; /* to fetch */
} steno_vulkan_parameters;

typedef struct steno_vulkan_pipeline {
    steno_vulkan_kernel kernel;
    VkPipeline handle;
} steno_vulkan_pipeline;

/* All kernels have one layout. */
typedef struct steno_vulkan_pipelines {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    STENO_ARRAY(steno_vulkan_pipeline) compiled;
} steno_vulkan_pipelines;

static inline VkDescriptorType steno_vulkan_binding_type(uint32_t binding)
{
    return binding == BIND_COUNTS ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

steno_status steno_vulkan_pipelines_open(steno_vulkan_device *device, steno_error *error);
void steno_vulkan_pipelines_close(steno_vulkan_device *device);
/* A pool with room for `sets` descriptor sets of that layout, and one set from it. */
steno_status steno_vulkan_descriptor_pool_create(steno_vulkan_device *device, uint32_t sets,
                                                 VkDescriptorPool *pool, steno_error *error);
steno_status steno_vulkan_descriptor_set_create(steno_vulkan_device *device, VkDescriptorPool pool,
                                                VkDescriptorSet *set, steno_error *error);

/* Gives each its handle, and compiles those that are new, up to `threads` at once. Any thread may call it. */
steno_status steno_vulkan_pipelines_get(steno_vulkan_device *device, steno_vulkan_pipeline *wanted,
                                        size_t count, int threads, steno_error *error);

#endif
