#include "search/paired.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "io/source.h"
#include "record/excerpt.h"
#include "record/reads.h"
#include "search/head.h"

typedef struct {
    riddle_source *source;
    record_reader format;
    riddle_chunk_reader reader;
    bool has_reader;
    riddle_chunk chunk;
    record_table table;
    bool is_malformed; /* after the table's records */
    size_t next_index; /* in the table */
    uint64_t read_count;
} mate_file;

typedef struct {
    byte_stream base;
    riddle_record_format format;
    mate_file files[2];
    bool is_open;
    span pending[3]; /* what is left to return of the marker and the two mates */
} paired_stream;

/* The stream's own path names both files, so the message names the one that failed. */
static bool fail_mate(paired_stream *stream, const mate_file *file, const riddle_error *cause) {
    riddle_set_error(stream->base.error, cause->status, "%s: %s", file->source->path,
                     cause->message);
    stream->base.error->detail = cause->detail;
    return false;
}

static bool open_mate(paired_stream *stream, mate_file *file) {
    riddle_record_options options = {
        .format = stream->format, .fields = (const char *[]){"id"}, .field_count = 1};
    riddle_error error;
    if (riddle_open_records(&options, false, file->source, &file->format, &error) != RIDDLE_OK)
        return fail_mate(stream, file, &error);
    if (!file->format.format)
        return true;
    if (!file->format.has_read_ids) {
        riddle_set_error(&error, RIDDLE_ERROR_FORMAT, "paired files must be FASTQ or FASTA");
        return fail_mate(stream, file, &error);
    }
    /* The second file must then be of the first one's format. */
    stream->format = file->format.layout.format;
    riddle_init_chunk_reader(&file->reader, file->source,
                             riddle_make_record_boundary(&file->format));
    file->reader.max_record_size = MAX_RECORD_SIZE;
    return file->has_reader = true;
}

/* Makes the file's next read available. Returns false at its end, and after setting the error. */
static bool load_read(paired_stream *stream, mate_file *file) {
    while (file->next_index == ARRAY_COUNT(&file->table.records, record_span)) {
        riddle_error error;
        if (file->is_malformed) {
            riddle_set_record_error(&error, RIDDLE_RECORD_MALFORMED, "read %" PRIu64 ": %s",
                                    file->read_count + 1, file->table.error_message);
            return fail_mate(stream, file, &error);
        }
        if (!file->has_reader)
            return false;
        if (!riddle_read_chunk(&file->reader, &file->chunk))
            return riddle_get_reader_status(&file->reader, &error) != RIDDLE_OK &&
                   fail_mate(stream, file, &error);
        file->next_index = file->table.records.size = file->table.fields.size = 0;
        riddle_status status = file->format.format->parse(
            &file->format, (riddle_bytes){file->chunk.text, file->chunk.size}, &file->table);
        file->is_malformed = status == RIDDLE_ERROR_FORMAT;
        if (status == RIDDLE_ERROR_MEMORY) {
            riddle_set_status_error(stream->base.error, status);
            return false;
        }
    }
    return true;
}

static span take_read(mate_file *file, span *id) {
    const uint8_t *text = file->chunk.text;
    riddle_field field = ARRAY_ITEMS(&file->table.fields, riddle_field)[file->next_index];
    record_span record = ARRAY_ITEMS(&file->table.records, record_span)[file->next_index++];
    file->read_count++;
    *id = (span){text + field.start, text + field.end};
    return (span){text + record.start, text + record.end};
}

/* fastq-dump -I numbers the mates of SRR1.7 as SRR1.7.1 and SRR1.7.2. */
static bool are_mates(span first_id, span second_id) {
    if (consume_suffix(&(span){first_id.start, first_id.end}, ".1") &&
        consume_suffix(&second_id, ".2"))
        first_id.end -= 2;
    return span_size(first_id) == span_size(second_id) &&
           bytes_equal(first_id.start, second_id.start, span_size(first_id));
}

