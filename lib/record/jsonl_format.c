/* JSON Lines: one object or array on each line.
 *
 * The kernel lists only a line's brackets and the keys that could be on a requested path, and the
 * tokenizer reads only the values at the ends of those paths. A line that the kernel finds
 * irregular, or whose brackets do not pair up, is read by the tokenizer alone. */
#include <stdlib.h>

#include "base/error.h"
#include "record/format.h"
#include "record/json_paths.h"
#include "record/json_tokenizer.h"
#include "record/structure.h"
#include "text/utf8.h"

/* A line that is nested more deeply is left to the tokenizer. */
enum { MAX_INDEXED_DEPTH = 64 };

typedef struct {
    const json_paths *paths;
    span text;
    record_table *table;
    bool is_out_of_memory;
    /* Of the current line. */
    size_t line_start, fields_size_before;
    uint64_t found_parts, filled_parts;
    riddle_field part_fields[RIDDLE_MAX_FIELD_COUNT]; /* those of `filled_parts` are valid */
    uint64_t all_found_parts;
} jsonl_parser;

static const json_node *get_root(const jsonl_parser *parser) {
    return ARRAY_ITEMS(&parser->paths->nodes, json_node);
}

static void push_field(jsonl_parser *parser, riddle_field field) {
    riddle_field *added = array_extend(&parser->table->fields, sizeof field);
    if (added)
        *added = field;
    else
        parser->is_out_of_memory = true;
}

static void add_scalar(jsonl_parser *parser, json_value value, const json_node *node,
                       uint16_t name_index) {
    if (value.type == JSON_NULL || value.type == JSON_NONE)
        return;
    riddle_field field = {
        .start = (size_t)(value.text.start - parser->text.start),
        .end = (size_t)(value.text.end - parser->text.start),
        .record_index = (uint32_t)ARRAY_COUNT(&parser->table->records, record_span),
        .name_index = name_index,
        .flags = (uint16_t)((value.type == JSON_STRING ? RIDDLE_FIELD_QUOTED : 0) |
                            (value.has_escapes ? RIDDLE_FIELD_ESCAPED : 0))};
    if (name_index != NO_NAME)
        push_field(parser, field);
    /* A concatenation takes the first value of each part. */
    for (uint64_t parts = node ? node->concatenated_parts & ~parser->filled_parts : 0; parts;
         parts &= parts - 1)
        parser->part_fields[count_trailing_zeros(parts)] = field;
    parser->filled_parts |= node ? node->concatenated_parts : 0;
}

static const json_node *follow_key(jsonl_parser *parser, const json_node *node, json_value key) {
    if (!node || node->edge_count == 0)
        return nullptr;
    span name = key.text;
    if (key.has_escapes) {
        uint8_t *buffer = array_reserve(&parser->table->scratch, span_size(name));
        parser->is_out_of_memory |= !buffer;
        name = buffer ? riddle_decode_json_scalar(key, buffer) : name;
    }
    for (const json_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++)
        if (span_size(edge->key) == span_size(name) &&
            bytes_equal(edge->key.start, name.start, span_size(name)))
            return edge->target;
    return nullptr;
}

/* Reads the value at `node`, which is nullptr off the paths. Every scalar within a requested field
 * belongs to it, and gets its `name_index`. */
// NOLINTNEXTLINE(misc-no-recursion): at most JSON_MAX_DEPTH deep
static void read_value(jsonl_parser *parser, json_tokenizer *json, const json_node *node,
                       uint16_t name_index) {
    if (node) {
        parser->found_parts |= node->ending_parts;
        name_index = node->name_index == NO_NAME ? name_index : node->name_index;
    }
    if (!node && name_index == NO_NAME) {
        riddle_read_json_value(json);
    } else if (!riddle_has_json_value(json) || !is_one_of(*json->remaining.start, "{[")) {
        add_scalar(parser, riddle_read_json_value(json), node, name_index);
    } else if (riddle_enter_json(json, JSON_OBJECT)) {
        for (json_value key; riddle_next_json_member(json, &key);)
            read_value(parser, json, follow_key(parser, node, key), name_index);
    } else if (riddle_enter_json(json, JSON_ARRAY)) {
        while (riddle_next_json_element(json))
            read_value(parser, json, node, name_index);
    }
}

