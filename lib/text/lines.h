/* Splits text into lines. A vector kernel finds the terminators, a block at a time.
 *
 *     line_splitter splitter;
 *     init_line_splitter(&splitter, text, LINE_ENDS_ANY, kernel);
 *     for (riddle_bytes line; get_next_line(&splitter, &line);)
 *         ...
 */
#ifndef RIDDLE_TEXT_LINES_H
#define RIDDLE_TEXT_LINES_H

#include "base/array.h"
#include "text/bulk.h"

typedef enum {
    LINE_ENDS_LF,   /* a CR is part of its line */
    LINE_ENDS_CRLF, /* LF or CRLF */
    LINE_ENDS_ANY,  /* LF, CRLF or CR */
} line_ends;

typedef struct {
    const uint8_t *text;
    size_t size;
    line_ends ends;
    riddle_kernel kernel;
    size_t line_start;   /* the offset of the next line */
    size_t block_start;  /* the offset that `positions` are relative to */
    size_t scanned_size; /* the offset of the next block */
    size_t position_index, position_count;
    size_t crlf_count; /* how many of the positions are the LF of a CRLF, for LINE_ENDS_ANY */
    /* If set after init_line_splitter: the bytes of the blocks so far, and always LF. */
    bool collects_alphabet;
    byte_set alphabet;
    uint16_t positions[BULK_POSITIONS_CAPACITY];
} line_splitter;

static inline void init_line_splitter(line_splitter *splitter, riddle_bytes text, line_ends ends,
                                      riddle_kernel kernel) {
    memset(splitter, 0, offsetof(line_splitter, positions));
    splitter->text = text.data;
    splitter->size = text.size;
    splitter->ends = ends;
    splitter->kernel = kernel;
}

/* Sets `positions`, `position_count` and `crlf_count` from the `size` bytes at `block_start`. */
typedef void scan_line_block_fn(line_splitter *splitter, size_t size);
DECLARE_KERNELS(scan_line_block_fn, riddle_scan_line_block);

/* Refills `positions` from the next block that has a terminator; the end of an unterminated last
 * line counts as one. Returns false after the last line. */
bool riddle_find_line_ends(line_splitter *splitter);

/* Sets `*line` to the next line, without its terminator. Returns false after the last. */
ALWAYS_INLINE bool get_next_line(line_splitter *splitter, riddle_bytes *line) {
    if (splitter->position_index == splitter->position_count && !riddle_find_line_ends(splitter))
        return false;
    size_t start = splitter->line_start;
    size_t end = splitter->block_start + splitter->positions[splitter->position_index++];
    splitter->line_start = end + 1;
    if (splitter->ends != LINE_ENDS_LF && end > start && splitter->text[end - 1] == '\r')
        end--;
    *line = (riddle_bytes){splitter->text + start, end - start};
    return true;
}

/* Replaces the contents of `lines` with a riddle_bytes for each line of `text`, without its
 * terminator. Returns false if it cannot allocate. */
[[nodiscard]] bool riddle_split_lines(riddle_bytes text, line_ends ends, riddle_kernel kernel,
                                      riddle_array *lines);

/* The offset after the first `terminator` in [start, size) of `text`, or `size`. */
static inline size_t find_line_end(const uint8_t *text, size_t start, size_t size,
                                   uint8_t terminator) {
    const uint8_t *end = memchr(text + start, terminator, size - start);
    return end ? (size_t)(end + 1 - text) : size;
}

static inline riddle_bytes strip_cr(riddle_bytes line) {
    line.size -= line.size && ((const uint8_t *)line.data)[line.size - 1] == '\r';
    return line;
}

#endif
