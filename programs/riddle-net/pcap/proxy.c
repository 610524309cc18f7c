#include "pcap/proxy.h"

#include "text/address.h"

enum {
    MAX_PROXY_LINE_SIZE = 107,
    PROXY_HEADER_SIZE = 16,
    SOCKS4_HEADER_SIZE = 8,
    MAX_SOCKS4_STRING_SIZE = 255,
};

/* The first byte of each message. */
enum { SOCKS4_REPLY = 0, SOCKS5_PASSWORD = 1, SOCKS4_REQUEST = 4, SOCKS5_MESSAGE = 5 };
enum { SOCKS5_IPV4 = 1, SOCKS5_NAME = 3, SOCKS5_IPV6 = 4 };

static constexpr size_t INCOMPLETE = SIZE_MAX;

static const char proxy_signature[12] = {'\r', '\n', '\r', '\n', 0,   '\r',
                                         '\n', 'Q',  'U',  'I',  'T', '\n'};
static const char proxy_location[] = "proxy-header", socks_location[] = "socks-target";

static size_t measure_proxy_line(span text) {
    if (!may_start_with(text, "PROXY ", 6))
        return 0;
    span window = consume_up_to(&text, MAX_PROXY_LINE_SIZE);
    const uint8_t *newline = find_byte(window, '\n');
    return newline < window.end                      ? (size_t)(newline + 1 - window.start)
           : span_size(window) < MAX_PROXY_LINE_SIZE ? INCOMPLETE
                                                     : 0;
}

static size_t measure_proxy_header(span text) {
    if (!may_start_with(text, proxy_signature, sizeof proxy_signature))
        return 0;
    return span_size(text) < PROXY_HEADER_SIZE ? INCOMPLETE
                                               : PROXY_HEADER_SIZE + read_be16(text.start + 14);
}

/* In SOCKS4a, the address 0.0.0.x announces a host name after the user ID. */
static bool has_socks4_name(const uint8_t *request) {
    uint32_t address = read_be32(request + 4);
    return address > 0 && address < 256;
}

/* Other protocols, such as TDS, also start with the bytes 4 and 1. So the address must be valid,
 * and the strings printable. */
static size_t measure_socks4_request(span text) {
    const uint8_t *request = text.start;
    if (span_size(text) >= 2 && request[1] != 1 && request[1] != 2)
        return 0;
    if (!consume_bytes(&text, SOCKS4_HEADER_SIZE))
        return INCOMPLETE;
    if (request[4] == 0 && !has_socks4_name(request))
        return 0;
    for (size_t remaining = has_socks4_name(request) ? 2 : 1, size = 0; remaining; text.start++) {
        if (is_empty(text))
            return INCOMPLETE;
        size = *text.start ? size + 1 : 0;
        if (size > MAX_SOCKS4_STRING_SIZE || (size && *text.start < ' '))
            return 0;
        remaining -= size == 0;
    }
    return (size_t)(text.start - request);
}

static size_t measure_socks4_reply(span text) {
    enum { GRANTED = 90, LAST_REJECTION = 93 };
    if (span_size(text) < 2)
        return INCOMPLETE;
    return text.start[1] >= GRANTED && text.start[1] <= LAST_REJECTION ? SOCKS4_HEADER_SIZE : 0;
}

/* A client's user name and password, each after its length; or a server's status 0. */
static size_t measure_socks5_password(span text) {
    if (span_size(text) >= 2 && text.start[1] == 0)
        return 2;
    if (span_size(text) < 2 || span_size(text) < 3U + text.start[1])
        return INCOMPLETE;
    return 3U + text.start[1] + text.start[2 + text.start[1]];
}

