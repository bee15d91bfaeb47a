#version 450
// Attention for one query, where tiles would be nearly empty and latency is all that counts. A *team* of
// neighbouring lanes holds a key, an octet each, and asks for a BATCH of keys and values at once. Each team
// keeps a softmax of its own until the end.
#extension GL_KHR_shader_subgroup_shuffle : require
#include "heads.glsl"

const uint TEAMS = THREADS / HEAD_OCTETS, LANES = THREADS / DEEP;

shared octet sums[DEEP][HEAD_OCTETS];
shared vec2 masses[DEEP];

#define LANE gl_SubgroupInvocationID
uint own_team() { return (gl_SubgroupID * LANES + LANE) / HEAD_OCTETS; }
uint own_octet() { return LANE % HEAD_OCTETS; }

// Over lanes that are `from`, twice that and so on apart, up to `to`.
#define FOLD(value, join, from, to)                                                                          \
    [[unroll]] for (uint apart = from; apart < to; apart *= 2)                                               \
        value = join(value, subgroupShuffleXor(value, apart))
#define ADD(a, b) ((a) + (b))

octet query, sum = octet(0.0);
float peak = LOWEST, total = 0.0;

void rescale(float new_peak)
{
    float decay = weight_of(peak, new_peak);
    sum *= decay;
    total *= decay;
    peak = new_peak;
}

void attend(uint first_key)
{
    uint rows[BATCH];
    uvec4 own_keys[BATCH], own_values[BATCH];
    UNROLL (i, BATCH)
        rows[i] = key_row(first_key + i * TEAMS + own_team());
    UNROLL (i, BATCH)
        own_keys[i] = keys[key_at(p.keys, rows[i]) + own_octet()];
    UNROLL (i, BATCH)
        own_values[i] = values[key_at(p.values, rows[i]) + own_octet()];

    float scores[BATCH], highest = peak;
    UNROLL (i, BATCH) {
        scores[i] = add_dot(0.0, query, unpack_halves(own_keys[i])) * (p.scale * LOG2_E);
        FOLD(scores[i], ADD, 1, HEAD_OCTETS);
        highest = max(highest, scores[i]);
    }
    rescale(highest);
    UNROLL (i, BATCH) {
        float weight = first_key + i * TEAMS + own_team() < group.keys ? weight_of(scores[i], peak) : 0.0;
        total += weight;
        sum = add_scaled(sum, unpack_halves(own_values[i]), weight);
    }
}

void join_teams()
{
    float highest = peak;
    FOLD(highest, max, HEAD_OCTETS, LANES);
    rescale(highest);
    FOLD(total, ADD, HEAD_OCTETS, LANES);
    UNROLL (part, 2)
        FOLD(sum[part], ADD, HEAD_OCTETS, LANES);
}

void join_subgroups()
{
    if (LANE < HEAD_OCTETS)
        sums[gl_SubgroupID][LANE] = sum;
    if (LANE == 0)
        masses[gl_SubgroupID] = vec2(peak, total);
    barrier();
    if (own_team() > 0)
        return;
    UNROLL (i, DEEP)
        peak = max(peak, masses[i].x);
    sum = octet(0.0);
    total = 0.0;
    UNROLL (i, DEEP) {
        float weight = weight_of(masses[i].x, peak);
        sum = add_scaled(sum, sums[i][LANE], weight);
        total += weight * masses[i].y;
    }
    STORE(p.target, target, head_at(p.target, 0) + LANE, sum / total)
}

void main()
{
    if (!take_group(gl_WorkGroupID.z))
        return;
    query = load_query(0, own_octet());
    ROLLED (uint first_key = 0; first_key < group.keys; first_key += BATCH * TEAMS)
        attend(first_key);
    join_teams();
    join_subgroups();
}
