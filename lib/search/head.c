#include "search/head.h"

#include "base/error.h"
#include "io/source.h"
#include "text/span.h"

enum {
    CR_HEAD_SIZE = 16 << 10,
    /* A NUL this early makes the whole file binary, as it does in GNU grep's first read. */
    BINARY_HEAD_SIZE = 96 << 10,
    MIN_SIZE_FOR_SPARSE_RETRIES = 1 << 20,
    MIN_FORMAT_HEAD_SIZE = 64 << 10,
    MAX_FORMAT_HEAD_SIZE = 64 << 20,
};

bool riddle_has_cr_lines(riddle_source *source) {
    for (size_t needed_size = 1;;) {
        riddle_bytes head = riddle_peek_source(source, needed_size);
        bool is_complete = head.size < needed_size || head.size >= CR_HEAD_SIZE;
        size_t size = min_size(head.size, CR_HEAD_SIZE);
        if (size == 0 || memchr(head.data, '\n', size) || memchr(head.data, '\0', size))
            return false;
        /* A CR in the last byte may start a CRLF. A live source must not wait for more than that.
         */
        if (is_complete || source->info.is_live) {
            bool has_cr = memchr(head.data, '\r', size - (head.size >= needed_size));
            if (is_complete || has_cr)
                return has_cr;
        }
        needed_size = head.size + 1;
    }
}

/* The size of `text` up to its last line terminator. A final CR may start a CRLF. */
static size_t measure_whole_lines(riddle_bytes text) {
    record_boundary lines = riddle_make_line_boundary('\n', '\r');
    return text.size ? lines.find_last(&lines, text, 0) : 0;
}

static riddle_status open_complete_head(const riddle_record_options *options,
                                        bool falls_back_to_lines, record_reader *reader,
                                        riddle_bytes head, riddle_error *error) {
    riddle_array copy = {};
    bool needs_input, ends_line = is_one_of(((const uint8_t *)head.data)[head.size - 1], "\r\n");
    riddle_status status =
        array_append(&copy, head.data, head.size) && array_append(&copy, "\n", !ends_line)
            ? riddle_record_reader_open(reader, options, falls_back_to_lines, array_to_bytes(&copy),
                                        true, &needs_input, error)
            : riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    array_free(&copy);
    return status;
}

riddle_status riddle_open_records(const riddle_record_options *options, bool falls_back_to_lines,
                                  riddle_source *source, record_reader *reader,
                                  riddle_error *error) {
    bool is_live = source->info.is_live, needs_input = true;
    riddle_status status = RIDDLE_OK;
    riddle_bytes head = {};
    for (size_t size = is_live ? 1 : MIN_FORMAT_HEAD_SIZE; status == RIDDLE_OK && needs_input;
         size = is_live && head.size < MIN_FORMAT_HEAD_SIZE ? head.size + 1 : 2 * head.size) {
        riddle_record_reader_close(reader);
        head = riddle_peek_source(source, size);
        if (head.size < size && source->error.status != RIDDLE_OK)
            return riddle_copy_source_error(error, &source->error, source->path);
        if (head.size == 0)
            return RIDDLE_OK;
        riddle_bytes lines = {head.data, measure_whole_lines(head)};
        if (head.size < size) {
            status = open_complete_head(options, falls_back_to_lines, reader, head, error);
            break;
        }
        if (lines.size)
            status =
                riddle_record_reader_open(reader, options, falls_back_to_lines, lines,
                                          head.size >= MAX_FORMAT_HEAD_SIZE, &needs_input, error);
        else if (head.size >= MAX_FORMAT_HEAD_SIZE)
            return riddle_set_error(error, RIDDLE_ERROR_FORMAT, "the first line is over %d MiB",
                                    MAX_FORMAT_HEAD_SIZE >> 20);
    }
    if (status == RIDDLE_OK)
        riddle_skip_peeked_bytes(source, min_size(reader->layout.header.size, head.size));
    return status;
}

static size_t find_last_record_end(const record_boundary *boundary, riddle_bytes text,
                                   size_t seen_size) {
    const record_reader *reader = boundary->context;
    /* A format rescans the whole text, so a long record is retried only once it has grown by a
     * quarter or so. */
    size_t step =
        seen_size < MIN_SIZE_FOR_SPARSE_RETRIES ? 1 : round_up_to_power_of_two(seen_size) / 4;
    return text.size / step == seen_size / step ? 0 : reader->format->find_boundary(reader, text);
}

record_boundary riddle_make_record_boundary(const record_reader *reader) {
    record_boundary boundary = riddle_make_line_boundary('\n', '\n');
    if (reader->format->find_boundary) {
        boundary.find_last = find_last_record_end;
        boundary.context = (void *)reader;
    }
    return boundary;
}

/* A read error counts as no NUL: the search then meets the error itself, and reports it. */
static bool has_nul_from(const riddle_source *source, uint64_t offset) {
    riddle_array block = {};
    bool has_nul = false;
    for (size_t size; offset < source->info.text_size && !has_nul; offset += size) {
        size = min_size(CHUNK_SIZE, source->info.text_size - offset);
        uint8_t *bytes = array_reserve(&block, size);
        if (!bytes || riddle_source_read_at(source, bytes, size, offset, nullptr) != RIDDLE_OK)
            break;
        has_nul = memchr(bytes, '\0', size);
    }
    array_free(&block);
    return has_nul;
}

bool riddle_is_binary_file(const searcher *search, const riddle_chunk_reader *reader,
                           const riddle_chunk *first_chunk) {
    if (!nul_ends_records(search))
        return false;
    /* A skipped file is skipped whole, so its first lines must wait until no NUL can follow. */
    if (search->options.binary_mode == RIDDLE_BINARY_SKIP && reader->source->info.is_seekable)
        return memchr(first_chunk->text, '\0', first_chunk->size) ||
               has_nul_from(reader->source, first_chunk->size);
    riddle_bytes rest = riddle_peek_partial_record(reader);
    rest.size = min_size(rest.size, saturating_sub(BINARY_HEAD_SIZE, first_chunk->size));
    return memchr(first_chunk->text, '\0', min_size(first_chunk->size, BINARY_HEAD_SIZE)) ||
           (rest.size && memchr(rest.data, '\0', rest.size));
}
