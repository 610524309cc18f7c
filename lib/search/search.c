#include "riddle/search.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/pipeline.h"
#include "io/source.h"
#include "io/walk.h"
#include "record/field_names.h"
#include "search/file_events.h"
#include "search/members.h"
#include "search/paired.h"

enum { MAX_FILES_PER_JOB = 8, MAX_SMALL_FILE_SIZE = 128 << 10, SMALL_JOBS_PER_STEP = 8 };

typedef struct {
    searcher *search;
    riddle_walk_rules rules;
    riddle_walk walk;
    riddle_source_options source_options;
    bool has_one_input;
    /* Among several files, one large one at a time gets threads for its xz or bzip2 decoder. */
    atomic_bool has_threaded_decoder;
    file_scratch *scratches; /* one for each thread */
    size_t fetched_count;
    atomic_size_t completed_count;
    atomic_size_t small_job_count; /* completed since the last one with a large file */
} path_search;

typedef struct {
    riddle_walk_item items[MAX_FILES_PER_JOB];
    size_t item_count;
    bool has_large_file;
    riddle_output output;
} path_job;

/* Passing a job between threads costs a tenth as much as searching a small file. So a job has
 * several files, but only after a long run of small ones, since it runs on one thread. */
static bool fetch_paths(void *context, void *job_memory) {
    path_search *state = context;
    path_job *job = job_memory;
    riddle_output_start(&job->output, state->search, job);
    job->output.completed_count = &state->completed_count;
    job->output.job_index = state->fetched_count++;
    size_t max_count =
        min_size(1 + state->small_job_count / SMALL_JOBS_PER_STEP, MAX_FILES_PER_JOB);
    job->item_count = 0;
    while (job->item_count < max_count && !is_stopped(state->search) &&
           riddle_get_next_file(&state->walk, &job->items[job->item_count]))
        if (!job->items[job->item_count++].is_regular)
            break;
    return job->item_count > 0;
}

static void warn_of_loop(searcher *search, void *path, bool is_delivered) {
    if (!is_delivered || !search->sink.on_warning)
        return;
    riddle_error warning;
    riddle_set_error(&warning, RIDDLE_OK, "recursive directory loop");
    riddle_set_error_location(&warning, path, 0);
    search->sink.on_warning(search->sink.context, &warning);
}

static riddle_status open_path(const path_search *state, const char *path, riddle_source **source,
                               riddle_error *error) {
    return path ? riddle_source_open(source, path, &state->source_options, error)
                : riddle_source_open_fd(source, STDIN_FILENO, state->search->options.stdin_name,
                                        &state->source_options, error);
}

static bool can_decode_in_parallel(const searcher *search) {
    return search->options.threads > 1 && !may_stop_early(search) && !riddle_is_memory_limited();
}

/* Returns whether `source`, which has not been read yet, has got the threads. */
static bool claim_decoder_threads(path_search *state, riddle_source *source) {
    if (state->has_one_input || source->info.is_live ||
        source->info.stored_size < MIN_SIZE_FOR_THREADS || !can_decode_in_parallel(state->search) ||
        atomic_exchange(&state->has_threaded_decoder, true))
        return false;
    source->options.threads = state->search->options.threads;
    source->skips_read_ahead = true;
    return true;
}

static void search_path(path_search *state, path_job *job, const riddle_walk_item *item,
                        file_scratch *scratch) {
    searcher *search = state->search;
    riddle_source *source = nullptr;
    riddle_error error;
    /* A source that follows its path waits for the file to appear. */
    bool has_failed_walk =
        item->system_error && !(item->system_error == ENOENT && state->source_options.follow);
    if (has_failed_walk) {
        errno = item->system_error;
        riddle_set_status_error(&error,
                                errno == ENOMEM ? RIDDLE_ERROR_MEMORY : RIDDLE_ERROR_SYSTEM);
    } else {
        /* Opening or reading a pipe may block, and takes its bytes from other readers. */
        if (!item->is_regular)
            riddle_flush_sink(&job->output);
        if (is_stopped(search))
            return;
    }
    if (has_failed_walk || open_path(state, item->path, &source, &error) != RIDDLE_OK) {
        riddle_report_unopened_file(&job->output,
                                    item->path ? item->path : search->options.stdin_name,
                                    item->is_in_directory, &error);
        return;
    }
    riddle_lend_chunk_storage(&scratch->input, source);
    job->has_large_file |= source->info.stored_size > MAX_SMALL_FILE_SIZE;
    bool has_decoder_threads = claim_decoder_threads(state, source);
    atomic_store_explicit(&scratch->is_busy, true, memory_order_relaxed);
    riddle_search_members(
        search, scratch,
        (file_request){.source = source,
                       .output = &job->output,
                       .is_in_directory = item->is_in_directory,
                       .is_stdin = !item->path,
                       .is_only_job = state->has_one_input,
                       .thread_scratches = state->has_one_input ? nullptr : state->scratches});
    riddle_source_close(source);
    atomic_store_explicit(&scratch->is_busy, false, memory_order_relaxed);
    if (has_decoder_threads)
        state->has_threaded_decoder = false;
}

