/* Builds records that stay valid in their format. After a failure, `status` keeps it and further
 * writes have no effect, so a caller checks only once. */
#ifndef RIDDLE_REWRITE_RECORD_WRITER_H
#define RIDDLE_REWRITE_RECORD_WRITER_H

#include "base/array.h"
#include "riddle/search.h"
#include "text/span.h"

typedef struct {
    riddle_array text;
    const riddle_record_layout *layout;
    riddle_status status;
} record_writer;

static inline void write_raw(record_writer *writer, const void *data, size_t size) {
    if (!array_append(&writer->text, data, size))
        writer->status = RIDDLE_ERROR_MEMORY;
}

static inline void write_span(record_writer *writer, span text) {
    write_raw(writer, text.start, span_size(text));
}

static inline void write_string(record_writer *writer, const char *text) {
    write_raw(writer, text, strlen(text));
}

/* Writes `text` with the escapes that it needs within a quoted field, or within any Zeek field. */
void riddle_write_escaped(record_writer *writer, riddle_bytes text);

/* Writes a whole field with `value`. An empty value is null in JSON, and unset in a Zeek log. */
void riddle_write_field(record_writer *writer, riddle_bytes value);

/* Moves the text to `batch->output`. */
void riddle_flush_writer(record_writer *writer, const riddle_batch *batch);

static inline void flush_writer_if_full(record_writer *writer, const riddle_batch *batch) {
    if (writer->text.size >= 64 << 10)
        riddle_flush_writer(writer, batch);
}

#endif
