#include "list/token_layers.h"

#include "text/token_escape.h"

/* The text that is copied with a token, for the rules of token_context.h. */
enum { CONTEXT_BEFORE = 64, CONTEXT_AFTER = 32 };

/* RFC 2045 allows 76 characters in a line, and encoders wrap at or shortly before that. */
enum { MIN_FULL_LINE_SIZE = 64, MAX_FULL_LINE_SIZE = 78 };

/* The bytes from `offset` up to the next anchor were copied from `source`. */
typedef struct {
    size_t offset;
    const uint8_t *source;
} layer_anchor;

/* Writing a layer */

static void append_bytes(token_layers *layers, decoded_layer *layer, const void *bytes,
                         size_t size) {
    layers->is_out_of_memory |= !array_append(&layer->bytes, bytes, size);
}

static void copy_source(token_layers *layers, decoded_layer *layer, const uint8_t *end) {
    append_bytes(layers, layer, layer->copied_end, (size_t)(end - layer->copied_end));
    layer->copied_end = end;
}

static void skip_source(token_layers *layers, decoded_layer *layer, const uint8_t *end) {
    layers->is_out_of_memory |=
        !ARRAY_PUSH(&layer->anchors, layer_anchor, {layer->bytes.size, end});
    layer->copied_end = end;
}

static void append_decoded(token_layers *layers, decoded_layer *layer, const uint8_t *escape_start,
                           token_char decoded) {
    copy_source(layers, layer, escape_start);
    if (decoded.size == 0) /* so that a token can end before a soft line break */
        skip_source(layers, layer, escape_start);
    append_bytes(layers, layer, decoded.bytes, decoded.size);
    skip_source(layers, layer, escape_start + decoded.escaped_size);
}

/* Percent, JSON and HTML escapes */

static const uint8_t *get_context_end(const token_layers *layers) {
    const uint8_t *end = layers->unescaped.copied_end;
    return end + min_size((size_t)(layers->text.end - end), CONTEXT_AFTER);
}

/* Consumes token bytes and their escapes. Returns false if they are too plain to hold a token,
 * which has a dot, two colons, or the 32 digits of a digest. */
static bool consume_escaped_run(span *text) {
    size_t size = 0, colon_count = 0;
    bool has_dot = false;
    for (; !is_empty(*text); size++) {
        token_char next = is_token_byte(*text->start) ? (token_char){1, 1, {*text->start}}
                                                      : riddle_decode_token_escape(*text);
        if (!next.escaped_size)
            break;
        text->start += next.escaped_size;
        colon_count += next.bytes[0] == ':';
        /* The wide dots are U+3002, U+FF0E and U+FF61; a false positive only costs time. */
        has_dot |= next.bytes[0] == '.' ||
                   (next.bytes[0] >= 0x80 && is_one_of(next.bytes[next.size - 1], "\x82\x8e\xa1"));
    }
    return has_dot || colon_count >= 2 || size >= 32;
}

static void add_escaped_run(token_layers *layers, const uint8_t *escape) {
    decoded_layer *layer = &layers->unescaped;
    const uint8_t *limit = layer->examined_end ? layer->examined_end : layers->text.start;
    /* JSON inside JSON doubles the backslash. */
    while (*escape == '\\' && escape > limit && escape[-1] == '\\' &&
           riddle_decode_token_escape((span){escape - 1, layers->text.end}).escaped_size)
        escape--;
    if (escape < limit ||
        !riddle_decode_token_escape((span){escape, layers->text.end}).escaped_size)
        return;
    span rest = {escape, layers->text.end};
    while (rest.start > limit && is_token_byte(rest.start[-1]))
        rest.start--;
    const uint8_t *context_start =
        rest.start - min_size((size_t)(rest.start - layers->text.start), CONTEXT_BEFORE);
    bool may_hold_token = consume_escaped_run(&rest);
    layer->examined_end = rest.start;
    if (!may_hold_token)
        return;
    if (!layer->copied_end || context_start > get_context_end(layers)) {
        if (layer->copied_end) {
            copy_source(layers, layer, get_context_end(layers));
            append_bytes(layers, layer, "\n", 1);
        }
        skip_source(layers, layer, context_start);
    }
    for (span run = {escape, rest.start}; consume_until(&run, "%\\&"), !is_empty(run);) {
        token_char next = riddle_decode_token_escape((span){run.start, layers->text.end});
        /* A mapped file may have changed since consume_escaped_run read it. */
        if (!next.escaped_size || next.escaped_size > span_size(run))
            break;
        append_decoded(layers, layer, run.start, next);
        run.start += next.escaped_size;
    }
    copy_source(layers, layer, rest.start);
}

/* A token does not include these bytes at its edges, but an escape beyond them may extend it. */
static bool is_separator(uint8_t byte) {
    return is_one_of(byte, ".-:");
}

