#version 450
// A block of ROWS by COLUMNS outputs from f16 tiles, with both operands staged STEP inputs at a time.
//
// For many rows, subgroups split the block DOWN and ACROSS, and the next step is fetched while they multiply.
// For few, memory sets the pace: blocks are narrow so that there are many, DEEP subgroups split each step,
// and a BATCH of steps is fetched at once.
#include "product.glsl"
#include "cooperative.glsl"

const uint OCTETS = STEP / 8, PITCH = OCTETS + 1; // an odd pitch spreads a tile's rows over the banks
const uint PASS_ROWS = THREADS / OCTETS;          // fetched by all threads together
const uint SOURCE_PASSES = ROWS / PASS_ROWS, WEIGHT_PASSES = COLUMNS / PASS_ROWS;

const uint TILES_DOWN = ROWS / DOWN / TILE_ROWS, TILES_ACROSS = COLUMNS / ACROSS / TILE_COLUMNS;
const uint TILES_DEEP = STEP / DEEP / TILE_DEPTH;

// Sums leave in strips: one row of tiles from each subgroup.
const uint STRIP_ROWS = DOWN * TILE_ROWS, STRIP_PITCH = COLUMNS / 4 + 1, ROW_THREADS = COLUMNS / 8;
const uint STRIP_PASSES = DIVIDE_UP(STRIP_ROWS * ROW_THREADS, THREADS);

// Rows of the source, then rows of weights; in the end, strips.
const uint STAGED = LARGER((ROWS + COLUMNS) * PITCH, (DEEP * STRIP_ROWS) * STRIP_PITCH);
shared uvec4 staged[STAGED];

uint first_row, end_row, first_column;
uint down, across, deep; // this subgroup's place
uint source_at[SOURCE_PASSES], weights_at[WEIGHT_PASSES];
uvec4 next_source[BATCH][SOURCE_PASSES], next_weights[BATCH][WEIGHT_PASSES];
sum_tile sums[TILES_DOWN][TILES_ACROSS];

uint pass_row(uint pass) { return THREAD / OCTETS + pass * PASS_ROWS; }

// Steps past the last input read that input again, and `publish` puts zeros in their place.
uint own_input(uint step) { return step * OCTETS + THREAD % OCTETS; }

void fetch(uint first_step)
{
    UNROLL (slot, BATCH) {
        uint k = min(own_input(first_step + slot), p.inputs - 1);
        UNROLL (i, WEIGHT_PASSES)
            next_weights[slot][i] = fetch_weights(weights_at[i], k);
        UNROLL (i, SOURCE_PASSES)
            next_source[slot][i] = source[source_at[i] + k];
    }
}

// A byte under the exponent of 1024 is the f16 number 1024 + byte, so no conversion is needed.
uint scale_pair(uint bytes, float16_t scale)
{
    return packFloat2x16((unpackFloat2x16(bytes & 0x00FF00FFu | 0x64006400u) - float16_t(1024 + 128)) *
                         scale);
}

uvec4 weights_as_halves(uvec4 bits, uint k)
{
    if (FORMAT == WEIGHTS_F16)
        return bits;
    float16_t scale = unpackFloat2x16(bits.z >> (k & 4) * 4).x;
    return uvec4(scale_pair(bits.x, scale), scale_pair(bits.x >> 8, scale), scale_pair(bits.y, scale),
                 scale_pair(bits.y >> 8, scale));
}

void publish(uint slot, uint step)
{
    uint k = THREAD % OCTETS;
    uint kept = own_input(step) < p.inputs ? 0xFFFFFFFFu : 0;
    UNROLL (i, SOURCE_PASSES)
        staged[pass_row(i) * PITCH + k] = next_source[slot][i] & kept;
    UNROLL (i, WEIGHT_PASSES)
        staged[(ROWS + pass_row(i)) * PITCH + k] =
            weights_as_halves(next_weights[slot][i], min(own_input(step), p.inputs - 1));
}

