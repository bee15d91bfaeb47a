// Sums over the threads of a workgroup that holds one row.
shared vec4 partial[2][THREADS / 16];
shared float single[2][THREADS];

// Each of a kernel's sums has its own `turn`, which saves a barrier between them.
float sum_over_row(float value, uint turn)
{
    single[turn][THREAD] = value;
    barrier();
    if (THREAD < THREADS / 16) {
        vec4 sum = vec4(0.0);
        UNROLL (i, 16)
            sum[i % 4] += single[turn][THREAD + i * (THREADS / 16)];
        partial[turn][THREAD] = sum;
    }
    barrier();
    vec4 sum = vec4(0.0);
    UNROLL (i, THREADS / 16)
        sum += partial[turn][i];
    return sum_of(sum);
}
