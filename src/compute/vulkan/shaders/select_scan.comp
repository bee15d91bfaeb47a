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

shared float staged[SELECT_SPAN];

select_rule rule;
uint first_id, end_id;
float logit[OWN]; // LOWEST if banned or taken

uint own_id(uint i) { return first_id + THREAD + i * THREADS; }

// (peak, total)
vec2 own_mass()
{
    vec2 own = vec2(LOWEST, 0.0);
    UNROLL (i, OWN)
        own.x = max(own.x, logit[i]);
    UNROLL (i, OWN)
        own.y += share_of(logit[i], own.x);
    return own;
}

void apply_boosts()
{
    UNROLL (i, OWN)
        staged[THREAD + i * THREADS] = logit[i];
    barrier();
    for (uint i = THREAD; i < rule.boost_count; i += THREADS) {
        boost entry = boosts[rule.first_boost + i];
        if (entry.id >= first_id && entry.id < end_id)
            staged[entry.id - first_id] =
                entry.amount > LOWEST ? staged[entry.id - first_id] + entry.amount : LOWEST;
    }
    barrier();
    UNROLL (i, OWN)
        logit[i] = staged[THREAD + i * THREADS];
}

bool is_banned(uint id)
{
    bool banned = (mask[min(id, p.ids - 1) / 32] >> id % 32 & rule.use_mask) != 0;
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
    contender best = NOBODY;
    UNROLL (i, OWN)
        if (logit[i] > best.x)
            best = contender(logit[i], own_id(i), logit[i], 0.0);
    return best;
}

// Draws are rare, and their code is long: one copy of it serves all ids, which pass through the first.
contender own_draw()
{
    contender best = NOBODY;
    ROLLED (uint i = 0; i < OWN; i++) {
        float merit = logit[0] / rule.temperature + gumbel_noise(own_id(i));
        if (logit[0] > LOWEST && merit > best.x)
            best = contender(merit, own_id(i), logit[0], 0.0);
        UNROLL (j, OWN - 1)
            logit[j] = logit[j + 1];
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
    vec2 raw = own_mass();

    if (rule.boost_count > 0)
        apply_boosts();
    UNROLL (i, OWN)
        if (is_banned(own_id(i)))
            logit[i] = LOWEST;
    vec2 allowed = own_mass(), none = vec2(LOWEST, 0.0);
    mat2x4 own = transpose(mat4x2(raw, below ? allowed : none, below ? none : allowed, vec2(0.0, broken)));
    masses mass = masses_of_all(masses(own[0], own[1]));
    if (THREAD == 0)
        summaries[at].mass = mass;

    ROLLED (uint place = 0; place < wanted(rule); place++) {
        contender winner = winner_of_all(rule.temperature > 0.0 ? own_draw() : own_best());
        if (THREAD == 0)
            summaries[at].best[place] = winner;
        UNROLL (i, OWN)
            if (own_id(i) == uint(winner.y))
                logit[i] = LOWEST;
    }
}
