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

const mass NO_MASS = mass(LOWEST, 0.0);

float log_of(mass all_ids) { return all_ids.total > 0.0 ? all_ids.peak + log(all_ids.total) : LOWEST; }

void main()
{
    if (own_row() >= live_counts[p.count])
        return;
    select_rule rule = rules[own_row()];
    bool offers = THREAD < p.spans, below = THREAD < spans_below(rule);
    uint at = own_row() * p.spans + min(THREAD, p.spans - 1);
    mass own = offers ? summaries[at].allowed : NO_MASS;

    bool broken = true_of_any(summaries[at].broken != 0);
    mass raw = mass_of_all(offers ? summaries[at].raw : NO_MASS);
    mass lower = mass_of_all(below ? own : NO_MASS), upper = mass_of_all(below ? NO_MASS : own);
    if (log_of(upper) > lower.peak) {
        offers = offers && !below;
        lower = NO_MASS;
    }
    vec2 allowed = add_masses(vec2(lower.peak, lower.total), vec2(upper.peak, upper.total));

    uint count = 0, taken = 0;
    ROLLED (uint place = 0; place < (broken ? 0 : wanted(rule)); place++) {
        contender best = offers ? summaries[at].best[taken] : contender(LOWEST, 0, LOWEST);
        uint winner = winner_of_all(best);
        if (best.id == winner && best.merit > LOWEST) {
            selections[own_row()].candidates[place] =
                candidate(winner, best.logit - allowed.x - log(allowed.y));
            taken++;
        }
        count += winner != NOBODY ? 1 : 0;
    }
    if (THREAD == 0) {
        selections[own_row()].count = count;
        selections[own_row()].probe_probability =
            rule.probe >= 0 && !broken ? share_of(logit_of(rule.probe), raw.peak) / raw.total : 0.0;
    }
}
