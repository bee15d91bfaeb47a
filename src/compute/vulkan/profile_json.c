#include "compute/vulkan/profile_json.h"

#include "base/compiler.h"
#include "base/json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* ---- The layout ------------------------------------------------------------------------------------ */

/* clang-format off */
static const steno_vulkan_value_name device_types[] = {
    {"other", 0}, {"integrated", 1}, {"discrete", 2}, {"virtual", 3}, {"cpu", 4}, {0}};
static const steno_vulkan_value_name stages[] = {
    {"vertex", 1}, {"tessellation_control", 2}, {"tessellation_evaluation", 4}, {"geometry", 8}, {"fragment", 16},
    {"compute", 32}, {0}};
static const steno_vulkan_value_name subgroup_operations[] = {
    {"basic", 1}, {"vote", 2}, {"arithmetic", 4}, {"ballot", 8}, {"shuffle", 16}, {"shuffle_relative", 32},
    {"clustered", 64}, {"quad", 128}, {0}};
static const steno_vulkan_value_name queue_flags[] = {
    {"graphics", 1}, {"compute", 2}, {"transfer", 4}, {"sparse_binding", 8}, {"protected", 16}, {0}};
static const steno_vulkan_value_name heap_flags[] = {{"device_local", 1}, {"multi_instance", 2}, {0}};
static const steno_vulkan_value_name memory_flags[] = {
    {"device_local", 1}, {"host_visible", 2}, {"host_coherent", 4}, {"host_cached", 8}, {"lazily_allocated", 16},
    {"protected", 32}, {"device_coherent", 64}, {"device_uncached", 128}, {0}};
static const steno_vulkan_value_name component_types[] = {
    {"f16", 0}, {"f32", 1}, {"f64", 2}, {"s8", 3}, {"s16", 4}, {"s32", 5}, {"s64", 6}, {"u8", 7}, {"u16", 8},
    {"u32", 9}, {"u64", 10}, {"bf16", 1000141000}, {"e4m3", 1000491002}, {"e5m2", 1000491003}, {0}};
static const steno_vulkan_value_name scopes[] = {
    {"device", 1}, {"workgroup", 2}, {"subgroup", 3}, {"queue_family", 5}, {0}};

