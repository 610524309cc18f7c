/* The interface of a record format: where records end, where their fields are, and how a field's
 * value is written. A format knows nothing of lists, sources or threads.
 *
 * To add a format, implement a record_format and add it to the table in format.c. */
#ifndef RIDDLE_RECORD_FORMAT_H
#define RIDDLE_RECORD_FORMAT_H

#include "base/array.h"
#include "base/kernel.h"
#include "riddle/error.h"
#include "riddle/record.h"
#include "text/span.h"

/* An unclosed quote would otherwise make the rest of a file one record in memory. */
enum { MAX_RECORD_SIZE = 1 << 30 };

typedef struct record_format record_format;

/* Parses one file. It does not change after it is opened, so threads share it. */
typedef struct {
    const record_format *format;
    riddle_record_layout layout; /* its text points into `header_copy` */
    riddle_kernel kernel;
    void *state;                          /* the format's own */
    bool has_read_ids, has_only_read_ids; /* among the fields that it gives */
    riddle_array header_copy;
} record_reader;

typedef struct {
    size_t start, end; /* `end` is after the terminator */
} record_span;

/* The records of one chunk. Blank lines and comments lie between records. */
typedef struct {
    riddle_array records;    /* of record_span */
    riddle_array fields;     /* of riddle_field: the requested ones, in order of record */
    riddle_array scratch;    /* for the format; it keeps its capacity from chunk to chunk */
    uint64_t found_parts;    /* bit i: a record has part i of the fields; see field_names.h */
    size_t line_count;       /* of the text, if parsing counts its LFs anyway; otherwise 0 */
    bool has_ragged_records; /* see riddle_batch */
    /* After RIDDLE_ERROR_FORMAT: where the malformed record starts, and what is wrong with it. */
    size_t error_offset;
    char error_message[128];
} record_table;

struct record_format {

    /* Whether `head`, the first lines of a file, can be of this format. */
    bool (*detect)(riddle_bytes head, const riddle_record_options *options);

    /* Optional. Sets `reader->state` and `reader->layout`, whose text may point into `head`. `head`
     * is whole lines. If it is too short to tell the layout and `is_complete` is false, sets
     * `*needs_input`.
     */
    riddle_status (*open)(record_reader *reader, const riddle_record_options *options,
                          riddle_bytes head, bool is_complete, bool *needs_input,
                          riddle_error *error);

    /* Frees `reader->state`, which may be nullptr. */
    void (*close)(record_reader *reader);

    /* Returns the size of the complete records in `text`, which starts at a record; 0 if there is
     * none. The function is nullptr if
     * every LF ends a record, so that a reader can resynchronize anywhere in a file. */
    size_t (*find_boundary)(const record_reader *reader, riddle_bytes text);

    /* Appends the records of `text` to the empty `table`. `text` is whole records.
     * On RIDDLE_ERROR_FORMAT the table has the records before the malformed one. */
    riddle_status (*parse)(const record_reader *reader, riddle_bytes text, record_table *table);

    /* Consumes the bytes of a field with RIDDLE_FIELD_ESCAPED, until they end or have given at
     * least `min_decoded_size` bytes of its value. Returns how many they gave, which is never more
     * than were consumed, and writes them to `value` unless that is nullptr. */
    size_t (*decode_field)(const record_reader *reader, span *raw, uint8_t *value,
                           size_t min_decoded_size);
};

extern const record_format riddle_lines_format, riddle_table_format, riddle_jsonl_format,
    riddle_fastq_format, riddle_fasta_format;

/* Whether `options` leave the records as lines, whatever a file holds. */
bool riddle_records_are_lines(const riddle_record_options *options);

/* Chooses the format, and opens it: see record_format.open. Close the reader even if this fails.
 * With `falls_back_to_lines`, a file that is detected as neither FASTQ nor FASTA is lines. */
riddle_status riddle_record_reader_open(record_reader *reader, const riddle_record_options *options,
                                        bool falls_back_to_lines, riddle_bytes head,
                                        bool is_complete, bool *needs_input, riddle_error *error);
void riddle_record_reader_close(record_reader *reader);

/* For record_format.parse: sets the table's error, and returns RIDDLE_ERROR_FORMAT. */
[[gnu::format(printf, 3, 4)]] riddle_status
riddle_reject_record(record_table *table, size_t record_start, const char *format, ...);

/* riddle_set_error with RIDDLE_ERROR_FORMAT and a detail. */
[[gnu::format(printf, 3, 4)]] riddle_status
riddle_set_record_error(riddle_error *error, riddle_record_error detail, const char *format, ...);

void riddle_record_table_free(record_table *table);

/* For record_format.decode_field: consumes the bytes before the next `escape`, but at most
 * `size_limit`. Copies them unless `value` is nullptr, and returns their number. */
static inline size_t consume_plain_bytes(span *raw, uint8_t escape, uint8_t *value,
                                         size_t size_limit) {
    span plain = {raw->start, raw->start + min_size(span_size(*raw), size_limit)};
    plain.end = !is_empty(plain) && *plain.start == escape ? plain.start : find_byte(plain, escape);
    if (value)
        memcpy(value, plain.start, span_size(plain));
    raw->start = plain.end;
    return span_size(plain);
}

#endif
