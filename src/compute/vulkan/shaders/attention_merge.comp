#version 450
// Joins the parts that attention_few.comp left, in a fixed order. A thread makes one octet of one row.
#include "splits.glsl"

BUFFER(BIND_PARTS, readonly, vec4, parts);

void main()
{
    uint splits = split_count(), row = THREAD / HEAD_OCTETS, k = THREAD % HEAD_OCTETS;
    if (splits == 1 || !take_group(gl_WorkGroupID.z) || row >= group.rows)
        return;
    uint used = DIVIDE_UP(group.keys, keys_per_split());

    // The count is fixed so that all loads can start at once; unused turns read the last part again.
    vec2 peak_and_total[MAX_KEY_SPLITS];
    octet part[MAX_KEY_SPLITS];
    float peak = LOWEST;
    UNROLL (i, MAX_KEY_SPLITS) {
        uint at = part_at(gl_WorkGroupID.z * splits + min(i, used - 1), row);
        peak_and_total[i] = parts[at + PART_WORDS - 1].xy;
        part[i] = octet(parts[at + 2 * k], parts[at + 2 * k + 1]);
        peak = max(peak, peak_and_total[i].x);
    }
    octet sum = octet(0.0);
    float total = 0.0;
    UNROLL (i, MAX_KEY_SPLITS) {
        float weight = i < used ? weight_of(peak_and_total[i].x, peak) : 0.0;
        sum = add_scaled(sum, part[i], weight);
        total += weight * peak_and_total[i].y;
    }
    STORE(p.target, target, head_at(p.target, row) + k, sum / total)
}
