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

enum { MOST_COMPILERS = 8 };

typedef struct compilation {
    steno_vulkan_device *device;
    VkShaderModule module;
    steno_vulkan_pipeline pipeline;
    VkResult result;
    double seconds;
    steno_thread thread;
} compilation;

/* Kernels that are compiled side by side. They are of one shader, so that a crash can be laid at its door. */
typedef struct compilations {
    compilation of[MOST_COMPILERS];
    int count;
} compilations;

static void run_compiler(void *context)
{
    compilation *job = context;
    const steno_vulkan_kernel *kernel = &job->pipeline.kernel;
    const double start = steno_clock();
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
    job->seconds = steno_clock() - start;
}

/* Keeps the pipeline if there is one, and gives the first failure. */
static steno_status collect(steno_vulkan_device *device, compilation *job, steno_status status,
                            steno_error *error)
{
    steno_thread_join(&job->thread);
    if (job->result != VK_SUCCESS)
        return status == STENO_OK
                   ? steno_vulkan_check(device, job->result, "vkCreateComputePipelines", NULL, error)
                   : status;
    device->pipelines.compiled.items[device->pipelines.compiled.count++] = job->pipeline;
    steno_log(&device->logger, STENO_LOG_DEBUG, "compiled the kernel %s in %.0f ms",
              shaders[job->pipeline.kernel.shader].name, job->seconds * 1e3);
    return status;
}

/* Shader compilers recurse deeply, and the caller's stack may be small, so even one gets a thread of ours. */
static steno_status compile(steno_vulkan_device *device, uint32_t shader, compilations *jobs,
                            steno_error *error)
{
    if (!STENO_ARRAY_RESERVE(&device->pipelines.compiled, (size_t)jobs->count))
        return STENO_FAIL_MEMORY(error);
    const VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = *shaders[shader].size,
                                           .pCode = shaders[shader].code};
    VkShaderModule module;
    STENO_TRY(STENO_VULKAN_CREATE(device, error, vkCreateShaderModule, &info, &module));
    steno_status status = STENO_OK;
    for (compilation *job = jobs->of; job < jobs->of + jobs->count && status == STENO_OK; job++) {
        job->module = module;
        status = steno_thread_start(&job->thread, run_compiler, job, error);
    }
    for (int i = 0; i < jobs->count; i++)
        status = collect(device, &jobs->of[i], status, error);
    device->api.vkDestroyShaderModule(device->handle, module, NULL);
    return status;
}

static steno_status compile_watched(steno_vulkan_device *device, compilations *jobs, steno_error *error)
{
    const uint32_t shader = jobs->of[0].pipeline.kernel.shader;
    if (device->watcher)
        device->watcher(device->watcher_user, shaders[shader].name);
    const steno_status status = compile(device, shader, jobs, error);
    if (device->watcher)
        device->watcher(device->watcher_user, NULL);
    if (status != STENO_OK)
        steno_error_prefix(error, "cannot compile the kernel %s", shaders[shader].name);
    return status;
}

static bool is_same(const steno_vulkan_kernel *a, const steno_vulkan_kernel *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static VkPipeline find(const steno_vulkan_pipelines *pipelines, const steno_vulkan_kernel *kernel)
{
    for (size_t i = 0; i < pipelines->compiled.count; i++)
        if (is_same(&pipelines->compiled.items[i].kernel, kernel))
            return pipelines->compiled.items[i].handle;
    return VK_NULL_HANDLE;
}

/* The first of the kernels, which is missing, and up to `most` - 1 more like it. */
static compilations gather(steno_vulkan_device *device, const steno_vulkan_pipeline *wanted, size_t count,
                           int most)
{
    compilations jobs = {0};
    for (const steno_vulkan_pipeline *it = wanted; it < wanted + count && jobs.count < most; it++) {
        bool is_new = it->kernel.shader == wanted->kernel.shader && !find(&device->pipelines, &it->kernel);
        for (int i = 0; is_new && i < jobs.count; i++)
            is_new = !is_same(&jobs.of[i].pipeline.kernel, &it->kernel);
        if (is_new)
            jobs.of[jobs.count++] =
                (compilation){.device = device, .pipeline.kernel = it->kernel, .result = VK_NOT_READY};
    }
    return jobs;
}

steno_status steno_vulkan_pipelines_get(steno_vulkan_device *device, steno_vulkan_pipeline *wanted,
                                        size_t count, int threads, steno_error *error)
{
    steno_status status = STENO_OK;
    steno_mutex_lock(&device->pipeline_lock);
    for (size_t i = 0; i < count && status == STENO_OK; i++) {
        if (!find(&device->pipelines, &wanted[i].kernel)) {
            compilations jobs = gather(device, wanted + i, count - i, STENO_MIN(threads, MOST_COMPILERS));
            status = compile_watched(device, &jobs, error);
        }
        wanted[i].handle = find(&device->pipelines, &wanted[i].kernel);
    }
    steno_mutex_unlock(&device->pipeline_lock);
    return status;
}
