#version 450
// Copies one head of a group's rows into its slot of a store: from `queries` to `target`, an octet a thread.
#include "heads.glsl"

void main()
{
    uint row = gl_GlobalInvocationID.x / HEAD_OCTETS, k = gl_GlobalInvocationID.x % HEAD_OCTETS;
    if (take_group(gl_WorkGroupID.z) && row < group.rows)
        STORE(p.target, target, key_at(p.target, p.slot_rows * group.first_key + row) + k, load_query(row, k))
}
