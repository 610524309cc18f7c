#include "feed/stix_pattern.h"

#include "feed/fields.h"
#include "feed/stated_types.h"

enum { MAX_NESTING = 64 };

typedef struct {
    stated_type type;
    span literal; /* without its quotes, and with its escapes */
} comparison;

typedef struct {
    feed_parser *parser; /* its `fields` are the comparisons that give entries */
    span remaining;
    size_t depth;
    bool is_partial; /* a part of the pattern gives no entry */
    bool is_malformed;
} pattern_parser;

static const stated_type_names object_paths[] = {
    {"domain-name:value hostname:value x-opencti-hostname:value", STATED_DOMAIN},
    {"ipv4-addr:value ipv6-addr:value", STATED_ADDRESS},
    {"url:value", STATED_URL},
    {"email-addr:value email-message:from_ref.value email-message:sender_ref.value", STATED_EMAIL},
    {"network-traffic:dst_ref.value network-traffic:src_ref.value", STATED_HOST},
    {}};

static stated_type get_path_type(span path) {
    span algorithm = path;
    consume_until(&algorithm, ":");
    if (!consume_prefix(&algorithm, ":hashes."))
        return riddle_find_stated_type(object_paths, path);
    return riddle_is_any_word(strip_quotes(algorithm),
                              "md5 sha-1 sha1 sha-256 sha256 sha-512 sha512")
               ? STATED_DIGEST
               : STATED_OTHER;
}

static bool consume_symbol(pattern_parser *pattern, const char *symbol) {
    pattern->remaining = skip_any(pattern->remaining, " \t\r\n");
    return consume_prefix(&pattern->remaining, symbol);
}

static bool consume_keyword(pattern_parser *pattern, const char *keyword) {
    span before = pattern->remaining;
    if (consume_symbol(pattern, keyword) &&
        (is_empty(pattern->remaining) || !is_ascii_word_byte(*pattern->remaining.start)))
        return true;
    pattern->remaining = before;
    return false;
}

/* Consumes the rest of a quoted string, and returns its text. */
static span consume_string(pattern_parser *pattern) {
    span *rest = &pattern->remaining, text = {rest->start, rest->start};
    while (consume_until(rest, "'\\"), span_size(*rest) >= 2 && *rest->start == '\\')
        rest->start += 2;
    text.end = rest->start;
    pattern->is_malformed |= !consume_prefix(rest, "'");
    return text;
}

/* Consumes an object path, an operator or a literal. They may have quoted parts, and [*]. */
static span consume_token(pattern_parser *pattern) {
    span *rest = &pattern->remaining;
    *rest = skip_any(*rest, " \t\r\n");
    span token = {rest->start, rest->start};
    for (;;) {
        consume_until(rest, " \t\r\n'[]()=!<>,");
        if (consume_prefix(rest, "'"))
            consume_string(pattern);
        else if (rest->start > token.start && consume_prefix(rest, "["))
            pattern->is_malformed |= (consume_until(rest, "]"), !consume_prefix(rest, "]"));
        else
            break;
    }
    token.end = rest->start;
    pattern->is_malformed |= is_empty(token);
    return token;
}

static void parse_literal(pattern_parser *pattern, stated_type type) {
    if (!consume_symbol(pattern, "'")) {
        consume_token(pattern);
        pattern->is_partial = true;
    } else if (!ARRAY_PUSH(&pattern->parser->fields, comparison, {type, consume_string(pattern)})) {
        riddle_check_status(pattern->parser, RIDDLE_ERROR_MEMORY);
    }
}

/* Returns false for a test of a reference's type, which only restates what its value shows. */
static bool parse_comparison(pattern_parser *pattern) {
    if (consume_keyword(pattern, "EXISTS")) {
        consume_token(pattern);
        return pattern->is_partial = true;
    }
    span path = consume_token(pattern);
    stated_type type = get_path_type(path);
    bool is_negated = consume_keyword(pattern, "NOT");
    bool is_equality = consume_symbol(pattern, "==") || consume_symbol(pattern, "=") ||
                       consume_keyword(pattern, "IN") || consume_keyword(pattern, "ISSUBSET");
    if (!is_equality) {
        span after_symbols = skip_any(pattern->remaining, "!<>=");
        if (after_symbols.start > pattern->remaining.start)
            pattern->remaining = after_symbols;
        else
            pattern->is_malformed |= !consume_keyword(pattern, "LIKE") &&
                                     !consume_keyword(pattern, "MATCHES") &&
                                     !consume_keyword(pattern, "ISSUPERSET");
    }
    if (is_equality && !is_negated && consume_suffix(&path, "_ref.type") &&
        consume_symbol(pattern, "'")) {
        consume_string(pattern);
        return false;
    }
    bool is_set = consume_symbol(pattern, "(");
    do
        parse_literal(pattern, is_equality && !is_negated ? type : STATED_OTHER);
    while (is_set && consume_symbol(pattern, ","));
    pattern->is_malformed |= is_set && !consume_symbol(pattern, ")");
    return true;
}

