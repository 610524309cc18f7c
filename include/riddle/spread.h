/* How n different keys lie in m chained buckets: as measured, and as a truly random function would
 * put them on average. */
#ifndef RIDDLE_SPREAD_H
#define RIDDLE_SPREAD_H

#include "riddle/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct riddle_spread {
    double empty_buckets;   /* m (1 - 1/m)^n */
    double colliding_pairs; /* n (n - 1) / 2m */
    double longest_chain;   /* the real expectation; near ln n / ln ln n only for a vast n = m */
    double keys_to_fill;    /* every bucket: m H(m). Measured, it is 0 if one stays empty */
    double probes_per_hit;  /* 1 + (n - 1) / 2m */
    double probes_per_miss; /* (n - 1) / m: each key is looked for among the others */
    double chi_squared;     /* of the chain lengths: m - 1 */
} riddle_spread;

/* `n` and `m` are from 1 to 2^32, here and below. */
RIDDLE_API riddle_spread riddle_spread_expected(uint64_t n, uint64_t m);

/* How many chains have `length` keys, by Poisson's law: m e^-a a^length / length!, for a = n/m. */
RIDDLE_API double riddle_spread_expected_chains(uint64_t n, uint64_t m, uint64_t length);

/* Takes each key's bucket, below m, in order; n < 2^32. Writes the m chain lengths to `lengths`. */
RIDDLE_API riddle_spread riddle_spread_measure(const uint32_t *buckets, uint64_t n, uint64_t m,
                                               uint32_t *lengths);

/* About the chance that a random function's chi-squared is this large or larger. It needs enough
 * keys that a few pairs are expected to collide. */
RIDDLE_API double riddle_spread_p_value(uint64_t n, uint64_t m, double chi_squared);

#ifdef __cplusplus
}
#endif

#endif
