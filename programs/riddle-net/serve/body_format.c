#include "serve/body_format.h"

#include "io/format.h"
#include "text/utf8.h"

#define VERBATIM_HINT " (Content-Type: application/octet-stream turns this detection off)"

span get_body_text(const http_request *request) {
    span text = span_from_bytes(array_to_bytes(&request->body));
    consume_prefix(&text, "\xef\xbb\xbf");
    return text;
}

static bool has_content_type(const http_request *request, const char *prefix) {
    return starts_with(get_header(request, "Content-Type"), prefix);
}

static bool contains_text_nocase(span text, const char *part) {
    for (; !is_empty(text); text.start++)
        if (starts_with(text, part))
            return true;
    return false;
}

/* Brotli and raw deflate have no magic number. Otherwise Content-Encoding is not to be trusted,
 * since some clients put a character set there. */
static bool is_encoded(const http_request *request, span text) {
    span coding = get_header(request, "Content-Encoding");
    return contains_text_nocase(coding, "br") || contains_text_nocase(coding, "deflate") ||
           (!is_empty(text) && riddle_detect_format(span_to_bytes(text), &(bool){false}));
}

/* UTF-16 and UTF-32 without a byte order mark have NUL bytes between their ASCII characters. A log
 * that was truncated while open has them only in one run. */
static bool has_interleaved_nuls(span text) {
    size_t run_count = 0;
    for (size_t i = 1; i < min_size(span_size(text), 64); i++)
        run_count += text.start[i] == '\0' && text.start[i - 1] != '\0';
    return run_count > 1;
}

static bool has_other_charset(const http_request *request, span text) {
    span type = get_header(request, "Content-Type");
    return contains_text_nocase(type, "utf-16") || contains_text_nocase(type, "utf-32") ||
           (contains_text_nocase(type, "charset=") && !contains_text_nocase(type, "utf-8") &&
            !utf8_is_valid(text.start, span_size(text)));
}

/* curl labels every body as a form by default, so the body must also look like NAME=VALUE. */
static bool is_form(const http_request *request, span text) {
    span rest = text;
    span name = consume_until(&rest, "=/:@ \t\r\n");
    return has_content_type(request, "application/x-www-form-urlencoded") && !is_empty(name) &&
           consume_prefix(&rest, "=") && !is_empty(rest) && *rest.start != '=' &&
           find_any(text, " \t\r\n") == span_size(text);
}

/* Whether `text` is the query of a GET look-up. curl -d leaves the spaces in its value unencoded.
 */
static bool is_key_parameter(span text) {
    return starts_with(text, "key=") || starts_with(text, "keys=");
}

/* Fractions are excluded, since [192.0.2.1] is a key. */
static bool is_integer_array(span text) {
    if (!consume_prefix(&text, "["))
        return false;
    text = skip_any(text, "0123456789-, \t\r\n");
    return consume_prefix(&text, "]") && is_empty(skip_any(text, " \t\r\n"));
}

/* Whether `text` starts like a JSON object, or a JSON array of strings, objects or integers. */
static bool is_json(span text) {
    span start = skip_any(text, " \t\r\n"), rest = skip_any(start, "[{ \t\r\n");
    return (rest.start > start.start && starts_with(rest, "\"")) || is_integer_array(start);
}

static const char *validate_encoding(const http_request *request, span text) {
    if (is_encoded(request, text) || has_other_charset(request, text) ||
        (has_interleaved_nuls(text) && !has_content_type(request, "application/octet-stream")))
        return "the body is compressed, or is not UTF-8; send uncompressed UTF-8";
    if (has_content_type(request, "multipart/"))
        return "the body is a multipart form; send the text alone, as curl --data-binary does";
    return nullptr;
}

const char *validate_keys_body(const http_request *request) {
    span text = get_body_text(request);
    const char *message = validate_encoding(request, text);
    if (message || has_content_type(request, "application/octet-stream"))
        return message;
    if (is_form(request, text) || is_key_parameter(text))
        return "the body is a form; send one key on each line" VERBATIM_HINT;
    if (is_json(text) || contains_text_nocase(get_header(request, "Content-Type"), "json"))
        return "the body is JSON; send one key on each line" VERBATIM_HINT;
    return nullptr;
}

const char *validate_text_body(const http_request *request) {
    span text = get_body_text(request);
    const char *message = validate_encoding(request, text);
    if (!message && is_form(request, text) && find_any(text, "%+") < span_size(text))
        return "the body is a URL-encoded form; send the text alone" VERBATIM_HINT;
    return message;
}

const char *validate_unmatched_text_body(const http_request *request) {
    span text = get_body_text(request);
    return has_content_type(request, "application/octet-stream") ||
                   utf8_is_valid(text.start, span_size(text))
               ? nullptr
               : "the body has no match, but is not UTF-8; convert it to UTF-8" VERBATIM_HINT;
}
