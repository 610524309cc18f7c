#include "feed/reader.h"

#include "feed/json_feed.h"
#include "feed/misp.h"
#include "feed/rpz.h"
#include "feed/sequences.h"
#include "feed/stix.h"
#include "feed/text_lines.h"
#include "feed/typed_lines.h"
#include "feed/warninglist.h"
#include "feed/zeek_intel.h"
#include "io/chunk_reader.h"
#include "io/source.h"
#include "list/builder.h"
#include "text/lines.h"

enum {
    /* One thread at a time adds entries, and more than these would only wait for it. */
    MAX_PARSING_THREADS = 8,
    JOBS_PER_THREAD = 2,
    /* A disk image that is given as a list must fail before it fills the memory. */
    MAX_LINE_MIB = 256,
    MAX_RECORD_MIB = 64,
    MAX_DOCUMENT_GIB = 4,
};

/* For the syntaxes whose lines depend on earlier ones, which only the main parser reads. */
typedef struct {
    zone_state zone;
    sequence_state sequences;
} line_state;

typedef struct {
    feed_parser *parser;
    bool parses_in_parallel;
    const uint8_t *mapped_text; /* of a text list whose entries are not copied; or nullptr */
    line_state state;
    /* A CSV record that continues beyond the chunks so far, and the chunks that followed it. */
    riddle_array pending;
    size_t retry_size; /* of `pending`; doubling it keeps the repeated parsing linear */
} feed_reader;

/* A chunk is parsed on the assumption that it starts at a record. If the previous chunk ends inside
 * a quoted field, the result is discarded. */
typedef struct {
    riddle_chunk chunk;
    feed_parser parser;
    entry_lines lines; /* of a text list */
    riddle_status split_status;
    span unparsed; /* an incomplete CSV record */
    bool has_nul;
} feed_job;

/* Returns the text of an incomplete last record. */
static span parse_chunk(feed_parser *parser, line_state *state, span text, bool is_last) {
    feed_syntax syntax = parser->format->syntax;
    if (syntax == SYNTAX_CSV || syntax == SYNTAX_ZEEK_INTEL)
        return riddle_parse_csv_records(parser, text, is_last,
                                        syntax == SYNTAX_CSV ? riddle_parse_csv_feed_record
                                                             : riddle_parse_zeek_intel_record);
    if (syntax == SYNTAX_TYPED_LINES) {
        riddle_parse_typed_lines(parser, text);
        return (span){text.end, text.end};
    }
    line_splitter splitter;
    init_line_splitter(&splitter, span_to_bytes(text), LINE_ENDS_ANY, parser->format->kernel);
    for (riddle_bytes bytes; !has_failed(parser) && get_next_line(&splitter, &bytes);) {
        span line = span_from_bytes(bytes);
        parser->line_number++;
        if (syntax == SYNTAX_ZONE) {
            record_outcome(parser, riddle_parse_zone_line(parser, &state->zone, line), line);
        } else if (syntax == SYNTAX_SEQUENCES) {
            riddle_parse_sequence_line(parser, &state->sequences, line);
        } else {
            consume_prefix(&line, "\xef\xbb\xbf"); /* of a concatenated file */
            riddle_parse_json_feed(parser, line);
        }
    }
    return (span){text.end, text.end};
}

static span get_chunk_text(const feed_job *job) {
    return (span){job->chunk.text, job->chunk.text + job->chunk.size};
}

static void process_job(void *context, void *slot, size_t) {
    feed_reader *reader = context;
    const feed_format *format = reader->parser->format;
    feed_job *job = slot;
    span text = get_chunk_text(job);
    riddle_reset_parser(&job->parser, format);
    if (format->syntax == SYNTAX_TEXT_LINES) {
        /* The chunk reader returns a copy of the last chunk, even of a mapped file. */
        if (reader->mapped_text)
            text =
                span_from_bytes((riddle_bytes){reader->mapped_text + job->chunk.offset,
                                               job->chunk.size - job->chunk.has_added_terminator});
        job->split_status = riddle_parse_text_lines(&job->parser, text, &job->lines);
        job->has_nul = byte_set_has(&job->lines.alphabet, '\0');
        return;
    }
    job->has_nul = !format->options->allows_nul && find_byte(text, '\0') < text.end;
    if (reader->parses_in_parallel)
        job->unparsed = parse_chunk(&job->parser, &reader->state, text, false);
}

static void append_pending(feed_reader *reader, span text) {
    if (!is_empty(text) && !array_append(&reader->pending, text.start, span_size(text)))
        riddle_check_status(reader->parser, RIDDLE_ERROR_MEMORY);
}

static void parse_pending(feed_reader *reader, bool is_last) {
    feed_parser *parser = reader->parser;
    size_t unparsed_size =
        span_size(parse_chunk(parser, &reader->state, array_to_span(&reader->pending), is_last));
    array_erase_front(&reader->pending, reader->pending.size - unparsed_size);
    reader->retry_size = min_size(2 * unparsed_size, (size_t)MAX_RECORD_MIB << 20);
    if (unparsed_size >= (size_t)MAX_RECORD_MIB << 20 && !has_failed(parser)) {
        parser->line_number++;
        riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, 0,
                           "a row is %d MiB or longer, or a quote is not closed", MAX_RECORD_MIB);
    }
}

