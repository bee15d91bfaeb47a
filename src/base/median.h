#ifndef STENO_BASE_MEDIAN_H
#define STENO_BASE_MEDIAN_H

#include <stddef.h>

/* Sorts `values`; 0 if there are none. */
double steno_median(double *values, size_t count);

#endif