static constexpr size_t MAX_SEPARATOR_COUNT = 12;
static_assert(MAX_SEPARATOR_COUNT + MAX_TOKEN_ESCAPE_SIZE < ESCAPE_REACH);

static bool precedes_escape(span text, span token) {
    span after = {token.end, text.end};
    /* These only resemble escapes: \\host.test\x64\a.exe, and the zone index of fe80::1%41. */
    span directory = {after.start, after.start + min_size(span_size(after), MAX_TOKEN_ESCAPE_SIZE)};
    directory = skip_any(directory, "\\");
    if (!is_token_byte(token.end[-1]) || starts_with(directory, "x64") ||
        starts_with(directory, "x32") || starts_with(token, "fe80:"))
        return false;
    for (size_t i = 0; i < MAX_SEPARATOR_COUNT && !is_empty(after) && is_separator(*after.start);
         i++)
        after.start++;
    return riddle_decode_token_escape(after).escaped_size;
}

static bool follows_escape(span text, span token) {
    const uint8_t *end = token.start;
    if (!is_token_byte(*token.start))
        return false;
    for (size_t i = 0; i < MAX_SEPARATOR_COUNT && end > text.start && is_separator(end[-1]); i++)
        end--;
    for (const uint8_t *start = end; start > text.start && end - start < MAX_TOKEN_ESCAPE_SIZE;) {
        uint8_t byte = *--start;
        if (is_letter(byte) || is_digit(byte) || is_one_of(byte, "#;"))
            continue;
        if (!is_one_of(byte, "%\\&"))
            break;
        size_t size = riddle_decode_token_escape((span){start, text.end}).escaped_size;
        if (!size)
            continue;
        /* At the start of a word the percent sign may be literal, as in LIKE '%360.test%'. */
        if (start + size > end)
            return start[1] == 'u' || is_ascii_word_byte(get_nearby_byte(text, start, -1));
        /* Letters and digits may lie between: Amcache's zeros, or what resembles a color code. */
        span gap = {start + size, end};
        return find_any(gap, "#;%\\&") == span_size(gap);
    }
    return false;
}

static bool contains_escape(span text, span token) {
    for (; consume_until(&token, "%\\&"), !is_empty(token); token.start++)
        if (riddle_decode_token_escape((span){token.start, text.end}).escaped_size)
            return true;
    return false;
}

/* Quoted-printable escapes */

static bool ends_full_line(span text, const uint8_t *equals_sign) {
    size_t size = min_size((size_t)(equals_sign - text.start), MAX_FULL_LINE_SIZE);
    const uint8_t *line_end = memrchr(equals_sign - size, '\n', size);
    size = line_end ? (size_t)(equals_sign - line_end) : size + 1;
    return size >= MIN_FULL_LINE_SIZE && size <= MAX_FULL_LINE_SIZE;
}

/* The size of the soft line break at `position`, or 0. Base64 may end a line in two equals signs,
 * but quoted-printable text cannot. */
static size_t measure_joining_break(span text, const uint8_t *position, bool needs_full_line) {
    size_t size = measure_soft_line_break((span){position, text.end});
    return size && position + size < text.end && get_nearby_byte(text, position, -1) != '=' &&
                   (!needs_full_line || ends_full_line(text, position))
               ? size
               : 0;
}

static token_char decode_quoted_char(const token_layers *layers, const uint8_t *position) {
    int byte = decode_quoted_printable((span){position, layers->original.end});
    if (byte >= 0)
        return (token_char){3, 1, {(uint8_t)byte}};
    return (token_char){.escaped_size = (uint8_t)measure_joining_break(
                            layers->original, position, layers->joins_only_full_lines)};
}

static bool is_word_delimiter(uint8_t byte) {
    return byte <= ' ' || is_one_of(byte, "\"<>");
}

/* Decodes the whole word around `escape`, since the path of a URL may have more escapes. */
static void add_quoted_word(token_layers *layers, const uint8_t *escape) {
    decoded_layer *layer = &layers->quoted_printable;
    span text = layers->original;
    const uint8_t *limit = layer->examined_end ? layer->examined_end : text.start;
    if (escape < limit || !decode_quoted_char(layers, escape).escaped_size)
        return;
    const uint8_t *position = escape;
    while (position > limit && !is_word_delimiter(position[-1]))
        position--;
    skip_source(layers, layer, position - (position > text.start));
    while (position < text.end && !is_word_delimiter(*position)) {
        token_char next = *position == '=' ? decode_quoted_char(layers, position) : (token_char){};
        if (next.escaped_size)
            append_decoded(layers, layer, position, next);
        position += max_size(next.escaped_size, 1);
    }
    copy_source(layers, layer, position);
    append_bytes(layers, layer, "\n", 1);
    layer->examined_end = position;
}

