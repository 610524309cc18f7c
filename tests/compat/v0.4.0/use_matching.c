/* base.h, entries.h, matcher.h and list.h. */
#include <riddle/list.h>
#include <riddle/matcher.h>

#include "expect.h"

typedef struct match_list {
    size_t count;
    riddle_match items[8];
} match_list;

RIDDLE_API RIDDLE_MUST_USE bool collect_match(void *context, riddle_match match) {
    match_list *matches = (match_list *)context;
    EXPECT(matches->count < 8);
    matches->items[matches->count++] = match;
    return true;
}

static void use_base(void) {
    const riddle_status statuses[] = {RIDDLE_OK,
                                      RIDDLE_ERROR_MEMORY,
                                      RIDDLE_ERROR_RANDOM,
                                      RIDDLE_ERROR_LOCALE,
                                      RIDDLE_ERROR_ENTRY_TOO_LONG,
                                      RIDDLE_ERROR_LIST_TOO_LARGE,
                                      RIDDLE_ERROR_UNSUITABLE_SEED,
                                      RIDDLE_ERROR_ARGUMENT,
                                      RIDDLE_ERROR_FULL,
                                      RIDDLE_ERROR_UNLIKE,
                                      RIDDLE_ERROR_SYSTEM,
                                      RIDDLE_ERROR_FORMAT,
                                      RIDDLE_ERROR_VERSION,
                                      RIDDLE_ERROR_DAMAGED,
                                      RIDDLE_ERROR_KIND,
                                      RIDDLE_ERROR_FILTER,
                                      RIDDLE_ERROR_CRYPTO,
                                      RIDDLE_ERROR_KEY,
                                      RIDDLE_ERROR_PASSPHRASE,
                                      RIDDLE_ERROR_SIGNATURE,
                                      RIDDLE_ERROR_WRONG_KEY};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        EXPECT((size_t)statuses[i] == i && strlen(riddle_status_text(statuses[i])) > 0);
    EXPECT(strcmp(riddle_version(), RIDDLE_VERSION) == 0);
    EXPECT(strstr("avx512 avx2 neon portable", riddle_kernel_name()) != NULL);
    EXPECT(RIDDLE_MAX_ENTRIES >= 2000000000 && RIDDLE_MAX_ENTRY_SIZE >= (1 << 24) - 1);
    EXPECT(RIDDLE_MAX_NAME_SIZE >= 255);
}

static size_t count_matches(const riddle_matcher *matcher, riddle_scratch *scratch,
                            riddle_report report, riddle_boundary boundary,
                            riddle_line_end line_end) {
    DECLARE_ZEROED(riddle_scan_options, options);
    options.report = report, options.boundary = boundary, options.line_end = line_end;
    DECLARE_ZEROED(match_list, matches);
    riddle_bytes text = make_string("Sunset sun\nsun\r\n");
    EXPECT(riddle_matcher_scan(matcher, scratch, &options, text, collect_match, &matches));
    return matches.count;
}

