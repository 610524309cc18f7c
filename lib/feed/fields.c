#include "feed/fields.h"

bool riddle_is_any_word(span text, const char *words) {
    for (const char *word = words; !is_empty(text); word++) {
        const uint8_t *byte = text.start;
        while (byte < text.end && (uint8_t)*word > ' ' && to_lower(*byte) == (uint8_t)*word)
            byte++, word++;
        if (byte == text.end && (uint8_t)*word <= ' ')
            return true;
        while ((uint8_t)*word > ' ')
            word++;
        if (!*word)
            break;
    }
    return false;
}

static bool starts_with_url(span text) {
    span host = consume_until(&text, ":/ \t,|;#");
    if (!consume_prefix(&text, "/"))
        return starts_with(text, "://");
    /* HOST/PATH, but not a CIDR. */
    return contains_text(host, ".") &&
           !is_empty(skip_any(consume_until(&text, " \t,|;#"), "0123456789."));
}

/* Whether what follows a comma, semicolon or '|' in a URL is another field and not more of it. */
static bool starts_new_field(span rest, bool is_in_query) {
    if (is_empty(rest) || is_one_of(*rest.start, " \t\""))
        return true;
    if (is_in_query)
        return false;
    if (starts_with_url(rest))
        return true;
    span field = consume_until(&rest, " \t,|;"), date = field;
    if (consume_number(&date, 4) >= 1970 && starts_with(date, "-"))
        return true;
    for (const uint8_t *byte = field.start; byte < field.end; byte++)
        if (!is_letter(*byte) && *byte != '_' && *byte != '-')
            return false;
    return span_size(field) >= 3;
}

static span consume_url(span *text) {
    span url = {text->start, text->start};
    for (bool is_in_query = false;; text->start++) {
        consume_until(text, " \t,|;?#");
        url.end = text->start;
        if (is_empty(*text) || is_blank(*text->start))
            return url;
        if (is_one_of(*text->start, "?#"))
            is_in_query = true;
        else if (starts_new_field((span){text->start + 1, text->end}, is_in_query))
            return url;
    }
}

span riddle_consume_spaced_url(span *line) {
    span url = {line->start, line->start};
    if (!starts_with_url(*line))
        return url;
    for (span rest = *line;;) {
        url.end = consume_url(&rest).end;
        *line = rest;
        rest = skip_any(rest, " ");
        if (rest.start == line->start || is_comment(rest) || is_one_of(*rest.start, "\t,|\"") ||
            starts_with_url(rest))
            return url;
    }
}

span riddle_consume_field(span *line) {
    span rest = skip_any(*line, " \t,|");
    /* A semicolon separates fields, unless a blank precedes it: then it starts a comment. */
    if (rest.start == line->start && starts_with(rest, ";"))
        rest = skip_any(rest, "; ");
    if (is_comment(rest))
        return (span){rest.start, rest.start};
    *line = rest;
    span field = consume_until(line, " \t,|;#");
    if (is_empty(*line) || (is_blank(*line->start) && !starts_with(field, "\"")) ||
        !starts_with_url(field))
        return field;
    *line = rest;
    if (!consume_prefix(&rest, "\"") || find_byte(rest, '"') == rest.end)
        return consume_url(line);
    return (span){field.start, line->start = find_byte(rest, '"') + 1};
}

span riddle_get_label(span rest) {
    rest = skip_any(rest, " \t,|");
    if (!consume_prefix(&rest, "//"))
        rest.start += !is_empty(rest) && is_one_of(*rest.start, "#;!");
    return strip_quotes(trim_blanks(rest));
}

bool riddle_is_indicator_heading(span text) {
    if (span_size(text) > 32)
        return false;
    bool has_word = false;
    while (!is_empty(text = skip_any(text, " _-"))) {
        span word = consume_until(&text, " _-"), singular = word;
        consume_suffix(&singular, "s");
        static const char words[] =
            "url uri link domain host hostname fqdn name ip ipv4 ipv6 address addresse addr cidr "
            "network ioc indicator value hash md5 sha sha1 sha256 sha512 1 256 512 file digest "
            "email "
            "e mail c2";
        if (!riddle_is_any_word(word, words) && !riddle_is_any_word(singular, words))
            return false;
        has_word |= is_letter(*word.start) && span_size(word) > 1;
    }
    return has_word;
}
