/* The public calls of riddle/rewrite.h. */
#include <stdlib.h>

#include "base/error.h"
#include "rewrite/join_writer.h"
#include "rewrite/replace_writer.h"

struct riddle_rewriter {
    bool replaces;
    label_join join;
    replacement_table replacements;
};

typedef struct {
    record_writer output, scratch;
} worker_state;

static riddle_status finish_creation(riddle_rewriter **rewriter, riddle_status status) {
    if (status != RIDDLE_OK) {
        riddle_rewriter_free(*rewriter);
        *rewriter = nullptr;
    }
    return status;
}

riddle_status riddle_rewriter_new_join(riddle_rewriter **rewriter, const riddle_list_set *lists,
                                       riddle_selection selection, riddle_error *error) {
    if (!(*rewriter = calloc(1, sizeof **rewriter)))
        return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    riddle_status status = selection == RIDDLE_SELECT_NOT_MATCHING
                               ? RIDDLE_OK
                               : riddle_init_label_join(&(*rewriter)->join, lists);
    return finish_creation(rewriter,
                           status == RIDDLE_OK ? status : riddle_set_status_error(error, status));
}

riddle_status riddle_rewriter_new_replace(riddle_rewriter **rewriter, const riddle_list_set *lists,
                                          riddle_replacement replacement, riddle_bytes text,
                                          riddle_error *error) {
    if (!(*rewriter = calloc(1, sizeof **rewriter)))
        return riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
    (*rewriter)->replaces = true;
    return finish_creation(rewriter, riddle_init_replacements(&(*rewriter)->replacements, lists,
                                                              replacement, text, error));
}

void riddle_rewriter_free(riddle_rewriter *rewriter) {
    if (!rewriter)
        return;
    array_free(&rewriter->join.names);
    array_free(&rewriter->replacements.texts);
    array_free(&rewriter->replacements.offsets);
    free(rewriter);
}

static void free_worker(void *, void *state) {
    worker_state *worker = state;
    array_free(&worker->output.text);
    array_free(&worker->scratch.text);
}

void riddle_rewriter_configure_sink(const riddle_rewriter *rewriter, riddle_sink *sink) {
    sink->detail = rewriter->replaces || count_joined_columns(&rewriter->join)
                       ? RIDDLE_DETAIL_LONGEST_MATCHES
                       : RIDDLE_DETAIL_RANGES;
    sink->needs_all_text = rewriter->replaces;
    sink->worker_state_size = sizeof(worker_state);
    sink->finish_worker = free_worker;
}

/* Reads have no escapes and no columns, and their qualities must fit their bases. */
static bool is_supported(const riddle_rewriter *rewriter, const riddle_search_file *file) {
    return (file->layout.format != RIDDLE_FORMAT_FASTQ &&
            file->layout.format != RIDDLE_FORMAT_FASTA) ||
           (!rewriter->replaces && !count_joined_columns(&rewriter->join));
}

riddle_status riddle_rewriter_write_header(const riddle_rewriter *rewriter,
                                           const riddle_search_file *file, riddle_write_fn *write,
                                           void *context) {
    if (!is_supported(rewriter, file))
        return RIDDLE_ERROR_FORMAT;
    record_writer writer = {.layout = &file->layout};
    write_string(&writer, file->has_byte_order_mark ? "\xef\xbb\xbf" : "");
    riddle_write_joined_header(&writer, &rewriter->join);
    if (writer.status == RIDDLE_OK)
        write(context, array_to_bytes(&writer.text));
    array_free(&writer.text);
    return writer.status;
}

riddle_status riddle_rewriter_process_batch(const riddle_rewriter *rewriter,
                                            const riddle_batch *batch) {
    if (!is_supported(rewriter, batch->file))
        return RIDDLE_ERROR_FORMAT;
    worker_state *worker = batch->worker_state;
    worker->output.layout = &batch->file->layout;
    if (rewriter->replaces)
        riddle_write_replaced_batch(&worker->output, &worker->scratch, &rewriter->replacements,
                                    batch);
    else
        riddle_write_joined_batch(&worker->output, &rewriter->join, batch);
    riddle_flush_writer(&worker->output, batch);
    return worker->output.status;
}
