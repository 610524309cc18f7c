#include "window/passage_index.h"

#include "base/random.h"

enum {
    /* A few percent of the 4-grams of unrelated prose occur in 20,000 passages. */
    MAX_SEED_WIDTH = 4,
    /* The text is split into words one block at a time, which stays in the L2 cache. */
    BLOCK_SIZE = 32 << 10,
    BATCH_SIZE = 64,
};

/* The last window that equalled a listed one: its `first`, and the listed one's position. */
typedef struct {
    size_t first, position;
} equal_windows;

static constexpr equal_windows NO_EQUAL_WINDOWS = {NO_POSITION - 1, NO_POSITION - 1};

/* The N words from `first` on: of `words`, or for nullptr, of the index itself. */
typedef struct {
    const passage_index *index;
    const word_list *words;
    size_t first;
    equal_windows *last_equal; /* only window_equals needs it */
} word_window;

ALWAYS_INLINE riddle_bytes get_listed_word(const passage_index *index, size_t position) {
    const uint32_t *start = ARRAY_ITEMS(&index->word_starts, uint32_t) + position;
    return (riddle_bytes){array_data(&index->letters) + start[0], start[1] - start[0]};
}

ALWAYS_INLINE riddle_bytes get_window_word(const word_window *window, size_t i) {
    return window->words ? get_word(window->words, window->first + i)
                         : get_listed_word(window->index, window->first + i);
}

/* Hashes the first eight bytes of each of the seed's words. */
ALWAYS_INLINE uint64_t hash_seed(const word_window *seed) {
    uint64_t hash = seed->index->seed_key;
    for (size_t i = 0; i < seed->index->table.seed_width; i++) {
        riddle_bytes word = get_window_word(seed, i);
        uint64_t prefix = load_u64(word.data) << (64 - 8 * min_size(word.size, 8));
        hash = mix_word(hash ^ prefix, UINT64_C(0x9e3779b97f4a7c15));
    }
    return hash;
}

/* The Rabin-Karp hashes of `count` consecutive windows, with a keyed hash of each word as a digit.
 */
ALWAYS_INLINE void hash_windows(const word_window *first, size_t count,
                                uint64_t hashes[static MAX_WINDOW_WIDTH]) {
    const passage_index *index = first->index;
    size_t width = index->table.width;
    uint64_t digits[2 * MAX_WINDOW_WIDTH], hash = 0;
    for (size_t i = 0; i + 1 < count + width; i++) {
        digits[i] = riddle_hash_bytes(&index->word_key, get_window_word(first, i)) >> 4;
        hash = riddle_rolling_reduce((riddle_u128)hash * index->base + digits[i]);
        if (i + 1 < width)
            continue;
        size_t oldest = i + 1 - width;
        hashes[oldest] = mix_word(hash, UINT64_C(0x9e3779b97f4a7c15));
        __builtin_prefetch(get_home_slot(&index->table, hashes[oldest]));
        hash = riddle_rolling_substring(digits[oldest], hash, index->base_power);
    }
}

static bool window_equals(const void *context, size_t position) {
    const word_window *window = context;
    size_t width = window->index->table.width;
    /* Within a quotation, all but the last word were compared for the previous window. */
    bool is_continuation = window->last_equal->first + 1 == window->first &&
                           window->last_equal->position + 1 == position;
    for (size_t i = is_continuation ? width - 1 : 0; i < width; i++) {
        riddle_bytes word = get_window_word(window, i),
                     listed = get_listed_word(window->index, position + i);
        if (word.size != listed.size || !bytes_equal(word.data, listed.data, word.size))
            return false;
    }
    *window->last_equal = (equal_windows){window->first, position};
    return true;
}

static riddle_status store_words(passage_index *index, riddle_bytes passage, word_list *words) {
    if (passage.size > MAX_SYMBOL_COUNT - index->letters.size)
        return RIDDLE_ERROR_LIST_TOO_LARGE;
    if (!riddle_split_words(&index->splitter, passage, words))
        return RIDDLE_ERROR_MEMORY;
    bool is_short = words->count < index->table.width, is_stored = true;
    index->table.short_entry_count += is_short;
    for (size_t i = 0; i < words->count && is_stored && !is_short; i++) {
        riddle_bytes word = get_word(words, i);
        is_stored = array_append(&index->letters, word.data, word.size) &&
                    ARRAY_PUSH(&index->word_starts, uint32_t, (uint32_t)index->letters.size);
    }
    uint32_t word_count = (uint32_t)ARRAY_COUNT(&index->word_starts, uint32_t) - 1;
    return is_stored && ARRAY_PUSH(&index->table.entry_starts, uint32_t, word_count)
               ? RIDDLE_OK
               : RIDDLE_ERROR_MEMORY;
}