static int decode_quoted_byte_before(span text, const uint8_t *position, ptrdiff_t distance) {
    return position - text.start < distance
               ? -1
               : decode_quoted_printable((span){position - distance, text.end});
}

/* Whether the escape `distance` bytes before `position` ends a character such as =C2=A0. */
static bool ends_quoted_utf8(span text, const uint8_t *position, ptrdiff_t distance) {
    int last = decode_quoted_byte_before(text, position, distance);
    if (last < 0 || !utf8_is_continuation((uint8_t)last))
        return false;
    for (ptrdiff_t count = 1; count < UTF8_MAX_SIZE; count++) {
        int byte = decode_quoted_byte_before(text, position, distance + 3 * count);
        if (byte < 0 || !utf8_is_continuation((uint8_t)byte))
            return byte >= 0xc0 && is_digit(*(position - distance - 3 * count + 2));
    }
    return false;
}

/* An equals sign is common in logs, so a token beside one stays in the original layer unless the
 * text is evidently quoted-printable. */
static bool touches_quoted_char(span text, span token) {
    span after = {token.end, text.end};
    consume_prefix(&after, ".");
    return decode_quoted_printable(after) == '.' ||
           measure_joining_break(text, after.start, true) ||
           decode_quoted_byte_before(text, token.start, 1) == '.' ||
           ends_quoted_utf8(text, token.start, 1) || ends_quoted_utf8(text, token.start, 3);
}

/* Traversing the layers */

void riddle_add_escapes(token_layers *layers, const span *candidates, size_t candidate_count) {
    for (size_t i = 0; i < candidate_count && !layers->is_unescaped; i++) {
        if (*candidates[i].start != '=')
            add_escaped_run(layers, candidates[i].start);
        else if (!layers->is_quoted_printable)
            add_quoted_word(layers, candidates[i].start);
    }
}

bool riddle_enter_next_layer(token_layers *layers) {
    decoded_layer *unescaped = &layers->unescaped;
    layers->is_unescaped = !layers->is_unescaped && unescaped->copied_end;
    if (layers->is_unescaped) {
        copy_source(layers, unescaped, get_context_end(layers));
        layers->text = span_from_bytes(array_to_bytes(&unescaped->bytes));
        return !layers->is_out_of_memory;
    }
    if (layers->is_quoted_printable || !layers->quoted_printable.copied_end)
        return false;
    unescaped->bytes.size = unescaped->anchors.size = 0;
    unescaped->copied_end = unescaped->examined_end = nullptr;
    layers->is_quoted_printable = true;
    layers->text = layers->source_text =
        span_from_bytes(array_to_bytes(&layers->quoted_printable.bytes));
    return !layers->is_out_of_memory;
}

void riddle_destroy_layers(token_layers *layers) {
    decoded_layer *decoded[] = {&layers->unescaped, &layers->quoted_printable};
    for (size_t i = 0; i < COUNT_OF(decoded); i++) {
        array_free(&decoded[i]->bytes);
        array_free(&decoded[i]->anchors);
    }
}

/* A soft line break at `position` lies before the start of a token, but after its end. */
static const uint8_t *map_position(const decoded_layer *layer, const uint8_t *position,
                                   bool is_token_end) {
    const layer_anchor *anchors = ARRAY_ITEMS(&layer->anchors, layer_anchor);
    size_t offset = (size_t)(position - array_data(&layer->bytes));
    size_t low = 0, high = ARRAY_COUNT(&layer->anchors, layer_anchor);
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (anchors[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    while (is_token_end && low && anchors[low - 1].offset == offset)
        low--;
    return anchors[low].source + (offset - anchors[low].offset);
}

static span map_span(const decoded_layer *layer, span token) {
    return (span){map_position(layer, token.start, false), map_position(layer, token.end, true)};
}

span riddle_map_to_source(const token_layers *layers, span token) {
    span text = layers->source_text;
    span mapped = layers->is_unescaped ? map_span(&layers->unescaped, token) : token;
    bool is_escaped =
        !is_empty(mapped) && (contains_escape(text, mapped) ||
                              (!has_plain_neighbors(text, mapped) &&
                               (precedes_escape(text, mapped) || follows_escape(text, mapped))));
    return is_escaped == layers->is_unescaped ? mapped : (span){mapped.end, mapped.end};
}

span riddle_locate_in_original(const token_layers *layers, span token) {
    return layers->is_quoted_printable ? map_span(&layers->quoted_printable, token) : token;
}

span riddle_map_to_original(const token_layers *layers, span token) {
    if (is_empty(token))
        return token;
    span mapped = riddle_locate_in_original(layers, token);
    bool is_quoted =
        span_size(mapped) != span_size(token) || touches_quoted_char(layers->original, mapped);
    return is_quoted == layers->is_quoted_printable ? mapped : (span){mapped.end, mapped.end};
}
