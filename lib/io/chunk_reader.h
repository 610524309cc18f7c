/* Reads a source as chunks of whole records, on one thread or on many. A chunk takes three steps:
 *
 *     fetch   in order      read bytes, or only claim a range of the file or an encoded block
 *     load    in parallel   read or map that range; decompress or transcode that block
 *     align   in order      prepend the partial record of the previous chunk, and cut off its own
 *
 * The caller says where records end, so lines, CSV with quoted newlines and FASTQ all get the same
 * parallel reading. No chunk that reaches the caller is empty. */
#ifndef RIDDLE_IO_CHUNK_READER_H
#define RIDDLE_IO_CHUNK_READER_H

#include <pthread.h>

#include "io/decoder_stream.h"
#include "io/mapping.h"

typedef struct record_boundary {
    /* Returns the size of the whole records in `text`, which starts at a record; 0 if there is
     * none. The first `seen_size` bytes ended the `text` of the previous call, so a function that
     * keeps its state in `context` never scans a byte twice. It is called in order, by one thread
     * at a time. What remains at the end of the input becomes the last chunk. */
    size_t (*find_last)(const struct record_boundary *boundary, riddle_bytes text,
                        size_t seen_size);
    void *context;
    /* If `adds_terminator`, input that ends in neither byte gets `terminator` appended. */
    uint8_t terminator, other_terminator;
    bool adds_terminator;
} record_boundary;

/* Lines that end in either byte. Pass the same byte twice for one. CRLF is never split. */
record_boundary riddle_make_line_boundary(uint8_t terminator, uint8_t other_terminator);

/* Starts zeroed, and may be reused with any reader. */
typedef struct {
    const uint8_t *text; /* valid until the chunk is reused or the reader is destroyed */
    size_t size;
    uint64_t offset;           /* of `text` in the decoded input */
    uint64_t skipped_size;     /* the number of NULs left out before `text`; see `skips_holes` */
    bool has_added_terminator; /* the last byte is not in the input */

    /* Private to the reader. */
    enum { CHUNK_READ, CHUNK_IN_RANGE, CHUNK_MAPPED, CHUNK_ENCODED } origin;
    bool is_last;
    uint64_t sequence_number, range_offset;
    riddle_array storage;
    encoded_block block;
    void (*destroy_job)(void *job);
    riddle_error error;
} riddle_chunk;

void riddle_free_chunk(riddle_chunk *chunk);

/* Optional, right after opening `source`: has it read its first bytes into the storage of `chunk`,
 * which must then be the first chunk read. That saves a small file an allocation and a copy. */
void riddle_lend_chunk_storage(riddle_chunk *chunk, riddle_source *source);

/* Returns `chunk->text` for writing, after copying it if it is mapped; nullptr without memory. */
[[nodiscard]] uint8_t *riddle_make_chunk_writable(riddle_chunk *chunk);

/* Replaces each CR that no LF follows with an LF. Returns false if it cannot allocate. */
[[nodiscard]] bool riddle_replace_bare_crs(riddle_chunk *chunk);

typedef struct {
    riddle_source *source;
    record_boundary boundary; /* may be changed between calls */
    /* A longer record is an error. 0 means any size if the text is stored, 4 GiB if decoded. */
    size_t max_record_size;
    /* Lets riddle_process_chunks leave out most of each hole in a sparse file. NUL must end a
     * record, so that a hole is only empty records. */
    bool skips_holes;

    /* Private. The state of the fetch step: */
    bool takes_blocks, reads_ranges, has_holes, has_fetched_last;
    uint64_t fetched_count;
    uint64_t reported_offset; /* the stream has counted the bytes before it as progress */
    source_mapping mapping;
    /* The state of the align step: */
    pthread_mutex_t lock;
    pthread_cond_t aligned;
    uint64_t aligned_count, offset;
    size_t partial_size;    /* of the record that starts at `offset` */
    bool is_partial_mapped; /* and so not in `partial` */
    riddle_array partial;
    atomic_bool has_failed; /* tells the fetch step that `error` is set */
    riddle_error error;
} riddle_chunk_reader;

/* `source` is a member, or no archive, and must outlive the reader. */
void riddle_init_chunk_reader(riddle_chunk_reader *reader, riddle_source *source,
                              record_boundary boundary);
void riddle_destroy_chunk_reader(riddle_chunk_reader *reader);

/* Reads the next chunk on this thread. Returns false at the end and on failure, which
 * riddle_get_reader_status tells apart. A record that a failure cut short is dropped. */
bool riddle_read_chunk(riddle_chunk_reader *reader, riddle_chunk *chunk);

[[nodiscard]] riddle_status riddle_get_reader_status(const riddle_chunk_reader *reader,
                                                     riddle_error *error);

/* The bytes that were read beyond the last chunk. Valid between calls of riddle_read_chunk. */
riddle_bytes riddle_peek_partial_record(const riddle_chunk_reader *reader);

/* A job is the caller's struct of `job_size` bytes, whose FIRST field is a riddle_chunk. It starts
 * zeroed and is reused. It is a job of base/pipeline.h, so `process` may use stages. */
typedef struct {
    /* The maximum. One is used for small inputs, and until a pipe has proved to be large. A caller
     * that may stop early should pass 1 for a live source: a thread could be blocked reading it. */
    size_t threads;
    size_t jobs_per_thread; /* 0 selects the default */
    size_t job_size;
    void *context;
    /* In parallel. `thread_index` is below `threads`. May be nullptr. */
    void (*process)(void *context, void *job, size_t thread_index);
    /* In order, one at a time. Returning false stops the reading. May be nullptr. */
    bool (*complete)(void *context, void *job);
    /* Frees what the job holds besides its chunk. May be nullptr. */
    void (*destroy)(void *job);
} chunk_handlers;

/* Passes all remaining chunks to `handlers`; riddle_read_chunk may have read the first ones.
 * If `complete` stops it, the result is RIDDLE_OK whatever lies further on. */
[[nodiscard]] riddle_status riddle_process_chunks(riddle_chunk_reader *reader,
                                                  const chunk_handlers *handlers,
                                                  riddle_error *error);

/* The steps, for a pipeline of your own, such as one over two inputs. Fetch on one thread at a
 * time, until it returns false. Then load (and so align) each fetched chunk, on any thread; that
 * waits for the earlier ones. A loaded chunk may be empty. */
bool riddle_fetch_chunk(riddle_chunk_reader *reader, riddle_chunk *chunk);
void riddle_load_chunk(riddle_chunk_reader *reader, riddle_chunk *chunk);

#endif
