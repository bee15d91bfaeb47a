#version 450
// Up to 8 rows by 8 outputs in f32. Memory sets the pace, so each weight is read once, straight into a
// register. A thread has four outputs and every 32nd octet of the inputs.
#include "weight_rows.glsl"

const uint SHARES = FEW_THREADS / 2, TOGETHER = FEW_ROWS / 2;

shared vec4 partial[FEW_ROWS][2][SHARES + 1];

uint source_at[FEW_ROWS];
vec4 sums[FEW_ROWS];

// With no branch between them, the loads of several rows are in flight together.
void add_rows(uint first, uint k, octet w[4])
{
    octet x[TOGETHER];
    if (has(p.source, VIEW_HALF))
        UNROLL (i, TOGETHER)
            x[i] = unpack_halves(source[source_at[first + i] + k]);
    else
        UNROLL (i, TOGETHER)
            x[i] = LOAD_FLOATS(source, source_at[first + i] + k);
    UNROLL (i, TOGETHER)
        UNROLL (j, 4)
            sums[first + i][j] = add_dot(sums[first + i][j], x[i], w[j]);
}

void main()
{
    uint first_row = p.first_row + gl_WorkGroupID.y * FEW_ROWS, end_row = end_of_live_rows();
    if (first_row >= end_row)
        return;
    uint rows = min(end_row - first_row, FEW_ROWS), column = gl_WorkGroupID.x * FEW_COLUMNS;
    uint share = THREAD % SHARES, side = THREAD / SHARES;
    UNROLL (i, FEW_ROWS) {
        source_at[i] = source_row_at(first_row + min(i, rows - 1));
        sums[i] = vec4(0.0);
    }

    for (uint k = share; k < p.inputs; k += SHARES) {
        octet w[4];
        UNROLL (j, 4)
            w[j] = load_weights(weight_row_at(column + 4 * side + j), k);
        add_rows(0, k, w);
        if (rows > TOGETHER)
            add_rows(TOGETHER, k, w);
    }

    UNROLL (i, FEW_ROWS)
        partial[i][side][share] = sums[i];
    barrier();
    if (THREAD >= rows)
        return;
    octet sum = load_bias(column), residual_value = load_residual(first_row + THREAD, column);
    for (uint i = 0; i < SHARES; i++)
        sum += octet(partial[THREAD][0][i], partial[THREAD][1][i]);
    finish(first_row + THREAD, column, sum, residual_value);
}
