/* The rewriter's errors that the command cannot provoke, since it verifies its lists first. */
#include <stdio.h>
#include <unistd.h>

#include "riddle/rewrite.h"
#include "support.h"

enum { ENTRY_COUNT = 20'000, MAX_FILE_SIZE = 4 << 20 };

/* Returns the size of a compiled list in which each entry has its own label. */
static size_t compile_labeled_list(uint8_t file[static MAX_FILE_SIZE]) {
    riddle_list *list;
    assert_ok(riddle_list_new(&list, nullptr));
    for (int i = 0; i < ENTRY_COUNT; i++) {
        char key[16];
        snprintf(key, sizeof key, "key%d", i);
        riddle_attribute attribute = {bytes_from_string("tag"), bytes_from_string(key)};
        assert_ok(riddle_list_add(list, attribute.value, attribute.value));
        assert_ok(riddle_list_set_attributes(list, &attribute, 1));
    }
    char path[] = "/tmp/riddle-test-XXXXXX";
    close(mkstemp(path));
    assert_ok(riddle_list_save(list, path, nullptr, 1));
    riddle_list_free(list);
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    size_t size = fread(file, 1, MAX_FILE_SIZE, stream);
    fclose(stream);
    unlink(path);
    return size;
}

/* Returns RIDDLE_OK also if the list fails before the join. */
static riddle_status create_join(riddle_bytes file) {
    riddle_list *list = nullptr;
    if (riddle_list_load(&list, file) != RIDDLE_OK ||
        riddle_list_prepare(list, nullptr) != RIDDLE_OK) {
        riddle_list_free(list);
        return RIDDLE_OK;
    }
    riddle_list_set *set;
    assert_ok(riddle_list_set_new(&set));
    assert_ok(riddle_list_set_add(set, list, "list"));
    riddle_rewriter *rewriter;
    riddle_error error = {};
    riddle_status status = riddle_rewriter_new_join(&rewriter, set, RIDDLE_SELECT_MATCHING, &error);
    assert_int_equal(error.status, status);
    assert_int_equal(rewriter != nullptr, status == RIDDLE_OK);
    riddle_rewriter_free(rewriter);
    riddle_list_set_free(set);
    return status;
}

static void test_join_reports_a_corrupt_list_as_such(void **) {
    static uint8_t file[MAX_FILE_SIZE];
    size_t size = compile_labeled_list(file), failure_count = 0;
    assert_ok(create_join((riddle_bytes){file, size}));
    for (size_t offset = 0; offset < size; offset += size / 40) {
        file[offset] ^= 1;
        riddle_status status = create_join((riddle_bytes){file, size});
        file[offset] ^= 1;
        if (status != RIDDLE_OK)
            assert_int_equal(status, RIDDLE_ERROR_DAMAGED);
        failure_count += status != RIDDLE_OK;
    }
    assert_int_not_equal(failure_count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_join_reports_a_corrupt_list_as_such)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
