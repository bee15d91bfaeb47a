#version 450
// Wide attention with NVIDIA's reductions. They seldom run, but leave the main loop more registers.
#extension GL_NV_cooperative_matrix2 : require
#include "attention_wide.glsl"

float larger(const in float a, const in float b) { return max(a, b); }

sum_tile row_peaks(sum_tile tile, float least)
{
    coopMatReduceNV(tile, tile, gl_CooperativeMatrixReduceRowNV, larger);
    UNROLL (e, tile.length())
        tile[e] = max(tile[e], least);
    return tile;
}
