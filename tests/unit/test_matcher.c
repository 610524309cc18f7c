/* The matcher against brute force, on seeded lists of the shapes that lead to each plan.
 * `test_matcher FIRST COUNT` tries other seeds. */
#include <stdio.h>

#include "guard.h"
#include "match/nul_tracking.h"
#include "match/scan.h"
#include "oracle.h"
#include "support.h"

enum { MAX_TEXT = 1 << 17 };

/* Entries are random symbols between a common prefix (`head`) and suffix (`tail`). */
typedef struct {
    const char *alphabet; /* separated by commas */
    size_t max_count, min_length, max_length;
    size_t head, tail;
    size_t skew; /* 1 symbol in `skew` is random, the rest are the first; 0 for uniform */
    size_t text_size;
    const char *anchors; /* symbols of which most entries have `anchor_count`, anywhere */
    size_t anchor_count;
    bool has_tails; /* most entries end in a dot, a letter and a few more symbols */
} list_shape;

static const char binary[] = "a,b";
static const char prose[] = "a,b,c,A,B,e,_,1, ,-,.";
static const char domain_symbols[] = "a,b,c,d,e,f,g,h,i,k,l,m,n,o,p,r,s,t,u,w,.,-,0,1";
static const char bases[] = "A,C,G,T";
static const char hex[] = "0,1,2,3,4,5,6,7,8,9,a,b,c,d,e,f";
static const char with_line_ends[] = "a,b,\n,\r, ";
static const char unicode[] = "s,S,ſ,i,I,ı,σ,ς,Σ,ß,k,K,\u212a,ɐ,Ɐ,ⱥ,Ⱥ,я,Я,\u1c80,в,𐐀,𐐨,中,—,\xff, ";
static const char mostly_ascii[] = "s,S,i,k, ";

static const list_shape shapes[] = {
    {binary, 8, 1, 6, .text_size = 200},
    {prose, 3, 1, 40, .text_size = 40000},
    {prose, 60, 1, 12, .text_size = 3000},
    {prose, 3000, 3, 14, .text_size = 20000},
    {domain_symbols, 900, 2, 20, .tail = 2, .text_size = 20000},
    {hex, 500, 32, 32, .text_size = 40000},
    {hex, 40000, 4, 9, .text_size = 8000},
    {bases, 2000, 12, 33, .text_size = 20000},
    {bases, 300, 31, 31, .text_size = 40000},
    {bases, 20000, 1, 18, .text_size = 10000},
    {bases, 200, 300, 500, .text_size = 20000},
    {hex, 600, 1, 50, .head = 9, .tail = 20, .text_size = 8000},
    {hex, 100, 1, 9, .head = 100, .tail = 290, .text_size = 20000},
    {hex, 100, 60, 300, .text_size = 20000},
    {binary, 150, 1, 150, .skew = 60, .text_size = 2000},
    {binary, 6, 2000, 5000, .skew = 3000, .text_size = 20000},
    {with_line_ends, 30, 1, 5, .text_size = 1500},
    {unicode, 40, 1, 3, .text_size = 200},
    {unicode, 300, 2, 10, .text_size = 70000},
    {mostly_ascii, 20, 1, 6, .text_size = 4000},
    {hex, 3000, 4, 12, .text_size = 20000, .anchors = ".", .anchor_count = 3},
    {domain_symbols, 1000, 6, 90, .text_size = 20000, .anchors = "@", .anchor_count = 1},
    {domain_symbols, 600, 2, 9, .text_size = 20000, .anchors = "Q,R,S,T", .anchor_count = 1},
    {prose, 1500, 0, 20, .text_size = 40000, .has_tails = true},
    {hex, 1500, 3, 9, .text_size = 20000, .has_tails = true},
};

typedef struct {
    uint8_t bytes[MAX_TEXT];
    size_t size;
} text_buffer;

static void add_bytes(text_buffer *text, const void *bytes, size_t size) {
    if (text->size + size <= MAX_TEXT) {
        memcpy(text->bytes + text->size, bytes, size);
        text->size += size;
    }
}

