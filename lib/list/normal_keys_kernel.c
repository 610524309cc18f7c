#include "base/simd.h"
#include "list/normal_keys.h"

/* Lower-case letters, digits and - . _ */
static const byte_set normal_name_bytes = {{0x88, 0xc8, 0xc8, 0xc8, 0xc8, 0xc8, 0xc8, 0xc8, 0xc8,
                                            0xc8, 0xc0, 0x40, 0x40, 0x44, 0x44, 0x60},
                                           false};

/* Printable ASCII, except the space and " # % ( , ; < > [ \ ` { | */
static const byte_set normal_path_bytes = {{0xb8, 0xfc, 0xf8, 0xf8, 0xfc, 0xf8, 0xfc, 0xfc, 0xf8,
                                            0xfc, 0xfc, 0x54, 0x50, 0xfc, 0xf4, 0x7c},
                                           false};

/* Whether the name bytes from `first` to `end`, with these `dots`, are labels of which the last
 * starts with a letter. */
ALWAYS_INLINE bool is_normal_name(const uint8_t *group, uint64_t dots, size_t first, size_t end) {
    dots &= low_bit_mask(end) & ~low_bit_mask(first);
    return dots && !(dots & (dots << 1 | UINT64_C(1) << first)) && floor_log2(dots) + 1 < end &&
           is_letter(group[floor_log2(dots) + 1]);
}

/* `path` starts with a slash. Returns its size without a final slash, or 0 if it is not normal. */
ALWAYS_INLINE size_t measure_normal_path(span path) {
    simd_set members = simd_set_load(&normal_path_bytes);
    uint64_t faults = 0, question_marks = 0, previous_slashes = 0;
    for (size_t offset = 0; offset < span_size(path); offset += 64) {
        const uint8_t *group = path.start + offset;
        uint64_t mask = low_bit_mask(span_size(path) - offset),
                 slashes = simd_find_byte(group, '/');
        uint64_t marks = simd_find_byte(group, '?') & mask;
        faults |= mask & (~simd_find_members(group, &members) |
                          ((slashes << 1 | previous_slashes >> 63) &
                           (slashes | marks | simd_find_byte(group, '.'))));
        question_marks |= marks;
        previous_slashes = slashes;
    }
    bool drops_slash = (path.end[-1] == '/') & !question_marks & (span_size(path) > 1);
    return faults || path.end[-1] == '?' ? 0 : span_size(path) - drops_slash;
}

riddle_entry_type KERNEL(riddle_find_normal_key)(span text, riddle_bytes *key_bytes) {
    bool is_https = memcmp(text.start, "https://", 8) == 0;
    size_t scheme_size = (is_https ? 8U : 0U) + (memcmp(text.start, "http://", 7) == 0 ? 7U : 0U);
    if (scheme_size >= span_size(text) || span_size(text) > MAX_URL_SIZE)
        return RIDDLE_TEXT;
    const uint8_t *group = text.start += scheme_size;
    size_t size = span_size(text);
    simd_set members = simd_set_load(&normal_name_bytes);
    uint64_t others = ~simd_find_members(group, &members) | ~low_bit_mask(size);
    uint64_t dots = simd_find_byte(group, '.');
    if (!others)
        return RIDDLE_TEXT;
    size_t end = count_trailing_zeros(others);
    *key_bytes = span_to_bytes(text);
    if (end == size)
        return !scheme_size && is_normal_name(group, dots, 0, end) ? RIDDLE_DOMAIN : RIDDLE_TEXT;
    if (group[end] == '@')
        return !scheme_size && end && size < 64 &&
                       count_trailing_zeros(others & (others - 1)) == size &&
                       is_normal_name(group, dots, end + 1, size)
                   ? RIDDLE_EMAIL
                   : RIDDLE_TEXT;
    if (group[end] != '/' || !is_normal_name(group, dots, 0, end))
        return RIDDLE_TEXT;
    size_t path_size = measure_normal_path((span){group + end, text.end});
    key_bytes->size = end + path_size;
    return path_size ? RIDDLE_URL : RIDDLE_TEXT;
}
