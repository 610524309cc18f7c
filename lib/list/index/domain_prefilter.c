#include "list/index/domain_prefilter.h"

/* A longer list has the keys of most domains in a text. */
enum { MAX_DOMAINS_BY_SUFFIX = 1 << 22, MAX_DOMAINS_BY_DOT = 1 << 17 };

static bool init_prefilter(domain_prefilter *prefilter, list_section *section, size_t min_bit_count,
                           bool *is_filled) {
    size_t bit_count = round_up_to_power_of_two(min_bit_count);
    prefilter->shift = 64 - floor_log2(bit_count);
    return (prefilter->bits = reserve_words(section, bit_count / 64, is_filled));
}

static void insert_key(domain_prefilter *prefilter, uint64_t key) {
    size_t bit = get_prefilter_bit(prefilter, key);
    prefilter->bits[bit / 64] |= UINT64_C(1) << bit % 64;
}

/* Chooses a dot that precedes a letter: if possible one with two bytes after it, and then the one
 * with the most bytes before it. Inserts its keys, and returns their number. */
static size_t insert_dot_keys(domain_prefilter *prefilter, span domain) {
    uint64_t bytes = 0, unknown_bits = get_dot_key(UINT64_MAX);
    for (size_t dot = 0; dot + 1 < span_size(domain) && unknown_bits; dot++) {
        if (domain.start[dot] != '.' || !is_letter(domain.start[dot + 1]))
            continue;
        size_t missing_after = dot + 2 == span_size(domain);
        uint64_t missing_bits =
            get_dot_key(low_bit_mask(8 * saturating_sub(BYTES_BEFORE_DOT, dot)) |
                        ~low_bit_mask(64 - 8 * missing_after));
        if (missing_bits < unknown_bits) {
            bytes = load_u64(domain.start + dot - BYTES_BEFORE_DOT - missing_after) >>
                    8 * missing_after;
            unknown_bits = missing_bits;
        }
    }
    if (unknown_bits == get_dot_key(UINT64_MAX)) /* only in a crafted file */
        return 0;
    size_t key_count = 0;
    uint64_t subset = 0;
    do {
        insert_key(prefilter, get_dot_key(bytes & ~unknown_bits) | subset);
        key_count++;
    } while ((subset = next_subset(subset, unknown_bits)));
    return key_count;
}

static span get_domain(const entry_store *store, size_t row) {
    span key = span_from_bytes(
        read_key_bytes(UNCHECKED, &store->partitions[RIDDLE_DOMAIN], RIDDLE_DOMAIN, row));
    return store->flags & HAS_SCOPED_DOMAIN ? get_domain_name(key) : key;
}

/* The keys of both prefilters span a dot. */
static bool has_single_label(const entry_store *store) {
    bool is_found = store->flags & HAS_TOP_LEVEL_DOMAIN;
    size_t count = store->flags & HAS_SCOPED_DOMAIN ? get_type_count(store, RIDDLE_DOMAIN) : 0;
    for (size_t row = 0; row < count && !is_found; row++)
        is_found = !contains_text(get_domain(store, row), ".");
    return is_found;
}

riddle_status riddle_domain_prefilters_prepare(domain_prefilters *prefilters, list_section *section,
                                               const entry_store *store) {
    size_t count = get_type_count(store, RIDDLE_DOMAIN);
    if (count > MAX_DOMAINS_BY_SUFFIX || has_single_label(store))
        return RIDDLE_OK;
    bool is_filled;
    if (!init_prefilter(&prefilters->by_suffix, section, max_size(16 * count, 1 << 16), &is_filled))
        return RIDDLE_ERROR_MEMORY;
    for (size_t row = 0; row < count && !is_filled; row++) {
        span domain = get_domain(store, row);
        insert_key(&prefilters->by_suffix, get_suffix_key(domain.end, span_size(domain)));
    }
    if (count > MAX_DOMAINS_BY_DOT)
        return RIDDLE_OK;
    domain_prefilter *by_dot = &prefilters->by_dot;
    if (!init_prefilter(by_dot, &prefilters->dot_words, max_size(64 * count, 1 << 19), &is_filled))
        return RIDDLE_ERROR_MEMORY;
    /* Many short domains would saturate the bitmap, so it is dropped once half may be set. */
    size_t max_key_count = 8 * prefilters->dot_words.size / 2;
    for (size_t row = 0, key_count = 0; row < count && by_dot->bits; row++)
        if ((key_count += insert_dot_keys(by_dot, get_domain(store, row))) > max_key_count)
            by_dot->bits = nullptr;
    return RIDDLE_OK;
}
