/* Searches the UTF-16LE strings within data that has NULs, such as event logs and executables.
 *
 * A string starts and ends with a printable ASCII character, and has three of those in a row. It
 * may contain other characters up to U+07FF. Those are not accepted at its ends, and later ones not
 * at all, since any two bytes of the surrounding data would pass for one and extend a word. */
#ifndef RIDDLE_SEARCH_UTF16_STRINGS_H
#define RIDDLE_SEARCH_UTF16_STRINGS_H

#include "search/chunk.h"

/* Adds the matches in the chunk's strings to `worker->extra_matches`. */
void riddle_find_utf16_matches(const searcher *search, search_worker *worker, search_chunk *chunk);

/* Appends `data` with each string converted to a line of UTF-8. Returns false without memory. */
bool riddle_convert_utf16_strings(riddle_array *output, riddle_bytes data, riddle_kernel kernel);

/* The first offset at or after `offset` of three printable ASCII characters in UTF-16LE; or `size`.
 */
typedef size_t find_utf16_fn(const uint8_t *text, size_t size, size_t offset);
DECLARE_KERNELS(find_utf16_fn, riddle_find_utf16);

/* Copies `text` with LF for each NUL. */
typedef void replace_nuls_fn(uint8_t *restrict copy, const uint8_t *restrict text, size_t size);
DECLARE_KERNELS(replace_nuls_fn, riddle_replace_nuls);

static inline bool is_printable_ascii(uint32_t code) {
    return (code >= ' ' && code <= '~') || code == '\t';
}

#endif