/* Consumes START t STOP t, WITHIN n SECONDS or REPEATS n TIMES. */
static bool consume_qualifier(pattern_parser *pattern) {
    size_t token_count = consume_keyword(pattern, "START") ? 3
                         : consume_keyword(pattern, "WITHIN") || consume_keyword(pattern, "REPEATS")
                             ? 2
                             : 0;
    for (size_t i = 0; i < token_count; i++)
        consume_token(pattern);
    return token_count;
}

/* Forgets the comparisons that were collected after `fields` had this size. */
static void discard_comparisons(pattern_parser *pattern, size_t size) {
    pattern->parser->fields.size = size;
    pattern->is_partial = true;
}

static void parse_expression(pattern_parser *pattern);

/* Returns as parse_comparison does. Brackets and parentheses both just group. */
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_NESTING deep
static bool parse_operand(pattern_parser *pattern) {
    const char *closing = consume_symbol(pattern, "[")   ? "]"
                          : consume_symbol(pattern, "(") ? ")"
                                                         : nullptr;
    if (!closing)
        return parse_comparison(pattern);
    size_t size = pattern->parser->fields.size;
    pattern->is_malformed |= ++pattern->depth > MAX_NESTING;
    if (!pattern->is_malformed)
        parse_expression(pattern);
    pattern->depth--;
    pattern->is_malformed |= !consume_symbol(pattern, closing);
    while (consume_qualifier(pattern))
        discard_comparisons(pattern, size);
    return true;
}

/* AND binds more tightly than OR, and OR more tightly than FOLLOWEDBY. */
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_NESTING deep
static void parse_expression(pattern_parser *pattern) {
    size_t expression_start = pattern->parser->fields.size;
    bool is_sequence = false;
    do {
        do {
            size_t conjunction_start = pattern->parser->fields.size, operand_count = 0;
            do
                operand_count += parse_operand(pattern);
            while (!pattern->is_malformed && consume_keyword(pattern, "AND"));
            if (operand_count != 1)
                discard_comparisons(pattern, conjunction_start);
        } while (!pattern->is_malformed && consume_keyword(pattern, "OR"));
    } while (!pattern->is_malformed && consume_keyword(pattern, "FOLLOWEDBY") &&
             (is_sequence = true));
    if (is_sequence)
        discard_comparisons(pattern, expression_start);
}

static span unescape_literal(feed_parser *parser, span literal) {
    if (find_byte(literal, '\\') == literal.end)
        return literal;
    uint8_t *buffer = reserve_scratch(parser, &parser->plain_form, span_size(literal)),
            *output = buffer;
    while (buffer && !is_empty(literal)) {
        literal.start += *literal.start == '\\' && span_size(literal) > 1;
        *output++ = *literal.start++;
    }
    return buffer ? (span){buffer, output} : literal;
}

parse_outcome riddle_parse_stix_pattern(feed_parser *parser, span text, span label) {
    pattern_parser pattern = {.parser = parser, .remaining = text};
    parser->fields.size = 0;
    parse_expression(&pattern);
    if (pattern.is_malformed || !is_empty(skip_any(pattern.remaining, " \t\r\n")))
        return OUTCOME_INVALID;
    parse_outcome worst = pattern.is_partial ? OUTCOME_UNSUPPORTED : OUTCOME_READ;
    for (size_t i = 0; i < ARRAY_COUNT(&parser->fields, comparison); i++) {
        comparison next = ARRAY_ITEMS(&parser->fields, comparison)[i];
        parse_outcome outcome = riddle_parse_stated_value(
            parser, next.type, unescape_literal(parser, next.literal), label);
        worst = outcome > worst ? outcome : worst;
    }
    return worst;
}
