/* Rejects most unlisted e-mail addresses by the bytes around the at sign, so that a scan need not
 * find their boundaries. */
#ifndef RIDDLE_LIST_INDEX_EMAIL_PREFILTER_H
#define RIDDLE_LIST_INDEX_EMAIL_PREFILTER_H

#include "list/index/key_bitmap.h"
#include "list/partition.h"

/* An entry's key has the largest of these numbers of bytes that its local part has. */
enum { LONG_EMAIL_KEY = 8, MEDIUM_EMAIL_KEY = 6, SHORT_EMAIL_KEY = 4, MIN_EMAIL_KEY = 1 };

/* A test costs one cache miss: the long and medium keys of an address share a cache line, and the
 * few shorter keys have a small bitmap. A zero-initialized prefilter is not built. */
typedef struct {
    key_bitmap long_keys, short_keys;
} email_prefilter;

/* Of the `size` bytes before `at_sign` and the three after it. */
ALWAYS_INLINE uint64_t get_email_key(const uint8_t *at_sign, size_t size) {
    return mix_key(mix_key(size, load_last_bytes_folded(at_sign + 4, 3)),
                   load_last_bytes_folded(at_sign, size));
}

ALWAYS_INLINE uint64_t get_long_email_key(const email_prefilter *prefilter,
                                          const uint8_t *at_sign) {
    uint64_t line_bits = UINT64_MAX << (prefilter->long_keys.shift + 3);
    return (get_email_key(at_sign, MEDIUM_EMAIL_KEY) & line_bits) |
           (get_email_key(at_sign, LONG_EMAIL_KEY) & ~line_bits);
}

ALWAYS_INLINE void prefetch_email_keys(const email_prefilter *prefilter, const uint8_t *at_sign) {
    __builtin_prefetch(
        get_key_word(&prefilter->long_keys, get_email_key(at_sign, MEDIUM_EMAIL_KEY)));
}

ALWAYS_INLINE bool may_be_listed_email(const email_prefilter *prefilter, const uint8_t *at_sign) {
    return (unsigned)key_bitmap_has(&prefilter->long_keys, get_long_email_key(prefilter, at_sign)) |
           key_bitmap_has(&prefilter->long_keys, get_email_key(at_sign, MEDIUM_EMAIL_KEY)) |
           key_bitmap_has(&prefilter->short_keys, get_email_key(at_sign, SHORT_EMAIL_KEY)) |
           key_bitmap_has(&prefilter->short_keys, get_email_key(at_sign, MIN_EMAIL_KEY));
}

/* Builds the prefilter in `section`, unless that already holds it. */
riddle_status riddle_email_prefilter_prepare(email_prefilter *prefilter, list_section *section,
                                             const partition *part);

#endif
