/* The compiled file: its versions, unknown sections, corruption, and overwriting while in use. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "crafted.h"
#include "list/file_format.h"
#include "support.h"

static uint32_t find_key(const riddle_list *list, const char *key) {
    uint32_t entry_id;
    assert_ok(riddle_list_find(list, bytes_from_string(key), &entry_id));
    return entry_id;
}

static void assert_entry(const riddle_list *list, const char *key, const char *text,
                         const char *label) {
    riddle_list_entry entry;
    assert_ok(riddle_list_get(list, find_key(list, key), &entry));
    assert_bytes_equal(entry.text, bytes_from_string(text));
    assert_bytes_equal(entry.label, bytes_from_string(label));
}

/* Frees `list`. */
static void assert_sample_results(riddle_list *list, riddle_list_use use) {
    assert_ok(riddle_list_prepare(list, &use));
    riddle_list_info info = riddle_list_describe(list);
    assert_int_equal(info.count, 10);
    assert_int_equal(info.edition.serial, 7);
    assert_string_equal(info.edition.name, "sample");
    assert_true(info.has_labels);
    assert_entry(list, "A.Bad.Test.", "bad.test", "even");
    assert_entry(list, "10.1.0.9", "10.1.0.0-10.1.0.9", "odd");
    assert_entry(list, "::ffff:10.1.0.10", "10.0.0.0/8", "");
    assert_entry(list, "10.1.0.0/24", "10.0.0.0/8", "");
    assert_entry(list, "2001:DB8::7", "2001:db8::/32", "");
    assert_entry(list, "a.zip", "*.zip", "");
    assert_entry(list, "0CC175B9C0F1B6A831C399E269772661", "0cc175b9c0f1b6a831c399e269772661", "");
    assert_entry(list, use.ignore_case ? "get /X" : "GET /x", "GET /x", "");
    assert_int_equal(find_key(list, "notbad.test"), RIDDLE_NOT_LISTED);
    assert_int_equal(find_key(list, "10.0.0.0/7"), RIDDLE_NOT_LISTED);
    if (info.format_version > 1) {
        assert_entry(list, "/usr/bin/wicked", "/bin/evil", "");
        assert_int_equal(find_key(list, "a.good.bad.test"), RIDDLE_NOT_LISTED);
        assert_int_equal(find_key(list, "10.9.0.1"), RIDDLE_NOT_LISTED);
    }
    uint32_t entry_id;
    assert_ok(riddle_list_find_binary(list, RIDDLE_IPV4, "\xc0\x00\x02\x01", &entry_id));
    assert_int_equal(entry_id, 6);
    assert_int_equal(riddle_list_add(list, bytes_from_string("late"), (riddle_bytes){}),
                     RIDDLE_ERROR_ARGUMENT);
    riddle_list_free(list);
}

static void test_samples_of_every_version_open(void **) {
    static const char *const paths[] = {
        SAMPLES "/version1.riddle", SAMPLES "/version1-0.3.0.riddle", SAMPLES "/version2.riddle"};
    static const riddle_list_use uses[] = {
        {}, {.many_keys = true, .scans = true}, {.ignore_case = true}};
    for (size_t i = 0; i < COUNT_OF(paths) * COUNT_OF(uses); i++) {
        riddle_list *list;
        assert_ok(riddle_list_open(&list, paths[i / COUNT_OF(uses)]));
        assert_sample_results(list, uses[i % COUNT_OF(uses)]);
    }
}

static void test_filter_samples_open(void **) {
    static const char *const paths[] = {SAMPLES "/version1-filter.riddle",
                                        SAMPLES "/version2-filter.riddle"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        riddle_list *filter;
        assert_ok(riddle_list_open(&filter, paths[i]));
        assert_ok(riddle_list_prepare(filter, nullptr));
        assert_int_equal(find_key(filter, "a.bad.test"), 0);
        assert_int_equal(find_key(filter, "192.0.2.1"), 0);
        assert_int_equal(find_key(filter, "GET /x"), 0);
        assert_int_equal(find_key(filter, "192.0.2.2"), RIDDLE_NOT_LISTED);
        riddle_list_free(filter);
    }
}

static section_record *get_directory(riddle_bytes file) {
    return (section_record *)((uint8_t *)file.data + DIRECTORY_OFFSET);
}

static list_header *get_header(riddle_bytes file) {
    return (list_header *)file.data;
}

/* An index whose version differs from the sample's is exempt. */
static void test_every_kernel_writes_the_sections_of_the_sample(void **) {
    riddle_list *list;
    assert_ok(riddle_list_open(&list, SAMPLES "/version2.riddle"));
    assert_ok(riddle_list_verify(list));
    riddle_bytes expected = riddle_list_get_file(list), actual = compile_sample(0);
    for (size_t i = 0; i < get_header(expected)->section_count; i++) {
        const section_record *record = &get_directory(expected)[i],
                             *written = get_directory(actual);
        const section_record *end = written + get_header(actual)->section_count;
        while (written < end && memcmp(written, record, offsetof(section_record, offset)) != 0)
            written++;
        assert_true(written < end || record->group == GROUP_INDEX);
        if (written < end) {
            assert_int_equal(written->size, record->size);
            assert_memory_equal((const uint8_t *)actual.data + written->offset,
                                (const uint8_t *)expected.data + record->offset, record->size);
        }
    }
    riddle_list_free(list);
    free((void *)actual.data);
}

