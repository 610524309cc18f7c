#include "pcap/http.h"

#include "pcap/mime.h"

/* HTTP allows any token as a method, but most text would then qualify. Accept only the characters
 * of registered methods. */
static bool is_method_byte(uint8_t byte, size_t index) {
    return (unsigned)byte - 'A' < 26 || (index > 0 && (byte == '-' || byte == '_'));
}

bool may_be_http_request(span text) {
    size_t size = 0;
    while (size < span_size(text) && size < MAX_METHOD_SIZE &&
           is_method_byte(text.start[size], size))
        size++;
    return size == span_size(text) || (size >= MIN_METHOD_SIZE && is_blank(text.start[size]));
}

static span consume_head_line(span *head) {
    span line = {head->start, find_byte(*head, '\n')};
    head->start = line.end + (line.end < head->end);
    consume_suffix(&line, "\r");
    return line;
}

/* A field's value may be folded onto the next line. */
static span consume_field_value(span after_colon, span *head) {
    span value = trim_blanks(after_colon);
    while (is_empty(value) && !is_empty(*head) && is_blank(*head->start))
        value = trim_blanks(consume_head_line(head));
    return value;
}

static span consume_word(span *line) {
    *line = skip_any(*line, " \t");
    return consume_until(line, " \t");
}

static uint64_t parse_content_length(span value) {
    long size = (value = skip_any(value, "0"), consume_number(&value, 18));
    return size > 0 ? (uint64_t)size : 0;
}

static void add_coding(body_format *format, content_coding coding) {
    if (format->coding_count < MAX_CODINGS)
        format->codings[format->coding_count++] = coding;
    else
        format->codings[MAX_CODINGS - 1] = CODING_UNSUPPORTED;
}

static void parse_codings(body_format *format, span list) {
    for (; !is_empty(list); consume_prefix(&list, ",")) {
        span item = consume_until(&list, ","), name = trim_blanks(consume_until(&item, ";"));
        content_coding coding = parse_content_coding(name);
        if (span_equals_nocase(name, "chunked"))
            format->is_chunked = true;
        else if (coding != CODING_IDENTITY)
            add_coding(format, coding);
    }
}

typedef struct {
    body_format content;  /* from the other fields */
    body_format transfer; /* from Transfer-Encoding */
    bool has_length, has_range, has_type;
    bool lacks_start; /* of the file */
} body_fields;

/* bytes FIRST-LAST/TOTAL, where TOTAL may be an asterisk. */
static void parse_content_range(body_fields *fields, span value) {
    enum { MAX_DIGITS = 18 };
    consume_prefix(&value, "bytes");
    value = skip_any(value, " =");
    long first = consume_number(&value, MAX_DIGITS);
    long last = consume_prefix(&value, "-") ? consume_number(&value, MAX_DIGITS) : -1;
    long total = consume_prefix(&value, "/") ? consume_number(&value, MAX_DIGITS) : -1;
    fields->has_range = first >= 0;
    fields->lacks_start = first > 0;
    fields->content.is_partial = fields->has_range && (first > 0 || last + 1 != total);
}

/* `line` was just consumed from `head`. */
static void parse_body_field(body_fields *fields, span line, span *head) {
    if (consume_prefix(&line, "content-length:")) {
        fields->content.size = parse_content_length(consume_field_value(line, head));
        fields->has_length = true;
    } else if (consume_prefix(&line, "content-encoding:")) {
        parse_codings(&fields->content, consume_field_value(line, head));
    } else if (consume_prefix(&line, "transfer-encoding:")) {
        parse_codings(&fields->transfer, consume_field_value(line, head));
    } else if (consume_prefix(&line, "content-range:")) {
        parse_content_range(fields, consume_field_value(line, head));
    } else if (consume_prefix(&line, "content-type:")) {
        span value = consume_field_value(line, head);
        fields->content.boundary_hash = parse_boundary_hash(value);
        fields->has_type = true;
        fields->content.is_mail = starts_with(value, "message/rfc822");
        fields->content.is_archive = starts_with(value, "application/") &&
                                     (contains_text(value, "gzip") || contains_text(value, "tar") ||
                                      contains_text(value, "octet-stream"));
    } else if (consume_prefix(&line, "upgrade:")) {
        fields->content.precedes_websocket =
            starts_with(consume_field_value(line, head), "websocket");
    } else if (consume_prefix(&line, "expect:")) {
        fields->content.is_optional =
            span_equals_nocase(consume_field_value(line, head), "100-continue");
    }
}

