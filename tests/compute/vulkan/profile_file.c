#include "compute/vulkan/profile_file.h"

#include "base/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *profile_file_device(const json_t *report, size_t index)
{
    const json_t *devices = json_object_get(json_object_get(report, "vulkan"), "devices");
    return json_object_get(json_array_get(devices, index), "profile");
}

static const char *text_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static uint32_t read_choice(const steno_vulkan_value_name *names, const json_t *value)
{
    while (names->name && strcmp(names->name, text_of(value)) != 0)
        names++;
    return names->name ? names->value : (uint32_t)json_integer_value(value);
}

static uint32_t read_version(const char *text)
{
    uint32_t numbers[3];
    for (size_t i = 0; i < STENO_COUNT(numbers); i++) {
        char *end;
        numbers[i] = (uint32_t)strtoul(text, &end, 10);
        text = end + (*end == '.');
    }
    return VK_MAKE_API_VERSION(0, numbers[0], numbers[1], numbers[2]);
}

static void read_uuid(uint8_t *bytes, const char *digits)
{
    for (size_t i = 0; i < VK_UUID_SIZE && 2 * i + 1 < strlen(digits); i++)
        bytes[i] = (uint8_t)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
}

static void read_field(const steno_vulkan_field *field, void *at, const json_t *value)
{
    uint32_t *words = at;
    switch (field->kind) {
    case STENO_VULKAN_FIELD_NUMBER:
        if (field->size == 4)
            *words = (uint32_t)json_integer_value(value);
        else
            *(uint64_t *)at = (uint64_t)json_integer_value(value);
        break;
    case STENO_VULKAN_FIELD_TRIPLE:
        for (size_t i = 0; i < 3; i++)
            words[i] = (uint32_t)json_integer_value(json_array_get(value, i));
        break;
    case STENO_VULKAN_FIELD_REAL:
        *(float *)at = (float)json_number_value(value);
        break;
    case STENO_VULKAN_FIELD_BOOLEAN:
        *words = json_is_true(value);
        break;
    case STENO_VULKAN_FIELD_TEXT:
        snprintf(at, field->size, "%s", text_of(value));
        break;
    case STENO_VULKAN_FIELD_VERSION:
        *words = read_version(text_of(value));
        break;
    case STENO_VULKAN_FIELD_HEX:
        *words = (uint32_t)strtoul(text_of(value), NULL, 16);
        break;
    case STENO_VULKAN_FIELD_UUID:
        read_uuid(at, text_of(value));
        break;
    case STENO_VULKAN_FIELD_CHOICE:
        *words = read_choice(field->names, value);
        break;
    case STENO_VULKAN_FIELD_FLAGS:
        for (size_t i = 0; i < json_array_size(value); i++)
            *words |= read_choice(field->names, json_array_get(value, i));
        break;
    }
}

static void read_fields(const steno_vulkan_field *fields, char *base, const json_t *object)
{
    for (; fields->key; fields++)
        read_field(fields, base + fields->offset, json_object_get(object, fields->key));
}

static void read_section(const steno_vulkan_section *section, char *profile, const json_t *value)
{
    if (!section->capacity) {
        read_fields(section->fields, profile, value);
        return;
    }
    const uint32_t count = (uint32_t)STENO_MIN(json_array_size(value), section->capacity);
    memcpy(profile + section->count_offset, &count, sizeof count);
    for (size_t i = 0; i < count; i++)
        read_fields(section->fields, profile + section->offset + i * section->item_size,
                    json_array_get(value, i));
}

void profile_file_read(steno_vulkan_profile *profile, const json_t *device)
{
    memset(profile, 0, sizeof *profile);
    for (const steno_vulkan_section *section = steno_vulkan_profile_sections; section->key; section++)
        read_section(section, (char *)profile, json_object_get(device, section->key));
    const json_t *names = json_object_get(device, "extensions");
    profile->extensions = calloc(json_array_size(names) + 1, sizeof *profile->extensions);
    for (size_t i = 0; profile->extensions && i < json_array_size(names); i++) {
        VkExtensionProperties *extension = &profile->extensions[profile->extension_count++];
        snprintf(extension->extensionName, VK_MAX_EXTENSION_NAME_SIZE, "%s",
                 text_of(json_array_get(names, i)));
        extension->specVersion = 1;
    }
}
