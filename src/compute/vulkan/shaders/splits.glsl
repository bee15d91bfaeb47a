// When few groups are live, several workgroups share each one's keys. Each leaves, for every row, its
// weighted sum of values and then (peak, total weight), and attention_merge.comp joins them.
#include "heads.glsl"

const uint PART_WORDS = HEAD_SIZE / 4 + 1;

uint split_count() { return clamp(p.shares / max(live_counts[p.count], 1), 1, p.max_splits); }
uint keys_per_split()
{
    return DIVIDE_UP(DIVIDE_UP(group.keys, PLAIN_THREADS), split_count()) * PLAIN_THREADS;
}
uint part_at(uint share, uint row)
{
    return ((share * gl_NumWorkGroups.y + gl_WorkGroupID.y) * ROWS + row) * PART_WORDS;
}
