#include "grep/printer.h"

#include "text/lines.h"
#include "text/utf8.h"

/* From this many records on, one vector pass over a batch is faster than a scalar one over each. */
enum { MIN_RECORDS_FOR_BULK_VALIDATION = 256 };

typedef struct {
    const print_policy *policy;
    const grep_options *options;
    const riddle_batch *batch;
    buffer *text;
    riddle_bytes name;
    bool shows_name, has_prefix;
    size_t number_width;
    uint8_t terminator;
    bool validates_utf8;
    bool has_withheld;
} printer;

/* A record, or a UTF-16 string's UTF-8 form, without its terminator. */
typedef struct {
    const riddle_record *record;
    const uint8_t *bytes;
    size_t size;
    bool is_escaped;
} printed_line;

static bool escapes_on_terminal(const grep_options *options) {
    return options->is_terminal && !options->request.lists.verbatim;
}

print_policy make_print_policy(const grep_options *options, const riddle_list_set *lists) {
    bool is_typed = riddle_list_set_describe(lists).kind != RIDDLE_KIND_TEXT;
    return (print_policy){
        .options = options,
        .prints_binary_records = (is_typed && !is_inverted(options)) || options->follows,
        .withholds_invalid_utf8 = options->request.lists.verbatim && options->request.lists.utf8 &&
                                  !is_typed &&
                                  options->request.search.binary_mode != RIDDLE_BINARY_AS_TEXT,
        .escapes_all_records = is_typed && options->is_terminal};
}

riddle_detail get_printed_detail(const grep_options *options) {
    if (options->only_matching || options->colors.enabled)
        return RIDDLE_DETAIL_LONGEST_MATCHES;
    bool may_have_prefix = options->line_numbers || options->byte_offsets || options->is_terminal ||
                           options->names == NAMES_ALWAYS;
    return may_have_prefix ? RIDDLE_DETAIL_RECORDS : RIDDLE_DETAIL_RANGES;
}

static printer make_printer(const grep_options *options, const riddle_search_file *file,
                            buffer *text) {
    bool is_one_of_many = file->is_in_directory || file->is_member ||
                          (options->request.path_count > 1 && !options->request.records.is_paired);
    /* Records of several files under one header form one table, which a prefix would break. */
    bool is_table = file->layout.format != RIDDLE_FORMAT_LINES && prints_whole_records(options);
    printer out = {.options = options,
                   .text = text,
                   .name = {file->path, strlen(file->path)},
                   .shows_name = options->names == NAMES_ALWAYS ||
                                 (options->names == NAMES_IF_MANY && is_one_of_many && !is_table),
                   .terminator = options->request.search.has_nul_terminators ? '\0' : '\n'};
    out.has_prefix = out.shows_name || options->line_numbers || options->byte_offsets;
    if (!options->initial_tab)
        return out;
    uint64_t max_number = min_size(file->stored_size, INT64_MAX) + options->line_numbers;
    do
        out.number_width++;
    while (max_number /= 10);
    return out;
}

static inline void append_text(const printer *out, const void *bytes, size_t size, bool escapes) {
    if (escapes)
        buffer_append_printable(out->text, (riddle_bytes){bytes, size});
    else
        buffer_append(out->text, bytes, size);
}

static inline void append_colored(const printer *out, sgr_color color, const void *bytes,
                                  size_t size, bool escapes) {
    start_color(out->text, &out->options->colors, color);
    append_text(out, bytes, size, escapes);
    end_color(out->text, &out->options->colors, color);
}

static void append_separator(const printer *out, char separator) {
    append_colored(out, out->options->colors.separator, &separator, 1, false);
}

/* With -Z, a NUL replaces `separator`. */
static void append_name(const printer *out, char separator) {
    const grep_options *options = out->options;
    append_colored(out, options->colors.name, out->name.data, out->name.size,
                   escapes_on_terminal(options));
    if (options->nul_after_name)
        buffer_append_byte(out->text, '\0');
    else if (separator == '\n')
        buffer_append_byte(out->text, '\n');
    else
        append_separator(out, separator);
}

static void append_number(const printer *out, sgr_color color, uint64_t number, char separator) {
    start_color(out->text, &out->options->colors, color);
    buffer_append_number(out->text, number, out->number_width);
    end_color(out->text, &out->options->colors, color);
    append_separator(out, separator);
}

