/* The k-mer and passage indexes against brute force, on seeded random inputs. */
#include "support.h"
#include "window/kmer_index.h"
#include "window/passage_index.h"

enum { MAX_ENTRY_COUNT = 6, MAX_ENTRY_LENGTH = 400, MAX_TEXT_LENGTH = 12000, BREAK = -1 };

/* Symbols, and the text that spells them. A negative symbol equals no other. */
typedef struct {
    size_t length;
    int symbols[MAX_TEXT_LENGTH];
    size_t starts[MAX_TEXT_LENGTH], ends[MAX_TEXT_LENGTH];
    riddle_array text;
} sequence;

typedef struct {
    uint64_t random;
    bool is_dna;
    size_t width, alphabet_size, entry_count;
    sequence entries[MAX_ENTRY_COUNT], data;
} test_case;

static void append_text(sequence *target, const char *text) {
    assert_true(array_append(&target->text, text, strlen(text)));
}

#define CHOOSE(test, ...)                                                                          \
    ((const char *[]){                                                                             \
        __VA_ARGS__}[next_random(&(test)->random) % COUNT_OF(((const char *[]){__VA_ARGS__}))])

static void append_symbol(test_case *test, sequence *target, int symbol) {
    static const char *const bases[][2] = {{"A", "a"}, {"T", "u"}, {"C", "c"}, {"G", "g"}};
    static const char *const words[][2] = {{"中", "中"},
                                           {"sun", "ſUN"},
                                           {"の", "の"},
                                           {"überschriften1", "ÜBERSCHRIFTEN1"},
                                           {"überschriften2", "Überschriften2"},
                                           {"я", "Я"},
                                           {"\U00020000", "\U00020000"},
                                           {"7", "7"}};
    if (target->length == MAX_TEXT_LENGTH)
        return;
    bool follows_ideograph = target->length && target->symbols[target->length - 1] == 0;
    if (!test->is_dna && (!(follows_ideograph || symbol == 2) || next_random(&test->random) % 2))
        append_text(target, CHOOSE(test, " ", ", ", "\t_", "’", " — ", "。", "\xff", "\r"));
    target->starts[target->length] = target->text.size;
    if (symbol == BREAK)
        append_text(target, test->is_dna ? CHOOSE(test, "\n", "N", "\xc1") : "\n");
    else
        append_text(target, (test->is_dna ? bases : words)[symbol][next_random(&test->random) % 2]);
    target->ends[target->length] = target->text.size;
    target->symbols[target->length++] = symbol;
}

/* Appends random symbols, and parts of the first `source_count` entries on either strand. */
static void fill_sequence(test_case *test, sequence *target, size_t length, size_t source_count) {
    while (target->length < length) {
        size_t choice = next_random(&test->random) % 60;
        const sequence *source =
            &test->entries[next_random(&test->random) % max_size(source_count, 1)];
        if (choice > 3 || !source_count || !source->length) {
            bool is_break =
                choice == 4 && (test->is_dna || target == &test->data) && test->width < 60;
            append_symbol(test, target,
                          is_break ? BREAK
                                   : (int)(next_random(&test->random) % test->alphabet_size));
            continue;
        }
        size_t start = next_random(&test->random) % source->length;
        size_t count = min_size(random_between(&test->random, test->width - 1, test->width + 9),
                                source->length - start);
        for (size_t i = 0; i < count; i++) {
            bool is_reversed = test->is_dna && choice % 2;
            int symbol = source->symbols[start + (is_reversed ? count - 1 - i : i)];
            append_symbol(test, target, is_reversed && symbol != BREAK ? symbol ^ 1 : symbol);
        }
    }
}

static bool entry_has_window(const test_case *test, const sequence *entry, const int *window) {
    for (size_t start = 0; start + test->width <= entry->length; start++) {
        size_t forward = 0, reverse = 0;
        while (forward < test->width && window[forward] >= 0 &&
               window[forward] == entry->symbols[start + forward])
            forward++;
        while (test->is_dna && reverse < test->width && window[reverse] >= 0 &&
               (window[reverse] ^ 1) == entry->symbols[start + test->width - 1 - reverse])
            reverse++;
        if (forward == test->width || reverse == test->width)
            return true;
    }
    return false;
}

static size_t find_by_brute_force(const test_case *test, bool first_only, riddle_match *matches) {
    const sequence *data = &test->data;
    riddle_match *last[MAX_ENTRY_COUNT] = {};
    size_t count = 0;
    bool line_has_match = false;
    for (size_t i = 0; i + test->width <= data->length; i++) {
        line_has_match &= array_data(&data->text)[data->starts[i]] != '\n';
        for (uint32_t entry = 0; entry < test->entry_count && !(first_only && line_has_match);
             entry++) {
            if (!entry_has_window(test, &test->entries[entry], data->symbols + i))
                continue;
            if (!last[entry] || last[entry]->offset + last[entry]->size <= data->starts[i])
                *(last[entry] = &matches[count++]) = (riddle_match){data->starts[i], 0, entry};
            last[entry]->size = (uint32_t)(data->ends[i + test->width - 1] - last[entry]->offset);
            line_has_match = true;
        }
    }
    return count;
}

