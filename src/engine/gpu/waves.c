#include "engine/gpu/waves.h"

#include "base/median.h"
#include "compute/vulkan/state.h"
#include "engine/gpu/speed.h"

enum { CHOICES = STENO_VULKAN_PRODUCT_CHOICES };
/* Narrow blocks wait for memory, which a product that is repeated would find in the cache. */
enum { FEWEST_ROWS = 32 };
enum { WAVES = 3, INPUTS = 2048, WIDEST_BLOCK = 128, MOST_ACROSS = 8, ROUNDS = 7, MOST_PRODUCTS = 64 };

/* A run this long is not mostly the trip to the device. */
#define RUN_SECONDS 0.002

/* A product that takes about WAVES in one block. */
typedef struct trial {
    int choice, rows, products;
    double waves; /* in a run */
    steno_program *program;
    double seconds[ROUNDS]; /* for a wave */
} trial;

typedef struct contest {
    steno_backend *backend;
    steno_vulkan_choices *choices; /* the device's own */
    int outputs, most_rows;
    trial trials[CHOICES];
    int count;
} contest;

static double work_of(const contest *all, int rows)
{
    return 2.0 * rows * all->outputs * INPUTS;
}

static void enter(contest *all, int choice, uint32_t cores, double speed)
{
    const steno_vulkan_choice entrant = all->choices->of[choice];
    const uint32_t wave = cores * entrant.resident, across = (uint32_t)all->outputs / entrant.block.columns;
    const uint32_t down = STENO_MAX(WAVES * wave / across, 1);
    const int rows = (int)(down * entrant.block.rows);
    const int products = (int)STENO_CLAMP(RUN_SECONDS * speed / work_of(all, rows), 1, MOST_PRODUCTS);
    all->trials[all->count++] = (trial){.choice = choice,
                                        .rows = rows,
                                        .products = products,
                                        .waves = (double)products * down * across / wave};
    all->most_rows = STENO_MAX(all->most_rows, rows);
}

/* With its block as the only choice for that long. */
static steno_status prepare(const contest *all, trial *entrant, steno_linear_op product, steno_error *error)
{
    steno_plan plan = {.limits = {{entrant->rows}}};
    for (int i = 0; i < entrant->products; i++)
        steno_plan_linear(&plan, 0, product);
    const steno_vulkan_choices choices = *all->choices;
    *all->choices = (steno_vulkan_choices){.of = {choices.of[entrant->choice]}};
    const steno_status status = steno_plan_prepare(&plan, all->backend, &entrant->program, error);
    *all->choices = choices;
    return status;
}

static steno_status run_round(contest *all, int round, steno_error *error)
{
    for (trial *it = all->trials; it < all->trials + all->count; it++) {
        const double start = steno_clock();
        STENO_TRY(steno_backend_run(all->backend, it->program, (steno_counts){{it->rows}}, error));
        it->seconds[round] = (steno_clock() - start) / it->waves;
    }
    return STENO_OK;
}

/* The clocks may still be rising, so each time counts beside the first block's in the same round. */
static float typical_seconds(const contest *all, const trial *entrant)
{
    const double *first = all->trials[0].seconds;
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        ratios[round] = entrant->seconds[round] / first[round];
    return (float)(steno_median(ratios, ROUNDS) * first[ROUNDS - 1]);
}

steno_status steno_gpu_time_waves(float seconds[CHOICES], steno_backend *backend, double speed,
                                  steno_error *error)
{
    steno_vulkan_plan *plan = &steno_vulkan_backend_of(backend)->device->plan;
    contest all = {.backend = backend,
                   .choices = &plan->products[steno_vulkan_backend_tier(backend)],
                   .outputs = WIDEST_BLOCK * (int)STENO_MIN(plan->cores, MOST_ACROSS)};
    for (int i = 0; i < CHOICES; i++)
        if (all.choices->of[i].block.rows >= FEWEST_ROWS)
            enter(&all, i, plan->cores, speed);
    if (all.count < 2 || work_of(&all, all.most_rows) > speed * STENO_SLICE_SECONDS / 2)
        return STENO_OK;

    steno_linear_op product;
    STENO_TRY(steno_gpu_blank_product(&product, backend, all.most_rows, INPUTS, all.outputs, error));
    for (int i = 0; i < all.count; i++)
        STENO_TRY(prepare(&all, &all.trials[i], product, error));
    for (int round = 0; round < ROUNDS; round++)
        STENO_TRY(run_round(&all, round, error));
    for (int i = 0; i < all.count; i++)
        seconds[all.trials[i].choice] = typical_seconds(&all, &all.trials[i]);
    return STENO_OK;
}
