#version 450
// Wide attention with the KHR extension alone, in which a tile's rows can only be reduced on the desk.
#include "attention_wide.glsl"

sum_tile row_peaks(sum_tile tile, float least)
{
    share_desk();
    coopMatStore(tile, staged, desk, FLOAT_PITCH, BY_ROWS);
    share_desk();
    if (LANE < TILE_ROWS) {
        uint at = desk + LANE * FLOAT_PITCH;
        float highest = least;
        UNROLL (i, TILE_COLUMNS / 4)
            highest = max(highest, max_of(uintBitsToFloat(staged[at + i])));
        UNROLL (i, TILE_COLUMNS / 4)
            staged[at + i] = uvec4(floatBitsToUint(highest));
    }
    share_desk();
    coopMatLoad(tile, staged, desk, FLOAT_PITCH, BY_ROWS);
    return tile;
}
