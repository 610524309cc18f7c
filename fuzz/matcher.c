/* Input: a byte of options, a byte for the size of stream pieces, a list, "\1", a text.
 * The list parser, the matcher and the stream must agree with brute force. */
#include "fuzz.h"
#include "oracle.h"
#include "text/utf8.h"

static void check_scans(const riddle_entries *entries, riddle_bytes text, unsigned choices,
                        size_t piece, bool utf8) {
    riddle_matcher_options matcher_options = {
        .ignore_case = choices & 1, .utf8 = utf8, .use_seed = true};
    riddle_scan_options options = {choices / 8 % 3, choices / 24 % 3, choices / 72 % 3};
    match_list all = find_by_brute_force(entries, &matcher_options, text);
    match_list expected = select_by_brute_force(&all, matcher_options.utf8, &options, text);

    riddle_matcher *matcher;
    CHECK_OK(riddle_matcher_new(&matcher, entries, &matcher_options));
    riddle_scratch *scratch = riddle_scratch_new(matcher);
    match_list whole = {}, streamed = {};
    riddle_matcher_scan(matcher, scratch, &options, text, collect_match, &whole);
    CHECK(compare_and_free_matches(&expected, whole));

    riddle_stream *stream = riddle_stream_new(matcher, &options);
    for (size_t at = 0; at < text.size; at += piece) {
        riddle_bytes next = {(const char *)text.data + at, min_size(piece, text.size - at)};
        riddle_stream_scan(stream, scratch, next, collect_match, &streamed);
    }
    riddle_stream_finish(stream, scratch, collect_match, &streamed);
    CHECK(compare_and_free_matches(&expected, streamed));

    riddle_stream_free(stream);
    riddle_scratch_free(scratch);
    riddle_matcher_free(matcher);
    free(expected.items);
    free(all.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *list = data + 2, *list_end = size > 2 ? memchr(list, '\1', size - 2) : nullptr;
    if (!list_end)
        return 0;
    use_utf8_locale();
    size_t list_size = (size_t)(list_end - list);
    riddle_entries *entries = riddle_entries_new();
    CHECK_OK(riddle_entries_add_lines(entries, (riddle_bytes){list, list_size},
                                      data[0] & 2 ? RIDDLE_LINES_TIDY : RIDDLE_LINES_VERBATIM));
    check_scans(entries, (riddle_bytes){list_end + 1, size - 3 - list_size}, data[0], data[1] + 1U,
                data[0] & 4 && utf8_is_valid(list, list_size));
    riddle_entries_free(entries);
    return 0;
}
