/* A real frame is read as half as many complex points (even samples real, odd ones imaginary), transformed,
 * and pulled apart again. The transform decimates in frequency with constant geometry: in every pass,
 * butterfly i reads points i, i + count, i + 2 count... and writes consecutive ones. That leaves the bins in
 * digit-reversed order, which the last step undoes as it reads them. */
#include "audio/fft.h"

#include "base/compiler.h"

#include <math.h>
#include <stddef.h>

enum { MAX_RADIX = 5 };

typedef struct point {
    float re, im;
} point;

static inline point add(point a, point b)
{
    return (point){a.re + b.re, a.im + b.im};
}

static inline point subtract(point a, point b)
{
    return (point){a.re - b.re, a.im - b.im};
}

static inline point multiply(point a, point b)
{
    return (point){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static inline point times_minus_i(point a)
{
    return (point){a.im, -a.re};
}

static inline point mix(float weight_a, point a, float weight_b, point b)
{
    return (point){weight_a * a.re + weight_b * b.re, weight_a * a.im + weight_b * b.im};
}

static inline point load(const steno_lanes *points, size_t index, int lane)
{
    return (point){points[2 * index].lane[lane], points[2 * index + 1].lane[lane]};
}

static inline void store(steno_lanes *points, size_t index, int lane, point value)
{
    points[2 * index].lane[lane] = value.re;
    points[2 * index + 1].lane[lane] = value.im;
}

static inline point root(const steno_fft *fft, size_t k)
{
    return (point){fft->cosine[k], fft->sine[k]};
}

static inline void butterfly_2(const point *x, point *y)
{
    y[0] = add(x[0], x[1]);
    y[1] = subtract(x[0], x[1]);
}

static inline void butterfly_4(const point *x, point *y)
{
    const point even_sum = add(x[0], x[2]), even_difference = subtract(x[0], x[2]);
    const point odd_sum = add(x[1], x[3]), odd_difference = times_minus_i(subtract(x[1], x[3]));
    y[0] = add(even_sum, odd_sum);
    y[1] = add(even_difference, odd_difference);
    y[2] = subtract(even_sum, odd_sum);
    y[3] = subtract(even_difference, odd_difference);
}

STENO_ALWAYS_INLINE void butterfly_5(const point *x, point *y)
{
    const float cos_72 = 0.30901699F, sin_72 = 0.95105652F, cos_144 = -0.80901699F, sin_144 = 0.58778525F;
    const point outer_sum = add(x[1], x[4]), outer_difference = times_minus_i(subtract(x[1], x[4]));
    const point inner_sum = add(x[2], x[3]), inner_difference = times_minus_i(subtract(x[2], x[3]));
    const point cosines_1 = add(x[0], mix(cos_72, outer_sum, cos_144, inner_sum));
    const point cosines_2 = add(x[0], mix(cos_144, outer_sum, cos_72, inner_sum));
    const point sines_1 = mix(sin_72, outer_difference, sin_144, inner_difference);
    const point sines_2 = mix(sin_144, outer_difference, -sin_72, inner_difference);
    y[0] = add(x[0], add(outer_sum, inner_sum));
    y[1] = add(cosines_1, sines_1);
    y[2] = add(cosines_2, sines_2);
    y[3] = subtract(cosines_2, sines_2);
    y[4] = subtract(cosines_1, sines_1);
}

/* `done` is the product of the earlier passes' radices. `radix` is a constant wherever this is inlined. */
STENO_ALWAYS_INLINE void run_pass(const steno_fft *fft, size_t radix, size_t done,
                                  const steno_lanes *restrict in, steno_lanes *restrict out)
{
    const size_t count = (size_t)fft->size / 2 / radix;
    for (size_t group = 0; group < count; group += done) {
        point twiddles[MAX_RADIX];
        for (size_t k = 1; k < radix; k++)
            twiddles[k] = root(fft, 2 * k * group);
        for (size_t i = group; i < group + done; i++, out += 2 * radix) {
            for (int lane = 0; lane < STENO_FFT_LANES; lane++) {
                point x[MAX_RADIX], y[MAX_RADIX];
                STENO_UNROLL
                for (size_t k = 0; k < radix; k++)
                    x[k] = load(in, i + k * count, lane);
                if (radix == 2)
                    butterfly_2(x, y);
                else if (radix == 4)
                    butterfly_4(x, y);
                else
                    butterfly_5(x, y);
                STENO_UNROLL
                for (size_t k = 0; k < radix; k++)
                    store(out, k, lane, k == 0 ? y[0] : multiply(y[k], twiddles[k]));
            }
        }
    }
}

static size_t next_radix(size_t points_left)
{
    return points_left % 4 == 0 ? 4 : points_left % 2 == 0 ? 2 : 5;
}

/* Bins k and -k of the complex transform give bin k of the even samples and of the odd ones, twice over. */
static void separate(const steno_fft *fft, const steno_lanes *restrict points, steno_lanes *restrict power)
{
    const size_t count = (size_t)fft->size / 2;
    for (size_t k = 0; k <= count; k++) {
        const size_t ahead = fft->place[k < count ? k : 0], behind = fft->place[k > 0 ? count - k : 0];
        const point twiddle = root(fft, k);
        for (int lane = 0; lane < STENO_FFT_LANES; lane++) {
            const point a = load(points, ahead, lane), b = load(points, behind, lane);
            const point even = {a.re + b.re, a.im - b.im}, odd = {a.im + b.im, b.re - a.re};
            const point bin = add(even, multiply(odd, twiddle));
            power[k].lane[lane] = 0.25F * (bin.re * bin.re + bin.im * bin.im);
        }
    }
}

static void transform(const steno_fft *fft, steno_lanes *samples, steno_lanes *power)
{
    steno_lanes scratch[STENO_FFT_MAX_SIZE];
    steno_lanes *in = samples, *out = scratch;
    const size_t count = (size_t)fft->size / 2;
    for (size_t done = 1; done < count;) {
        const size_t radix = next_radix(count / done);
        if (radix == 2)
            run_pass(fft, 2, done, in, out);
        else if (radix == 4)
            run_pass(fft, 4, done, in, out);
        else
            run_pass(fft, 5, done, in, out);
        done *= radix;
        steno_lanes *const spent = in;
        in = out;
        out = spent;
    }
    separate(fft, in, power);
}

STENO_WIDEN(transform, (const steno_fft *fft, steno_lanes *samples, steno_lanes *power),
            (fft, samples, power))

void steno_fft_power(const steno_fft *fft, steno_lanes *samples, steno_lanes *power)
{
    transform_widest(fft, samples, power);
}

static void gather(const float *restrict signal, int hop, const float *restrict window, int count,
                   steno_lanes *restrict out)
{
    for (int i = 0; i < count; i++) {
        STENO_UNROLL
        for (int lane = 0; lane < STENO_FFT_LANES; lane++)
            out[i].lane[lane] = signal[(ptrdiff_t)lane * hop + i] * window[i];
    }
}

STENO_WIDEN(gather, (const float *signal, int hop, const float *window, int count, steno_lanes *out),
            (signal, hop, window, count, out))

void steno_fft_gather(const float *signal, int hop, const float *window, int count, steno_lanes *out)
{
    gather_widest(signal, hop, window, count, out);
}

bool steno_fft_init(steno_fft *fft, int size)
{
    if (size < 2 || size > STENO_FFT_MAX_SIZE || size % 2 != 0)
        return false;
    fft->size = size;
    for (int k = 0; k < size; k++) {
        fft->cosine[k] = (float)cos(-2 * STENO_PI * k / size);
        fft->sine[k] = (float)sin(-2 * STENO_PI * k / size);
    }
    const size_t count = (size_t)size / 2;
    for (size_t bin = 0; bin < count; bin++) {
        size_t place = 0;
        for (size_t left = count, digits = bin; left > 1;) {
            const size_t radix = next_radix(left);
            if (left % radix != 0)
                return false;
            place = place * radix + digits % radix;
            digits /= radix;
            left /= radix;
        }
        fft->place[bin] = (uint8_t)place;
    }
    return true;
}
