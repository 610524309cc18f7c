/* The JSON paths of the requested fields, as a graph that a parser follows key by key.
 *
 * There is a node for each prefix of a path that ends at a dot, and an edge from it to every longer
 * such prefix, since a key may itself contain dots. So "id.orig_h" is found both in
 * {"id":{"orig_h":1}} and in {"id.orig_h":1}. */
#ifndef RIDDLE_RECORD_JSON_PATHS_H
#define RIDDLE_RECORD_JSON_PATHS_H

#include "base/array.h"
#include "base/byte_set.h"
#include "record/field_names.h"
#include "text/span.h"

enum { NO_NAME = UINT16_MAX };

typedef struct json_node json_node;

typedef struct {
    span key;
    const json_node *target;
} json_edge;

struct json_node {
    span prefix;
    const json_edge *edges;
    size_t edge_count;
    uint64_t ending_parts;       /* bit i: the path of part i ends here */
    uint64_t concatenated_parts; /* those of them whose field has several parts */
    uint16_t name_index;         /* of the first field of one part that ends here; or NO_NAME */
};

typedef struct {
    field_parts parts;
    bool has_concatenations;
    byte_set key_ends;         /* the last byte of every edge's key */
    riddle_array nodes, edges; /* the first node is the root */
} json_paths;

/* `paths` starts zeroed. Free it even if this fails. */
riddle_status riddle_compile_json_paths(json_paths *paths, const riddle_record_options *options,
                                        riddle_error *error);
void riddle_free_json_paths(json_paths *paths);

#endif
