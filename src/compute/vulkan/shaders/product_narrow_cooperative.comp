#version 450
// Up to a tile of rows by COLUMNS outputs. Memory and its latency set the pace, so DEEP subgroups split the
// inputs, and each asks for a BATCH of slabs at once. While those are on their way it brings the same inputs
// of the source through its own desk into tiles. If one batch covers the rows, it can normalise them too.
#include "weight_tiles.glsl"

const uint SLAB_OCTETS = SLAB_INPUTS / 8, BATCH_OCTETS = BATCH * SLAB_OCTETS;
const uint PASS_ROWS = LANES / SLAB_OCTETS, PASSES = ROWS / PASS_ROWS; // a lane has one octet of a slab's row
const uint TILES = COLUMNS / TILE_COLUMNS, ROW_OCTETS = COLUMNS / 8;

// A desk holds in turn a norm's parameters, slabs of the source, and sums. If ROWS are fewer than a tile's,
// the others make sums that nobody reads.
const uint PITCH = SLAB_OCTETS + 1, SUM_PITCH = COLUMNS / 4 + 1;
const uint DESK = LARGER(TILE_ROWS * LARGER(PITCH, SUM_PITCH), 4 * BATCH_OCTETS);
shared uvec4 staged[DEEP * DESK];
shared vec2 moments[NORMS ? ROWS * DEEP : 2];

uint desk, source_at[PASSES];
uvec4 inputs[BATCH][PASSES];
sum_tile sums[TILES];

// What a norm starts from.
const uint PARAMETER_PASSES = DIVIDE_UP(2 * BATCH_OCTETS, LANES);
octet x[BATCH][PASSES];
float origin[PASSES];
uvec4 gains[PARAMETER_PASSES], shifts[PARAMETER_PASSES];

uint pass_row(uint pass) { return pass * PASS_ROWS + LANE / SLAB_OCTETS; }

// Slabs past the last input read that input again, and get zeros in its place.
bool has_input(uint slab) { return !RAGGED_INPUTS || slab * SLAB_OCTETS + LANE % SLAB_OCTETS < p.inputs; }
uint own_input(uint slab)
{
    uint k = slab * SLAB_OCTETS + LANE % SLAB_OCTETS;
    return RAGGED_INPUTS ? min(k, p.inputs - 1) : k;
}

// Over the four lanes that share a row.
vec2 sum_over_slab(vec2 own)
{
    own += subgroupShuffleXor(own, 1);
    return own + subgroupShuffleXor(own, 2);
}

// The mean and the mean square of one of this lane's rows, from all subgroups.
vec2 join_moments(uint pass)
{
    vec2 own = vec2(0.0);
    UNROLL (d, DEEP / SLAB_OCTETS)
        own += moments[(d * SLAB_OCTETS + LANE % SLAB_OCTETS) * ROWS + pass_row(pass)];
    return sum_over_slab(own) / float(8 * p.inputs);
}

void fetch_inputs(uint first_slab)
{
    UNROLL (pass, PASSES) {
        if (NORMS)
            origin[pass] = uintBitsToFloat(source[2 * source_at[pass]].x);
        UNROLL (i, BATCH) {
            uint at = source_at[pass] + own_input(first_slab + i);
            if (NORMS)
                x[i][pass] = LOAD_FLOATS(source, at);
            else
                inputs[i][pass] = source[at];
        }
    }
    UNROLL (pass, NORMS ? PARAMETER_PASSES : 0) {
        uint at = min(2 * first_slab * SLAB_OCTETS + LANE + pass * LANES, 2 * p.inputs - 1);
        gains[pass] = norm_gain[at];
        shifts[pass] = norm_shift[at];
    }
}

