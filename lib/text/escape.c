#include "text/escape.h"

#include "text/hex.h"
#include "text/utf8.h"

static uint8_t *write_hex_escape(uint8_t *output, const char *prefix, uint8_t byte) {
    output = mempcpy(output, prefix, strlen(prefix));
    write_hex((char *)output, &byte, 1);
    return output + 2;
}

static inline uint8_t *escape_json_byte(uint8_t *output, uint8_t byte) {
    static const uint8_t short_escapes[256] = {
        ['"'] = '"', ['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    if (short_escapes[byte]) {
        *output++ = '\\';
        *output++ = short_escapes[byte];
    } else if (byte < ' ' || byte == 0x7f) {
        output = write_hex_escape(output, "\\u00", byte);
    } else {
        *output++ = byte;
    }
    return output;
}

uint8_t *riddle_escape_json(uint8_t *output, span text) {
    /* Copies a whole vector, and keeps its bytes up to the first that needs an escape. */
    for (u8x16 bytes; span_size(text) >= sizeof bytes;) {
        memcpy(&bytes, text.start, sizeof bytes);
        memcpy(output, &bytes, sizeof bytes);
        u8x16 special = (u8x16)((bytes < ' ') | (bytes == 0x7f) | (bytes == '"') | (bytes == '\\'));
        if (any_byte_is_set(special)) {
            size_t plain_size = find_first_set_byte(special);
            output = escape_json_byte(output + plain_size, text.start[plain_size]);
            text.start += plain_size + 1;
        } else {
            output += sizeof bytes;
            text.start += sizeof bytes;
        }
    }
    for (; !is_empty(text); text.start++)
        output = escape_json_byte(output, *text.start);
    return output;
}

uint8_t *riddle_escape_json_lossy(uint8_t *output, span text) {
    while (!is_empty(text)) {
        const uint8_t *start = text.start;
        for (size_t size;
             !is_empty(text) && (size = utf8_decode_first(text.start, span_size(text)).size);)
            text.start += size;
        output = riddle_escape_json(output, (span){start, text.start});
        if (!is_empty(text)) {
            output = mempcpy(output, "\\ufffd", 6);
            text.start++;
        }
    }
    return output;
}

uint8_t *riddle_escape_zeek(uint8_t *output, span text) {
    for (; !is_empty(text); text.start++) {
        if (*text.start < ' ' || *text.start == '\\')
            output = write_hex_escape(output, "\\x", *text.start);
        else
            *output++ = *text.start;
    }
    return output;
}

uint8_t *riddle_double_quotes(uint8_t *output, span text) {
    for (; !is_empty(text); text.start++)
        if ((*output++ = *text.start) == '"')
            *output++ = '"';
    return output;
}

/* 5, 1.5e-3, 12%, 1 (555) 010-0199 or 49 30/1234 x12: no letter can start a name. */
static bool is_number_or_telephone(span text) {
    for (const uint8_t *byte = text.start; byte < text.end; byte++) {
        bool is_exponent_or_extension = is_one_of(*byte, "eEx") && byte > text.start &&
                                        byte + 1 < text.end &&
                                        (is_digit(byte[-1]) || (*byte == 'x' && byte[-1] == ' ')) &&
                                        (is_digit(byte[1]) || is_one_of(byte[1], "+-"));
        bool is_sign = *byte == '+' && byte > text.start && to_lower(byte[-1]) == 'e';
        if (!is_digit(*byte) && !is_one_of(*byte, " .,()/-%") && !is_exponent_or_extension &&
            !is_sign)
            return false;
    }
    return true;
}

static bool is_handle(span text) {
    for (const uint8_t *byte = text.start; byte < text.end; byte++)
        if (!is_ascii_word_byte(*byte) && *byte < 0x80 && !is_one_of(*byte, ".-@"))
            return false;
    return true;
}

bool riddle_is_spreadsheet_formula(span value) {
    /* Some spreadsheets skip white space before they look for a formula. */
    span text = skip_any(value, " \t\r\n");
    if (consume_prefix(&text, "+") || consume_prefix(&text, "-"))
        return !is_number_or_telephone(text);
    return consume_prefix(&text, "@") ? !is_handle(text) : starts_with(text, "=");
}

static bool needs_quotes(span value, char delimiter) {
    if (delimiter == '\t')
        return starts_with(value, "\"") || find_any(value, "\t\r\n") < span_size(value);
    /* A spreadsheet in another locale splits at commas, semicolons or tabs, and could start a
     * formula there. */
    return find_any(value, "\"\r\n,;\t") < span_size(value) ||
           (delimiter != ',' && find_byte(value, delimiter) < value.end);
}

uint8_t *riddle_write_csv_cell(uint8_t *output, span value, char delimiter) {
    bool is_quoted = needs_quotes(value, delimiter);
    if (is_quoted)
        *output++ = '"';
    if (riddle_is_spreadsheet_formula(value))
        *output++ = '\'';
    if (!is_quoted)
        return mempcpy(output, value.start, span_size(value));
    output = riddle_double_quotes(output, value);
    *output++ = '"';
    return output;
}
