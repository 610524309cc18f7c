#include "crypto/chunks.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/bits.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/pipeline.h"
#include "crypto/key.h"

enum {
    NONCE_SIZE = 12,
    /* Large enough to amortize the cost of scheduling a job, small enough for a core's cache. */
    CHUNKS_PER_JOB = 3,
    /* Reads and writes are serial, and cannot keep more threads busy. */
    MAX_THREADS = 4,
};

typedef struct {
    alignas(CACHE_LINE) uint8_t bytes[CHUNK_SIZE + TAG_SIZE];
    size_t size; /* without the tag */
} chunk;

typedef struct {
    chunk chunks[CHUNKS_PER_JOB];
    uint64_t first_index;
    size_t chunk_count;   /* chunks that have not failed */
    riddle_status status; /* of the chunk that follows them */
    int error_number;
    EVP_CIPHER_CTX *cipher;
} chunk_job;

typedef struct {
    const chunk_stream *stream;
    uint64_t next_index;
    bool has_ended;
    riddle_status status;
    int error_number;
} transform_state;

static bool read_chunks(void *context, void *slot) {
    transform_state *state = context;
    chunk_job *job = slot;
    if (state->has_ended)
        return false;
    size_t tag_size = state->stream->encrypts ? 0 : TAG_SIZE;
    job->first_index = state->next_index;
    for (job->chunk_count = 0; job->chunk_count < CHUNKS_PER_JOB && !state->has_ended;) {
        chunk *next = &job->chunks[job->chunk_count];
        ssize_t read_size =
            riddle_read_all(state->stream->input_fd, next->bytes, CHUNK_SIZE + tag_size);
        job->error_number = errno;
        job->status = read_size < 0                  ? RIDDLE_ERROR_SYSTEM
                      : (size_t)read_size < tag_size ? RIDDLE_ERROR_DAMAGED
                                                     : RIDDLE_OK;
        next->size = (size_t)read_size - tag_size;
        job->chunk_count += job->status == RIDDLE_OK;
        state->has_ended = next->size != CHUNK_SIZE;
    }
    state->next_index += job->chunk_count;
    return true;
}

/* Encrypts or decrypts `current` in place. */
static bool transform_chunk(const chunk_stream *stream, EVP_CIPHER_CTX *cipher, chunk *current,
                            uint64_t chunk_index) {
    uint8_t nonce[NONCE_SIZE] = {[NONCE_SIZE - 1] = current->size < CHUNK_SIZE};
    for (size_t i = NONCE_SIZE - 1; chunk_index; chunk_index >>= 8)
        nonce[--i] = (uint8_t)chunk_index;
    uint8_t *tag = current->bytes + current->size;
    bool encrypts = stream->encrypts;
    int output_size;
    return EVP_CipherInit_ex2(cipher, nullptr, nullptr, nonce, encrypts, nullptr) &&
           EVP_CipherUpdate(cipher, nullptr, &output_size, stream->header_digest,
                            HEADER_DIGEST_SIZE) &&
           EVP_CipherUpdate(cipher, current->bytes, &output_size, current->bytes,
                            (int)current->size) &&
           (encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, TAG_SIZE, tag) > 0) &&
           EVP_CipherFinal_ex(cipher, tag, &output_size) > 0 &&
           (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, tag) > 0);
}

static void record_failure(chunk_job *job, size_t index, riddle_status status) {
    job->error_number = errno;
    job->status = get_openssl_status(false, status); /* also clears this thread's error queue */
    job->chunk_count = index;
}

static void transform_job(void *context, void *slot, size_t) {
    const chunk_stream *stream = ((const transform_state *)context)->stream;
    chunk_job *job = slot;
    if (!job->cipher && (!(job->cipher = EVP_CIPHER_CTX_new()) ||
                         !EVP_CipherInit_ex2(job->cipher, EVP_aes_256_gcm(), stream->key, nullptr,
                                             stream->encrypts, nullptr))) {
        record_failure(job, 0, RIDDLE_ERROR_CRYPTO);
    }
    for (size_t i = 0; i < job->chunk_count; i++) {
        if (!transform_chunk(stream, job->cipher, &job->chunks[i], job->first_index + i)) {
            record_failure(job, i, stream->encrypts ? RIDDLE_ERROR_CRYPTO : RIDDLE_ERROR_DAMAGED);
        }
    }
}

static bool write_chunks(void *context, void *slot) {
    transform_state *state = context;
    const chunk_job *job = slot;
    size_t tag_size = state->stream->encrypts ? TAG_SIZE : 0;
    state->status = job->status;
    state->error_number = job->error_number;
    for (const chunk *current = job->chunks; current < job->chunks + job->chunk_count; current++) {
        if (!riddle_write_all(state->stream->output_fd, current->bytes, current->size + tag_size)) {
            state->status = RIDDLE_ERROR_SYSTEM;
            state->error_number = errno;
            break;
        }
    }
    return state->status == RIDDLE_OK;
}

static void destroy_job(void *slot) {
    chunk_job *job = slot;
    EVP_CIPHER_CTX_free(job->cipher);
    OPENSSL_cleanse(job->chunks, sizeof job->chunks);
}

riddle_status riddle_transform_chunks(const chunk_stream *stream) {
    transform_state state = {.stream = stream};
    /* After a failure, a thread that was reading ahead could block on a pipe forever. */
    struct stat input;
    bool is_large_file = fstat(stream->input_fd, &input) == 0 && S_ISREG(input.st_mode) &&
                         input.st_size > CHUNKS_PER_JOB * CHUNK_SIZE;
    pipeline_config config = {
        .threads = is_large_file ? min_size(max_size(stream->threads, 1), MAX_THREADS) : 1,
        .jobs_per_thread = 2,
        .job_size = sizeof(chunk_job),
        .context = &state,
        .fetch = read_chunks,
        .process = transform_job,
        .complete = write_chunks,
        .destroy = destroy_job};
    riddle_status status = riddle_run_pipeline(&config);
    if (state.status != RIDDLE_OK)
        errno = state.error_number; /* the failure may have been on another thread */
    return status != RIDDLE_OK ? status : state.status;
}
