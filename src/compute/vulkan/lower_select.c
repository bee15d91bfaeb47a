/* Choosing tokens as dispatches. */
#include "compute/vulkan/dispatches.h"

_Static_assert(sizeof(steno_select_rule) == 16 * sizeof(uint32_t) && STENO_MAX_CANDIDATES == 33 &&
                   sizeof(steno_selection) == 8 + STENO_MAX_CANDIDATES * 8 && sizeof(steno_boost) == 8,
               "as in the select shaders");

void steno_vulkan_lower_select(steno_vulkan_dispatches *out, const steno_select_op *op)
{
    /* One more than cover the ids, since a span ends early where the rule of mass begins. */
    const uint32_t ids = (uint32_t)op->logits.columns, spans = STENO_DIVIDE_UP(ids, SELECT_SPAN) + 1;
    if (spans > PLAIN_THREADS) {
        steno_error_set(&out->error, STENO_ERROR_UNSUPPORTED,
                        "a vocabulary of %u tokens is past a GPU's limit of %d", (unsigned)ids,
                        (PLAIN_THREADS - 1) * SELECT_SPAN);
        return;
    }
    steno_vulkan_dispatch scan = {.kernel = {.shader = STENO_SHADER_SELECT_SCAN, .threads = PLAIN_THREADS},
                                  .grid = {spans, (uint32_t)out->limit, 1}};
    const shader_view logits = steno_vulkan_bind_view(out, &scan, BIND_IN, op->logits);
    scan.parameters.select = (shader_select){(uint32_t)out->count, logits, ids, spans};
    steno_vulkan_bind(out, &scan, BIND_RULES, op->rules);
    steno_vulkan_bind(out, &scan, BIND_BOOSTS, op->boosts);
    steno_vulkan_bind(out, &scan, BIND_MASK, op->mask);
    steno_vulkan_bind(out, &scan, BIND_OUT, op->out);
    scan.bindings[BIND_PARTS] =
        steno_vulkan_scratch(out, (uint64_t)out->limit * spans * SELECT_PART_WORDS * sizeof(uint32_t));

    steno_vulkan_dispatch merge = scan;
    merge.kernel.shader = STENO_SHADER_SELECT_MERGE;
    merge.grid[0] = 1;
    scan.work = 4.0 * STENO_VULKAN_WORK_PER_BYTE * ids * out->limit;
    scan.fills_scratch = merge.reads_scratch = true;
    steno_vulkan_add(out, &scan);
    steno_vulkan_add(out, &merge);
}
