/* Splits a line of a typed feed into fields, a label and a comment. */
#ifndef RIDDLE_FEED_FIELDS_H
#define RIDDLE_FEED_FIELDS_H

#include "text/span.h"

static inline span strip_quotes(span text) {
    if (span_size(text) >= 2 && is_one_of(*text.start, "\"'`") && text.end[-1] == *text.start)
        return (span){text.start + 1, text.end - 1};
    return text;
}

/* Also true of an empty line. */
static inline bool is_comment(span line) {
    return is_empty(line) || is_one_of(*line.start, "#;!") || starts_with(line, "// ") ||
           starts_with(line, "%%%%") || starts_with(line, "[Adblock");
}

/* Consumes the text up to the next blank, after any blanks. */
static inline span consume_word(span *text) {
    *text = skip_any(*text, " \t");
    return consume_until(text, " \t");
}

/* Whether `text` is one of `words`, which are separated by spaces, in any ASCII case. */
bool riddle_is_any_word(span text, const char *words);

/* Consumes the separators and the field that follow, but never a comment. */
span riddle_consume_field(span *line);

/* Consumes a URL that starts `line`, with the spaces and words that may continue its path. Returns
 * an empty span if `line` starts with no URL. */
span riddle_consume_spaced_url(span *line);

/* Returns the rest of a line as a label: without separators, comment marker or quotes. */
span riddle_get_label(span rest);

/* Whether `text` is a usual heading for indicators, such as "url" or "IP address". */
bool riddle_is_indicator_heading(span text);

#endif
