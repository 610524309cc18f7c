#include "text/address.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "base/bits.h"

static const address_range invalid_range = {};

static address_range unmap_ipv4(address_range range) {
    if (range.size == IPV6_SIZE && range.first >> 32 == 0xffff && range.last >> 32 == 0xffff)
        return (address_range){(uint32_t)range.first, (uint32_t)range.last, IPV4_SIZE};
    return range;
}

static address_range load_address_bytes(const uint8_t *bytes, size_t size) {
    riddle_u128 address = 0;
    for (size_t i = 0; i < size; i++)
        address = address << 8 | bytes[i];
    return (address_range){address, address, size};
}

address_range riddle_address_from_bytes(const uint8_t *bytes, size_t size) {
    return unmap_ipv4(load_address_bytes(bytes, size));
}

static address_range parse_without_unmapping(span text) {
    span rest = text;
    uint32_t ipv4;
    if (consume_ipv4(&rest, &ipv4))
        return is_empty(rest) ? (address_range){ipv4, ipv4, IPV4_SIZE} : invalid_range;
    char terminated[INET6_ADDRSTRLEN] = {};
    uint8_t bytes[IPV6_SIZE];
    if (span_size(text) >= sizeof terminated || find_byte(text, ':') == text.end ||
        find_byte(text, '\0') != text.end)
        return invalid_range;
    memcpy(terminated, text.start, span_size(text));
    return inet_pton(AF_INET6, terminated, bytes) == 1 ? load_address_bytes(bytes, IPV6_SIZE)
                                                       : invalid_range;
}

address_range riddle_parse_address(span text) {
    return unmap_ipv4(parse_without_unmapping(text));
}

static bool is_optional_port(span text) {
    long port = consume_prefix(&text, ":") ? consume_number(&text, 5) : 0;
    return port >= 0 && port <= 65535 && is_empty(text);
}

static address_range parse_endpoint(span text) {
    span rest = text;
    uint32_t ipv4;
    if (consume_ipv4(&rest, &ipv4))
        return is_optional_port(rest) ? (address_range){ipv4, ipv4, IPV4_SIZE} : invalid_range;
    if (consume_prefix(&text, "[")) {
        const uint8_t *close = find_byte(text, ']');
        if (close == text.end || !is_optional_port((span){close + 1, text.end}))
            return invalid_range;
        text.end = close;
    }
    const uint8_t *zone = find_byte(text, '%');
    for (const uint8_t *byte = zone; byte < text.end; byte++)
        if (byte > zone && !is_ascii_word_byte(*byte))
            return invalid_range;
    return parse_without_unmapping((span){text.start, zone});
}

int riddle_count_host_bits(address_range range) {
    riddle_u128 host_bits = range.first ^ range.last;
    if ((host_bits & (host_bits + 1)) || (range.first & host_bits))
        return -1;
    return (int)(popcount((uint64_t)host_bits) + popcount((uint64_t)(host_bits >> 64)));
}

static address_range parse_cidr(span network, span suffix) {
    address_range range = parse_without_unmapping(network), mask = parse_without_unmapping(suffix);
    long length = consume_number(&suffix, 3),
         bits = is_empty(suffix) && length >= 0 ? 8 * (long)range.size - length : -1;
    if (mask.size == IPV4_SIZE && range.size == IPV4_SIZE)
        bits = riddle_count_host_bits((address_range){mask.first, UINT32_MAX, IPV4_SIZE});
    if (bits < 0)
        return invalid_range;
    range.first &= ~host_mask((size_t)bits);
    range.last |= host_mask((size_t)bits);
    return range;
}

/* `to` may be only the final number of an IPv4 address: 10.0.0.5-20. */
static address_range parse_explicit_range(span from, span to) {
    address_range first = riddle_parse_address(trim_blanks(from)),
                  last = riddle_parse_address(to = trim_blanks(to));
    long number = consume_number(&to, 3);
    if (first.size == IPV4_SIZE && is_empty(to) && number >= 0 && number <= 255)
        last = (address_range){.last = (first.first >> 8 << 8) | (unsigned long)number,
                               .size = IPV4_SIZE};
    first.last = last.last;
    return first.size == last.size && first.first <= first.last ? first : invalid_range;
}

static address_range parse_wildcard(span text) {
    size_t wildcard_count = 0, number_count = 0;
    while (consume_suffix(&text, ".*"))
        wildcard_count++;
    uint64_t first = 0;
    do {
        long number = consume_number(&text, 3);
        if (number < 0 || number > 255 || ++number_count + wildcard_count > 4)
            return invalid_range;
        first = first << 8 | (uint64_t)number;
    } while (consume_prefix(&text, "."));
    size_t bits = 8 * (4 - number_count);
    return wildcard_count && is_empty(text)
               ? (address_range){first << bits, first << bits | low_bit_mask(bits), IPV4_SIZE}
               : invalid_range;
}

address_range riddle_parse_range(span text) {
    address_range range = parse_endpoint(text);
    if (range.size || is_empty(text) || (digit_value(*text.start) >= 16 && *text.start != ':'))
        return unmap_ipv4(range);
    const uint8_t *slash = find_byte(text, '/'), *dash = find_byte(text, '-');
    if (slash < text.end)
        return unmap_ipv4(parse_cidr((span){text.start, slash}, (span){slash + 1, text.end}));
    if (dash < text.end)
        return parse_explicit_range((span){text.start, dash}, (span){dash + 1, text.end});
    return parse_wildcard(text);
}

/* inet_ntop calls sprintf, which takes ten times as long. */
static char *write_ipv4(uint32_t address, char *text) {
    for (int shift = 24; shift >= 0; shift -= 8) {
        uint32_t number = address >> shift & 255,
                 digit_count = 1U + (number >= 10) + (number >= 100);
        uint32_t bytes = (number / 100 | number / 10 % 10 << 8 | number % 10 << 16 | 0x2e303030) >>
                         8 * (3 - digit_count);
        memcpy(text, &bytes, sizeof bytes);
        text += digit_count + 1;
    }
    *--text = '\0';
    return text;
}

static char *write_address(riddle_u128 address, size_t size, char *text) {
    if (size == IPV4_SIZE)
        return write_ipv4((uint32_t)address, text);
    uint8_t bytes[IPV6_SIZE] = {};
    for (size_t i = size; i-- > 0; address >>= 8)
        bytes[i] = (uint8_t)address;
    inet_ntop(AF_INET6, bytes, text, INET6_ADDRSTRLEN);
    return text + strlen(text);
}

size_t riddle_format_range(address_range range, char text[RANGE_TEXT_CAPACITY]) {
    char *end = write_address(range.first, range.size, text);
    int bits = riddle_count_host_bits(range);
    if (bits > 0) {
        end += sprintf(end, "/%d", 8 * (int)range.size - bits);
    } else if (bits < 0) {
        *end++ = '-';
        end = write_address(range.last, range.size, end);
    }
    return (size_t)(end - text);
}
