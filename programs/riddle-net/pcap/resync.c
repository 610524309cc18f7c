#include "pcap/resync.h"

#include "pcap/http.h"
#include "pcap/mime.h"
#include "pcap/transfer_decoder.h"

enum {
    MAX_STATUS_LINE_SIZE = 64, /* without its CRLF */
    MAX_FIELD_NAME_SIZE = 64,
    MIN_BASE64_LINE_SIZE = 60,
    BINARY_SAMPLE_SIZE = 128,
};

/* Consumes the bytes of `pattern`, in which '#' stands for any digit, or as many as `text` has.
 * Returns false if they differ. */
static bool consume_pattern(span *text, const char *pattern) {
    for (; *pattern && !is_empty(*text); pattern++, text->start++)
        if (*pattern == '#' ? !is_digit(*text->start) : *text->start != (uint8_t)*pattern)
            return false;
    return true;
}

/* Logs also have HTTP versions, but no header field or empty line after them. */
static marker_type identify_field(span text) {
    if (!is_empty(text) && !is_letter(*text.start))
        return *text.start == '\r' ? MARKER_HTTP_VERSION : MARKER_NONE;
    span name = consume_up_to(&text, MAX_FIELD_NAME_SIZE), rest = name;
    while (!is_empty(rest) && (is_ascii_word_byte(*rest.start) || *rest.start == '-'))
        rest.start++;
    if (is_empty(rest))
        return span_size(name) < MAX_FIELD_NAME_SIZE ? MARKER_INCOMPLETE : MARKER_NONE;
    return *rest.start == ':' ? MARKER_HTTP_VERSION : MARKER_NONE;
}

static marker_type identify_version(span text) {
    span line = {text.start, text.start + min_size(span_size(text), MAX_STATUS_LINE_SIZE)};
    if (!consume_pattern(&line, "HTTP/1.#"))
        return MARKER_NONE;
    if (starts_with(line, " ")) {
        if (!consume_pattern(&line, " ###"))
            return MARKER_NONE;
        consume_until(&line, "\r\n");
    }
    text.start = line.start;
    return consume_pattern(&text, "\r\n") ? identify_field(text) : MARKER_NONE;
}

marker_type identify_line_marker(byte_history history, span line) {
    if ((history & 0xffff) != CRLF_HISTORY)
        return MARKER_NONE;
    bool is_decided;
    if (to_lower(*line.start) == 'c' && may_be_mime_field(line, &is_decided))
        return is_decided ? MARKER_MIME_FIELD : MARKER_INCOMPLETE;
    if ((uint8_t)(history >> 16) != '}')
        return MARKER_NONE;
    span digits = consume_up_to(&line, MIN_BASE64_LINE_SIZE);
    if (measure_base64(digits, false) < span_size(digits) ||
        find_any(digits, "\r\n") < span_size(digits))
        return MARKER_NONE;
    return span_size(digits) < MIN_BASE64_LINE_SIZE ? MARKER_INCOMPLETE : MARKER_BASE64_LITERAL;
}

marker_type identify_marker(byte_history history, span text) {
    marker_type type = *text.start == 'H' ? identify_version(text) : MARKER_NONE;
    return type != MARKER_NONE ? type : identify_line_marker(history, text);
}

/* Returns the first version marker in `line` near enough to its end, or nullptr. */
static const uint8_t *find_version(span line, const uint8_t *text_end) {
    line.start = line.end - min_size(span_size(line), MAX_STATUS_LINE_SIZE);
    for (; (line.start = find_byte(line, 'H')) < line.end; line.start++)
        if (identify_version((span){line.start, text_end}) != MARKER_NONE)
            return line.start;
    return nullptr;
}

/* Whether a version marker may start in the bytes before `end`, of which there must be
 * MAX_STATUS_LINE_SIZE. This has no branch to mispredict in the lines of an access log. */
static bool may_end_in_version(const uint8_t *end) {
    enum { VERSION_SIZE = 8 };
    u8x16 found = {}, first, after;
    for (size_t i = 0; i < MAX_STATUS_LINE_SIZE; i += sizeof found) {
        const uint8_t *start =
            end - max_size(MAX_STATUS_LINE_SIZE - i, sizeof found + VERSION_SIZE);
        memcpy(&first, start, sizeof first);
        memcpy(&after, start + VERSION_SIZE, sizeof after);
        found |= (u8x16)((first == 'H') & (after <= ' '));
    }
    return any_byte_is_set(found) || memchr(end - VERSION_SIZE, 'H', VERSION_SIZE);
}