static void process_paths(void *context, void *job_memory, size_t thread_index) {
    path_search *state = context;
    path_job *job = job_memory;
    job->has_large_file = false;
    for (const riddle_walk_item *item = job->items; item < job->items + job->item_count; item++) {
        if (item->is_loop)
            riddle_output_add_event(&job->output, warn_of_loop, (void *)item->path);
        else
            search_path(state, job, item, &state->scratches[thread_index]);
    }
    if (state->search->options.threads > 1 && !is_stopped(state->search))
        riddle_walk_ahead(&state->walk);
}

static bool complete_paths(void *context, void *job_memory) {
    path_search *state = context;
    path_job *job = job_memory;
    riddle_output_complete(&job->output, MAX_IDLE_FILE_OUTPUT_SIZE);
    state->small_job_count = job->has_large_file ? 0 : state->small_job_count + 1;
    state->completed_count++;
    return !is_stopped(state->search);
}

static void destroy_path_job(void *job_memory) {
    path_job *job = job_memory;
    riddle_output_free(&job->output);
    for (size_t i = 0; i < MAX_FILES_PER_JOB; i++)
        array_free(&job->items[i].path_storage);
}

static bool make_walk_rules(const riddle_search_options *options, riddle_walk_rules *rules) {
    static const directory_policy directory_policies[] = {DIRECTORIES_RECURSE, DIRECTORIES_SKIP,
                                                          DIRECTORIES_READ};
    static const device_policy device_policies[] = {DEVICES_READ_IF_NAMED, DEVICES_READ,
                                                    DEVICES_SKIP};
    static const glob_kind glob_kinds[] = {GLOB_INCLUDE, GLOB_EXCLUDE, GLOB_EXCLUDE_DIRECTORY};
    rules->directories = directory_policies[options->directories];
    rules->devices = device_policies[options->devices];
    rules->follow_links = options->follows_links;
    for (size_t i = 0; i < options->glob_count; i++)
        if (!riddle_add_glob(&rules->filter, glob_kinds[options->globs[i].action],
                             options->globs[i].pattern))
            return false;
    return true;
}

static bool has_one_input(const riddle_walk_rules *rules) {
    if (rules->operand_count > 1)
        return false;
    struct stat status;
    return rules->directories != DIRECTORIES_RECURSE ||
           (rules->operand_count == 1 &&
            (stat(rules->operands[0], &status) != 0 || !S_ISDIR(status.st_mode)));
}

static void make_source_options(path_search *state) {
    const searcher *search = state->search;
    riddle_source_options *options = &state->source_options;
    if (search->options.source)
        memcpy(options, search->options.source,
               min_size(search->options.source->struct_size, sizeof *options));
    options->struct_size = sizeof *options;
    options->threads =
        state->has_one_input && can_decode_in_parallel(search) ? search->options.threads : 1;
    options->member_filter = search->options.glob_count ? riddle_accepts_member : nullptr;
    options->member_filter_context = &state->rules.filter;
    state->rules.filter.opens_archives = !options->verbatim;
}

