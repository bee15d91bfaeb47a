#include "compute/vulkan/layer/layer.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

/* ---- Finding our state ----------------------------------------------------------------------------- */

/* An instance and its GPUs start with one pointer of the loader's; so do a device and all that it makes. */
typedef struct owner {
    void *key, *state;
} owner;

static pthread_mutex_t owners_lock = PTHREAD_MUTEX_INITIALIZER;
static STENO_ARRAY(owner) owners;

static void *key_of(const void *handle)
{
    return *(void *const *)handle;
}

static void add_owner(const void *handle, void *state)
{
    steno_mutex_lock(&owners_lock);
    if (!STENO_ARRAY_PUSH(&owners, ((owner){key_of(handle), state})))
        abort();
    steno_mutex_unlock(&owners_lock);
}

static void *find_owner(const void *handle, bool remove)
{
    steno_mutex_lock(&owners_lock);
    owner *found = owners.items;
    while (found->key != key_of(handle))
        found++;
    void *state = found->state;
    if (remove)
        *found = owners.items[--owners.count];
    steno_mutex_unlock(&owners_lock);
    return state;
}

layer_instance *layer_instance_of(VkInstance handle)
{
    return find_owner(handle, false);
}

layer_gpu *layer_gpu_of(VkPhysicalDevice handle)
{
    layer_instance *instance = find_owner(handle, false);
    return handle == instance->real ? &instance->gpus[0] : (layer_gpu *)handle;
}

layer_device *layer_device_of(const void *handle)
{
    return find_owner(handle, false);
}

/* With the device's lock held. The count if there is none. */
static size_t find_object(const layer_device *device, const void *handle)
{
    size_t at = 0;
    while (at < device->objects.count && device->objects.items[at].handle != handle)
        at++;
    return at;
}

void layer_remember(layer_device *device, layer_object object)
{
    steno_mutex_lock(&device->lock);
    const size_t at = find_object(device, object.handle);
    if (at < device->objects.count)
        device->objects.items[at] = object;
    else if (!STENO_ARRAY_PUSH(&device->objects, object))
        abort();
    steno_mutex_unlock(&device->lock);
}

layer_object layer_recall(layer_device *device, const void *handle)
{
    steno_mutex_lock(&device->lock);
    const size_t at = find_object(device, handle);
    const layer_object object = at < device->objects.count ? device->objects.items[at] : (layer_object){0};
    steno_mutex_unlock(&device->lock);
    return object;
}

/* The loader's link to the next layer. It is put into the program's chain, and each layer steps it on. */
static void *find_link(const void *chain, VkStructureType type)
{
    const VkLayerInstanceCreateInfo *link = chain; /* a device's starts alike */
    while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
        link = link->pNext;
    return (void *)link;
}

/* ---- Instances ------------------------------------------------------------------------------------- */

static void played_vkDestroyInstance(VkInstance handle, layer_allocator allocator)
{
    layer_meet("vkDestroyInstance", "-", "");
    layer_instance *instance = find_owner(handle, true);
    instance->next.vkDestroyInstance(handle, allocator);
    for (uint32_t i = 0; i < instance->gpu_count; i++)
        steno_vulkan_profile_free(&instance->gpus[i].profile);
    free(instance);
}

/* Of a machine with a real GPU too, the one that runs on the CPU. */
static VkPhysicalDevice find_lavapipe(const layer_instance *instance)
{
    VkPhysicalDevice handles[32];
    uint32_t count = STENO_COUNT(handles);
    if (instance->next.vkEnumeratePhysicalDevices(instance->handle, &count, handles) < 0)
        count = 0;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        instance->next.vkGetPhysicalDeviceProperties(handles[i], &properties);
        if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
            return handles[i];
    }
    return VK_NULL_HANDLE;
}

