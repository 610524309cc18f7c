/* Parses and formats IP addresses and ranges. */
#ifndef RIDDLE_TEXT_ADDRESS_H
#define RIDDLE_TEXT_ADDRESS_H

#include "riddle/hash.h"
#include "text/span.h"

enum { IPV4_SIZE = 4, IPV6_SIZE = 16, RANGE_TEXT_CAPACITY = 96 };

/* An IPv4 address that is mapped into IPv6 (::ffff:1.2.3.4) is always held as IPv4. */
typedef struct {
    riddle_u128 first, last;
    size_t size; /* of an address, in bytes; 0 if parsing failed */
} address_range;

/* Consumes a dotted quad. Leading zeros do not make them octal. */
static inline bool consume_ipv4(span *text, uint32_t *address) {
    *address = 0;
    for (int group = 0; group < 4; group++) {
        long value = group == 0 || consume_prefix(text, ".") ? consume_number(text, 3) : -1;
        if (value < 0 || value > 255)
            return false;
        *address = *address << 8 | (uint32_t)value;
    }
    return true;
}

/* The value of the `digit_count` (0 to 3) decimal digits before `end`. Loads the three bytes before
 * `end`. The multiplication sums the last two digits in its third byte. */
ALWAYS_INLINE uint32_t parse_number_before(const uint8_t *end, size_t digit_count) {
    static const uint32_t masks[4] = {0, 0x0f0000, 0x0f0f00, 0x0f0f0f};
    uint32_t digits =
        (uint32_t)(riddle_read_word(end - 3, 2) | (uint32_t)end[-1] << 16) & masks[digit_count & 3];
    return (digits & 15) * 100 + (digits * 0xa01 >> 16 & 255);
}

/* Parses one address, with no port or brackets. */
address_range riddle_parse_address(span text);

/* `bytes` are in network order. */
address_range riddle_address_from_bytes(const uint8_t *bytes, size_t size);

/* Parses an address, with any port, brackets or zone; a CIDR, by length or mask; FIRST-LAST;
 * or 10.1.*.*
 */
address_range riddle_parse_range(span text);

/* Returns the number of host bits if `range` is a CIDR; otherwise -1. */
int riddle_count_host_bits(address_range range);

static inline riddle_u128 host_mask(size_t bits) {
    return bits >= 128 ? ~(riddle_u128)0 : ((riddle_u128)1 << bits) - 1;
}

/* Writes an address, a CIDR or FIRST-LAST, with a terminator. Returns the size without that. */
size_t riddle_format_range(address_range range, char text[RANGE_TEXT_CAPACITY]);

#endif
