// How the cooperative product reads its weights; matrix.h draws the layout. A lane loads its own share of a
// slab, 16 bytes at a time. If that is DIRECT, these are the very elements that it holds of each tile.
#include "product.glsl"
#include "cooperative.glsl"

// Left to itself, NVIDIA's compiler puts off these loads until after a norm, where each is waited for.
BUFFER(BIND_WEIGHTS, readonly volatile, uvec4, early_weights);
BUFFER(BIND_WEIGHTS, readonly volatile, uint, early_scales);

const bool BYTES = FORMAT == WEIGHTS_INT8;
const uint SLAB_TILES = SLAB_INPUTS / TILE_DEPTH;
const uint OWN_OCTETS = TILE_COLUMNS * TILE_DEPTH / 8 / HOLDERS; // of a tile
const uint SHARE_WORDS = SLAB_TILES * OWN_OCTETS / (BYTES ? 2 : 1), SLAB_WORDS = SHARE_WORDS * HOLDERS;

struct slab_share {
    uvec4 words[4]; // SHARE_WORDS of them; an array of a specialised size cannot be assigned
    uvec4 scales;   // two in each word
};

uint slab_count() { return DIVIDE_UP(p.inputs, SLAB_INPUTS / 8); }

// A block that hangs over an end reads the last strip or slab again.
uint strip_at(uint column) { return min(column, p.outputs - 1) / TILE_COLUMNS * p.weight_stride; }

slab_share fetch_slab(uint strip, uint slab)
{
    slab = min(slab, slab_count() - 1);
    slab_share share;
    uint at = strip + LANE % HOLDERS + slab * SLAB_WORDS;
    UNROLL (i, SHARE_WORDS)
        share.words[i] = NORMS ? early_weights[at + i * HOLDERS] : weights[at + i * HOLDERS];
    uint scales_at = 4 * (strip + slab_count() * SLAB_WORDS) + slab * (TILE_COLUMNS / 2) +
                     SCALE_SLOT(LANE, 0, LANE_OUTPUTS, LANES, TILE_COLUMNS) / 2;
    UNROLL (i, BYTES ? DIVIDE_UP(LANE_OUTPUTS, 2) : 0)
        share.scales[i] = NORMS ? early_scales[scales_at + i] : weight_scales[scales_at + i];
    return share;
}

float16_t scale_of(slab_share share, uint i)
{
    if (LANE_OUTPUTS == 1)
        return unpackFloat2x16(share.scales[0] >> LANE % 2 * 16).x;
    uint slot = i * LANE_OUTPUTS / 8;
    return unpackFloat2x16(share.scales[slot / 2])[slot % 2];
}

uvec4 octet_of(slab_share share, uint k)
{
    if (!BYTES)
        return share.words[k];
    uvec4 halves;
    UNROLL (pair, 4) {
        // A byte under the exponent of 1024 is the f16 number 1024 + byte, so no conversion is needed.
        uint biased = share.words[k / 2][k % 2 * 2 + pair / 2] >> pair % 2 * 8 & 0x00FF00FFu | 0x64006400u;
        halves[pair] = packFloat2x16((unpackFloat2x16(biased) - float16_t(1024 + 128)) *
                                     f16vec2(scale_of(share, 2 * pair), scale_of(share, 2 * pair + 1)));
    }
    return halves;
}

const uint TILE_PITCH = TILE_DEPTH / 8, TILE_DESK = TILE_COLUMNS * TILE_PITCH;
shared uvec4 desks[DIRECT ? 1 : THREADS / LANES * TILE_DESK];

right_tile tile_of(slab_share share, uint t)
{
    right_tile tile;
    if (DIRECT) {
        UNROLL (i, OWN_OCTETS) {
            uvec4 halves = octet_of(share, t * OWN_OCTETS + i);
            UNROLL (e, 8)
                tile[8 * i + e] = unpackFloat2x16(halves[e / 2])[e % 2];
        }
        return tile;
    }
    uint desk = gl_SubgroupID * TILE_DESK;
    share_desk();
    UNROLL (i, OWN_OCTETS)
        desks[desk + LANE % TILE_COLUMNS * TILE_PITCH + LANE / TILE_COLUMNS * OWN_OCTETS + i] =
            octet_of(share, t * OWN_OCTETS + i);
    share_desk();
    coopMatLoad(tile, desks, desk, TILE_PITCH, BY_COLUMNS);
    return tile;
}
