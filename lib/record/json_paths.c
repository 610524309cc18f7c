#include "record/json_paths.h"

#include <stdlib.h>

#include "base/error.h"

/* The edges are quadratic in the nodes. */
enum { MAX_NODE_COUNT = 1024 };

static json_node *find_or_add_node(json_paths *paths, span prefix) {
    json_node *nodes = ARRAY_ITEMS(&paths->nodes, json_node);
    size_t node_count = ARRAY_COUNT(&paths->nodes, json_node);
    for (size_t i = 1; i < node_count; i++)
        if (span_size(nodes[i].prefix) == span_size(prefix) &&
            bytes_equal(nodes[i].prefix.start, prefix.start, span_size(prefix)))
            return &nodes[i];
    if (!ARRAY_PUSH(&paths->nodes, json_node, {.prefix = prefix, .name_index = NO_NAME}))
        return nullptr;
    return &ARRAY_ITEMS(&paths->nodes, json_node)[node_count];
}

static riddle_status add_path(json_paths *paths, size_t part_index, riddle_error *error) {
    span path = span_from_string(paths->parts.names[part_index]);
    json_node *node = nullptr;
    for (span rest = path; !node || !is_empty(rest);) {
        consume_prefix(&rest, ".");
        consume_until(&rest, ".");
        if (ARRAY_COUNT(&paths->nodes, json_node) == MAX_NODE_COUNT)
            return riddle_set_error(error, RIDDLE_ERROR_ARGUMENT,
                                    "the JSON paths have more than %d keys", MAX_NODE_COUNT);
        if (!(node = find_or_add_node(paths, (span){path.start, rest.start})))
            return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
        /* Before the closing quote of an empty key is its opening quote. */
        byte_set_add(&paths->key_ends, is_empty(node->prefix) ? '"' : rest.start[-1]);
    }
    node->ending_parts |= UINT64_C(1) << part_index;
    if (!is_whole_field(&paths->parts, part_index))
        node->concatenated_parts |= UINT64_C(1) << part_index;
    else if (node->name_index == NO_NAME)
        node->name_index = paths->parts.name_indices[part_index];
    paths->has_concatenations |= node->concatenated_parts != 0;
    return RIDDLE_OK;
}

static bool add_edges(json_paths *paths) {
    json_node *nodes = ARRAY_ITEMS(&paths->nodes, json_node);
    size_t node_count = ARRAY_COUNT(&paths->nodes, json_node);
    for (size_t from = 0; from < node_count; from++) {
        size_t size = span_size(nodes[from].prefix);
        for (size_t to = 1; to < node_count; to++) {
            span key = nodes[to].prefix;
            if (from > 0 && (span_size(key) <= size || key.start[size] != '.' ||
                             !bytes_equal(key.start, nodes[from].prefix.start, size)))
                continue;
            key.start += from > 0 ? size + 1 : 0;
            if (!ARRAY_PUSH(&paths->edges, json_edge, {key, &nodes[to]}))
                return false;
            nodes[from].edge_count++;
        }
    }
    for (size_t i = 0, first_edge = 0; i < node_count; first_edge += nodes[i++].edge_count)
        if (nodes[i].edge_count)
            nodes[i].edges = ARRAY_ITEMS(&paths->edges, json_edge) + first_edge;
    return true;
}

riddle_status riddle_compile_json_paths(json_paths *paths, const riddle_record_options *options,
                                        riddle_error *error) {
    riddle_status status = riddle_split_field_names(options, true, &paths->parts, error);
    if (status != RIDDLE_OK)
        return status;
    /* With no fields, every value is searched. */
    json_node root = {.prefix = span_from_string(""),
                      .name_index = options->field_count ? NO_NAME : 0};
    if (!ARRAY_PUSH(&paths->nodes, json_node, root))
        return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    for (size_t i = 0; i < paths->parts.count && status == RIDDLE_OK; i++)
        status = add_path(paths, i, error);
    if (status == RIDDLE_OK && !add_edges(paths))
        return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    return status;
}

void riddle_free_json_paths(json_paths *paths) {
    free(paths->parts.storage);
    array_free(&paths->nodes);
    array_free(&paths->edges);
}