static VkResult create_instance(const VkInstanceCreateInfo *info, layer_allocator allocator,
                                VkInstance *created, const json_t *report)
{
    VkLayerInstanceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    const PFN_vkGetInstanceProcAddr next_entry = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    LAYER_TRY(((PFN_vkCreateInstance)next_entry(NULL, "vkCreateInstance"))(info, allocator, created));
    /* Lavapipe leaks a little, and a leak checker can excuse that only while it is still loaded. */
    (void)dlopen("libvulkan_lvp.so", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    layer_instance *instance = calloc(1, sizeof *instance);
    if (!instance)
        abort();
    instance->handle = *created;
    instance->next_entry = next_entry;
    steno_vulkan_load_instance_calls(&instance->next, next_entry, *created);
    add_owner(*created, instance);
    const char *speedup = getenv("STENO_LAYER_SPEEDUP");
    instance->real = find_lavapipe(instance);
    if (instance->real)
        layer_cast(instance, report, speedup ? strtod(speedup, NULL) : 1);
    else
        layer_reject(VK_SUCCESS, "to play on anything but lavapipe, which is not there");
    return VK_SUCCESS;
}

static VkResult played_vkCreateInstance(const VkInstanceCreateInfo *info, layer_allocator allocator,
                                        VkInstance *created)
{
    layer_read_environment();
    LAYER_TRY(layer_suffer(NULL, layer_meet("vkCreateInstance", "-", "")));
    const char *path = getenv("STENO_LAYER_PROFILE");
    json_error_t error;
    json_t *report = json_load_file(path ? path : "", 0, &error);
    if (!report)
        return layer_reject(VK_ERROR_LAYER_NOT_PRESENT, "$STENO_LAYER_PROFILE: %s", error.text);
    const VkResult result = profile_file_device(report, 0) ? create_instance(info, allocator, created, report)
                                                           : VK_ERROR_INCOMPATIBLE_DRIVER;
    json_decref(report);
    return result;
}

/* ---- Devices --------------------------------------------------------------------------------------- */

static VkResult played_vkCreateDevice(VkPhysicalDevice handle, const VkDeviceCreateInfo *asked,
                                      layer_allocator allocator, VkDevice *created)
{
    layer_gpu *gpu = layer_gpu_of(handle);
    bool cooperative = false;
    for (uint32_t i = 0; i < asked->enabledExtensionCount; i++)
        cooperative |=
            strcmp(asked->ppEnabledExtensionNames[i], VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME) == 0;
    LAYER_TRY(
        layer_suffer(NULL, layer_meet("vkCreateDevice", gpu->id, cooperative ? "cooperative" : "plain")));
    LAYER_TRY(layer_check_device(gpu, asked));

    VkDeviceQueueCreateInfo queue = *asked->pQueueCreateInfos;
    queue.queueFamilyIndex = 0;
    VkDeviceCreateInfo info = *asked;
    info.pQueueCreateInfos = &queue;
    VkLayerDeviceCreateInfo *link = find_link(info.pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    const PFN_vkGetDeviceProcAddr next_entry = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    LAYER_TRY(gpu->instance->next.vkCreateDevice(gpu->instance->real, &info, allocator, created));

    layer_device *device = calloc(1, sizeof *device);
    if (!device)
        abort();
    device->handle = *created;
    device->gpu = gpu;
    device->next_entry = next_entry;
    steno_mutex_init(&device->queue_lock);
    steno_mutex_init(&device->lock);
    add_owner(*created, device);
    return VK_SUCCESS;
}

static void played_vkDestroyDevice(VkDevice handle, layer_allocator allocator)
{
    layer_device *device = find_owner(handle, true);
    layer_meet("vkDestroyDevice", device->gpu->id, "");
    if (device->allocations > 0)
        layer_reject(VK_SUCCESS, "the end of a device that still has %u allocations",
                     (unsigned)device->allocations);
    LAYER_NEXT(device, vkDestroyDevice)(handle, allocator);
    steno_mutex_destroy(&device->queue_lock);
    steno_mutex_destroy(&device->lock);
    free(device->objects.items);
    free(device->outputs.items);
    free(device);
}

/* ---- Entry points ---------------------------------------------------------------------------------- */

static PFN_vkVoidFunction find_call(const layer_call *calls, const char *name)
{
    while (calls->name && strcmp(calls->name, name) != 0)
        calls++;
    return calls->function;
}

static PFN_vkVoidFunction played_vkGetDeviceProcAddr(VkDevice handle, const char *name)
{
    static const layer_call own[] = {LAYER_CALL(vkGetDeviceProcAddr) LAYER_CALL(vkDestroyDevice){0}};
    const layer_call *const tables[] = {own, layer_memory_calls, layer_work_calls};
    for (size_t i = 0; i < STENO_COUNT(tables); i++)
        if (find_call(tables[i], name))
            return find_call(tables[i], name);
    return layer_device_of(handle)->next_entry(handle, name);
}

static PFN_vkVoidFunction played_vkGetInstanceProcAddr(VkInstance handle, const char *name)
{
    static const layer_call own[] = {LAYER_CALL(vkGetInstanceProcAddr) LAYER_CALL(vkCreateInstance)
                                         LAYER_CALL(vkDestroyInstance) LAYER_CALL(vkCreateDevice){0}};
    if (find_call(own, name))
        return find_call(own, name);
    if (find_call(layer_answer_calls, name))
        return find_call(layer_answer_calls, name);
    return handle ? layer_instance_of(handle)->next_entry(handle, name) : NULL;
}

/* A loader that is older than a call on physical devices asks for it here. */
static PFN_vkVoidFunction find_physical_device_call(VkInstance handle, const char *name)
{
    (void)handle;
    return find_call(layer_answer_calls, name);
}

STENO_API VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = played_vkGetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = played_vkGetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = find_physical_device_call;
    return VK_SUCCESS;
}
