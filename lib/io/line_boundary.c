#include "io/chunk_reader.h"
#include "text/span.h"

enum { MAX_HELD_SIZE = 16 << 10, PIPE_PAGE_SIZE = 4096 };

/* Whether the line that ends before `end` has a quoted-printable soft line break inside a word. */
static bool splits_word(const uint8_t *start, const uint8_t *end) {
    span line = {start, end};
    return (consume_suffix(&line, "=\n") || consume_suffix(&line, "=\r\n")) && !is_empty(line) &&
           !is_one_of(line.end[-1], " \"<>=");
}

/* A scan joins the parts of such a word only within one chunk, so this moves `size` back to an
 * earlier line, if one is near. */
static size_t avoid_soft_line_break(const uint8_t *text, size_t size) {
    const uint8_t *end = text + size;
    while (splits_word(text, end)) {
        const uint8_t *previous = memrchr(text, '\n', (size_t)(end - 1 - text));
        end = previous ? previous + 1 : text;
        if (text + size - end > MAX_HELD_SIZE)
            return size;
    }
    return (size_t)(end - text);
}

static size_t find_last_line_end(const record_boundary *boundary, riddle_bytes text,
                                 size_t seen_size) {
    const uint8_t *start = text.data;
    const uint8_t *end = memrchr(start + seen_size, boundary->terminator, text.size - seen_size);
    if (!end && boundary->other_terminator != boundary->terminator) {
        /* A CR in the last byte is left for the next call, which shows whether an LF follows. */
        size_t lag = boundary->other_terminator == '\r', from = saturating_sub(seen_size, lag);
        end = memrchr(start + from, boundary->other_terminator, text.size - lag - from);
    }
    size_t size = end ? (size_t)(end + 1 - start) : 0;
    /* A line from a live pipe must not wait, unless more input is evidently on its way. */
    bool expects_more = size < text.size || (text.size - seen_size) % PIPE_PAGE_SIZE == 0;
    return expects_more ? avoid_soft_line_break(start, size) : size;
}

record_boundary riddle_make_line_boundary(uint8_t terminator, uint8_t other_terminator) {
    return (record_boundary){.find_last = find_last_line_end,
                             .terminator = terminator,
                             .other_terminator = other_terminator,
                             .adds_terminator = true};
}

bool riddle_replace_bare_crs(riddle_chunk *chunk) {
    uint8_t *text = riddle_make_chunk_writable(chunk);
    if (!text)
        return false;
    uint8_t *end = text + chunk->size;
    for (uint8_t *cr = text; (cr = memchr(cr, '\r', (size_t)(end - cr))); cr++)
        if (cr + 1 == end || cr[1] != '\n')
            *cr = '\n';
    return true;
}
