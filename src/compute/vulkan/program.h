/* A plan as command buffers that are recorded once and replayed: the last part of the back end's table. */
#ifndef STENO_COMPUTE_VULKAN_PROGRAM_H
#define STENO_COMPUTE_VULKAN_PROGRAM_H

#include "compute/vulkan/dispatches.h"

/* Frees the dispatches, whether or not it works. */
steno_status steno_vulkan_record(steno_vulkan_dispatches *dispatches, steno_program **recorded,
                                 steno_error *error);

steno_status steno_vulkan_prepare(steno_backend *head, const steno_plan *plan, steno_program **prepared,
                                  steno_error *error);
void steno_vulkan_start(steno_backend *head, steno_program *program, steno_counts counts);
steno_status steno_vulkan_advance(steno_backend *head, steno_program *program, bool *done,
                                  steno_error *error);

#endif
