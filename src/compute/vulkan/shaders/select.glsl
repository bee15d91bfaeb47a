// Choosing tokens takes two kernels: select_scan.comp sums up each span of a row's ids, and select_merge.comp
// joins the spans. None of them straddles `mass_first`, so that rule bans whole spans, and can wait for the
// second.
#include "common.glsl"

const uint MAX_CANDIDATES = 33;

struct select_rule { // steno_select_rule
    int probe;
    uint first_boost, boost_count, use_mask;
    int bans[8];
    uint mass_first, candidates;
    float temperature;
    uint seed;
};

// Four masses at once. The sum of exp(logit) over some ids is `total * exp(peak)`.
struct masses {
    vec4 peak, total;
};

// Of all ids before any rule; of those allowed under `mass_first` and from it on; and of one for each thread
// that saw a logit that is not finite.
const uint RAW = 0, LOWER = 1, UPPER = 2, BROKEN = 3;

// (merit, id, logit): the merit is the logit, or what a draw made of it. Floats hold ids exactly.
#define contender vec4
const contender NOBODY = contender(LOWEST, 0.0, LOWEST, 0.0);

struct span_summary { // SELECT_PART_WORDS
    masses mass;
    contender best[MAX_CANDIDATES];
};

layout(push_constant) uniform parameters { shader_select p; };

BUFFER(BIND_IN, readonly, float, logits);
BUFFER(BIND_RULES, readonly, select_rule, rules);

const uint TEAMS = PLAIN_THREADS / 16;
shared vec4 by_thread[PLAIN_THREADS], by_team[TEAMS];

uint own_row() { return gl_WorkGroupID.y; }
float logit_of(uint id) { return logits[8 * row_at(p.logits, own_row()) + id]; }
uint wanted(select_rule rule) { return rule.temperature > 0.0 ? 1 : min(rule.candidates, MAX_CANDIDATES); }
uint spans_below(select_rule rule) { return DIVIDE_UP(min(rule.mass_first, p.ids), SELECT_SPAN); }
float share_of(float logit, float peak) { return logit > LOWEST ? exp(max(logit - peak, -87.0)) : 0.0; }

// Joins `count` entries of an array pair by pair, so that few joins wait for another.
#define JOIN_TREE(value, join, count, entry)                                                                 \
    {                                                                                                        \
        vec4 tree[2 * (count)];                                                                              \
        UNROLL (i, count)                                                                                    \
            tree[i] = entry;                                                                                 \
        UNROLL (i, (count)-1)                                                                                \
            tree[(count) + i] = join(tree[2 * i], tree[2 * i + 1]);                                          \
        value = tree[2 * (count)-2];                                                                         \
    }

// Makes `value` the same in all threads: what `join` gives for all of theirs.
#define JOIN_ALL(value, join)                                                                                \
    {                                                                                                        \
        by_thread[THREAD] = value;                                                                           \
        barrier();                                                                                           \
        if (THREAD < TEAMS)                                                                                  \
            JOIN_TREE(by_team[THREAD], join, 16, by_thread[THREAD + i * TEAMS])                              \
        barrier();                                                                                           \
        JOIN_TREE(value, join, TEAMS, by_team[i])                                                            \
    }

vec4 add(vec4 a, vec4 b) { return a + b; }

masses masses_of_all(masses own)
{
    masses joined = own;
    JOIN_ALL(joined.peak, max)
    UNROLL (i, 4)
        joined.total[i] *= share_of(own.peak[i], joined.peak[i]);
    JOIN_ALL(joined.total, add)
    return joined;
}

contender better(contender a, contender b) { return b.x > a.x || (b.x == a.x && b.y < a.y) ? b : a; }

contender winner_of_all(contender own)
{
    JOIN_ALL(own, better)
    return own;
}
