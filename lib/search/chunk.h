/* One chunk of a file, and what each step of the search has found out about it. */
#ifndef RIDDLE_SEARCH_CHUNK_H
#define RIDDLE_SEARCH_CHUNK_H

#include "io/byte_stream.h"
#include "record/format.h"
#include "search/output.h"
#include "text/lines.h"

/* Zeroed memory is an empty chunk. Its arrays keep their capacity from one use to the next. */
typedef struct {
    /* Set by the reader. */
    riddle_search_file *file;
    const record_reader *reader; /* nullptr for lines */
    riddle_output *output;
    const uint8_t *text; /* whole records */
    size_t size;
    uint64_t skipped_size; /* of a hole in a sparse file, just before `text` */
    bool starts_binary_file;
    bool has_added_terminator;

    /* Set by riddle_select_records. */
    riddle_status status;      /* RIDDLE_ERROR_FORMAT: see `table`; earlier records are valid */
    riddle_sink_action action; /* the sink's last answer */
    const uint8_t *lines; /* `text`, or if needed a copy with LF for each NUL that ends a record */
    size_t binary_start;  /* SIZE_MAX if there is no binary data */
    size_t line_count;    /* of `text`, if line numbers are needed */
    uint64_t selected_count;
    riddle_array records; /* of riddle_record; empty if only `selected_count` is needed */
    riddle_array matches; /* of riddle_match */
    riddle_array details; /* of riddle_match_detail: none, or one for each match */
    riddle_array lines_copy;
    riddle_array values; /* decoded text, which `details` point into */
    record_table table;

    /* Set by riddle_sequence_chunk. */
    uint64_t offset, lines_before;
    uint64_t selected_end; /* the file offset after the last selected record; 0 if unknown */
    bool is_last;          /* no later chunk of the file is needed */
    /* Context from earlier chunks, which is delivered as a batch of its own. */
    riddle_array earlier_text, earlier_records;
    uint64_t earlier_lines_before;
} search_chunk;

static inline void free_search_chunk(search_chunk *chunk) {
    riddle_array *arrays[] = {&chunk->records,        &chunk->matches, &chunk->details,
                              &chunk->lines_copy,     &chunk->values,  &chunk->earlier_text,
                              &chunk->earlier_records};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        array_free(arrays[i]);
    riddle_record_table_free(&chunk->table);
}

static inline riddle_record *get_records(const search_chunk *chunk) {
    return ARRAY_ITEMS(&chunk->records, riddle_record);
}

static inline size_t get_record_count(const search_chunk *chunk) {
    return ARRAY_COUNT(&chunk->records, riddle_record);
}

static inline size_t get_match_count(const search_chunk *chunk) {
    return ARRAY_COUNT(&chunk->matches, riddle_match);
}

/* Keeps the first failure as the chunk's status. Returns whether `status` is RIDDLE_OK. */
static inline bool check_status(search_chunk *chunk, riddle_status status) {
    if (status != RIDDLE_OK && (chunk->status == RIDDLE_OK || chunk->status == RIDDLE_ERROR_FORMAT))
        chunk->status = status;
    return status == RIDDLE_OK;
}

static inline bool check_memory(search_chunk *chunk, bool is_allocated) {
    return is_allocated || check_status(chunk, RIDDLE_ERROR_MEMORY);
}

#define PUSH_OR_FAIL(chunk, array, type, ...)                                                      \
    check_memory(chunk, ARRAY_PUSH(array, type, __VA_ARGS__))

/* For these two, PUSH_OR_FAIL would load as one vector what it has just stored in parts, which
 * stalls. */
static inline bool push_match(search_chunk *chunk, riddle_array *matches, riddle_match match) {
    riddle_match *added = array_extend(matches, sizeof match);
    if (added)
        *added = match;
    return check_memory(chunk, added);
}

static inline bool push_record(search_chunk *chunk, riddle_array *records, size_t start, size_t end,
                               size_t first_match) {
    riddle_record *added = array_extend(records, sizeof *added);
    if (added)
        *added = (riddle_record){.start = start, .end = end, .first_match = first_match};
    return check_memory(chunk, added);
}

/* Whether the chunk's records cannot be trusted. */
static inline bool has_failed(const search_chunk *chunk) {
    return chunk->status != RIDDLE_OK && chunk->status != RIDDLE_ERROR_FORMAT;
}

static inline size_t count_terminators(const searcher *search, const uint8_t *text, size_t size) {
    return DISPATCH_KERNEL(search->charset.kernel, riddle_count_byte)(text, size,
                                                                      get_terminator(search));
}

/* The offset after the first terminator at or after `offset`. It is the chunk's size if there is
 * none, as when a mapped file changes during the search. */
static inline size_t get_line_end(const searcher *search, const search_chunk *chunk,
                                  size_t offset) {
    return find_line_end(chunk->lines, offset, chunk->size, get_terminator(search));
}

/* The start of the line that contains `offset`, but at least `min_start`. */
static inline size_t get_line_start(const searcher *search, const search_chunk *chunk,
                                    size_t min_start, size_t offset) {
    const uint8_t *end =
        memrchr(chunk->lines + min_start, get_terminator(search), offset - min_start);
    return end ? (size_t)(end + 1 - chunk->lines) : min_start;
}

/* The number of the table's records that start before `offset`. */
static inline size_t count_records_before(const record_table *table, size_t offset) {
    const record_span *records = ARRAY_ITEMS(&table->records, record_span);
    size_t low = 0, high = ARRAY_COUNT(&table->records, record_span);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (records[middle].start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
