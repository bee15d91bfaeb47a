#include "compute/vulkan/pipelines.h"

#include "compute/vulkan/device.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define DECLARE(id, name)                                                                                    \
    extern const uint32_t steno_spirv_##name[];                                                              \
    extern const size_t steno_spirv_##name##_size;
STENO_VULKAN_SHADERS_LIST(DECLARE)

static const struct {
    const char *name;
    const uint32_t *code;
    const size_t *size;
} shaders[] = {
#define DESCRIBE(id, name) {#name, steno_spirv_##name, &steno_spirv_##name##_size},
    STENO_VULKAN_SHADERS_LIST(DESCRIBE)};

_Static_assert(sizeof(steno_vulkan_parameters) <= 128, "Vulkan guarantees no more push constants");
_Static_assert(BIND_COUNTS == STENO_VULKAN_STORAGE_BINDINGS,
               "the uniform buffer follows the storage buffers");

uint32_t steno_vulkan_shaders_checksum(void)
{
    uLong checksum = 0;
    for (size_t i = 0; i < STENO_COUNT(shaders); i++)
        checksum = crc32_z(checksum, (const Bytef *)shaders[i].code, *shaders[i].size);
    return (uint32_t)checksum;
}

steno_status steno_vulkan_pipelines_open(steno_vulkan_device *device, steno_error *error)
{
    steno_vulkan_pipelines *pipelines = &device->pipelines;
    VkDescriptorSetLayoutBinding bindings[BIND_COUNTS + 1];
    for (uint32_t i = 0; i < STENO_COUNT(bindings); i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){.binding = i,
                                                     .descriptorType = steno_vulkan_binding_type(i),
                                                     .descriptorCount = 1,
                                                     .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
    const VkDescriptorSetLayoutCreateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = STENO_COUNT(bindings),
                                                 .pBindings = bindings};
    STENO_TRY(STENO_VULKAN_CREATE(device, error, vkCreateDescriptorSetLayout, &set, &pipelines->set_layout));

    const VkPushConstantRange parameters = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(steno_vulkan_parameters)};
    const VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                               .setLayoutCount = 1,
                                               .pSetLayouts = &pipelines->set_layout,
                                               .pushConstantRangeCount = 1,
                                               .pPushConstantRanges = &parameters};
    return STENO_VULKAN_CREATE(device, error, vkCreatePipelineLayout, &layout, &pipelines->layout);
}

void steno_vulkan_pipelines_close(steno_vulkan_device *device)
{
    steno_vulkan_pipelines *pipelines = &device->pipelines;
    for (size_t i = 0; i < pipelines->compiled.count; i++)
        device->api.vkDestroyPipeline(device->handle, pipelines->compiled.items[i].handle, NULL);
    device->api.vkDestroyPipelineLayout(device->handle, pipelines->layout, NULL);
    device->api.vkDestroyDescriptorSetLayout(device->handle, pipelines->set_layout, NULL);
}

steno_status steno_vulkan_descriptor_pool_create(steno_vulkan_device *device, uint32_t sets,
                                                 VkDescriptorPool *pool, steno_error *error)
{
    const VkDescriptorPoolSize sizes[] = {
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, sets * STENO_VULKAN_STORAGE_BINDINGS},
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, sets}};
    const VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = sets,
                                             .poolSizeCount = STENO_COUNT(sizes),
                                             .pPoolSizes = sizes};
    return STENO_VULKAN_CREATE(device, error, vkCreateDescriptorPool, &info, pool);
}

steno_status steno_vulkan_descriptor_set_create(steno_vulkan_device *device, VkDescriptorPool pool,
                                                VkDescriptorSet *set, steno_error *error)
{
    const VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                              .descriptorPool = pool,
                                              .descriptorSetCount = 1,
                                              .pSetLayouts = &device->pipelines.set_layout};
    return STENO_VULKAN_CALL(device, error, vkAllocateDescriptorSets, device->handle, &info, set);
}

/* ---- The driver's cache ---------------------------------------------------------------------------- */

void steno_vulkan_cache_begin(steno_vulkan_device *device, const void *bytes, size_t size)
{
    const VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                            .initialDataSize = size,
                                            .pInitialData = bytes};
    steno_mutex_lock(&device->pipeline_lock);
    (void)STENO_VULKAN_CREATE(device, NULL, vkCreatePipelineCache, &info, &device->cache);
    steno_mutex_unlock(&device->pipeline_lock);
}