static void add_symbols(text_buffer *text, uint64_t *state, const char *alphabet, size_t skew,
                        size_t count) {
    const char *starts[64] = {alphabet};
    size_t symbol_count = 1;
    for (const char *at = alphabet; *at; at++)
        if (*at == ',')
            starts[symbol_count++] = at + 1;
    for (; count > 0; count--) {
        bool differs = !skew || random_between(state, 1, skew) == 1;
        const char *symbol = starts[differs ? random_between(state, 0, symbol_count - 1) : 0];
        add_bytes(text, symbol, strcspn(symbol, ","));
    }
}

static void make_value(text_buffer *value, uint64_t *state, const list_shape *shape,
                       size_t length) {
    uint64_t fixed = 7;
    add_symbols(value, &fixed, shape->alphabet, 0, shape->head);
    size_t anchor_count = random_between(state, 0, 500) ? shape->anchor_count : 0;
    for (; anchor_count > 0; anchor_count--) {
        size_t before = random_between(state, 0, length / 2);
        add_symbols(value, state, shape->alphabet, 0, before);
        add_symbols(value, state, shape->anchors, 0, 1);
        length -= before;
    }
    add_symbols(value, state, shape->alphabet, shape->skew, length);
    add_symbols(value, &fixed, shape->alphabet, 0, shape->tail);
    if (shape->has_tails && random_between(state, 0, 1000)) {
        add_symbols(value, state, ".a,.b,.C", 0, 1);
        add_symbols(value, state, "a,b,c,1,.1", 0,
                    random_between(state, 0, random_between(state, 0, 200) ? 5 : 150));
    }
}

static riddle_entries *make_entries(uint64_t *state, const list_shape *shape) {
    static text_buffer value;
    riddle_entries *entries = riddle_entries_new();
    assert_non_null(entries);
    size_t count = random_between(state, 1, shape->max_count);
    size_t min_length =
        random_between(state, shape->min_length, (2 * shape->min_length + shape->max_length) / 3);
    size_t outliers = random_between(state, 0, 2) ? 0 : random_between(state, 1, 3);
    for (size_t i = 0; i < count + outliers; i++) {
        /* Occasionally the previous value is reused, as a duplicate. */
        if (i == 0 || random_between(state, 0, 30)) {
            value.size = 0;
            if (i < count)
                make_value(&value, state, shape,
                           random_between(state, min_length, shape->max_length));
            else
                add_symbols(&value, state, shape->alphabet, 0, random_between(state, 0, 3));
        }
        assert_ok(riddle_entries_add(entries, (riddle_bytes){value.bytes, value.size}));
    }
    return entries;
}

/* The text is a mix of entries, mutated entries, near misses and separators. */
static void make_text(text_buffer *text, uint64_t *state, const list_shape *shape,
                      const riddle_entries *entries) {
    static const char *const separators[] = {"",  "",  " ", "\n", "\n",  "\r\n",
                                             "x", "é", "ſ", "ı",  "\x80"};
    size_t size = random_between(state, 0, shape->text_size);
    bool is_sparse = random_between(state, 0, 3) == 0;
    for (text->size = 0; text->size < size;) {
        riddle_bytes entry = riddle_entries_get(
            entries, random_between(state, 1, riddle_entries_count(entries)) - 1);
        size_t start = text->size, choice = random_between(state, 0, 5);
        if (choice < 4)
            add_bytes(text, entry.data, entry.size);
        else
            make_value(text, state, shape, random_between(state, 1, shape->max_length));
        if (choice < 2 && text->size > start)
            text->bytes[random_between(state, start, text->size - 1)] ^= choice ? 0x20 : 0x03;
        const char *separator = separators[random_between(state, 0, COUNT_OF(separators) - 1)];
        add_bytes(text, separator, random_between(state, 0, 20) ? strlen(separator) : 1);
        add_symbols(text, state, "=,#,\n,=,=", 0, is_sparse ? random_between(state, 0, 900) : 0);
    }
}

static void add_periodic(text_buffer *text, const text_buffer *unit, size_t phase, size_t size) {
    for (size_t i = 0; i < size; i++)
        add_bytes(text, &unit->bytes[(phase + i) % unit->size], 1);
}

