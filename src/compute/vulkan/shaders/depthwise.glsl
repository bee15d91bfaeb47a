// The operands of depthwise convolutions.
#include "common.glsl"

layout(push_constant) uniform parameters { shader_depthwise p; };

BUFFER(BIND_IN, readonly, uvec4, source);
BUFFER(BIND_OUT, writeonly, uvec4, target);
BUFFER(BIND_SOURCES, readonly, int, sources);
BUFFER(BIND_FILTER, readonly, uvec4, taps);

// Octet `k` of a filter's row.
#define FILTER_ROW(words, row, k) LOAD_FLOATS(words, (row)*p.channels + (k))

octet add_product(octet sum, octet a, octet b)
{
    return octet(fma(a[0], b[0], sum[0]), fma(a[1], b[1], sum[1]));
}