// Values are taken from their row's first, which is near enough to the mean to find the variance at once.
void normalise(uint first_slab)
{
    UNROLL (pass, PARAMETER_PASSES)
        if (LANE + pass * LANES < 2 * BATCH_OCTETS) {
            staged[desk + LANE + pass * LANES] = gains[pass];
            staged[desk + 2 * BATCH_OCTETS + LANE + pass * LANES] = shifts[pass];
        }
    UNROLL (pass, PASSES) {
        vec2 own = vec2(0.0);
        UNROLL (i, BATCH) {
            x[i][pass] -= origin[pass];
            if (has_input(first_slab + i))
                own += vec2(sum_of(x[i][pass][0] + x[i][pass][1]), add_dot(0.0, x[i][pass], x[i][pass]));
        }
        own = sum_over_slab(own);
        if (LANE % SLAB_OCTETS == 0)
            moments[gl_SubgroupID * ROWS + pass_row(pass)] = own;
    }
    barrier();
    UNROLL (pass, PASSES) {
        vec2 mean = join_moments(pass);
        float factor = inversesqrt(abs(mean.y - mean.x * mean.x) + NORM_EPSILON);
        UNROLL (i, BATCH) {
            uint k = desk / 2 + i * SLAB_OCTETS + LANE % SLAB_OCTETS;
            octet scaled = matrixCompMult(x[i][pass] - mean.x, LOAD_FLOATS(staged, k));
            inputs[i][pass] = pack_halves(add_scaled(LOAD_FLOATS(staged, k + BATCH_OCTETS), scaled, factor));
        }
    }
}

void add_batch(uint first_slab)
{
    slab_share shares[BATCH][TILES];
    fetch_inputs(first_slab);
    UNROLL (i, BATCH)
        UNROLL (j, TILES)
            shares[i][j] =
                fetch_slab(strip_at(gl_WorkGroupID.x * COLUMNS + j * TILE_COLUMNS), first_slab + i);
    if (NORMS)
        normalise(first_slab);

    UNROLL (i, BATCH) {
        share_desk();
        UNROLL (pass, PASSES)
            staged[desk + pass_row(pass) * PITCH + LANE % SLAB_OCTETS] =
                has_input(first_slab + i) ? inputs[i][pass] : uvec4(0);
        share_desk();
        UNROLL (t, SLAB_TILES) {
            left_tile rows;
            coopMatLoad(rows, staged, desk + t * TILE_DEPTH / 8, PITCH, BY_ROWS);
            UNROLL (j, TILES)
                sums[j] = coopMatMulAdd(rows, tile_of(shares[i][j], t), sums[j]);
        }
    }
}

// Leaves the sums of all subgroups on the first one's desk. A thread for each float keeps this short.
void join_sums()
{
    share_desk();
    UNROLL (j, TILES)
        coopMatStore(sums[j], staged, desk + j * TILE_COLUMNS / 4, SUM_PITCH, BY_ROWS);
    barrier();
    UNROLL (pass, DIVIDE_UP(ROWS * COLUMNS, THREADS)) {
        uint item = THREAD + pass * THREADS, at = 4 * SUM_PITCH * (item / COLUMNS) + item % COLUMNS;
        if (item < ROWS * COLUMNS) {
            float joined = 0.0;
            UNROLL (d, DEEP)
                joined += uintBitsToFloat(staged[d * DESK + at / 4][at % 4]);
            staged[at / 4][at % 4] = floatBitsToUint(joined);
        }
    }
    barrier();
}

void main()
{
    uint first_row = p.first_row + gl_WorkGroupID.y * ROWS;
    uint end_row = min(end_of_live_rows(), first_row + ROWS);
    if (first_row >= end_row)
        return;
    desk = gl_SubgroupID * DESK;
    UNROLL (pass, PASSES)
        source_at[pass] = source_row_at(min(first_row + pass_row(pass), end_row - 1));

    // The first threads will finish an octet each, and ask now for what that needs.
    uint row = first_row + THREAD / ROW_OCTETS, column = gl_WorkGroupID.x * COLUMNS + THREAD % ROW_OCTETS * 8;
    bool finishes = row < end_row && column < p.outputs;
    octet sum = finishes ? load_bias(column) : octet(0.0);
    octet residual_value = finishes ? load_residual(row, column) : octet(0.0);

    UNROLL (j, TILES)
        sums[j] = sum_tile(0.0);
    if (NORMS)
        add_batch(gl_SubgroupID * BATCH);
    else
        ROLLED (uint slab = gl_SubgroupID * BATCH; slab < slab_count(); slab += DEEP * BATCH)
            add_batch(slab);

    join_sums();
    uint at = THREAD / ROW_OCTETS * SUM_PITCH + THREAD % ROW_OCTETS * 2;
    if (finishes)
        finish(row, column, sum + unpack_floats(staged[at], staged[at + 1]), residual_value);
}
