#include "io/read_ahead.h"

#include <assert.h>
#include <pthread.h>

#include "base/parallel.h"
#include "base/pipeline.h"
#include "io/decoder_stream.h"

enum { QUEUE_CAPACITY = 6, JOBS_PER_THREAD = 2 };

typedef struct {
    byte_stream base;
    size_t threads;
    pthread_t thread;
    bool has_thread;

    /* Only for the producer. */
    riddle_error inner_error;
    bool has_seen_block, pauses_at_block;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    riddle_array queue[QUEUE_CAPACITY];
    size_t added_count, removed_count;
    bool is_finished, is_cancelled;
    riddle_error error; /* follows the last buffer */

    size_t front_offset; /* only for the consumer */
} read_ahead_stream;

typedef struct {
    riddle_array data;
    encoded_block block;
    bool is_encoded;
    riddle_error error;
} read_ahead_job;

static bool fetch_job(void *context, void *opaque_job) {
    read_ahead_stream *stream = context;
    read_ahead_job *job = opaque_job;
    if (stream->pauses_at_block && stream->has_seen_block)
        return false;
    job->data.size = 0;
    job->is_encoded = riddle_take_encoded_block(stream->base.inner, &job->block);
    stream->has_seen_block |= job->is_encoded;
    if (job->is_encoded)
        return true;
    uint8_t *output = array_reserve(&job->data, CHUNK_SIZE);
    if (output)
        job->data.size = riddle_read_stream(stream->base.inner, output, CHUNK_SIZE);
    else
        riddle_set_status_error(&stream->inner_error, RIDDLE_ERROR_MEMORY);
    return job->data.size > 0;
}

static void decode_job(void *, void *opaque_job, size_t) {
    read_ahead_job *job = opaque_job;
    if (job->is_encoded)
        riddle_decode_block(&job->block, &job->data, &job->error);
}

static bool enqueue_job(void *context, void *opaque_job) {
    read_ahead_stream *stream = context;
    read_ahead_job *job = opaque_job;
    pthread_mutex_lock(&stream->lock);
    while (stream->added_count - stream->removed_count == QUEUE_CAPACITY && !stream->is_cancelled)
        pthread_cond_wait(&stream->changed, &stream->lock);
    if (job->data.size > 0 && !stream->is_cancelled)
        swap_arrays(&job->data, &stream->queue[stream->added_count++ % QUEUE_CAPACITY]);
    if (job->error.status != RIDDLE_OK)
        stream->error = job->error;
    bool is_stopped = stream->is_cancelled |= job->error.status != RIDDLE_OK;
    pthread_mutex_unlock(&stream->lock);
    pthread_cond_broadcast(&stream->changed);
    return !is_stopped;
}

static void destroy_job(void *opaque_job) {
    read_ahead_job *job = opaque_job;
    array_free(&job->data);
    array_free(&job->block.data);
}

/* More than one thread is of use only once the data has shown that it has independent blocks. */
static void *run_producer(void *context) {
    read_ahead_stream *stream = context;
    pipeline_config config = {.threads = 1,
                              .jobs_per_thread = JOBS_PER_THREAD,
                              .job_size = sizeof(read_ahead_job),
                              .context = stream,
                              .fetch = fetch_job,
                              .process = decode_job,
                              .complete = enqueue_job,
                              .destroy = destroy_job};
    stream->pauses_at_block = true;
    riddle_status status = riddle_run_pipeline(&config);
    if (status == RIDDLE_OK && stream->has_seen_block && stream->error.status == RIDDLE_OK) {
        stream->pauses_at_block = false;
        config.threads = stream->threads;
        status = riddle_run_pipeline(&config);
    }
    if (status != RIDDLE_OK)
        riddle_set_status_error(&stream->inner_error, status);
    pthread_mutex_lock(&stream->lock);
    if (stream->error.status == RIDDLE_OK)
        stream->error = stream->inner_error;
    stream->is_finished = true;
    pthread_mutex_unlock(&stream->lock);
    pthread_cond_broadcast(&stream->changed);
    return nullptr;
}

static size_t read_queue(byte_stream *base, uint8_t *output, size_t capacity) {
    read_ahead_stream *stream = (read_ahead_stream *)base;
    pthread_mutex_lock(&stream->lock);
    while (stream->added_count == stream->removed_count && !stream->is_finished)
        pthread_cond_wait(&stream->changed, &stream->lock);
    bool is_empty = stream->added_count == stream->removed_count;
    pthread_mutex_unlock(&stream->lock);
    if (is_empty) {
        if (stream->error.status != RIDDLE_OK)
            *base->error = stream->error;
        return 0;
    }
    const riddle_array *front = &stream->queue[stream->removed_count % QUEUE_CAPACITY];
    size_t size = min_size(capacity, front->size - stream->front_offset);
    memcpy(output, array_data(front) + stream->front_offset, size);
    stream->front_offset += size;
    if (stream->front_offset == front->size) {
        stream->front_offset = 0;
        pthread_mutex_lock(&stream->lock);
        stream->removed_count++;
        pthread_mutex_unlock(&stream->lock);
        pthread_cond_broadcast(&stream->changed);
    }
    return size;
}

static void close_queue(byte_stream *base) {
    read_ahead_stream *stream = (read_ahead_stream *)base;
    pthread_mutex_lock(&stream->lock);
    stream->is_cancelled = true;
    pthread_mutex_unlock(&stream->lock);
    pthread_cond_broadcast(&stream->changed);
    if (stream->has_thread)
        pthread_join(stream->thread, nullptr);
    for (size_t i = 0; i < QUEUE_CAPACITY; i++)
        array_free(&stream->queue[i]);
}

byte_stream *riddle_open_read_ahead_stream(byte_stream *inner, size_t threads) {
    static const stream_methods methods = {read_queue, close_queue};
    assert(!inner->is_live);
    read_ahead_stream *stream = has_stream_failed(inner)
                                    ? nullptr
                                    : riddle_create_stream(sizeof *stream, &methods, nullptr);
    if (!stream)
        return inner;
    stream->base.error = inner->error;
    stream->base.inner = inner;
    stream->threads = min_size(threads, MAX_THREADS);
    stream->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    stream->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    redirect_stream_errors(inner, &stream->inner_error);
    stream->has_thread = pthread_create(&stream->thread, nullptr, run_producer, stream) == 0;
    if (stream->has_thread)
        return &stream->base;
    redirect_stream_errors(inner, stream->base.error);
    stream->base.inner = nullptr;
    riddle_close_stream(&stream->base);
    return inner;
}