/* Whether a MIME field or base64 starts at `position`, which may be the end of `text`. */
static bool has_line_marker(byte_history history, span text, const uint8_t *position) {
    return position < text.end &&
           identify_line_marker(extend_history(history, (span){text.start, position}),
                                (span){position, text.end}) != MARKER_NONE;
}

/* Every marker is next to a CRLF or to an end of `text`, so memchr skips most bytes. */
const uint8_t *find_marker(byte_history history, span text) {
    const uint8_t *first_line = text.start + (*text.start == '\n');
    if (has_line_marker(history, text, first_line))
        return first_line;
    for (span rest = text;; rest.start++) {
        span line = {rest.start, find_byte(rest, '\r')};
        rest.start = line.end;
        if (span_size(rest) >= 2 && rest.start[1] != '\n')
            continue;
        if (is_empty(rest) && span_size(line) >= MAX_STATUS_LINE_SIZE &&
            !may_end_in_version(line.end))
            return text.end;
        const uint8_t *version = find_version(line, text.end);
        if (version || span_size(rest) < 2)
            return version ? version : text.end;
        if (has_line_marker(history, text, rest.start + 2))
            return rest.start + 2;
    }
}

const uint8_t *find_request_start(const uint8_t *limit, const uint8_t *marker) {
    span line = {limit, marker};
    if (marker[strlen("HTTP/1.x")] != '\r' || !consume_suffix(&line, " "))
        return marker;
    while (!is_empty(line) && line.end[-1] > ' ')
        line.end--;
    if (!consume_suffix(&line, " "))
        return marker;
    const uint8_t *method = line.end;
    while (method > limit && line.end - method < MAX_METHOD_SIZE && (unsigned)method[-1] - 'A' < 26)
        method--;
    return line.end - method >= MIN_METHOD_SIZE ? method : marker;
}

bool has_http2_frames(span segment) {
    enum { HEADER_SIZE = 9, DATA = 0, HEADERS = 1, LAST_TYPE = 9 };
    enum { END_HEADERS = 0x04, DEFINED_FLAGS = 0x2d, MAX_STREAM_ID = 1 << 24 };
    bool has_content = false;
    for (const uint8_t *header; (header = consume_bytes(&segment, HEADER_SIZE));) {
        uint32_t size = read_be32(header) >> 8, stream_id = read_be32(header + 5);
        uint8_t type = header[3], flags = header[4];
        if (header[0] || type > LAST_TYPE || flags & ~DEFINED_FLAGS || stream_id > MAX_STREAM_ID ||
            (type <= HEADERS && !stream_id))
            return false;
        /* Other protocols' length prefixes can pass for the header of an incomplete DATA frame. */
        has_content |=
            size && stream_id % 2 &&
            (type == HEADERS ? flags & END_HEADERS : type == DATA && size == span_size(segment));
        consume_up_to(&segment, size);
    }
    return has_content;
}

/* Whether `text` has `prefix`, a number other than 0, and `suffix` in a row. */
static bool contains_number_between(span text, const char *prefix, const char *suffix) {
    while ((text.start = memmem(text.start, span_size(text), prefix, strlen(prefix)))) {
        text.start += strlen(prefix);
        if (consume_number(&text, 18) > 0 && starts_with(text, suffix))
            return true;
    }
    return false;
}

bool has_undecodable_mail(span segment) {
    static const char field[] = "\nContent-Transfer-Encoding:";
    const uint8_t *newline = memmem(segment.start, span_size(segment), field, strlen(field));
    return (newline && newline > segment.start && newline[-1] != '\r') ||
           contains_text(segment, " COMPRESS DEFLATE\r") ||
           contains_number_between(segment, "BDAT ", "\r\n") ||
           contains_number_between(segment, "]<", "> {");
}

bool has_binary_tail(span segment) {
    enum { ESCAPE = 27 };
    segment.start = segment.end - min_size(span_size(segment), BINARY_SAMPLE_SIZE);
    uint8_t is_binary = 0;
    for (const uint8_t *next = segment.start; next < segment.end; next++)
        is_binary |= (*next < '\t') | ((*next > '\r') & (*next < ' ') & (*next != ESCAPE));
    return is_binary;
}

bool starts_compressed_body(span segment) {
    span start = consume_up_to(&segment, 16);
    start = skip_any(skip_any(start, "0123456789abcdefABCDEF"), "\r\n");
    return starts_with(start, "\x1f\x8b\x08") || starts_with(start, "\x28\xb5\x2f\xfd");
}