void *steno_vulkan_cache_end(steno_vulkan_device *device, size_t *size)
{
    const steno_vulkan_api *api = &device->api;
    void *bytes = NULL;
    steno_mutex_lock(&device->pipeline_lock);
    if (device->cache && api->vkGetPipelineCacheData(device->handle, device->cache, size, NULL) == VK_SUCCESS)
        bytes = calloc(*size + 1, 1);
    if (bytes && api->vkGetPipelineCacheData(device->handle, device->cache, size, bytes) != VK_SUCCESS) {
        free(bytes);
        bytes = NULL;
    }
    api->vkDestroyPipelineCache(device->handle, device->cache, NULL);
    device->cache = VK_NULL_HANDLE;
    steno_mutex_unlock(&device->pipeline_lock);
    return bytes;
}

/* ---- Compiling ------------------------------------------------------------------------------------- */

typedef struct compilation {
    steno_vulkan_device *device;
    VkShaderModule module;
    steno_vulkan_pipeline pipeline;
    VkResult result;
} compilation;

static void run_compiler(void *context)
{
    compilation *job = context;
    const steno_vulkan_kernel *kernel = &job->pipeline.kernel;
    VkSpecializationMapEntry entries[offsetof(steno_vulkan_kernel, shader) / sizeof(uint32_t)];
    for (uint32_t i = 0; i < STENO_COUNT(entries); i++)
        entries[i] = (VkSpecializationMapEntry){i, i * (uint32_t)sizeof(uint32_t), sizeof(uint32_t)};
    const VkSpecializationInfo constants = {STENO_COUNT(entries), entries, sizeof *kernel, kernel};
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = kernel->lanes};
    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .pNext = kernel->lanes ? &subgroups : NULL,
                  .flags = kernel->lanes ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = job->module,
                  .pName = "main",
                  .pSpecializationInfo = &constants},
        .layout = job->device->pipelines.layout};
    job->result = job->device->api.vkCreateComputePipelines(job->device->handle, job->device->cache, 1, &info,
                                                            NULL, &job->pipeline.handle);
}

/* Shader compilers recurse deeply, and the caller's stack may be small, so they get a thread of ours. */
static steno_status compile(steno_vulkan_device *device, const steno_vulkan_kernel *kernel,
                            steno_error *error)
{
    if (!STENO_ARRAY_RESERVE(&device->pipelines.compiled, 1))
        return STENO_FAIL_MEMORY(error);
    compilation job = {.device = device, .pipeline.kernel = *kernel};
    const VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = *shaders[kernel->shader].size,
                                             .pCode = shaders[kernel->shader].code};
    STENO_TRY(STENO_VULKAN_CREATE(device, error, vkCreateShaderModule, &module, &job.module));
    const double start = steno_clock();
    steno_thread thread = {0};
    const steno_status started = steno_thread_start(&thread, run_compiler, &job, error);
    steno_thread_join(&thread);
    device->api.vkDestroyShaderModule(device->handle, job.module, NULL);
    STENO_TRY(started);
    STENO_TRY(steno_vulkan_check(device, job.result, "vkCreateComputePipelines", NULL, error));
    device->pipelines.compiled.items[device->pipelines.compiled.count++] = job.pipeline;
    steno_log(&device->logger, STENO_LOG_DEBUG, "compiled the kernel %s in %.0f ms",
              shaders[kernel->shader].name, (steno_clock() - start) * 1e3);
    return STENO_OK;
}

static steno_status compile_watched(steno_vulkan_device *device, const steno_vulkan_kernel *kernel,
                                    steno_error *error)
{
    if (!device->watcher)
        return compile(device, kernel, error);
    device->watcher(device->watcher_user, shaders[kernel->shader].name);
    const steno_status status = compile(device, kernel, error);
    device->watcher(device->watcher_user, NULL);
    return status;
}

steno_status steno_vulkan_pipeline_get(steno_vulkan_device *device, const steno_vulkan_kernel *kernel,
                                       VkPipeline *pipeline, steno_error *error)
{
    const steno_vulkan_pipelines *pipelines = &device->pipelines;
    steno_mutex_lock(&device->pipeline_lock);
    size_t at = 0;
    while (at < pipelines->compiled.count &&
           memcmp(&pipelines->compiled.items[at].kernel, kernel, sizeof *kernel) != 0)
        at++;
    const steno_status status =
        at < pipelines->compiled.count ? STENO_OK : compile_watched(device, kernel, error);
    if (status == STENO_OK)
        *pipeline = pipelines->compiled.items[at].handle;
    else
        steno_error_prefix(error, "cannot compile the kernel %s", shaders[kernel->shader].name);
    steno_mutex_unlock(&device->pipeline_lock);
    return status;
}
