/* Loads a feed of domains, searches logs on all cores, and prints each match with its label.
 * Any of the files may be compressed.
 *
 *     example_search hosts.txt.gz dns.log.gz */
#include <stdio.h>
#include <stdlib.h>

#include <riddle/feed.h>
#include <riddle/search.h>

static riddle_error error;

static void check_status(riddle_status status) {
    if (status == RIDDLE_OK)
        return;
    fprintf(stderr, "%s: %s\n", error.status ? error.path : "example_search",
            error.status ? error.message : riddle_status_text(status));
    exit(EXIT_FAILURE);
}

static riddle_sink_action print_matches(void *stream, const riddle_batch *batch) {
    for (size_t i = 0; i < batch->match_count; i++) {
        riddle_bytes text = riddle_batch_get_match_text(batch, i);
        riddle_set_entry found;
        check_status(
            riddle_list_set_get_entry(batch->lists, batch->matches[i].entry, &found, NULL));
        fprintf(stream, "%s:%.*s\t%.*s\n", batch->file->path, (int)text.size,
                (const char *)text.data, (int)found.entry.label.size,
                (const char *)found.entry.label.data);
    }
    return RIDDLE_SINK_CONTINUE;
}

int main(int argc, char **argv) {
    riddle_feed_options feed = {
        .struct_size = sizeof feed, .kind = RIDDLE_KIND_DOMAIN, .threads = 4};
    riddle_sink sink = {.struct_size = sizeof sink,
                        .context = stdout,
                        .is_serial = true,
                        .detail = RIDDLE_DETAIL_LONGEST_MATCHES,
                        .process_batch = print_matches};
    riddle_list *list;
    riddle_list_set *lists;
    check_status(argc > 2 ? RIDDLE_OK : RIDDLE_ERROR_ARGUMENT);
    check_status(riddle_feed_load(&list, argv[1], &feed, NULL, &error));
    check_status(riddle_list_prepare(list, &(riddle_list_use){.scans = true, .threads = 4}));
    check_status(riddle_list_set_new(&lists));
    check_status(riddle_list_set_add(lists, list, argv[1]));
    check_status(riddle_search_paths(lists, (const char *const *)argv + 2, (size_t)argc - 2, NULL,
                                     &sink, &error));
    riddle_list_set_free(lists);
    return EXIT_SUCCESS;
}