static void insert_seeds(passage_index *index, size_t start, size_t end) {
    const window_table *table = &index->table;
    for (size_t count; start + table->seed_width <= end; start += count) {
        uint64_t hashes[BATCH_SIZE];
        count = min_size(BATCH_SIZE, end - table->seed_width + 1 - start);
        for (size_t i = 0; i < count; i++) {
            hashes[i] = hash_seed(&(word_window){.index = index, .first = start + i});
            __builtin_prefetch(get_seed_word(table, hashes[i]), 1);
        }
        for (size_t i = 0; i < count; i++)
            *get_seed_word(table, hashes[i]) |= get_seed_bits(hashes[i]);
    }
}

static bool insert_passage(passage_index *index, size_t entry) {
    window_table *table = &index->table;
    size_t start = get_entry_start(table, entry), end = get_entry_start(table, entry + 1);
    equal_windows last_equal = NO_EQUAL_WINDOWS;
    insert_seeds(index, start, end);
    for (size_t count; start + table->width <= end; start += count) {
        uint64_t hashes[MAX_WINDOW_WIDTH];
        count = min_size(MAX_WINDOW_WIDTH, end - table->width + 1 - start);
        hash_windows(&(word_window){.index = index, .first = start}, count, hashes);
        for (size_t i = 0; i < count; i++)
            // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): hash_windows sets `count` hashes
            if (!insert_window(table, entry, start + i, hashes[i], window_equals,
                               &(word_window){index, nullptr, start + i, &last_equal}))
                return false;
    }
    return true;
}

static void init_hash_keys(passage_index *index, uint64_t seed) {
    riddle_rolling_key rolling_key;
    riddle_hash_key_from_seed(&index->word_key, next_random(&seed));
    riddle_rolling_key_from_seed(&rolling_key, next_random(&seed));
    index->seed_key = next_random(&seed);
    index->base = rolling_key.powers[1];
    index->base_power = riddle_rolling_power(&rolling_key, index->table.width - 1);
}

riddle_status riddle_passage_index_build(passage_index *index, const riddle_bytes *passages,
                                         size_t passage_count, size_t n, uint64_t seed) {
    *index = (passage_index){.table = {.width = n,
                                       .seed_width = min_size(n, MAX_SEED_WIDTH),
                                       .entry_count = passage_count}};
    if (n < 1 || n > MAX_WINDOW_WIDTH)
        return RIDDLE_ERROR_ARGUMENT;
    init_hash_keys(index, seed);
    if (!ARRAY_PUSH(&index->word_starts, uint32_t, 0) ||
        !ARRAY_PUSH(&index->table.entry_starts, uint32_t, 0))
        return RIDDLE_ERROR_MEMORY;
    riddle_status status = riddle_word_splitter_init(&index->splitter);
    word_list words = {};
    for (size_t entry = 0; entry < passage_count && status == RIDDLE_OK; entry++)
        status = store_words(index, passages[entry], &words);
    riddle_word_list_destroy(&words);
    if (status == RIDDLE_OK) /* hash_seed loads eight bytes of the last word */
        status = array_reserve(&index->letters, 8) ? riddle_window_table_allocate(&index->table)
                                                   : RIDDLE_ERROR_MEMORY;
    for (size_t entry = passage_count; entry-- > 0 && status == RIDDLE_OK;)
        status = insert_passage(index, entry) ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
    return status;
}

void riddle_passage_index_destroy(passage_index *index) {
    riddle_window_table_destroy(&index->table);
    array_free(&index->letters);
    array_free(&index->word_starts);
    riddle_word_splitter_destroy(&index->splitter);
}

typedef struct {
    const passage_index *index;
    window_scan_options options;
    const uint8_t *text;
    size_t size;
    size_t block_offset, window_count; /* of the block whose words are in `words` */
    size_t resume_offset; /* with `first_only`, the end of the last segment that matched */
    const word_list *words;
    equal_windows last_equal;
    window_matches *found;
} passage_scan;

