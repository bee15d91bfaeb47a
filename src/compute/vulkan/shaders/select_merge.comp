#version 450
// Makes a row's selection from its spans. A thread stands for one span, and offers its contenders in turn.
#include "select.glsl"

struct candidate { // steno_candidate
    uint id;
    float logprob;
};

struct selection { // steno_selection
    float probe_probability;
    uint count;
    candidate candidates[MAX_CANDIDATES];
};

BUFFER(BIND_OUT, writeonly, selection, selections);
BUFFER(BIND_PARTS, readonly, span_summary, summaries);

void main()
{
    if (own_row() >= live_counts[p.count])
        return;
    select_rule rule = rules[own_row()];
    uint at = own_row() * p.spans + min(THREAD, p.spans - 1);
    contender offered = summaries[at].best[0], second = summaries[at].best[1];
    float probed = logit_of(max(rule.probe, 0));
    masses mass = masses_of_all(THREAD < p.spans ? summaries[at].mass : masses(vec4(LOWEST), vec4(0.0)));

    bool broken = mass.total[BROKEN] != 0.0;
    bool bans_lower = mass.total[UPPER] > 0.0 && mass.peak[UPPER] + log(mass.total[UPPER]) > mass.peak[LOWER];
    if (bans_lower)
        mass.peak[LOWER] = LOWEST;
    if (THREAD >= p.spans || (bans_lower && THREAD < spans_below(rule)))
        offered = NOBODY;

    uint count = 0, taken = 0;
    contender placed; // in place THREAD
    ROLLED (uint place = 0; place < (broken ? 0 : wanted(rule)); place++) {
        contender winner = winner_of_all(offered);
        count += winner.x > LOWEST ? 1 : 0;
        if (place == THREAD)
            placed = winner;
        if (offered.x > LOWEST && offered.y == winner.y) {
            offered = second;
            second = summaries[at].best[min(++taken + 1, MAX_CANDIDATES - 1)];
        }
    }

    float peak = max(mass.peak[LOWER], mass.peak[UPPER]);
    float total = mass.total[LOWER] * share_of(mass.peak[LOWER], peak) +
                  mass.total[UPPER] * share_of(mass.peak[UPPER], peak);
    if (THREAD < count)
        selections[own_row()].candidates[THREAD] = candidate(uint(placed.y), placed.z - peak - log(total));
    if (THREAD == 0) {
        selections[own_row()].count = count;
        selections[own_row()].probe_probability =
            rule.probe >= 0 && !broken ? share_of(probed, mass.peak[RAW]) / mass.total[RAW] : 0.0;
    }
}