static riddle_status run_path_pipeline(path_search *state) {
    state->has_one_input = has_one_input(&state->rules);
    make_source_options(state);
    size_t threads = state->has_one_input ? 1 : state->search->options.threads;
    state->scratches = calloc(threads, sizeof *state->scratches);
    if (!state->scratches)
        return RIDDLE_ERROR_MEMORY;
    riddle_init_walk(&state->walk, &state->rules);
    pipeline_config config = {.threads = threads,
                              .jobs_per_thread = FILES_PER_THREAD,
                              .job_size = sizeof(path_job),
                              .context = state,
                              .fetch = fetch_paths,
                              .process = process_paths,
                              .complete = complete_paths,
                              .destroy = destroy_path_job};
    riddle_status status = riddle_run_pipeline(&config);
    riddle_destroy_walk(&state->walk);
    for (size_t i = 0; i < threads; i++)
        riddle_free_file_scratch(state->search, &state->scratches[i]);
    free(state->scratches);
    return status;
}

static void search_one_source(searcher *search, riddle_source *source) {
    riddle_output output = {};
    riddle_output_start(&output, search, nullptr);
    file_scratch scratch = {};
    riddle_search_members(search, &scratch,
                          (file_request){.source = source, .output = &output, .is_only_job = true});
    riddle_free_file_scratch(search, &scratch);
}

static void search_pair(path_search *state) {
    state->has_one_input = true;
    make_source_options(state);
    riddle_source *mates[2] = {}, *source = nullptr;
    riddle_error error;
    riddle_status status =
        state->rules.operand_count == 2
            ? RIDDLE_OK
            : riddle_set_error(&error, RIDDLE_ERROR_ARGUMENT, "paired reads are two files, not %zu",
                               state->rules.operand_count);
    for (size_t i = 0; i < 2 && status == RIDDLE_OK; i++) {
        const char *path = state->rules.operands[i];
        status = open_path(state, strcmp(path, "-") == 0 ? nullptr : path, &mates[i], &error);
    }
    if (status == RIDDLE_OK)
        status =
            riddle_open_paired_source(&source, mates, state->search->record_options.format, &error);
    else
        riddle_source_close(mates[0]);
    if (status == RIDDLE_OK)
        search_one_source(state->search, source);
    else
        riddle_searcher_record_error(state->search, &error);
    riddle_source_close(source);
}

/* A misspelled JSON path must not pass for a search without matches. */
static void check_fields_were_found(searcher *search) {
    /* With `max_count`, a record that was not read may have the other fields. */
    if (!search->has_parsed_records || is_stopped(search) ||
        (search->options.max_count && search->found_field_parts))
        return;
    field_parts parts;
    riddle_error error;
    riddle_status status = riddle_split_field_names(&search->record_options, true, &parts, &error);
    uint64_t missing_parts = ~search->found_field_parts & low_bit_mask(parts.count);
    if (status == RIDDLE_OK && missing_parts) {
        status = riddle_set_record_error(&error, RIDDLE_RECORD_UNKNOWN_FIELD,
                                         "no record has the field \"%s\"",
                                         parts.names[count_trailing_zeros(missing_parts)]);
    }
    if (status != RIDDLE_OK)
        riddle_searcher_record_error(search, &error);
    free(parts.storage);
}

riddle_status riddle_search_paths(const riddle_list_set *lists, const char *const *paths,
                                  size_t path_count, const riddle_search_options *options,
                                  const riddle_sink *sink, riddle_error *error) {
    searcher search;
    if (riddle_searcher_init(&search, lists, options, sink, error) == RIDDLE_OK) {
        path_search state = {.search = &search,
                             .rules = {.operands = paths, .operand_count = path_count}};
        riddle_status status = RIDDLE_OK;
        if (search.record_options.is_paired)
            search_pair(&state);
        else
            status = make_walk_rules(&search.options, &state.rules) ? run_path_pipeline(&state)
                                                                    : RIDDLE_ERROR_MEMORY;
        if (status != RIDDLE_OK)
            riddle_searcher_abort(&search, status);
        riddle_free_name_filter(&state.rules.filter);
        check_fields_were_found(&search);
    }
    return riddle_searcher_destroy(&search);
}

riddle_status riddle_search_source(const riddle_list_set *lists, riddle_source *source,
                                   const riddle_search_options *options, const riddle_sink *sink,
                                   riddle_error *error) {
    searcher search;
    if (riddle_searcher_init(&search, lists, options, sink, error) == RIDDLE_OK) {
        search_one_source(&search, source);
        check_fields_were_found(&search);
    }
    return riddle_searcher_destroy(&search);
}
