/* Prints the offset of each argument's matches in standard input, which is scanned as a stream.
 *
 *     echo sunsettle | example_matcher sun sunset settle */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <riddle/matcher.h>

static void check_status(riddle_status status) {
    if (status == RIDDLE_OK)
        return;
    fprintf(stderr, "%s\n", riddle_status_text(status));
    exit(EXIT_FAILURE);
}

static bool print_match(void *words, riddle_match match) {
    return printf("%" PRIu64 " %s\n", match.offset, ((char **)words)[match.entry]) > 0;
}

int main(int argc, char **argv) {
    char **words = argv + 1;
    riddle_entries *entries = riddle_entries_new();
    check_status(entries ? RIDDLE_OK : RIDDLE_ERROR_MEMORY);
    for (int i = 0; i < argc - 1; i++)
        check_status(riddle_entries_add(entries, (riddle_bytes){words[i], strlen(words[i])}));

    riddle_matcher *matcher;
    check_status(riddle_matcher_new(&matcher, entries, NULL));
    riddle_scratch *scratch = riddle_scratch_new(matcher);
    riddle_stream *stream = riddle_stream_new(matcher, NULL);
    check_status(scratch && stream ? RIDDLE_OK : RIDDLE_ERROR_MEMORY);

    char chunk[65536];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, stdin)) > 0;)
        riddle_stream_scan(stream, scratch, (riddle_bytes){chunk, size}, print_match, words);
    bool printed_all = riddle_stream_finish(stream, scratch, print_match, words);

    riddle_stream_free(stream);
    riddle_scratch_free(scratch);
    riddle_matcher_free(matcher);
    riddle_entries_free(entries);
    return printed_all && !ferror(stdin) ? EXIT_SUCCESS : EXIT_FAILURE;
}
