/* Builds and searches the implicit interval tree that overlap_tree.h describes. */
#include "list/index/overlap_tree.h"

typedef struct {
    section_reader *reader;
    const list_section *nodes;
    const partition *part;
    riddle_entry_type type;
} overlap_tree;

static address_range read_row(const overlap_tree *tree, uint32_t row) {
    return read_range(tree->reader, tree->part, tree->type, row);
}

/* Returns `row`, or the row in [low, high) that ends last if that one ends later. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is at most 32
static uint32_t finish_subtree(const overlap_tree *tree, size_t low, size_t high, uint32_t row) {
    if (low == high)
        return row;
    size_t middle = (low + high) / 2;
    overlap_node *node = &SECTION_ITEMS(tree->nodes, overlap_node)[middle];
    node->max_last_row =
        finish_subtree(tree, middle + 1, high, finish_subtree(tree, low, middle, node->row));
    return read_row(tree, node->max_last_row).last > read_row(tree, row).last ? node->max_last_row
                                                                              : row;
}

void riddle_overlap_tree_finish(list_section *tree, const partition *part, riddle_entry_type type) {
    finish_subtree(&(overlap_tree){UNCHECKED, tree, part, type}, 0,
                   SECTION_COUNT(tree, overlap_node), 0);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is at most 32
static bool search_subtree(const overlap_tree *tree, size_t low, size_t high, address_range range,
                           riddle_array *rows) {
    if (low == high || tree->reader->failed)
        return true;
    size_t middle = (low + high) / 2;
    overlap_node node = READ_ITEM(tree->reader, tree->nodes, overlap_node, middle);
    if (read_row(tree, node.max_last_row).last < range.last)
        return true;
    if (!search_subtree(tree, low, middle, range, rows))
        return false;
    address_range candidate = read_row(tree, node.row);
    if (candidate.first > range.first)
        return true;
    return (candidate.last < range.last || ARRAY_PUSH(rows, uint32_t, node.row)) &&
           search_subtree(tree, middle + 1, high, range, rows);
}

bool riddle_overlap_tree_find(section_reader *reader, const list_section *tree,
                              const partition *part, riddle_entry_type type, address_range range,
                              riddle_array *rows) {
    return search_subtree(&(overlap_tree){reader, tree, part, type}, 0,
                          SECTION_COUNT(tree, overlap_node), range, rows);
}
