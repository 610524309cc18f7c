#include "common/line_batches.h"

#include <unistd.h>

#include "common/output.h"
#include "io/chunk_reader.h"
#include "text/lines.h"

enum { BATCHES_PER_THREAD = 2 };

typedef struct {
    const batch_steps *steps;
    riddle_kernel kernel;
    bool is_live;
} batch_context;

typedef struct {
    riddle_chunk chunk;
    buffer lines, keys, text;
} batch_job;

static line_batch get_batch(batch_job *job) {
    return (line_batch){BUFFER_ITEMS(&job->lines, riddle_bytes),
                        BUFFER_ITEMS(job->keys.size ? &job->keys : &job->lines, riddle_bytes),
                        BUFFER_COUNT(&job->lines, riddle_bytes), &job->text, job};
}

/* Adjacent lines are appended with one copy. */
void print_chosen_lines(line_batch batch, const bool *is_chosen) {
    const bool *end = is_chosen + batch.count;
    for (const bool *first = is_chosen, *after;
         (first = memchr(first, true, (size_t)(end - first))); first = after) {
        for (after = first + 1; after < end && *after;)
            after++;
        const uint8_t *start = batch.lines[first - is_chosen].data;
        riddle_bytes last = batch.lines[after - is_chosen - 1];
        buffer_append(batch.text, start,
                      (size_t)((const uint8_t *)last.data - start) + last.size + 1);
    }
}

static void process_batch(void *opaque_context, void *opaque_job, size_t thread_index) {
    const batch_context *context = opaque_context;
    const batch_steps *steps = context->steps;
    batch_job *job = opaque_job;
    riddle_chunk *chunk = &job->chunk;
    if (steps->is_unsplit) {
        job->lines.size = 0;
        if (chunk->size) {
            BUFFER_PUSH(&job->lines, riddle_bytes) = (riddle_bytes){chunk->text, chunk->size - 1};
            steps->work(steps->context, get_batch(job), thread_index);
        }
        return;
    }
    bool has_cr = memchr(chunk->text, '\r', chunk->size);
    if (has_cr && steps->cr_ends_lines && !riddle_replace_bare_crs(chunk))
        fail_unless_ok(RIDDLE_ERROR_MEMORY);
    if (!riddle_split_lines((riddle_bytes){chunk->text, chunk->size}, LINE_ENDS_LF, context->kernel,
                            &job->lines))
        fail_unless_ok(RIDDLE_ERROR_MEMORY);
    job->keys.size = 0;
    if (has_cr && !steps->verbatim) {
        riddle_bytes *keys = buffer_extend(&job->keys, job->lines.size);
        for (size_t i = 0; i < BUFFER_COUNT(&job->lines, riddle_bytes); i++)
            keys[i] = strip_cr(BUFFER_ITEMS(&job->lines, riddle_bytes)[i]);
    }
    if (steps->work)
        steps->work(steps->context, get_batch(job), thread_index);
}

static bool complete_batch(void *opaque_context, void *opaque_job) {
    const batch_context *context = opaque_context;
    batch_job *job = opaque_job;
    if (context->steps->finish)
        context->steps->finish(context->steps->context, get_batch(job));
    output_buffer(&job->text);
    if (context->is_live)
        output_flush();
    return true;
}

static void destroy_batch(void *opaque_job) {
    batch_job *job = opaque_job;
    buffer_free(&job->lines);
    buffer_free(&job->keys);
    buffer_free(&job->text);
}

static bool check_status(riddle_status status, const riddle_error *error) {
    if (status != RIDDLE_OK) {
        output_flush();
        print_error(error);
    }
    return status == RIDDLE_OK;
}

static bool process_member(riddle_source *member, const batch_steps *steps) {
    batch_context context = {steps, riddle_kernel_select(),
                             riddle_source_get_info(member)->is_live};
    chunk_handlers handlers = {.threads = steps->threads,
                               .jobs_per_thread = BATCHES_PER_THREAD,
                               .job_size = sizeof(batch_job),
                               .context = &context,
                               .process = process_batch,
                               .complete = complete_batch,
                               .destroy = destroy_batch};
    riddle_chunk_reader reader;
    riddle_init_chunk_reader(&reader, member,
                             riddle_make_line_boundary('\n', steps->cr_ends_lines ? '\r' : '\n'));
    riddle_error error;
    riddle_status status = riddle_process_chunks(&reader, &handlers, &error);
    riddle_destroy_chunk_reader(&reader);
    return check_status(status, &error);
}

bool for_line_batches(const char *path, const batch_steps *steps) {
    struct stat output_status;
    riddle_source_options options = {
        .encoding = steps->encoding,
        .verbatim = steps->verbatim,
        .threads = riddle_is_memory_limited() ? 1 : steps->threads,
        .output_status = fstat(STDOUT_FILENO, &output_status) == 0 ? &output_status : nullptr,
        .on_progress = steps->counts_progress ? count_read_bytes : nullptr};
    riddle_source *source;
    riddle_error error;
    if (!check_status(open_operand(&source, path, options, &error), &error))
        return false;
    bool is_complete = true;
    for (riddle_source *member; (member = riddle_source_next_member(source));)
        is_complete &= process_member(member, steps);
    riddle_source_close(source);
    return is_complete;
}
