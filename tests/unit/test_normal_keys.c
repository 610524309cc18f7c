/* The vector recognizer of normalized keys, against riddle_parse_key. */
#include "list/normal_keys.h"
#include "support.h"

static size_t write_random_key(uint8_t *text, uint64_t *random) {
    static const char *const starts[] = {"", "", "eve@", "a.b-c@", "http://", "https://"};
    static const char *const hosts[] = {"a.test", "x_1.b-c.io", "1.2.3.4", "a.1b", "test", ""};
    static const char *const pieces[] = {
        "/", "/",      "/kit", "/kit", ".",
        "?", "?x=1&y", "a",    "@",    "/0123456789abcdefghijklmnopqrstuvwxyzABCDEFG"};
    char *end = stpcpy((char *)text, starts[next_random(random) % COUNT_OF(starts)]);
    end = stpcpy(end, hosts[next_random(random) % COUNT_OF(hosts)]);
    for (size_t count = next_random(random) % 6; count; count--)
        end = stpcpy(end, pieces[next_random(random) % COUNT_OF(pieces)]);
    size_t size = (size_t)(end - (char *)text);
    if (size && next_random(random) % 2)
        text[next_random(random) % size] = (uint8_t)(next_random(random) % 136);
    return size;
}

static void test_normal_keys_equal_parsed_keys(void **) {
    uint64_t random = 1;
    size_t counts[RIDDLE_ENTRY_TYPES] = {};
    uint8_t text[512] = {}, buffer[KEY_BUFFER_SIZE];
    for (int round = 0; round < 200'000; round++) {
        span line = {text, text + write_random_key(text, &random)};
        text[span_size(line)] = (uint8_t)"\n/.a"[round % 4];
        riddle_bytes bytes;
        riddle_entry_type type =
            DISPATCH_KERNEL(riddle_kernel_select(), riddle_find_normal_key)(line, &bytes);
        counts[type]++;
        if (type == RIDDLE_TEXT)
            continue;
        list_key key;
        assert_true(riddle_parse_key(RIDDLE_KIND_MIXED, line, &key, buffer));
        assert_int_equal(type, key.type);
        assert_int_equal(bytes.size, key.bytes.size);
        assert_memory_equal(bytes.data, key.bytes.data, bytes.size);
        assert_int_equal(find_any(line, ",;|([{"), span_size(line));
    }
    assert_true(counts[RIDDLE_DOMAIN] > 1000 && counts[RIDDLE_EMAIL] > 1000 &&
                counts[RIDDLE_URL] > 1000);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_normal_keys_equal_parsed_keys)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
