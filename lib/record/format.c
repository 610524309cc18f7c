#include "record/format.h"

#include "base/error.h"

/* Detection tries the formats in this order, so the strictest come first. */
static const struct {
    riddle_record_format id;
    const record_format *format;
} formats[] = {
    {RIDDLE_FORMAT_LINES, &riddle_lines_format}, {RIDDLE_FORMAT_JSONL, &riddle_jsonl_format},
    {RIDDLE_FORMAT_FASTQ, &riddle_fastq_format}, {RIDDLE_FORMAT_FASTA, &riddle_fasta_format},
    {RIDDLE_FORMAT_CSV, &riddle_table_format},   {RIDDLE_FORMAT_TSV, &riddle_table_format},
};

bool riddle_records_are_lines(const riddle_record_options *options) {
    if (options->field_count || options->is_paired)
        return false;
    return options->format == RIDDLE_FORMAT_LINES ||
           (options->format == RIDDLE_FORMAT_AUTO && !options->delimiter && !options->no_header);
}

static void choose_format(record_reader *reader, const riddle_record_options *options,
                          riddle_bytes head) {
    for (size_t i = 0; i < COUNT_OF(formats) && !reader->format; i++) {
        const record_format *format = formats[i].format;
        if (options->format == RIDDLE_FORMAT_AUTO ? format->detect && format->detect(head, options)
                                                  : options->format == formats[i].id) {
            reader->format = format;
            reader->layout.format = formats[i].id;
        }
    }
}

/* Makes the layout independent of the text that the format opened. */
static riddle_status copy_header(record_reader *reader, riddle_error *error) {
    riddle_record_layout *layout = &reader->layout;
    if (!array_append(&reader->header_copy, layout->header.data, layout->header.size))
        return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    const uint8_t *copy = array_data(&reader->header_copy);
    if (layout->column_names.size)
        layout->column_names.data = copy + ((const uint8_t *)layout->column_names.data -
                                            (const uint8_t *)layout->header.data);
    layout->header.data = copy;
    return RIDDLE_OK;
}

riddle_status riddle_record_reader_open(record_reader *reader, const riddle_record_options *options,
                                        bool falls_back_to_lines, riddle_bytes head,
                                        bool is_complete, bool *needs_input, riddle_error *error) {
    *reader = (record_reader){.kernel = riddle_kernel_select()};
    *needs_input = false;
    choose_format(reader, options, head);
    if (falls_back_to_lines && reader->layout.format < RIDDLE_FORMAT_FASTQ) {
        reader->format = &riddle_lines_format;
        reader->layout.format = RIDDLE_FORMAT_LINES;
    }
    if (!reader->format)
        return riddle_set_record_error(error, RIDDLE_RECORD_UNKNOWN_FORMAT,
                                       "the record format cannot be detected from the first lines");
    if (!reader->format->open)
        return RIDDLE_OK;
    riddle_status status =
        reader->format->open(reader, options, head, is_complete, needs_input, error);
    return status != RIDDLE_OK || *needs_input ? status : copy_header(reader, error);
}

void riddle_record_reader_close(record_reader *reader) {
    if (reader->format && reader->format->close)
        reader->format->close(reader);
    array_free(&reader->header_copy);
    *reader = (record_reader){};
}
