#include "pcap/mime.h"

#include "pcap/content_decoder.h"
#include "pcap/content_scanner.h"
#include "pcap/transfer_decoder.h"

enum { MAX_NESTING = 16, LINE_CAPACITY = 2 << 10, DECODE_BLOCK_SIZE = 8 << 10 };

static const char location[] = "mime-part";
static const char type_field[] = "content-type:", encoding_field[] = "content-transfer-encoding:";

typedef enum : uint8_t {
    IN_HEADER,
    IN_PART,
    OUTSIDE_PARTS, /* in a preamble or an epilogue, or between messages */
} mime_phase;

struct mime_reader {
    mime_phase phase;
    /* Mail protocols mix messages with commands and may send only the start of a message, so there
     * a MIME field starts a header wherever it is. This also finds the attached messages. */
    bool is_mail;
    bool has_dot_stuffing;
    bool is_at_line_start; /* in a header */
    bool is_multipart;     /* according to the current header */
    bool is_holding;       /* `line` has a line break, and what may be a delimiter line after it */
    uint8_t depth;
    uint32_t boundary_hashes[MAX_NESTING];
    transfer_decoder decoder;
    content_scanner *part;
    frame_reference last_frame; /* of the held bytes */
    size_t break_size, line_size;
    uint8_t line[LINE_CAPACITY]; /* in a header, the current field without its folding */
};

/* FNV-1a, but never 0. */
static uint32_t hash_boundary(span boundary) {
    uint32_t hash = 2166136261;
    for (; !is_empty(boundary); boundary.start++)
        hash = (hash ^ *boundary.start) * 16777619;
    return hash ? hash : 1;
}

static span consume_parameter_value(span *text) {
    *text = skip_any(*text, " \t\r\n");
    if (!consume_prefix(text, "\""))
        return consume_until(text, "; \t\r\n");
    return trim_blanks(consume_until(text, "\""));
}

uint32_t parse_boundary_hash(span content_type) {
    span rest = skip_any(content_type, " \t\r\n");
    if (!consume_prefix(&rest, "multipart/"))
        return 0;
    while (consume_until(&rest, ";"), consume_prefix(&rest, ";")) {
        rest = skip_any(rest, " \t\r\n");
        bool is_boundary = span_equals_nocase(trim_blanks(consume_until(&rest, "=;")), "boundary");
        span value = consume_prefix(&rest, "=") ? consume_parameter_value(&rest) : (span){};
        if (is_boundary && !is_empty(value))
            return hash_boundary(value);
    }
    return 0;
}

static bool may_start_with_field(span text, const char *name) {
    for (; *name && !is_empty(text); name++)
        if (to_lower(*text.start++) != (uint8_t)*name)
            return false;
    return true;
}

bool may_be_mime_field(span text, bool *is_decided) {
    *is_decided = starts_with(text, type_field) || starts_with(text, encoding_field);
    return may_start_with_field(text, type_field) || may_start_with_field(text, encoding_field);
}

/* Past the limit the outermost boundary is forgotten, since its message may have ended early. */
static void push_boundary(mime_reader *reader, uint32_t hash) {
    if (reader->depth == MAX_NESTING)
        memmove(reader->boundary_hashes, reader->boundary_hashes + 1,
                --reader->depth * sizeof hash);
    reader->boundary_hashes[reader->depth++] = hash;
}

static void begin_header(mime_reader *reader) {
    reader->phase = IN_HEADER;
    reader->decoder = (transfer_decoder){};
    reader->is_multipart = false;
    reader->is_at_line_start = reader->line_size && reader->line[reader->line_size - 1] == '\n';
}

/* The first line may be a delimiter, although no line break of the body precedes it. */
static void begin_body(mime_reader *reader, mime_phase phase) {
    reader->phase = phase;
    reader->is_holding = true;
    reader->break_size = reader->line_size = 0;
}

mime_reader *new_mime_reader(stream_context *context, mime_format format) {
    mime_reader *reader = allocate_counted(context, sizeof *reader);
    *reader =
        (mime_reader){.is_mail = !format.boundary_hash,
                      .has_dot_stuffing = format.has_dot_stuffing && !format.starts_in_base64};
    if (format.boundary_hash) {
        push_boundary(reader, format.boundary_hash);
        begin_body(reader, OUTSIDE_PARTS);
    } else if (format.starts_in_base64) {
        reader->decoder.encoding = ENCODING_BASE64;
        reader->phase = IN_PART;
    }
    return reader;
}

bool is_in_quoted_printable(const mime_reader *reader) {
    return reader->phase == IN_PART && reader->decoder.encoding == ENCODING_QUOTED_PRINTABLE;
}

bool is_between_entities(const mime_reader *reader) {
    return reader->phase == OUTSIDE_PARTS && reader->depth == 0;
}

static span get_line(const mime_reader *reader) {
    return (span){reader->line, reader->line + reader->line_size};
}

