#include "record/reads.h"

#include <stdlib.h>

#include "base/error.h"
#include "text/lines.h"

typedef enum { READ_ID, READ_HEADER, READ_SEQUENCE, READ_FIELD_COUNT } read_field;

static const char *const read_field_names[] = {"id", "header", "sequence"};

enum { NOT_REQUESTED = UINT16_MAX };

typedef struct {
    uint16_t name_indices[READ_FIELD_COUNT];
    bool is_paired;
    bool is_wrapped; /* FASTQ whose first records are not all of four lines */
} reads_layout;

typedef struct {
    span text; /* with its last terminator */
    span header, sequence;
    bool is_wrapped, starts_pair;
    const char *failure;
    bool is_truncated; /* the failure is only that the text ends */
} read_record;

/* Lines are split at LF alone, and a final CR is dropped. */
typedef struct {
    span text;
    bool is_fastq;
    line_splitter lines; /* for FASTQ */
    size_t line_count;
    const uint8_t *position; /* for FASTA */
} read_parser;

span riddle_get_read_id(span header) {
    span id = {header.start, header.start + find_any(header, " \t")};
    if (span_size(id) > 2 && id.end[-2] == '/' && is_one_of(id.end[-1], "12"))
        id.end -= 2;
    return id;
}

static void init_read_parser(read_parser *parser, riddle_bytes text, bool is_fastq,
                             riddle_kernel kernel) {
    parser->text = span_from_bytes(text);
    parser->is_fastq = is_fastq;
    parser->line_count = 0;
    parser->position = parser->text.start;
    init_line_splitter(&parser->lines, text, LINE_ENDS_CRLF, kernel);
}

static bool fail_read(read_record *read, const char *failure, bool is_truncated) {
    read->failure = failure;
    read->is_truncated = is_truncated;
    return false;
}

ALWAYS_INLINE bool read_line(read_parser *parser, span *line) {
    riddle_bytes bytes;
    if (!get_next_line(&parser->lines, &bytes))
        return false;
    parser->line_count++;
    /* The splitter reads a whole block at once, and would otherwise wait for each cache line. */
    for (size_t offset = 0; offset < min_size(bytes.size, BULK_BLOCK_SIZE); offset += CACHE_LINE)
        __builtin_prefetch((const uint8_t *)bytes.data + BULK_BLOCK_SIZE + offset);
    *line = (span){bytes.data, (const uint8_t *)bytes.data + bytes.size};
    return true;
}

/* Returns false at the end of the text, or after setting `read->failure`. A line of qualities may
 * start with '@' or '+', so only their number tells where they end. */
ALWAYS_INLINE bool parse_fastq_read(read_parser *parser, read_record *read) {
    span line;
    do {
        if (!read_line(parser, &line))
            return false;
    } while (is_empty(line));
    read->starts_pair = *line.start == PAIR_MARKER;
    read->text.start = line.start += read->starts_pair;
    if (is_empty(line) || *line.start != '@')
        return fail_read(read, "expected a FASTQ header, which starts with '@'", false);
    read->header = (span){line.start + 1, line.end};
    size_t base_count = 0, line_count = 0, quality_count = 0;
    for (;; line_count++) {
        if (!read_line(parser, &line))
            return fail_read(read, "the read is truncated: it has no '+' line", true);
        if (line_count == 0)
            read->sequence = (span){line.start, line.start};
        if (!is_empty(line) && *line.start == '+')
            break;
        if (!is_empty(line) && *line.start == '@')
            return fail_read(read, "the read has no '+' line", false);
        read->sequence.end = line.end;
        base_count += span_size(line);
    }
    read->is_wrapped = line_count > 1;
    for (bool is_first = line_count > 0; quality_count < base_count || is_first; is_first = false) {
        if (!read_line(parser, &line))
            return fail_read(read, "the read is truncated: it has fewer qualities than bases",
                             true);
        quality_count += span_size(line);
    }
    if (quality_count != base_count)
        return fail_read(read, "the read's numbers of qualities and bases differ", false);
    read->text.end =
        parser->text.start + min_size(parser->lines.line_start, span_size(parser->text));
    return true;
}

static bool parse_fasta_read(read_parser *parser, read_record *read) {
    span rest = skip_any((span){parser->position, parser->text.end}, "\r\n");
    if (is_empty(rest))
        return false;
    read->starts_pair = *rest.start == PAIR_MARKER;
    read->text.start = rest.start += read->starts_pair;
    if (!consume_prefix(&rest, ">"))
        return fail_read(read, "expected a FASTA header, which starts with '>'", false);
    read->header = (span){rest.start, find_byte(rest, '\n')};
    rest.start = read->header.end + (read->header.end < rest.end);
    consume_suffix(&read->header, "\r");
    const uint8_t *end = find_byte(rest, '>');
    while (end < rest.end && end[-1] != '\n' && end[-1] != PAIR_MARKER)
        end = find_byte((span){end + 1, rest.end}, '>');
    end -= end > rest.start && end[-1] == PAIR_MARKER;
    parser->position = read->text.end = end;
    read->sequence = (span){rest.start, end};
    while (!is_empty(read->sequence) && is_one_of(read->sequence.end[-1], "\r\n \t"))
        read->sequence.end--;
    read->is_wrapped = find_byte(read->sequence, '\n') < read->sequence.end;
    return true;
}