static void test_unknown_indexes_are_rebuilt(void **) {
    riddle_bytes file = compile_sample(0);
    for (size_t i = 0; i < get_header(file)->section_count; i++) {
        section_record *record = &get_directory(file)[i];
        if (record->group != GROUP_INDEX)
            continue;
        memset((uint8_t *)file.data + record->offset, 0xff, record->size);
        if (i % 2)
            record->version++;
        else
            record->index = 200;
    }
    repair_checksums((uint8_t *)file.data, file.size);
    riddle_list *list;
    assert_ok(riddle_list_load(&list, file));
    assert_sample_results(list, (riddle_list_use){});
    free((void *)file.data);
}

static void test_unknown_required_section_kind_or_version_is_rejected(void **) {
    for (int change = 0; change < 3; change++) {
        riddle_bytes file = compile_sample(0);
        if (change == 0)
            get_directory(file)->entry_type = 100;
        else if (change == 1)
            get_header(file)->kind = 100;
        else
            get_header(file)->version++;
        repair_checksums((uint8_t *)file.data, file.size);
        riddle_list *list;
        assert_int_equal(riddle_list_load(&list, file), RIDDLE_ERROR_VERSION);
        assert_null(list);
        free((void *)file.data);
    }
}

static void test_corruption_is_detected_and_crafted_files_are_safe(void **) {
    uint64_t random = 1;
    for (int is_filter = 0; is_filter < 2; is_filter++) {
        riddle_bytes file = compile_sample(is_filter ? 1e-6 : 0);
        uint8_t *modified = checked_calloc(file.size, 1);
        assert_ok(use_in_every_mode(file));
        for (size_t offset = 0; offset < file.size; offset += offset < 16 ? 1 : 5) {
            memcpy(modified, file.data, file.size);
            modified[offset] ^= (uint8_t)(1U << next_random(&random) % 8);
            assert_int_equal(use_in_every_mode((riddle_bytes){modified, file.size}),
                             RIDDLE_ERROR_DAMAGED);
            assert_int_equal(use_in_every_mode((riddle_bytes){file.data, offset}),
                             offset ? RIDDLE_ERROR_DAMAGED : RIDDLE_ERROR_FORMAT);
            repair_checksums(modified, file.size);
            assert_int_not_equal(use_in_every_mode((riddle_bytes){modified, file.size}),
                                 RIDDLE_ERROR_MEMORY);
        }
        free(modified);
        free((void *)file.data);
    }
}

static void save_numbered_keys(const char *path, unsigned key_count) {
    riddle_list *list;
    assert_ok(riddle_list_new(&list, nullptr));
    for (unsigned i = 0; i < key_count; i++) {
        char key[32];
        snprintf(key, sizeof key, "key number %u", i);
        assert_ok(riddle_list_add(list, bytes_from_string(key), (riddle_bytes){}));
    }
    assert_ok(riddle_list_save(list, path, nullptr, 1));
    riddle_list_free(list);
}

/* The three sizes are read at once, copied, and leased. An open writer prevents the lease. */
static void test_overwriting_never_gives_a_wrong_result(void **) {
    static const unsigned key_counts[] = {100, 10000, 50000};
    char path[] = "/tmp/riddle-test-XXXXXX";
    close(mkstemp(path));
    for (size_t round = 0; round < 3 * COUNT_OF(key_counts); round++) {
        unsigned key_count = key_counts[round / 3];
        bool is_for_many_keys = round % 3 != 0;
        save_numbered_keys(path, key_count);
        int early_writer = round % 3 == 2 ? open(path, O_WRONLY) : -1;
        riddle_list *list;
        assert_ok(riddle_list_open(&list, path));
        assert_ok(riddle_list_prepare(list, &(riddle_list_use){.many_keys = is_for_many_keys}));
        assert_int_equal(find_key(list, "key number 7"), 7);
        int fd = open(path, O_WRONLY | O_TRUNC);
        assert_true(fd >= 0 && riddle_write_all(fd, "other contents", 14));
        close(fd);
        if (early_writer >= 0)
            close(early_writer);
        unsigned failure_count = 0;
        for (unsigned i = 0; i < key_count; i += 7) {
            char key[32];
            snprintf(key, sizeof key, "key number %u", i);
            uint32_t entry_id;
            riddle_status status = riddle_list_find(list, bytes_from_string(key), &entry_id);
            failure_count += status != RIDDLE_OK;
            if (status == RIDDLE_OK)
                assert_int_equal(entry_id, i);
            else
                assert_int_equal(status, RIDDLE_ERROR_FILE_CHANGED);
        }
        assert_int_equal(failure_count != 0, !is_for_many_keys && key_count > 100);
        riddle_list_free(list);
    }
    unlink(path);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_samples_of_every_version_open),
        cmocka_unit_test(test_filter_samples_open),
        cmocka_unit_test(test_every_kernel_writes_the_sections_of_the_sample),
        cmocka_unit_test(test_unknown_indexes_are_rebuilt),
        cmocka_unit_test(test_unknown_required_section_kind_or_version_is_rejected),
        cmocka_unit_test(test_corruption_is_detected_and_crafted_files_are_safe),
        cmocka_unit_test(test_overwriting_never_gives_a_wrong_result),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
