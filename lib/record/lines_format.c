/* Lines as records of one field. A search of lines does not need this, and finds the terminators
 * only around matches. It serves a search for sequences in a file that is neither FASTQ nor FASTA.
 */
#include "record/format.h"
#include "text/lines.h"

static riddle_status parse_lines(const record_reader *reader, riddle_bytes text,
                                 record_table *table) {
    line_splitter splitter;
    init_line_splitter(&splitter, text, LINE_ENDS_CRLF, reader->kernel);
    table->found_parts = UINT64_MAX;
    uint32_t record_index = 0;
    for (riddle_bytes line; get_next_line(&splitter, &line); record_index++) {
        size_t start = (size_t)((const uint8_t *)line.data - (const uint8_t *)text.data);
        if (!ARRAY_PUSH(&table->records, record_span,
                        {start, min_size(splitter.line_start, text.size)}) ||
            !ARRAY_PUSH(&table->fields, riddle_field,
                        {.start = start, .end = start + line.size, .record_index = record_index}))
            return RIDDLE_ERROR_MEMORY;
    }
    return RIDDLE_OK;
}

const record_format riddle_lines_format = {.parse = parse_lines};
