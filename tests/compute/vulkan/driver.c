#include "compute/vulkan/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

driver_state driver;

static const char *const layer = "VK_LAYER_KHRONOS_validation";
static steno_vulkan_api real;
static PFN_vkGetInstanceProcAddr real_entry;
static steno_vulkan_instance *last_instance; /* that `driver_try_open` made */
static VkDebugUtilsMessengerEXT messenger;   /* of the one instance that a test has at a time */

/* ---- Failing calls --------------------------------------------------------------------------------- */

static bool fails(const char *name)
{
    const int call = ++driver.calls;
    if (call <= DRIVER_MAX_NAMES)
        driver.names[call - 1] = name;
    driver.creations +=
        strcmp(name, "vkCreateComputePipelines") == 0 || strcmp(name, "vkAllocateMemory") == 0;
    driver.submissions += strcmp(name, "vkQueueSubmit") == 0;
    if (call != driver.failing_call && !(driver.failing_name && strcmp(name, driver.failing_name) == 0))
        return false;
    driver.failed = name;
    return true;
}

static const VkPipelineCacheCreateInfo *note_cache(const VkPipelineCacheCreateInfo *info)
{
    driver.cache_bytes = info->initialDataSize;
    return info;
}

#define CREATION(X, object)                                                                                  \
    X(vkCreate##object, (VkDevice a, const Vk##object##CreateInfo *b, allocator c, Vk##object *d),           \
      (a, b, c, d))

typedef const VkAllocationCallbacks *allocator;

/* clang-format off */
#define FALLIBLE_CALLS(X) \
    CREATION(X, Fence) \
    CREATION(X, Buffer) \
    CREATION(X, DescriptorSetLayout) \
    CREATION(X, PipelineLayout) \
    CREATION(X, ShaderModule) \
    CREATION(X, DescriptorPool) \
    CREATION(X, CommandPool) \
    CREATION(X, QueryPool) \
    X(vkCreatePipelineCache, (VkDevice a, const VkPipelineCacheCreateInfo *b, allocator c, VkPipelineCache *d), \
      (a, note_cache(b), c, d)) \
    X(vkGetPipelineCacheData, (VkDevice a, VkPipelineCache b, size_t *c, void *d), (a, b, c, d)) \
    X(vkEnumeratePhysicalDevices, (VkInstance a, uint32_t *b, VkPhysicalDevice *c), (a, b, c)) \
    X(vkCreateDevice, (VkPhysicalDevice a, const VkDeviceCreateInfo *b, allocator c, VkDevice *d), (a, b, c, d)) \
    X(vkAllocateMemory, (VkDevice a, const VkMemoryAllocateInfo *b, allocator c, VkDeviceMemory *d), (a, b, c, d)) \
    X(vkBindBufferMemory, (VkDevice a, VkBuffer b, VkDeviceMemory c, VkDeviceSize d), (a, b, c, d)) \
    X(vkMapMemory, (VkDevice a, VkDeviceMemory b, VkDeviceSize c, VkDeviceSize d, VkFlags e, void **f), \
      (a, b, c, d, e, f)) \
    X(vkCreateComputePipelines, (VkDevice a, VkPipelineCache b, uint32_t c, const VkComputePipelineCreateInfo *d, \
      allocator e, VkPipeline *f), (a, b, c, d, e, f)) \
    X(vkAllocateDescriptorSets, (VkDevice a, const VkDescriptorSetAllocateInfo *b, VkDescriptorSet *c), (a, b, c)) \
    X(vkAllocateCommandBuffers, (VkDevice a, const VkCommandBufferAllocateInfo *b, VkCommandBuffer *c), (a, b, c)) \
    X(vkBeginCommandBuffer, (VkCommandBuffer a, const VkCommandBufferBeginInfo *b), (a, b)) \
    X(vkEndCommandBuffer, (VkCommandBuffer a), (a)) \
    X(vkResetFences, (VkDevice a, uint32_t b, const VkFence *c), (a, b, c)) \
    X(vkQueueSubmit, (VkQueue a, uint32_t b, const VkSubmitInfo *c, VkFence d), (a, b, c, d)) \
    X(vkWaitForFences, (VkDevice a, uint32_t b, const VkFence *c, VkBool32 d, uint64_t e), (a, b, c, d, e))
/* clang-format on */