/* Sets `pending` to the next pair. Returns false at the end, and after setting the error. */
static bool load_pair(paired_stream *stream) {
    static const uint8_t marker[] = {PAIR_MARKER};
    mate_file *files = stream->files;
    bool has_first = load_read(stream, &files[0]);
    bool has_second = !has_stream_failed(&stream->base) && load_read(stream, &files[1]);
    if (has_first != has_second && !has_stream_failed(&stream->base))
        riddle_set_record_error(stream->base.error, RIDDLE_RECORD_MALFORMED,
                                "the files are out of step: %s ends after %" PRIu64 " reads",
                                files[has_first].source->path, files[has_first].read_count);
    if (!has_first || !has_second)
        return false;
    span ids[2], first = take_read(&files[0], &ids[0]), second = take_read(&files[1], &ids[1]);
    if (!are_mates(ids[0], ids[1])) {
        riddle_set_record_error(stream->base.error, RIDDLE_RECORD_MALFORMED,
                                "the files are out of step: read %" PRIu64 " is \"%s\" and \"%s\"",
                                files[0].read_count, riddle_make_excerpt(ids[0]).text,
                                riddle_make_excerpt(ids[1]).text);
        return false;
    }
    stream->pending[0] = (span){marker, marker + 1};
    stream->pending[1] = first;
    stream->pending[2] = second;
    return true;
}

static size_t read_pairs(byte_stream *base, uint8_t *output, size_t capacity) {
    paired_stream *stream = (paired_stream *)base;
    if (!stream->is_open && !has_stream_failed(base))
        stream->is_open =
            open_mate(stream, &stream->files[0]) && open_mate(stream, &stream->files[1]);
    size_t size = 0;
    while (size < capacity &&
           (!is_empty(stream->pending[2]) || (!has_stream_failed(base) && load_pair(stream)))) {
        for (span *part = stream->pending; part < stream->pending + COUNT_OF(stream->pending);
             part++) {
            size_t part_size = min_size(span_size(*part), capacity - size);
            memcpy(output + size, part->start, part_size);
            part->start += part_size;
            size += part_size;
        }
    }
    return size;
}

static void close_paired_stream(byte_stream *base) {
    paired_stream *stream = (paired_stream *)base;
    for (mate_file *file = stream->files; file < stream->files + 2; file++) {
        if (file->has_reader)
            riddle_destroy_chunk_reader(&file->reader);
        riddle_free_chunk(&file->chunk);
        riddle_record_table_free(&file->table);
        riddle_record_reader_close(&file->format);
        riddle_source_close(file->source);
    }
}

riddle_status riddle_open_paired_source(riddle_source **result, riddle_source *mates[2],
                                        riddle_record_format format, riddle_error *error) {
    static const stream_methods methods = {read_pairs, close_paired_stream};
    char name[2 * sizeof error->path];
    snprintf(name, sizeof name, "%s+%s", mates[0]->path, mates[1]->path);
    riddle_status status =
        riddle_source_open_memory(result, (riddle_bytes){}, name, nullptr, error);
    riddle_source *source = *result;
    paired_stream *stream =
        source ? riddle_create_stream(sizeof *stream, &methods, &source->error) : nullptr;
    if (!stream) {
        riddle_source_close(mates[0]);
        riddle_source_close(mates[1]);
        riddle_source_close(source);
        *result = nullptr;
        return source ? riddle_set_status_error(error, RIDDLE_ERROR_MEMORY) : status;
    }
    stream->format = format;
    stream->files[0].source = mates[0];
    stream->files[1].source = mates[1];
    /* The empty source gets this stream for its own, as text that needs no decoding. */
    riddle_close_stream(source->stream);
    source->stream = &stream->base;
    source->is_detected = true;
    source->has_range = false;
    source->info.stored_size = RIDDLE_SIZE_UNKNOWN;
    return RIDDLE_OK;
}
