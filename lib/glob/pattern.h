/* One glob, compiled and matched against one line.
 *
 * `*` matches any text and `?` one character (or one invalid byte). A backslash escapes `*`, `?`
 * and itself; before any other character it is literal, as in Sigma rules, so C:\Windows needs no
 * doubling. The parts between stars are segments. Each segment is matched at its leftmost position
 * after the previous one, which never needs backtracking, so the time is linear in the line. */
#ifndef RIDDLE_GLOB_PATTERN_H
#define RIDDLE_GLOB_PATTERN_H

#include "base/array.h"
#include "riddle/matcher.h"
#include "text/charset.h"
#include "text/span.h"

/* Some `?`, and then a literal, which may be empty. A segment is one or more pieces. */
typedef struct {
    size_t literal_offset; /* in glob_patterns.literals */
    uint32_t literal_size, wildcard_count;
    bool ends_segment;
} glob_piece;

typedef struct {
    size_t first_piece, piece_count;
    bool has_leading_star, has_trailing_star;
} glob_pattern;

/* Zero-initialized, it is empty. */
typedef struct {
    riddle_array patterns; /* of glob_pattern */
    riddle_array pieces;   /* of glob_piece */
    riddle_array literals; /* unescaped */
} glob_patterns;

/* Appends the pattern for `glob`, which is under 4 GiB. Returns false without memory. */
bool riddle_compile_glob(glob_patterns *compiled, span glob);
void riddle_glob_patterns_destroy(glob_patterns *compiled);

static inline const glob_pattern *get_pattern(const glob_patterns *compiled, size_t index) {
    return &ARRAY_ITEMS(&compiled->patterns, glob_pattern)[index];
}

static inline const glob_piece *get_piece(const glob_patterns *compiled,
                                          const glob_pattern *pattern, size_t index) {
    return &ARRAY_ITEMS(&compiled->pieces, glob_piece)[pattern->first_piece + index];
}

static inline riddle_bytes get_literal(const glob_patterns *compiled, const glob_piece *piece) {
    return (riddle_bytes){array_data(&compiled->literals) + piece->literal_offset,
                          piece->literal_size};
}

typedef struct {
    span text; /* without its terminator */
    riddle_boundary boundary;
    const riddle_charset *charset;
} glob_line;

/* Finds the first match at or after `from`. The match runs from the first segment to the last; it
 * is the whole line with RIDDLE_WHOLE_LINE, or if the pattern has only stars. */
bool riddle_match_glob(const glob_patterns *compiled, size_t pattern_index, const glob_line *line,
                       const uint8_t *from, span *match);

#endif
