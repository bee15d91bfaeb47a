// The operands of products and norms.
#include "common.glsl"

layout(push_constant) uniform parameters { shader_rows p; };

BUFFER(BIND_IN, readonly, uvec4, source);
BUFFER(BIND_IN + 1, readonly, uint, source_index);
BUFFER(BIND_OUT, writeonly, uvec4, target);
BUFFER(BIND_GAIN, readonly, uvec4, norm_gain);
BUFFER(BIND_SHIFT, readonly, uvec4, norm_shift);

uint end_of_live_rows() { return min(live_counts[p.count], p.end_row); }
uint source_row_at(uint row) { return INDEXED_ROW_AT(p.source, source_index, row); }
