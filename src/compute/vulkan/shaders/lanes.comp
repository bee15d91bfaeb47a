#version 450
// Shows how many subgroups a workgroup really has: one thread of each writes 1, and the others 0. Some drivers
// report one size, in their properties and in gl_SubgroupSize alike, and run another.
#extension GL_KHR_shader_subgroup_basic : require
#include "common.glsl"

BUFFER(BIND_OUT, writeonly, uint, elected);

void main() { elected[THREAD] = subgroupElect() ? 1 : 0; }
