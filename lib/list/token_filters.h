/* The second stage of token_runs_kernel.c: tests of a candidate's neighboring bytes against the
 * list's prefilters. Each returns true if in doubt. */
#ifndef RIDDLE_LIST_TOKEN_FILTERS_H
#define RIDDLE_LIST_TOKEN_FILTERS_H

#include "list/token_bitmaps.h"
#include "list/token_context.h"
#include "list/token_urls.h"

/* Parses the three numbers before `third_dot` without a branch for each digit. If they are not
 * part of an address, the result is arbitrary. */
ALWAYS_INLINE bool may_be_listed_network(const ipv4_prefilter *prefilter,
                                         const uint8_t *third_dot) {
    /* The swap puts the nearest byte lowest. Digits have bit 4 set, and dots do not. */
    const uint64_t sentinel = UINT64_C(1) << 63;
    uint64_t dots = ~__builtin_bswap64(load_u64(third_dot - 8)) & UINT64_C(0x1010101010101010);
    const uint8_t *second_dot = third_dot - 1 - count_trailing_zeros(dots | sentinel) / 8;
    const uint8_t *first_dot =
        third_dot - 1 - count_trailing_zeros((dots & (dots - 1)) | sentinel) / 8;
    uint32_t values = __builtin_bswap32((uint32_t)riddle_read_word(first_dot - 4, 4)) ^ 0x30303030;
    size_t digits = count_trailing_zeros((((values + 0x060606) | values) & 0xf0f0f0) | 1 << 24) / 8;
    uint32_t network = parse_number_before(first_dot, digits) << 24 |
                       parse_number_before(second_dot, (size_t)(second_dot - first_dot - 1)) << 16 |
                       parse_number_before(third_dot, (size_t)(third_dot - second_dot - 1)) << 8;
    uint8_t before = *(first_dot - digits - 1);
    bool may_start_in_escape = before == '%' || is_digit(before) || is_letter(before);
    return may_start_in_escape || !is_ipv4_rejected(prefilter, network);
}

/* The 64 bits of `bitmap` before the byte at `index`; the nearest is the highest. */
ALWAYS_INLINE uint64_t get_bits_before(const uint64_t *bitmap, size_t index) {
    const uint64_t *word = bitmap + FIRST_WORD + index / 64;
    return (uint64_t)(((riddle_u128)word[0] << 64 | word[-1]) >> index % 64);
}

/* The size of the labels that get_host_key would use for the host before `index`, or 0 if
 * the host needs trimming or unescaping first. */
ALWAYS_INLINE size_t measure_last_labels(const text_block *block, size_t index) {
    const uint8_t *end = block->bytes + index;
    uint64_t starts =
        get_bits_before(block->dots, index) | ~get_bits_before(block->name_bytes, index);
    unsigned bit = floor_log2(starts | 1);
    bool is_numeric = is_digit(*(end - 63 + bit));
    bit = floor_log2((starts ^= UINT64_C(1) << bit) | 1);
    starts ^= (uint64_t)is_numeric << bit;
    bit = floor_log2(starts | 1);
    const uint8_t *start = end - 63 + bit;
    bool is_doubtful = bit == 0 || is_one_of(end[-1], ".-") || *start == '-' ||
                       may_continue_escape(start[-1], *start);
    return is_doubtful ? 0 : 63 - bit;
}

enum { MAX_TESTED_PATH_SIZE = 192, URL_BATCH_SIZE = 32 };

/* Appends the key of each prefix of `path` that could be an entry's, and prefetches its word.
 * Returns the new end of `keys`, or nullptr if the path is too long or needs normalizing. */
ALWAYS_INLINE uint64_t *append_path_keys(uint64_t *keys, const key_bitmap *paths, uint64_t key,
                                         span path) {
    /* Letters, digits and ( - . = @ [ _ { ~ */
    static const byte_set plain_bytes = {{0xb8, 0xf8, 0xf8, 0xf8, 0xf8, 0xf8, 0xf8, 0xf8, 0xfc,
                                          0xf8, 0xf0, 0xf0, 0x50, 0x5c, 0xd4, 0x70},
                                         false};
    simd_set plain = simd_set_load(&plain_bytes);
    bool needs_normalizing = false;
    for (size_t base = 0; base < MAX_TESTED_PATH_SIZE && span_size(path) >= base + 64; base += 64) {
        for (uint64_t ends = ~simd_find_members(path.start + base, &plain); ends;
             ends &= ends - 1) {
            size_t size = base + count_trailing_zeros(ends);
            uint64_t prefix_key = *keys++ = extend_path_key(key, path.start + size, size);
            __builtin_prefetch(get_key_word(paths, prefix_key));
            uint8_t last = *(path.start + size - 1), next = path.start[size];
            /* A dot segment, a final dot or underscore, or an empty segment */
            needs_normalizing |= (last == '.') | (last == '_') | (last == next);
            if (next == '/')
                key = prefix_key;
            else if (is_one_of(next, "%\\&") || next >= 0x80)
                return nullptr;
            else if (size == 0 || !(is_url_punctuation(next) || next == '+'))
                return needs_normalizing ? nullptr : keys;
        }
    }
    return nullptr;
}

/* As append_path_keys, for the text after the host that ends before the byte at `index`. */
ALWAYS_INLINE uint64_t *append_url_keys(uint64_t *keys, const run_search *search,
                                        const text_block *block, size_t index, uint64_t host_key) {
    span tail = {search->text.start + block->offset + index, search->text.end};
    if (consume_prefix(&tail, ":") && (consume_number(&tail, 5) < 0 || !starts_with(tail, "/")))
        return nullptr;
    /* These continue a path, but directly after a host they end the URL. */
    if (!is_empty(tail) && is_one_of(*tail.start, "(=@[_{~"))
        return nullptr;
    return append_path_keys(keys, &search->urls.paths, host_key, tail);
}

