#version 450
// Applies a row's rule to one span of ids, and finds the span's masses and best contenders.
#include "select.glsl"

struct boost { // steno_boost
    uint id;
    float amount;
};

BUFFER(BIND_BOOSTS, readonly, boost, boosts);
BUFFER(BIND_MASK, readonly, uint, mask);
BUFFER(BIND_PARTS, writeonly, span_summary, summaries);

const uint OWN = SELECT_SPAN / THREADS;

shared float boosted[SELECT_SPAN];

select_rule rule;
uint first_id, end_id;
float logit[OWN]; // LOWEST if banned or taken

uint own_id(uint i) { return first_id + THREAD + i * THREADS; }

mass own_mass()
{
    mass own = mass(LOWEST, 0.0);
    UNROLL (i, OWN)
        own.peak = max(own.peak, logit[i]);
    UNROLL (i, OWN)
        own.total += share_of(logit[i], own.peak);
    return own;
}

void apply_boosts()
{
    UNROLL (i, OWN)
        boosted[THREAD + i * THREADS] = logit[i];
    barrier();
    for (uint i = THREAD; i < rule.boost_count; i += THREADS) {
        boost entry = boosts[rule.first_boost + i];
        if (entry.id >= first_id && entry.id < end_id)
            boosted[entry.id - first_id] =
                entry.amount > LOWEST ? boosted[entry.id - first_id] + entry.amount : LOWEST;
    }
    barrier();
    UNROLL (i, OWN)
        logit[i] = boosted[THREAD + i * THREADS];
}

bool is_banned(uint id)
{
    bool banned = rule.use_mask != 0 && (mask[min(id, p.ids - 1) / 32] >> id % 32 & 1) != 0;
    UNROLL (i, 4)
        banned = banned || (int(id) >= rule.bans[2 * i] && int(id) < rule.bans[2 * i + 1]);
    return banned;
}

uint hash(uint value) // steno_hash
{
    value = (value ^ (value >> 16)) * 0x85EBCA6Bu;
    value = (value ^ (value >> 13)) * 0xC2B2AE35u;
    return value ^ (value >> 16);
}

// Draws are won by numbers close to 1, where a GPU's logarithm is right only to 2^-21; a series stands in
// there.
float gumbel_noise(uint id)
{
    float unit = (float(hash(hash(rule.seed) + id * 0x9E3779B9u) >> 9) + 0.5) / 8388608.0, gap = 1.0 - unit;
    float series = gap * (1.0 + gap * (1.0 / 2.0 + gap * (1.0 / 3.0 + gap * (1.0 / 4.0 + gap / 5.0))));
    return -log(gap < 0.05 ? series : -log(unit));
}

contender own_best()
{
    contender best = contender(LOWEST, 0, LOWEST);
    UNROLL (i, OWN) {
        float merit = logit[i];
        if (rule.temperature > 0.0 && merit > LOWEST)
            merit = merit / rule.temperature + gumbel_noise(own_id(i));
        if (merit > best.merit)
            best = contender(merit, own_id(i), logit[i]);
    }
    return best;
}

void main()
{
    if (own_row() >= live_counts[p.count])
        return;
    rule = rules[own_row()];
    uint span = gl_WorkGroupID.x, border = min(rule.mass_first, p.ids), at = own_row() * p.spans + span;
    bool below = span < spans_below(rule);
    first_id = below ? span * SELECT_SPAN : border + (span - spans_below(rule)) * SELECT_SPAN;
    end_id = min(first_id + SELECT_SPAN, below ? border : p.ids);

    UNROLL (i, OWN)
        logit[i] = own_id(i) < end_id ? logit_of(own_id(i)) : LOWEST;
    bool broken = false;
    UNROLL (i, OWN)
        broken = broken || (floatBitsToUint(logit[i]) & 0x7F800000) == 0x7F800000;
    broken = true_of_any(broken);
    mass raw = mass_of_all(own_mass());

    if (rule.boost_count > 0)
        apply_boosts();
    UNROLL (i, OWN)
        if (is_banned(own_id(i)))
            logit[i] = LOWEST;
    mass allowed = mass_of_all(own_mass());
    if (THREAD == 0) {
        summaries[at].raw = raw;
        summaries[at].allowed = allowed;
        summaries[at].broken = uint(broken);
    }

    ROLLED (uint place = 0; place < wanted(rule); place++) {
        contender best = own_best();
        uint winner = winner_of_all(best);
        if (winner == NOBODY ? THREAD == 0 : best.id == winner && best.merit > LOWEST)
            summaries[at].best[place] = best;
        UNROLL (i, OWN)
            if (own_id(i) == winner)
                logit[i] = LOWEST;
    }
}
