/* SIMD passes over text. None accesses a byte outside [text, text + size). */
#ifndef RIDDLE_TEXT_BULK_H
#define RIDDLE_TEXT_BULK_H

#include <stddef.h>

#include "base/byte_set.h"
#include "base/kernel.h"

enum { BULK_BLOCK_SIZE = 8192, BULK_POSITIONS_CAPACITY = BULK_BLOCK_SIZE + 64 };

typedef size_t count_byte_fn(const uint8_t *text, size_t size, uint8_t byte);
DECLARE_KERNELS(count_byte_fn, riddle_count_byte);

/* Lists the positions of the members of `set`. `size` is at most BULK_BLOCK_SIZE. Returns their
 * count. */
typedef size_t find_members_fn(const uint8_t *text, size_t size, const byte_set *set,
                               uint16_t positions[BULK_POSITIONS_CAPACITY]);
DECLARE_KERNELS(find_members_fn, riddle_find_members);

/* Adds every byte of the text to `set`. */
typedef void collect_bytes_fn(const uint8_t *text, size_t size, byte_set *set);
DECLARE_KERNELS(collect_bytes_fn, riddle_collect_bytes);

/* Copies the text with A-Z converted to a-z, and returns whether it is all ASCII. `copy` may
 * equal `text`. */
typedef bool lower_ascii_fn(uint8_t *copy, const uint8_t *text, size_t size);
DECLARE_KERNELS(lower_ascii_fn, riddle_lower_ascii);

/* Like find_members_fn, for each non-ASCII byte whose flags in `firsts` intersect the next
 * byte's flags in `seconds`. The last byte is never listed. */
typedef size_t find_pairs_fn(const uint8_t *text, size_t size, const byte_table *firsts,
                             const byte_table *seconds,
                             uint16_t positions[BULK_POSITIONS_CAPACITY]);
DECLARE_KERNELS(find_pairs_fn, riddle_find_pairs);

typedef bool is_utf8_fn(const uint8_t *text, size_t size);
DECLARE_KERNELS(is_utf8_fn, riddle_is_utf8);

#endif
