#version 450
// Attention from f16 tiles. Each subgroup has its own queries, and COLUMNS keys and values are staged at a
// time.
//
// The KHR extension cannot reduce a tile's rows, and going through shared memory for that is slow. Two things
// make it rare. A row's peak may be stale as long as the weights stay under 2^SLACK, which each lane can
// check by itself. And the values get more columns, 1 for a real key, so the product also sums the weights.
#include "heads.glsl"
#include "cooperative.glsl"

const float SLACK = 8.0;

const uint QUERY_TILES = ROWS / DOWN / TILE_ROWS, KEY_TILES = COLUMNS / TILE_COLUMNS;
const uint HEAD_STEPS = HEAD_SIZE / TILE_DEPTH,
           SUM_TILES = HEAD_SIZE / TILE_COLUMNS + 1; // the last holds totals
const uint PASSES = DIVIDE_UP(COLUMNS * HEAD_OCTETS, THREADS);

// Shared memory holds keys, values and a desk for each subgroup; before that, the queries.
const uint KEY_PITCH = HEAD_OCTETS + 1, VALUE_OCTETS = SUM_TILES * TILE_COLUMNS / 8,
           VALUE_PITCH = VALUE_OCTETS | 1;
const uint WEIGHT_PITCH = COLUMNS / 8 + 1, FLOAT_PITCH = TILE_COLUMNS / 4 + 1;
const uint VALUES_AT = COLUMNS * KEY_PITCH, DESKS_AT = VALUES_AT + COLUMNS * VALUE_PITCH;
const uint DISTANCES = DISTANCES_UNDER_TILE(TILE_ROWS, TILE_COLUMNS, COLUMNS), TERM_PITCH = DISTANCES / 4 + 1;
const uint DESK = TILE_ROWS * LARGER(QUERY_TILES * WEIGHT_PITCH, RELATIVE ? TERM_PITCH : FLOAT_PITCH);
const uint QUERY_WORDS = ROWS * KEY_PITCH;
shared uvec4 staged[LARGER(DESKS_AT + DOWN * DESK, QUERY_WORDS)];

uint desk;
uvec4 next_keys[PASSES], next_values[PASSES];
left_tile query[QUERY_TILES][HEAD_STEPS];
left_tile position_query[HEAD_STEPS]; // with relative positions, a subgroup has one tile of queries
sum_tile peak[QUERY_TILES], sum[QUERY_TILES][SUM_TILES];
sum_tile score[QUERY_TILES][KEY_TILES]; // less the peak

void share_desk()
{
    if (LOCKSTEP)
        memoryBarrier(gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    else
        controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared,
                       gl_SemanticsAcquireRelease);
}

uint first_row_of(uint tile) { return (gl_SubgroupID * QUERY_TILES + tile) * TILE_ROWS; }

void stage_queries(bool for_positions)
{
    for (uint item = THREAD; item < ROWS * HEAD_OCTETS; item += THREADS) {
        uint row = item / HEAD_OCTETS, k = item % HEAD_OCTETS, at = head() * HEAD_OCTETS + k;
        octet values = load_query(gl_WorkGroupID.x * ROWS + row, k);
        if (RELATIVE)
            values += for_positions ? LOAD_FLOATS(position_bias, at) : LOAD_FLOATS(content_bias, at);
        staged[row * KEY_PITCH + k] = pack_halves(values);
    }
    barrier();
}

void load_queries()
{
    if (RELATIVE) {
        stage_queries(true);
        UNROLL (d, HEAD_STEPS)
            coopMatLoad(position_query[d], staged, first_row_of(0) * KEY_PITCH + d * TILE_DEPTH / 8,
                        KEY_PITCH, BY_ROWS);
        barrier();
    }
    stage_queries(false);
    UNROLL (i, QUERY_TILES)
        UNROLL (d, HEAD_STEPS)
            coopMatLoad(query[i][d], staged, first_row_of(i) * KEY_PITCH + d * TILE_DEPTH / 8, KEY_PITCH,
                        BY_ROWS);
}

void fetch(uint first_key)
{
    UNROLL (pass, PASSES) {
        uint item = THREAD + pass * THREADS, row = key_row(first_key + item / HEAD_OCTETS);
        next_keys[pass] = keys[key_at(p.keys, row) + item % HEAD_OCTETS];
        next_values[pass] = values[key_at(p.values, row) + item % HEAD_OCTETS];
    }
}

