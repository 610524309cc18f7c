/* Case folding: all characters with the same upper case map to one canonical form.
 *
 * The canonical form is the shortest encoding, so folded text is never longer than the original,
 * and at least half as long (the two bytes of a long s become "s"). Invalid bytes are unchanged. */
#ifndef RIDDLE_TEXT_FOLD_H
#define RIDDLE_TEXT_FOLD_H

#include "base/byte_set.h"
#include "text/charset.h"

enum { FOLD_MAX_SHRINK = 2 };

typedef struct {
    riddle_charset charset;    /* borrowed */
    byte_table leads, seconds; /* the first two bytes of the characters that may need folding */
    uint16_t below_0x800[0x800];
} riddle_case_folder;

/* A point where folding shortened the text: from `offset` in the folded text on, offsets are
 * `removed_size` below those of the original. */
typedef struct {
    uint32_t offset, removed_size;
} fold_shift;

typedef struct {
    fold_shift *items; /* with capacity for one shift for each two bytes of text */
    size_t count;
} fold_shifts;

/* With `to_ascii_only`, characters whose folded form is beyond ASCII may be left as they are. */
void riddle_case_folder_init(riddle_case_folder *case_folder, const riddle_charset *charset,
                             bool to_ascii_only);

/* Writes the folded text to `folded`, which may be `text`, and returns its size.
 * `shifts` may be nullptr. */
size_t riddle_fold(const riddle_case_folder *case_folder, uint8_t *folded, const uint8_t *text,
                   size_t size, fold_shifts *shifts);

/* Converts an offset in the folded text to one in the original. */
size_t riddle_get_unfolded_offset(const fold_shifts *shifts, size_t offset);

/* Returns the last offset in the folded text whose original is at or before `original`. */
size_t riddle_get_folded_offset(const fold_shifts *shifts, size_t original);

#endif
