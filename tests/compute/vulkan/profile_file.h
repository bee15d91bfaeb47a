/* Reads the profiles in a report of `steno doctor --json`, or in a file of the same form. */
#ifndef STENO_TESTS_COMPUTE_VULKAN_PROFILE_FILE_H
#define STENO_TESTS_COMPUTE_VULKAN_PROFILE_FILE_H

#include "compute/vulkan/profile_json.h"

/* The JSON of one device's profile; NULL past the last. */
json_t *profile_file_device(const json_t *report, size_t index);

/* What is left out, or cannot be understood, is zero. For `steno_vulkan_profile_free`. */
void profile_file_read(steno_vulkan_profile *profile, const json_t *device);

#endif
