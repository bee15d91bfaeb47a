/* Choosing tokens. A row is copied to scratch, where banning an id is making it minus infinity. */
#include "compute/cpu/state.h"

#include "base/random.h"

#include <math.h>

/* No draw's noise, -log(-log(unit)), is larger: `steno_random_unit` stays 2^-24 below 1. */
#define LARGEST_NOISE 16.7F

typedef struct select_job {
    const steno_cpu *cpu;
    const steno_select_op *op;
} select_job;

/* Of a run of logits. Its sum is kept as a logarithm less the peak, where floats are finest. */
typedef struct mass {
    float peak, excess;
} mass;

static mass mass_of(const steno_cpu_kernels *kernels, const float *logits, int count)
{
    const float peak = kernels->peak(logits, count);
    return (mass){peak, peak == -INFINITY ? 0 : logf(kernels->sum_exp(logits, count, peak))};
}

static float logprob_in(mass all, float logit)
{
    return logit - all.peak - all.excess;
}

static void ban_masked(const steno_buffer *mask, float *logits, int count)
{
    const uint32_t *words = steno_cpu_bytes(mask);
    for (int first = 0; first < count; first += 32) {
        uint32_t bits = words[first / 32];
        for (int id = first; bits && id < count; id++, bits >>= 1)
            if (bits & 1)
                logits[id] = -INFINITY;
    }
}

static void apply_rule(const steno_select_op *op, const steno_select_rule *rule, float *logits, int count)
{
    const steno_boost *boosts = steno_cpu_bytes(op->boosts);
    for (int i = rule->first_boost; i < rule->first_boost + rule->boost_count; i++)
        logits[boosts[i].id] += boosts[i].amount;
    if (rule->use_mask)
        ban_masked(op->mask, logits, count);
    for (int i = 0; i < STENO_SELECT_BANS; i++) {
        const int end = STENO_MIN(rule->bans[i].end, count);
        for (int id = STENO_MAX(rule->bans[i].first, 0); id < end; id++)
            logits[id] = -INFINITY;
    }
}

/* The first id that the mass rule leaves. */
static int first_allowed(const steno_cpu_kernels *kernels, const float *logits, int count, int mass_first)
{
    if (mass_first <= 0 || mass_first >= count)
        return 0;
    const mass upper = mass_of(kernels, logits + mass_first, count - mass_first);
    return upper.peak + upper.excess > kernels->peak(logits, mass_first) ? mass_first : 0;
}

/* Only a logit above the worst candidate so far is looked at, and after the first hundreds few are. The
 * candidates get their logits, not yet log-probabilities. */
static void find_likeliest(const steno_cpu_kernels *kernels, const float *logits, steno_id_range ids,
                           int wanted, steno_selection *out)
{
    steno_candidate *best = out->candidates;
    float threshold = -INFINITY;
    for (int id = ids.first; (id += kernels->find_above(logits + id, ids.end - id, threshold)) < ids.end;
         id++) {
        out->count = STENO_MIN(out->count + 1, wanted);
        int place = out->count - 1;
        for (; place > 0 && best[place - 1].logprob < logits[id]; place--)
            best[place] = best[place - 1];
        best[place] = (steno_candidate){id, logits[id]};
        if (out->count == wanted)
            threshold = best[wanted - 1].logprob;
    }
}

static void draw(const float *logits, steno_id_range ids, const steno_select_rule *rule, steno_selection *out)
{
    float best = -INFINITY;
    for (int id = ids.first; id < ids.end; id++) {
        const float tempered = logits[id] / rule->temperature;
        if (tempered + LARGEST_NOISE <= best)
            continue;
        const float score =
            tempered - logf(-logf(steno_random_unit(steno_random_at(rule->seed, (uint32_t)id))));
        if (score > best) {
            best = score;
            out->candidates[0] = (steno_candidate){id, logits[id]};
            out->count = 1;
        }
    }
}

static void select_row(const void *context, int row, void *scratch)
{
    const select_job *job = context;
    const steno_select_op *op = job->op;
    const steno_cpu_kernels *kernels = &job->cpu->kernels;
    const steno_select_rule *rule = (const steno_select_rule *)steno_cpu_bytes(op->rules) + row;
    steno_selection *out = (steno_selection *)steno_cpu_bytes(op->out) + row;
    const int count = op->logits.columns;
    float *logits = scratch;

    *out = (steno_selection){0};
    if (!kernels->copy_finite(steno_cpu_view_at(&op->logits, row, 0), count, logits))
        return;
    if (rule->probe >= 0)
        out->probe_probability = expf(logprob_in(mass_of(kernels, logits, count), logits[rule->probe]));
    apply_rule(op, rule, logits, count);
    const steno_id_range ids = {first_allowed(kernels, logits, count, rule->mass_first), count};
    if (rule->temperature > 0)
        draw(logits, ids, rule, out);
    else if (rule->candidates > 0)
        find_likeliest(kernels, logits, ids, STENO_MIN(rule->candidates, STENO_MAX_CANDIDATES), out);
    const mass allowed = mass_of(kernels, logits + ids.first, count - ids.first);
    for (int i = 0; i < out->count; i++)
        out->candidates[i].logprob = logprob_in(allowed, out->candidates[i].logprob);
}

void steno_cpu_select(const steno_cpu *cpu, const steno_select_op *op, int count)
{
    steno_cpu_share(cpu, count, (size_t)op->logits.columns, select_row, &(select_job){cpu, op});
}
