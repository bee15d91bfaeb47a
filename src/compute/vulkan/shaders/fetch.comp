#version 450
// Brings an input from the host's memory, 16 bytes a thread.
#include "common.glsl"

layout(push_constant) uniform parameters { uint words; };

BUFFER(BIND_IN, readonly, uvec4, source);
BUFFER(BIND_OUT, writeonly, uvec4, target);

void main()
{
    for (uint i = gl_GlobalInvocationID.x; i < words; i += gl_NumWorkGroups.x * THREADS)
        target[i] = source[i];
}