/* Consumes bytes of `text` up to the end of their line, and appends as many as fit. */
static void append_line(mime_reader *reader, span *text, size_t max_size) {
    span window = {text->start, text->start + min_size(span_size(*text), max_size)};
    const uint8_t *newline = find_byte(window, '\n');
    span consumed = consume_up_to(text, (size_t)(newline - text->start) + (newline < window.end));
    size_t size = min_size(span_size(consumed), LINE_CAPACITY - reader->line_size);
    memcpy(reader->line + reader->line_size, consumed.start, size);
    reader->line_size += size;
}

static void parse_field(stream_context *context, mime_reader *reader) {
    span field = get_line(reader);
    if (consume_prefix(&field, type_field)) {
        uint32_t hash = parse_boundary_hash(field);
        reader->is_multipart = hash;
        if (hash)
            push_boundary(reader, hash);
        context->drops->oversized_messages += !hash && reader->line_size == LINE_CAPACITY;
    } else if (consume_prefix(&field, encoding_field)) {
        span name = consume_parameter_value(&field);
        reader->decoder.encoding = starts_with(name, "base64") ? ENCODING_BASE64
                                   : starts_with(name, "quoted-printable")
                                       ? ENCODING_QUOTED_PRINTABLE
                                       : ENCODING_IDENTITY;
    } else if (consume_prefix(&field, "content-encoding:")) {
        /* This is a part of an upload, or an HTTP header whose start line is missing. */
        context->drops->undecoded_bodies +=
            parse_content_coding(consume_parameter_value(&field)) != CODING_IDENTITY;
    }
    reader->line_size = 0;
}

static void read_header(stream_context *context, mime_reader *reader, span *text) {
    if (reader->is_at_line_start && !is_blank(*text->start))
        parse_field(context, reader);
    append_line(reader, text, SIZE_MAX);
    reader->is_at_line_start = text->start[-1] == '\n';
    span field = get_line(reader);
    if (!reader->is_at_line_start || find_byte(field, ':') < field.end)
        return;
    bool is_part =
        !reader->is_multipart && (reader->depth || reader->decoder.encoding != ENCODING_IDENTITY);
    begin_body(reader, is_part ? IN_PART : OUTSIDE_PARTS);
}

static content_scanner *get_part_scanner(stream_context *context, mime_reader *reader) {
    if (!reader->part)
        reader->part = new_content_scanner(context, location, true);
    return reader->part;
}

static void search_part(stream_context *context, mime_reader *reader, const packet *source,
                        span text) {
    bool is_encoded = reader->decoder.encoding != ENCODING_IDENTITY;
    if (reader->phase != IN_PART || (!is_encoded && !searches_for(context->search, DIGEST_TYPES)))
        return;
    packet content_source = *source;
    if (reader->decoder.encoding == ENCODING_BASE64)
        content_source.scan_pass = SCAN_ONCE; /* a raw scan cannot have found the content */
    while (!is_empty(text)) {
        uint8_t storage[DECODE_BLOCK_SIZE + MAX_TRANSFER_EXPANSION];
        span content =
            decode_transfer(&reader->decoder, consume_up_to(&text, DECODE_BLOCK_SIZE), storage);
        if (is_encoded)
            scan_content(context, get_part_scanner(context, reader), &content_source, content);
        digest_content(context, get_part_scanner(context, reader), source, content);
    }
}

/* `last_line` ended the part. */
static void end_part(stream_context *context, mime_reader *reader, const packet *source,
                     span last_line) {
    if (is_in_quoted_printable(reader))
        scan_content(context, get_part_scanner(context, reader), source, last_line);
    finish_content(context, &reader->part, &source->endpoints, location);
    begin_body(reader, OUTSIDE_PARTS);
}

/* Returns the depth of the multipart body with this boundary, or 0. */
static uint8_t find_boundary(const mime_reader *reader, span boundary) {
    uint32_t hash = hash_boundary(boundary);
    uint8_t depth = reader->depth;
    while (depth && reader->boundary_hashes[depth - 1] != hash)
        depth--;
    return depth;
}

static span trim_line_end(span line) {
    while (!is_empty(line) && is_one_of(line.end[-1], " \t\r\n"))
        line.end--;
    return line;
}

/* Whether `line`, without its line break, is an IMAP response that announces a literal. */
static bool announces_literal(span line) {
    if (!consume_suffix(&line, "}") || !contains_text(line, "BODY["))
        return false;
    while (!is_empty(line) && is_digit(line.end[-1]))
        line.end--;
    return consume_suffix(&line, " {");
}

