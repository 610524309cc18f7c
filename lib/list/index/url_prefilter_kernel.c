#include "base/simd.h"
#include "list/index/url_prefilter.h"

/* Returns the slashes of the 64 bytes at `offset` that lie in the path, and a bit for the path's
 * end if that is among them. */
ALWAYS_INLINE uint64_t find_segment_ends(span path, size_t offset, const uint8_t *readable_end,
                                         bool *is_last) {
    const uint8_t *group = path.start + offset;
    size_t size = span_size(path) - offset;
    uint8_t copy[64];
    if (readable_end - group < 64)
        group = memcpy(memset(copy, 0, sizeof copy), group, size);
    uint64_t ends = simd_find_byte(group, '?') | ~low_bit_mask(size);
    *is_last = ends;
    return (simd_find_byte(group, '/') & (ends - 1) & ~ends) | (ends & -ends);
}

url_keys KERNEL(riddle_get_url_keys)(span url, const uint8_t *readable_end) {
    url_keys keys = {};
    const uint8_t *root = nullptr;
    bool is_last = false;
    for (size_t offset = 0; !is_last; offset += 64) {
        for (uint64_t ends = find_segment_ends(url, offset, readable_end, &is_last); ends;
             ends &= ends - 1) {
            const uint8_t *end = url.start + offset + count_trailing_zeros(ends);
            if (!root) {
                root = end;
                span host = {url.start, end};
                keys.path = keys.host =
                    get_host_key(is_digit(end[-1]) ? riddle_split_url(url).host : host);
            } else if (end == root + 1) {
                keys.is_root = end == url.end;
                break;
            }
            keys.path = extend_path_key(keys.path, end, (size_t)(end - root));
        }
    }
    return keys;
}
