#include "feed/checksums.h"

#include "feed/fields.h"

static bool parse_digest(span text, parsed_indicator *digest) {
    return riddle_parse_digest(text, &digest->key, digest->buffer);
}

/* HEX  NAME, HEX *NAME or HEX:COUNT. The name may itself be hex. */
static bool parse_leading_digest(span line, parsed_indicator *digest, span *label) {
    *label = line;
    span hex = consume_until(label, " :");
    return (consume_prefix(label, "  ") || consume_prefix(label, " *") ||
            consume_prefix(label, ":")) &&
           parse_digest(hex, digest);
}

/* ALGORITHM (NAME) = HEX */
static bool parse_tagged_digest(span line, parsed_indicator *digest, span *label) {
    const uint8_t *space = memrchr(line.start, ' ', span_size(line));
    if (!space || space == line.start || space[-1] != '=')
        return false;
    span name = {line.start, space - 1};
    consume_until(&name, "(");
    *label = trim_blanks(name);
    return consume_prefix(label, "(") && consume_suffix(label, ")") &&
           parse_digest((span){space + 1, line.end}, digest);
}

/* Consumes "SHA256  ", "MD5: " or "SHA1 Fingerprint=". */
static bool consume_algorithm(span *line) {
    if (!starts_with(*line, "sha") && !starts_with(*line, "md5"))
        return false;
    span name = consume_until(line, " \t:=");
    *line = skip_any(*line, " \t:=");
    if (consume_prefix(line, "fingerprint"))
        *line = skip_any(*line, " \t:=");
    return riddle_is_any_word(name, "md5 sha1 sha-1 sha256 sha-256 sha512 sha-512");
}

bool riddle_parse_checksum_line(span line, parsed_indicator *digest, span *label) {
    consume_prefix(&line, "\\");
    if (!parse_leading_digest(line, digest, label) && !parse_tagged_digest(line, digest, label)) {
        span rest = line;
        bool has_algorithm = consume_algorithm(&rest);
        *label = has_algorithm ? rest : line;
        if (!riddle_consume_fingerprint(label, digest) &&
            !(has_algorithm && parse_digest(consume_word(label), digest)))
            return false;
    }
    *label = riddle_get_label(*label);
    return true;
}

bool riddle_is_checksum_header(span line) {
    return consume_prefix(&line, "Algorithm ") && span_equals_nocase(consume_word(&line), "Hash");
}

bool riddle_is_truncated_checksum(span line) {
    if (!consume_algorithm(&line))
        return false;
    span hex = consume_word(&line);
    return consume_suffix(&hex, "...") || consume_suffix(&hex, "…");
}

bool riddle_consume_hashdeep_size(span *line) {
    span digests = skip_any(*line, "0123456789");
    if (digests.start == line->start || !consume_prefix(&digests, ","))
        return false;
    parsed_indicator digest;
    span rest = digests;
    if (!parse_digest(riddle_consume_field(&rest), &digest))
        return false;
    *line = digests;
    return true;
}