static bool complete_job(void *context, void *slot) {
    feed_reader *reader = context;
    feed_parser *parser = reader->parser;
    const riddle_feed_options *options = parser->format->options;
    const feed_job *job = slot;
    size_t first_entry_id = riddle_list_get_entry_count(parser->list);
    if (job->has_nul && !options->allows_nul) {
        parser->line_number = 0;
        riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, RIDDLE_FEED_HAS_NUL,
                           "the list holds a NUL byte");
    } else if (parser->format->syntax == SYNTAX_TEXT_LINES) {
        riddle_status status = job->split_status != RIDDLE_OK
                                   ? job->split_status
                                   : riddle_list_add_split_lines(parser->list, &job->lines);
        parser->line_number = status == RIDDLE_OK ? parser->line_number : 0;
        riddle_check_status(parser, status);
        riddle_merge_parser(parser, &job->parser, first_entry_id);
    } else if (reader->pending.size) {
        append_pending(reader, get_chunk_text(job));
        if (reader->pending.size >= reader->retry_size)
            parse_pending(reader, false);
    } else if (reader->parses_in_parallel) {
        riddle_merge_parser(parser, &job->parser, first_entry_id);
        append_pending(reader, job->unparsed);
    } else {
        append_pending(reader, parse_chunk(parser, &reader->state, get_chunk_text(job), false));
    }
    return !has_failed(parser);
}

static void destroy_job(void *slot) {
    feed_job *job = slot;
    riddle_destroy_parser(&job->parser);
    array_free(&job->lines.spans);
}

/* Has the list map the file of `source`, which then reads from that mapping. Returns the text, or
 * nullptr if the list must copy its entries. */
static const uint8_t *map_text(const feed_parser *parser, riddle_source *source) {
    /* A lease on a descriptor that other processes share could outlive this process. */
    if (!parser->format->options->maps_files || !source->info.is_seekable || !source->owns_fd ||
        source->range.start + source->range.size != (uint64_t)source->status.st_size ||
        riddle_is_memory_limited())
        return nullptr;
    source->range.memory = riddle_list_map_file(parser->list, source->fd, &source->status);
    return source->range.memory ? source->range.memory + source->range.start : nullptr;
}

static void read_chunks(feed_parser *parser, riddle_source *source) {
    const feed_format *format = parser->format;
    size_t threads = min_size(max_size(format->options->threads, 1), MAX_PARSING_THREADS);
    bool is_text = format->syntax == SYNTAX_TEXT_LINES;
    feed_reader reader = {.parser = parser,
                          .parses_in_parallel = threads > 1 && format->syntax != SYNTAX_ZONE &&
                                                format->syntax != SYNTAX_SEQUENCES,
                          .mapped_text = is_text ? map_text(parser, source) : nullptr};
    riddle_chunk_reader chunks;
    riddle_init_chunk_reader(
        &chunks, source, riddle_make_line_boundary('\n', format->options->verbatim ? '\n' : '\r'));
    chunks.max_record_size = (size_t)MAX_LINE_MIB << 20;
    /* Unless chunks are parsed in parallel, a second thread can only read ahead. */
    chunk_handlers handlers = {.threads =
                                   reader.parses_in_parallel ? threads : min_size(threads, 2),
                               .jobs_per_thread = JOBS_PER_THREAD,
                               .job_size = sizeof(feed_job),
                               .context = &reader,
                               .process = process_job,
                               .complete = complete_job,
                               .destroy = destroy_job};
    riddle_error error;
    if (riddle_process_chunks(&chunks, &handlers, &error) != RIDDLE_OK && !has_failed(parser))
        parser->error = error;
    if (reader.pending.size)
        parse_pending(&reader, true);
    if (format->syntax == SYNTAX_SEQUENCES)
        riddle_finish_sequences(parser, &reader.state.sequences);
    riddle_destroy_chunk_reader(&chunks);
    array_free(&reader.pending);
}

riddle_status riddle_read_whole_source(riddle_source *source, size_t size_limit,
                                       riddle_array *contents, riddle_error *error) {
    enum { READ_SIZE = 1 << 20 };
    riddle_status status = RIDDLE_OK;
    for (size_t size = 1; size && status == RIDDLE_OK && contents->size <= size_limit;
         contents->size += size) {
        uint8_t *end = array_reserve(contents, READ_SIZE);
        if (!end)
            return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
        status = riddle_source_read(source, end, READ_SIZE, &size, error);
    }
    return status;
}

static void read_document(feed_parser *parser, riddle_source *source) {
    const size_t size_limit = (size_t)MAX_DOCUMENT_GIB << 30;
    const riddle_source_info *info = riddle_source_get_info(source);
    riddle_array contents = {};
    bool is_too_large = info->is_seekable && info->text_size > size_limit;
    if (!is_too_large)
        riddle_read_whole_source(source, size_limit, &contents, &parser->error);
    if (is_too_large || contents.size > size_limit)
        riddle_fail_parser(
            parser, RIDDLE_ERROR_FORMAT, 0,
            "the JSON document is over %d GiB; split it, or convert it to JSON Lines",
            MAX_DOCUMENT_GIB);
    parser->document = array_to_span(&contents);
    parser->line_number = 0;
    switch (has_failed(parser) ? SYNTAX_TEXT_LINES : parser->format->syntax) {
    case SYNTAX_JSON:
        riddle_parse_json_feed(parser, parser->document);
        break;
    case SYNTAX_STIX:
        riddle_parse_stix(parser);
        break;
    case SYNTAX_MISP_EVENTS:
        riddle_parse_misp_events(parser);
        break;
    case SYNTAX_MISP_WARNINGLIST:
        riddle_parse_warninglist(parser);
        break;
    default:
        break;
    }
    parser->document = (span){};
    array_free(&contents);
}

void riddle_read_feed_text(feed_parser *parser, riddle_source *source) {
    if (is_json_document(parser->format->syntax))
        read_document(parser, source);
    else
        read_chunks(parser, source);
}
