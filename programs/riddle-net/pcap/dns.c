#include "pcap/dns.h"

#include "text/address.h"

enum { NAME_CAPACITY = 256, MAX_LABEL_SIZE = 63, MAX_POINTERS = 128, REMEMBERED_NAMES = 64 };

enum {
    TYPE_A = 1,
    TYPE_NS = 2,
    TYPE_CNAME = 5,
    TYPE_SOA = 6,
    TYPE_PTR = 12,
    TYPE_MX = 15,
    TYPE_RP = 17,
    TYPE_AFSDB = 18,
    TYPE_AAAA = 28,
    TYPE_SRV = 33,
    TYPE_NAPTR = 35,
    TYPE_KX = 36,
    TYPE_DNAME = 39,
    TYPE_RRSIG = 46,
    TYPE_NSEC = 47,
    TYPE_SVCB = 64,
    TYPE_HTTPS = 65,
};

static const char answer_location[] = "dns-answer";

typedef struct {
    search_context *search;
    const packet *source;
    span message;
    size_t name_count;
    uint8_t name_sizes[REMEMBERED_NAMES], names[REMEMBERED_NAMES][NAME_CAPACITY];
} dns_reader;

bool may_be_dns_stream(span text) {
    const uint8_t *length = consume_bytes(&text, 2);
    if (!length || read_be16(length) < DNS_HEADER_SIZE)
        return false;
    const uint8_t *header = text.start;
    return is_empty(text) || read_be16(length) == span_size(text) ||
           (span_size(text) >= DNS_HEADER_SIZE && read_be16(header + 4) == 1 &&
            !(header[6] | header[8] | header[10]));
}

/* Returns the size of the dotted name, or -1. A dot within a label becomes a question mark. */
static int consume_name(span message, span *rest, uint8_t name[NAME_CAPACITY]) {
    span target, *cursor = rest;
    size_t size = 0;
    for (size_t pointer_count = 0; pointer_count < MAX_POINTERS;) {
        const uint8_t *length = consume_bytes(cursor, 1);
        if (!length || *length == 0)
            return length ? (int)size : -1;
        if (*length >= 0xc0) {
            if (!consume_bytes(cursor, 1) || (read_be16(length) & 0x3fff) >= span_size(message))
                return -1;
            target = (span){message.start + (read_be16(length) & 0x3fff), message.end};
            cursor = &target;
            pointer_count++;
            continue;
        }
        const uint8_t *label = consume_bytes(cursor, *length);
        if (!label || *length > MAX_LABEL_SIZE || size + *length + 1 >= NAME_CAPACITY)
            return -1;
        if (size)
            name[size++] = '.';
        for (size_t i = 0; i < *length; i++)
            name[size++] = label[i] == '.' ? '?' : label[i];
    }
    return -1;
}

/* Consumes a name, and returns whether it is valid. */
static bool search_dns_name(dns_reader *reader, span *rest, const char *location) {
    uint8_t name[NAME_CAPACITY];
    int size = consume_name(reader->message, rest, name);
    if (size <= 0 || !searches_for(reader->search, NAME_TYPES))
        return size >= 0;
    for (size_t i = 0; i < min_size(reader->name_count, REMEMBERED_NAMES); i++)
        if (reader->name_sizes[i] == size && memcmp(reader->names[i], name, (size_t)size) == 0)
            return true;
    size_t slot = reader->name_count++ % REMEMBERED_NAMES;
    memcpy(reader->names[slot], name, reader->name_sizes[slot] = (uint8_t)size);
    search_name(reader->search, reader->source,
                (field_description){
                    .location = location, .type = FIELD_DNS_NAME, .searched_types = NAME_TYPES},
                (span){name, name + size});
    return true;
}

static void search_addresses(const dns_reader *reader, span data, size_t address_size) {
    for (const uint8_t *address; (address = consume_bytes(&data, address_size));)
        search_address(reader->search, reader->source, answer_location,
                       (riddle_bytes){address, address_size});
}

/* RFC 9460: a priority, a target name, and parameters, each with a key and a length. */
static void search_service_binding(dns_reader *reader, span data) {
    enum { IPV4_HINT = 4, IPV6_HINT = 6 };
    if (!consume_bytes(&data, 2) || !search_dns_name(reader, &data, answer_location))
        return;
    for (const uint8_t *header; (header = consume_bytes(&data, 4));) {
        span value = consume_up_to(&data, read_be16(header + 2));
        unsigned key = read_be16(header);
        if (key == IPV4_HINT || key == IPV6_HINT)
            search_addresses(reader, value, key == IPV4_HINT ? IPV4_SIZE : IPV6_SIZE);
        else
            search_cleartext(reader->search, reader->source, value, (span){});
    }
}