/* Starts the output of `content`, which is at `offset` in the batch; or withholds it, and returns
 * false. */
static bool append_prefix(printer *out, const riddle_record *record, size_t offset,
                          riddle_bytes content) {
    if (out->validates_utf8 && !utf8_is_valid(content.data, content.size)) {
        out->has_withheld = true;
        return false;
    }
    if (!out->has_prefix)
        return true;
    const grep_options *options = out->options;
    char separator = record->flags & RIDDLE_RECORD_CONTEXT ? '-' : ':';
    if (out->shows_name)
        append_name(out, separator);
    if (options->line_numbers)
        append_number(out, options->colors.line_number,
                      out->batch->first_line_number + record->line_index, separator);
    if (options->byte_offsets)
        append_number(out, options->colors.byte_offset, out->batch->offset + offset, separator);
    if (options->initial_tab && content.size)
        buffer_append_byte(out->text, '\t');
    return true;
}

static sgr_color get_match_color(const grep_colors *colors, const riddle_record *record) {
    return record->flags & RIDDLE_RECORD_CONTEXT ? colors->context_match : colors->selected_match;
}

static void print_only_matches(printer *out, const printed_line *line) {
    const riddle_record *record = line->record;
    for (size_t i = record->first_match; i < record->first_match + record->match_count; i++) {
        riddle_bytes text = riddle_batch_get_match_text(out->batch, i);
        if (text.size == 0)
            continue;
        if (!append_prefix(out, record, out->batch->matches[i].offset, text))
            return;
        append_colored(out, get_match_color(&out->options->colors, record), text.data, text.size,
                       line->is_escaped);
        buffer_append_byte(out->text, out->terminator);
        submit_full_output(out->batch, out->text);
    }
}

static void append_decorated_line(const printer *out, const printed_line *line) {
    const grep_colors *colors = &out->options->colors;
    const riddle_record *record = line->record;
    bool is_context = record->flags & RIDDLE_RECORD_CONTEXT;
    sgr_color line_color = is_context == (is_inverted(out->options) && colors->swap_when_inverted)
                               ? colors->selected_line
                               : colors->context_line;
    sgr_color match_color = get_match_color(colors, record);
    size_t printed_size = 0;
    for (size_t i = 0; i < record->match_count && match_color.size; i++) {
        riddle_bytes match = locate_match(out->batch, record, record->first_match + i);
        size_t start = (size_t)((const uint8_t *)match.data - line->bytes);
        /* Matches in two overlapping fields, or in 8-bit and UTF-16 text, may overlap. */
        if (match.size == 0 || start < printed_size || start + match.size > line->size)
            continue;
        start_color(out->text, colors, line_color);
        append_text(out, line->bytes + printed_size, start - printed_size, line->is_escaped);
        append_colored(out, match_color, match.data, match.size, line->is_escaped);
        printed_size = start + match.size;
    }
    size_t size_before_cr = strip_cr((riddle_bytes){line->bytes, line->size}).size;
    size_t tail_size = saturating_sub(size_before_cr, printed_size);
    if (tail_size)
        append_colored(out, line_color, line->bytes + printed_size, tail_size, line->is_escaped);
    printed_size += tail_size;
    buffer_append(out->text, line->bytes + printed_size, line->size - printed_size);
}

static bool needs_escaping(const printer *out, riddle_bytes text) {
    return out->policy->escapes_all_records ||
           (escapes_on_terminal(out->options) &&
            out->options->request.search.binary_mode != RIDDLE_BINARY_AS_TEXT &&
            !utf8_is_valid(text.data, text.size));
}

static void print_record(printer *out, const riddle_record *record) {
    const grep_options *options = out->options;
    riddle_bytes text = riddle_batch_get_record_text(out->batch, record);
    printed_line line = {record, text.data, text.size,
                         options->is_terminal && needs_escaping(out, text)};
    if (options->only_matching) {
        print_only_matches(out, &line);
        return;
    }
    if (!append_prefix(out, record, record->start, text))
        return;
    if (options->colors.enabled || line.is_escaped)
        append_decorated_line(out, &line);
    else
        buffer_append(out->text, text.data, text.size);
    /* A record of a table keeps its terminator, which may be a CR. */
    buffer_append_byte(out->text, out->batch->fields ? (uint8_t)out->batch->text[record->end - 1]
                                                     : out->terminator);
}