/* Makes periodic entries, and a text of long runs with the same period. Most entries start with a
 * byte that occurs only between runs, so most runs contain no match. */
static riddle_entries *make_periodic_case(text_buffer *text, uint64_t *state) {
    static const char breaks[] = "X,Y, ,\n,\r\n,é";
    static text_buffer unit, value;
    unit.size = 0;
    add_symbols(&unit, state, "a,b,a,b, ,\n", 0, random_between(state, 1, 12));
    riddle_entries *entries = riddle_entries_new();
    assert_non_null(entries);
    for (size_t count = random_between(state, 8, 60); count > 0; count--) {
        value.size = 0;
        add_symbols(&value, state, "X,Y", 0, random_between(state, 0, 100) > 0);
        add_periodic(&value, &unit, next_random(state) % 64, random_between(state, 30, 400));
        assert_ok(riddle_entries_add(entries, (riddle_bytes){value.bytes, value.size}));
    }
    for (text->size = 0; text->size < 50000;) {
        size_t max_length = random_between(state, 0, 3) ? 600 : 30000;
        add_periodic(text, &unit, next_random(state) % 64, random_between(state, 0, max_length));
        add_symbols(text, state, breaks, 0, random_between(state, 0, 2));
    }
    return entries;
}

static riddle_entries *make_case(text_buffer *text, uint64_t *state, size_t number) {
    if (number == COUNT_OF(shapes))
        return make_periodic_case(text, state);
    riddle_entries *entries = make_entries(state, &shapes[number]);
    make_text(text, state, &shapes[number], entries);
    return entries;
}

enum { SHAPE_COUNT = COUNT_OF(shapes) + 1 };

typedef struct {
    const riddle_matcher *matcher;
    riddle_scratch *scratch;
    riddle_scan_options options;
    riddle_bytes text;
    match_list expected;
} scan_case;

static void check_whole_text(const scan_case *test, bool guard_at_end) {
    guarded text = copy_with_guard_page(test->text, guard_at_end);
    match_list actual = {};
    assert_true(riddle_matcher_scan(test->matcher, test->scratch, &test->options, text.bytes,
                                    collect_match, &actual));
    assert_true(compare_and_free_matches(&test->expected, actual));
    assert_null(memchr(test->text.data, 0, riddle_get_nul_free_size(test->scratch)));
    free_guarded_copy(text);
}

/* Splits the text after `first` bytes, and then into random pieces of up to `max_piece_size` bytes.
 */
static void check_stream(const scan_case *test, riddle_stream *stream, size_t first,
                         size_t max_piece_size, uint64_t *state) {
    match_list actual = {};
    size_t size = first;
    for (size_t at = 0; at < test->text.size;
         at += size, size = random_between(state, 0, max_piece_size)) {
        size = min_size(size, test->text.size - at);
        /* A copy that is freed, so that the address sanitizer sees any later use of it. */
        void *piece = memcpy(checked_calloc(size, 1), (const char *)test->text.data + at, size);
        assert_true(riddle_stream_scan(stream, test->scratch, (riddle_bytes){piece, size},
                                       collect_match, &actual));
        free(piece);
    }
    assert_true(riddle_stream_finish(stream, test->scratch, collect_match, &actual));
    assert_true(compare_and_free_matches(&test->expected, actual));
}

static void check_streams(const scan_case *test, uint64_t *state) {
    riddle_stream *stream = riddle_stream_new(test->matcher, &test->options);
    assert_non_null(stream);
    size_t size = test->text.size;
    for (size_t cut = 0; size <= 200 && cut < size; cut++)
        check_stream(test, stream, cut, MAX_TEXT, state);
    check_stream(test, stream, 0, 1 + size / 500, state);
    check_stream(test, stream, 0, 1 + size / 3, state);
    riddle_stream_free(stream);
}

