/* Rejects most unlisted URLs without normalizing them. Each entry has a host key, of the last
 * labels of its host, and a path key, which extends the host key by one segment at a time. Ports
 * and queries are ignored. */
#ifndef RIDDLE_LIST_INDEX_URL_PREFILTER_H
#define RIDDLE_LIST_INDEX_URL_PREFILTER_H

#include "base/kernel.h"
#include "list/index/key_bitmap.h"
#include "list/partition.h"
#include "text/word_search.h"

/* The functions that compute keys may load this many bytes before their text. */
enum { URL_KEY_PADDING = 16 };

/* A zero-initialized prefilter rejects nothing. */
typedef struct {
    key_bitmap hosts, paths;
    bool lacks_root_paths; /* so that no entry matches a bare host */
    bool lacks_ipv6_hosts;
} url_prefilter;

/* `size` covers the host's last two labels, or three if the last starts with a digit. */
ALWAYS_INLINE uint64_t get_label_key(const uint8_t *end, size_t size) {
    return mix_key(mix_key(0, load_last_bytes_folded(end, size)),
                   load_last_bytes_folded(end - 8, saturating_sub(size, 8)));
}

/* For a normalized host. */
ALWAYS_INLINE uint64_t get_host_key(span host) {
    /* Only the last 16 bytes matter. Bit i of `dots` is set if a dot precedes the i-th of them. */
    size_t size = min_size(span_size(host), 16);
    uint64_t dots = (find_in_last_word(host.end - 8, '.') | find_in_last_word(host.end, '.') << 8)
                        << 1 &
                    ~low_bit_mask(17 - size);
    unsigned bit = floor_log2(dots | 1);
    bool is_numeric = is_digit(*(host.end - 16 + min_size(bit, 15))) & (bit < 16);
    bit = floor_log2((dots &= ~(UINT64_C(1) << bit)) | 1);
    dots &= ~((uint64_t)is_numeric << bit);
    return get_label_key(host.end, min_size(16 - floor_log2(dots | 1), size));
}

/* Returns the key of the path of `size` bytes before `end`. `parent_key` is that of the path up to
 * its last slash; for the empty path, it is the host key. */
ALWAYS_INLINE uint64_t extend_path_key(uint64_t parent_key, const uint8_t *end, size_t size) {
    return mix_key(parent_key + size, load_last_bytes(end, size));
}

ALWAYS_INLINE bool is_url_key_rejected(const key_bitmap *bitmap, uint64_t key) {
    return bitmap->words && !key_bitmap_has(bitmap, key);
}

typedef struct {
    uint64_t host, path;
    bool is_root; /* the path is a slash, with no query */
} url_keys;

/* For a normalized URL. The bytes up to `readable_end` may be loaded. */
typedef url_keys get_url_keys_fn(span url, const uint8_t *readable_end);
DECLARE_KERNELS(get_url_keys_fn, riddle_get_url_keys);

/* Builds the prefilter in `section`, unless that already holds it. */
riddle_status riddle_url_prefilter_prepare(url_prefilter *prefilter, list_section *section,
                                           const partition *part, riddle_kernel kernel);

#endif
