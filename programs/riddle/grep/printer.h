/* Formats records, counts and file names as GNU grep does. */
#ifndef RIDDLE_GREP_PRINTER_H
#define RIDDLE_GREP_PRINTER_H

#include "common/output.h"
#include "grep/options.h"

/* What the options and the lists decide about printing. */
typedef struct {
    const grep_options *options;
    bool prints_binary_records;
    bool withholds_invalid_utf8;
    bool escapes_all_records; /* rather than only those that are not UTF-8, on a terminal */
} print_policy;

print_policy make_print_policy(const grep_options *options, const riddle_list_set *lists);

/* The least detail that print_batch needs. */
riddle_detail get_printed_detail(const grep_options *options);

typedef enum {
    PRINTED_ALL,
    WITHHELD_INVALID_UTF8,
    STOPPED_AT_BINARY_DATA, /* in which a record is selected */
} print_result;

/* Formats the batch in `text`, which must be empty, and moves that to the batch's output. Every
 * group of context starts with the separator, even the first. */
print_result print_batch(const print_policy *policy, const riddle_batch *batch, buffer *text);

void append_group_separator(buffer *text, const grep_options *options);
void append_count(buffer *text, const grep_options *options, const riddle_search_file *file);
void append_file_name(buffer *text, const grep_options *options, const riddle_search_file *file);

/* The bytes that a match covers within riddle_batch_get_record_text. */
static inline riddle_bytes locate_match(const riddle_batch *batch, const riddle_record *record,
                                        size_t match_index) {
    if (record->flags & RIDDLE_RECORD_UTF16)
        return batch->details[match_index].text;
    return (riddle_bytes){batch->text + batch->matches[match_index].offset,
                          batch->matches[match_index].size};
}

#endif