static void start_line(jsonl_parser *parser, size_t start) {
    parser->line_start = start;
    parser->fields_size_before = parser->table->fields.size;
    parser->found_parts = parser->filled_parts = 0;
}

static void discard_line(jsonl_parser *parser) {
    parser->table->fields.size = parser->fields_size_before;
    start_line(parser, parser->line_start);
}

static void finish_record(jsonl_parser *parser, size_t end) {
    uint16_t last_name_index = NO_NAME;
    for (uint64_t parts = parser->filled_parts; parts; parts &= parts - 1) {
        size_t part_index = count_trailing_zeros(parts);
        riddle_field field = parser->part_fields[part_index];
        field.name_index = parser->paths->parts.name_indices[part_index];
        field.flags |= field.name_index == last_name_index ? RIDDLE_FIELD_CONTINUES : 0;
        last_name_index = field.name_index;
        push_field(parser, field);
    }
    parser->table->line_count++;
    parser->all_found_parts |= parser->found_parts;
    parser->is_out_of_memory |=
        !ARRAY_PUSH(&parser->table->records, record_span, {parser->line_start, end});
    start_line(parser, end);
}

static riddle_status tokenize_line(jsonl_parser *parser) {
    const uint8_t *start = parser->text.start + parser->line_start;
    span line = {start, find_byte((span){start, parser->text.end}, '\n')};
    size_t end = min_size((size_t)(line.end + 1 - parser->text.start), span_size(parser->text));
    json_tokenizer json = {.remaining = line};
    if (!riddle_has_json_value(&json)) {
        parser->table->line_count++;
        start_line(parser, end);
        return RIDDLE_OK;
    }
    if (is_one_of(*json.remaining.start, "{["))
        read_value(parser, &json, get_root(parser), NO_NAME);
    else
        json.failure = "expected '{'";
    if (riddle_has_json_value(&json))
        json.failure = "expected the end of the line";
    if (json.failure) {
        discard_line(parser);
        return riddle_reject_record(parser->table, parser->line_start,
                                    "invalid JSON at byte %zu: %s",
                                    (size_t)(json.remaining.start - start) + 1, json.failure);
    }
    finish_record(parser, end);
    return RIDDLE_OK;
}

/* The containers that are open in the current line. */
typedef struct {
    size_t depth;
    bool has_closed;            /* the outermost one */
    const json_node *next_node; /* of the container that opens next, if that follows a key */
    struct {
        const json_node *node;
        uint8_t bracket;
    } levels[MAX_INDEXED_DEPTH + 1]; /* the first stands for the line itself */
} container_stack;

/* The kernel has checked that the key before `colon` has no escapes. */
ALWAYS_INLINE const json_node *follow_indexed_key(const json_node *node, const uint8_t *line_start,
                                                  const uint8_t *colon) {
    for (const json_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        size_t size = span_size(edge->key);
        if ((size_t)(colon - line_start) >= size + 2 && *(colon - size - 2) == '"' &&
            bytes_equal(colon - size - 1, edge->key.start, size))
            return edge->target;
    }
    return nullptr;
}

/* Handles one listed byte. Returns false if the line must be tokenized instead. */
ALWAYS_INLINE bool handle_structural_byte(jsonl_parser *parser, container_stack *stack,
                                          size_t offset) {
    const uint8_t *text = parser->text.start;
    uint8_t byte = text[offset], bracket = stack->levels[stack->depth].bracket;
    const json_node *node = stack->levels[stack->depth].node;
    if (byte == ':') {
        if (!node || !(node = follow_indexed_key(node, text + parser->line_start, text + offset)))
            return bracket == '{';
        json_tokenizer json = {.remaining = {text + offset + 1, parser->text.end}};
        if (node->ending_parts) {
            read_value(parser, &json, node, NO_NAME);
        } else {
            json.remaining = skip_any(json.remaining, " \r");
            if (!is_empty(json.remaining) && is_one_of(*json.remaining.start, "{["))
                stack->next_node = node;
        }
        return bracket == '{' && !json.failure;
    }
    if (byte == '{' || byte == '[') {
        if (stack->depth == MAX_INDEXED_DEPTH ||
            (stack->depth == 0 && offset != parser->line_start))
            return false;
        stack->depth++;
        stack->levels[stack->depth].node = bracket == '{' ? stack->next_node : node;
        stack->levels[stack->depth].bracket = byte;
        stack->next_node = nullptr;
        /* The keys of an object, unlike the elements of an array, are strings. */
        span rest = skip_any((span){text + offset + 1, parser->text.end}, " ");
        return byte == '[' || (!is_empty(rest) && is_one_of(*rest.start, "\"}"));
    }
    if (byte == '\n') {
        if (!stack->has_closed)
            return false;
        stack->has_closed = false;
        finish_record(parser, offset + 1);
        return true;
    }
    /* In ASCII, each closing bracket is two after its opening one. */
    if (stack->depth == 0 || byte != bracket + 2)
        return false;
    if (--stack->depth > 0)
        return true;
    span rest = skip_any((span){text + offset + 1, parser->text.end}, "\r");
    return stack->has_closed = !is_empty(rest) && *rest.start == '\n';
}