#define FIELD(type, path, key, kind, names) \
    {key, STENO_VULKAN_FIELD_##kind, offsetof(type, path), sizeof((type *)0)->path, names}
#define OF_PART(part, member, kind, names) FIELD(steno_vulkan_profile, part.member, #member, kind, names)
#define OF_ITEM(type, member, kind, names) FIELD(type, member, #member, kind, names)
#define LIMIT(member, kind) OF_PART(properties.limits, member, kind, NULL)
#define FEATURE(part, member) OF_PART(part, member, BOOLEAN, NULL)
#define SHAPE(member, kind, names) OF_ITEM(VkCooperativeMatrixPropertiesKHR, member, kind, names)
#define LIST(key, fields, array, count) \
    {key, fields, offsetof(steno_vulkan_profile, array), sizeof((steno_vulkan_profile *)0)->array[0], \
     STENO_COUNT(((steno_vulkan_profile *)0)->array), offsetof(steno_vulkan_profile, count)}

static const steno_vulkan_field identity[] = {
    OF_PART(properties, deviceName, TEXT, NULL),
    OF_PART(properties, deviceType, CHOICE, device_types),
    OF_PART(properties, vendorID, HEX, NULL),
    OF_PART(properties, deviceID, HEX, NULL),
    OF_PART(properties, apiVersion, VERSION, NULL),
    OF_PART(properties, driverVersion, HEX, NULL),
    OF_PART(driver, driverID, NUMBER, NULL),
    OF_PART(driver, driverName, TEXT, NULL),
    OF_PART(driver, driverInfo, TEXT, NULL),
    OF_PART(identity, deviceUUID, UUID, NULL),
    OF_PART(identity, driverUUID, UUID, NULL),
    OF_PART(properties, pipelineCacheUUID, UUID, NULL),
    {0}};

static const steno_vulkan_field features[] = {
    FEATURE(core10, robustBufferAccess),
    FEATURE(core10, shaderInt16),
    FEATURE(core10, shaderInt64),
    FEATURE(core11, storageBuffer16BitAccess),
    FEATURE(core12, storageBuffer8BitAccess),
    FEATURE(core12, shaderFloat16),
    FEATURE(core12, shaderInt8),
    FEATURE(core12, shaderSubgroupExtendedTypes),
    FEATURE(core12, scalarBlockLayout),
    FEATURE(core12, bufferDeviceAddress),
    FEATURE(core12, vulkanMemoryModel),
    FEATURE(core12, vulkanMemoryModelDeviceScope),
    FEATURE(core13, subgroupSizeControl),
    FEATURE(core13, computeFullSubgroups),
    FEATURE(core13, shaderIntegerDotProduct),
    FEATURE(core13, maintenance4),
    FEATURE(matrices, cooperativeMatrix),
    FEATURE(nvidia_matrices, cooperativeMatrixReductions),
    {0}};

static const steno_vulkan_field limits[] = {
    LIMIT(maxComputeSharedMemorySize, NUMBER),
    LIMIT(maxComputeWorkGroupInvocations, NUMBER),
    LIMIT(maxComputeWorkGroupSize, TRIPLE),
    LIMIT(maxComputeWorkGroupCount, TRIPLE),
    LIMIT(maxPushConstantsSize, NUMBER),
    LIMIT(maxPerStageDescriptorStorageBuffers, NUMBER),
    LIMIT(maxStorageBufferRange, NUMBER),
    LIMIT(maxUniformBufferRange, NUMBER),
    LIMIT(minStorageBufferOffsetAlignment, NUMBER),
    LIMIT(minUniformBufferOffsetAlignment, NUMBER),
    LIMIT(maxMemoryAllocationCount, NUMBER),
    OF_PART(allocation, maxMemoryAllocationSize, NUMBER, NULL),
    LIMIT(timestampPeriod, REAL),
    {0}};

static const steno_vulkan_field subgroups[] = {
    OF_PART(subgroups, subgroupSize, NUMBER, NULL),
    OF_PART(subgroup_sizes, minSubgroupSize, NUMBER, NULL),
    OF_PART(subgroup_sizes, maxSubgroupSize, NUMBER, NULL),
    OF_PART(subgroup_sizes, maxComputeWorkgroupSubgroups, NUMBER, NULL),
    OF_PART(subgroup_sizes, requiredSubgroupSizeStages, FLAGS, stages),
    OF_PART(subgroups, supportedStages, FLAGS, stages),
    OF_PART(subgroups, supportedOperations, FLAGS, subgroup_operations),
    {0}};

static const steno_vulkan_field cores[] = {
    OF_PART(nvidia_cores, shaderSMCount, NUMBER, NULL),
    OF_PART(amd_cores, shaderEngineCount, NUMBER, NULL),
    OF_PART(amd_cores, shaderArraysPerEngineCount, NUMBER, NULL),
    OF_PART(amd_cores, computeUnitsPerShaderArray, NUMBER, NULL),
    {0}};

static const steno_vulkan_field shape[] = {
    SHAPE(MSize, NUMBER, NULL),
    SHAPE(NSize, NUMBER, NULL),
    SHAPE(KSize, NUMBER, NULL),
    SHAPE(AType, CHOICE, component_types),
    SHAPE(BType, CHOICE, component_types),
    SHAPE(CType, CHOICE, component_types),
    SHAPE(ResultType, CHOICE, component_types),
    SHAPE(saturatingAccumulation, BOOLEAN, NULL),
    SHAPE(scope, CHOICE, scopes),
    {0}};

static const steno_vulkan_field queue_family[] = {
    OF_ITEM(VkQueueFamilyProperties, queueFlags, FLAGS, queue_flags),
    OF_ITEM(VkQueueFamilyProperties, queueCount, NUMBER, NULL),
    OF_ITEM(VkQueueFamilyProperties, timestampValidBits, NUMBER, NULL),
    {0}};

static const steno_vulkan_field heap[] = {
    OF_ITEM(steno_vulkan_profile_heap, size, NUMBER, NULL),
    OF_ITEM(steno_vulkan_profile_heap, budget, NUMBER, NULL),
    OF_ITEM(steno_vulkan_profile_heap, usage, NUMBER, NULL),
    OF_ITEM(steno_vulkan_profile_heap, flags, FLAGS, heap_flags),
    {0}};

static const steno_vulkan_field memory_type[] = {
    OF_ITEM(VkMemoryType, heapIndex, NUMBER, NULL),
    OF_ITEM(VkMemoryType, propertyFlags, FLAGS, memory_flags),
    {0}};

const steno_vulkan_section steno_vulkan_profile_sections[] = {
    {.key = "identity", .fields = identity},
    {.key = "features", .fields = features},
    {.key = "limits", .fields = limits},
    {.key = "subgroups", .fields = subgroups},
    {.key = "cores", .fields = cores},
    LIST("cooperative_shapes", shape, shapes, shape_count),
    LIST("queue_families", queue_family, queue_families, queue_family_count),
    LIST("memory_heaps", heap, heaps, heap_count),
    LIST("memory_types", memory_type, memory_types, memory_type_count),
    {0}};
/* clang-format on */

/* ---- Writing --------------------------------------------------------------------------------------- */

json_t *steno_vulkan_version_json(uint32_t version)
{
    return json_sprintf("%u.%u.%u", VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version),
                        VK_API_VERSION_PATCH(version));
}

