#include "search/file.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/pipeline.h"
#include "io/source.h"
#include "search/deliver.h"
#include "search/file_events.h"
#include "search/head.h"
#include "search/select.h"
#include "search/sequence.h"

enum {
    /* With fewer records and matches, a chunk is delivered serially, when it is completed. That is
     * faster than waiting to be sequenced in order to deliver it in parallel. */
    MIN_ITEMS_FOR_PARALLEL_DELIVERY = 256,
};

typedef struct {
    searcher *search;
    file_request request;
    searched_file *file;
    search_worker *worker; /* for the steps that are done in order */
    riddle_chunk_reader *reader;
    bool has_cr_lines;
    file_sequence sequence;
    uint64_t selected_end;
    bool is_done; /* no later chunk is needed */

    /* For the chunk pipeline. */
    size_t threads;
    search_worker **thread_workers;
} file_search;

typedef struct {
    riddle_chunk input;
    search_chunk chunk;
    riddle_output output;
    bool is_delivered;
} chunk_job;

void riddle_free_file_scratch(searcher *search, file_scratch *scratch) {
    riddle_release_worker(search, scratch->worker);
    riddle_free_chunk(&scratch->input);
    free_search_chunk(&scratch->chunk);
}

static void select_in_chunk(file_search *state, search_worker *worker, riddle_chunk *input,
                            search_chunk *chunk) {
    if (state->has_cr_lines && !riddle_replace_bare_crs(input))
        riddle_searcher_abort(state->search, RIDDLE_ERROR_MEMORY);
    chunk->file = &state->file->info;
    chunk->reader = state->file->reader.format ? &state->file->reader : nullptr;
    chunk->text = input->text;
    chunk->size = should_continue(state->search) && worker ? input->size : 0;
    chunk->skipped_size = input->skipped_size;
    chunk->has_added_terminator = input->has_added_terminator;
    riddle_select_records(state->search, worker, chunk);
}

static void sequence_and_deliver(file_search *state, search_chunk *chunk) {
    riddle_sequence_chunk(state->search, state->worker, &state->sequence, chunk);
    riddle_deliver_records(state->search, state->worker, chunk);
}

/* Adds a delivered chunk to the file's results. Returns whether later chunks are needed. */
static bool complete_chunk(file_search *state, const search_chunk *chunk) {
    riddle_search_file *info = &state->file->info;
    info->selected_count += chunk->selected_count;
    info->searched_size += chunk->skipped_size + chunk->size;
    state->selected_end = max_size(state->selected_end, chunk->selected_end);
    if (has_failed(chunk)) {
        riddle_searcher_abort(state->search, chunk->status);
    } else if (chunk->status == RIDDLE_ERROR_FORMAT) {
        riddle_error error;
        riddle_set_record_error(&error, RIDDLE_RECORD_MALFORMED, "%s", chunk->table.error_message);
        error.line_number = chunk->lines_before + chunk->line_count + 1;
        riddle_fail_file(state->search, state->file, &error);
    }
    if (state->request.source->info.is_live)
        riddle_flush_sink(state->request.output);
    state->is_done =
        chunk->is_last || chunk->action != RIDDLE_SINK_CONTINUE || is_stopped(state->search);
    return !state->is_done;
}

static void process_job(void *context, void *job_memory, size_t thread_index) {
    file_search *state = context;
    chunk_job *job = job_memory;
    searcher *search = state->search;
    search_chunk *chunk = &job->chunk;
    search_worker **worker = &state->thread_workers[thread_index];
    if (!*worker)
        *worker = riddle_acquire_worker(search);
    riddle_output_start(&job->output, search, job);
    job->output.is_cancelled = &state->is_done;
    chunk->output = &job->output;
    select_in_chunk(state, *worker, &job->input, chunk);

    bool has_much_to_deliver =
        search->sink.needs_all_text ||
        get_record_count(chunk) + get_match_count(chunk) >= MIN_ITEMS_FOR_PARALLEL_DELIVERY;
    job->is_delivered =
        has_much_to_deliver && state->threads > 1 && !search->sink.is_serial && *worker;
    if (!job->is_delivered)
        return;
    riddle_enter_stage(job, 0);
    riddle_sequence_chunk(search, *worker, &state->sequence, chunk);
    riddle_leave_stage(job);
    riddle_deliver_records(search, *worker, chunk);
}

