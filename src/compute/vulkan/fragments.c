#include "compute/vulkan/fragments.h"

#include "compute/vulkan/program.h"

#include <string.h>

static uint32_t tile_values(const steno_vulkan_plan *plan)
{
    return plan->tile.columns * plan->tile.depth;
}

/* The order in which weight_tiles.glsl stages a tile in shared memory. */
static steno_vulkan_fragments staged_order(const steno_vulkan_plan *plan)
{
    steno_vulkan_fragments order = {.holders = plan->lanes, .lane_outputs = 1};
    const uint32_t own = tile_values(plan) / plan->lanes;
    for (uint32_t i = 0; i < tile_values(plan); i++) {
        const uint32_t lane = i / own, column = lane % plan->tile.columns;
        order.places[i] = (uint8_t)(column * plan->tile.depth + lane / plan->tile.columns * own + i % own);
    }
    return order;
}

/* False unless the first lanes hold each element once, and the rest repeat them. */
static bool read_places(steno_vulkan_fragments *order, const steno_vulkan_plan *plan,
                        const shader_fragment *lanes)
{
    const uint32_t own = lanes[0].values;
    if ((own != 8 && own != MAX_LANE_VALUES) || own * plan->lanes < tile_values(plan))
        return false;
    order->holders = tile_values(plan) / own;
    bool seen[STENO_VULKAN_MAX_TILE_VALUES] = {0};
    for (uint32_t i = 0; i < tile_values(plan); i++) {
        const uint32_t place = lanes[i / own].places[i % own];
        if (place >= tile_values(plan) || seen[place])
            return false;
        seen[place] = true;
        order->places[i] = (uint8_t)place;
    }
    for (uint32_t lane = 0; lane < plan->lanes; lane++) {
        const shader_fragment *model = &lanes[lane < order->holders ? lane : lane - order->holders];
        if (lanes[lane].values != own ||
            memcmp(lanes[lane].places, model->places, own * sizeof(uint32_t)) != 0)
            return false;
    }
    return true;
}

/* Whether all values that would get one scale are of one output. */
static bool scales_fit(const steno_vulkan_plan *plan, const shader_fragment *lanes, uint32_t lane_outputs)
{
    uint32_t outputs[MAX_LANE_VALUES] = {0}; /* of each slot, plus 1 */
    for (uint32_t lane = 0; lane < plan->lanes; lane++) {
        for (uint32_t i = 0; i < lanes[lane].values; i++) {
            const uint32_t slot = SCALE_SLOT(lane, i, lane_outputs, plan->lanes, plan->tile.columns);
            const uint32_t output = lanes[lane].places[i] / plan->tile.depth + 1;
            if (slot >= plan->tile.columns || (outputs[slot] != 0 && outputs[slot] != output))
                return false;
            outputs[slot] = output;
        }
    }
    return true;
}

steno_vulkan_fragments steno_vulkan_fragments_from(const steno_vulkan_plan *plan,
                                                   const shader_fragment *lanes)
{
    steno_vulkan_fragments order = {.direct_weights = true, .direct_sums = true, .lane_outputs = 1};
    if (!lanes || !read_places(&order, plan, lanes))
        return staged_order(plan);
    while (!scales_fit(plan, lanes, order.lane_outputs)) {
        order.lane_outputs *= 2;
        if (order.lane_outputs > 8)
            return staged_order(plan);
    }
    for (uint32_t lane = 0; lane < plan->lanes; lane++)
        order.direct_sums = order.direct_sums && lanes[lane].sums_are_left == 1;
    return order;
}

static steno_status ask_lanes(steno_vulkan_backend *backend, const shader_fragment **lanes,
                              steno_error *error)
{
    const steno_vulkan_plan *plan = &backend->device->plan;
    const steno_buffer *answers;
    STENO_TRY(backend->head.table->create_buffer(&backend->head, STENO_I32,
                                                 plan->lanes * sizeof **lanes / sizeof(int32_t),
                                                 STENO_BUFFER_OUTPUT, &answers, error));
    *lanes = answers->host;
    steno_vulkan_dispatches list = {.backend = backend, .limits = {{1}}};
    steno_vulkan_dispatch question = {
        .kernel = steno_vulkan_cooperative_kernel(plan, STENO_SHADER_FRAGMENTS_COOPERATIVE,
                                                  (steno_vulkan_block){0}, 1),
        .grid = {1, 1, 1}};
    steno_vulkan_bind(&list, &question, BIND_OUT, answers);
    steno_vulkan_add(&list, &question);
    const steno_counts counts = list.limits;
    steno_program *program;
    STENO_TRY(steno_vulkan_record(&list, &program, error));
    return steno_backend_run(&backend->head, program, counts, error);
}

steno_status steno_vulkan_fragments_ask(steno_vulkan_backend *backend, steno_error *error)
{
    const steno_vulkan_device *device = backend->device;
    const shader_fragment *lanes = NULL;
    if (device->plan.asks_for_fragments)
        STENO_TRY(ask_lanes(backend, &lanes, error));
    backend->fragments = steno_vulkan_fragments_from(&device->plan, lanes);
    steno_log(&device->logger, STENO_LOG_DEBUG, "weights reach their tiles %s, and attention's weights %s",
              backend->fragments.direct_weights ? "directly" : "through shared memory",
              backend->fragments.direct_sums ? "directly" : "through shared memory");
    return STENO_OK;
}
