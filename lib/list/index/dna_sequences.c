/* The pattern class of whole DNA sequences: a matcher that ignores case, over both strands of each
 * entry. Entries that are equal or complementary form one group, and all of them match together. */
#include <stdlib.h>

#include "list/index/pattern_index.h"
#include "riddle/map.h"

typedef struct {
    riddle_entries *strands;
    riddle_matcher *matcher; /* nullptr if no entry is valid */
    /* Linked lists of uint32_t: each strand's first row, and each row's next row, or 0. */
    riddle_array first_rows, next_rows;
} sequence_index;

/* Writes the forward and then the reverse strand in upper case, with `t_letter` for T and U.
 * Returns false if `sequence` has a byte that is no base. */
static bool write_strands(riddle_bytes sequence, char t_letter, char *strands) {
    const char bases[] = {'A', 'C', 'G', t_letter};
    for (size_t i = 0; i < sequence.size; i++) {
        uint8_t letter = to_lower(((const uint8_t *)sequence.data)[i]);
        if (!is_one_of(letter, "acgtu"))
            return false;
        size_t code = (size_t)(letter > 'a') + (letter > 'c') + (letter > 'g');
        strands[i] = bases[code];
        strands[2 * sequence.size - 1 - i] = bases[3 - code];
    }
    return true;
}

/* Adds the two strands, of `size` bytes each, for the group that starts at `first_row`. */
static riddle_status add_strands(sequence_index *index, const char *strands, size_t size,
                                 uint32_t first_row) {
    riddle_status status = RIDDLE_OK;
    for (size_t i = 0; i < 2 && status == RIDDLE_OK; i++)
        status = ARRAY_PUSH(&index->first_rows, uint32_t, first_row)
                     ? riddle_entries_add(index->strands, (riddle_bytes){strands + i * size, size})
                     : RIDDLE_ERROR_MEMORY;
    return status;
}

/* `groups` maps the lesser strand of each group to 1 + its first row. Fails with RIDDLE_ERROR_KIND
 * for a sequence that cannot match. */
static riddle_status add_sequence(sequence_index *index, riddle_map *groups, riddle_bytes sequence,
                                  uint32_t row, char *strands) {
    size_t size = sequence.size;
    if (size == 0 || !write_strands(sequence, 'T', strands))
        return RIDDLE_ERROR_KIND;
    riddle_bytes lesser = {strands + (memcmp(strands, strands + size, size) > 0 ? size : 0), size};
    uint64_t *group = riddle_map_find_or_insert_bytes(groups, lesser, nullptr);
    if (!group)
        return RIDDLE_ERROR_MEMORY;
    riddle_status status = RIDDLE_OK;
    if (*group) {
        uint32_t *next_rows = ARRAY_ITEMS(&index->next_rows, uint32_t);
        next_rows[row] = next_rows[*group - 1];
        next_rows[*group - 1] = row;
    } else {
        *group = 1 + (uint64_t)row;
        status = add_strands(index, strands, size, row);
    }
    /* An entry that is written as RNA also matches data that is. */
    if (status == RIDDLE_OK && find_any(span_from_bytes(sequence), "Uu") < size &&
        write_strands(sequence, 'U', strands))
        status = add_strands(index, strands, size, (uint32_t)*group - 1);
    return status;
}

static riddle_status build_sequences(list_index *index, const partition *part, unsigned threads) {
    sequence_index *sequences = index->patterns = calloc(1, sizeof *sequences);
    if (!sequences || !(sequences->strands = riddle_entries_new()) ||
        !array_extend(&sequences->next_rows, get_row_count(part) * sizeof(uint32_t)))
        return RIDDLE_ERROR_MEMORY;
    riddle_map *groups;
    riddle_array buffer = {};
    riddle_status status = riddle_map_new(&groups, RIDDLE_KEYS_BYTES, nullptr);
    for (uint32_t row = 0; row < get_row_count(part) && status == RIDDLE_OK; row++) {
        riddle_bytes sequence = read_key_bytes(UNCHECKED, part, RIDDLE_DNA, row);
        char *strands = (char *)array_reserve(&buffer, 2 * sequence.size);
        status =
            strands ? add_sequence(sequences, groups, sequence, row, strands) : RIDDLE_ERROR_MEMORY;
        if (status == RIDDLE_ERROR_KIND) {
            index->short_pattern_count++;
            status = RIDDLE_OK;
        }
    }
    riddle_map_free(groups);
    array_free(&buffer);
    if (status != RIDDLE_OK || riddle_entries_count(sequences->strands) == 0 ||
        (status = riddle_entries_fold_case(sequences->strands, false)) != RIDDLE_OK)
        return status;
    return riddle_matcher_new(&sequences->matcher, sequences->strands,
                              &(riddle_matcher_options){.ignore_case = true, .threads = threads});
}

typedef struct {
    const sequence_index *index;
    riddle_array *matches;
} sequence_scan;

static bool append_group(void *context, riddle_match match) {
    const sequence_scan *scan = context;
    match.entry = ARRAY_ITEMS(&scan->index->first_rows, uint32_t)[match.entry];
    do {
        if (!array_append(scan->matches, &match, sizeof match))
            return false;
    } while ((match.entry = ARRAY_ITEMS(&scan->index->next_rows, uint32_t)[match.entry]));
    return true;
}

static riddle_status scan_sequences(const void *patterns, const riddle_scan_options *options,
                                    riddle_bytes text, pattern_scratch *scratch) {
    sequence_scan scan = {patterns, scratch->matches = &scratch->windows.matches};
    const riddle_matcher *matcher = scan.index->matcher;
    scan.matches->size = 0;
    if (!matcher)
        return RIDDLE_OK;
    if (!scratch->matcher_scratch && !(scratch->matcher_scratch = riddle_scratch_new(matcher)))
        return RIDDLE_ERROR_MEMORY;
    return riddle_matcher_scan(matcher, scratch->matcher_scratch, options, text, append_group,
                               &scan)
               ? RIDDLE_OK
               : RIDDLE_ERROR_MEMORY;
}

static void free_sequences(void *patterns) {
    sequence_index *index = patterns;
    riddle_matcher_free(index->matcher);
    riddle_entries_free(index->strands);
    array_free(&index->first_rows);
    array_free(&index->next_rows);
    free(index);
}

const pattern_class riddle_sequence_class = {RIDDLE_DNA, RIDDLE_WHOLE_LINE, build_sequences,
                                             scan_sequences, free_sequences};
