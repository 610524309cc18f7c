/* An interval tree of the address ranges that overlap another, which most lists do not have.
 *
 * The nodes are sorted by first address, and form an implicit binary tree: the root of the nodes in
 * [low, high) is the one at (low + high) / 2. */
#ifndef RIDDLE_LIST_INDEX_OVERLAP_TREE_H
#define RIDDLE_LIST_INDEX_OVERLAP_TREE_H

#include "list/partition.h"

typedef struct {
    uint32_t row;
    uint32_t max_last_row; /* of the range in this subtree that ends last */
} overlap_node;

/* Sets `max_last_row` in every node. */
void riddle_overlap_tree_finish(list_section *tree, const partition *part, riddle_entry_type type);

/* Appends, as uint32_t, the row of each range in the tree that contains all of `range`. Returns
 * false without memory. */
bool riddle_overlap_tree_find(section_reader *reader, const list_section *tree,
                              const partition *part, riddle_entry_type type, address_range range,
                              riddle_array *rows);

#endif