static bool complete_job(void *context, void *job_memory) {
    chunk_job *job = job_memory;
    riddle_output_complete(&job->output, HUGE_PAGE);
    if (!job->is_delivered)
        sequence_and_deliver(context, &job->chunk);
    return complete_chunk(context, &job->chunk);
}

static void destroy_job(void *job_memory) {
    chunk_job *job = job_memory;
    free_search_chunk(&job->chunk);
    riddle_output_free(&job->output);
}

/* The jobs' output bypasses the file's, so the file must be first. */
static riddle_status run_chunk_pipeline(file_search *state, riddle_error *error) {
    riddle_output_wait_until_first(state->request.output);
    state->threads = state->search->options.threads;
    state->thread_workers = (search_worker **)calloc(state->threads, sizeof(search_worker *));
    if (!state->thread_workers)
        return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    /* One thread does all the steps itself, so it needs no second scanner. */
    bool shares_worker = state->threads == 1;
    if (shares_worker)
        state->thread_workers[0] = state->worker;
    chunk_handlers handlers = {.threads = state->threads,
                               .job_size = sizeof(chunk_job),
                               .context = state,
                               .process = process_job,
                               .complete = complete_job,
                               .destroy = destroy_job};
    riddle_status status = riddle_process_chunks(state->reader, &handlers, error);
    for (size_t i = 0; i < state->threads && !shares_worker; i++)
        riddle_release_worker(state->search, state->thread_workers[i]);
    free((void *)state->thread_workers);
    return status;
}

/* Whether the file holds up the search: those before it are complete, and half the threads have
 * none. Until then, one thread for each file is more efficient. */
static bool has_idle_threads(const file_search *state) {
    const file_request *request = &state->request;
    if (!request->thread_scratches || has_predecessors(request->output))
        return false;
    size_t threads = state->search->options.threads, busy_count = 0;
    for (size_t i = 0; i < threads; i++)
        busy_count +=
            atomic_load_explicit(&request->thread_scratches[i].is_busy, memory_order_relaxed);
    return 2 * busy_count <= threads;
}

/* The pipeline also maps a large file, which makes it worthwhile even on one thread. */
static bool is_worth_pipeline(const file_search *state) {
    const searcher *search = state->search;
    const riddle_source_info *info = &state->request.source->info;
    if (search->options.get_lists)
        return false;
    if (info->is_seekable && state->request.is_only_job)
        return info->text_size >= MIN_SIZE_FOR_THREADS;
    if (search->options.threads == 1)
        return false;
    if (info->is_seekable && info->text_size >= MIN_SIZE_FOR_ALL_THREADS)
        return true;
    return !may_stop_early(search) && state->sequence.offset >= MIN_SIZE_FOR_THREADS &&
           (state->request.is_only_job || has_idle_threads(state));
}

static void refresh_lists(searcher *search, search_worker *worker) {
    const riddle_list_set *lists = search->options.get_lists(search->options.get_lists_context);
    if (lists == search->lists)
        return;
    riddle_set_scanner_free(worker->scanner);
    worker->scanner = nullptr;
    riddle_status status = riddle_searcher_set_lists(search, lists);
    if (status != RIDDLE_OK)
        riddle_searcher_abort(search, status);
}