/* Consumes up to `count` strings that follow their lengths, which could pass for letters. */
static void search_strings(const dns_reader *reader, span *data, size_t count) {
    for (const uint8_t *length; count && (length = consume_bytes(data, 1)); count--)
        search_cleartext(reader->search, reader->source, consume_up_to(data, *length), (span){});
}

/* A TXT record splits text into strings of at most 255 bytes, also in the middle of a word. */
static void search_text_record(const dns_reader *reader, span data) {
    if (!searches_for(reader->search, TOKEN_TYPES))
        return;
    buffer text = {};
    for (const uint8_t *length; (length = consume_bytes(&data, 1));) {
        span part = consume_up_to(&data, *length);
        buffer_append(&text, part.start, span_size(part));
        if (*length < UINT8_MAX)
            buffer_append_byte(&text, '\n');
    }
    search_cleartext(reader->search, reader->source, span_from_bytes(array_to_bytes(&text)),
                     (span){});
    buffer_free(&text);
}

static void search_record_data(dns_reader *reader, unsigned type, span data) {
    enum { TYPE_TXT = 16, TYPE_SPF = 99 };
    size_t name_offset = 0, name_count = 1;
    switch (type) {
    case TYPE_A:
    case TYPE_AAAA:
        search_addresses(reader, data, type == TYPE_A ? IPV4_SIZE : IPV6_SIZE);
        return;
    case TYPE_SVCB:
    case TYPE_HTTPS:
        search_service_binding(reader, data);
        return;
    case TYPE_TXT:
    case TYPE_SPF:
        search_text_record(reader, data);
        return;
    case TYPE_NS:
    case TYPE_CNAME:
    case TYPE_PTR:
    case TYPE_DNAME:
    case TYPE_NSEC:
        break;
    case TYPE_SOA:
    case TYPE_RP:
        name_count = 2;
        break;
    case TYPE_MX:
    case TYPE_AFSDB:
    case TYPE_KX:
        name_offset = 2;
        break;
    case TYPE_SRV:
        name_offset = 6;
        break;
    case TYPE_RRSIG:
        name_offset = 18;
        break;
    case TYPE_NAPTR:
        consume_up_to(&data, 4);
        search_strings(reader, &data, 3);
        break;
    default:
        search_cleartext(reader->search, reader->source, data, (span){});
        return;
    }
    consume_up_to(&data, name_offset);
    while (name_count && search_dns_name(reader, &data, answer_location))
        name_count--;
}

/* Consumes a record, or the available part of its data. Returns false if it is malformed. */
static bool search_record(dns_reader *reader, span *text) {
    span rest = *text;
    const uint8_t *fields =
        search_dns_name(reader, &rest, answer_location) ? consume_bytes(&rest, 10) : nullptr;
    if (!fields)
        return false;
    search_record_data(reader, read_be16(fields), consume_up_to(&rest, read_be16(fields + 8)));
    *text = rest;
    return true;
}

/* Returns the part of the message that was not parsed. */
static span search_sections(dns_reader *reader) {
    span rest = reader->message;
    const uint8_t *header = consume_bytes(&rest, DNS_HEADER_SIZE);
    if (!header)
        return reader->message;
    unsigned record_count = read_be16(header + 6) + read_be16(header + 8) + read_be16(header + 10);
    if (!record_count && !needs_payloads(reader->search))
        return rest;
    for (unsigned remaining = read_be16(header + 4); remaining; remaining--)
        if (!search_dns_name(reader, &rest, "dns-question") || !consume_bytes(&rest, 4))
            return reader->message;
    while (record_count && search_record(reader, &rest))
        record_count--;
    return rest;
}

void search_dns_message(search_context *search, const packet *source, span message) {
    dns_reader reader; /* not zeroed, since it is large */
    reader.search = search;
    reader.source = source;
    reader.message = message;
    reader.name_count = 0;
    memset(reader.name_sizes, 0, sizeof reader.name_sizes);
    search_cleartext(search, source, search_sections(&reader), (span){});
}