static size_t check_case(test_case *test) {
    static passage_index passages;
    static riddle_match expected[MAX_ENTRY_COUNT * MAX_TEXT_LENGTH];
    kmer_index kmers;
    riddle_bytes entries[MAX_ENTRY_COUNT];
    for (size_t i = 0; i < test->entry_count; i++)
        entries[i] = array_to_bytes(&test->entries[i].text);
    assert_ok(test->is_dna ? riddle_kmer_index_build(&kmers, entries, test->entry_count,
                                                     test->width, test->random)
                           : riddle_passage_index_build(&passages, entries, test->entry_count,
                                                        test->width, test->random));
    /* An exact allocation, so that AddressSanitizer sees a read beyond the text. */
    uint8_t *copy = checked_calloc(test->data.text.size, 1);
    riddle_bytes text = {memcpy(copy, array_data(&test->data.text), test->data.text.size),
                         test->data.text.size};
    window_matches found = {};
    word_list words = {};
    size_t count = 0;
    for (int first_only = 0; first_only < 2; first_only++) {
        window_scan_options options = {'\n', first_only};
        assert_ok(test->is_dna
                      ? riddle_kmer_index_scan(&kmers, options, text, &found)
                      : riddle_passage_index_scan(&passages, options, text, &words, &found));
        count = find_by_brute_force(test, first_only, expected);
        assert_bytes_equal(array_to_bytes(&found.matches),
                           ((riddle_bytes){expected, count * sizeof *expected}));
    }
    free(copy);
    riddle_word_list_destroy(&words);
    riddle_window_matches_destroy(&found);
    test->is_dna ? riddle_kmer_index_destroy(&kmers) : riddle_passage_index_destroy(&passages);
    return count;
}

static void check_random_cases(bool is_dna) {
    static const size_t widths[] = {1, 2, 4, 5, 13, 17, 31, 32, 33, 64, 65, 256};
    size_t match_count = 0;
    for (uint64_t seed = 0; seed < 10 * COUNT_OF(widths); seed++) {
        test_case *test = checked_calloc(1, sizeof *test);
        test->random = seed;
        test->is_dna = is_dna;
        test->width = widths[seed % COUNT_OF(widths)];
        test->alphabet_size = seed % 5 ? (is_dna ? 4 : 8) : 2;
        test->entry_count = random_between(&test->random, 0, MAX_ENTRY_COUNT);
        for (size_t i = 0; i < test->entry_count; i++)
            fill_sequence(
                test, &test->entries[i],
                random_between(&test->random, 0, min_size(MAX_ENTRY_LENGTH, 20 + 4 * test->width)),
                i);
        fill_sequence(test, &test->data,
                      seed % 7 ? random_between(&test->random, 1, 700) : MAX_TEXT_LENGTH,
                      test->entry_count);
        match_count += check_case(test);
        for (size_t i = 0; i < test->entry_count; i++)
            array_free(&test->entries[i].text);
        array_free(&test->data.text);
        free(test);
    }
    assert_in_range(match_count, 500, SIZE_MAX);
}

static void test_kmers_match_brute_force(void **) {
    check_random_cases(true);
}

static void test_passages_match_brute_force(void **) {
    check_random_cases(false);
}

static void test_passage_across_separators_longer_than_a_block(void **) {
    static passage_index index;
    enum { SIZE = 200000 };
    char *text = memset(checked_calloc(SIZE, 1), '.', SIZE);
    text[5] = 'a';
    text[SIZE - 1] = 'B';
    riddle_bytes passages[] = {bytes_from_string("short"), bytes_from_string("a b")};
    window_matches found = {};
    word_list words = {};
    assert_ok(riddle_passage_index_build(&index, passages, 2, 2, 1));
    assert_int_equal(index.table.short_entry_count, 1);
    assert_ok(riddle_passage_index_scan(&index, (window_scan_options){.terminator = '\n'},
                                        (riddle_bytes){text, SIZE}, &words, &found));
    assert_bytes_equal(array_to_bytes(&found.matches),
                       ((riddle_bytes){&(riddle_match){5, SIZE - 5, 1}, sizeof(riddle_match)}));
    riddle_word_list_destroy(&words);
    riddle_window_matches_destroy(&found);
    riddle_passage_index_destroy(&index);
    free(text);
}

int main(void) {
    skip_unless_kernel_is_supported();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_kmers_match_brute_force),
        cmocka_unit_test(test_passages_match_brute_force),
        cmocka_unit_test(test_passage_across_separators_longer_than_a_block),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
