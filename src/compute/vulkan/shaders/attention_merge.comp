#version 450
// Merges the parts that attention_few.comp left. A thread makes one octet of one row.
#define PARTS_ACCESS
#include "splits.glsl"

void main()
{
    if (split_count() > 1 && take_group(gl_WorkGroupID.z) && THREAD / HEAD_OCTETS < group.rows)
        merge_octet(gl_WorkGroupID.z, THREAD / HEAD_OCTETS, THREAD % HEAD_OCTETS);
}
