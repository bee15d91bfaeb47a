// Attention for many queries, from f16 tiles. Each subgroup has its own queries, and COLUMNS keys and values
// are staged at a time.
//
// Reducing a tile's rows is slow. So the values get more columns, 1 for a real key, and a product sums the
// weights. And a row's peak is left stale until that sum shows that a weight has grown too large, which is
// rare; the block is then weighed again. Each kernel that includes this has its own way to find the peaks.
#include "heads.glsl"
#include "cooperative.glsl"

const float MOST_SCORE = 15.0; // over the peak, in powers of two: f16 holds no more

const uint QUERY_TILES = ROWS / DOWN / TILE_ROWS, KEY_TILES = COLUMNS / TILE_COLUMNS;
const uint HEAD_TILES = HEAD_SIZE / TILE_COLUMNS; // tiles are as deep as they are wide
const uint PASSES = DIVIDE_UP(COLUMNS * HEAD_OCTETS, THREADS);

// Shared memory holds keys, values, their ones and a desk for each subgroup; first the queries, and last the
// results.
const uint PITCH = HEAD_OCTETS + 1, VALUES_AT = COLUMNS * PITCH, ONES_AT = 2 * VALUES_AT;
const uint ONES_PITCH = TILE_OCTETS | 1, DESKS_AT = ONES_AT + COLUMNS * ONES_PITCH;
const uint WEIGHT_PITCH = COLUMNS / 8 + 1, FLOAT_PITCH = TILE_COLUMNS / 4 + 1;
const uint DESK = TILE_ROWS * LARGER(DIRECT ? 0 : QUERY_TILES * WEIGHT_PITCH, FLOAT_PITCH);
shared uvec4 staged[LARGER(DESKS_AT + DOWN * DESK, (ROWS * PITCH))];

uint desk;
uvec4 next_keys[PASSES], next_values[PASSES];
left_tile query[QUERY_TILES][HEAD_TILES];
left_tile weight[QUERY_TILES][KEY_TILES];
sum_tile score[QUERY_TILES];
sum_tile start[QUERY_TILES]; // of every score: minus the row's peak
sum_tile block_total[QUERY_TILES], total[QUERY_TILES], sum[QUERY_TILES][HEAD_TILES];

uint first_row_of(uint tile) { return (gl_SubgroupID * QUERY_TILES + tile) * TILE_ROWS; }

void load_queries()
{
    UNROLL (pass, ROWS * HEAD_OCTETS / THREADS) {
        uint row = (THREAD + pass * THREADS) / HEAD_OCTETS, k = (THREAD + pass * THREADS) % HEAD_OCTETS;
        staged[row * PITCH + k] =
            pack_halves(load_query(gl_WorkGroupID.x * ROWS + row, k) * (p.scale * LOG2_E));
    }
    barrier();
    UNROLL (i, QUERY_TILES)
        UNROLL (d, HEAD_TILES)
            coopMatLoad(query[i][d], staged, first_row_of(i) * PITCH + d * TILE_OCTETS, PITCH, BY_ROWS);
}

void fetch(uint first_key)
{
    UNROLL (pass, PASSES) {
        uint item = THREAD + pass * THREADS, row = unindexed_key_row(first_key + item / HEAD_OCTETS);
        next_keys[pass] = keys[key_at(p.keys, row) + item % HEAD_OCTETS];
        next_values[pass] = values[key_at(p.values, row) + item % HEAD_OCTETS];
    }
}

// Keys past the end repeat the last one, so they raise no peak, and their values and their ones are zero.
void publish(uint first_key)
{
    UNROLL (pass, PASSES) {
        uint key = (THREAD + pass * THREADS) / HEAD_OCTETS, k = (THREAD + pass * THREADS) % HEAD_OCTETS;
        if (PASSES * THREADS == COLUMNS * HEAD_OCTETS || key < COLUMNS) {
            staged[key * PITCH + k] = next_keys[pass];
            staged[VALUES_AT + key * PITCH + k] = first_key + key < group.keys ? next_values[pass] : uvec4(0);
        }
    }
    if (THREAD < COLUMNS * TILE_OCTETS)
        staged[ONES_AT + THREAD / TILE_OCTETS * ONES_PITCH + THREAD % TILE_OCTETS] =
            uvec4(first_key + THREAD / TILE_OCTETS < group.keys ? packHalf2x16(vec2(1.0)) : 0);
}

// One tile of keys, less the peaks.
void score_keys(uint j)
{
    UNROLL (d, HEAD_TILES) {
        right_tile key;
        coopMatLoad(key, staged, j * TILE_COLUMNS * PITCH + d * TILE_OCTETS, PITCH, BY_COLUMNS);
        UNROLL (i, QUERY_TILES)
            score[i] = coopMatMulAdd(query[i][d], key, d == 0 ? start[i] : score[i]);
    }
}

