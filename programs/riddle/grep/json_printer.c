#include "grep/json_printer.h"

#include "common/json.h"
#include "grep/printer.h"
#include "text/lines.h"
#include "text/span.h"
#include "text/utf8.h"

/* Each match repeats its line, so the output would otherwise be quadratic in a line's size. */
enum { MAX_LINE_SIZE = 4096 };

/* The part of a long `line` with `match` in the middle, or as near to it as the line's ends allow.
 */
static span cut_line(span line, span match) {
    size_t margin = saturating_sub(MAX_LINE_SIZE, span_size(match));
    span before = {line.start, match.start};
    size_t after_size = min_size((size_t)(line.end - match.end), margin / 2);
    line.start = utf8_keep_suffix(before, margin - after_size).start;
    return utf8_keep_prefix(line, MAX_LINE_SIZE);
}

static void write_line(buffer *text, const grep_options *options, const riddle_batch *batch,
                       const riddle_record *record, size_t match_index) {
    riddle_bytes line = riddle_batch_get_record_text(batch, record);
    if (!options->request.search.keeps_cr && !options->request.search.has_nul_terminators)
        line = strip_cr(line);
    if (line.size <= MAX_LINE_SIZE) {
        json_write_bytes(text, "line", line);
        return;
    }
    span whole = span_from_bytes(line),
         match = span_from_bytes(locate_match(batch, record, match_index));
    match.end = match.end < whole.end ? match.end : whole.end;
    json_write_bytes(text, "line", span_to_bytes(cut_line(whole, match)));
    json_write_bool(text, "line_truncated", true);
}

void print_json_batch(const grep_options *options, const list_set *set, const riddle_batch *batch,
                      buffer *text) {
    riddle_bytes path = {batch->file->path, strlen(batch->file->path)};
    for (size_t i = 0; i < batch->record_count; i++) {
        const riddle_record *record = &batch->records[i];
        for (size_t j = record->first_match; j < record->first_match + record->match_count; j++) {
            riddle_bytes matched_text = riddle_batch_get_match_text(batch, j);
            json_begin_object(text);
            json_write_bytes(text, "path", path);
            json_write_number(text, "line_number", batch->first_line_number + record->line_index);
            json_write_number(text, "offset", batch->offset + batch->matches[j].offset);
            write_line(text, options, batch, record, j);
            json_write_bytes(text, "text", matched_text);
            if (options->request.records.field_count)
                json_write_string(
                    text, "field",
                    options->request.records.fields[batch->details[j].field->name_index]);
            append_match_json(text, set, batch->matches[j].entry, matched_text);
            json_end_object(text);
            submit_full_output(batch, text);
        }
    }
    submit_output(batch, text);
}
