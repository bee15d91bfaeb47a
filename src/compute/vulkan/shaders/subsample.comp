#version 450
// A 3 x 3 convolution with a stride of 2. A thread makes one octet of one pixel; workgroups are (x, line).
#include "depthwise.glsl"

BUFFER(BIND_IN, readonly, float, frames);
BUFFER(BIND_EXPANSION, readonly, uvec4, expansion);

// Bins before the first wrap around, and so are past the last.
uint bin_under(uint bin, uint tap) { return 2 * bin + tap - p.padding; }

octet expanding[10]; // this thread's octet of each row of the filter, which it needs nine times

octet expand(uint line, uint bin)
{
    octet sum = expanding[9];
    UNROLL (tap, 9) {
        uint mel = bin_under(bin, tap % 3);
        float value = frames[8 * row_at(p.source, line + tap / 3) + min(mel, p.mels - 1)];
        sum = add_scaled(sum, expanding[tap], mel < p.mels ? value : 0.0);
    }
    return octet(max(sum[0], 0.0), max(sum[1], 0.0));
}

void main()
{
    uint line = gl_WorkGroupID.y, bin = gl_GlobalInvocationID.x / p.channels,
         k = gl_GlobalInvocationID.x % p.channels;
    if (bin >= p.bins || line * p.bins >= live_counts[p.count])
        return;
    if (p.mels != 0)
        UNROLL (row, 10)
            expanding[row] = FILTER_ROW(expansion, row, k);
    octet sum = FILTER_ROW(taps, 9, k);
    ROLLED (uint tap = 0; tap < 9; tap++) {
        int from = sources[3 * line + tap / 3];
        uint in_bin = bin_under(bin, tap % 3);
        if (from < 0 || in_bin >= p.in_bins)
            continue;
        uint at = row_at(p.source, uint(from) * p.in_bins + in_bin) + k;
        octet pixel = p.mels != 0 ? expand(uint(from), in_bin) : LOAD(p.source, source, at);
        sum = add_product(sum, pixel, FILTER_ROW(taps, tap, k));
    }
    STORE(p.target, target, row_at(p.target, line * p.bins + bin) + k, sum)
}