uint weights_at(uint i, uint j) { return desk + i * TILE_ROWS * WEIGHT_PITCH + j * TILE_OCTETS; }

// A sum becomes an operand by way of memory, unless its lanes hold the same elements: that is DIRECT.
void weigh_keys()
{
    if (!DIRECT)
        share_desk();
    UNROLL (j, KEY_TILES) {
        score_keys(j);
        UNROLL (i, QUERY_TILES) {
            UNROLL (e, score[i].length())
                score[i][e] = exp2(min(score[i][e], MOST_SCORE));
            if (DIRECT)
                UNROLL (e, 8)
                    weight[i][j][e] = float16_t(score[i][e]);
            else
                coopMatStore(half_tile(score[i]), staged, weights_at(i, j), WEIGHT_PITCH, BY_ROWS);
        }
    }
    if (!DIRECT)
        share_desk();
    UNROLL (j, KEY_TILES) {
        right_tile ones;
        coopMatLoad(ones, staged, ONES_AT + j * TILE_DEPTH * ONES_PITCH, ONES_PITCH, BY_ROWS);
        UNROLL (i, QUERY_TILES) {
            if (!DIRECT)
                coopMatLoad(weight[i][j], staged, weights_at(i, j), WEIGHT_PITCH, BY_ROWS);
            block_total[i] = coopMatMulAdd(weight[i][j], ones, j == 0 ? sum_tile(0.0) : block_total[i]);
        }
    }
}

bool peaks_are_stale()
{
    float highest = 0.0;
    UNROLL (i, QUERY_TILES)
        UNROLL (e, block_total[i].length())
            highest = max(highest, block_total[i][e]);
    return subgroupAny(highest > exp2(MOST_SCORE - 1.0));
}

// Every element becomes the greatest of its row, or `least`.
sum_tile row_peaks(sum_tile tile, float least);

// The first block sets the peaks, which start at zero; later ones can only raise them.
void update_peaks(bool first)
{
    sum_tile highest[QUERY_TILES];
    UNROLL (i, QUERY_TILES)
        highest[i] = sum_tile(LOWEST);
    ROLLED (uint j = 0; j < KEY_TILES; j++) {
        score_keys(j);
        UNROLL (i, QUERY_TILES)
            UNROLL (e, score[i].length())
                highest[i][e] = max(highest[i][e], score[i][e]);
    }
    UNROLL (i, QUERY_TILES) {
        sum_tile rise = row_peaks(highest[i], first ? LOWEST : 0.0), decay = rise;
        UNROLL (e, decay.length())
            decay[e] = weight_of(0.0, max(rise[e], 0.0));
        start[i] -= rise;
        total[i] = total[i] * decay;
        UNROLL (d, HEAD_TILES)
            sum[i][d] = sum[i][d] * decay;
    }
}

void add_values()
{
    UNROLL (i, QUERY_TILES)
        total[i] += block_total[i];
    UNROLL (j, KEY_TILES)
        UNROLL (d, HEAD_TILES) {
            right_tile value;
            coopMatLoad(value, staged, VALUES_AT + j * TILE_DEPTH * PITCH + d * TILE_OCTETS, PITCH, BY_ROWS);
            UNROLL (i, QUERY_TILES)
                sum[i][d] = coopMatMulAdd(weight[i][j], value, sum[i][d]);
        }
}

void write_results()
{
    barrier();
    UNROLL (i, QUERY_TILES)
        UNROLL (d, HEAD_TILES)
            coopMatStore(half_tile(sum[i][d] / total[i]), staged, first_row_of(i) * PITCH + d * TILE_OCTETS,
                         PITCH, BY_ROWS);
    barrier();
    ROLLED (uint item = THREAD; item < ROWS * HEAD_OCTETS; item += THREADS) {
        uint row = item / HEAD_OCTETS, k = item % HEAD_OCTETS;
        if (gl_WorkGroupID.x * ROWS + row < group.rows)
            STORE(p.target, target, head_at(p.target, gl_WorkGroupID.x * ROWS + row) + k,
                  unpack_halves(staged[row * PITCH + k]))
    }
}

void main()
{
    if (!take_group(gl_WorkGroupID.z) || gl_WorkGroupID.x * ROWS >= group.rows)
        return;
    desk = DESKS_AT + gl_SubgroupID * DESK;
    fetch(0);
    load_queries();
    UNROLL (i, QUERY_TILES) {
        start[i] = total[i] = sum_tile(0.0);
        UNROLL (d, HEAD_TILES)
            sum[i][d] = sum_tile(0.0);
    }
    ROLLED (uint first_key = 0; first_key < group.keys; first_key += COLUMNS) {
        barrier();
        publish(first_key);
        barrier();
        fetch(first_key + COLUMNS);
        ROLLED (bool updated = false;; updated = true) {
            weigh_keys();
            if (updated || !(peaks_are_stale() || first_key == 0))
                break;
            update_peaks(first_key == 0);
        }
        add_values();
    }
    write_results();
}
