// When few groups are live, several workgroups share each one's keys. Each leaves, for every row, its
// weighted sum of values and then (peak, total weight), and these parts are merged in a fixed order.
// The kernel says in PARTS_ACCESS how the parts must be seen.
#include "heads.glsl"

BUFFER(BIND_PARTS, PARTS_ACCESS, vec4, parts);

const uint PART_WORDS = HEAD_SIZE / 4 + 1;

uint split_count() { return SPLITS == 1 ? 1 : clamp(p.shares / max(live_counts[p.count], 1), 1, SPLITS); }
uint keys_per_split()
{
    return DIVIDE_UP(DIVIDE_UP(group.keys, PLAIN_THREADS), split_count()) * PLAIN_THREADS;
}
uint used_splits() { return DIVIDE_UP(group.keys, keys_per_split()); }
uint part_at(uint share, uint row)
{
    return ((share * gl_NumWorkGroups.y + gl_WorkGroupID.y) * FEW_ROWS + row) * PART_WORDS;
}

// Takes this workgroup's group and gives its keys; false if it has none.
bool take_split(out uint first_key, out uint end_key)
{
    if (!take_group(gl_WorkGroupID.z / split_count()))
        return false;
    first_key = gl_WorkGroupID.z % split_count() * keys_per_split();
    end_key = min(first_key + keys_per_split(), group.keys);
    return first_key < end_key;
}

// Octet `k` of a row's weighted sum: as the result if this workgroup had all keys, and otherwise as a part.
void leave_octet(uint row, uint k, octet sum, float peak, float total)
{
    if (split_count() == 1) {
        STORE(p.target, target, head_at(p.target, row) + k, sum / total)
        return;
    }
    uint at = part_at(gl_WorkGroupID.z, row);
    UNROLL (part, 2)
        parts[at + 2 * k + part] = sum[part];
    if (k == 0)
        parts[at + PART_WORDS - 1] = vec4(peak, total, 0.0, 0.0);
}

void merge_octet(uint group_index, uint row, uint k)
{
    // The count is fixed so that all loads can start at once; unused turns read the last part again.
    vec2 peak_and_total[SPLITS];
    octet part[SPLITS];
    float peak = LOWEST;
    UNROLL (i, SPLITS) {
        uint at = part_at(group_index * split_count() + min(i, used_splits() - 1), row);
        peak_and_total[i] = parts[at + PART_WORDS - 1].xy;
        part[i] = octet(parts[at + 2 * k], parts[at + 2 * k + 1]);
        peak = max(peak, peak_and_total[i].x);
    }
    octet sum = octet(0.0);
    float total = 0.0;
    UNROLL (i, SPLITS) {
        float weight = i < used_splits() ? weight_of(peak_and_total[i].x, peak) : 0.0;
        sum = add_scaled(sum, part[i], weight);
        total += weight * peak_and_total[i].y;
    }
    STORE(p.target, target, head_at(p.target, row) + k, sum / total)
}
