/* The search for domains, addresses and digests in text, under each kernel. */
#include <stdio.h>

#include "guard.h"
#include "list/token_runs.h"
#include "support.h"

enum { BLOCK_SIZE = 4096, MAX_TEXT_SIZE = 6100 };

static bool is_in_run(run_rule rule, const uint8_t *text, size_t offset) {
    uint8_t byte = text[offset];
    if (rule == RUNS_OF_DOMAINS || rule == RUNS_OF_HOSTS)
        return is_ascii_word_byte(byte) || byte == '-' || byte >= 128 ||
               (byte == '.' && (offset == 0 || text[offset - 1] != '.'));
    if (rule == RUNS_OF_IPV4)
        return is_digit(byte) || byte == '.';
    return digit_value(byte) < 16 || byte == ':' || (rule != RUNS_OF_HEX && byte == '.');
}

typedef struct {
    run_rule rule;
    span runs[MAX_TEXT_SIZE];
    size_t count;
} run_collector;

static bool collect_runs(void *context, run_rule rule, const span *runs, size_t run_count) {
    run_collector *collector = context;
    for (size_t i = 0; i < run_count && rule == collector->rule; i++)
        collector->runs[collector->count++] = runs[i];
    return true;
}

/* Each result must be a whole run, and each run that contains `target` must be found. */
static void check_runs(run_rule rule, unsigned other_rules, span text, const char *target) {
    static run_collector found;
    found.rule = rule;
    found.count = 0;
    run_search search = {.text = text,
                         .rules = 1U << rule | other_rules,
                         .on_runs = collect_runs,
                         .context = &found};
    DISPATCH_KERNEL(riddle_kernel_select(), riddle_find_runs)(&search);
    size_t next = 0, size = span_size(text);
    for (size_t start = 0, end; start < size; start = end + 1) {
        for (end = start; end < size && is_in_run(rule, text.start, end);)
            end++;
        bool is_found = next < found.count && found.runs[next].start == text.start + start &&
                        found.runs[next].end == text.start + end;
        assert_true(is_found ||
                    !contains_text((span){text.start + start, text.start + end}, target));
        next += is_found;
    }
    assert_int_equal(next, found.count);
}

static void test_runs_are_found_at_any_offset(void **) {
    static const char *const targets[] = {
        [RUNS_OF_IPV4] = "1.22.333.4",  [RUNS_OF_IPV6] = "1:22:333:4444:5:6:7",
        [RUNS_OF_MAPPED] = ":fFFf:1:2", [RUNS_OF_HEX] = "0123456789abcdefABCDEF0123456789",
        [RUNS_OF_DOMAINS] = "a.b",      [RUNS_OF_HOSTS] = "a.1"};
    uint64_t random = 2;
    for (int round = 0; round < 600; round++) {
        uint8_t text[MAX_TEXT_SIZE];
        size_t size = 0, target_size = random_between(&random, 0, round % 10 ? 200 : 6000);
        while (size < target_size) {
            uint64_t choice = next_random(&random);
            const char *token = targets[(choice >> 8) % COUNT_OF(targets)];
            if (choice % 3 == 0)
                size = (size_t)((uint8_t *)mempcpy(text + size, token, strlen(token)) - text);
            else
                text[size++] =
                    choice % 2 ? (uint8_t)(choice >> 16) : (uint8_t)" .:-"[choice >> 16 & 3];
        }
        auto copy = copy_with_guard_page((riddle_bytes){text, size}, round % 2);
        unsigned other_rules =
            round % 3 ? (uint8_t)next_random(&random) & ~(1U << RUNS_OF_IPV6) : 0;
        for (run_rule rule = 0; rule <= RUNS_OF_HOSTS; rule++)
            check_runs(rule, other_rules, span_from_bytes(copy.bytes), targets[rule]);
        free_guarded_copy(copy);
    }
}

static bool mark_end(void *ends, riddle_match match) {
    ((bool *)ends)[match.offset + match.size] = true;
    return true;
}

/* Listed tokens in many notations, among unlisted ones that the prefilters reject. */
static void test_prefilters_keep_listed_tokens(void **) {
    static const char *const entries[] = {
        "t.co",          "ab.x",         "long-name.test", "a.b.1",        "1.2.3.4",
        "12.0.255.0/24", "200.100.99.7", "u.example/a/b",  "9.8.7.6:81/x", "eve@m.example"};
    static const char *const listed[] = {
        "T.Co",           "www.t.co",         "AB.X",
        "a.b.1",          "x.LONG-name.test", "1.2.3.4",
        "01.002.3.004",   "12.0.255.9",       "200.100.099.7",
        "::FFFF:102:304", "U.example/a/b",    "w.u.example/a/b/c?d",
        "9.8.7.6:81/x",   "Eve@m.example"};
    static const char *const unlisted[] = {
        "offset.co", "other.test", "11.2.3.4", "1.2.4.3", "x", "u.example/a/bc", "steve@m.example"};
    static const char *const prefixes[] = {" ",      " =",       " %20",  " %A1",
                                           " \\x22", " \\u003c", "\33[1m"};
    riddle_list *list;
    assert_ok(riddle_list_new(&list, &(riddle_list_options){.kind = RIDDLE_KIND_MIXED}));
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        assert_ok(riddle_list_add(list, bytes_from_string(entries[i]), bytes_from_string("")));
    assert_ok(riddle_list_prepare(list, &(riddle_list_use){.scans = true}));
    riddle_scanner *scanner;
    assert_ok(riddle_scanner_new(&scanner, &(const riddle_list *){list}, 1, nullptr));
    uint64_t random = 3;
    for (int round = 0; round < 3000; round++) {
        char text[2 * BLOCK_SIZE];
        bool expected[sizeof text] = {}, found[sizeof text] = {};
        size_t size = 0,
               target_size = random_between(&random, 1, round % 2 ? 60 : BLOCK_SIZE + 200);
        while (size < target_size) {
            bool is_listed = next_random(&random) % (round % 2 ? 2 : 40) == 0;
            const char *token = is_listed ? listed[next_random(&random) % COUNT_OF(listed)]
                                          : unlisted[next_random(&random) % COUNT_OF(unlisted)];
            const char *prefix = size ? prefixes[next_random(&random) % COUNT_OF(prefixes)] : "";
            size += (size_t)snprintf(text + size, sizeof text - size, "%s%s", prefix, token);
            expected[size] = is_listed;
        }
        auto copy = copy_with_guard_page((riddle_bytes){text, size}, round / 2 % 2);
        assert_ok(riddle_scanner_scan(scanner, RIDDLE_EVERY_MATCH, copy.bytes, mark_end, found));
        assert_memory_equal(found, expected, sizeof found);
        free_guarded_copy(copy);
    }
    riddle_scanner_free(scanner);
    riddle_list_free(list);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_runs_are_found_at_any_offset),
        cmocka_unit_test(test_prefilters_keep_listed_tokens),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
