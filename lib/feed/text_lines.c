#include "feed/text_lines.h"

#include "feed/text_entry.h"
#include "record/padding.h"

typedef struct {
    feed_parser *parser;
    const uint8_t *chunk_end;
    /* Of the lines from the first that needed validation to `chunk_end`. */
    enum { UTF8_UNCHECKED, UTF8_VALID, UTF8_INVALID } validity;
    const uint8_t *collected_end; /* `alphabet` has the bytes before this, but for the padding */
    byte_set alphabet;
} line_cleaner;

/* Leaves `padding` out of the alphabet, where one stray space would weaken the prefilter. */
static void skip_padding(line_cleaner *cleaner, span padding) {
    DISPATCH_KERNEL(cleaner->parser->format->kernel, riddle_collect_bytes)
    (cleaner->collected_end, (size_t)(padding.start - cleaner->collected_end), &cleaner->alphabet);
    cleaner->collected_end = padding.end;
}

/* Fails the parser and returns false unless `line` is valid UTF-8. */
static bool validate_line(line_cleaner *cleaner, span line) {
    if (cleaner->validity == UTF8_UNCHECKED) {
        bool is_valid = DISPATCH_KERNEL(cleaner->parser->format->kernel, riddle_is_utf8)(
            line.start, (size_t)(cleaner->chunk_end - line.start));
        cleaner->validity = is_valid ? UTF8_VALID : UTF8_INVALID;
    }
    return cleaner->validity == UTF8_VALID || riddle_require_utf8(cleaner->parser, line);
}

/* Validates the parser's current line, and emits its variants. Returns it without padding. */
static span clean_line(line_cleaner *cleaner, span line, bool is_ascii) {
    feed_parser *parser = cleaner->parser;
    span entry = trim_padding(line);
    if (!is_ascii && !riddle_emit_simple_variant(parser, entry) && validate_line(cleaner, line))
        riddle_emit_variants(parser, entry);
    if (span_size(entry) == span_size(line))
        return entry;
    if (line.start < entry.start)
        skip_padding(cleaner, (span){line.start, entry.start});
    if (entry.end < line.end)
        skip_padding(cleaner, (span){entry.end, line.end});
    consume_prefix(&line, "\xef\xbb\xbf"); /* of a concatenated file; it deserves no warning */
    if (!is_empty(entry) && span_size(entry) < span_size(line))
        tally_line(&parser->statistics.trimmed, parser->line_number);
    return entry;
}

/* Trims the lines, and removes those that are then empty. */
static void clean_lines(feed_parser *parser, entry_lines *lines) {
    entry_lines local = *lines; /* which the stores to the spans cannot alias */
    span chunk = span_from_bytes(lines->text);
    const uint8_t *non_ascii = lines->alphabet.has_non_ascii ? find_non_ascii(chunk) : chunk.end;
    line_cleaner cleaner = {.parser = parser, .chunk_end = chunk.end, .collected_end = chunk.start};
    size_t kept_count = 0;
    for (size_t i = 0; i < get_line_count(&local); i++) {
        span line = span_from_bytes(get_entry_line(&local, i));
        if (is_empty(line))
            continue;
        bool is_ascii = line.end <= non_ascii;
        if (!is_ascii || line.start[0] <= ' ' || line.end[-1] <= ' ') {
            if (!is_ascii)
                non_ascii = find_non_ascii((span){line.end, chunk.end});
            parser->line_number = i + 1;
            parser->statistics.entry_count = kept_count + 1;
            line = clean_line(&cleaner, line, is_ascii);
            if (has_failed(parser))
                break;
            if (is_empty(line))
                continue;
        }
        set_entry_line(&local, kept_count++, span_to_bytes(line));
    }
    parser->statistics.entry_count = kept_count;
    lines->spans.size = kept_count * sizeof(uint64_t);
    lines->has_empty_line = false;
    if (cleaner.collected_end > chunk.start) {
        skip_padding(&cleaner, (span){chunk.end, chunk.end});
        lines->alphabet = cleaner.alphabet;
        riddle_exclude_terminators(lines, RIDDLE_LINES_TIDY);
    }
}

riddle_status riddle_parse_text_lines(feed_parser *parser, span chunk, entry_lines *lines) {
    const feed_format *format = parser->format;
    riddle_line_style style = format->options->verbatim ? RIDDLE_LINES_VERBATIM : RIDDLE_LINES_TIDY;
    riddle_status status =
        riddle_split_entry_lines(lines, span_to_bytes(chunk), style, format->kernel);
    if (status != RIDDLE_OK || style == RIDDLE_LINES_VERBATIM)
        return status;
    size_t line_count = get_line_count(lines);
    if (format->is_exact)
        riddle_remove_blank_lines(lines);
    else if (may_need_trimming(lines))
        clean_lines(parser, lines);
    if (!has_failed(parser))
        parser->line_number = line_count;
    return RIDDLE_OK;
}