static void use_matcher(void) {
    riddle_entries *entries = riddle_entries_new();
    EXPECT_OK(riddle_entries_add(entries, make_string("SUN")));
    EXPECT_OK(riddle_entries_add_lines(entries, make_string("sunset\r\n\n"), RIDDLE_LINES_TIDY));
    riddle_line_style style = RIDDLE_LINES_VERBATIM;
    EXPECT_OK(riddle_entries_add_lines(entries, make_string("sun"), style));
    EXPECT(riddle_entries_count(entries) == 3);
    EXPECT(equals_string(riddle_entries_get(entries, 1), "sunset"));
    EXPECT_OK(riddle_entries_fold_case(entries, false));

    DECLARE_ZEROED(riddle_matcher_options, options);
    options.ignore_case = options.use_seed = true, options.utf8 = false;
    options.threads = 1, options.seed = 1;
    riddle_matcher *matcher;
    EXPECT_OK(riddle_matcher_new(&matcher, entries, &options));
    EXPECT(riddle_matcher_is_duplicate(matcher, 2) && !riddle_matcher_is_duplicate(matcher, 0));
    riddle_scratch *scratch = riddle_scratch_new(matcher);
    EXPECT(count_matches(matcher, scratch, RIDDLE_EVERY_MATCH, RIDDLE_ANYWHERE, RIDDLE_LF) == 4);
    EXPECT(count_matches(matcher, scratch, RIDDLE_LEFTMOST_LONGEST, RIDDLE_ANYWHERE, RIDDLE_LF) ==
           3);
    EXPECT(count_matches(matcher, scratch, RIDDLE_FIRST_IN_LINE, RIDDLE_WHOLE_WORD, RIDDLE_NUL) ==
           1);
    EXPECT(count_matches(matcher, scratch, RIDDLE_EVERY_MATCH, RIDDLE_WHOLE_LINE,
                         RIDDLE_LF_OR_CRLF) == 1);

    DECLARE_ZEROED(match_list, matches);
    riddle_match_fn *on_match = collect_match;
    riddle_stream *stream = riddle_stream_new(matcher, NULL);
    EXPECT(riddle_stream_scan(stream, scratch, make_string("a su"), on_match, &matches));
    EXPECT(riddle_stream_scan(stream, scratch, make_string("nset"), on_match, &matches));
    EXPECT(riddle_stream_finish(stream, scratch, on_match, &matches));
    riddle_match last = matches.items[1];
    EXPECT(matches.count == 2 && last.offset == 2 && last.size == 6 && last.entry == 1);
    riddle_stream_free(stream);
    riddle_scratch_free(scratch);
    riddle_matcher_free(matcher);
    riddle_entries_free(entries);
}

static riddle_list *create_list(riddle_kind kind, const char *entry, double filter_rate) {
    DECLARE_ZEROED(riddle_list_options, options);
    options.kind = kind, options.filter_rate = filter_rate;
    options.ignore_case = options.utf8 = false, options.use_seed = true, options.seed = 1;
    riddle_list *list;
    EXPECT_OK(riddle_list_new(&list, &options));
    EXPECT_OK(
        riddle_list_add(list, make_string(entry), make_string(filter_rate > 0 ? "" : "label")));
    return list;
}

static void prepare_list(riddle_list *list) {
    DECLARE_ZEROED(riddle_list_use, use);
    use.many_keys = use.scans = true, use.threads = 1;
    use.ignore_case = use.utf8 = use.forgets_case = false;
    EXPECT_OK(riddle_list_prepare(list, &use));
}

static void save_mixed_list(const char *path) {
    riddle_list *list = create_list(RIDDLE_KIND_MIXED, "::1", 0);
    riddle_list *others[] = {
        create_list(RIDDLE_KIND_DOMAIN, "bad.test", 0),
        create_list(RIDDLE_KIND_IP, "10.0.0.0/8", 0),
        create_list(RIDDLE_KIND_DIGEST, "d41d8cd98f00b204e9800998ecf8427e", 0)};
    EXPECT(riddle_list_add(others[1], make_string("ant"), make_string("")) == RIDDLE_ERROR_KIND);
    for (size_t i = 0; i < 3; i++) {
        EXPECT_OK(riddle_list_add_list(list, others[i]));
        riddle_list_free(others[i]);
    }
    DECLARE_ZEROED(riddle_list_edition, edition);
    edition.name = "sample", edition.serial = 7, edition.expires = 0;
    EXPECT_OK(riddle_list_save(list, path, &edition, 1));
    riddle_list_free(list);
}

static void use_list_info(const riddle_list *list, size_t file_size) {
    riddle_list_info info = riddle_list_describe(list);
    EXPECT(info.kind == RIDDLE_KIND_MIXED && !info.ignores_case && !info.utf8 && info.has_labels);
    EXPECT(info.count == 4 && info.filter_rate == 0 && info.file_size == file_size);
    EXPECT(info.format_version >= 1 && info.edition.serial == 7);
    EXPECT(strcmp(info.edition.name, "sample") == 0);
    const uint64_t *counts = info.count_of_type;
    EXPECT(sizeof info.count_of_type == RIDDLE_ENTRY_TYPES * sizeof *counts);
    EXPECT(counts[RIDDLE_DOMAIN] && counts[RIDDLE_IPV4] && counts[RIDDLE_IPV6] &&
           counts[RIDDLE_MD5]);
    EXPECT(!counts[RIDDLE_TEXT] && !counts[RIDDLE_SHA1] && !counts[RIDDLE_SHA256] &&
           !counts[RIDDLE_SHA512]);
}