ALWAYS_INLINE bool parse_read(read_parser *parser, read_record *read) {
    read->failure = nullptr;
    return parser->is_fastq ? parse_fastq_read(parser, read) : parse_fasta_read(parser, read);
}

ALWAYS_INLINE bool add_field(record_table *table, const uint8_t *text, span value,
                             uint16_t name_index, uint16_t flags) {
    if (name_index == NOT_REQUESTED)
        return true;
    riddle_field *field = array_extend(&table->fields, sizeof *field);
    if (field)
        *field =
            (riddle_field){.start = (size_t)(value.start - text),
                           .end = (size_t)(value.end - text),
                           .record_index = (uint32_t)ARRAY_COUNT(&table->records, record_span) - 1,
                           .name_index = name_index,
                           .flags = flags};
    return field;
}

/* A second mate extends the record of the first, and has the same ID. */
ALWAYS_INLINE bool add_read(const reads_layout *layout, record_table *table, const uint8_t *text,
                            const read_record *read) {
    record_span record = {(size_t)(read->text.start - text), (size_t)(read->text.end - text)};
    const uint16_t *names = layout->name_indices;
    size_t record_count = ARRAY_COUNT(&table->records, record_span);
    if (layout->is_paired && !read->starts_pair && record_count > 0)
        ARRAY_ITEMS(&table->records, record_span)[record_count - 1].end = record.end;
    else if (!ARRAY_PUSH(&table->records, record_span, record) ||
             (names[READ_ID] != NOT_REQUESTED &&
              !add_field(table, text, riddle_get_read_id(read->header), names[READ_ID],
                         RIDDLE_FIELD_READ_ID)))
        return false;
    return add_field(table, text, read->header, names[READ_HEADER], 0) &&
           add_field(table, text, read->sequence, names[READ_SEQUENCE],
                     read->is_wrapped ? RIDDLE_FIELD_ESCAPED | RIDDLE_FIELD_WRAPPED : 0);
}

static riddle_status parse_reads(const record_reader *reader, riddle_bytes text,
                                 record_table *table) {
    read_parser parser;
    init_read_parser(&parser, text, reader->layout.format == RIDDLE_FORMAT_FASTQ, reader->kernel);
    table->found_parts = UINT64_MAX;
    read_record read = {};
    while (parse_read(&parser, &read))
        if (!add_read(reader->state, table, parser.text.start, &read))
            return RIDDLE_ERROR_MEMORY;
    table->line_count = parser.line_count;
    return read.failure ? riddle_reject_record(table, (size_t)(read.text.start - parser.text.start),
                                               "%s", read.failure)
                        : RIDDLE_OK;
}

/* Returns the end of the last of the text's final lines that are four of a read; or 0. In such a
 * file a line of qualities that starts with '@' is two before a sequence, never before a '+'. */
static size_t find_four_line_boundary(span text) {
    const uint8_t *starts[8] = {text.end};
    for (size_t i = 1; i < COUNT_OF(starts) && starts[i - 1] > text.start; i++) {
        const uint8_t *lf = memrchr(text.start, '\n', (size_t)(starts[i - 1] - 1 - text.start));
        starts[i] = lf ? lf + 1 : text.start;
        if (i >= 4 && *starts[i] == '@' && *starts[i - 2] == '+' &&
            starts[i - 2] - starts[i - 1] == starts[i - 4] - starts[i - 3])
            return (size_t)(starts[i - 4] - text.start);
    }
    return 0;
}

static size_t find_fastq_boundary(const record_reader *reader, span text) {
    const uint8_t *lf = memrchr(text.start, '\n', span_size(text));
    text.end = lf ? lf + 1 : text.start;
    size_t end =
        ((const reads_layout *)reader->state)->is_wrapped ? 0 : find_four_line_boundary(text);
    if (end)
        return end;
    read_parser parser;
    init_read_parser(&parser, span_to_bytes(text), true, reader->kernel);
    read_record read = {};
    while (parse_read(&parser, &read))
        end = (size_t)(read.text.end - text.start);
    /* The parser will report a malformed read. */
    return read.failure && read.is_truncated ? end : span_size(text);
}

static size_t find_reads_boundary(const record_reader *reader, riddle_bytes bytes) {
    span text = span_from_bytes(bytes);
    if (((const reads_layout *)reader->state)->is_paired) {
        const uint8_t *marker = memrchr(text.start, PAIR_MARKER, bytes.size);
        return marker ? (size_t)(marker - text.start) : 0;
    }
    if (reader->layout.format == RIDDLE_FORMAT_FASTQ)
        return find_fastq_boundary(reader, text);
    while ((text.end = memrchr(text.start, '>', span_size(text))) && text.end > text.start)
        if (text.end[-1] == '\n')
            return span_size(text);
    return 0;
}

