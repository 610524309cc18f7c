/* What riddle/search.h promises a sink, beyond what the commands show. */
#include <stdatomic.h>
#include <stdio.h>

#include "base/bits.h"
#include "riddle/search.h"
#include "support.h"

enum { LINE_COUNT = 300'000, LINE_SIZE = sizeof "ant 000000" };

typedef struct {
    riddle_list_set *lists;
    char *text;
    size_t received_count; /* of line numbers, which must arrive in order */
    bool is_in_order;
    atomic_size_t poll_count;
    size_t ended_count, worker_count;
} fixture;

static int create_fixture(void **state) {
    fixture *test = *state = calloc(1, sizeof *test);
    test->is_in_order = true;
    test->text = malloc(LINE_COUNT * LINE_SIZE + 1);
    for (size_t i = 0; i < LINE_COUNT; i++)
        snprintf(test->text + i * LINE_SIZE, LINE_SIZE + 1, "%s %06zu\n", i % 2 ? "ant" : "bee", i);
    riddle_list *list;
    assert_ok(riddle_list_new(&list, nullptr));
    assert_ok(riddle_list_add(list, (riddle_bytes){"ant", 3}, (riddle_bytes){}));
    assert_ok(riddle_list_prepare(list, &(riddle_list_use){.scans = true}));
    assert_ok(riddle_list_set_new(&test->lists));
    assert_ok(riddle_list_set_add(test->lists, list, "list"));
    return 0;
}

static int destroy_fixture(void **state) {
    fixture *test = *state;
    riddle_list_set_free(test->lists);
    free(test->text);
    free(test);
    return 0;
}

static riddle_status search_text(fixture *test, riddle_search_options options, riddle_sink sink) {
    riddle_source *source;
    riddle_bytes text = {test->text, LINE_COUNT * LINE_SIZE};
    assert_ok(riddle_source_open_memory(&source, text, "text", nullptr, nullptr));
    options.struct_size = sizeof options;
    options.threads = 4;
    sink.struct_size = sizeof sink;
    sink.context = test;
    riddle_status status = riddle_search_source(test->lists, source, &options, &sink, nullptr);
    riddle_source_close(source);
    return status;
}

static void receive_line_number(fixture *test, uint64_t line_number) {
    test->is_in_order &= line_number == 2 * ++test->received_count;
}

static riddle_sink_action receive_batch(void *context, const riddle_batch *batch) {
    for (size_t i = 0; i < batch->record_count; i++)
        receive_line_number(context, batch->first_line_number + batch->records[i].line_index);
    return RIDDLE_SINK_CONTINUE;
}

static riddle_sink_action append_line_numbers(void *, const riddle_batch *batch) {
    for (size_t i = 0; i < batch->record_count; i++) {
        uint64_t line_number = batch->first_line_number + batch->records[i].line_index;
        riddle_output_append(batch->output, &line_number, sizeof line_number);
    }
    *(size_t *)batch->worker_state += batch->record_count;
    return RIDDLE_SINK_CONTINUE;
}

static bool receive_output(void *context, riddle_bytes data) {
    ((fixture *)context)->is_in_order &= data.size % sizeof(uint64_t) == 0;
    for (size_t offset = 0; offset < data.size; offset += sizeof(uint64_t))
        receive_line_number(context, load_u64((const char *)data.data + offset));
    return true;
}

static void add_worker_count(void *context, void *worker_state) {
    ((fixture *)context)->worker_count += *(size_t *)worker_state;
}

static bool count_ended_file(void *context, const riddle_search_file *) {
    ((fixture *)context)->ended_count++;
    return true;
}

static bool continue_three_times(void *context) {
    return ((fixture *)context)->poll_count++ < 3;
}

static const riddle_sink parallel_sink = {.detail = RIDDLE_DETAIL_RECORDS,
                                          .needs_line_numbers = true,
                                          .worker_state_size = sizeof(size_t),
                                          .process_batch = append_line_numbers,
                                          .write_output = receive_output,
                                          .end_file = count_ended_file,
                                          .finish_worker = add_worker_count};

static void test_a_serial_sink_gets_batches_in_order(void **state) {
    fixture *test = *state;
    riddle_sink sink = {.detail = RIDDLE_DETAIL_RECORDS,
                        .needs_line_numbers = true,
                        .is_serial = true,
                        .process_batch = receive_batch};
    assert_ok(search_text(test, (riddle_search_options){}, sink));
    assert_true(test->is_in_order);
    assert_int_equal(test->received_count, LINE_COUNT / 2);
}

static void test_a_parallel_sink_gets_its_output_in_order(void **state) {
    fixture *test = *state;
    assert_ok(search_text(test, (riddle_search_options){}, parallel_sink));
    assert_true(test->is_in_order);
    assert_int_equal(test->received_count, LINE_COUNT / 2);
    assert_int_equal(test->worker_count, LINE_COUNT / 2);
    assert_int_equal(test->ended_count, 1);
}

static void test_a_cancelled_search_delivers_only_a_prefix(void **state) {
    fixture *test = *state;
    riddle_sink sink = parallel_sink;
    sink.should_continue = continue_three_times;
    assert_ok(search_text(test, (riddle_search_options){}, sink));
    assert_true(test->is_in_order);
    assert_in_range(test->received_count, 1, LINE_COUNT / 4);
    assert_int_equal(test->ended_count, 0);
}

static void test_without_end_file_an_unreadable_file_is_the_result(void **state) {
    fixture *test = *state;
    riddle_error error;
    const char *paths[] = {"/dev/null", "/dev/null/first", "/dev/null/second"};
    riddle_sink sink = {.struct_size = sizeof sink};
    assert_int_equal(riddle_search_paths(test->lists, paths, 3, nullptr, &sink, &error),
                     RIDDLE_ERROR_SYSTEM);
    assert_string_equal(error.path, paths[1]);
}

static void test_options_of_a_later_release_must_be_zero(void **state) {
    fixture *test = *state;
    struct {
        riddle_search_options options;
        uint64_t later_field;
    } grown = {{.struct_size = sizeof grown}, 0};
    const char *path = "/dev/null";
    riddle_sink sink = {.struct_size = sizeof sink};
    assert_ok(riddle_search_paths(test->lists, &path, 1, &grown.options, &sink, nullptr));
    grown.later_field = 1;
    assert_int_equal(riddle_search_paths(test->lists, &path, 1, &grown.options, &sink, nullptr),
                     RIDDLE_ERROR_ARGUMENT);
}

#define SEARCH_TEST(name) cmocka_unit_test_setup_teardown(name, create_fixture, destroy_fixture)

int main(void) {
    const struct CMUnitTest tests[] = {
        SEARCH_TEST(test_a_serial_sink_gets_batches_in_order),
        SEARCH_TEST(test_a_parallel_sink_gets_its_output_in_order),
        SEARCH_TEST(test_a_cancelled_search_delivers_only_a_prefix),
        SEARCH_TEST(test_without_end_file_an_unreadable_file_is_the_result),
        SEARCH_TEST(test_options_of_a_later_release_must_be_zero),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