/* Returns whether `line`, the held line without the break before it, ended the current part. */
static bool handle_delimiter(stream_context *context, mime_reader *reader, const packet *source,
                             span line) {
    span held = get_line(reader), rest = trim_line_end(line);
    bool is_field;
    if (reader->is_mail && may_be_mime_field(line, &is_field) && is_field) {
        end_part(context, reader, source, held);
        memmove(reader->line, line.start, reader->line_size = span_size(line));
        begin_header(reader);
        return true;
    }
    /* A dot ends a message in SMTP and POP3, and a parenthesis in IMAP. Unlike a boundary, neither
     * takes the line break before it. */
    bool is_end = reader->has_dot_stuffing ? span_equals_nocase(rest, ".")
                                           : !reader->depth && span_equals_nocase(rest, ")");
    if (is_end || (reader->is_mail && announces_literal(rest))) {
        search_part(context, reader, source, (span){held.start, line.start});
        end_part(context, reader, source, line);
        reader->depth = 0;
        return true;
    }
    if (!consume_prefix(&rest, "--"))
        return false;
    uint8_t depth = find_boundary(reader, rest);
    bool is_last = !depth;
    if (is_last && !(consume_suffix(&rest, "--") && (depth = find_boundary(reader, rest))))
        return false;
    end_part(context, reader, source, held);
    reader->depth = (uint8_t)(depth - is_last);
    if (!is_last)
        begin_header(reader);
    return true;
}

/* Removes the line break, or a CR that may start one, from the end of `text`, and returns it. */
static span split_line_break(span *text) {
    const uint8_t *end = text->end;
    consume_suffix(text, "\n");
    consume_suffix(text, "\r");
    return (span){text->end, end};
}

/* The line break before a delimiter is not content, so it waits for the next line. */
static void hold_line_break(stream_context *context, mime_reader *reader, const packet *source,
                            span line_break) {
    reader->is_holding = !is_empty(line_break);
    reader->break_size = reader->line_size = span_size(line_break);
    memmove(reader->line, line_break.start, span_size(line_break));
    replace_frame(context, &reader->last_frame, source->frame);
}

static void release_held_line(stream_context *context, mime_reader *reader, const packet *source) {
    span line = get_line(reader), earlier_break = consume_up_to(&line, reader->break_size);
    if (handle_delimiter(context, reader, source, line))
        return;
    search_part(context, reader, source, earlier_break);
    line.start += reader->has_dot_stuffing && starts_with(line, "..");
    span line_break = split_line_break(&line);
    search_part(context, reader, source, line);
    hold_line_break(context, reader, source, line_break);
}

static bool may_start_delimiter(const mime_reader *reader, uint8_t byte) {
    return byte == '-' || (reader->is_mail && is_one_of(byte, ".)Cc* "));
}

static void continue_held_line(stream_context *context, mime_reader *reader, const packet *source,
                               span *text) {
    bool lacks_newline = reader->break_size == 1 && reader->line[0] == '\r';
    if (lacks_newline && consume_prefix(text, "\n")) {
        hold_line_break(context, reader, source, span_from_string("\r\n"));
    } else if (reader->line_size == reader->break_size &&
               (lacks_newline || !may_start_delimiter(reader, *text->start))) {
        release_held_line(context, reader, source);
    } else {
        append_line(reader, text, LINE_CAPACITY - reader->line_size);
        replace_frame(context, &reader->last_frame, source->frame);
        if (text->start[-1] == '\n' || reader->line_size == LINE_CAPACITY)
            release_held_line(context, reader, source);
    }
}

/* Consumes lines up to one that may be a delimiter. */
static void read_lines(stream_context *context, mime_reader *reader, const packet *source,
                       span *text) {
    span lines = *text;
    do
        text->start = find_byte(*text, '\n');
    while (consume_prefix(text, "\n") && !is_empty(*text) &&
           !may_start_delimiter(reader, *text->start));
    lines.end = text->start;
    span line_break = split_line_break(&lines);
    search_part(context, reader, source, lines);
    hold_line_break(context, reader, source, line_break);
}

void read_mime(stream_context *context, mime_reader *reader, const packet *source, span *text) {
    assert(!is_empty(*text));
    if (reader->phase == IN_HEADER) {
        read_header(context, reader, text);
    } else if (reader->phase == IN_PART && !reader->depth &&
               reader->decoder.encoding == ENCODING_BASE64) {
        /* Without a boundary, the part ends at the protocol's next byte, in IMAP also a blank. */
        size_t size = measure_base64(*text, reader->has_dot_stuffing);
        search_part(context, reader, source, consume_up_to(text, size));
        if (!is_empty(*text))
            end_part(context, reader, source, *text);
    } else if (reader->is_holding) {
        continue_held_line(context, reader, source, text);
    } else {
        read_lines(context, reader, source, text);
    }
}

void finish_mime(stream_context *context, mime_reader *reader, const flow_endpoints *endpoints) {
    packet source = {.endpoints = *endpoints, .frame = reader->last_frame};
    if (reader->phase == IN_PART && reader->line_size)
        release_held_line(context, reader, &source);
    finish_content(context, &reader->part, endpoints, location);
    replace_frame(context, &reader->last_frame, (frame_reference){});
    free_counted(context, reader, sizeof *reader);
}
