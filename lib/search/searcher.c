#include "search/searcher.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/parallel.h"
#include "base/pipeline.h"
#include "list/set_nul_tracking.h"
#include "record/format.h"

/* Copies a struct that starts with its size, and that an older or newer program may have made. */
static bool copy_sized_struct(void *copy, size_t copy_size, const void *original) {
    if (!original)
        return true;
    size_t original_size = *(const size_t *)original;
    memcpy(copy, original, min_size(copy_size, original_size));
    for (size_t i = copy_size; i < original_size; i++)
        if (((const uint8_t *)original)[i])
            return false;
    return original_size >= sizeof(size_t);
}

/* Bases in a read's header or qualities are no match, and a line break does not end a sequence. */
static void choose_sequences(searcher *search) {
    static const char *const sequence[] = {"sequence"};
    riddle_record_options *records = &search->record_options;
    bool is_detected =
        records->format == RIDDLE_FORMAT_AUTO && !search->options.has_nul_terminators;
    if (records->field_count || (!is_detected && records->format < RIDDLE_FORMAT_FASTQ))
        return;
    records->fields = sequence;
    records->field_count = 1;
    search->falls_back_to_lines = is_detected;
}

/* Resolves defaults, and clears each option that the others make irrelevant. */
static void normalize_options(searcher *search, const riddle_list_set *lists) {
    riddle_search_options *options = &search->options;
    riddle_sink *sink = &search->sink;
    size_t threads = options->threads ? options->threads : riddle_get_cpu_count();
    options->threads = options->get_lists ? 1 : (unsigned)min_size(threads, MAX_THREADS);
    if (!options->stdin_name)
        options->stdin_name = "(standard input)";
    search->line_end = options->has_nul_terminators ? RIDDLE_NUL
                       : options->keeps_cr          ? RIDDLE_LF
                                                    : RIDDLE_LF_OR_CRLF;
    if (riddle_list_set_describe(lists).kind == RIDDLE_KIND_DNA)
        choose_sequences(search);
    if (riddle_records_are_lines(&search->record_options))
        search->record_options.format = RIDDLE_FORMAT_LINES;
    if (!has_lines(search) || options->has_nul_terminators) {
        options->binary_mode = RIDDLE_BINARY_AS_TEXT;
        options->ignores_utf16_strings = true;
    }
    /* Where NULs end records, a UTF-16 string is many records, none of which holds a match. */
    options->ignores_utf16_strings |=
        options->binary_mode == RIDDLE_BINARY_SKIP ||
        (nul_ends_records(search) && options->selection != RIDDLE_SELECT_MATCHING);

    if (!sink->process_batch)
        sink->detail = RIDDLE_DETAIL_COUNT;
    bool has_records = sink->detail != RIDDLE_DETAIL_COUNT && sink->detail != RIDDLE_DETAIL_ENTRIES;
    options->marks_groups |= options->before_context || options->after_context;
    options->marks_groups &= has_records;
    if (!has_context(search))
        options->before_context = options->after_context = 0;
    sink->needs_line_numbers &= has_records;
    sink->needs_suppressed_matches &= has_records && sink_needs_matches(search);
    if (sink->detail == RIDDLE_DETAIL_RANGES &&
        (options->max_count || has_context(search) || sink->needs_line_numbers))
        sink->detail = RIDDLE_DETAIL_RECORDS;
}

static const char *find_invalid_option(const searcher *search) {
    const riddle_search_options *options = &search->options;
    if (options->directories > RIDDLE_DIRECTORIES_READ || options->devices > RIDDLE_DEVICES_SKIP)
        return "`directories` or `devices` is out of range";
    if (search->record_options.field_count > RIDDLE_MAX_FIELD_COUNT)
        return "at most 64 fields can be searched";
    if (search->record_options.field_count && has_lines(search))
        return "lines have no fields; choose another record format";
    if (!has_lines(search) && options->has_nul_terminators)
        return "only lines can end in NUL, not the records of another format";
    if (search->sink.detail == RIDDLE_DETAIL_ENTRIES &&
        (options->max_count || options->selection != RIDDLE_SELECT_MATCHING))
        return "RIDDLE_DETAIL_ENTRIES needs the default max_count and selection";
    return nullptr;
}

