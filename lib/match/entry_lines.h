/* The lines of a chunk of a list, as the spans that riddle_entries stores. Chunks can be split on
 * any number of threads; riddle_entries_add_split_lines then adds them in order. */
#ifndef RIDDLE_MATCH_ENTRY_LINES_H
#define RIDDLE_MATCH_ENTRY_LINES_H

#include "match/entries.h"
#include "text/lines.h"

/* Starts zeroed, and may be reused. The caller frees `spans`. */
struct entry_lines {
    riddle_bytes text;
    riddle_array spans; /* a make_span for each line, relative to `text` */
    byte_set alphabet;  /* a superset of the bytes of the lines */
    bool has_empty_line;
};

static inline size_t get_line_count(const entry_lines *lines) {
    return ARRAY_COUNT(&lines->spans, uint64_t);
}

static inline riddle_bytes get_entry_line(const entry_lines *lines, size_t index) {
    uint64_t word = ARRAY_ITEMS(&lines->spans, uint64_t)[index];
    return (riddle_bytes){(const uint8_t *)lines->text.data + (word >> ENTRY_SIZE_BITS),
                          word & RIDDLE_MAX_ENTRY_SIZE};
}

/* `line` must lie in `lines->text`. */
static inline void set_entry_line(entry_lines *lines, size_t index, riddle_bytes line) {
    size_t offset = (uintptr_t)line.data - (uintptr_t)lines->text.data;
    ARRAY_ITEMS(&lines->spans, uint64_t)[index] = make_span(offset, line.size);
}

/* Returns false if no line is empty or has a blank or a non-ASCII character. */
static inline bool may_need_trimming(const entry_lines *lines) {
    return lines->has_empty_line || lines->alphabet.has_non_ascii ||
           byte_set_has(&lines->alphabet, ' ') || byte_set_has(&lines->alphabet, '\t');
}

/* Sets `lines` to all lines of `text`, blank ones too; `style` selects only the terminators. Fails
 * with RIDDLE_ERROR_MEMORY or RIDDLE_ERROR_ENTRY_TOO_LONG. */
riddle_status riddle_split_entry_lines(entry_lines *lines, riddle_bytes text,
                                       riddle_line_style style, riddle_kernel kernel);

/* Removes what RIDDLE_LINES_TIDY drops: byte order marks, and then lines of only blanks. */
void riddle_remove_blank_lines(entry_lines *lines);

/* Removes the terminators of `style` from `lines->alphabet`. */
void riddle_exclude_terminators(entry_lines *lines, riddle_line_style style);

/* Stores the spans of the `count` lines that end at ends[1] to ends[count], which are relative to
 * `offset`. Each terminator has `terminator_size` bytes. Returns whether a line is empty. */
typedef bool make_spans_fn(uint64_t *spans, const uint16_t *ends, size_t count, size_t offset,
                           uint16_t terminator_size);
DECLARE_KERNELS(make_spans_fn, riddle_make_spans);

/* Copies `count` spans, and adds `offset` to the offset of each. */
typedef void copy_spans_fn(uint64_t *copy, const uint64_t *spans, size_t count, size_t offset);
DECLARE_KERNELS(copy_spans_fn, riddle_copy_spans);

#endif
