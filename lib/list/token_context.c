#include "list/token_context.h"

#include "text/url_escape.h"

/* Consumes three octal digits and returns their value; or returns -1. Before a dot they are the
 * start of an address, as in \\172.16.0.1\share. */
static long consume_octal_byte(span *text) {
    long digits = span_size(*text) > 3 && text->start[3] != '.' ? consume_hex_number(text, 3) : -1;
    return digits < 0 || digits & ~0x377
               ? -1
               : (digits >> 2 & 0300) | (digits >> 1 & 070) | (digits & 7);
}

static bool consume_backslash_escape(span *text) {
    if (consume_prefix(text, "x"))
        return consume_hex_number(text, 2) >= 0;
    if (consume_prefix(text, "u"))
        return consume_hex_number(text, 4) >= 0;
    if (consume_prefix(text, "n") || consume_prefix(text, "r") || consume_prefix(text, "t"))
        return true;
    long byte = consume_octal_byte(text);
    return byte >= 0 && !is_ascii_word_byte((uint8_t)byte);
}

/* Only escapes with a capital letter count, since "ip=201.2.3.4" does not hold =20. */
static bool consume_quoted_printable(span *text) {
    bool has_capital = span_size(*text) >= 2 && is_one_of(text->start[1], "ACDE");
    long byte = consume_hex_number(text, 2);
    return has_capital && byte > 0 && is_one_of((uint8_t)byte, "=<>\r\n");
}

static bool consume_escape(span *text) {
    switch (*text->start++) {
    case '%':
        if (starts_with(*text, "25") && consume_hex_number(text, 4) >= 0)
            return true;
        return consume_hex_number(text, 2) >= 0;
    case '\\':
        return consume_backslash_escape(text);
    case '#':
        long byte = consume_octal_byte(text);
        return byte >= 0 && byte < ' ';
    case '=':
        return consume_quoted_printable(text);
    case '[':
    case ';':
        return consume_number(text, 3) >= 0 && !is_empty(*text) && *text->start++ == 'm';
    default:
        return false;
    }
}

const uint8_t *riddle_find_escape_end(span text, const uint8_t *position) {
    enum { MAX_ESCAPE_SIZE = 6 };
    for (ptrdiff_t back = 1; back <= MAX_ESCAPE_SIZE && back <= position - text.start; back++) {
        span rest = {position - back, text.end};
        if (!is_letter(*rest.start) && !is_digit(*rest.start))
            return consume_escape(&rest) && rest.start >= position ? rest.start : nullptr;
    }
    return nullptr;
}

span riddle_strip_escape(span text, span token) {
    const uint8_t *end = riddle_find_escape_end(text, token.start);
    return (span){!end ? token.start : end < token.end ? end : token.end, token.end};
}

/* Consumes the first of `words` that is all of the next word. */
static bool consume_word(span *text, const char (*words)[16], size_t word_count) {
    for (size_t i = 0; i < word_count; i++) {
        span rest = *text;
        if (consume_prefix(&rest, words[i]) &&
            (is_empty(rest) || is_one_of(*rest.start, " \t:\r\n") || !*rest.start)) {
            *text = rest;
            return true;
        }
    }
    return false;
}

bool riddle_consume_port(span *rest) {
    /* Names from /etc/services that are not top-level domains. */
    static const char services[][16] = {
        "https",    "http",         "domain",      "ssh",         "smtp",  "ntp",
        "ftp",      "ftp-data",     "telnet",      "imap",        "imap2", "imaps",
        "pop3",     "pop3s",        "submission",  "submissions", "smtps", "http-alt",
        "webcache", "domain-s",     "snmp",        "syslog",      "ldap",  "ldaps",
        "kerberos", "microsoft-ds", "netbios-ns",  "netbios-ssn", "epmap", "ms-wbt-server",
        "ms-sql-s", "mysql",        "postgresql",  "redis",       "ircd",  "socks",
        "openvpn",  "isakmp",       "ipsec-nat-t", "sip",         "tftp",  "bootps",
        "bootpc",   "mdns",         "nfs",         "sunrpc",      "rsync", "bgp"};
    long port = consume_number(rest, 5);
    return port < 0 ? consume_word(rest, services, COUNT_OF(services)) : port <= 65535;
}

/* Whether the line's first word, at most a row's width before `position`, is tcp4, udp6 or the
 * like. */
static bool is_in_netstat_row(span text, const uint8_t *position) {
    enum { MAX_ROW_PREFIX_SIZE = 96 };
    span before = {position - min_size((size_t)(position - text.start), MAX_ROW_PREFIX_SIZE),
                   position};
    const uint8_t *line_end = memrchr(before.start, '\n', span_size(before));
    before.start = line_end ? line_end + 1 : before.start;
    return (line_end || before.start == text.start) &&
           (consume_prefix(&before, "tcp") || consume_prefix(&before, "udp")) &&
           starts_with(skip_any(before, "46"), " ");
}

bool riddle_is_dotted_endpoint(span text, span endpoint) {
    static const char tcp_states[][16] = {"ESTABLISHED", "LISTEN",    "SYN_SENT",   "SYN_RCVD",
                                          "CLOSE_WAIT",  "TIME_WAIT", "FIN_WAIT_1", "FIN_WAIT_2",
                                          "LAST_ACK",    "CLOSING",   "CLOSED"};
    span before = {text.start, endpoint.start}, after = {endpoint.end, text.end};
    if (starts_with(after, " > ") || (starts_with(after, ":") && consume_suffix(&before, " > ")))
        return true;
    span next_word = skip_any(after, " \t");
    return (next_word.start > after.start &&
            consume_word(&next_word, tcp_states, COUNT_OF(tcp_states))) ||
           is_in_netstat_row(text, endpoint.start);
}