/* Copies those of up to URL_BATCH_SIZE host ends that pass to `kept`, and returns its new end. Each
 * step is a loop of its own, so that the cache misses in a large prefilter overlap. */
ALWAYS_INLINE uint16_t *filter_url_batch(const run_search *search, const text_block *block,
                                         const uint16_t *candidates, size_t count, uint16_t *kept) {
    struct {
        uint64_t host_key, *keys_end;
        uint16_t index;
        bool is_doubtful;
    } urls[URL_BATCH_SIZE];
    size_t url_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = candidates[i], size = measure_last_labels(block, index);
        uint64_t host_key = urls[url_count].host_key = get_label_key(block->bytes + index, size);
        urls[url_count].index = candidates[i];
        /* Path keys load the bytes before the path. */
        bool is_doubtful = urls[url_count].is_doubtful = (size == 0) | (block->offset + index < 8);
        url_count += (unsigned)is_doubtful | key_bitmap_has(&search->urls.hosts, host_key);
    }
    uint64_t keys[URL_BATCH_SIZE * MAX_TESTED_PATH_SIZE], *keys_end = keys;
    for (size_t i = 0; i < url_count; i++) {
        urls[i].keys_end = urls[i].is_doubtful ? nullptr
                                               : append_url_keys(keys_end, search, block,
                                                                 urls[i].index, urls[i].host_key);
        keys_end = urls[i].keys_end ? urls[i].keys_end : keys_end;
    }
    const uint64_t *key = keys, *next_found = nullptr;
    for (size_t i = 0; i < url_count; i++) {
        /* Few keys are found, so one loop runs over those of many URLs. */
        if (!next_found || next_found < key)
            for (next_found = key;
                 next_found < keys_end && !key_bitmap_has(&search->urls.paths, *next_found);)
                next_found++;
        *kept = urls[i].index;
        kept += !urls[i].keys_end || next_found < urls[i].keys_end;
        key = urls[i].keys_end ? urls[i].keys_end : key;
    }
    return kept;
}

ALWAYS_INLINE size_t filter_urls(const run_search *search, const text_block *block,
                                 uint16_t *candidates, size_t count) {
    uint16_t *kept = candidates;
    for (size_t first = 0; first < count; first += URL_BATCH_SIZE)
        kept = filter_url_batch(search, block, candidates + first,
                                min_size(URL_BATCH_SIZE, count - first), kept);
    return (size_t)(kept - candidates);
}

/* No byte that passes follows another. */
ALWAYS_INLINE bool may_start_escape(const uint8_t *bytes) {
    uint8_t letter = bytes[1] | 0x20;
    switch (bytes[0]) {
    case '%':
        return bytes[1] == '2' ? !is_one_of(bytes[2], "02CF")
                               : is_digit(bytes[1]) || is_letter(bytes[1]);
    case '&':
        return is_one_of(letter, "#acp");
    case '=':
        return is_one_of(bytes[1], "\r\n") || memcmp(bytes, "=2E", 3) == 0 ||
               memcmp(bytes, "=3D", 3) == 0 || (is_one_of(bytes[1], "CDEF") && bytes[3] == '=');
    default:
        return is_one_of(letter, "ux");
    }
}

ALWAYS_INLINE bool passes_prefilter(const run_search *search, const text_block *block, size_t index,
                                    run_rule rule) {
    const uint8_t *candidate = block->bytes + index;
    switch (rule) {
    case RUNS_OF_DOMAINS:
        return domain_prefilter_has(&search->domains,
                                    get_dot_key(load_u64(candidate - 1 - BYTES_BEFORE_DOT)));
    case RUNS_OF_IPV4:
        return may_be_listed_network(&search->addresses, candidate);
    case RUNS_OF_AT_SIGNS:
        return may_be_listed_email(&search->emails, candidate);
    case RUNS_OF_ESCAPES:
        return may_start_escape(candidate);
    default:
        return (riddle_read_word(candidate - 4, 4) | 0x20202020) == 'f' * UINT32_C(0x01010101);
    }
}

/* Punycode changes the bytes of a name, so a block with non-ASCII bytes is not filtered by them. */
ALWAYS_INLINE bool has_prefilter(const run_search *search, const text_block *block, run_rule rule) {
    switch (rule) {
    case RUNS_OF_DOMAINS:
        return search->domains.bits && !block->has_non_ascii;
    case RUNS_OF_HOSTS:
        return search->urls.hosts.words && !block->has_non_ascii;
    case RUNS_OF_AT_SIGNS:
        return search->emails.long_keys.words && !block->has_non_ascii;
    case RUNS_OF_IPV4:
        return search->addresses.networks;
    default:
        return rule == RUNS_OF_MAPPED || rule == RUNS_OF_ESCAPES;
    }
}

/* Removes the candidates that the prefilter rejects, and returns their new count. */
ALWAYS_INLINE size_t filter_candidates(const run_search *search, const text_block *block,
                                       run_rule rule, uint16_t *candidates, size_t count) {
    if (rule == RUNS_OF_HOSTS)
        return filter_urls(search, block, candidates, count);
    for (size_t i = 0; rule == RUNS_OF_AT_SIGNS && i < count; i++)
        prefetch_email_keys(&search->emails, block->bytes + candidates[i]);
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        prefetch_next_block(block, candidates[i]);
        if (__builtin_expect(passes_prefilter(search, block, candidates[i], rule), 0))
            candidates[kept_count++] = candidates[i];
    }
    return kept_count;
}

#endif
