#include "feed/ranges.h"

#include "feed/fields.h"

enum { MAX_SAMPLED_LINES = 400, MIN_UNALIGNED_TABLE_LINES = 16 };

static address_range consume_address(span *text) {
    return riddle_parse_address(strip_quotes(riddle_consume_field(text)));
}

/* Whether the bounds are those of a CIDR block or of whole blocks of 8, which is rare by chance
 * for near addresses; or of whole blocks of 256. */
static bool is_aligned(address_range range) {
    riddle_u128 span_bits = range.first ^ range.last;
    return riddle_count_host_bits(range) >= 2 ||
           (span_bits < 0x10000 && range.first % 8 == 0 && range.last % 8 == 7) ||
           (range.first % 256 == 0 && range.last % 256 == 255);
}

/* Sets `*host_bits` from 255.255.255.0, or from its complement as in a Cisco ACL. */
static bool parse_mask(address_range mask, riddle_u128 *host_bits) {
    uint32_t bits = (uint32_t)(mask.first >> 24 ? ~mask.first : mask.first);
    *host_bits = bits;
    return (bits & (bits + 1)) == 0;
}

static range_form consume_range_end(span *rest, address_range *range, bool is_range_table) {
    span text = skip_any(*rest, " \t");
    riddle_u128 host_bits = 0;
    if (consume_prefix(&text, "/") && !starts_with(text, "/")) {
        text = skip_any(text, " ");
        long length = consume_number(&text, 3);
        if (length < 0 || (size_t)length > 8 * range->size || starts_with(text, "."))
            return length < 0 ? RANGE_NONE : RANGE_MALFORMED;
        host_bits = host_mask(8 * range->size - (size_t)length);
    } else {
        text = skip_any(*rest, " \t");
        bool has_dash = consume_prefix(&text, "-") || consume_prefix(&text, "–") ||
                        consume_prefix(&text, "—") || consume_prefix(&text, "to ");
        if (!has_dash && !consume_prefix(&text, "netmask ") && !consume_prefix(&text, "mask "))
            text = *rest;
        address_range end = consume_address(&text);
        if (!end.size)
            return RANGE_NONE;
        bool is_ascending = end.size == range->size && end.first >= range->first;
        bool is_mask = !has_dash && end.size == IPV4_SIZE && range->size == IPV4_SIZE &&
                       (end.first >> 24 == 255 || end.first >> 24 == 0) &&
                       !(is_range_table && is_ascending);
        if (!is_mask) {
            range->last = end.first;
            if (!is_ascending)
                return has_dash ? RANGE_MALFORMED : RANGE_NONE;
            span after = text;
            if (!has_dash && !is_range_table && consume_address(&after).size)
                return RANGE_NONE;
            if (!has_dash && !is_range_table && !is_aligned(*range))
                return range->last > range->first + 1 && (range->first ^ range->last) < 256
                           ? RANGE_AMBIGUOUS
                           : RANGE_NONE;
            *rest = text;
            return has_dash ? RANGE_EXPLICIT : RANGE_PAIR;
        }
        if (!parse_mask(end, &host_bits))
            return RANGE_MALFORMED;
    }
    range->first &= ~host_bits;
    range->last |= host_bits;
    *rest = text;
    return RANGE_EXPLICIT;
}

range_form riddle_consume_range_end(span *rest, parsed_indicator *address, bool is_range_table) {
    if (is_empty(*rest) || !is_address_type(address->key.type) ||
        address->key.range.first != address->key.range.last)
        return RANGE_NONE;
    address_range range = address->key.range;
    range_form form = consume_range_end(rest, &range, is_range_table);
    if (form == RANGE_PAIR || form == RANGE_EXPLICIT)
        address->key = riddle_key_from_range(range, address->buffer);
    return form;
}

bool riddle_is_range_table(span sample) {
    size_t range_count = 0, aligned_count = 0;
    for (size_t i = 0; i < MAX_SAMPLED_LINES && !is_empty(sample); i++) {
        span line = trim_blanks(consume_line(&sample));
        address_range range = consume_address(&line);
        if (!range.size)
            continue;
        if (consume_range_end(&line, &range, true) != RANGE_PAIR || consume_address(&line).size)
            return false;
        range_count++;
        aligned_count += is_aligned(range);
    }
    return aligned_count || range_count >= MIN_UNALIGNED_TABLE_LINES;
}

bool riddle_parse_named_range(span line, parsed_indicator *range, span *name) {
    const uint8_t *colon = memrchr(line.start, ':', span_size(line));
    if (!colon)
        return false;
    *name = (span){line.start, colon};
    span bounds = {colon + 1, line.end};
    return find_byte(bounds, '-') < bounds.end &&
           parse_bare_indicator(RIDDLE_KIND_IP, bounds, range) && range->key.type == RIDDLE_IPV4;
}
