#version 450
// A block of ROWS by 64 outputs in f32, with both operands staged 16 inputs at a time.
// A thread makes one octet of every sixteenth row.
#include "weight_rows.glsl"

const uint OWN_ROWS = ROWS / 16, FETCHED_ROWS = ROWS / 64;

// One plane for each four inputs. The padding and `weight_slot` spread writes and reads over the banks.
shared vec4 staged_source[4][ROWS + 2];
shared vec4 staged_weights[4][74];

uint weight_slot(uint column) { return column % 8 * 9 + column / 8; }

uint source_at[FETCHED_ROWS], weights_at;
octet next_source[FETCHED_ROWS], next_weights;

void fetch(uint first_octet)
{
    uint k = first_octet + THREAD % 2;
    UNROLL (i, FETCHED_ROWS)
        next_source[i] = k < p.inputs ? LOAD(p.source, source, source_at[i] + k) : octet(0.0);
    next_weights = k < p.inputs ? load_weights(weights_at, k) : octet(0.0);
}

void publish()
{
    UNROLL (part, 2) {
        uint plane = THREAD % 2 * 2 + part;
        UNROLL (i, FETCHED_ROWS)
            staged_source[plane][THREAD / 2 + 64 * i] = next_source[i][part];
        staged_weights[plane][weight_slot(THREAD / 2)] = next_weights[part];
    }
}

void main()
{
    uint first_row = p.first_row + gl_WorkGroupID.y * ROWS, end_row = end_of_live_rows();
    uint first_column = gl_WorkGroupID.x * PLAIN_BLOCK_COLUMNS;
    if (first_row >= end_row)
        return;
    UNROLL (i, FETCHED_ROWS)
        source_at[i] = source_row_at(min(first_row + THREAD / 2 + 64 * i, end_row - 1));
    weights_at = weight_row_at(first_column + THREAD / 2);

    uint own_row = THREAD / 8, own_column = THREAD % 8 * 8;
    octet sums[OWN_ROWS];
    UNROLL (i, OWN_ROWS)
        sums[i] = octet(0.0);
    fetch(0);
    ROLLED (uint k = 0; k < p.inputs; k += 2) {
        barrier();
        publish();
        barrier();
        fetch(k + 2);
        UNROLL (plane, 4) {
            vec4 w[8];
            UNROLL (j, 8)
                w[j] = staged_weights[plane][weight_slot(own_column + j)];
            UNROLL (i, OWN_ROWS) {
                vec4 x = staged_source[plane][own_row + 16 * i];
                UNROLL (j, 8)
                    sums[i][j / 4][j % 4] = add_dot(sums[i][j / 4][j % 4], x, w[j]);
            }
        }
    }

    uint column = first_column + own_column;
    octet shift = load_bias(column);
    // One copy of the long ending serves all rows, which pass through `sums[0]`.
    for (uint row = first_row + own_row; row < min(first_row + ROWS, end_row) && column < p.outputs;
         row += 16) {
        finish(row, column, sums[0] + shift, load_residual(row, column));
        UNROLL (i, OWN_ROWS - 1)
            sums[i] = sums[i + 1];
    }
}
