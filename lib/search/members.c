#include "search/members.h"

#include <stdlib.h>

#include "base/pipeline.h"
#include "io/members.h"

/* How far a thread may run ahead of one that has a large member. */
enum { MEMBERS_PER_THREAD = 256 };

static void search_in_sequence(searcher *search, file_scratch *scratch, file_request request) {
    riddle_source *source = request.source;
    while (should_continue(search) && (request.source = riddle_source_next_member(source)))
        riddle_search_file_chunks(search, scratch, request);
}

typedef struct {
    searcher *search;
    file_request request;
    file_scratch *scratches; /* one for each thread */
    size_t fetched_count;
    atomic_size_t completed_count;
} member_search;

typedef struct {
    riddle_source *member;
    riddle_output output;
} member_job;

static bool fetch_member(void *context, void *job_memory) {
    member_search *state = context;
    member_job *job = job_memory;
    riddle_output_start(&job->output, state->search, job);
    job->output.completed_count = &state->completed_count;
    job->output.job_index = state->fetched_count++;
    return !is_stopped(state->search) && (job->member = riddle_take_member(state->request.source));
}

static void process_member(void *context, void *job_memory, size_t thread_index) {
    member_search *state = context;
    member_job *job = job_memory;
    search_in_sequence(state->search, &state->scratches[thread_index],
                       (file_request){.source = job->member,
                                      .output = &job->output,
                                      .is_in_directory = state->request.is_in_directory});
    riddle_source_close(job->member);
}

static bool complete_member(void *context, void *job_memory) {
    member_search *state = context;
    riddle_output_complete(&((member_job *)job_memory)->output, MAX_IDLE_FILE_OUTPUT_SIZE);
    state->completed_count++;
    return !is_stopped(state->search);
}

static void destroy_member_job(void *job_memory) {
    riddle_output_free(&((member_job *)job_memory)->output);
}

/* The jobs' output bypasses the archive's, so the archive must be first. */
static riddle_status search_in_parallel(searcher *search, file_request request) {
    riddle_output_wait_until_first(request.output);
    size_t threads = search->options.threads;
    member_search state = {
        .search = search, .request = request, .scratches = calloc(threads, sizeof(file_scratch))};
    if (!state.scratches)
        return RIDDLE_ERROR_MEMORY;
    pipeline_config config = {.threads = threads,
                              .jobs_per_thread = MEMBERS_PER_THREAD,
                              .job_size = sizeof(member_job),
                              .context = &state,
                              .fetch = fetch_member,
                              .process = process_member,
                              .complete = complete_member,
                              .destroy = destroy_member_job};
    riddle_status status = riddle_run_pipeline(&config);
    for (size_t i = 0; i < threads; i++)
        riddle_free_file_scratch(search, &state.scratches[i]);
    free(state.scratches);
    return status;
}

void riddle_search_members(searcher *search, file_scratch *scratch, file_request request) {
    size_t min_stored_size = request.is_only_job ? MIN_SIZE_FOR_THREADS / TYPICAL_COMPRESSION_RATIO
                                                 : MIN_STORED_SIZE_FOR_ALL_THREADS;
    if (search->options.threads == 1 || request.source->info.stored_size < min_stored_size ||
        !riddle_has_independent_members(request.source)) {
        search_in_sequence(search, scratch, request);
        return;
    }
    riddle_status status = search_in_parallel(search, request);
    if (status != RIDDLE_OK)
        riddle_searcher_abort(search, status);
}
