#include "grep/sink.h"

#include <errno.h>
#include <unistd.h>

#include "common/progress.h"
#include "grep/json_printer.h"

typedef struct {
    buffer text;
    tally_cache cache;
} worker_state;

typedef struct {
    atomic_bool has_unprinted_match; /* in binary data */
} file_state;

void init_grep_sink(grep_sink *sink, const grep_options *options, const list_set *set) {
    *sink = (grep_sink){
        .options = options, .set = set, .policy = make_print_policy(options, set->lists)};
    if (counts_entries(options))
        init_tally(&sink->tally, set);
    open_output_files(&sink->output, options);
}

int finish_grep_sink(grep_sink *sink) {
    if (counts_entries(sink->options))
        sink->has_selected = print_tally(&sink->tally, sink->set, sink->options);
    close_output_files(&sink->output, !sink->has_error);
    destroy_tally(&sink->tally);
    buffer_free(&sink->text);
    buffer_free(&sink->header.column_names);
    return sink->has_error ? EXIT_ERROR : sink->has_selected ? EXIT_FOUND : EXIT_NOT_FOUND;
}

static riddle_sink_action process_batch(void *context, const riddle_batch *batch) {
    const grep_sink *sink = context;
    worker_state *worker = batch->worker_state;
    print_result result = PRINTED_ALL;
    if (counts_entries(sink->options))
        count_matches(&sink->tally, &worker->cache, batch);
    else if (sink->options->output_count == 2)
        split_mates(batch, &worker->text);
    else if (sink->options->mode == MODE_JSON)
        print_json_batch(sink->options, sink->set, batch, &worker->text);
    else
        result = print_batch(&sink->policy, batch, &worker->text);
    if (result != PRINTED_ALL)
        ((file_state *)batch->file->sink_state)->has_unprinted_match = true;
    return result == STOPPED_AT_BINARY_DATA ? RIDDLE_SINK_SKIP_FILE : RIDDLE_SINK_CONTINUE;
}

static void finish_worker(void *context, void *state) {
    const grep_sink *sink = context;
    worker_state *worker = state;
    flush_tally_cache(&sink->tally, &worker->cache);
    buffer_free(&worker->text);
}

static bool begin_file(void *context, const riddle_search_file *file) {
    grep_sink *sink = context;
    if (is_new_header(&sink->header, file))
        write_output_files(&sink->output, file->layout.header);
    return true;
}

static bool write_output(void *context, riddle_bytes data) {
    grep_sink *sink = context;
    size_t dropped_size = 0;
    if (!sink->has_printed_group) {
        append_group_separator(&sink->text, sink->options);
        dropped_size = sink->text.size;
        sink->text.size = 0;
        sink->has_printed_group = true;
    }
    write_output_files(&sink->output, (riddle_bytes){(const uint8_t *)data.data + dropped_size,
                                                     data.size - dropped_size});
    if (sink->options->is_line_buffered)
        output_flush();
    return true;
}

/* -I asks to skip a file of a binary format that cannot be read. */
static const riddle_error *get_file_error(const grep_options *options,
                                          const riddle_search_file *file) {
    bool is_skipped = file->error && file->error->detail == RIDDLE_SOURCE_UNSUPPORTED &&
                      options->request.search.binary_mode == RIDDLE_BINARY_SKIP;
    return is_skipped ? nullptr : file->error;
}

static void print_file_summary(grep_sink *sink, const riddle_search_file *file, bool has_selected,
                               bool is_complete) {
    output_mode mode = sink->options->mode;
    if (mode == MODE_COUNT && is_complete)
        append_count(&sink->text, sink->options, file);
    else if (has_selected ? mode == MODE_FILES_WITH_MATCHES
                          : mode == MODE_FILES_WITHOUT_MATCH && is_complete)
        append_file_name(&sink->text, sink->options, file);
    else
        return;
    output_buffer(&sink->text);
    if (sink->options->is_line_buffered)
        output_flush();
}

static bool end_file(void *context, const riddle_search_file *file) {
    grep_sink *sink = context;
    const grep_options *options = sink->options;
    bool has_selected = file->selected_count && options->max_count;
    /* The result is known, whatever came before and whatever other threads are blocked on. */
    if (has_selected && options->mode == MODE_QUIET) {
        progress_finish();
        _exit(EXIT_FOUND);
    }
    sink->has_selected |= has_selected;
    sink->has_printed_group |= has_selected;
    const riddle_error *error = get_file_error(options, file);
    /* GNU grep gives a directory a count of 0, and scripts may rely on a line for each operand. */
    print_file_summary(sink, file, has_selected, !error || error->system_error == EISDIR);
    sink->has_error |= error != nullptr;
    if (error && !options->request.lists.no_warnings)
        print_search_error(error);
    if (((file_state *)file->sink_state)->has_unprinted_match &&
        options->request.search.binary_mode == RIDDLE_BINARY_SPLIT) {
        output_flush();
        print_message("%s: binary file matches%s", file->path,
                      options->request.lists.verbatim ? "" : "; give -a to print its lines");
    }
    return true;
}

static riddle_detail choose_detail(const grep_options *options) {
    if (counts_entries(options))
        return RIDDLE_DETAIL_ENTRIES;
    if (options->mode == MODE_JSON)
        return options->only_matching ? RIDDLE_DETAIL_LONGEST_MATCHES : RIDDLE_DETAIL_ALL_MATCHES;
    if (options->output_count == 2)
        return RIDDLE_DETAIL_RECORDS;
    return options->mode == MODE_LINES ? get_printed_detail(options) : RIDDLE_DETAIL_COUNT;
}

riddle_sink make_riddle_sink(grep_sink *sink) {
    const grep_options *options = sink->options;
    return (riddle_sink){.struct_size = sizeof(riddle_sink),
                         .context = sink,
                         .detail = choose_detail(options),
                         .needs_line_numbers = options->line_numbers || options->mode == MODE_JSON,
                         .needs_covering_entries = counts_entries(options),
                         .file_state_size = sizeof(file_state),
                         .worker_state_size = sizeof(worker_state),
                         .process_batch = process_batch,
                         .begin_file = prints_whole_records(options) ? begin_file : nullptr,
                         .write_output = write_output,
                         .end_file = end_file,
                         .flush_output = flush_sink_output,
                         .on_warning =
                             options->request.lists.no_warnings ? nullptr : print_sink_warning,
                         .finish_worker = finish_worker};
}
