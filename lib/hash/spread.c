#include "riddle/spread.h"

#include <complex.h>
#include <math.h>

#include "base/bits.h"

/* Higher frequencies contribute less than the rounding error. */
enum { MAX_FREQUENCIES = 256 };

static double compute_poisson(double mean, double count) {
    return exp(count * log(mean) - mean - lgamma_r(count + 1, &(int){}));
}

double riddle_spread_expected_chains(uint64_t n, uint64_t m, uint64_t length) {
    return (double)m * compute_poisson((double)n / (double)m, (double)length);
}

static double complex raise_to_power(double complex base, uint64_t exponent) {
    double complex power = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1)
            power *= base;
    return power;
}

/* The lengths are m independent Poisson numbers, given that their sum is n (Levin, 1981). So the
 * chance that none is over k is a coefficient of the m-th power of their generating function, cut
 * off at k; an inverse Fourier transform picks that out. */
static double compute_expected_max_chain(uint64_t n, uint64_t m) {
    if (m == 1)
        return (double)n;
    double load = (double)n / (double)m, points = 2 * ceil(8 * sqrt((double)n) + 16) + 1;
    size_t frequencies = min_size((size_t)points / 2 + 1, MAX_FREQUENCIES);
    uint64_t min_length = (uint64_t)fmax(0, load - 10 * sqrt(load) - 10),
             min_max_length = div_round_up(n, m);
    /* Lengths count from the mean, so that the coefficient to pick out is the constant one. */
    double complex partial_sums[MAX_FREQUENCIES] = {}, phase[MAX_FREQUENCIES],
                   rotation[MAX_FREQUENCIES];
    for (size_t t = 0; t < frequencies; t++) {
        double angle = 2 * M_PI * (double)t / points;
        rotation[t] = cexp(I * angle);
        phase[t] = cexp(I * angle * ((double)min_length - load));
    }
    double expected = (double)min_max_length, min_norm = pow(1e-30, 1 / (double)m);
    for (uint64_t k = min_length; k < n; k++) {
        double probability = compute_poisson(load, (double)k), none_longer = 0;
        if (k >= min_max_length && probability * (double)m * sqrt(load + 1) < 1e-7)
            break;
        for (size_t t = 0; t < frequencies; t++) {
            double complex term = partial_sums[t] += probability * phase[t];
            phase[t] *= rotation[t];
            if (k >= min_max_length && creal(term * conj(term)) > min_norm)
                none_longer += (t ? 2 : 1) * creal(raise_to_power(term, m));
        }
        if (k >= min_max_length)
            expected += 1 - none_longer / points / compute_poisson((double)n, (double)n);
    }
    return expected;
}

static double compute_harmonic_number(uint64_t m) {
    const double euler_gamma = 0.57721566490153286;
    if (m > 1000)
        return log((double)m) + euler_gamma + 1 / (2 * (double)m) -
               1 / (12 * (double)m * (double)m);
    double sum = 0;
    for (uint64_t i = 1; i <= m; i++)
        sum += 1 / (double)i;
    return sum;
}

/* The colliding pairs decide the probes and chi-squared. */
static riddle_spread derive_from_pairs(double n, double m, double pairs) {
    return (riddle_spread){.colliding_pairs = pairs,
                           .probes_per_hit = 1 + pairs / n,
                           .probes_per_miss = 2 * pairs / n,
                           .chi_squared = fmax(0, m / n * (2 * pairs + n) - n)};
}

riddle_spread riddle_spread_expected(uint64_t n, uint64_t m) {
    double keys = (double)n, buckets = (double)m;
    riddle_spread spread = derive_from_pairs(keys, buckets, keys * (keys - 1) / (2 * buckets));
    spread.empty_buckets = buckets * exp(keys * log1p(-1 / buckets));
    spread.longest_chain = compute_expected_max_chain(n, m);
    spread.keys_to_fill = buckets * compute_harmonic_number(m);
    return spread;
}

/* Returns how many of the `count` keys were needed to fill every bucket. It removes keys from
 * the end until a bucket is empty, and then restores `lengths`. */
static uint64_t count_until_full(const uint32_t *buckets, uint64_t count, uint32_t *lengths) {
    uint64_t last = count - 1;
    while (--lengths[buckets[last]])
        last--;
    for (uint64_t i = last; i < count; i++)
        lengths[buckets[i]]++;
    return last + 1;
}

riddle_spread riddle_spread_measure(const uint32_t *buckets, uint64_t n, uint64_t m,
                                    uint32_t *lengths) {
    /* The test for a full table runs once a block, outside the inner loop. */
    enum { BLOCK = 256, PREFETCH_DEPTH = 32 };
    memset(lengths, 0, m * sizeof *lengths);
    uint64_t pairs = 0, empty = m, keys_to_fill = 0;
    uint32_t max_previous_length = 0;
    for (uint64_t i = 0; i < n;) {
        uint64_t end = min_size(i + BLOCK, n);
        const uint32_t *upcoming = buckets + min_size(PREFETCH_DEPTH, n - end);
#pragma GCC unroll 4
        for (; i < end; i++) {
            __builtin_prefetch(&lengths[upcoming[i]], 1);
            uint32_t before = lengths[buckets[i]]++;
            pairs += before;
            max_previous_length = before > max_previous_length ? before : max_previous_length;
            empty -= before == 0;
        }
        if (empty == 0 && keys_to_fill == 0)
            keys_to_fill = count_until_full(buckets, end, lengths);
    }
    riddle_spread spread = derive_from_pairs((double)n, (double)m, (double)pairs);
    spread.empty_buckets = (double)empty;
    spread.longest_chain = (double)max_previous_length + 1;
    spread.keys_to_fill = (double)keys_to_fill;
    return spread;
}

/* At a low load factor the statistic is more skewed than the chi-squared distribution. So this
 * fits a distribution to its first three moments, and applies the Wilson-Hilferty normal
 * approximation. */
double riddle_spread_p_value(uint64_t n, uint64_t m, double chi_squared) {
    double keys = (double)n, degrees_of_freedom = (double)m - 1;
    double variance = 2 * degrees_of_freedom * (1 - 1 / keys);
    double third_moment =
        4 * degrees_of_freedom * (1 - 1 / keys) * (2 + (degrees_of_freedom - 5) / keys);
    if (variance <= 0 || third_moment <= 0)
        return 0.5;
    double fitted = 8 * variance * variance * variance / (third_moment * third_moment);
    double ratio = fmax(0, 1 + (chi_squared - degrees_of_freedom) * sqrt(2 / (fitted * variance)));
    double spread = 2 / (9 * fitted);
    return erfc((cbrt(ratio) - 1 + spread) / sqrt(2 * spread)) / 2;
}