void multiply()
{
    UNROLL (d, TILES_DEEP) {
        uint k = (deep * TILES_DEEP + d) * TILE_DEPTH / 8;
        right_tile w[TILES_ACROSS];
        UNROLL (j, TILES_ACROSS)
            coopMatLoad(w[j], staged, (ROWS + (across * TILES_ACROSS + j) * TILE_COLUMNS) * PITCH + k, PITCH,
                        BY_COLUMNS);
        UNROLL (i, TILES_DOWN) {
            left_tile x;
            coopMatLoad(x, staged, (i * DOWN + down) * TILE_ROWS * PITCH + k, PITCH, BY_ROWS);
            UNROLL (j, TILES_ACROSS)
                sums[i][j] = coopMatMulAdd(x, w[j], sums[i][j]);
        }
    }
}

uint strip_row(uint pass) { return (THREAD + pass * THREADS) / ROW_THREADS; }
uint own_column() { return first_column + THREAD % ROW_THREADS * 8; }

// Through shared memory the sums become octets, whose loads and stores are wide and in order.
void finish_strip(uint strip, octet shift)
{
    uint row = first_row + strip * STRIP_ROWS;
    uint rows = own_column() < p.outputs ? min(STRIP_ROWS, end_row - row) : 0;
    octet residuals[STRIP_PASSES];
    UNROLL (pass, STRIP_PASSES)
        residuals[pass] =
            strip_row(pass) < rows ? load_residual(row + strip_row(pass), own_column()) : octet(0.0);

    barrier();
    uint at = (deep * DOWN + down) * TILE_ROWS * STRIP_PITCH + across * (COLUMNS / ACROSS / 4);
    UNROLL (i, TILES_DOWN)
        if (i == strip)
            UNROLL (j, TILES_ACROSS)
                coopMatStore(sums[i][j], staged, at + j * TILE_COLUMNS / 4, STRIP_PITCH, BY_ROWS);
    barrier();

    UNROLL (pass, STRIP_PASSES)
        if (strip_row(pass) < rows) {
            octet sum = shift;
            UNROLL (d, DEEP) {
                at = (d * STRIP_ROWS + strip_row(pass)) * STRIP_PITCH + THREAD % ROW_THREADS * 2;
                sum += unpack_floats(staged[at], staged[at + 1]);
            }
            finish(row + strip_row(pass), own_column(), sum, residuals[pass]);
        }
}

void main()
{
    first_row = p.first_row + gl_WorkGroupID.y * ROWS;
    end_row = end_of_live_rows();
    first_column = gl_WorkGroupID.x * COLUMNS;
    if (first_row >= end_row)
        return;
    down = gl_SubgroupID % DOWN;
    across = gl_SubgroupID / DOWN % ACROSS;
    deep = gl_SubgroupID / (DOWN * ACROSS) % DEEP;
    UNROLL (i, SOURCE_PASSES)
        source_at[i] = source_row_at(min(first_row + pass_row(i), end_row - 1));
    UNROLL (i, WEIGHT_PASSES)
        weights_at[i] = weight_row_at(first_column + pass_row(i));
    UNROLL (i, TILES_DOWN)
        UNROLL (j, TILES_ACROSS)
            sums[i][j] = sum_tile(0.0);

    // A narrow block is over too soon to wait for its bias at the end; a wide one has no registers to spare.
    octet shift = DEEP > 1 ? load_bias(own_column()) : octet(0.0);
    if (BATCH == 1)
        fetch(0);
    ROLLED (uint step = 0; step * OCTETS < p.inputs; step += BATCH) {
        if (BATCH > 1)
            fetch(step);
        UNROLL (slot, BATCH) {
            barrier();
            publish(slot, step + slot);
            barrier();
            if (BATCH == 1)
                fetch(step + 1);
            multiply();
        }
    }

    if (DEEP == 1)
        shift = load_bias(own_column());
    ROLLED (uint strip = 0; strip < TILES_DOWN && first_row + strip * STRIP_ROWS < end_row; strip++)
        finish_strip(strip, shift);
}
