// The operands of attention, stores and scores. Workgroups are laid out as (x, head, group).
#include "common.glsl"

struct group_entry { // steno_group
    uint first_row, rows, first_key, keys;
    int position;
};

layout(push_constant) uniform parameters { shader_heads p; };

BUFFER(BIND_IN, readonly, uvec4, queries);
BUFFER(BIND_OUT, writeonly, uvec4, target);
BUFFER(BIND_GROUPS, readonly, group_entry, groups);
BUFFER(BIND_KEYS, readonly, uvec4, keys);
BUFFER(BIND_KEYS + 1, readonly, uint, key_index);
BUFFER(BIND_VALUES, readonly, uvec4, values);
BUFFER(BIND_TABLE, readonly, uvec4, table);
BUFFER(BIND_CONTENT_BIAS, readonly, uvec4, content_bias);
BUFFER(BIND_POSITION_BIAS, readonly, uvec4, position_bias);

const uint HEAD_OCTETS = HEAD_SIZE / 8;

group_entry group;

// False if there is no such live group.
bool take_group(uint index)
{
    if (index >= live_counts[p.count])
        return false;
    group = groups[index];
    return true;
}

uint head() { return p.first_head + gl_WorkGroupID.y; }
uint head_at(shader_view view, uint row)
{
    return row_at(view, group.first_row + row) + head() * HEAD_OCTETS;
}

// Rows and keys past the group's end read its last one again, so everything that is read is finite.
octet load_query(uint row, uint k)
{
    uint at = head_at(p.queries, min(row, group.rows - 1)) + k;
    return LOAD(p.queries, queries, at);
}

uint unindexed_key_row(uint key) { return p.slot_rows * group.first_key + min(key, group.keys - 1); }
uint key_row(uint key)
{
    uint row = unindexed_key_row(key);
    return has(p.keys, VIEW_INDEXED) ? key_index[row] : row;
}

uint key_at(shader_view view, uint row) { return row_at(view, row) + p.head_stride * head(); }

// A key or value as it lies in memory: loads can be started long before they are unpacked.
struct packed_octet {
    uvec4 low, high;
};

#define FETCH(words, at)                                                                                     \
    (FORMAT == WEIGHTS_F16 ? packed_octet(words[at], uvec4(0))                                               \
                           : packed_octet(words[2 * (at)], words[2 * (at) + 1]))

packed_octet fetch_key(uint row, uint k) { return FETCH(keys, key_at(p.keys, row) + k); }
packed_octet fetch_value(uint row, uint k) { return FETCH(values, key_at(p.values, row) + k); }
octet unpack(packed_octet x)
{
    return FORMAT == WEIGHTS_F16 ? unpack_halves(x.low) : unpack_floats(x.low, x.high);
}

// Softmax works in powers of two.
float weight_of(float score, float peak) { return exp2(max(score - peak, -120.0)); }
