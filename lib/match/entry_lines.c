#include "match/entry_lines.h"

#include "text/span.h"

/* Returns `line` without a byte order mark, or none of it if the rest is spaces and tabs. */
static riddle_bytes tidy_line(riddle_bytes line) {
    span text = span_from_bytes(line);
    consume_prefix(&text, "\xef\xbb\xbf");
    for (const uint8_t *byte = text.start; byte < text.end; byte++)
        if (*byte != ' ' && *byte != '\t')
            return span_to_bytes(text);
    return (riddle_bytes){line.data, 0};
}

/* Appends the lines that end at the splitter's positions. */
static riddle_status append_block_lines(entry_lines *lines, line_splitter *splitter) {
    size_t first = get_line_count(lines), count = splitter->position_count;
    uint64_t *spans = array_extend(&lines->spans, count * sizeof *spans);
    if (!spans)
        return RIDDLE_ERROR_MEMORY;
    /* The kernel needs terminators of one size, and lines that start in the block. */
    bool is_uniform = splitter->crlf_count == 0 || splitter->crlf_count == count;
    for (size_t i = 0; i < (is_uniform ? 1 : count); i++) {
        riddle_bytes line = {};
        get_next_line(splitter, &line);
        if (line.size > RIDDLE_MAX_ENTRY_SIZE && splitter->ends == LINE_ENDS_ANY)
            line = tidy_line(line);
        if (line.size > RIDDLE_MAX_ENTRY_SIZE)
            return RIDDLE_ERROR_ENTRY_TOO_LONG;
        set_entry_line(lines, first + i, line);
        lines->has_empty_line |= line.size == 0;
    }
    if (is_uniform) {
        lines->has_empty_line |= DISPATCH_KERNEL(splitter->kernel, riddle_make_spans)(
            spans + 1, splitter->positions, count - 1, splitter->block_start,
            splitter->crlf_count ? 2 : 1);
        splitter->line_start = splitter->block_start + splitter->positions[count - 1] + 1;
    }
    return RIDDLE_OK;
}

void riddle_exclude_terminators(entry_lines *lines, riddle_line_style style) {
    /* Bit 0 of a row stands for the byte whose value is the row's index. */
    lines->alphabet.rows['\n'] &= (uint8_t)~1;
    if (style == RIDDLE_LINES_TIDY)
        lines->alphabet.rows['\r'] &= (uint8_t)~1;
}

riddle_status riddle_split_entry_lines(entry_lines *lines, riddle_bytes text,
                                       riddle_line_style style, riddle_kernel kernel) {
    line_splitter splitter;
    init_line_splitter(&splitter, text, style == RIDDLE_LINES_TIDY ? LINE_ENDS_ANY : LINE_ENDS_LF,
                       kernel);
    splitter.collects_alphabet = true;
    lines->text = text;
    lines->spans.size = 0;
    lines->has_empty_line = false;
    riddle_status status = RIDDLE_OK;
    while (status == RIDDLE_OK && riddle_find_line_ends(&splitter))
        status = append_block_lines(lines, &splitter);
    lines->alphabet = splitter.alphabet;
    riddle_exclude_terminators(lines, style);
    return status;
}

void riddle_remove_blank_lines(entry_lines *lines) {
    if (!may_need_trimming(lines))
        return;
    entry_lines local = *lines; /* which the stores to the spans cannot alias */
    size_t kept_count = 0;
    for (size_t i = 0; i < get_line_count(&local); i++) {
        riddle_bytes line = get_entry_line(&local, i);
        uint8_t first_byte = line.size ? *(const uint8_t *)line.data : 0;
        if (first_byte <= ' ' || first_byte == 0xef)
            line = tidy_line(line);
        if (line.size)
            set_entry_line(&local, kept_count++, line);
    }
    lines->spans.size = kept_count * sizeof(uint64_t);
    lines->has_empty_line = false;
}