/* A request and a reply have the same layout. Anything else lists authentication methods. */
static size_t measure_socks5_message(span text, bool follows_greeting) {
    const uint8_t *message = text.start;
    if (span_size(text) < (follows_greeting ? 5 : 2))
        return INCOMPLETE;
    if (!follows_greeting)
        return message[1] <= 8 ? 2U + message[1] : 0;
    return message[2] != 0             ? 0
           : message[3] == SOCKS5_IPV4 ? 6 + IPV4_SIZE
           : message[3] == SOCKS5_IPV6 ? 6 + IPV6_SIZE
           : message[3] == SOCKS5_NAME ? 7U + message[4]
                                       : 0;
}

size_t measure_proxy_message(span text, bool follows_greeting) {
    switch (*text.start) {
    case 'P':
        return measure_proxy_line(text);
    case '\r':
        return measure_proxy_header(text);
    case SOCKS4_REQUEST:
        return measure_socks4_request(text);
    case SOCKS4_REPLY:
        return measure_socks4_reply(text);
    case SOCKS5_PASSWORD:
        return follows_greeting ? measure_socks5_password(text) : 0;
    case SOCKS5_MESSAGE:
        return measure_socks5_message(text, follows_greeting);
    default:
        return 0;
    }
}

/* PROXY TCP4 SOURCE DESTINATION SOURCE_PORT DESTINATION_PORT */
static void search_proxy_line(search_context *search, const packet *source, span line) {
    search_cleartext(search, source, line, (span){});
    field_description address = {.location = proxy_location, .searched_types = ADDRESS_TYPES};
    for (size_t index = 0; index < 4; index++) {
        span word = consume_until(&line, " \r\n");
        consume_prefix(&line, " ");
        if (index >= 2)
            search_name(search, source, address, word);
    }
}

static void search_proxy_header(search_context *search, const packet *source, span header) {
    enum { FAMILY_IPV4 = 1, FAMILY_IPV6 = 2 };
    unsigned family = consume_bytes(&header, PROXY_HEADER_SIZE)[13] >> 4;
    size_t size = family == FAMILY_IPV4 ? IPV4_SIZE : family == FAMILY_IPV6 ? IPV6_SIZE : 0;
    const uint8_t *addresses = size ? consume_bytes(&header, 2 * size + 4) : nullptr;
    for (size_t side = 0; addresses && side < 2; side++)
        search_address(search, source, proxy_location,
                       (riddle_bytes){addresses + side * size, size});
    search_cleartext(search, source, header, (span){});
}

static void search_socks4_request(search_context *search, const packet *source, span message) {
    const uint8_t *request = consume_bytes(&message, SOCKS4_HEADER_SIZE);
    span user = {message.start, find_byte(message, 0)};
    search_cleartext(search, source, user, (span){});
    if (has_socks4_name(request))
        search_name(search, source, describe_verbatim_name(socks_location),
                    (span){user.end + 1, message.end - 1});
    else
        search_address(search, source, socks_location, (riddle_bytes){request + 4, IPV4_SIZE});
}

static void search_socks5_request(search_context *search, const packet *source, span message) {
    enum { CONNECT = 1, UDP_ASSOCIATE = 3, PORT_SIZE = 2 };
    const uint8_t *request = consume_bytes(&message, 4);
    message.end -= PORT_SIZE;
    if (request[1] < CONNECT || request[1] > UDP_ASSOCIATE)
        return;
    if (request[3] == SOCKS5_NAME)
        search_name(search, source, describe_verbatim_name(socks_location),
                    (span){message.start + 1, message.end});
    else
        search_address(search, source, socks_location, span_to_bytes(message));
}

void search_proxy_message(search_context *search, const packet *source, span message,
                          bool *follows_greeting) {
    assert(measure_proxy_message(message, *follows_greeting) == span_size(message));
    if (*message.start == 'P')
        search_proxy_line(search, source, message);
    else if (*message.start == '\r')
        search_proxy_header(search, source, message);
    else if (*message.start == SOCKS4_REQUEST)
        search_socks4_request(search, source, message);
    else if (*message.start == SOCKS5_MESSAGE && *follows_greeting)
        search_socks5_request(search, source, message);
    else
        search_cleartext(search, source, message, (span){});
    *follows_greeting |= *message.start == SOCKS5_MESSAGE;
}
