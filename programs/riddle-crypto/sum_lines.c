#include "sum_lines.h"

#include "text/hex.h"

static void append_with_escapes(buffer *output, const char *name) {
    for (; *name; name++) {
        if (strchr("\\\n\r", *name))
            buffer_append_byte(output, '\\');
        buffer_append_byte(output, *name == '\n' ? 'n' : *name == '\r' ? 'r' : (uint8_t)*name);
    }
}

void append_escaped_name(buffer *output, const char *name) {
    bool escapes = strchr(name, '\n');
    buffer_append_text(output, escapes ? "\\" : "");
    (escapes ? append_with_escapes : buffer_append_text)(output, name);
}

void append_sum_line(buffer *output, sum_style style, const char *algorithm, riddle_bytes digest,
                     const char *name) {
    bool escapes = !style.ends_with_nul && strpbrk(name, "\\\n\r");
    char hex[2 * MAX_DIGEST_SIZE + 1] = {};
    write_hex(hex, digest.data, digest.size);
    buffer_append_format(output, "%s%s %c", escapes ? "\\" : "", style.is_tagged ? algorithm : hex,
                         style.is_tagged   ? '('
                         : style.is_binary ? '*'
                                           : ' ');
    (escapes ? append_with_escapes : buffer_append_text)(output, name);
    if (style.is_tagged)
        buffer_append_format(output, ") = %s", hex);
    buffer_append_byte(output, style.ends_with_nul ? '\0' : '\n');
}

static bool parse_name(span text, bool is_escaped, buffer *name) {
    name->size = 0;
    while (!is_empty(text)) {
        uint8_t byte = *text.start++;
        if (byte == '\\' && is_escaped) {
            uint8_t next = is_empty(text) ? 0 : *text.start++;
            byte = next == 'n' ? '\n' : next == 'r' ? '\r' : next == '\\' ? '\\' : 0;
        }
        if (byte == 0)
            return false;
        buffer_append_byte(name, byte);
    }
    buffer_append_byte(name, '\0');
    return name->size > 1;
}

/* SHA3-256 has the size of SHA-256, so the tag must be checked. OpenSSL 3 writes SHA2-256. */
static bool tag_matches_type(span tag, riddle_entry_type type) {
    if (type == RIDDLE_MD5)
        return span_equals_nocase(tag, "MD5");
    return (consume_prefix(&tag, "SHA2-") || consume_prefix(&tag, "SHA-") ||
            consume_prefix(&tag, "SHA")) &&
           span_equals_nocase(tag, type == RIDDLE_SHA1     ? "1"
                                   : type == RIDDLE_SHA256 ? "256"
                                                           : "512");
}

static bool parse_typed_digest(span hex, typed_digest *digest) {
    size_t size = parse_hex_digest(hex, digest->bytes);
    for (digest->type = RIDDLE_MD5; digest->type <= RIDDLE_SHA512; digest->type++)
        if (riddle_entry_type_get_size(digest->type) == size)
            return true;
    return false;
}

bool parse_sum_line(span line, typed_digest *digest, buffer *name) {
    line.start = trim_blanks(line).start;
    bool is_escaped = consume_prefix(&line, "\\");
    span hex = {line.start, line.start};
    while (hex.end < line.end && !is_blank(*hex.end))
        hex.end++;
    if (hex.end < line.end && parse_typed_digest(hex, digest)) {
        line.start = hex.end + 1;
        line.start += starts_with(line, " ") || starts_with(line, "*");
        return parse_name(line, is_escaped, name);
    }
    const uint8_t *open = find_byte(line, '('), *close = memrchr(line.start, ')', span_size(line));
    if (!close || close < open)
        return false;
    hex = trim_blanks((span){close + 1, line.end});
    return consume_prefix(&hex, "=") && parse_typed_digest(trim_blanks(hex), digest) &&
           tag_matches_type(trim_blanks((span){line.start, open}), digest->type) &&
           parse_name((span){open + 1, close}, is_escaped, name);
}
