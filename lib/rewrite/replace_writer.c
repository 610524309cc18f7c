#include "rewrite/replace_writer.h"

#include "base/error.h"
#include "text/escape.h"
#include "text/utf8.h"

enum {
    MAX_QUOTED_ENTRY_SIZE = 80,
    /* A copy of a constant size has no branch on the size, which the processor cannot predict. */
    GAP_COPY_SIZE = 128,
    REPLACEMENT_COPY_SIZE = 32,
    PREFETCH_MATCH_COUNT = 8,
};

static riddle_status reject_missing_label(const riddle_set_entry *entry, riddle_error *error) {
    span text = utf8_keep_prefix(span_from_bytes(entry->entry.text), MAX_QUOTED_ENTRY_SIZE);
    riddle_status status =
        entry->is_approximate
            ? riddle_set_error(error, RIDDLE_ERROR_FILTER, "a Bloom filter has no replacements")
            : riddle_set_error(error, RIDDLE_ERROR_ARGUMENT, "the entry '%.*s' has no replacement",
                               (int)span_size(text), text.start);
    riddle_set_error_location(error, entry->list_name, 0);
    if (error)
        error->detail = RIDDLE_REWRITE_NEEDS_LABELS;
    return status;
}

static bool add_replacement(replacement_table *table, riddle_bytes text) {
    return array_append(&table->texts, text.data, text.size) &&
           ARRAY_PUSH(&table->offsets, size_t, table->texts.size);
}

riddle_status riddle_init_replacements(replacement_table *table, const riddle_list_set *lists,
                                       riddle_replacement mode, riddle_bytes text,
                                       riddle_error *error) {
    *table = (replacement_table){.mode = mode};
    riddle_list_set_info info = riddle_list_set_describe(lists);
    if (info.first_empty_entry_id != SIZE_MAX)
        return riddle_set_error(error, RIDDLE_ERROR_ARGUMENT,
                                "an entry is empty, and so has nothing to replace");
    size_t label_count = mode == RIDDLE_REPLACE_WITH_LABEL ? info.entry_count : 0;
    bool has_memory = ARRAY_PUSH(&table->offsets, size_t, 0) &&
                      (mode == RIDDLE_REPLACE_WITH_LABEL || add_replacement(table, text));
    for (size_t entry_id = 0; entry_id < label_count && has_memory; entry_id++) {
        riddle_set_entry entry;
        riddle_status status = riddle_list_set_get_entry(lists, entry_id, &entry, error);
        if (status != RIDDLE_OK)
            return status;
        if (!entry.entry.label.size && !entry.entry.is_repeat)
            return reject_missing_label(&entry, error);
        has_memory = add_replacement(table, entry.entry.label);
    }
    return has_memory && array_extend(&table->texts, REPLACEMENT_COPY_SIZE)
               ? RIDDLE_OK
               : riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
}

static riddle_bytes get_replacement(const replacement_table *table, uint32_t entry_id) {
    const size_t *offset = ARRAY_ITEMS(&table->offsets, size_t) +
                           (table->mode == RIDDLE_REPLACE_WITH_LABEL ? entry_id : 0);
    return (riddle_bytes){array_data(&table->texts) + offset[0], offset[1] - offset[0]};
}

typedef struct {
    record_writer *writer, *scratch;
    const replacement_table *table;
    const riddle_batch *batch;
} batch_replacement;

static void write_replacement(record_writer *writer, const batch_replacement *job,
                              size_t match_index, bool escapes) {
    if (job->table->mode == RIDDLE_REPLACE_WITH_MASK) {
        for (span text = span_from_bytes(riddle_batch_get_match_text(job->batch, match_index));
             !is_empty(text);) {
            text.start += max_size(utf8_decode_first(text.start, span_size(text)).size, 1);
            write_string(writer, "*");
        }
        return;
    }
    riddle_bytes text = get_replacement(job->table, job->batch->matches[match_index].entry);
    if (escapes)
        riddle_write_escaped(writer, text);
    else
        write_raw(writer, text.data, text.size);
}

