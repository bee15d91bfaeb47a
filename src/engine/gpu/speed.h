/* How fast a back end does the product that an encoder spends its time in. */
#ifndef STENO_ENGINE_GPU_SPEED_H
#define STENO_ENGINE_GPU_SPEED_H

#include "compute/vulkan/gauges.h"

/* Operations a second, the best of several runs. */
typedef struct steno_gpu_speed {
    double wall;
    double own; /* by the device's clock; the same as `wall` if there is none */
} steno_gpu_speed;

/* Of zeros: no kernel's work depends on the values. */
steno_status steno_gpu_blank_product(steno_linear_op *product, steno_backend *backend, int rows, int inputs,
                                     int outputs, steno_error *error);

/* `gauges` is NULL for the CPU. It takes about a tenth of a second on any device. */
steno_status steno_gpu_measure_speed(steno_gpu_speed *speed, steno_backend *backend,
                                     steno_vulkan_gauges *gauges, steno_error *error);

#endif
