/* Rejects most unlisted domains in a few instructions, with a bitmap over some bytes of each entry.
 */
#ifndef RIDDLE_LIST_INDEX_DOMAIN_PREFILTER_H
#define RIDDLE_LIST_INDEX_DOMAIN_PREFILTER_H

#include "list/entry_store.h"
#include "list/index/key_bitmap.h"

typedef struct {
    uint64_t *bits; /* nullptr if the prefilter would reject too little to pay off */
    unsigned shift;
} domain_prefilter;

typedef struct {
    domain_prefilter by_suffix; /* of get_suffix_key */
    domain_prefilter by_dot;    /* of get_dot_key */
    list_section dot_words;     /* never saved, since only a small list has them */
} domain_prefilters;

ALWAYS_INLINE size_t get_prefilter_bit(const domain_prefilter *prefilter, uint64_t key) {
    return key * UINT64_C(0xd6e8feb86659fd93) >> prefilter->shift;
}

ALWAYS_INLINE bool domain_prefilter_has(const domain_prefilter *prefilter, uint64_t key) {
    size_t bit = get_prefilter_bit(prefilter, key);
    return prefilter->bits[bit / 64] >> bit % 64 & 1;
}

/* Up to 8 final bytes of the last two labels. Loads the 8 bytes before `end`, whatever `size` is.
 */
ALWAYS_INLINE uint64_t get_suffix_key(const uint8_t *end, size_t size) {
    const uint64_t ones = UINT64_C(0x0101010101010101), high_bits = 0x80 * ones;
    /* The swap puts the last byte lowest; setting bit 5 folds the case of letters. */
    uint64_t suffix = (__builtin_bswap64(load_u64(end - 8)) | 0x20 * ones) & ~high_bits &
                      low_bit_mask(8 * min_size(size, 8));
    uint64_t dots = ~((suffix ^ '.' * ones) + 0x7f * ones) & high_bits;
    uint64_t later_dots = dots & (dots - 1);
    return suffix & (((later_dots & -later_dots) >> 7) - 1);
}

enum { BYTES_BEFORE_DOT = 5 };

/* `bytes` are five bytes, a dot and two more, so a scan need not find the domain's boundaries. Only
 * low bits count, which ignores case. The bytes furthest from the dot give the fewest bits, because
 * an entry that is too short to have them is inserted with all their values. */
ALWAYS_INLINE uint64_t get_dot_key(uint64_t bytes) {
    return bytes & UINT64_C(0x1f1f001f1f0f0703);
}

/* Builds `by_suffix` in `section`, unless that already holds it, and then `by_dot`. */
riddle_status riddle_domain_prefilters_prepare(domain_prefilters *prefilters, list_section *section,
                                               const entry_store *store);

#endif