/* Copies the batch's text from `offset` to the end of matches [first, end), which it replaces.
 * Returns the offset where it stopped. */
static size_t replace_in_raw_text(const batch_replacement *job, size_t offset, size_t first,
                                  size_t end, bool escapes) {
    for (const riddle_match *match = job->batch->matches + first; first < end; first++, match++) {
        write_raw(job->writer, job->batch->text + offset, match->offset - offset);
        write_replacement(job->writer, job, first, escapes);
        offset = match->offset + match->size;
        flush_writer_if_full(job->writer, job->batch);
    }
    return offset;
}

/* Converts the scratch text from UTF-8. Each invalid byte becomes U+FFFD. */
static void write_scratch_as_utf16(const batch_replacement *job) {
    for (span text = span_from_bytes(array_to_bytes(&job->scratch->text)); !is_empty(text);) {
        utf8_char character = utf8_decode_first(text.start, span_size(text));
        uint32_t code = character.size ? character.code : 0xfffd;
        text.start += max_size(character.size, 1);
        if (code > 0xffff) {
            uint32_t high = 0xd800 + ((code - 0x10000) >> 10);
            write_raw(job->writer, (uint8_t[]){(uint8_t)high, (uint8_t)(high >> 8)}, 2);
            code = 0xdc00 + (code & 0x3ff);
        }
        write_raw(job->writer, (uint8_t[]){(uint8_t)code, (uint8_t)(code >> 8)}, 2);
    }
    if (job->scratch->status != RIDDLE_OK)
        job->writer->status = job->scratch->status;
}

/* For lines with matches in UTF-16LE strings, whose decoded text is not at the match's offset. */
static size_t replace_in_mixed_encodings(const batch_replacement *job) {
    const riddle_batch *batch = job->batch;
    size_t offset = 0;
    for (size_t i = 0; i < batch->match_count; i++) {
        riddle_match match = batch->matches[i];
        if (match.offset >= offset) {
            write_raw(job->writer, batch->text + offset, match.offset - offset);
            bool is_utf16 = batch->details[i].text.data != batch->text + match.offset;
            job->scratch->text.size = 0;
            write_replacement(is_utf16 ? job->scratch : job->writer, job, i, false);
            write_scratch_as_utf16(job);
        }
        offset = max_size(offset, match.offset + match.size);
        flush_writer_if_full(job->writer, batch);
    }
    return offset;
}

/* Copies `size` bytes, and may read and write up to `fixed_size`. Returns the end of the copy. */
ALWAYS_INLINE uint8_t *copy_with_overrun(uint8_t *output, const void *input, size_t size,
                                         size_t fixed_size) {
    if (size <= fixed_size)
        memcpy(output, input, fixed_size);
    else
        memcpy(output, input, size);
    return output + size;
}

/* As replace_in_raw_text for all matches, without escapes, and faster. */
static size_t replace_in_lines(const batch_replacement *job) {
    const riddle_batch *batch = job->batch;
    size_t offset = 0, index = 0;
    for (; job->table->mode != RIDDLE_REPLACE_WITH_MASK &&
           index + PREFETCH_MATCH_COUNT < batch->match_count &&
           offset + GAP_COPY_SIZE <= batch->text_size;
         index++) {
        const riddle_match *match = &batch->matches[index];
        __builtin_prefetch(get_replacement(job->table, match[PREFETCH_MATCH_COUNT].entry).data);
        riddle_bytes text = get_replacement(job->table, match->entry);
        size_t gap_size = match->offset - offset;
        uint8_t *output = array_reserve(&job->writer->text, gap_size + text.size + GAP_COPY_SIZE);
        if (!output)
            break;
        output = copy_with_overrun(output, batch->text + offset, gap_size, GAP_COPY_SIZE);
        copy_with_overrun(output, text.data, text.size, REPLACEMENT_COPY_SIZE);
        job->writer->text.size += gap_size + text.size;
        offset = match->offset + match->size;
        flush_writer_if_full(job->writer, batch);
    }
    return replace_in_raw_text(job, offset, index, batch->match_count, false);
}

