#include "rewrite/record_writer.h"

#include "text/escape.h"

static uint8_t *reserve_escaped(record_writer *writer, size_t size) {
    uint8_t *end = array_reserve(&writer->text, get_escaped_capacity(size));
    if (!end)
        writer->status = RIDDLE_ERROR_MEMORY;
    return end;
}

void riddle_write_escaped(record_writer *writer, riddle_bytes text) {
    uint8_t *end = reserve_escaped(writer, text.size);
    if (!end)
        return;
    auto escape = writer->layout->format == RIDDLE_FORMAT_JSONL ? riddle_escape_json_lossy
                  : writer->layout->is_zeek                     ? riddle_escape_zeek
                                                                : riddle_double_quotes;
    writer->text.size += (size_t)(escape(end, span_from_bytes(text)) - end);
}

void riddle_write_field(record_writer *writer, riddle_bytes value) {
    bool is_json = writer->layout->format == RIDDLE_FORMAT_JSONL;
    if (!is_json && !writer->layout->is_zeek) {
        uint8_t *end = reserve_escaped(writer, value.size);
        if (end)
            writer->text.size += (size_t)(riddle_write_csv_cell(end, span_from_bytes(value),
                                                                writer->layout->delimiter) -
                                          end);
    } else if (value.size == 0) {
        write_string(writer, is_json ? "null" : "-");
    } else {
        write_string(writer, is_json                                                 ? "\""
                             : riddle_is_spreadsheet_formula(span_from_bytes(value)) ? "'"
                                                                                     : "");
        riddle_write_escaped(writer, value);
        write_string(writer, is_json ? "\"" : "");
    }
}

void riddle_flush_writer(record_writer *writer, const riddle_batch *batch) {
    if (writer->text.size && writer->status == RIDDLE_OK)
        riddle_output_append(batch->output, array_data(&writer->text), writer->text.size);
    writer->text.size = 0;
}