static riddle_status search_chunks(file_search *state, file_scratch *scratch, riddle_error *error) {
    searcher *search = state->search;
    search_chunk *chunk = &scratch->chunk;
    chunk->output = state->request.output;
    for (bool is_first = true; riddle_read_chunk(state->reader, &scratch->input);
         is_first = false) {
        if (search->options.get_lists)
            refresh_lists(search, state->worker);
        chunk->starts_binary_file =
            is_first && riddle_is_binary_file(search, state->reader, &scratch->input);
        select_in_chunk(state, state->worker, &scratch->input, chunk);
        sequence_and_deliver(state, chunk);
        if (!complete_chunk(state, chunk))
            return RIDDLE_OK;
        if (is_worth_pipeline(state))
            return run_chunk_pipeline(state, error);
    }
    return riddle_get_reader_status(state->reader, error);
}

/* Reads the head of the file, and sets `*boundary` to where its records end. */
static riddle_status detect_records(file_search *state, record_boundary *boundary,
                                    riddle_error *error) {
    const searcher *search = state->search;
    riddle_source *source = state->request.source;
    uint8_t terminator = get_terminator(search);
    *boundary = riddle_make_line_boundary(terminator, nul_ends_records(search) ? '\0' : terminator);
    if (has_lines(search)) {
        state->has_cr_lines = search->line_end == RIDDLE_LF_OR_CRLF &&
                              !search->sink.needs_all_text && riddle_has_cr_lines(source);
        /* A live source's line must not wait for the byte after its CR. */
        if (state->has_cr_lines)
            *boundary = source->info.is_live ? riddle_make_line_boundary('\r', '\n')
                                             : riddle_make_line_boundary('\n', '\r');
        return RIDDLE_OK;
    }
    record_reader *reader = &state->file->reader;
    riddle_status status = riddle_open_records(&search->record_options, search->falls_back_to_lines,
                                               source, reader, error);
    if (status != RIDDLE_OK || !reader->format)
        return status;
    *boundary = riddle_make_record_boundary(reader);
    state->file->info.layout = reader->layout;
    state->file->info.searched_size = state->sequence.offset = reader->layout.header.size;
    state->sequence.lines_before =
        count_terminators(search, reader->layout.header.data, reader->layout.header.size);
    return RIDDLE_OK;
}

/* A hole in a sparse file is only empty records, which matter only if they can be delivered. */
static bool can_skip_holes(const file_search *state) {
    const searcher *search = state->search;
    return nul_ends_records(search) && search->options.selection == RIDDLE_SELECT_MATCHING &&
           !has_empty_entry(search) && !has_context(search) && !search->sink.needs_all_text &&
           !state->has_cr_lines;
}

static void reposition_stdin(const file_search *state) {
    const riddle_search_options *options = &state->search->options;
    bool rewinds = options->rewinds_stdin && options->max_count &&
                   state->file->info.selected_count == options->max_count;
    riddle_reposition_source(state->request.source,
                             rewinds ? state->selected_end : RIDDLE_SIZE_UNKNOWN);
}

void riddle_search_file_chunks(searcher *search, file_scratch *scratch, file_request request) {
    if (!scratch->worker && !(scratch->worker = riddle_acquire_worker(search)))
        return;
    riddle_chunk_reader reader;
    file_search state = {
        .search = search,
        .request = request,
        .file = riddle_create_searched_file(search, &request.source->info, request.is_in_directory),
        .worker = scratch->worker,
        .reader = &reader};
    if (!state.file)
        return;
    riddle_error error;
    record_boundary boundary;
    riddle_status status = detect_records(&state, &boundary, &error);
    riddle_begin_file(request.output, state.file);
    if (status == RIDDLE_OK) {
        riddle_init_chunk_reader(&reader, request.source, boundary);
        reader.max_record_size = has_lines(search) ? 0 : MAX_RECORD_SIZE;
        reader.skips_holes = can_skip_holes(&state);
        status = search_chunks(&state, scratch, &error);
        riddle_destroy_chunk_reader(&reader);
    }
    if (status != RIDDLE_OK)
        riddle_fail_file(search, state.file, &error);
    if (request.is_stdin)
        reposition_stdin(&state);
    riddle_free_context(&state.sequence.context);
    riddle_end_file(request.output, state.file);
}
