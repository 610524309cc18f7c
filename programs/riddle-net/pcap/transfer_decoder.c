#include "pcap/transfer_decoder.h"

enum { NOT_BASE64 = 64 };

/* Each digit's value plus 1, so that the other bytes are 0. */
static const uint8_t base64_values[256] = {
    ['A'] = 1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,         12,        13,
    14,         15, 16, 17, 18, 19, 20, 21, 22, 23, 24,         25,        26,
    ['a'] = 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37,         38,        39,
    40,         41, 42, 43, 44, 45, 46, 47, 48, 49, 50,         51,        52,
    ['0'] = 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, ['+'] = 63, ['/'] = 64};

/* Returns NOT_BASE64 or more if `byte` is no digit. */
static uint32_t get_base64_value(uint8_t byte) {
    return base64_values[byte] - 1U;
}

size_t measure_base64(span text, bool allows_blanks) {
    const uint8_t *next = text.start;
    while (next < text.end && (base64_values[*next] || is_one_of(*next, "=\r\n") ||
                               (allows_blanks && is_blank(*next))))
        next++;
    return (size_t)(next - text.start);
}

/* Decodes groups of four digits, up to the first group that has another byte. */
static uint8_t *decode_base64_groups(span *text, uint8_t *output) {
    for (; span_size(*text) >= 4; text->start += 4) {
        uint32_t group = 0;
        for (size_t i = 0; i < 4; i++)
            group |= get_base64_value(text->start[i]) << 6 * (3 - i);
        if (group >> 24)
            break;
        for (size_t i = 0; i < 3; i++)
            *output++ = (uint8_t)(group >> 8 * (2 - i));
    }
    return output;
}

/* Bytes outside the alphabet are ignored, as the RFC requires. */
static uint8_t *decode_base64(transfer_decoder *decoder, span text, uint8_t *output) {
    for (;; text.start++) {
        if (decoder->pending_count == 0)
            output = decode_base64_groups(&text, output);
        if (is_empty(text))
            return output;
        if (*text.start == '=')
            decoder->pending_count = 0;
        uint32_t value = get_base64_value(*text.start);
        if (value >= NOT_BASE64)
            continue;
        decoder->pending = decoder->pending << 6 | value;
        decoder->pending_count += 6;
        if (decoder->pending_count >= 8)
            *output++ = (uint8_t)(decoder->pending >> (decoder->pending_count -= 8));
    }
}

/* Handles `byte` within an escape. Returns false if the escape is invalid: its earlier bytes are
 * then written as they are, and `byte` is not consumed. */
static bool continue_escape(transfer_decoder *decoder, uint8_t byte, uint8_t **output) {
    uint8_t previous = (uint8_t)decoder->pending;
    bool has_previous = decoder->pending_count == 2;
    bool has_digit = has_previous && digit_value(previous) < 16;
    decoder->pending_count = 0;
    if (has_digit && digit_value(byte) < 16) {
        *(*output)++ = (uint8_t)(digit_value(previous) << 4 | digit_value(byte));
    } else if (!has_digit &&
               (is_one_of(byte, " \t\r") || (!has_previous && digit_value(byte) < 16))) {
        decoder->pending = byte;
        decoder->pending_count = 2;
    } else if (has_digit || byte != '\n') {
        *(*output)++ = '=';
        if (has_previous)
            *(*output)++ = previous;
        return false;
    }
    return true;
}

static uint8_t *decode_quoted_printable(transfer_decoder *decoder, span text, uint8_t *output) {
    while (!is_empty(text)) {
        if (decoder->pending_count) {
            text.start += continue_escape(decoder, *text.start, &output);
            continue;
        }
        const uint8_t *escape = find_byte(text, '=');
        output = mempcpy(output, text.start, (size_t)(escape - text.start));
        decoder->pending_count = escape < text.end;
        text.start = escape + decoder->pending_count;
    }
    return output;
}

span decode_transfer(transfer_decoder *decoder, span text, uint8_t *storage) {
    if (decoder->encoding == ENCODING_IDENTITY)
        return text;
    return (span){storage, decoder->encoding == ENCODING_BASE64
                               ? decode_base64(decoder, text, storage)
                               : decode_quoted_printable(decoder, text, storage)};
}
