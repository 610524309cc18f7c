#include "glob/pattern.h"

#include "text/utf8.h"

/* Appends `*piece` unless it is empty, and starts the next. */
static bool finish_piece(glob_patterns *compiled, glob_piece *piece, bool ends_segment) {
    piece->ends_segment = ends_segment;
    bool is_stored = !(piece->literal_size || piece->wildcard_count) ||
                     ARRAY_PUSH(&compiled->pieces, glob_piece, *piece);
    *piece = (glob_piece){.literal_offset = compiled->literals.size};
    return is_stored;
}

bool riddle_compile_glob(glob_patterns *compiled, span glob) {
    glob_pattern pattern = {.first_piece = ARRAY_COUNT(&compiled->pieces, glob_piece),
                            .has_leading_star = starts_with(glob, "*")};
    glob_piece piece = {.literal_offset = compiled->literals.size};
    bool is_stored = array_reserve(&compiled->literals, span_size(glob));
    while (is_stored && !is_empty(glob)) {
        uint8_t byte = *glob.start++;
        pattern.has_trailing_star = byte == '*';
        if (byte == '*') {
            is_stored = finish_piece(compiled, &piece, true);
        } else if (byte == '?') {
            is_stored = !piece.literal_size || finish_piece(compiled, &piece, false);
            piece.wildcard_count++;
        } else {
            bool is_escape = byte == '\\' && !is_empty(glob) && is_one_of(*glob.start, "*?\\");
            array_data(&compiled->literals)[compiled->literals.size++] =
                is_escape ? *glob.start++ : byte;
            piece.literal_size++;
        }
    }
    is_stored = is_stored && finish_piece(compiled, &piece, true);
    pattern.piece_count = ARRAY_COUNT(&compiled->pieces, glob_piece) - pattern.first_piece;
    return is_stored && ARRAY_PUSH(&compiled->patterns, glob_pattern, pattern);
}

void riddle_glob_patterns_destroy(glob_patterns *compiled) {
    array_free(&compiled->patterns);
    array_free(&compiled->pieces);
    array_free(&compiled->literals);
}

typedef struct {
    const glob_patterns *compiled;
    const glob_line *line;
    const glob_piece *first_piece;
    riddle_boundary start_boundary, end_boundary;
} segment_search;

/* Returns the position `count` characters on, or nullptr if `end` comes first. */
static const uint8_t *skip_characters(const uint8_t *position, const uint8_t *end, size_t count) {
    for (; count && position < end; count--)
        position += max_size(utf8_decode_first(position, (size_t)(end - position)).size, 1);
    return count ? nullptr : position;
}

/* The text in [start, position) must have at least `count` characters. */
static const uint8_t *skip_characters_backwards(const uint8_t *start, const uint8_t *position,
                                                size_t count) {
    for (; count && position > start; count--)
        position -= max_size(utf8_decode_last(start, (size_t)(position - start)).size, 1);
    return position;
}

/* Returns the end of the segment if it matches at `position`, or nullptr. */
static const uint8_t *match_segment_at(const segment_search *search, const uint8_t *position) {
    const uint8_t *end = search->line->text.end;
    for (const glob_piece *piece = search->first_piece;; piece++) {
        riddle_bytes literal = get_literal(search->compiled, piece);
        position = skip_characters(position, end, piece->wildcard_count);
        if (!position || literal.size > (size_t)(end - position) ||
            !bytes_equal(position, literal.data, literal.size))
            return nullptr;
        position += literal.size;
        if (piece->ends_segment)
            return position;
    }
}

static bool is_within_boundaries(const segment_search *search, span match) {
    span line = search->line->text;
    const riddle_charset *charset = search->line->charset;
    if (search->start_boundary == RIDDLE_WHOLE_WORD &&
        riddle_ends_with_word_char(charset, line.start, (size_t)(match.start - line.start)))
        return false;
    if (search->end_boundary == RIDDLE_WHOLE_WORD)
        return !riddle_starts_with_word_char(charset, match.end, (size_t)(line.end - match.end));
    return search->end_boundary == RIDDLE_ANYWHERE || match.end == line.end;
}

static bool find_segment(const segment_search *search, const uint8_t *from, span *match) {
    const glob_piece *piece = search->first_piece;
    riddle_bytes literal = get_literal(search->compiled, piece);
    const uint8_t *end = search->line->text.end;
    if (search->start_boundary == RIDDLE_WHOLE_LINE) {
        *match = (span){from, match_segment_at(search, from)};
        return match->end && is_within_boundaries(search, *match);
    }
    /* `next` is where the first literal may start, after the wildcards that precede it. */
    for (const uint8_t *next = skip_characters(from, end, piece->wildcard_count); next;
         next = skip_characters(next, end, 1)) {
        if (!(next = memmem(next, (size_t)(end - next), literal.data, literal.size)))
            break;
        match->start = skip_characters_backwards(from, next, piece->wildcard_count);
        match->end = match_segment_at(search, match->start);
        if (match->end && is_within_boundaries(search, *match))
            return true;
    }
    return false;
}

bool riddle_match_glob(const glob_patterns *compiled, size_t pattern_index, const glob_line *line,
                       const uint8_t *from, span *match) {
    const glob_pattern *pattern = get_pattern(compiled, pattern_index);
    *match = line->text;
    for (size_t first = 0, end; first < pattern->piece_count; first = end) {
        for (end = first; !get_piece(compiled, pattern, end++)->ends_segment;)
            ;
        segment_search search = {
            compiled, line, get_piece(compiled, pattern, first),
            first == 0 && !pattern->has_leading_star ? line->boundary : RIDDLE_ANYWHERE,
            end == pattern->piece_count && !pattern->has_trailing_star ? line->boundary
                                                                       : RIDDLE_ANYWHERE};
        span segment;
        if (!find_segment(&search, from, &segment))
            return false;
        from = segment.end;
        if (line->boundary != RIDDLE_WHOLE_LINE)
            *match = (span){first ? match->start : segment.start, segment.end};
    }
    return pattern->piece_count || pattern->has_leading_star;
}
