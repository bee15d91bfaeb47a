#include "compute/conformance.h"
#include "compute/cpu/cpu.h"
#include "compute/cpu/levels.h"
#include "support/support.h"

#include <stdio.h>
#include <string.h>

typedef struct variant {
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

static int run(steno_precision precision, const char *name, isa_level level, steno_pool *pool,
               const char *word)
{
    char title[64];
    snprintf(title, sizeof title, "%s in %s", name, level.isa);
    variant chosen = {precision, level.features, pool};
    return strstr(title, word) ? conformance_run(title, open_variant, &chosen) : 0;
}

/* An argument picks the variants whose title holds it. */
int main(int argc, char **argv)
{
    steno_error error;
    steno_pool *pool;
    if (steno_pool_open(&pool, 3, &error) != STENO_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const char *word = argc > 1 ? argv[1] : "";
    int failures = 0;
    for (size_t i = 0; i <= STENO_COUNT(isa_levels); i++) {
        const isa_level level = i == 0 ? (isa_level){0, "plain C"} : isa_levels[i - 1];
        if (!is_present(&level))
            continue;
        failures += run(STENO_PRECISION_F32, "f32", level, i == 0 ? NULL : pool, word);
        failures += run(STENO_PRECISION_F16, "f16", level, i == 0 ? NULL : pool, word);
        failures += run(STENO_PRECISION_INT8, "int8", level, i == 0 ? NULL : pool, word);
    }
    steno_pool_close(pool);
    return failures != 0;
}