enum {
    SHORT_OUTLIERS,
    OTHER_OUTLIERS,
    CLASSES,
    NARROW_WINDOW,
    STRIDE_FILTER,
    SUFFIX_FILTER,
    ANCHOR_BYTE,
    ANCHOR_SET,
    REPEATED_ANCHOR,
    TAIL_TABLE,
    LONG_TAILS,
    TAILS_WITHOUT_OUTLIERS,
    TRIE,
    ALL_IN_TRIE,
    COLLISION_GROUPS,
    SHARDS,
    MATCH_CACHE,
    SHORT_TEXT_FILTER,
    QGRAM_WILDCARDS,
    QGRAM_STEP_2,
    QGRAM_STEP_4,
    QGRAM_STEP_8,
    FEATURES,
};

static void record_features(const riddle_matcher *matcher, bool seen[FEATURES]) {
    const match_plan *plan = &matcher->plan;
    if (plan->class_count == 0)
        return;
    const prefilter *main = &matcher->prefilters[PREFILTER_MAIN];
    if (main->min_length)
        seen[plan->min_length < plan->main_min_length ? SHORT_OUTLIERS : OTHER_OUTLIERS] = true;
    const prefilter *all = &matcher->prefilters[PREFILTER_ALL];
    for (size_t i = 0; i < all->anchor_count; i++) {
        seen[all->anchors[i].byte == NO_BYTE ? ANCHOR_SET : ANCHOR_BYTE] = true;
        seen[REPEATED_ANCHOR] |= all->anchors[i].occurrences > 1;
    }
    seen[TAIL_TABLE] |= matcher->tails.max_tail_size > 0;
    seen[LONG_TAILS] |= matcher->tails.max_tail_size > 64;
    seen[TAILS_WITHOUT_OUTLIERS] |= matcher->tails.omits_outliers;
    seen[CLASSES] |= plan->class_count > 2;
    seen[NARROW_WINDOW] |= plan->classes[0].filter.width < get_base_size(&plan->classes[0]);
    seen[STRIDE_FILTER] |= plan->stride > 0;
    seen[SUFFIX_FILTER] |= plan->suffix_filter.width > 0;
    seen[TRIE] |= matcher->trie.node_count && !plan->all_in_trie;
    seen[ALL_IN_TRIE] |= plan->all_in_trie;
    seen[COLLISION_GROUPS] |=
        memchr(matcher->locations, LOCATION_BY_WHOLE, matcher->entries->count) != nullptr;
    seen[MATCH_CACHE] |= get_cache_line_count(matcher) > 0;
    seen[SHARDS] |= plan->shard_bits > 0;
    const qgram_prefilter *qgrams = &matcher->qgram_prefilter;
    seen[QGRAM_WILDCARDS] |= qgrams->mask != low_bit_mask(8 * qgrams->width);
    if (qgrams->step)
        seen[QGRAM_STEP_2 + floor_log2(qgrams->step) - 1] = true;
}

/* Sets the scratch's adaptive state at random, since no state may affect the matches. */
static void randomize_scratch(riddle_scratch *scratch, uint64_t *state) {
    strategy_tuner *tuner = &scratch->tuner;
    tuner->current = next_random(state) & tuner->available;
    tuner->bytes_until_trial = (ptrdiff_t)random_between(state, 0, 20000);
    scratch->cache.bypassed_periods = random_between(state, 0, 3) == 0;
    scratch->tracks_nuls = next_random(state) & 1;
    scratch->skips_much_text = next_random(state) & 1;
}

/* Scans random slices of test.text, of sizes on both sides of the limit for a short text. */
static void check_short_texts(scan_case test, const riddle_entries *entries,
                              const riddle_matcher_options *matcher_options, uint64_t *state) {
    riddle_bytes whole = test.text;
    size_t size_limit = min_size(whole.size, test.scratch->max_short_text_size + 8);
    for (size_t slice = 0; slice < 8; slice++) {
        size_t size = random_between(state, 0, size_limit);
        size_t start = random_between(state, 0, whole.size - size);
        test.text = (riddle_bytes){(const uint8_t *)whole.data + start, size};
        match_list all = find_by_brute_force(entries, matcher_options, test.text);
        for (unsigned choice = 0; choice < 9; choice++) {
            test.options = (riddle_scan_options){choice % 3, choice / 3, next_random(state) % 3};
            test.expected =
                select_by_brute_force(&all, matcher_options->utf8, &test.options, test.text);
            check_whole_text(&test, next_random(state) & 1);
            free(test.expected.items);
        }
        free(all.items);
    }
}