/* Joins the lines of a wrapped sequence, without their trailing blanks. */
static size_t decode_sequence(const record_reader *, span *raw, uint8_t *value,
                              size_t min_decoded_size) {
    size_t size = 0;
    while (size < min_decoded_size && !is_empty(*raw = skip_any(*raw, "\r\n"))) {
        span piece = *raw;
        size +=
            consume_plain_bytes(raw, '\n', value ? value + size : nullptr, min_decoded_size - size);
        piece.end = raw->start;
        span rest = skip_any(*raw, " \t\r");
        if (!starts_with(rest, "\n"))
            continue;
        for (; !is_empty(piece) && is_one_of(piece.end[-1], " \t\r"); piece.end--)
            size--;
        if (piece.end < raw->start)
            *raw = rest;
    }
    return size;
}

/* Skips blank lines, and FASTA's comments. */
static span skip_preamble(riddle_bytes head) {
    span text = skip_any(span_from_bytes(head), "\r\n");
    while (starts_with(text, ";")) {
        consume_line(&text);
        text = skip_any(text, "\r\n");
    }
    return text;
}

static uint8_t get_first_byte(riddle_bytes head) {
    span text = skip_preamble(head);
    text.start += !is_empty(text) && *text.start == PAIR_MARKER;
    return is_empty(text) ? '\0' : *text.start;
}

/* A table's first column may be named "@timestamp", or hold values such as "@name". */
static bool detect_fastq(riddle_bytes head, const riddle_record_options *options) {
    span text = skip_preamble(head), header = consume_line(&text), line = consume_line(&text);
    return !options->delimiter && get_first_byte(head) == '@' && !starts_with(line, "@") &&
           (is_empty(line) ? find_any(header, ",") == span_size(header)
                           : find_any(line, ",;|\t") == span_size(line));
}

static bool detect_fasta(riddle_bytes head, const riddle_record_options *options) {
    return !options->delimiter && get_first_byte(head) == '>';
}

static bool has_wrapped_reads(const record_reader *reader, riddle_bytes head) {
    read_parser parser;
    init_read_parser(&parser, head, true, reader->kernel);
    for (read_record read = {}; parse_read(&parser, &read);)
        if (read.is_wrapped)
            return true;
    return false;
}

static riddle_status open_reads(record_reader *reader, const riddle_record_options *options,
                                riddle_bytes head, bool, bool *, riddle_error *error) {
    reads_layout *layout = reader->state = malloc(sizeof *layout);
    if (!layout)
        return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    if (!memchr(head.data, '\n', head.size))
        return riddle_set_error(error, RIDDLE_ERROR_FORMAT,
                                "the lines of FASTQ and FASTA must end in LF or CRLF, not in CR");
    /* With no fields, the header and the sequence are searched. */
    uint16_t default_index = options->field_count ? NOT_REQUESTED : 0;
    *layout = (reads_layout){.name_indices = {NOT_REQUESTED, default_index, default_index},
                             .is_paired = options->is_paired,
                             .is_wrapped = reader->layout.format == RIDDLE_FORMAT_FASTQ &&
                                           has_wrapped_reads(reader, head)};
    for (size_t i = 0; i < options->field_count; i++) {
        read_field field = 0;
        while (field < READ_FIELD_COUNT &&
               !span_equals_nocase(span_from_string(options->fields[i]), read_field_names[field]))
            field++;
        if (field == READ_FIELD_COUNT)
            return riddle_set_record_error(error, RIDDLE_RECORD_UNKNOWN_FIELD,
                                           "no field \"%s\"; reads have id, header and sequence",
                                           options->fields[i]);
        layout->name_indices[field] = (uint16_t)i;
    }
    reader->has_read_ids = layout->name_indices[READ_ID] != NOT_REQUESTED;
    reader->has_only_read_ids = layout->name_indices[READ_HEADER] == NOT_REQUESTED &&
                                layout->name_indices[READ_SEQUENCE] == NOT_REQUESTED;
    span preamble = {head.data, skip_preamble(head).start};
    reader->layout.header = span_to_bytes(preamble);
    return RIDDLE_OK;
}

static void close_reads(record_reader *reader) {
    free(reader->state);
}

const record_format riddle_fastq_format = {.detect = detect_fastq,
                                           .open = open_reads,
                                           .close = close_reads,
                                           .find_boundary = find_reads_boundary,
                                           .parse = parse_reads,
                                           .decode_field = decode_sequence};

const record_format riddle_fasta_format = {.detect = detect_fasta,
                                           .open = open_reads,
                                           .close = close_reads,
                                           .find_boundary = find_reads_boundary,
                                           .parse = parse_reads,
                                           .decode_field = decode_sequence};

size_t riddle_measure_first_mate(const riddle_record_layout *layout, riddle_bytes pair) {
    read_parser parser;
    init_read_parser(&parser, pair, layout->format == RIDDLE_FORMAT_FASTQ, riddle_kernel_select());
    read_record read = {};
    return parse_read(&parser, &read) ? (size_t)(read.text.end - parser.text.start) : pair.size;
}