riddle_status riddle_searcher_set_lists(searcher *search, const riddle_list_set *lists) {
    search->lists = lists;
    search->id_forms = 0;
    search->list_info = riddle_list_set_describe(lists);
    riddle_charset_close(&search->charset);
    return riddle_charset_open(&search->charset, search->list_info.is_utf8 &&
                                                     has_empty_entry(search) &&
                                                     search->options.boundary == RIDDLE_WHOLE_WORD);
}

riddle_status riddle_searcher_init(searcher *search, const riddle_list_set *lists,
                                   const riddle_search_options *options, const riddle_sink *sink,
                                   riddle_error *error) {
    *search = (searcher){.lock = PTHREAD_MUTEX_INITIALIZER, .error = error};
    const char *problem = "an option struct has an invalid struct_size, or is of a later release";
    if (copy_sized_struct(&search->options, sizeof search->options, options) &&
        copy_sized_struct(&search->record_options, sizeof search->record_options,
                          search->options.records) &&
        copy_sized_struct(&search->sink, sizeof search->sink, sink)) {
        normalize_options(search, lists);
        problem = find_invalid_option(search);
    }
    if (problem)
        return search->status = riddle_set_error(error, RIDDLE_ERROR_ARGUMENT, "%s", problem);
    riddle_status status = riddle_searcher_set_lists(search, lists);
    if (status != RIDDLE_OK)
        riddle_searcher_abort(search, status);
    return status;
}

static void free_worker(const searcher *search, search_worker *worker) {
    if (search->sink.finish_worker)
        search->sink.finish_worker(search->sink.context, worker->sink_state);
    riddle_set_scanner_free(worker->scanner);
    riddle_array *arrays[] = {&worker->extra_matches, &worker->found,   &worker->suppressed,
                              &worker->value_spans,   &worker->values,  &worker->id_keys,
                              &worker->entry_ids,     &worker->records, &worker->matches,
                              &worker->details};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        array_free(arrays[i]);
    free(worker);
}

riddle_status riddle_searcher_destroy(searcher *search) {
    for (search_worker *worker; (worker = search->idle_workers);) {
        search->idle_workers = worker->next_idle;
        free_worker(search, worker);
    }
    riddle_charset_close(&search->charset);
    return search->status;
}

void riddle_searcher_record_error(searcher *search, const riddle_error *error) {
    pthread_mutex_lock(&search->lock);
    if (search->status == RIDDLE_OK) {
        search->status = error->status;
        if (search->error)
            *search->error = *error;
    }
    pthread_mutex_unlock(&search->lock);
}

void riddle_searcher_abort(searcher *search, riddle_status status) {
    riddle_error error;
    riddle_set_status_error(&error, status);
    riddle_searcher_record_error(search, &error);
    stop_unless(search, false);
}

search_worker *riddle_acquire_worker(searcher *search) {
    pthread_mutex_lock(&search->lock);
    search_worker *worker = search->idle_workers;
    if (worker)
        search->idle_workers = worker->next_idle;
    pthread_mutex_unlock(&search->lock);
    /* The padding keeps two workers off one cache line. */
    if (!worker)
        worker = calloc(1, sizeof *worker + search->sink.worker_state_size + CACHE_LINE);
    if (!worker)
        riddle_searcher_abort(search, RIDDLE_ERROR_MEMORY);
    return worker;
}

void riddle_release_worker(searcher *search, search_worker *worker) {
    if (!worker)
        return;
    pthread_mutex_lock(&search->lock);
    worker->next_idle = search->idle_workers;
    search->idle_workers = worker;
    pthread_mutex_unlock(&search->lock);
}

riddle_status riddle_worker_scan(const searcher *search, search_worker *worker,
                                 const riddle_set_scan *scan, riddle_bytes text) {
    if (!worker->scanner) {
        /* Field values are scanned as NUL-terminated strings, since they may contain LF. */
        riddle_set_scanner_options options = {.boundary = search->options.boundary,
                                              .line_end = has_lines(search) ? search->line_end
                                                                            : RIDDLE_NUL};
        riddle_status status = riddle_set_scanner_new(&worker->scanner, search->lists, &options);
        if (status != RIDDLE_OK)
            return status;
        if (needs_nul_search(search))
            riddle_set_scanner_track_nuls(worker->scanner);
    }
    return riddle_set_scanner_scan(worker->scanner, scan, text);
}
