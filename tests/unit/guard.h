/* Copies bytes next to an inaccessible page, so that an access out of bounds faults. */
#ifndef RIDDLE_TESTS_GUARD_H
#define RIDDLE_TESTS_GUARD_H

#include "riddle/base.h"

typedef struct {
    riddle_bytes bytes;
    void *mapping;
    size_t mapping_size;
} guarded;

/* The guard page directly follows the copy if `at_end`, and otherwise directly precedes it. */
guarded copy_with_guard_page(riddle_bytes bytes, bool at_end);
void free_guarded_copy(guarded copy);

#endif