#define DEFINE(call, parameters, arguments)                                                                  \
    static VKAPI_ATTR VkResult VKAPI_CALL wrapped_##call parameters                                          \
    {                                                                                                        \
        return fails(#call) ? driver.failure : real.call arguments;                                          \
    }
FALLIBLE_CALLS(DEFINE)

static PFN_vkVoidFunction wrap(const char *name, PFN_vkVoidFunction found)
{
#define WRAP(call, parameters, arguments)                                                                    \
    if (strcmp(name, #call) == 0) {                                                                          \
        real.call = (PFN_##call)found;                                                                       \
        return (PFN_vkVoidFunction)wrapped_##call;                                                           \
    }
    FALLIBLE_CALLS(WRAP)
    return found;
}

/* ---- Validation ------------------------------------------------------------------------------------ */

static VKAPI_ATTR VkBool32 VKAPI_CALL complain(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                               VkDebugUtilsMessageTypeFlagsEXT type,
                                               const VkDebugUtilsMessengerCallbackDataEXT *message,
                                               void *user)
{
    (void)severity, (void)type, (void)user;
    if (++driver.complaints <= 10)
        fprintf(stderr, "%s\n", message->pMessage);
    return VK_FALSE;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *asked, allocator callbacks,
                                                      VkInstance *instance)
{
    const PFN_vkCreateInstance create = (PFN_vkCreateInstance)real_entry(NULL, "vkCreateInstance");
    messenger = VK_NULL_HANDLE;
    if (fails("vkCreateInstance"))
        return driver.failure;
    if (getenv("STENO_TEST_VULKAN_UNVALIDATED"))
        return create(asked, callbacks, instance);

    /* Without it, newer layers miss an absent barrier between two dispatches. */
    setenv("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1", 1);
    const VkValidationFeatureEnableEXT barriers = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT features = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                              .enabledValidationFeatureCount = 1,
                                              .pEnabledValidationFeatures = &barriers};
    const char *const extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                      VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    const VkInstanceCreateInfo info = {asked->sType, &features, asked->flags, asked->pApplicationInfo, 1,
                                       &layer,       2,         extensions};
    const VkResult result = create(&info, callbacks, instance);
    if (result != VK_SUCCESS)
        return result;

    const VkDebugUtilsMessengerCreateInfoEXT listener = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = complain};
    return ((PFN_vkCreateDebugUtilsMessengerEXT)real_entry(*instance, "vkCreateDebugUtilsMessengerEXT"))(
        *instance, &listener, NULL, &messenger);
}

static VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance instance, allocator callbacks)
{
    if (messenger)
        ((PFN_vkDestroyDebugUtilsMessengerEXT)real_entry(instance, "vkDestroyDebugUtilsMessengerEXT"))(
            instance, messenger, NULL);
    ((PFN_vkDestroyInstance)real_entry(instance, "vkDestroyInstance"))(instance, callbacks);
}

/* ---- Entry points ---------------------------------------------------------------------------------- */

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_entry(VkDevice device, const char *name)
{
    return wrap(name, real.vkGetDeviceProcAddr(device, name));
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL entry(VkInstance instance, const char *name)
{
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkDestroyInstance") == 0)
        return (PFN_vkVoidFunction)destroy_instance;
    if (strcmp(name, "vkGetDeviceProcAddr") != 0)
        return wrap(name, real_entry(instance, name));
    real.vkGetDeviceProcAddr = (PFN_vkGetDeviceProcAddr)real_entry(instance, name);
    return (PFN_vkVoidFunction)device_entry;
}

/* The loader unloads drivers and layers with their last instance. NVIDIA's is not found again after many such
 * turns, and a leak checker cannot name the leaks of unloaded code. So one instance lives as long as the
 * program. */
static void keep_drivers_loaded(void)
{
    static VkInstance anchor;
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .enabledLayerCount = getenv("STENO_TEST_VULKAN_UNVALIDATED") ? 0 : 1,
                                       .ppEnabledLayerNames = &layer};
    if (!anchor && real_entry)
        (void)((PFN_vkCreateInstance)real_entry(NULL, "vkCreateInstance"))(&info, NULL, &anchor);
}

steno_function *driver_entry(void)
{
    steno_vulkan_instance_close(last_instance);
    last_instance = NULL;
    /* Lavapipe spends far longer optimising a kernel than these tests run it. */
    setenv("GALLIVM_PERF", "nopt", 0);
    real_entry = steno_vulkan_system_entry();
    keep_drivers_loaded();
    return real_entry ? (steno_function *)entry : NULL;
}

static int choose_device(const steno_vulkan_instance *instance)
{
    const char *named = getenv("STENO_TEST_VULKAN_DEVICE");
    if (named)
        return (int)strtol(named, NULL, 10);
    int best = -1, best_rank = 0;
    for (int i = 0; i < instance->count; i++) {
        const int rank =
            steno_vulkan_plan_device(&instance->devices[i].capabilities, STENO_VULKAN_COOPERATIVE).rank;
        if (rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

steno_status driver_try_open(steno_vulkan_device **device, steno_vulkan_tier highest_tier, steno_error *error)
{
    steno_function *own_entry = driver_entry();
    *device = NULL;
    STENO_TRY(steno_vulkan_instance_open(&last_instance, (PFN_vkGetInstanceProcAddr)own_entry,
                                         STENO_VULKAN_COOPERATIVE, error));
    const steno_vulkan_request request = {
        .instance = last_instance, .index = choose_device(last_instance), .highest_tier = highest_tier};
    if (request.index < 0 || request.index >= last_instance->count)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "there is no such device");
    return steno_vulkan_device_open(device, &request, error);
}

steno_vulkan_device *driver_open(steno_vulkan_tier tier)
{
    steno_vulkan_device *device;
    steno_error failure;
    const steno_status status = driver_try_open(&device, tier, &failure);
    if (status == STENO_ERROR_UNSUPPORTED)
        support_missing("a Vulkan driver (Debian: mesa-vulkan-drivers)");
    if (status != STENO_OK && strstr(failure.message, "LAYER_NOT_PRESENT"))
        support_missing("the validation layer (Debian: vulkan-validationlayers)");
    if (status != STENO_OK)
        support_fail(__FILE__, __LINE__, failure.message);
    if (device->plan.tier == tier)
        return device;
    steno_vulkan_device_close(device);
    if (getenv("STENO_TEST_VULKAN_COOPERATIVE"))
        support_fail(__FILE__, __LINE__, "the device has no cooperative tier");
    skip();
    abort();
}

steno_backend *driver_open_backend(steno_vulkan_device *device, steno_pool *pool, steno_precision precision)
{
    steno_backend *backend;
    char id[sizeof backend->device];
    snprintf(id, sizeof id, "vulkan:%d", device->index);
    assert_ok(steno_vulkan_backend_open(&backend, device, pool, precision, &error));
    assert_string_equal(backend->device, id);
    assert_non_null(strstr(backend->description, device->capabilities.name));
    assert_int_equal(steno_vulkan_backend_tier(backend), device->plan.tier);
    return backend;
}