/* Whether the batch has a record of several lines that must be printed one by one. */
static bool must_split_ranges(const printer *out) {
    return get_printed_detail(out->options) == RIDDLE_DETAIL_RANGES &&
           (out->has_prefix || out->validates_utf8);
}

static void print_range(printer *out, riddle_record range) {
    const uint8_t *text = (const uint8_t *)out->batch->text;
    for (size_t end = range.end; range.start < end; range.start = range.end) {
        range.end = find_line_end(text, range.start, end, out->terminator);
        print_record(out, &range);
    }
}

/* A large range goes to the searcher without a copy in `text`. */
static void append_range(const riddle_batch *batch, buffer *text, const riddle_record *range) {
    enum { MIN_UNCOPIED_SIZE = 4 << 10 };
    size_t size = range->end - range->start;
    if (size < MIN_UNCOPIED_SIZE) {
        buffer_append(text, batch->text + range->start, size);
        return;
    }
    submit_output(batch, text);
    riddle_output_append(batch->output, batch->text + range->start, size);
}

static bool needs_validation(const print_policy *policy, const riddle_batch *batch) {
    if (!policy->withholds_invalid_utf8)
        return false;
    if (batch->record_count < MIN_RECORDS_FOR_BULK_VALIDATION && !is_inverted(policy->options))
        return true;
    return !DISPATCH_KERNEL(riddle_kernel_select(), riddle_is_utf8)((const uint8_t *)batch->text,
                                                                    batch->text_size);
}

/* Whether the output is the bytes of the records, with nothing added, changed or withheld. */
static bool prints_verbatim(const printer *out) {
    return !out->has_prefix && !out->validates_utf8 && !out->options->only_matching &&
           !out->options->colors.enabled && !out->options->is_terminal;
}

print_result print_batch(const print_policy *policy, const riddle_batch *batch, buffer *text) {
    printer out = make_printer(policy->options, batch->file, text);
    out.policy = policy;
    out.batch = batch;
    out.validates_utf8 = needs_validation(policy, batch);
    bool splits_ranges = must_split_ranges(&out), is_verbatim = prints_verbatim(&out);
    bool has_binary_match = false;
    for (size_t i = 0; i < batch->record_count && !has_binary_match; i++) {
        const riddle_record *record = &batch->records[i];
        if (record->flags & RIDDLE_RECORD_BINARY && !policy->prints_binary_records) {
            has_binary_match = !(record->flags & RIDDLE_RECORD_CONTEXT);
            continue;
        }
        if (record->flags & RIDDLE_RECORD_STARTS_GROUP)
            append_group_separator(text, policy->options);
        if (is_verbatim && !(record->flags & (RIDDLE_RECORD_BINARY | RIDDLE_RECORD_UTF16)))
            append_range(batch, text, record);
        else if (splits_ranges && !(record->flags & RIDDLE_RECORD_UTF16))
            print_range(&out, *record);
        else
            print_record(&out, record);
        submit_full_output(batch, text);
    }
    submit_output(batch, text);
    return has_binary_match   ? STOPPED_AT_BINARY_DATA
           : out.has_withheld ? WITHHELD_INVALID_UTF8
                              : PRINTED_ALL;
}

void append_group_separator(buffer *text, const grep_options *options) {
    if (!options->group_separator)
        return;
    append_colored(&(printer){.options = options, .text = text}, options->colors.separator,
                   options->group_separator, strlen(options->group_separator), false);
    buffer_append_byte(text, '\n');
}

void append_count(buffer *text, const grep_options *options, const riddle_search_file *file) {
    printer out = make_printer(options, file, text);
    if (out.shows_name)
        append_name(&out, ':');
    buffer_append_number(text, file->selected_count, 0);
    buffer_append_byte(text, '\n');
}

void append_file_name(buffer *text, const grep_options *options, const riddle_search_file *file) {
    printer out = make_printer(options, file, text);
    append_name(&out, '\n');
}