/* Returns the new, decoded value of the field that has matches [first, end). */
static span replace_in_value(const batch_replacement *job, size_t first, size_t end) {
    span rest = span_from_bytes(job->batch->details[first].value);
    job->scratch->text.size = 0;
    for (size_t i = first; i < end; i++) {
        span text = span_from_bytes(job->batch->details[i].text);
        write_span(job->scratch, (span){rest.start, text.start});
        write_replacement(job->scratch, job, i, false);
        rest.start = text.end;
    }
    write_span(job->scratch, rest);
    if (job->scratch->status != RIDDLE_OK)
        job->writer->status = job->scratch->status;
    return span_from_bytes(array_to_bytes(&job->scratch->text));
}

static bool is_json_integer(span text) {
    consume_prefix(&text, "-");
    return !is_empty(text) && is_empty(skip_any(text, "0123456789")) &&
           (*text.start != '0' || span_size(text) == 1);
}

static void write_quoted_cell(record_writer *writer, span value) {
    write_string(writer, "\"");
    riddle_write_escaped(writer, span_to_bytes(value));
    write_string(writer, "\"");
}

/* Adds no apostrophe, for a cell such as "- call Ann" that started like a formula before. */
static void write_unguarded_cell(record_writer *writer, span value) {
    if (find_any(value, "\"\r\n,;\t") < span_size(value) ||
        find_byte(value, (uint8_t)writer->layout->delimiter) < value.end)
        write_quoted_cell(writer, value);
    else
        write_span(writer, value);
}

/* Writes the start of the field that has matches [first, end), and returns where to copy on from.
 */
static size_t replace_in_field(const batch_replacement *job, size_t first, size_t end) {
    const riddle_match_detail *detail = &job->batch->details[first];
    bool is_json = job->writer->layout->format == RIDDLE_FORMAT_JSONL;
    if (detail->field->flags & RIDDLE_FIELD_QUOTED) {
        if (!is_json && riddle_is_spreadsheet_formula(replace_in_value(job, first, end)) &&
            !riddle_is_spreadsheet_formula(span_from_bytes(detail->value)))
            write_string(job->writer, "'");
        return replace_in_raw_text(job, detail->field->start, first, end, true);
    }
    /* The new value may need quotes: a delimiter in a cell, or text instead of a JSON number. */
    span value = replace_in_value(job, first, end);
    bool is_table = !is_json && !job->writer->layout->is_zeek;
    if (is_json && is_json_integer(value))
        write_span(job->writer, value);
    else if (is_table && is_empty(skip_any(value, " ")) && job->writer->layout->column_count == 1)
        write_quoted_cell(job->writer, value); /* a blank line would be no record */
    else if (is_table && riddle_is_spreadsheet_formula(span_from_bytes(detail->value)))
        write_unguarded_cell(job->writer, value);
    else
        riddle_write_field(job->writer, span_to_bytes(value));
    return detail->field->end;
}

static size_t replace_in_fields(const batch_replacement *job) {
    const riddle_batch *batch = job->batch;
    size_t offset = 0;
    for (size_t first = 0, end; first < batch->match_count; first = end) {
        const riddle_field *field = batch->details[first].field;
        for (end = first + 1; end < batch->match_count && batch->details[end].field == field;)
            end++;
        if (field->start < offset) /* two names select the same field */
            continue;
        write_raw(job->writer, batch->text + offset, field->start - offset);
        offset = replace_in_field(job, first, end);
        flush_writer_if_full(job->writer, batch);
    }
    return offset;
}

void riddle_write_replaced_batch(record_writer *writer, record_writer *scratch,
                                 const replacement_table *table, const riddle_batch *batch) {
    batch_replacement job = {writer, scratch, table, batch};
    size_t offset = writer->layout->format != RIDDLE_FORMAT_LINES ? replace_in_fields(&job)
                    : batch->details                              ? replace_in_mixed_encodings(&job)
                                                                  : replace_in_lines(&job);
    write_raw(writer, batch->text + offset,
              saturating_sub(batch->text_size - batch->has_added_terminator, offset));
}
