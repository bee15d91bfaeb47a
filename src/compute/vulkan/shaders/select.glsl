// Choosing tokens takes two kernels: select_scan.comp sums up each span of a row's ids, and select_merge.comp
// joins the spans. None of them straddles `mass_first`, so that rule bans whole spans, and can wait for the
// second.
#include "common.glsl"

const uint MAX_CANDIDATES = 33, NOBODY = 0xFFFFFFFF;

struct select_rule { // steno_select_rule
    int probe;
    uint first_boost, boost_count, use_mask;
    int bans[8];
    uint mass_first, candidates;
    float temperature;
    uint seed;
};

// The sum of exp(logit) over some ids is `total * exp(peak)`.
struct mass {
    float peak, total;
};

struct contender {
    float merit; // the logit, or what a draw made of it
    uint id;
    float logit;
};

struct span_summary { // SELECT_PART_WORDS
    mass raw, allowed;
    uint broken;
    contender best[MAX_CANDIDATES];
};

layout(push_constant) uniform parameters { shader_select p; };

BUFFER(BIND_IN, readonly, float, logits);
BUFFER(BIND_RULES, readonly, select_rule, rules);

shared vec2 by_thread[THREADS], by_team[THREADS / 16];

uint own_row() { return gl_WorkGroupID.y; }
float logit_of(uint id) { return logits[8 * row_at(p.logits, own_row()) + id]; }
uint wanted(select_rule rule) { return rule.temperature > 0.0 ? 1 : min(rule.candidates, MAX_CANDIDATES); }
uint spans_below(select_rule rule) { return DIVIDE_UP(min(rule.mass_first, p.ids), SELECT_SPAN); }
float share_of(float logit, float peak) { return logit > LOWEST ? exp(max(logit - peak, -87.0)) : 0.0; }

// Makes `value`, a vec2, the same in all threads: what `join` gives for all of theirs.
#define JOIN_ALL(value, join)                                                                                \
    {                                                                                                        \
        by_thread[THREAD] = value;                                                                           \
        barrier();                                                                                           \
        if (THREAD < THREADS / 16) {                                                                         \
            for (uint i = 1; i < 16; i++)                                                                    \
                value = join(value, by_thread[THREAD + i * (THREADS / 16)]);                                 \
            by_team[THREAD] = value;                                                                         \
        }                                                                                                    \
        barrier();                                                                                           \
        value = by_team[0];                                                                                  \
        for (uint i = 1; i < THREADS / 16; i++)                                                              \
            value = join(value, by_team[i]);                                                                 \
    }

vec2 add_masses(vec2 a, vec2 b)
{
    float peak = max(a.x, b.x);
    return vec2(peak, a.y * share_of(a.x, peak) + b.y * share_of(b.x, peak));
}

mass mass_of_all(mass own)
{
    vec2 value = vec2(own.peak, own.total);
    JOIN_ALL(value, add_masses)
    return mass(value.x, value.y);
}

// Of (merit, id); floats hold ids exactly.
vec2 better(vec2 a, vec2 b) { return b.x > a.x || (b.x == a.x && b.y < a.y) ? b : a; }

// The id of the best of all threads' contenders, or NOBODY.
uint winner_of_all(contender own)
{
    vec2 value = vec2(own.merit, float(own.id));
    JOIN_ALL(value, better)
    return value.x > LOWEST ? uint(value.y) : NOBODY;
}

bool true_of_any(bool own) { return winner_of_all(contender(own ? 0.0 : LOWEST, 0, 0.0)) != NOBODY; }
