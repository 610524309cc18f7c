#include "common/json.h"

#include <math.h>

#include "text/escape.h"
#include "text/utf8.h"

void json_write_real(buffer *out, const char *key, double value) {
    json_write_literal(out, key, isfinite(value) ? "" : "null");
    if (isfinite(value))
        buffer_append_format(out, "%.12g", value);
}

void json_write_number(buffer *out, const char *key, uint64_t value) {
    json_write_literal(out, key, "");
    buffer_append_number(out, value, 0);
}

static void append_base64(buffer *out, const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t offset = 0; offset < size; offset += 3) {
        size_t group_size = min_size(3, size - offset);
        uint32_t bits = 0;
        for (size_t i = 0; i < group_size; i++)
            bits |= (uint32_t)bytes[offset + i] << (16 - 8 * i);
        char *group = buffer_extend(out, 4);
        for (size_t i = 0; i < 4; i++)
            group[i] = (char)(i <= group_size ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
}

static void append_escaped(buffer *out, const uint8_t *bytes, size_t size) {
    uint8_t *end = riddle_escape_json(buffer_reserve(out, get_escaped_capacity(size)),
                                      (span){bytes, bytes + size});
    out->size = (size_t)(end - buffer_data(out));
}

typedef enum { PLAIN_ASCII, ASCII_WITH_ESCAPES, NOT_ASCII } text_class;

/* The comparisons work on a byte and on a vector of bytes. */
#define IS_SPECIAL(bytes) (((bytes) < ' ') | ((bytes) > '~') | ((bytes) == '"') | ((bytes) == '\\'))

static text_class classify_text(const uint8_t *bytes, size_t size) {
    u8x16 part = (u8x16){} + ' ', special = {}, all_bits = {};
    if (size >= sizeof part) {
        for (size_t offset = 0; offset < size; offset += sizeof part) {
            memcpy(&part, bytes + min_size(offset, size - sizeof part), sizeof part);
            special |= (u8x16)IS_SPECIAL(part);
            all_bits |= part;
        }
    } else if (size >= sizeof(uint64_t)) {
        typedef uint64_t two_words __attribute__((vector_size(16)));
        all_bits = (u8x16)(two_words){load_u64(bytes), load_u64(bytes + size - sizeof(uint64_t))};
        special = (u8x16)IS_SPECIAL(all_bits);
    } else {
        uint8_t any_special = 0, bits = 0;
        for (size_t i = 0; i < size; i++) {
            any_special |= (uint8_t)IS_SPECIAL(bytes[i]);
            bits |= bytes[i];
        }
        return !any_special ? PLAIN_ASCII : bits & 0x80 ? NOT_ASCII : ASCII_WITH_ESCAPES;
    }
    if (!any_byte_is_set(special))
        return PLAIN_ASCII;
    return any_byte_is_set(all_bits & 0x80) ? NOT_ASCII : ASCII_WITH_ESCAPES;
}

void json_write_value_after_key(buffer *out, riddle_bytes value) {
    text_class class = classify_text(value.data, value.size);
    if (class == PLAIN_ASCII) {
        uint8_t *end = mempcpy(buffer_extend(out, value.size + 4), "\":\"", 3);
        end[value.size] = '"';
        if (value.size)
            memcpy(end, value.data, value.size);
        return;
    }
    bool is_text = class == ASCII_WITH_ESCAPES || utf8_is_valid(value.data, value.size);
    buffer_append_text(out, is_text ? "\":\"" : "_base64\":\"");
    (is_text ? append_escaped : append_base64)(out, value.data, value.size);
    buffer_append_byte(out, '"');
}
