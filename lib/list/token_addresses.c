#include "list/token_addresses.h"

#include "list/token_context.h"
#include "text/word_search.h"

/* An address that follows a letter is part of a word, unless the letter ends an escape. */
ALWAYS_INLINE bool follows_letter(span text, const uint8_t *position) {
    return is_letter(get_nearby_byte(text, position, -1)) &&
           riddle_find_escape_end(text, position) != position;
}

/* Whether `before` ends with a product of a User-Agent header and its separator. Any other word may
 * name an interface or a route, as in outside/192.0.2.9, so only known products count. */
static bool ends_with_product(span before) {
    static const char products[][16] = {
        "Chrome",    "Edg",         "Firefox",  "Version",     "OPR",   "Safari", "CriOS",
        "Chromium",  "EdgA",        "EdgiOS",   "Edge",        "FxiOS", "GSA",    "Opera",
        "OPX",       "OPT",         "Vivaldi",  "Whale",       "Brave", "Silk",   "Maxthon",
        "Iceweasel", "Thunderbird", "Electron", "AppleWebKit", "Teams", "FBAV",   "Yowser"};
    if (consume_suffix(&before, " rv:"))
        return true;
    if (!consume_suffix(&before, "\\/") && !consume_suffix(&before, "/") &&
        !consume_suffix(&before, "%2F"))
        return false;
    span word = {before.end, before.end};
    while (word.start > before.start && span_size(word) < sizeof *products - 1 &&
           is_letter(word.start[-1]))
        word.start--;
    size_t size = span_size(word);
    for (size_t i = 0; size && i < COUNT_OF(products); i++)
        if (*word.start == (uint8_t)products[i][0] && !products[i][size] &&
            memcmp(word.start, products[i], size) == 0)
            return true;
    return consume_suffix(&word, "Chrome") || (consume_suffix(&word, "Browser") && !is_empty(word));
}

static bool has_dotted_port(span text, span token) {
    span after = {token.end, text.end};
    return consume_prefix(&after, ".") && riddle_consume_port(&after) &&
           riddle_is_dotted_endpoint(text, (span){token.start, after.start});
}

ALWAYS_INLINE void report_ipv4(span text, span token, uint32_t address, ipv4_token_fn *on_address,
                               void *context) {
    /* A dot may follow if it ends a sentence or starts a port. */
    uint8_t next = get_nearby_byte(text, token.end, get_nearby_byte(text, token.end, 0) == '.');
    if (((is_letter(next) || is_digit(next)) && !has_dotted_port(text, token)) ||
        follows_letter(text, token.start))
        return;
    span before = {text.start, token.start};
    if (is_one_of(get_nearby_byte(text, token.start, -1), "/:Ff")) {
        if (consume_suffix(&before, "::ffff:"))
            token.start = before.end;
        else if (ends_with_product(before))
            return;
    }
    on_address(context, token, address);
}

/* Parses a run that is exactly one address, without a branch for each digit. Loads the 16 bytes
 * before the run's end, and the 3 before its start. */
ALWAYS_INLINE bool parse_whole_ipv4_run(span run, uint32_t *address) {
    size_t size = span_size(run);
    if (size > 15)
        return false;
    /* Bit i is for byte i of the run. The bit after the run ends the last number. */
    uint64_t ends =
        (find_in_last_word(run.end - 8, '.') | find_in_last_word(run.end, '.') << 8 | 1 << 16) >>
        (16 - size);
    uint32_t faults = 0;
    size_t start = 0;
    *address = 0;
    for (size_t i = 0; i < 4; i++, ends &= ends - 1) {
        size_t end = count_trailing_zeros(ends | UINT64_C(1) << size), digit_count = end - start;
        uint32_t number = parse_number_before(run.start + end, digit_count);
        faults |= (digit_count - 1 > 2) | (number > 255);
        *address = *address << 8 | number;
        start = end + 1;
    }
    return !faults && start == size + 1;
}

void riddle_split_ipv4_run(span text, span run, ipv4_token_fn *on_address, void *context) {
    uint8_t before = get_nearby_byte(text, run.start, -1);
    if (is_letter(before) || may_continue_escape(before, '0'))
        run = riddle_strip_escape(text, run);
    uint32_t address;
    if (run.start - text.start >= 16 && parse_whole_ipv4_run(run, &address)) {
        report_ipv4(text, run, address, on_address, context);
        return;
    }
    while (!is_empty(run = skip_any(run, "."))) {
        span token = run;
        bool is_address = consume_ipv4(&run, &address);
        token.end = run.start;
        if (is_address)
            report_ipv4(text, token, address, on_address, context);
        if (is_empty(run))
            return;
        /* Two dots separate two addresses: 10.0.0.1..10.0.0.9 */
        const uint8_t *gap = memmem(token.end - 1, (size_t)(run.end - token.end + 1), "..", 2);
        run.start = gap ? gap + 2 : run.end;
    }
}

/* Returns `token` without the decimal digits at its end and the dot or colon before them. */
static span strip_port(span token) {
    const uint8_t *digits = token.end;
    while (digits > token.start && is_digit(digits[-1]))
        digits--;
    return digits > token.start && is_one_of(digits[-1], ".:") ? (span){token.start, digits - 1}
                                                               : token;
}

/* A dotted IPv4 address inside an IPv6 one is left to riddle_split_ipv4_run. */
static bool report_ipv6(span token, ipv6_token_fn *on_address, void *context) {
    address_range address = riddle_parse_address(token);
    if (address.size == IPV6_SIZE || (address.size && find_byte(token, '.') == token.end))
        on_address(context, token, &address);
    return address.size;
}

void riddle_split_ipv6_run(span text, span run, ipv6_token_fn *on_address, void *context) {
    enum { MAX_SIZE_WITH_PORT = 56 };
    span token = riddle_strip_escape(text, run);
    if (is_empty(token))
        return;
    /* In "src:2001:db8::1" the run starts at the c. */
    if (follows_letter(text, token.start) || (*token.start == ':' && !starts_with(token, "::"))) {
        token.start = find_byte(token, ':');
        consume_prefix(&token, ":");
    }
    /* The run may end inside tcpdump's service name: the d of 2001:db8::1.domain. */
    const uint8_t *dot = find_byte(token, '.');
    if (dot < token.end && is_letter(get_nearby_byte(text, dot, 1)) &&
        has_dotted_port(text, (span){token.start, dot}))
        token.end = dot;
    while (!is_empty(token) &&
           (token.end[-1] == '.' ||
            (token.end[-1] == ':' && get_nearby_byte(text, token.end, -2) != ':')))
        token.end--;
    if (span_size(token) <= 2 || span_size(token) > MAX_SIZE_WITH_PORT ||
        is_letter(get_nearby_byte(text, token.end, 0)))
        return;
    /* A port of up to four digits after "::" looks like one more group. Apache's error log has one
     * always, so there both readings are reported. */
    bool is_address = report_ipv6(token, on_address, context);
    span before = {text.start, token.start}, host = strip_port(token);
    if (host.end < token.end &&
        (!is_address || (token.end - host.end == 5 && consume_suffix(&before, "[client "))))
        report_ipv6(host, on_address, context);
}