static void check_seed(uint64_t seed, bool seen[FEATURES]) {
    static text_buffer text;
    uint64_t state = seed;
    riddle_entries *entries = make_case(&text, &state, seed % SHAPE_COUNT);
    riddle_matcher_options matcher_options = {.ignore_case = next_random(&state) & 1,
                                              .utf8 = next_random(&state) & 1,
                                              .use_seed = true,
                                              .seed = seed};
    riddle_matcher *matcher;
    assert_ok(riddle_matcher_new(&matcher, entries, &matcher_options));
    record_features(matcher, seen);
    /* Half the time, search with the index as a compiled list would hold it. */
    riddle_matcher *restored;
    assert_ok(riddle_matcher_restore(&restored, entries, &matcher_options,
                                     riddle_matcher_export_index(matcher)));
    assert_ptr_equal(restored->buckets, matcher->buckets);
    const riddle_matcher *used = next_random(&state) & 1 ? restored : matcher;
    scan_case test = {used, riddle_scratch_new(used), .text = {text.bytes, text.size}};
    assert_non_null(test.scratch);

    match_list all = find_by_brute_force(entries, &matcher_options, test.text);
    for (unsigned choice = 0; choice < 9; choice++) {
        test.options = (riddle_scan_options){choice % 3, choice / 3, next_random(&state) % 3};
        test.expected = select_by_brute_force(&all, matcher_options.utf8, &test.options, test.text);
        randomize_scratch(test.scratch, &state);
        check_whole_text(&test, next_random(&state) & 1);
        check_streams(&test, &state);
        free(test.expected.items);
    }
    free(all.items);
    if (test.scratch->max_short_text_size) {
        seen[SHORT_TEXT_FILTER] = true;
        check_short_texts(test, entries, &matcher_options, &state);
    }
    riddle_scratch_free(test.scratch);
    riddle_matcher_free(restored);
    riddle_matcher_free(matcher);
    riddle_entries_free(entries);
}

static uint64_t first_seed = 0, seed_count = (size_t)16 * SHAPE_COUNT, current_seed;
static bool features_seen[FEATURES];

/* The state is the index of a shape. A seed selects the shape seed % SHAPE_COUNT. */
static void matches_equal_brute_force(void **state) {
    for (current_seed = first_seed; current_seed < first_seed + seed_count; current_seed++)
        if (current_seed % SHAPE_COUNT == *(const size_t *)*state)
            check_seed(current_seed, features_seen);
}

static int print_failed_seed(void **) {
    if (current_seed < first_seed + seed_count)
        print_error("to reproduce: test_matcher %zu 1\n", (size_t)current_seed);
    return 0;
}

static void shapes_cover_every_plan_feature(void **) {
    for (size_t feature = 0; feature < FEATURES; feature++)
        if (!features_seen[feature])
            fail_msg("no list had feature %zu", feature);
}

int main(int argc, char **argv) {
    skip_unless_kernel_is_supported();
    use_utf8_locale();
    if (argc > 2) {
        first_seed = strtoull(argv[1], nullptr, 10);
        seed_count = strtoull(argv[2], nullptr, 10);
    }
    size_t indices[SHAPE_COUNT];
    char names[SHAPE_COUNT][32];
    struct CMUnitTest tests[SHAPE_COUNT + 1];
    for (size_t i = 0; i < SHAPE_COUNT; i++) {
        indices[i] = i;
        snprintf(names[i], sizeof names[i], "shape_%zu", i);
        tests[i] = (struct CMUnitTest){names[i], matches_equal_brute_force, nullptr,
                                       print_failed_seed, &indices[i]};
    }
    tests[SHAPE_COUNT] = (struct CMUnitTest)cmocka_unit_test(shapes_cover_every_plan_feature);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
