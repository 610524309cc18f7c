#include "rewrite/sink.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/output.h"
#include "text/span.h"

typedef struct {
    const riddle_rewriter *rewriter;
    /* Set if all fields are replaced, so that a match in the header is the only one to remain. */
    riddle_set_scanner *header_scanner;
    bool is_in_line;       /* the output so far lacks a final line terminator */
    bool is_at_file_start; /* nothing of the current file has been written */
    header_tracker headers;
    bool has_selected, has_error;
} rewrite_sink;

static void check_rewrite_status(riddle_status status, const riddle_search_file *file) {
    if (status == RIDDLE_ERROR_FORMAT)
        fail("%s: the fields of FASTQ and FASTA cannot be replaced or appended to; select reads "
             "with `riddle grep --field`",
             file->path);
    fail_unless_ok(status);
}

static riddle_sink_action process_batch(void *context, const riddle_batch *batch) {
    const rewrite_sink *sink = context;
    check_rewrite_status(riddle_rewriter_process_batch(sink->rewriter, batch), batch->file);
    return RIDDLE_SINK_CONTINUE;
}

/* A file never continues the last line of the file before it. */
static bool write_output(void *context, riddle_bytes data) {
    rewrite_sink *sink = context;
    if (data.size == 0)
        return true;
    if (sink->is_at_file_start && sink->is_in_line)
        output_text("\n");
    sink->is_at_file_start = false;
    sink->is_in_line = !is_one_of(span_from_bytes(data).end[-1], "\r\n");
    output_write(data.data, data.size);
    return true;
}

static void write_header(void *context, riddle_bytes header) {
    write_output(context, header);
}

static bool warn_about_header_match(void *context, riddle_match) {
    const riddle_search_file *file = context;
    output_flush();
    print_message("%s: warning: the header has a match, which is not replaced; give --no-header if "
                  "the first row is a record",
                  file->path);
    return false;
}

static bool begin_file(void *context, const riddle_search_file *file) {
    rewrite_sink *sink = context;
    sink->is_at_file_start = true;
    if (file->layout.format != RIDDLE_FORMAT_LINES && !is_new_header(&sink->headers, file))
        return true;
    if (sink->header_scanner && file->layout.header.size && !file->layout.is_zeek) {
        riddle_set_scan scan = {
            .is_rescan = true, .on_match = warn_about_header_match, .context = (void *)file};
        fail_unless_ok(riddle_set_scanner_scan(sink->header_scanner, &scan, file->layout.header));
    }
    check_rewrite_status(riddle_rewriter_write_header(sink->rewriter, file, write_header, sink),
                         file);
    return true;
}

static bool end_file(void *context, const riddle_search_file *file) {
    rewrite_sink *sink = context;
    if (file->error)
        print_search_error(file->error);
    sink->has_error |= file->error != nullptr;
    sink->has_selected |= file->selected_count > 0;
    return true;
}

int run_rewriter(search_request *request, const list_set *set, const riddle_rewriter *rewriter,
                 bool replaces) {
    rewrite_sink state = {.rewriter = rewriter};
    riddle_boundary boundary = request->search.boundary;
    if (replaces && request->records.format != RIDDLE_FORMAT_LINES && request->fields.size == 0 &&
        boundary != RIDDLE_WHOLE_LINE)
        fail_unless_ok(riddle_set_scanner_new(&state.header_scanner, set->lists,
                                              &(riddle_set_scanner_options){.boundary = boundary}));
    riddle_sink sink = {.struct_size = sizeof sink,
                        .context = &state,
                        .process_batch = process_batch,
                        .begin_file = begin_file,
                        .write_output = write_output,
                        .end_file = end_file,
                        .flush_output = flush_sink_output,
                        .on_warning = print_sink_warning};
    riddle_rewriter_configure_sink(rewriter, &sink);
    struct stat output_status;
    request->source.output_status =
        fstat(STDOUT_FILENO, &output_status) == 0 ? &output_status : nullptr;
    state.has_error |= !run_search(request, set, &sink);
    request->source.output_status = nullptr;
    output_flush();
    report_suppressed_matches(set);
    riddle_set_scanner_free(state.header_scanner);
    buffer_free(&state.headers.column_names);
    return state.has_error ? EXIT_ERROR : state.has_selected ? EXIT_FOUND : EXIT_NOT_FOUND;
}