static body_format combine_body_fields(const body_fields *fields) {
    body_format format = fields->content;
    format.is_archive |= !fields->has_type;
    /* A range is cut from the compressed file, which can be decoded only from its start. */
    if (fields->lacks_start && format.coding_count)
        format.codings[format.coding_count - 1] = CODING_UNSUPPORTED;
    for (size_t i = 0; i < fields->transfer.coding_count; i++)
        add_coding(&format, fields->transfer.codings[i]);
    format.is_chunked = fields->transfer.is_chunked;
    format.size = format.is_chunked ? 0 : format.size;
    return format;
}

body_format search_http_response(search_context *search, const packet *source, span head) {
    search_cleartext(search, source, head, (span){});
    span status_line = consume_head_line(&head);
    consume_word(&status_line);
    span code = consume_word(&status_line);
    long status = consume_number(&code, 3);
    body_fields fields = {};
    while (!is_empty(head)) {
        span line = consume_head_line(&head);
        parse_body_field(&fields, line, &head);
    }
    if (status / 100 == 1 || status == 204 || status == 304)
        return (body_format){.precedes_websocket =
                                 status == 101 && fields.content.precedes_websocket};
    /* Several ranges come as multipart/byteranges. */
    if (status == 206 && !fields.has_range)
        fields.content.is_partial = fields.lacks_start = true;
    body_format format = combine_body_fields(&fields);
    format.precedes_websocket = false;
    format.is_optional = true;
    format.ends_at_close = !fields.has_length && !format.is_chunked;
    format.size = format.ends_at_close ? UINT64_MAX : format.size;
    return format;
}

/* Also strips the brackets of an IPv6 address. */
static span strip_port(span host) {
    bool has_brackets = consume_prefix(&host, "[");
    return (span){host.start, find_byte(host, has_brackets ? ']' : ':')};
}

/* Returns the scheme with its "://", or nothing. */
static span consume_scheme(span *target) {
    span rest = *target;
    while (!is_empty(rest) && is_letter(*rest.start))
        rest.start++;
    bool has_scheme = consume_prefix(&rest, "://");
    return consume_up_to(target, has_scheme ? (size_t)(rest.start - target->start) : 0);
}

/* Consumes a URL's authority, and returns its host and port. */
static span consume_authority(span *target) {
    span authority = consume_until(target, "/?#");
    const uint8_t *user_end = memrchr(authority.start, '@', span_size(authority));
    return (span){user_end ? user_end + 1 : authority.start, authority.end};
}

/* Text and globs match the host in the header itself. */
static void search_host(search_context *search, const packet *source, span host, unsigned types) {
    search_name(
        search, source,
        (field_description){.location = "http-host", .type = FIELD_NAME, .searched_types = types},
        strip_port(host));
}

static bool is_same_host(span first, span second) {
    first = strip_port(first);
    second = strip_port(second);
    return span_size(first) == span_size(second) &&
           memcmp(first.start, second.start, span_size(first)) == 0;
}

body_format search_http_request(search_context *search, const packet *source, span head) {
    enum : unsigned { HOST_TYPES = DOMAIN_TYPES | ADDRESS_TYPES };
    span rest = head, request_line = consume_head_line(&rest);
    bool is_connect = span_equals_nocase(consume_word(&request_line), "CONNECT");
    span path = consume_word(&request_line), scheme = consume_scheme(&path);
    bool has_authority = is_connect || !is_empty(scheme);
    span authority = has_authority ? consume_authority(&path) : scheme, host = {head.end, head.end};
    /* The hosts are searched as names, and so are left out of the cleartext around them. */
    span unsearched = head, excluded = {scheme.start, authority.end};
    body_fields fields = {};
    while (!is_empty(rest)) {
        const uint8_t *line_start = rest.start;
        span line = consume_head_line(&rest);
        if (!consume_prefix(&line, "host:")) {
            parse_body_field(&fields, line, &rest);
            continue;
        }
        host = consume_field_value(line, &rest);
        search_host(search, source, host, HOST_TYPES);
        if (!is_empty(excluded)) {
            search_cleartext(search, source, (span){unsearched.start, line_start}, excluded);
            unsearched.start = line_start;
        }
        excluded = (span){host.start, strip_port(host).end};
    }
    /* In a request to a proxy, the target's host overrides the Host field. */
    if (has_authority)
        search_host(search, source, authority,
                    (is_same_host(authority, host) ? 0 : HOST_TYPES) |
                        (is_connect ? URL_TYPES : 0));
    if (!is_connect)
        search_url(search, source, scheme, has_authority ? authority : host, path);
    search_cleartext(search, source, unsearched, excluded);
    return combine_body_fields(&fields);
}
