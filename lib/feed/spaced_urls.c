#include "feed/spaced_urls.h"

#include "feed/fields.h"
#include "feed/indicator.h"

static bool has_space(span text) {
    return find_byte(text, ' ') < text.end;
}

bool riddle_has_spaced_urls(span sample) {
    enum { MAX_LINE_COUNT = 400 };
    size_t url_count = 0, spaced_count = 0;
    for (size_t i = 0; i < MAX_LINE_COUNT && !is_empty(sample); i++) {
        span line = consume_line(&sample), url = riddle_consume_spaced_url(&line);
        url_count += !is_empty(url);
        spaced_count += has_space(url);
    }
    return 2 * spaced_count < url_count;
}

/* Whether the last word of `url` ends like a path, and not like a label or a domain. */
static bool ends_like_path(span url) {
    span word = {(const uint8_t *)memrchr(url.start, ' ', span_size(url)) + 1, url.end};
    word = consume_until(&word, "?");
    const uint8_t *dot = memrchr(word.start, '.', span_size(word));
    if (!dot)
        return consume_suffix(&word, "/");
    return riddle_is_any_word((span){dot + 1, word.end},
                              "7z apk asp aspx bat bin cab cmd dat dll dmg doc docm docx elf exe "
                              "gif gz hta htm html img iso jar jpeg jpg js jsp lnk msi pdf php png "
                              "ppt pptx ps1 py rar rtf scr sh tar txt vbs xls xlsb xlsm xlsx zip");
}

static bool parse_spaced_url(riddle_kind kind, span url, parsed_indicator *indicator) {
    return kind_has_type(kind, RIDDLE_URL) && has_space(url) &&
           riddle_parse_spaced_url(kind, url, &indicator->key, indicator->buffer);
}

parse_outcome riddle_parse_spaced_url_line(feed_parser *parser, span line) {
    if (!kind_has_type(parser->format->kind, RIDDLE_URL))
        return OUTCOME_OTHER_SYNTAX;
    span url = riddle_consume_spaced_url(&line);
    parsed_indicator indicator;
    if (!parse_spaced_url(parser->format->kind, url, &indicator))
        return OUTCOME_OTHER_SYNTAX;
    bool is_path = ends_like_path(url), lacks_labels = parser->format->has_spaced_urls;
    if (is_path || lacks_labels)
        riddle_emit_entry(parser, &indicator.key, riddle_get_label(line));
    return is_path && lacks_labels ? OUTCOME_READ : OUTCOME_OTHER_SYNTAX;
}

parse_outcome riddle_parse_spaced_url_value(feed_parser *parser, span value, span label) {
    parsed_indicator indicator;
    if (!parse_spaced_url(parser->format->kind, value, &indicator))
        return OUTCOME_OTHER_SYNTAX;
    /* If the last word is an indicator too, the value is a list. */
    span last_word = {(const uint8_t *)memrchr(value.start, ' ', span_size(value)) + 1, value.end};
    parsed_indicator other;
    return !ends_like_path(value) && riddle_parse_indicator(RIDDLE_KIND_MIXED, last_word, &other)
               ? OUTCOME_OTHER_SYNTAX
               : riddle_emit_entry(parser, &indicator.key, label);
}