/* Vulkan promises UTF-8 with an end, but a report must also come from a driver that breaks the promise. */
static json_t *text_json(const char *text, size_t size)
{
    char copy[VK_MAX_EXTENSION_NAME_SIZE];
    snprintf(copy, sizeof copy, "%.*s", (int)size, text);
    json_t *valid = json_string(copy);
    for (char *at = copy; !valid && *at; at++)
        if ((unsigned char)*at >= 0x80)
            *at = '?';
    return valid ? valid : json_string(copy);
}

static json_t *uuid_json(const uint8_t *bytes)
{
    char digits[2 * VK_UUID_SIZE + 1];
    for (size_t i = 0; i < VK_UUID_SIZE; i++)
        snprintf(digits + 2 * i, 3, "%02x", bytes[i]);
    return json_string(digits);
}

static json_t *choice_json(const steno_vulkan_value_name *names, uint32_t value)
{
    while (names->name && names->value != value)
        names++;
    return names->name ? json_string(names->name) : json_integer(value);
}

static json_t *flags_json(const steno_vulkan_value_name *names, uint32_t flags)
{
    json_t *list = json_array();
    for (uint32_t bit = 1; bit; bit <<= 1)
        if (flags & bit)
            list = steno_json_with_item(list, choice_json(names, bit));
    return list;
}

static json_t *field_json(const steno_vulkan_field *field, const void *at)
{
    const uint32_t *words = at;
    switch (field->kind) {
    case STENO_VULKAN_FIELD_NUMBER:
        return json_integer(field->size == 4 ? *words
                                             : (json_int_t)STENO_MIN(*(const uint64_t *)at, INT64_MAX));
    case STENO_VULKAN_FIELD_TRIPLE:
        return json_pack("[III]", (json_int_t)words[0], (json_int_t)words[1], (json_int_t)words[2]);
    case STENO_VULKAN_FIELD_REAL:
        return json_real(isfinite(*(const float *)at) ? *(const float *)at : 0);
    case STENO_VULKAN_FIELD_BOOLEAN:
        return json_boolean(*words);
    case STENO_VULKAN_FIELD_TEXT:
        return text_json(at, field->size);
    case STENO_VULKAN_FIELD_VERSION:
        return steno_vulkan_version_json(*words);
    case STENO_VULKAN_FIELD_HEX:
        return json_sprintf("0x%04x", (unsigned)*words);
    case STENO_VULKAN_FIELD_UUID:
        return uuid_json(at);
    case STENO_VULKAN_FIELD_CHOICE:
        return choice_json(field->names, *words);
    case STENO_VULKAN_FIELD_FLAGS:
        return flags_json(field->names, *words);
    }
    return NULL;
}

static json_t *fields_json(const steno_vulkan_field *fields, const char *base)
{
    json_t *object = json_object();
    for (; fields->key; fields++)
        object = steno_json_with_member(object, fields->key, field_json(fields, base + fields->offset));
    return object;
}

static json_t *section_json(const steno_vulkan_section *section, const char *profile)
{
    if (!section->capacity)
        return fields_json(section->fields, profile);
    uint32_t count;
    memcpy(&count, profile + section->count_offset, sizeof count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = steno_json_with_item(
            list, fields_json(section->fields, profile + section->offset + i * section->item_size));
    return list;
}

json_t *steno_vulkan_profile_json(const steno_vulkan_profile *profile)
{
    json_t *object = json_object(), *extensions = json_array();
    for (const steno_vulkan_section *section = steno_vulkan_profile_sections; section->key; section++)
        object = steno_json_with_member(object, section->key, section_json(section, (const char *)profile));
    for (uint32_t i = 0; i < profile->extension_count; i++)
        extensions = steno_json_with_item(
            extensions, text_json(profile->extensions[i].extensionName, VK_MAX_EXTENSION_NAME_SIZE));
    return steno_json_with_member(object, "extensions", extensions);
}
