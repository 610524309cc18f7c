#include "io/chunk_reader.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

#include "io/source.h"

/* The space before a chunk's new bytes, for the partial record of the previous chunk. A multiple
 * of the cache line: on some processors the kernel's copy is otherwise twice as slow. */
enum { HEADROOM = 16 << 10 };

/* A few hundred bytes can decompress to a record that fills any memory. */
static constexpr size_t MAX_DECODED_RECORD_SIZE = (size_t)4 << 30;

void riddle_init_chunk_reader(riddle_chunk_reader *reader, riddle_source *source,
                              record_boundary boundary) {
    memset(reader, 0, offsetof(riddle_chunk_reader, error.path));
    reader->source = source;
    reader->boundary = boundary;
    reader->offset = source->text_offset;
    reader->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    reader->aligned = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

void riddle_destroy_chunk_reader(riddle_chunk_reader *reader) {
    riddle_unmap_source(reader->source, &reader->mapping);
    array_free(&reader->partial);
}

void riddle_free_chunk(riddle_chunk *chunk) {
    array_free(&chunk->storage);
    array_free(&chunk->block.data);
}

riddle_status riddle_get_reader_status(const riddle_chunk_reader *reader, riddle_error *error) {
    return riddle_copy_source_error(error, &reader->error, reader->source->path);
}

riddle_bytes riddle_peek_partial_record(const riddle_chunk_reader *reader) {
    return (riddle_bytes){reader->is_partial_mapped ? reader->mapping.text + reader->offset
                                                    : array_data(&reader->partial),
                          reader->partial_size};
}

uint8_t *riddle_make_chunk_writable(riddle_chunk *chunk) {
    if (chunk->origin == CHUNK_MAPPED) {
        chunk->storage.size = 0;
        if (!array_append(&chunk->storage, chunk->text, chunk->size))
            return nullptr;
        chunk->text = array_data(&chunk->storage);
        chunk->origin = CHUNK_READ;
    }
    return (uint8_t *)chunk->text;
}

/* Empties the storage but for its headroom, and returns space for `capacity` bytes after that. */
static uint8_t *reserve_storage(riddle_chunk *chunk, size_t capacity) {
    chunk->storage.size = 0;
    uint8_t *storage = array_reserve(&chunk->storage, HEADROOM + capacity);
    if (!storage) {
        riddle_set_status_error(&chunk->error, RIDDLE_ERROR_MEMORY);
        chunk->size = 0;
        return nullptr;
    }
    chunk->storage.size = HEADROOM;
    return storage + HEADROOM;
}

/* Skips a hole only if the whole previous chunk lay in it, so that no record is open. */
static void skip_hole(riddle_source *source, riddle_chunk *chunk) {
    uint64_t start = source->range.start, end = start + source->range.size;
    if (source->text_offset < 2 * (uint64_t)CHUNK_SIZE)
        return;
    off_t data = lseek(source->fd, (off_t)(start + source->text_offset - CHUNK_SIZE), SEEK_DATA);
    if (data < 0 && errno != ENXIO)
        return;
    uint64_t hole_end =
        min_size(data < 0 ? end : (uint64_t)data, end - 1) / CHUNK_SIZE * CHUNK_SIZE;
    chunk->skipped_size = saturating_sub(hole_end, start + source->text_offset);
    source->text_offset += chunk->skipped_size;
    report_progress(&source->options, chunk->skipped_size);
}

/* The last range is read even if the file is mapped: a mapping shows zeros, and raises no signal,
 * where a file was truncated within its last page. */
static void claim_range(riddle_chunk_reader *reader, riddle_chunk *chunk) {
    riddle_source *source = reader->source;
    if (reader->has_holes)
        skip_hole(source, chunk);
    uint64_t file_offset = source->range.start + source->text_offset;
    uint64_t remaining_size = source->range.size - source->text_offset;
    chunk->range_offset = source->text_offset;
    chunk->size = min_size(CHUNK_SIZE - file_offset % CHUNK_SIZE, remaining_size);
    chunk->is_last = chunk->size == remaining_size;
    chunk->origin = reader->mapping.text && !chunk->is_last ? CHUNK_MAPPED : CHUNK_IN_RANGE;
    source->text_offset += chunk->size;
}

void riddle_lend_chunk_storage(riddle_chunk *chunk, riddle_source *source) {
    byte_stream *stream = source->stream;
    /* Clearing the storage of a whole chunk would be 5% of a run on one small file. */
    size_t capacity =
        source->info.stored_size < DETECTION_READ_SIZE ? DETECTION_READ_SIZE : CHUNK_SIZE;
    if (!stream || source->is_detected || stream->buffer.size > 0 ||
        !reserve_storage(chunk, capacity))
        return;
    swap_arrays(&chunk->storage, &stream->buffer);
    stream->consumed_size = HEADROOM;
}

/* Takes the stream's buffer if that is laid out as a chunk's storage, as a lent one is. */
static bool take_stream_buffer(byte_stream *stream, riddle_chunk *chunk) {
    size_t size = peek_stream(stream).size;
    if (stream->consumed_size != HEADROOM || size == 0)
        return false;
    swap_arrays(&chunk->storage, &stream->buffer);
    stream->buffer.size = stream->consumed_size = 0;
    chunk->size = size;
    return true;
}

static bool copy_from_stream(byte_stream *stream, riddle_chunk *chunk) {
    uint8_t *output = reserve_storage(chunk, CHUNK_SIZE);
    if (output) {
        chunk->size = riddle_read_stream(stream, output, CHUNK_SIZE);
        chunk->storage.size += chunk->size;
    }
    return output;
}

static void read_from_stream(riddle_source *source, byte_stream *stream, riddle_chunk *chunk) {
    bool has_read =
        stream && (take_stream_buffer(stream, chunk) || copy_from_stream(stream, chunk));
    source->text_offset += chunk->size;
    chunk->is_last = !has_read || (stream->has_ended && peek_stream(stream).size == 0);
    if (chunk->is_last && source->error.status != RIDDLE_OK)
        chunk->error = source->error;
}

bool riddle_fetch_chunk(riddle_chunk_reader *reader, riddle_chunk *chunk) {
    if (reader->has_fetched_last || reader->has_failed)
        return false;
    chunk->sequence_number = reader->fetched_count++;
    chunk->error.status = RIDDLE_OK;
    chunk->size = chunk->skipped_size = 0;
    chunk->is_last = chunk->has_added_terminator = false;
    chunk->origin = CHUNK_READ;
    byte_stream *stream = riddle_get_text_stream(reader->source);
    if (reader->reads_ranges)
        claim_range(reader, chunk);
    else if (stream && reader->takes_blocks && riddle_take_encoded_block(stream, &chunk->block))
        chunk->origin = CHUNK_ENCODED;
    else
        read_from_stream(reader->source, stream, chunk);
    reader->has_fetched_last = chunk->is_last;
    return true;
}

static void load_new_bytes(const riddle_chunk_reader *reader, riddle_chunk *chunk) {
    const riddle_source *source = reader->source;
    if (chunk->origin == CHUNK_MAPPED) {
        /* Takes the page fault here that the align step would take while others wait. */
        (void)*(const volatile uint8_t *)(reader->mapping.text + chunk->range_offset + chunk->size -
                                          1);
    } else if (chunk->origin == CHUNK_IN_RANGE) {
        uint8_t *output = reserve_storage(chunk, chunk->size);
        if (output && !riddle_read_range(&source->range, output, chunk->size, chunk->range_offset,
                                         &chunk->error))
            chunk->size = 0;
        chunk->storage.size += chunk->size;
    } else if (chunk->origin == CHUNK_ENCODED && reserve_storage(chunk, 0)) {
        riddle_decode_block(&chunk->block, &chunk->storage, &chunk->error);
        chunk->size = chunk->storage.size - HEADROOM;
    }
    if (reader->reads_ranges)
        report_progress(&source->options,
                        min_size(chunk->size, saturating_sub(chunk->range_offset + chunk->size,
                                                             reader->reported_offset)));
}

/* The number of bytes of `text` that belong in this chunk. */
static size_t find_chunk_end(const riddle_chunk_reader *reader, const riddle_chunk *chunk,
                             riddle_bytes text) {
    if (chunk->is_last && chunk->error.status == RIDDLE_OK)
        return text.size;
    if (text.size == reader->partial_size)
        return 0;
    size_t end = reader->boundary.find_last(&reader->boundary, text, reader->partial_size);
    assert(end <= text.size);
    return end;
}

static void align_mapped_chunk(riddle_chunk_reader *reader, riddle_chunk *chunk) {
    riddle_bytes text = {reader->mapping.text + reader->offset, reader->partial_size + chunk->size};
    chunk->text = text.data;
    chunk->size = find_chunk_end(reader, chunk, text);
    reader->partial_size = text.size - chunk->size;
    reader->is_partial_mapped = true;
}

/* A partial record that exceeds the headroom grows in `reader->partial`, which becomes the chunk's
 * storage once the record is whole. So a long record is copied only once. */
static bool align_stored_chunk(riddle_chunk_reader *reader, riddle_chunk *chunk) {
    riddle_bytes partial = riddle_peek_partial_record(reader);
    if (chunk->size == 0 && !reserve_storage(chunk, 0))
        return false;
    uint8_t *new_bytes = array_data(&chunk->storage) + HEADROOM;
    riddle_bytes text = {.size = partial.size + chunk->size};
    bool is_long = partial.size > HEADROOM;
    if (!is_long) {
        text.data =
            partial.size ? memcpy(new_bytes - partial.size, partial.data, partial.size) : new_bytes;
    } else {
        reader->partial.size = reader->is_partial_mapped ? 0 : partial.size;
        if ((reader->is_partial_mapped &&
             !array_append(&reader->partial, partial.data, partial.size)) ||
            !array_append(&reader->partial, new_bytes, chunk->size))
            return false;
        text.data = array_data(&reader->partial);
    }
    chunk->text = text.data;
    chunk->size = find_chunk_end(reader, chunk, text);
    reader->partial_size = text.size - chunk->size;
    reader->is_partial_mapped = false;
    if (is_long && chunk->size == 0)
        return true;
    if (is_long)
        swap_arrays(&chunk->storage, &reader->partial);
    reader->partial.size = 0;
    return reader->partial_size == 0 ||
           array_append(&reader->partial, chunk->text + chunk->size, reader->partial_size);
}

/* An array always has capacity for one more byte. */
static void add_missing_terminator(const record_boundary *boundary, riddle_chunk *chunk) {
    if (!boundary->adds_terminator || chunk->size == 0)
        return;
    uint8_t *end = (uint8_t *)chunk->text + chunk->size;
    if (end[-1] != boundary->terminator && end[-1] != boundary->other_terminator) {
        *end = boundary->terminator;
        chunk->size++;
        chunk->has_added_terminator = true;
    }
}

static void check_record_size(const riddle_chunk_reader *reader, riddle_error *error) {
    const riddle_source *source = reader->source;
    size_t max_size = reader->max_record_size;
    if (max_size == 0)
        max_size =
            source->is_decoded || source->info.is_member ? MAX_DECODED_RECORD_SIZE : SIZE_MAX;
    if (reader->partial_size > max_size)
        riddle_set_source_error(error, RIDDLE_SOURCE_OVER_LIMIT, "a line is over %zu MiB",
                                max_size >> 20);
}

static void align_chunk(riddle_chunk_reader *reader, riddle_chunk *chunk) {
    if (reader->error.status != RIDDLE_OK) {
        chunk->size = 0;
        return;
    }
    reader->offset += chunk->skipped_size;
    if (chunk->origin == CHUNK_MAPPED) {
        align_mapped_chunk(reader, chunk);
    } else if (!align_stored_chunk(reader, chunk)) {
        riddle_set_status_error(&chunk->error, RIDDLE_ERROR_MEMORY);
        chunk->size = 0;
    }
    chunk->offset = reader->offset;
    reader->offset += chunk->size;
    if (chunk->error.status == RIDDLE_OK)
        check_record_size(reader, &chunk->error);
    if (chunk->error.status != RIDDLE_OK) {
        reader->error = chunk->error;
        reader->has_failed = true;
    } else if (chunk->is_last) {
        add_missing_terminator(&reader->boundary, chunk);
    }
}

void riddle_load_chunk(riddle_chunk_reader *reader, riddle_chunk *chunk) {
    load_new_bytes(reader, chunk);
    pthread_mutex_lock(&reader->lock);
    while (reader->aligned_count != chunk->sequence_number)
        pthread_cond_wait(&reader->aligned, &reader->lock);
    align_chunk(reader, chunk);
    reader->aligned_count++;
    pthread_mutex_unlock(&reader->lock);
    pthread_cond_broadcast(&reader->aligned);
}

bool riddle_read_chunk(riddle_chunk_reader *reader, riddle_chunk *chunk) {
    while (riddle_fetch_chunk(reader, chunk)) {
        riddle_load_chunk(reader, chunk);
        if (chunk->size > 0)
            return true;
    }
    return false;
}
