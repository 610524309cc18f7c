/* Runs of ASCII are narrowed 64 code units at a time; other characters are encoded one by one. */
#include "base/simd.h"
#include "io/utf16.h"
#include "text/utf8.h"

enum { GROUP_UNITS = 64, UNIT_SIZE = 2 };

typedef uint16_t unit_vector __attribute__((vector_size(2 * SIMD_WIDTH)));
typedef uint8_t byte_vector __attribute__((vector_size(SIMD_WIDTH)));

/* Writes a byte for each of GROUP_UNITS units. Returns how many of the first ones are ASCII. */
ALWAYS_INLINE size_t narrow_group(uint8_t *output, const uint8_t *input, bool is_big_endian) {
    simd_bytes parts[SIMD_PARTS];
    for (size_t part = 0; part < SIMD_PARTS; part++) {
        unit_vector units;
        memcpy(&units, input + part * sizeof units, sizeof units);
        byte_vector first = __builtin_convertvector(units, byte_vector);
        byte_vector second = __builtin_convertvector(units >> 8, byte_vector);
        byte_vector low = is_big_endian ? second : first, high = is_big_endian ? first : second;
        low |= (byte_vector)(high != 0);
        memcpy(&parts[part], &low, sizeof low);
        memcpy(output + part * sizeof low, &low, sizeof low);
    }
    uint64_t non_ascii = simd_high_bits(parts);
    return non_ascii ? count_trailing_zeros(non_ascii) : GROUP_UNITS;
}

ALWAYS_INLINE bool starts_with_four_ascii_units(const uint8_t *input, bool is_big_endian) {
    return !(load_u64(input) & (is_big_endian ? 0x80ff80ff80ff80ff : 0xff80ff80ff80ff80));
}

ALWAYS_INLINE bool convert(codec_buffers *buffers, bool is_big_endian) {
    const uint8_t *input = buffers->input, *input_end = buffers->input_end;
    uint8_t *output = buffers->output, *output_end = buffers->output_end;
    bool is_invalid = false;
    while (input_end - input >= UNIT_SIZE && output_end - output >= UTF8_MAX_SIZE) {
        if (input_end - input >= (ptrdiff_t)UNIT_SIZE * GROUP_UNITS &&
            output_end - output >= GROUP_UNITS &&
            starts_with_four_ascii_units(input, is_big_endian)) {
            size_t count = narrow_group(output, input, is_big_endian);
            /* A branch, so that the next group's load need not wait for `count`. */
            if (__builtin_expect(count == GROUP_UNITS, true)) {
                input += (size_t)UNIT_SIZE * GROUP_UNITS;
                output += GROUP_UNITS;
                continue;
            }
            input += UNIT_SIZE * count;
            output += count;
            continue;
        }
        uint32_t code = load_code_unit(input, is_big_endian);
        if (is_high_surrogate(code)) {
            if (input_end - input < (ptrdiff_t)2 * UNIT_SIZE)
                break;
            uint32_t low = load_code_unit(input + UNIT_SIZE, is_big_endian);
            if ((is_invalid = !is_low_surrogate(low)))
                break;
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            input += UNIT_SIZE;
        } else if ((is_invalid = is_low_surrogate(code))) {
            break;
        }
        input += UNIT_SIZE;
        utf8_encode(output, code);
        output += utf8_encoded_size(code);
    }
    buffers->input = input;
    buffers->output = output;
    return is_invalid;
}

bool KERNEL(riddle_convert_utf16)(codec_buffers *buffers, bool is_big_endian) {
    return is_big_endian ? convert(buffers, true) : convert(buffers, false);
}
