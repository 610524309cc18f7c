#include "text/bulk.h"

#include "base/simd.h"

static_assert(BULK_POSITIONS_CAPACITY >= BULK_BLOCK_SIZE + SIMD_LIST_SLACK,
              "simd_list_bits writes past its result");

/* Sixty-four readable bytes, and a mask of those that belong to the text. */
typedef struct {
    const uint8_t *bytes;
    uint64_t valid;
} group;

ALWAYS_INLINE group load_text_group(const uint8_t *text, size_t size, size_t at,
                                    uint8_t padded[64]) {
    if (__builtin_expect(size - at >= 64, 1))
        return (group){text + at, UINT64_MAX};
    memset(padded, 0, 64);
    memcpy(padded, text + at, size - at);
    return (group){padded, low_bit_mask(size - at)};
}

size_t KERNEL(riddle_count_byte)(const uint8_t *text, size_t size, uint8_t byte) {
    uint8_t padded[64];
    size_t count = 0;
    for (size_t at = 0; at < size; at += 64) {
        group next = load_text_group(text, size, at, padded);
        count += popcount(simd_find_byte(next.bytes, byte) & next.valid);
    }
    return count;
}

size_t KERNEL(riddle_find_members)(const uint8_t *text, size_t size, const byte_set *set,
                                   uint16_t positions[BULK_POSITIONS_CAPACITY]) {
    uint8_t padded[64];
    simd_set members = simd_set_load(set);
    uint16_t *end = positions;
    for (size_t at = 0; at < size; at += 64) {
        group next = load_text_group(text, size, at, padded);
        end = simd_list_bits(end, simd_find_members(next.bytes, &members) & next.valid, at);
    }
    return (size_t)(end - positions);
}

void KERNEL(riddle_collect_bytes)(const uint8_t *text, size_t size, byte_set *set) {
    uint8_t padded[64];
    simd_set known = simd_set_load(set);
    for (size_t at = 0; at < size; at += 64) {
        group next = load_text_group(text, size, at, padded);
        uint64_t unknown = ~simd_find_members(next.bytes, &known) & next.valid;
        if (!unknown)
            continue;
        for (; unknown; unknown &= unknown - 1)
            byte_set_add(set, next.bytes[count_trailing_zeros(unknown)]);
        known = simd_set_load(set);
    }
}

bool KERNEL(riddle_lower_ascii)(uint8_t *copy, const uint8_t *text, size_t size) {
    uint8_t padded[64];
    uint64_t has_non_ascii = 0;
    for (size_t at = 0; at < size; at += 64) {
        group next = load_text_group(text, size, at, padded);
        simd_bytes parts[SIMD_PARTS];
        simd_load_group(parts, next.bytes);
        has_non_ascii |= simd_high_bits(parts);
        bool whole = next.valid == UINT64_MAX;
        for (size_t part = 0; part < SIMD_PARTS; part++)
            simd_store((whole ? copy + at : padded) + part * SIMD_WIDTH,
                       simd_lower_ascii(parts[part]));
        if (!whole)
            memcpy(copy + at, padded, size - at);
    }
    return !has_non_ascii;
}

size_t KERNEL(riddle_find_pairs)(const uint8_t *text, size_t size, const byte_table *firsts,
                                 const byte_table *seconds,
                                 uint16_t positions[BULK_POSITIONS_CAPACITY]) {
    uint8_t padded[2][64];
    simd_table first_flags = simd_table_load(firsts), second_flags = simd_table_load(seconds);
    uint16_t *end = positions;
    for (size_t at = 0; at + 1 < size; at += 64) {
        simd_bytes parts[SIMD_PARTS], next_parts[SIMD_PARTS];
        simd_load_group(parts, load_text_group(text, size - 1, at, padded[0]).bytes);
        simd_load_group(next_parts, load_text_group(text + 1, size - 1, at, padded[1]).bytes);
        uint64_t has_non_ascii = simd_high_bits(parts);
        for (size_t part = 0; part < SIMD_PARTS; part++)
            parts[part] = simd_and(simd_lookup(first_flags, parts[part]),
                                   simd_lookup(second_flags, next_parts[part]));
        end = simd_list_bits(end, simd_nonzero_bits(parts) & has_non_ascii, at);
    }
    return (size_t)(end - positions);
}

enum { VECTOR = SIMD_WIDTH < 16 ? 16 : SIMD_WIDTH, LOOKBACK = 3 };
typedef uint8_t byte_vector __attribute__((vector_size(VECTOR), aligned(1), may_alias));

/* Returns nonzero for each byte that is invalid UTF-8 after the three bytes before it. */
ALWAYS_INLINE byte_vector find_utf8_errors(const uint8_t *text) {
    byte_vector byte = *(const byte_vector *)text, lead = *(const byte_vector *)(text - 1);
    byte_vector two_back = *(const byte_vector *)(text - 2);
    byte_vector three_back = *(const byte_vector *)(text - 3);
    __auto_type expects_continuation = (lead >= 0xc0) | (two_back >= 0xe0) | (three_back >= 0xf0);
    __auto_type is_overlong = ((byte & 0xfe) == 0xc0) | ((lead == 0xe0) & ~(byte >= 0xa0)) |
                              ((lead == 0xf0) & ~(byte >= 0x90));
    __auto_type is_out_of_range =
        ((lead == 0xed) & (byte >= 0xa0)) | ((lead == 0xf4) & (byte >= 0x90)) | (byte >= 0xf5);
    return (byte_vector)((expects_continuation ^ ((byte & 0xc0) == 0x80)) | is_overlong |
                         is_out_of_range);
}

bool KERNEL(riddle_is_utf8)(const uint8_t *text, size_t size) {
    byte_vector errors = {};
    /* The zero padding after the text exposes a truncated last character. */
    for (size_t at = 0; at <= size; at += 64) {
        const uint8_t *bytes = text + at;
        uint8_t padded[LOOKBACK + 64];
        if (__builtin_expect(at == 0 || size - at < 64, 0)) {
            size_t before = at ? LOOKBACK : 0;
            memset(padded, 0, sizeof padded);
            memcpy(padded + LOOKBACK - before, bytes - before, before + min_size(size - at, 64));
            bytes = padded + LOOKBACK;
        }
        simd_bytes parts[SIMD_PARTS];
        simd_load_group(parts, bytes);
        if (simd_high_bits(parts) || bytes[-1] >= 0x80)
            for (size_t part = 0; part < 64; part += VECTOR)
                errors |= find_utf8_errors(bytes + part);
    }
    uint8_t any = 0;
    for (size_t i = 0; i < VECTOR; i++)
        any |= errors[i];
    return !any;
}
