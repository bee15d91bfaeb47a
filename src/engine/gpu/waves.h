/* How long a wave of each of the large blocks takes on one device, which decides among them. */
#ifndef STENO_ENGINE_GPU_WAVES_H
#define STENO_ENGINE_GPU_WAVES_H

#include "compute/vulkan/device_plan.h"

/* The `wave_seconds` of the back end's tier. `speed` is in operations a second. It takes about a tenth of a
 * second once the kernels are compiled, and times nothing on a device that is too slow for that. */
steno_status steno_gpu_time_waves(float seconds[STENO_VULKAN_PRODUCT_CHOICES], steno_backend *backend,
                                  double speed, steno_error *error);

#endif