// Keys past the end repeat the last one, so they raise no peak, and their values and their ones are zero.
void publish(uint first_key)
{
    UNROLL (pass, PASSES) {
        uint key = (THREAD + pass * THREADS) / HEAD_OCTETS, k = (THREAD + pass * THREADS) % HEAD_OCTETS;
        uint kept = first_key + key < group.keys ? 0xFFFFFFFFu : 0, at = VALUES_AT + key * VALUE_PITCH + k;
        if (PASSES * THREADS == COLUMNS * HEAD_OCTETS || key < COLUMNS) {
            staged[key * KEY_PITCH + k] = next_keys[pass];
            staged[at] = next_values[pass] & kept;
            if (HEAD_OCTETS + k < VALUE_OCTETS)
                staged[at + HEAD_OCTETS] = uvec4(packHalf2x16(vec2(1.0)) & kept);
        }
    }
}

// Every element becomes the greatest of its row, or `least`.
sum_tile row_peaks(sum_tile tile, float least)
{
    share_desk();
    coopMatStore(tile, staged, desk, FLOAT_PITCH, BY_ROWS);
    share_desk();
    if (gl_SubgroupInvocationID < TILE_ROWS) {
        uint at = desk + gl_SubgroupInvocationID * FLOAT_PITCH;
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

// The table's row for a query of this subgroup and a key. Those past the end repeat the last one.
uint table_row(uint row, uint key)
{
    row += gl_WorkGroupID.x * ROWS + first_row_of(0);
    return p.zero_row + uint(group.position) + min(row, group.rows - 1) - min(key, group.keys - 1);
}

// The queries times every distance under the tile, on the desk. Shared memory has no room for the table, so
// these tiles alone come straight from their buffer.
void multiply_distances(uint first_distance)
{
    // Never true. Synchronisation validation does not count a tile's load as a read, and reports a hazard on
    // a buffer that nothing else reads.
    if (p.table_rows == 0)
        staged[desk] = table[0];
    sum_tile terms[DISTANCES / TILE_COLUMNS];
    UNROLL (j, DISTANCES / TILE_COLUMNS) {
        uint at = row_at(p.table, first_distance + j * TILE_COLUMNS) + head() * HEAD_OCTETS;
        terms[j] = sum_tile(0.0);
        UNROLL (d, HEAD_STEPS) {
            right_tile distances;
            coopMatLoad(distances, table, at + d * TILE_DEPTH / 8, p.table.stride, BY_COLUMNS);
            terms[j] = coopMatMulAdd(position_query[d], distances, terms[j]);
        }
    }
    share_desk();
    UNROLL (j, DISTANCES / TILE_COLUMNS)
        coopMatStore(terms[j], staged, desk + j * TILE_COLUMNS / 4, TERM_PITCH, BY_ROWS);
    share_desk();
}

// Each query's terms lie in reverse and at their own offset, which a tile cannot be loaded from. So the lanes
// put them in the order of the keys first.
void start_with_positions(uint first_key)
{
    const uint SHARE = 2 * KEY_TILES; // words: a tile has one octet for each lane
    uint first_distance = min(table_row(0, first_key + COLUMNS - 1), p.table_rows - DISTANCES);
    multiply_distances(first_distance);
    uint row = gl_SubgroupInvocationID % TILE_ROWS, first_word = gl_SubgroupInvocationID / TILE_ROWS * SHARE;
    uvec4 ordered[SHARE];
    UNROLL (i, 4 * SHARE) {
        uint term = table_row(row, first_key + 4 * first_word + i) - first_distance;
        ordered[i / 4][i % 4] = staged[desk + row * TERM_PITCH + term / 4][term % 4];
    }
    share_desk();
    UNROLL (i, SHARE)
        staged[desk + row * TERM_PITCH + first_word + i] = ordered[i];
    share_desk();
    UNROLL (j, KEY_TILES)
        coopMatLoad(score[0][j], staged, desk + j * TILE_COLUMNS / 4, TERM_PITCH, BY_ROWS);
}

void score_keys(uint first_key)
{
    if (RELATIVE)
        start_with_positions(first_key);
    else
        UNROLL (i, QUERY_TILES)
            UNROLL (j, KEY_TILES)
                score[i][j] = sum_tile(0.0);
    UNROLL (d, HEAD_STEPS)
        UNROLL (j, KEY_TILES) {
            right_tile key;
            coopMatLoad(key, staged, j * TILE_COLUMNS * KEY_PITCH + d * TILE_DEPTH / 8, KEY_PITCH,
                        BY_COLUMNS);
            UNROLL (i, QUERY_TILES)
                score[i][j] = coopMatMulAdd(query[i][d], key, score[i][j]);
        }
    UNROLL (i, QUERY_TILES)
        UNROLL (j, KEY_TILES)
            score[i][j] = score[i][j] * (p.scale * LOG2_E) - peak[i];
}

// Element by element, over the block's tiles.
sum_tile highest_scores(uint i)
{
    sum_tile highest = score[i][0];
    UNROLL (j, KEY_TILES - 1)
        UNROLL (e, highest.length())
            highest[e] = max(highest[e], score[i][j + 1][e]);
    return highest;
}

bool peaks_are_stale()
{
    float highest = 0.0;
    UNROLL (i, QUERY_TILES) {
        sum_tile tile = highest_scores(i);
        UNROLL (e, tile.length())
            highest = max(highest, tile[e]);
    }
    return subgroupAny(highest > SLACK);
}

// The first block sets the peaks, which start at zero; later ones can only raise them.
void update_peaks(bool first)
{
    UNROLL (i, QUERY_TILES) {
        sum_tile rise = row_peaks(highest_scores(i), first ? LOWEST : 0.0), decay = rise;
        peak[i] += rise;
        UNROLL (j, KEY_TILES)
            score[i][j] -= rise;
        UNROLL (e, decay.length())
            decay[e] = weight_of(0.0, max(rise[e], 0.0));
        UNROLL (d, SUM_TILES)
            sum[i][d] = sum[i][d] * decay;
    }
}

// An accumulator can become an operand only by way of memory.
void weigh_values()
{
    share_desk();
    UNROLL (i, QUERY_TILES)
        UNROLL (j, KEY_TILES) {
            sum_tile weight = score[i][j];
            UNROLL (e, weight.length())
                weight[e] = exp2(weight[e]);
            coopMatStore(half_tile(weight), staged,
                         desk + i * TILE_ROWS * WEIGHT_PITCH + j * TILE_COLUMNS / 8, WEIGHT_PITCH, BY_ROWS);
        }
    share_desk();
    UNROLL (j, COLUMNS / TILE_DEPTH) {
        left_tile weight[QUERY_TILES];
        UNROLL (i, QUERY_TILES)
            coopMatLoad(weight[i], staged, desk + i * TILE_ROWS * WEIGHT_PITCH + j * TILE_DEPTH / 8,
                        WEIGHT_PITCH, BY_ROWS);
        UNROLL (d, SUM_TILES) {
            right_tile value;
            coopMatLoad(value, staged, VALUES_AT + j * TILE_DEPTH * VALUE_PITCH + d * TILE_COLUMNS / 8,
                        VALUE_PITCH, BY_ROWS);
            UNROLL (i, QUERY_TILES)
                sum[i][d] = coopMatMulAdd(weight[i], value, sum[i][d]);
        }
    }
}

void write_tile(uint i, uint d, sum_tile tile)
{
    share_desk();
    coopMatStore(tile, staged, desk, FLOAT_PITCH, BY_ROWS);
    share_desk();
    const uint TILE_OCTETS = TILE_COLUMNS / 8; // a tile has one octet for each lane
    uint row = gl_SubgroupInvocationID / TILE_OCTETS, k = gl_SubgroupInvocationID % TILE_OCTETS;
    uint at = desk + row * FLOAT_PITCH + 2 * k;
    row += gl_WorkGroupID.x * ROWS + first_row_of(i);
    if (row < group.rows)
        STORE(p.target, target, head_at(p.target, row) + d * TILE_OCTETS + k,
              unpack_floats(staged[at], staged[at + 1]))
}

void main()
{
    if (!take_group(gl_WorkGroupID.z) || gl_WorkGroupID.x * ROWS >= group.rows)
        return;
    desk = DESKS_AT + gl_SubgroupID * DESK;
    fetch(0);
    load_queries();
    UNROLL (i, QUERY_TILES) {
        peak[i] = sum_tile(0.0);
        UNROLL (d, SUM_TILES)
            sum[i][d] = sum_tile(0.0);
    }
    ROLLED (uint first_key = 0; first_key < group.keys; first_key += COLUMNS) {
        barrier();
        publish(first_key);
        barrier();
        fetch(first_key + COLUMNS);
        score_keys(first_key);
        if (peaks_are_stale() || first_key == 0)
            update_peaks(first_key == 0);
        weigh_values();
    }
    // One copy of the ending serves a row of tiles, which pass through the first.
    UNROLL (i, QUERY_TILES)
        ROLLED (uint d = 0; d < SUM_TILES - 1; d++) {
            write_tile(i, d, sum[i][0] / sum[i][SUM_TILES - 1]);
            UNROLL (j, SUM_TILES - 2)
                sum[i][j] = sum[i][j + 1];
        }
}
