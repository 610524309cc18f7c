#include "feed/adblock.h"

#include "feed/defang.h"
#include "feed/fields.h"
#include "feed/indicator.h"
#include "feed/rules.h"

/* Cosmetic rules separate their domains from their body by #[@][$%][?]#, or by $[@]$. */
static bool starts_with_cosmetic_marker(span text) {
    if (consume_prefix(&text, "$"))
        return starts_with(text, "$") || starts_with(text, "@$");
    return consume_prefix(&text, "#") && starts_with(skip_any(text, "@$%?"), "#");
}

bool riddle_is_adblock_rule(span line) {
    span rest = line;
    consume_until(&rest, "#$ \t/");
    return starts_with(line, "|") || starts_with(line, "@@") || starts_with(line, "[$") ||
           (rest.start > line.start && starts_with_cosmetic_marker(rest));
}

bool riddle_is_adblock_header(span line) {
    return starts_with(line, "[Adblock") || starts_with(line, "[uBlock") ||
           starts_with(line, "[AdGuard") || starts_with(line, "! Title:");
}

/* Returns false if an option restricts the rule to some requests, or changes its action. */
static bool parse_options(span options, uint32_t *flags) {
    bool names_request_types = false;
    do {
        span option = consume_until(&options, ",");
        if (span_equals_nocase(option, "important"))
            *flags |= RULE_IMPORTANT;
        else if (span_equals_nocase(option, "badfilter"))
            *flags |= RULE_BADFILTER;
        else if (span_equals_nocase(option, "all"))
            *flags |= RULE_ALL;
        else if (riddle_is_any_word(option, "document doc"))
            *flags |= RULE_DOCUMENT;
        else if (riddle_is_any_word(option, "popup subdocument frame script image stylesheet css "
                                            "xmlhttprequest xhr websocket media font ping other"))
            names_request_types = true;
        else if (!starts_with(option, "reason="))
            return false;
    } while (consume_prefix(&options, ","));
    return !names_request_types || *flags & (RULE_ALL | RULE_DOCUMENT);
}

/* [@@]||DOMAIN^[$OPTIONS] */
static parse_outcome parse_rule(feed_parser *parser, span line) {
    uint32_t flags = consume_prefix(&line, "@@") ? RULE_EXCEPTION : 0;
    if (!consume_prefix(&line, "||"))
        return OUTCOME_UNSUPPORTED;
    span name = consume_until(&line, "^/$ \t"), rest = consume_until(&line, " \t");
    bool is_terminated = consume_prefix(&rest, "^") || consume_prefix(&rest, "/");
    if (is_terminated && !consume_prefix(&rest, "*") && name.end[0] == '^')
        consume_prefix(&rest, "|");
    if (!is_empty(rest) && !(consume_prefix(&rest, "$") && parse_options(rest, &flags)))
        return OUTCOME_UNSUPPORTED;
    /* Without a terminator, ||ads.example is a prefix of hosts, and not itself a domain. */
    bool is_domain = !is_empty(name) &&
                     (is_terminated ? name.end[0] == '^' || name.end[-1] != '.'
                                    : flags & (RULE_ALL | RULE_DOCUMENT) && name.end[-1] != '.');
    parsed_indicator domain;
    if (!is_domain || !riddle_parse_rule_domain(parser->format->kind, name, &domain))
        return OUTCOME_UNSUPPORTED;
    return riddle_defer_rule(parser, &domain.key, is_empty(line) ? line : riddle_get_label(line),
                             flags);
}

/* Whether a word that may be a valid domain is a pattern for URL paths: -ad-banner.gif. */
static bool is_path_pattern(span word) {
    const uint8_t *dot = memrchr(word.start, '.', span_size(word));
    return !dot || is_one_of(*word.start, ".-_") || is_one_of(word.end[-1], ".-_") ||
           riddle_is_any_word((span){dot + 1, word.end},
                              "gif png jpg jpeg webp svg ico bmp swf flv mp3 mp4 webm js mjs css "
                              "json xml txt htm html shtml php asp aspx ashx axd jsp cgi cfm");
}

/* Whether the line is one that a plain feed could have, and no pattern for URLs. */
static bool starts_with_indicator(riddle_kind kind, span line) {
    uint8_t buffer[DOMAIN_BUFFER_SIZE];
    line.end = line.start + min_size(span_size(line), sizeof buffer);
    line = riddle_refang(buffer, line);
    span word = consume_word(&line);
    consume_suffix(&word, ",");
    if (contains_text(word, "://"))
        return is_letter(*word.start) && find_any(word, "^|*$") == span_size(word);
    parsed_indicator indicator;
    return riddle_parse_range(word).size ||
           (riddle_parse_indicator(kind, word, &indicator) && indicator.key.type != RIDDLE_URL &&
            (indicator.key.type != RIDDLE_DOMAIN || !is_path_pattern(word)));
}

parse_outcome riddle_parse_adblock_line(feed_parser *parser, span line) {
    if (riddle_is_adblock_rule(line))
        return parse_rule(parser, line);
    if (!parser->format->is_adblock)
        return OUTCOME_OTHER_SYNTAX;
    if (riddle_is_adblock_header(line))
        return OUTCOME_IGNORED;
    return starts_with_indicator(parser->format->kind, line) ? OUTCOME_OTHER_SYNTAX
                                                             : OUTCOME_UNSUPPORTED;
}
