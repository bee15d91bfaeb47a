#version 450
// One subgroup loads tiles whose elements are their own numbers, and each lane reports what it got.
#include "common.glsl"
#include "cooperative.glsl"

BUFFER(BIND_OUT, writeonly, shader_fragment, fragments);

const uint OCTETS = TILE_COLUMNS * TILE_DEPTH / 8; // of the largest tile
shared uvec4 halves[OCTETS], floats[2 * OCTETS];

void main()
{
    for (uint k = LANE; k < OCTETS; k += LANES) {
        octet numbers = octet(0, 1, 2, 3, 4, 5, 6, 7) + float(8 * k);
        halves[k] = pack_halves(numbers);
        UNROLL (part, 2)
            floats[2 * k + part] = floatBitsToUint(numbers[part]);
    }
    barrier();
    left_tile left;
    right_tile right;
    sum_tile sum;
    coopMatLoad(left, halves, 0, TILE_DEPTH / 8, BY_ROWS);
    coopMatLoad(right, halves, 0, TILE_DEPTH / 8, BY_COLUMNS);
    coopMatLoad(sum, floats, 0, TILE_COLUMNS / 4, BY_ROWS);

    fragments[LANE].values = right.length();
    UNROLL (e, min(right.length(), MAX_LANE_VALUES))
        fragments[LANE].places[e] = uint(right[e]);
    bool same = left.length() == 8 && sum.length() == 8;
    UNROLL (e, min(left.length(), sum.length()))
        same = same && float(left[e]) == sum[e];
    fragments[LANE].sums_are_left = uint(same);
}
