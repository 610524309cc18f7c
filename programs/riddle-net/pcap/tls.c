#include "pcap/tls.h"

enum {
    FIRST_RECORD_TYPE = 20,
    LAST_RECORD_TYPE = 24,
    MAX_RECORD_SIZE = (1 << 14) + 2048,
    MAX_HELLO_RECORDS = 1023,
    CLIENT_HELLO = 1,
};

static const char location[] = "tls-server-name";

bool may_be_tls_record(span text) {
    const uint8_t *header = text.start;
    size_t size = span_size(text);
    return header[0] >= FIRST_RECORD_TYPE && header[0] <= LAST_RECORD_TYPE &&
           (size < 2 || header[1] == 3) && (size < 3 || header[2] <= 4) &&
           (size < TLS_HEADER_SIZE || header[0] == TLS_HANDSHAKE ||
            read_be16(header + 3) <= MAX_RECORD_SIZE);
}

bool may_be_client_hello(span text) {
    return text.start[0] == TLS_HANDSHAKE && may_be_tls_record(text) &&
           (span_size(text) <= TLS_HEADER_SIZE || text.start[TLS_HEADER_SIZE] == CLIENT_HELLO);
}

size_t find_client_hello(span text, size_t limit) {
    span window = {text.start, text.start + limit};
    while ((window.start = find_byte(window, TLS_HANDSHAKE)) < window.end &&
           !may_be_client_hello((span){window.start, text.end}))
        window.start++;
    return (size_t)(window.start - text.start);
}

size_t get_handshake_size(span text) {
    return span_size(text) < HANDSHAKE_HEADER_SIZE
               ? SIZE_MAX
               : HANDSHAKE_HEADER_SIZE + (read_be32(text.start) & 0xffffff);
}

/* Consumes a vector whose length field has `length_size` bytes, or the available part of it. */
static span consume_vector(span *text, size_t length_size) {
    if (span_size(*text) < length_size)
        return consume_up_to(text, 0);
    const uint8_t *length = consume_up_to(text, length_size).start;
    return consume_up_to(text, length_size == 1 ? *length : read_be16(length));
}

/* Consumes a record, or the available part of it, and returns its payload. */
static span consume_record(span *text) {
    consume_up_to(text, TLS_HEADER_SIZE - 2);
    if (span_size(*text) < 2)
        text->start = text->end;
    return consume_vector(text, 2);
}

hello_extent measure_client_hello(span text) {
    uint8_t header[HANDSHAKE_HEADER_SIZE];
    size_t hello_size = 0, offset = 0;
    for (size_t count = 0; count < MAX_HELLO_RECORDS; count++) {
        span rest = {text.start + offset, text.end};
        if (span_size(rest) < TLS_HEADER_SIZE)
            return (hello_extent){HELLO_INCOMPLETE, offset + TLS_HEADER_SIZE};
        if (*rest.start != TLS_HANDSHAKE)
            return (hello_extent){HELLO_INTERRUPTED, offset};
        offset += TLS_HEADER_SIZE + read_be16(rest.start + 3);
        span payload = consume_record(&rest);
        for (size_t i = 0; hello_size + i < sizeof header && i < span_size(payload); i++)
            header[hello_size + i] = payload.start[i];
        hello_size += span_size(payload);
        if (hello_size >=
            get_handshake_size((span){header, header + min_size(hello_size, sizeof header)}))
            return (hello_extent){HELLO_COMPLETE, min_size(offset, span_size(text))};
        if (offset > span_size(text))
            return (hello_extent){HELLO_INCOMPLETE, span_size(text) + 1};
    }
    return (hello_extent){HELLO_OVERSIZED, offset};
}

/* Returns the extensions of the ClientHello, as far as they are available. */
static span find_extensions(span hello) {
    enum { VERSION_AND_RANDOM_SIZE = 2 + 32 };
    const uint8_t *start = consume_bytes(&hello, HANDSHAKE_HEADER_SIZE + VERSION_AND_RANDOM_SIZE);
    if (!start || *start != CLIENT_HELLO)
        return (span){hello.end, hello.end};
    consume_vector(&hello, 1); /* the session ID */
    consume_vector(&hello, 2); /* cipher suites */
    consume_vector(&hello, 1); /* compression methods */
    return consume_vector(&hello, 2);
}

/* Consumes extensions up to the next complete server name. Returns false if there is none. */
static bool consume_server_name(span *extensions, span *name) {
    enum { SERVER_NAME = 0 };
    for (const uint8_t *type; (type = consume_bytes(extensions, 2));) {
        span data = consume_vector(extensions, 2), names = consume_vector(&data, 2);
        const uint8_t *entry = consume_bytes(&names, 3);
        if (read_be16(type) == SERVER_NAME && entry && read_be16(entry + 1) <= span_size(names)) {
            *name = consume_up_to(&names, read_be16(entry + 1));
            return true;
        }
    }
    return false;
}

/* Sets the range of `description` to the record boundaries within the name, which is `size` bytes
 * at `offset` of the hello. Text that crosses one is not contiguous in the payload. */
static void find_record_boundaries(field_description *description, span records, size_t offset,
                                   size_t size) {
    for (size_t boundary = 0; !is_empty(records) && boundary < offset + size;
         boundary += span_size(consume_record(&records))) {
        if (boundary <= offset)
            continue;
        description->searched_types |= TEXT_TYPES;
        description->range_end = (uint32_t)(boundary - offset);
        if (!description->range_start)
            description->range_start = description->range_end;
    }
}

void search_hello_records(search_context *search, const packet *source, span records) {
    buffer joined = {};
    span rest = records, hello = consume_record(&rest);
    if (!is_empty(rest)) {
        for (rest = records; !is_empty(rest);) {
            span payload = consume_record(&rest);
            buffer_append(&joined, payload.start, span_size(payload));
        }
        hello = span_from_bytes(array_to_bytes(&joined));
    }
    for (span extensions = find_extensions(hello), name; consume_server_name(&extensions, &name);) {
        field_description description = describe_verbatim_name(location);
        find_record_boundaries(&description, records, (size_t)(name.start - hello.start),
                               span_size(name));
        search_name(search, source, description, name);
    }
    buffer_free(&joined);
}

bool search_decrypted_hello(search_context *search, const packet *source, span hello) {
    field_description description = describe_verbatim_name(location);
    description.searched_types |= TEXT_TYPES;
    description.range_end = UINT32_MAX; /* no part of the name is in the payload */
    bool has_name = false;
    for (span extensions = find_extensions(hello), name; consume_server_name(&extensions, &name);) {
        search_name(search, source, description, name);
        has_name = true;
    }
    return has_name;
}
