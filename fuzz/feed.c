/* Any text as a feed of each kind, and as a table. A feed may be rejected; if it is read, each
 * typed entry parses back to itself, and the list can scan the text. */
#include "riddle/feed.h"

#include "feed/indicator.h"
#include "feed/typed_lines.h"
#include "fuzz.h"

static bool check_match(void *size, riddle_match match) {
    CHECK(match.offset + match.size <= *(size_t *)size);
    return true;
}

static void check_round_trip(const riddle_list *list, size_t entry_id) {
    riddle_list_entry entry, copy;
    CHECK_OK(riddle_list_get(list, entry_id, &entry));
    if (entry.type == RIDDLE_TEXT || is_window_type(entry.type))
        return;
    riddle_list *other;
    riddle_list_options options = {.kind = get_kind_of_type(entry.type), .use_seed = true};
    CHECK_OK(riddle_list_new(&other, &options));
    CHECK_OK(riddle_list_add(other, entry.text, entry.label));
    CHECK_OK(riddle_list_get(other, 0, &copy));
    CHECK(copy.type == entry.type && copy.text.size == entry.text.size);
    CHECK(memcmp(copy.text.data, entry.text.data, entry.text.size) == 0);
    riddle_list_free(other);
}

static void check_list(riddle_list *list, riddle_bytes text) {
    CHECK_OK(riddle_list_prepare(list, &(riddle_list_use){.scans = true}));
    for (size_t entry_id = 0; entry_id < min_size(riddle_list_describe(list).count, 8); entry_id++)
        check_round_trip(list, entry_id);
    riddle_scanner *scanner;
    CHECK_OK(riddle_scanner_new(&scanner, (const riddle_list *[]){list}, 1, nullptr));
    CHECK_OK(riddle_scanner_scan(scanner, RIDDLE_EVERY_MATCH, text, check_match, &text.size));
    riddle_scanner_free(scanner);
}

static void ignore_warning(void *, const riddle_error *) {}

/* Returns the number of entries, or -1 if the feed is rejected. */
static int64_t read_feed(riddle_bytes text, riddle_feed_options options) {
    riddle_feed *feed;
    riddle_error error;
    if (riddle_feed_open_memory(&feed, text, "fuzz", &options, &error) != RIDDLE_OK)
        return -1;
    riddle_list *list;
    CHECK_OK(riddle_list_new(
        &list, &(riddle_list_options){.kind = riddle_feed_get_kind(feed), .use_seed = true}));
    int64_t count = -1;
    if (riddle_feed_read(feed, list, &error) == RIDDLE_OK) {
        count = (int64_t)riddle_list_describe(list).count;
        if (options.threads == 1)
            check_list(list, text);
    }
    riddle_list_free(list);
    riddle_feed_close(feed);
    return count;
}

/* The first byte selects the options. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    static const char *const columns[] = {"a", "2", "a.b", "*.a"};
    unsigned column_choice = data[0] / 8 % 4;
    riddle_feed_options options = {
        .struct_size = sizeof options,
        .kind = (riddle_kind)((data[0] % 8 + (data[0] & 0x40 ? 0 : 8)) % RIDDLE_KIND_COUNT),
        .is_allowlist = data[0] & 0x80,
        .columns = columns + saturating_sub(column_choice, 1),
        .column_count = column_choice > 0,
        .label_columns = columns + column_choice,
        .label_column_count = column_choice > 0 && data[0] & 0x20,
        .threads = 1,
        .on_warning = ignore_warning};
    riddle_bytes text = {data + 1, size - 1};
    int64_t count = read_feed(text, options);
    options.threads = 2; /* chunks are then parsed into a buffer */
    CHECK(read_feed(text, options) == count);

    uint8_t *buffer = malloc(size);
    CHECK(span_size(riddle_normalize_query(buffer, span_from_bytes(text))) <= text.size);
    free(buffer);
    riddle_label_needs_comment_mark(options.kind, span_from_bytes(text));
    return 0;
}
