/* example_redact LIST FIELD FILE: masks the entries of LIST in one field of a CSV or JSON Lines
 * file. */
#include <riddle/feed.h>
#include <riddle/rewrite.h>
#include <stdio.h>

static void write_header(void *context, riddle_bytes data) {
    (void)context;
    if (data.size)
        fwrite(data.data, 1, data.size, stdout);
}

static bool write_output(void *context, riddle_bytes data) {
    write_header(context, data);
    return !ferror(stdout);
}

static bool begin_file(void *rewriter, const riddle_search_file *file) {
    return riddle_rewriter_write_header(rewriter, file, write_header, NULL) == RIDDLE_OK;
}

static riddle_sink_action process_batch(void *rewriter, const riddle_batch *batch) {
    return riddle_rewriter_process_batch(rewriter, batch) == RIDDLE_OK ? RIDDLE_SINK_CONTINUE
                                                                       : RIDDLE_SINK_STOP;
}

int main(int argc, char **argv) {
    riddle_list *list;
    riddle_list_set *set = NULL;
    riddle_rewriter *rewriter = NULL;
    riddle_error error = {.message = "usage: example_redact LIST FIELD FILE"};
    bool ok = argc == 4 && riddle_list_set_new(&set) == RIDDLE_OK &&
              riddle_feed_load(&list, argv[1], NULL, NULL, &error) == RIDDLE_OK &&
              riddle_list_prepare(list, &(riddle_list_use){.scans = true}) == RIDDLE_OK &&
              riddle_list_set_add(set, list, argv[1]) == RIDDLE_OK &&
              riddle_rewriter_new_replace(&rewriter, set, RIDDLE_REPLACE_WITH_MASK,
                                          (riddle_bytes){0}, &error) == RIDDLE_OK;
    if (ok) {
        const char *const *arguments = (const char *const *)argv;
        riddle_record_options records = {
            .struct_size = sizeof records, .fields = arguments + 2, .field_count = 1};
        riddle_search_options options = {.struct_size = sizeof options, .records = &records};
        riddle_sink sink = {.struct_size = sizeof sink,
                            .context = rewriter,
                            .process_batch = process_batch,
                            .begin_file = begin_file,
                            .write_output = write_output};
        riddle_rewriter_configure_sink(rewriter, &sink);
        ok = riddle_search_paths(set, arguments + 3, 1, &options, &sink, &error) == RIDDLE_OK;
    }
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    riddle_rewriter_free(rewriter);
    riddle_list_set_free(set);
    return !ok;
}
