#include "base/cpu.h"
#include "compute/conformance.h"
#include "compute/cpu/cpu.h"
#include "support/support.h"

#include <stdio.h>

typedef struct variant {
    const char *name;
    steno_precision precision;
    unsigned features;
    steno_pool *pool;
} variant;

static steno_backend *open_variant(void *user)
{
    const variant *chosen = user;
    steno_backend *backend;
    assert_ok(steno_cpu_backend_open(&backend, chosen->pool, chosen->precision, chosen->features, &error));
    assert_int_equal(backend->precision, chosen->precision);
    return backend;
}

int main(void)
{
    steno_error error;
    steno_pool *pool;
    if (steno_pool_open(&pool, 3, &error) != STENO_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const unsigned all = steno_cpu_features();
    variant variants[] = {
        {"f32 in plain C", STENO_PRECISION_F32, 0, NULL},
        {"f16 in plain C", STENO_PRECISION_F16, 0, NULL},
        {"int8 in plain C", STENO_PRECISION_INT8, 0, NULL},
        {"f32 with every feature", STENO_PRECISION_F32, all, pool},
        {"f16 with every feature", STENO_PRECISION_F16, all, pool},
        {"int8 with every feature", STENO_PRECISION_INT8, all, pool},
    };
    int failures = 0;
    for (size_t i = 0; i < STENO_COUNT(variants); i++)
        failures += conformance_run(variants[i].name, open_variant, &variants[i]);
    steno_pool_close(pool);
    return failures != 0;
}
