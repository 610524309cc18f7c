/* A small compiled list, and the means to corrupt and use it, for the tests and the fuzzer. */
#ifndef RIDDLE_TESTS_CRAFTED_H
#define RIDDLE_TESTS_CRAFTED_H

#include "riddle/list.h"

/* Returns the bytes of the sample file, which the caller frees. Without a `filter_rate`, it has
 * every type of section. */
riddle_bytes compile_sample(double filter_rate);

/* Makes all checksums of a modified file valid again. */
void repair_checksums(uint8_t *file, size_t size);

/* Loads the file, and searches and merges it in each mode. Returns the first error. */
riddle_status use_in_every_mode(riddle_bytes file);

#endif