/* Parses lines up to the end of the text, or to the first that must be tokenized. */
static void parse_regular_lines(jsonl_parser *parser, riddle_kernel kernel) {
    container_stack stack;
    stack.depth = 0;
    stack.has_closed = false;
    stack.next_node = nullptr;
    stack.levels[0].node = get_root(parser);
    stack.levels[0].bracket = 0;
    json_index index;
    index.carry = (json_carry){.line_ends = UINT64_C(1) << 63};
    index.is_irregular = false;
    size_t size = span_size(parser->text);
    /* The first block is short, since one irregular line makes another likely. */
    for (size_t block = parser->line_start, block_size = 512; block < size && !index.is_irregular;
         block += block_size, block_size = JSON_BLOCK_SIZE) {
        DISPATCH_KERNEL(kernel, riddle_index_json)(parser->text.start + block,
                                                   min_size(block_size, size - block),
                                                   &parser->paths->key_ends, &index);
        for (size_t i = 0; i < index.count; i++)
            if (!handle_structural_byte(parser, &stack, block + index.offsets[i]))
                return;
    }
}

static riddle_status parse_jsonl(const record_reader *reader, riddle_bytes text,
                                 record_table *table) {
    const json_paths *paths = reader->state;
    jsonl_parser parser = {.paths = paths, .text = span_from_bytes(text), .table = table};
    riddle_status status = RIDDLE_OK;
    while (status == RIDDLE_OK && parser.line_start < text.size && !parser.is_out_of_memory) {
        if (paths->parts.count > 0) {
            parse_regular_lines(&parser, reader->kernel);
            discard_line(&parser);
        }
        if (parser.line_start < text.size)
            status = tokenize_line(&parser);
    }
    table->found_parts = parser.all_found_parts;
    return parser.is_out_of_memory ? RIDDLE_ERROR_MEMORY : status;
}

static size_t decode_json_string(const record_reader *, span *raw, uint8_t *value,
                                 size_t min_decoded_size) {
    size_t size = 0;
    while (size < min_decoded_size && !is_empty(*raw)) {
        size +=
            consume_plain_bytes(raw, '\\', value ? value + size : nullptr, min_decoded_size - size);
        if (size == min_decoded_size || is_empty(*raw))
            break;
        uint32_t code = riddle_consume_json_escape(raw);
        if (value)
            utf8_encode(value + size, code);
        size += utf8_encoded_size(code);
    }
    return size;
}

static bool detect_jsonl(riddle_bytes head, const riddle_record_options *options) {
    span text = skip_any(span_from_bytes(head), " \t\r\n");
    /* A table's first field may be a GUID in braces. */
    return !options->delimiter && consume_prefix(&text, "{") &&
           !is_empty(text = skip_any(text, " \t\r\n")) && is_one_of(*text.start, "\"}");
}

static riddle_status open_jsonl(record_reader *reader, const riddle_record_options *options,
                                riddle_bytes, bool, bool *, riddle_error *error) {
    reader->state = calloc(1, sizeof(json_paths));
    return reader->state ? riddle_compile_json_paths(reader->state, options, error)
                         : riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
}

static void close_jsonl(record_reader *reader) {
    if (reader->state)
        riddle_free_json_paths(reader->state);
    free(reader->state);
}

const record_format riddle_jsonl_format = {.detect = detect_jsonl,
                                           .open = open_jsonl,
                                           .close = close_jsonl,
                                           .parse = parse_jsonl,
                                           .decode_field = decode_json_string};