static void use_lookups(const riddle_list *list) {
    uint32_t results[2];
    riddle_bytes keys[] = {make_string("www.bad.test"), make_string("good.test")};
    EXPECT_OK(riddle_list_find_many(list, keys, 2, results));
    EXPECT(riddle_is_listed(results[0]) && results[1] == RIDDLE_NOT_LISTED);
    riddle_list_entry entry;
    EXPECT_OK(riddle_list_get(list, results[0], &entry));
    riddle_entry_type type = entry.type;
    EXPECT(type == RIDDLE_DOMAIN && !entry.is_repeat);
    EXPECT(equals_string(entry.text, "bad.test") && equals_string(entry.label, "label"));
    const uint8_t address[] = {10, 1, 2, 3};
    EXPECT_OK(riddle_list_find_binary(list, RIDDLE_IPV4, address, &results[0]));
    EXPECT_OK(riddle_list_find(list, make_string("10.9.9.9"), &results[1]));
    EXPECT(results[0] == 2 && results[1] == 2 && !riddle_is_listed(RIDDLE_NOT_OF_KIND));
}

static void use_scanner(const riddle_list *list) {
    riddle_list *text_list = create_list(RIDDLE_KIND_TEXT, "ant", 0);
    EXPECT_OK(riddle_list_add_lines(text_list, make_string("bee\n"), RIDDLE_LINES_TIDY));
    riddle_list *exception = create_list(RIDDLE_KIND_DOMAIN, "ok.bad.test", 0);
    prepare_list(text_list);
    prepare_list(exception);
    const riddle_list *lists[] = {list, text_list}, *exceptions[] = {exception};
    DECLARE_ZEROED(riddle_scanner_options, options);
    options.boundary = RIDDLE_ANYWHERE, options.line_end = RIDDLE_LF;
    options.exceptions = exceptions, options.exception_count = 1;
    options.skipped_types = 1U << RIDDLE_IPV4;
    riddle_scanner *scanner;
    EXPECT_OK(riddle_scanner_new(&scanner, lists, 2, &options));
    DECLARE_ZEROED(match_list, matches);
    riddle_bytes text = make_string("ok.bad.test a.bad.test 10.0.0.1 bee\n");
    EXPECT_OK(riddle_scanner_scan(scanner, RIDDLE_LEFTMOST_LONGEST, text, collect_match, &matches));
    EXPECT(matches.count == 2 && matches.items[0].entry == 1 && matches.items[1].entry == 5);
    riddle_scanner_free(scanner);
    riddle_list_free(exception);
    riddle_list_free(text_list);
}

static void use_lists(void) {
    save_mixed_list("list.riddle");
    riddle_bytes file = read_file("list.riddle");
    EXPECT(riddle_list_is_compiled(file));
    riddle_list *lists[2];
    EXPECT_OK(riddle_list_open(&lists[0], "list.riddle"));
    EXPECT_OK(riddle_list_load(&lists[1], file));
    for (size_t i = 0; i < 2; i++) {
        EXPECT_OK(riddle_list_verify(lists[i]));
        prepare_list(lists[i]);
        use_list_info(lists[i], file.size);
        use_lookups(lists[i]);
        use_scanner(lists[i]);
        riddle_list_free(lists[i]);
    }
    riddle_list *filter = create_list(RIDDLE_KIND_TEXT, "ant", 0.01);
    prepare_list(filter);
    EXPECT(riddle_list_measure_filter(filter).fill > 0);
    riddle_list_free(filter);
}

int main(void) {
    use_base();
    use_matcher();
    use_lists();
    return EXIT_SUCCESS;
}
