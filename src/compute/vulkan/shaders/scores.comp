#version 450
// One head's scaled scores. A thread holds one key, and goes through the group's rows.
#include "heads.glsl"

BUFFER(BIND_OUT, writeonly, float, scores);

void main()
{
    uint own_key = gl_GlobalInvocationID.x;
    if (!take_group(gl_WorkGroupID.z) || own_key >= group.keys)
        return;
    octet key[HEAD_OCTETS];
    UNROLL (k, HEAD_OCTETS)
        key[k] = unpack(fetch_key(key_row(own_key), k));
    for (uint row = 0; row < group.rows; row++) {
        float score = 0.0;
        UNROLL (k, HEAD_OCTETS)
            score = add_dot(score, key[k], load_query(row, k));
        scores[8 * row_at(p.target, group.first_row + row) + own_key] = score * p.scale;
    }
}
