/* A list's limits. The tests set its counters directly, since reaching them takes 16 GB. */
#include "list/list.h"
#include "support.h"

static void test_entries_stop_at_their_count_and_size(void **) {
    riddle_entries *entries = riddle_entries_new();
    assert_ok(riddle_entries_add(entries, bytes_from_string("ant")));
    size_t used = entries->used;
    entries->count = RIDDLE_MAX_ENTRIES;
    assert_int_equal(riddle_entries_add(entries, bytes_from_string("bee")),
                     RIDDLE_ERROR_LIST_TOO_LARGE);
    assert_int_equal(entries->count, RIDDLE_MAX_ENTRIES);
    assert_int_equal(entries->used, used);
    entries->count = 1;
    entries->used = (UINT64_C(1) << 40) - 3;
    assert_int_equal(riddle_entries_add(entries, bytes_from_string("bee")),
                     RIDDLE_ERROR_LIST_TOO_LARGE);
    assert_int_equal(riddle_entries_add_lines(entries, bytes_from_string("bee"), RIDDLE_LINES_TIDY),
                     RIDDLE_ERROR_LIST_TOO_LARGE);
    assert_int_equal(entries->count, 1);
    assert_bytes_equal(riddle_entries_get(entries, 0), bytes_from_string("ant"));
    riddle_entries_free(entries);
}

static void test_entries_of_all_types_count_together(void **) {
    riddle_list *list;
    assert_ok(riddle_list_new(&list, &(riddle_list_options){.kind = RIDDLE_KIND_MIXED}));
    list->store.entry_count = RIDDLE_MAX_ENTRIES - 1;
    assert_int_equal(
        riddle_list_add_lines(list, bytes_from_string("ant\nbee\n"), RIDDLE_LINES_TIDY),
        RIDDLE_ERROR_LIST_TOO_LARGE);
    assert_ok(riddle_list_add_lines(list, bytes_from_string("cow\r\n\r\n"), RIDDLE_LINES_TIDY));
    assert_int_equal(riddle_list_add(list, bytes_from_string("a.test"), bytes_from_string("")),
                     RIDDLE_ERROR_LIST_TOO_LARGE);
    const riddle_entries *texts = list->store.partitions[RIDDLE_TEXT].strings;
    assert_int_equal(list->store.entry_count, RIDDLE_MAX_ENTRIES);
    assert_int_equal(texts->count, 1);
    assert_bytes_equal(riddle_entries_get(texts, 0), bytes_from_string("cow"));
    riddle_list_free(list);
}

static void test_filter_stops_at_its_size(void **) {
    riddle_list *list;
    assert_ok(riddle_list_new(&list, &(riddle_list_options){.filter_rate = 0.001}));
    list->filter.key_count = UINT64_C(1) << 40;
    assert_int_equal(riddle_list_prepare(list, nullptr), RIDDLE_ERROR_LIST_TOO_LARGE);
    riddle_list_free(list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_entries_stop_at_their_count_and_size),
        cmocka_unit_test(test_entries_of_all_types_count_together),
        cmocka_unit_test(test_filter_stops_at_its_size),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
