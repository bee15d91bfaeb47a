#version 450
// A block of ROWS by COLUMNS outputs from f16 tiles. The source passes through shared memory STEP inputs at a
// time, and each subgroup loads its own weights. Both are fetched into registers a step ahead.
//
// Subgroups split the block DOWN and ACROSS. Where that leaves too few of them, DEEP split each step.
#define SPREADS
#include "weight_tiles.glsl"

const uint OCTETS = STEP / 8, PITCH = OCTETS + 1; // an odd pitch spreads a tile's rows over the banks
const uint PASS_ROWS = THREADS / OCTETS;          // fetched by all threads together
const uint PASSES = ROWS / PASS_ROWS;

const uint TILES_DOWN = ROWS / DOWN / TILE_ROWS, TILES_ACROSS = COLUMNS / ACROSS / TILE_COLUMNS;
const uint SLABS = STEP / DEEP / SLAB_INPUTS, BANK = ROWS * PITCH;

// Sums leave in bands: one row of tiles from each subgroup.
const uint BAND_ROWS = DOWN * TILE_ROWS, BAND_PITCH = COLUMNS / 4 + 1, ROW_THREADS = COLUMNS / 8;
const uint BAND_PASSES = DIVIDE_UP(BAND_ROWS * ROW_THREADS, THREADS);

shared uvec4 staged[LARGER(BANKS * BANK, (DEEP * BAND_ROWS * BAND_PITCH))];

uint first_row, end_row, first_column;
uint down, across, deep; // this subgroup's place
uint source_at[PASSES], weights_at[TILES_ACROSS];
uvec4 next_source[PASSES];
slab_share next_weights[SLABS][TILES_ACROSS];
sum_tile sums[TILES_DOWN][TILES_ACROSS];

uint pass_row(uint pass) { return THREAD / OCTETS + pass * PASS_ROWS; }

// Steps past the last input read that input again, and `publish` puts zeros in their place.
bool has_input(uint step) { return !RAGGED_INPUTS || step * OCTETS + THREAD % OCTETS < p.inputs; }
uint own_input(uint step) { return min(step * OCTETS + THREAD % OCTETS, p.inputs - 1); }

void fetch_source(uint step)
{
    UNROLL (i, PASSES)
        next_source[i] = source[source_at[i] + own_input(step)];
}

void fetch_weights(uint step, uint slab)
{
    UNROLL (j, TILES_ACROSS)
        next_weights[slab][j] = fetch_slab(weights_at[j], (step * DEEP + deep) * SLABS + slab);
}

void publish(uint step, uint bank)
{
    UNROLL (i, PASSES)
        staged[bank + pass_row(i) * PITCH + THREAD % OCTETS] = has_input(step) ? next_source[i] : uvec4(0);
}

void multiply(uint slab, uint bank)
{
    UNROLL (t, SLAB_TILES) {
        uint at = bank + ((deep * SLABS + slab) * SLAB_INPUTS + t * TILE_DEPTH) / 8;
        right_tile w[TILES_ACROSS];
        UNROLL (j, TILES_ACROSS)
            w[j] = tile_of(next_weights[slab][j], t);
        UNROLL (i, TILES_DOWN) {
            left_tile x;
            coopMatLoad(x, staged, at + (i * DOWN + down) * TILE_ROWS * PITCH, PITCH, BY_ROWS);
            UNROLL (j, TILES_ACROSS)
                sums[i][j] = coopMatMulAdd(x, w[j], sums[i][j]);
        }
    }
}

void take_step(uint step)
{
    uint bank = step % BANKS * BANK;
    if (BANKS == 1)
        barrier();
    publish(step, bank);
    barrier();
    fetch_source(step + 1);
    UNROLL (slab, SLABS) {
        multiply(slab, bank);
        fetch_weights(step + 1, slab);
    }
}

// ---- The ending. Through shared memory the sums become octets, whose loads and stores are wide. ----

octet next_residuals[BAND_PASSES];

uint band_row(uint pass) { return (THREAD + pass * THREADS) / ROW_THREADS; }
uint own_quad() { return THREAD % ROW_THREADS * (QUAD_GAP == 4 ? 2 : 1); }
uint own_column() { return first_column + 4 * own_quad(); }

bool has_output(uint band, uint pass)
{
    return band_row(pass) < BAND_ROWS && first_row + band * BAND_ROWS + band_row(pass) < end_row &&
           own_column() < p.outputs;
}

void fetch_residuals(uint band)
{
    UNROLL (pass, BAND_PASSES)
        next_residuals[pass] =
            has_output(band, pass)
                ? load_residual(first_row + band * BAND_ROWS + band_row(pass), own_column())
                : octet(0.0);
}

void finish_band(uint band, octet shift)
{
    octet residuals[BAND_PASSES];
    UNROLL (pass, BAND_PASSES)
        residuals[pass] = next_residuals[pass];
    if (band + 1 < TILES_DOWN)
        fetch_residuals(band + 1);
    barrier();
    uint at = (deep * DOWN + down) * TILE_ROWS * BAND_PITCH + across * (COLUMNS / ACROSS / 4);
    UNROLL (j, TILES_ACROSS)
        coopMatStore(sums[band][j], staged, at + j * TILE_COLUMNS / 4, BAND_PITCH, BY_ROWS);
    barrier();

    UNROLL (pass, BAND_PASSES)
        if (has_output(band, pass)) {
            octet sum = shift;
            UNROLL (d, DEEP) {
                at = (d * BAND_ROWS + band_row(pass)) * BAND_PITCH + own_quad();
                sum += unpack_floats(staged[at], staged[at + QUAD_GAP / 4]);
            }
            finish(first_row + band * BAND_ROWS + band_row(pass), own_column(), sum, residuals[pass]);
        }
}

// Workgroups that run together take a few rows of blocks, so that a small cache serves both operands.
void take_block()
{
    const uint HEIGHT = 4;
    uint top = gl_WorkGroupID.y / HEIGHT * HEIGHT, height = min(HEIGHT, gl_NumWorkGroups.y - top);
    uint number = (gl_WorkGroupID.y - top) * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    first_row = p.first_row + (top + number % height) * ROWS;
    end_row = min(end_of_live_rows(), first_row + ROWS);
    first_column = number / height * COLUMNS;
}

void main()
{
    take_block();
    if (first_row >= end_row)
        return;
    down = gl_SubgroupID % DOWN;
    across = gl_SubgroupID / DOWN % ACROSS;
    deep = gl_SubgroupID / (DOWN * ACROSS) % DEEP;
    UNROLL (i, PASSES)
        source_at[i] = source_row_at(min(first_row + pass_row(i), end_row - 1));
    UNROLL (j, TILES_ACROSS)
        weights_at[j] = strip_at(first_column + (across * TILES_ACROSS + j) * TILE_COLUMNS);

    fetch_source(0);
    UNROLL (slab, SLABS)
        fetch_weights(0, slab);
    UNROLL (i, TILES_DOWN)
        UNROLL (j, TILES_ACROSS)
            sums[i][j] = sum_tile(0.0);
    ROLLED (uint step = 0; step * OCTETS < p.inputs; step++)
        take_step(step);

    octet shift = load_bias(own_column());
    fetch_residuals(0);
    UNROLL (band, TILES_DOWN)
        finish_band(band, shift);
}