/* Converts a pointer into the folded block to an offset in the text. */
static size_t get_text_offset(const passage_scan *scan, const void *folded) {
    return scan->block_offset +
           riddle_get_unfolded_offset(
               &scan->words->shifts,
               (size_t)((const uint8_t *)folded - array_data(&scan->words->folded)));
}

/* Looks up the windows that contain the seed at word `seed_index`. */
static bool confirm_seed(passage_scan *scan, size_t seed_index) {
    const window_table *table = &scan->index->table;
    size_t first = saturating_sub(seed_index, table->stride - 1);
    size_t count = min_size(seed_index + 1, scan->window_count) - first;
    if (scan->resume_offset > get_text_offset(scan, get_word(scan->words, seed_index).data))
        return true;
    uint64_t hashes[MAX_WINDOW_WIDTH];
    hash_windows(&(word_window){scan->index, scan->words, first, nullptr}, count, hashes);
    for (size_t i = 0; i < count; i++) {
        word_window window = {scan->index, scan->words, first + i, &scan->last_equal};
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): hash_windows sets `count` hashes
        const uint32_t *slot = find_window_slot(table, hashes[i], window_equals, &window);
        if (!*slot)
            continue;
        riddle_bytes last = get_window_word(&window, table->width - 1);
        size_t start = get_text_offset(scan, get_window_word(&window, 0).data);
        size_t end = get_text_offset(scan, (const uint8_t *)last.data + last.size);
        if (start < scan->resume_offset ||
            find_terminator(scan->text, start, end, scan->options.terminator) < end)
            continue;
        if (!riddle_record_window(scan->found, table, get_slot_position(table, slot), start, end,
                                  scan->options.first_only))
            return false;
        if (scan->options.first_only)
            scan->resume_offset =
                find_terminator(scan->text, end, scan->size, scan->options.terminator);
    }
    return true;
}

static bool scan_block(passage_scan *scan) {
    const window_table *table = &scan->index->table;
    size_t seed_count =
        scan->window_count ? div_round_up(scan->window_count - 1, table->stride) + 1 : 0;
    for (size_t first = 0; first < seed_count; first += BATCH_SIZE) {
        uint64_t hashes[BATCH_SIZE];
        size_t count = min_size(BATCH_SIZE, seed_count - first);
        for (size_t i = 0; i < count; i++) {
            hashes[i] = hash_seed(
                &(word_window){scan->index, scan->words, (first + i) * table->stride, nullptr});
            __builtin_prefetch(get_seed_word(table, hashes[i]));
        }
        for (size_t i = 0; i < count; i++)
            if (may_have_seed(table, hashes[i]) && !confirm_seed(scan, (first + i) * table->stride))
                return false;
    }
    return true;
}

riddle_status riddle_passage_index_scan(const passage_index *index, window_scan_options options,
                                        riddle_bytes text, word_list *words,
                                        window_matches *found) {
    passage_scan scan = {index, options, text.data, text.size, .words = words, .found = found};
    if (!riddle_reset_window_matches(found, &index->table))
        return RIDDLE_ERROR_MEMORY;
    for (size_t block_size = BLOCK_SIZE; scan.block_offset < text.size;) {
        size_t size = min_size(block_size, text.size - scan.block_offset);
        bool is_last = scan.block_offset + size == text.size;
        if (size > UINT32_MAX ||
            !riddle_split_words(&index->splitter,
                                (riddle_bytes){scan.text + scan.block_offset, size}, words))
            return RIDDLE_ERROR_MEMORY;
        /* The end of a block may cut its last word, so that word is left to the next block. */
        scan.window_count = saturating_sub(words->count + is_last, index->table.width);
        scan.last_equal = NO_EQUAL_WINDOWS;
        if (!scan_block(&scan))
            return RIDDLE_ERROR_MEMORY;
        if (is_last)
            break;
        /* A block without a complete window is read again, twice as large. */
        block_size = scan.window_count ? BLOCK_SIZE : 2 * block_size;
        if (scan.window_count)
            scan.block_offset = get_text_offset(&scan, get_word(words, scan.window_count).data);
    }
    return RIDDLE_OK;
}
