#include "feed/json_feed.h"

#include "feed/json_values.h"
#include "feed/typed_lines.h"
#include "record/padding.h"

typedef struct {
    span path;        /* what is left of it below `value`, or else below the current value */
    json_value value; /* JSON_NONE until the label's path has left the entry's */
    bool is_absent;
} label_cursor;

typedef struct {
    feed_parser *parser;
    size_t column; /* the index of the entry's path */
    size_t label_count;
} path_walk;

/* Also takes jq's forms ".a" and "a[].b". */
static span skip_path_punctuation(span path) {
    while (consume_prefix(&path, ".") || consume_prefix(&path, "[]"))
        ;
    return path;
}

/* Consumes `key` from the start of `*path`, if it is a whole component. */
static bool consume_key(feed_parser *parser, span *path, json_value key) {
    span name = starts_with(*path, "*") ? (span){path->start, path->start + 1}
                                        : riddle_get_json_text(parser, key, &parser->unescaped);
    if (is_empty(name) || span_size(name) > span_size(*path) ||
        memcmp(name.start, path->start, span_size(name)) != 0)
        return false;
    span rest = {path->start + span_size(name), path->end}, next = skip_path_punctuation(rest);
    if (!is_empty(rest) && next.start == rest.start)
        return false;
    *path = next;
    return true;
}

/* Appends the scalars at `path` to the parser's `fields`, with commas between them. */
// NOLINTNEXTLINE(misc-no-recursion): at most JSON_MAX_DEPTH deep
static bool append_label(feed_parser *parser, json_value value, span path) {
    json_tokenizer json = {.remaining = value.text};
    bool is_found = is_empty(path);
    if (value.type == JSON_ARRAY && riddle_enter_json(&json, JSON_ARRAY)) {
        while (riddle_next_json_element(&json))
            is_found |= append_label(parser, riddle_read_json_value(&json), path);
    } else if (value.type == JSON_OBJECT && riddle_enter_json(&json, JSON_OBJECT)) {
        for (json_value key; riddle_next_json_member(&json, &key);) {
            span rest = path;
            json_value member = riddle_read_json_value(&json);
            if (consume_key(parser, &rest, key))
                is_found |= append_label(parser, member, rest);
        }
    } else if (is_empty(path)) {
        span text = riddle_get_json_text(parser, value, &parser->unescaped);
        if (!is_empty(text) && ((parser->fields.size && !array_append(&parser->fields, ", ", 2)) ||
                                !array_append(&parser->fields, text.start, span_size(text))))
            riddle_check_status(parser, RIDDLE_ERROR_MEMORY);
    }
    return is_found;
}

/* Sets the parser's attributes, and returns the first as the label. */
static span set_labels(const path_walk *walk, const label_cursor *labels) {
    feed_parser *parser = walk->parser;
    size_t label_size = 0;
    parser->attributes.size = 0;
    for (size_t i = 0; i < walk->label_count; i++) {
        parser->fields.size = 0;
        if (labels[i].value.type != JSON_NONE &&
            append_label(parser, labels[i].value, labels[i].path))
            parser->statistics.found_paths |= UINT64_C(1)
                                              << (parser->format->options->column_count + i);
        riddle_append_attribute(parser, array_to_span(&parser->fields));
        label_size = i ? label_size : parser->fields.size;
    }
    if (!label_size || has_failed(parser))
        return (span){};
    const uint8_t *label = array_data(&parser->attributes) + sizeof(uint32_t);
    return (span){label, label + label_size};
}

static void emit_value(const path_walk *walk, json_value value, const label_cursor *labels) {
    feed_parser *parser = walk->parser;
    parser->statistics.found_paths |= UINT64_C(1) << walk->column;
    span label = set_labels(walk, labels),
         text = riddle_get_json_text(parser, value, &parser->label);
    /* A passage keeps its line breaks. */
    if (parser->format->kind == RIDDLE_KIND_PASSAGE && value.has_escapes && !has_failed(parser))
        text = riddle_decode_json_scalar(value, array_data(&parser->label));
    text = parser->format->is_exact ? text : trim_padding(text);
    if (value.type == JSON_OBJECT)
        riddle_record_skipped(parser, OUTCOME_INVALID, value.text, "an object, not a value");
    else if (!is_empty(text))
        record_outcome(parser, riddle_parse_value(parser, text, label), value.text);
}

/* Reads ahead through an object, for the members at which a label's path leaves the entry's. */
static void resolve_labels(const path_walk *walk, json_tokenizer json, span path,
                           label_cursor *labels) {
    for (json_value key; riddle_next_json_member(&json, &key);) {
        json_value member = riddle_read_json_value(&json);
        span entry_rest = path;
        bool is_shared = consume_key(walk->parser, &entry_rest, key) && !is_empty(entry_rest);
        for (size_t i = 0; i < walk->label_count; i++) {
            span rest = labels[i].path;
            if (labels[i].value.type == JSON_NONE && !labels[i].is_absent &&
                consume_key(walk->parser, &rest, key) && (!is_shared || is_empty(rest)))
                labels[i] = (label_cursor){.path = rest, .value = member};
        }
    }
}

/* Consumes one value, and emits the entries at `path` within it. */
// NOLINTNEXTLINE(misc-no-recursion): at most JSON_MAX_DEPTH deep
static void visit_value(const path_walk *walk, json_tokenizer *json, span path,
                        const label_cursor *outer_labels) {
    if (riddle_enter_json(json, JSON_ARRAY)) {
        walk->parser->statistics.found_paths |= (uint64_t)is_empty(path) << walk->column;
        while (riddle_next_json_element(json))
            visit_value(walk, json, path, outer_labels);
        return;
    }
    if (is_empty(path) || !riddle_enter_json(json, JSON_OBJECT)) {
        json_value value = riddle_read_json_value(json);
        walk->parser->statistics.max_field_count = 1;
        if (is_empty(path) && value.type != JSON_NONE)
            emit_value(walk, value, outer_labels);
        return;
    }
    walk->parser->statistics.max_field_count = 1;
    label_cursor labels[MAX_FEED_COLUMNS], inner_labels[MAX_FEED_COLUMNS];
    memcpy(labels, outer_labels, walk->label_count * sizeof *labels);
    if (walk->label_count)
        resolve_labels(walk, *json, path, labels);
    for (json_value key; riddle_next_json_member(json, &key);) {
        span rest = path;
        if (!consume_key(walk->parser, &rest, key)) {
            riddle_read_json_value(json);
            continue;
        }
        for (size_t i = 0; i < walk->label_count; i++) {
            inner_labels[i] = labels[i];
            if (labels[i].value.type == JSON_NONE)
                inner_labels[i].is_absent |= !consume_key(walk->parser, &inner_labels[i].path, key);
        }
        visit_value(walk, json, rest, inner_labels);
    }
}

void riddle_parse_json_feed(feed_parser *parser, span text) {
    const riddle_feed_options *options = parser->format->options;
    label_cursor labels[MAX_FEED_COLUMNS];
    for (size_t i = 0; i < options->label_column_count; i++)
        labels[i] = (label_cursor){
            .path = skip_path_punctuation(span_from_string(options->label_columns[i]))};
    for (size_t column = 0; column < options->column_count; column++) {
        path_walk walk = {parser, column, options->label_column_count};
        span path = skip_path_punctuation(span_from_string(options->columns[column]));
        json_tokenizer json = {.remaining = text};
        while (riddle_has_json_value(&json))
            visit_value(&walk, &json, path, labels);
        riddle_check_json(parser, &json);
    }
}
