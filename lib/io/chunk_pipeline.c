/* riddle_process_chunks: chooses how to read a source, and runs the chunk reader on threads. */
#include "base/pipeline.h"
#include "io/chunk_reader.h"
#include "io/source.h"

enum { DEFAULT_JOBS_PER_THREAD = 4 };

typedef struct {
    riddle_chunk_reader *reader;
    const chunk_handlers *handlers;
    bool pauses_when_large; /* so that the caller can resume with more threads */
    bool is_stopped;        /* by `complete` */
} chunk_pipeline;

static bool fetch_job(void *context, void *job) {
    const chunk_pipeline *pipeline = context;
    riddle_chunk *chunk = job;
    chunk->destroy_job = pipeline->handlers->destroy;
    if (pipeline->pauses_when_large && pipeline->reader->offset >= MIN_SIZE_FOR_THREADS)
        return false;
    return riddle_fetch_chunk(pipeline->reader, chunk);
}

static void process_job(void *context, void *job, size_t thread_index) {
    const chunk_pipeline *pipeline = context;
    riddle_chunk *chunk = job;
    riddle_load_chunk(pipeline->reader, chunk);
    if (chunk->size > 0 && pipeline->handlers->process)
        pipeline->handlers->process(pipeline->handlers->context, job, thread_index);
}

static bool complete_job(void *context, void *job) {
    chunk_pipeline *pipeline = context;
    const riddle_chunk *chunk = job;
    if (chunk->size == 0)
        return true;
    if (pipeline->handlers->complete)
        pipeline->is_stopped = !pipeline->handlers->complete(pipeline->handlers->context, job);
    riddle_release_mapped_pages(&pipeline->reader->mapping, chunk->offset);
    return !pipeline->is_stopped;
}

static void destroy_job(void *job) {
    riddle_chunk *chunk = job;
    if (chunk->destroy_job)
        chunk->destroy_job(job);
    riddle_free_chunk(chunk);
}

static riddle_status run_on_threads(chunk_pipeline *pipeline, size_t threads) {
    const chunk_handlers *handlers = pipeline->handlers;
    /* A decoded block can take tens of megabytes, on each thread. */
    pipeline->reader->takes_blocks = threads > 1 && !riddle_is_memory_limited();
    pipeline_config config = {.threads = threads,
                              .jobs_per_thread = handlers->jobs_per_thread
                                                     ? handlers->jobs_per_thread
                                                     : DEFAULT_JOBS_PER_THREAD,
                              .job_size = handlers->job_size,
                              .context = pipeline,
                              .fetch = fetch_job,
                              .process = process_job,
                              .complete = complete_job,
                              .destroy = destroy_job};
    return riddle_run_pipeline(&config);
}

/* Switches to reading by offset, if that allows a mapping or parallel reads. A file that has given
 * more bytes than its stated size, as those under /proc do, can only be read in sequence. */
static void prefer_ranges(riddle_chunk_reader *reader, size_t threads) {
    const riddle_source *source = reader->source;
    if (!source->info.is_seekable || reader->reads_ranges ||
        source->range.size < source->text_offset + MIN_SIZE_FOR_THREADS)
        return;
    reader->has_holes = reader->skips_holes && source->fd >= 0 &&
                        source->status.st_blocks * S_BLKSIZE < source->status.st_size / 2;
    /* Reading ahead in a mapping would fill the page cache with the zeros of the holes. */
    if (!reader->has_holes)
        reader->mapping = riddle_map_source(source);
    reader->reads_ranges = reader->mapping.text || reader->has_holes || threads > 1;
    reader->reported_offset = source->text_offset + peek_stream(source->stream).size;
}

riddle_status riddle_process_chunks(riddle_chunk_reader *reader, const chunk_handlers *handlers,
                                    riddle_error *error) {
    riddle_detect_source_format(reader->source);
    size_t threads = max_size(handlers->threads, 1);
    prefer_ranges(reader, threads);
    chunk_pipeline pipeline = {.reader = reader, .handlers = handlers};
    riddle_status status = RIDDLE_OK;
    if (threads > 1 && !reader->reads_ranges && reader->offset < MIN_SIZE_FOR_THREADS) {
        pipeline.pauses_when_large = true;
        status = run_on_threads(&pipeline, 1);
        pipeline.pauses_when_large = false;
    }
    if (status == RIDDLE_OK && !pipeline.is_stopped && !reader->has_fetched_last &&
        !reader->has_failed)
        status = run_on_threads(&pipeline, threads);
    if (status != RIDDLE_OK)
        riddle_set_status_error(&reader->error, status);
    return pipeline.is_stopped ? RIDDLE_OK : riddle_get_reader_status(reader, error);
}
