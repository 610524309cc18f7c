/* Bits 1 and 2 of a base's letter are its code: A 0, C 1, T and U 2, G 3. The complement is the
 * code xor 2. Both hashes are symmetric, so that a sequence and its reverse complement share them.
 */
#include "window/kmer_index.h"

#include "base/random.h"

enum {
    BASES_PER_WORD = 32,
    MAX_WINDOW_WORDS = MAX_WINDOW_WIDTH / BASES_PER_WORD,
    MAX_SEED_WIDTH = 24, /* encode_seed loads this many bytes */
    BATCH_SIZE = 64,     /* hashes whose cache misses overlap */
};

/* `width` bases at `position` of `bases`, to be compared with those of `index`. */
typedef struct {
    const kmer_index *index;
    const uint64_t *bases;
    size_t position;
} packed_window;

static const bool is_base[256] = {['A'] = true, ['C'] = true, ['G'] = true, ['T'] = true,
                                  ['U'] = true, ['a'] = true, ['c'] = true, ['g'] = true,
                                  ['t'] = true, ['u'] = true};

/* Packs the codes of eight letters into 16 bits. */
ALWAYS_INLINE uint64_t encode_eight(const uint8_t *letters) {
    uint64_t codes = load_u64(letters) >> 1 & UINT64_C(0x0303030303030303);
    codes = (codes | codes >> 6) & UINT64_C(0x000f000f000f000f);
    return codes * UINT64_C(0x0001001001001000) >> 48;
}

/* Adds `count` letters at `position` of zeroed `bases`, which has a spare word at its end. */
static void pack_bases(uint64_t *bases, size_t position, const uint8_t *letters, size_t count) {
    for (size_t i = 0; i < count; i += 8, position += 8) {
        uint8_t last[8] = {};
        uint64_t codes =
            encode_eight(count - i >= 8 ? letters + i : memcpy(last, letters + i, count - i));
        size_t shift = 2 * (position % BASES_PER_WORD);
        bases[position / BASES_PER_WORD] |= codes << shift;
        bases[position / BASES_PER_WORD + 1] |= codes >> 1 >> (63 - shift);
    }
}

/* Returns 1 to 32 bases. */
ALWAYS_INLINE uint64_t load_bases(const uint64_t *bases, size_t position, size_t count) {
    const uint64_t *word = bases + position / BASES_PER_WORD;
    size_t shift = 2 * (position % BASES_PER_WORD);
    return (word[0] >> shift | word[1] << 1 << (63 - shift)) & UINT64_MAX >> (64 - 2 * count);
}

ALWAYS_INLINE uint64_t reverse_complement(uint64_t codes, size_t count) {
    const uint64_t nibbles = UINT64_C(0x0f0f0f0f0f0f0f0f), pairs = UINT64_C(0x3333333333333333);
    codes = __builtin_bswap64(codes ^ UINT64_C(0xaaaaaaaaaaaaaaaa));
    codes = (codes >> 4 & nibbles) | (codes & nibbles) << 4;
    codes = (codes >> 2 & pairs) | (codes & pairs) << 2;
    return codes >> (64 - 2 * count);
}

/* The bases from `offset` of the window's reverse complement. */
ALWAYS_INLINE uint64_t load_reverse_bases(const packed_window *window, size_t offset,
                                          size_t count) {
    size_t end = window->position + window->index->table.width - offset;
    return reverse_complement(load_bases(window->bases, end - count, count), count);
}

ALWAYS_INLINE uint64_t hash_seed(const kmer_index *index, uint64_t codes) {
    uint64_t canonical = min_size(codes, reverse_complement(codes, index->table.seed_width));
    return mix_word(canonical ^ index->hash_keys[0], index->hash_keys[1]);
}

ALWAYS_INLINE uint64_t hash_window(const packed_window *window) {
    const kmer_index *index = window->index;
    uint64_t hash = 0;
    for (size_t offset = 0; offset < index->table.width; offset += BASES_PER_WORD) {
        size_t count = min_size(BASES_PER_WORD, index->table.width - offset);
        uint64_t key = index->hash_keys[2 + offset / BASES_PER_WORD];
        hash += mix_word(load_bases(window->bases, window->position + offset, count) ^ key,
                         index->hash_keys[1]) +
                mix_word(load_reverse_bases(window, offset, count) ^ key, index->hash_keys[1]);
    }
    return mix_word(hash, UINT64_C(0x9e3779b97f4a7c15));
}

static bool window_equals(const void *context, size_t position) {
    const packed_window *window = context;
    size_t width = window->index->table.width;
    uint64_t forward_differences = 0, reverse_differences = 0;
    for (size_t offset = 0; offset < width; offset += BASES_PER_WORD) {
        size_t count = min_size(BASES_PER_WORD, width - offset);
        uint64_t listed = load_bases(window->index->bases.data, position + offset, count);
        forward_differences |= listed ^ load_bases(window->bases, window->position + offset, count);
        reverse_differences |= listed ^ load_reverse_bases(window, offset, count);
    }
    return !forward_differences || !reverse_differences;
}

/* Advances `*start` to the next run of bases before `limit`, and returns the run's end. */
static size_t find_base_run(const uint8_t *letters, size_t *start, size_t limit) {
    while (*start < limit && !is_base[letters[*start]])
        ++*start;
    size_t end = *start;
    while (end < limit && is_base[letters[end]])
        end++;
    return end;
}

static void insert_seeds(kmer_index *index, size_t start, size_t end) {
    const window_table *table = &index->table;
    for (size_t count; (count = min_size(BATCH_SIZE, end - table->seed_width + 1 - start));
         start += count) {
        uint64_t hashes[BATCH_SIZE];
        for (size_t i = 0; i < count; i++) {
            hashes[i] =
                hash_seed(index, load_bases(index->bases.data, start + i, table->seed_width));
            __builtin_prefetch(get_seed_word(table, hashes[i]), 1);
        }
        for (size_t i = 0; i < count; i++)
            *get_seed_word(table, hashes[i]) |= get_seed_bits(hashes[i]);
    }
}

static bool insert_windows(kmer_index *index, size_t entry, size_t start, size_t end) {
    window_table *table = &index->table;
    for (size_t count; (count = min_size(BATCH_SIZE, end - table->width + 1 - start));
         start += count) {
        uint64_t hashes[BATCH_SIZE];
        for (size_t i = 0; i < count; i++) {
            hashes[i] = hash_window(&(packed_window){index, index->bases.data, start + i});
            __builtin_prefetch(get_home_slot(table, hashes[i]), 1);
        }
        for (size_t i = 0; i < count; i++)
            if (!insert_window(table, entry, start + i, hashes[i], window_equals,
                               &(packed_window){index, index->bases.data, start + i}))
                return false;
    }
    return true;
}

static bool insert_sequence(kmer_index *index, size_t entry, riddle_bytes sequence) {
    size_t position = get_entry_start(&index->table, entry);
    bool has_window = false;
    pack_bases(index->bases.data, position, sequence.data, sequence.size);
    for (size_t start = 0, end; start < sequence.size; start = end) {
        end = find_base_run(sequence.data, &start, sequence.size);
        if (end - start < index->table.width)
            continue;
        has_window = true;
        insert_seeds(index, position + start, position + end);
        if (!insert_windows(index, entry, position + start, position + end))
            return false;
    }
    index->table.short_entry_count += !has_window;
    return true;
}

riddle_status riddle_kmer_index_build(kmer_index *index, const riddle_bytes *sequences,
                                      size_t sequence_count, size_t k, uint64_t seed) {
    *index = (kmer_index){.table = {.width = k, .entry_count = sequence_count}};
    if (k < 1 || k > MAX_WINDOW_WIDTH)
        return RIDDLE_ERROR_ARGUMENT;
    uint32_t *starts =
        array_extend(&index->table.entry_starts, (sequence_count + 1) * sizeof *starts);
    if (!starts)
        return RIDDLE_ERROR_MEMORY;
    for (size_t entry = 0; entry < sequence_count; entry++) {
        if (sequences[entry].size > MAX_SYMBOL_COUNT - starts[entry])
            return RIDDLE_ERROR_LIST_TOO_LARGE;
        starts[entry + 1] = starts[entry] + (uint32_t)sequences[entry].size;
    }
    /* With this width, about one in a thousand random seeds occurs in the sequences. */
    size_t base_count = starts[sequence_count];
    index->table.seed_width =
        min_size(min_size(floor_log2(base_count + 1) / 2 + 6, MAX_SEED_WIDTH), k);
    riddle_random_words(index->hash_keys, COUNT_OF(index->hash_keys), &seed);
    index->hash_keys[1] |= 1;
    if (riddle_window_table_allocate(&index->table) != RIDDLE_OK ||
        !riddle_region_new(&index->bases, (base_count / BASES_PER_WORD + 2) * sizeof(uint64_t)))
        return RIDDLE_ERROR_MEMORY;
    for (size_t entry = sequence_count; entry-- > 0;)
        if (!insert_sequence(index, entry, sequences[entry]))
            return RIDDLE_ERROR_MEMORY;
    return RIDDLE_OK;
}

void riddle_kmer_index_destroy(kmer_index *index) {
    riddle_window_table_destroy(&index->table);
    riddle_region_free(&index->bases);
}

typedef struct {
    const kmer_index *index;
    window_scan_options options;
    const uint8_t *text;
    size_t size;
    size_t resume_offset; /* with `first_only`, the end of the last segment that matched */
    window_matches *found;
} kmer_scan;

/* Bytes that are no bases give some code too, which can only cause a false positive. */
ALWAYS_INLINE uint64_t encode_seed(const kmer_scan *scan, size_t offset) {
    const uint8_t *letters = scan->text + offset;
    uint8_t padded[MAX_SEED_WIDTH];
    if (__builtin_expect(scan->size - offset < MAX_SEED_WIDTH, 0))
        letters = memcpy(memset(padded, 0, sizeof padded), letters, scan->size - offset);
    uint64_t codes = encode_eight(letters) | encode_eight(letters + 8) << 16;
    if (scan->index->table.seed_width > 16)
        codes |= encode_eight(letters + 16) << 32;
    return codes & low_bit_mask(2 * scan->index->table.seed_width);
}

/* Looks up the windows that contain the seed at `seed_offset`. */
static bool confirm_seed(kmer_scan *scan, size_t seed_offset) {
    const window_table *table = &scan->index->table;
    size_t start = seed_offset, end = seed_offset,
           limit = min_size(seed_offset + table->width, scan->size);
    while (end < limit && is_base[scan->text[end]])
        end++;
    while (start && seed_offset - start + 1 < table->stride && is_base[scan->text[start - 1]])
        start--;
    if (end - start < table->width)
        return true;
    uint64_t bases[2 * MAX_WINDOW_WORDS + 2] = {}, hashes[MAX_WINDOW_WIDTH];
    size_t window_count = end - start - table->width + 1;
    pack_bases(bases, 0, scan->text + start, end - start);
    for (size_t i = 0; i < window_count; i++) {
        hashes[i] = hash_window(&(packed_window){scan->index, bases, i});
        __builtin_prefetch(get_home_slot(table, hashes[i]));
    }
    for (size_t i = 0; i < window_count; i++) {
        const uint32_t *slot = find_window_slot(table, hashes[i], window_equals,
                                                &(packed_window){scan->index, bases, i});
        if (!*slot)
            continue;
        if (!riddle_record_window(scan->found, table, get_slot_position(table, slot), start + i,
                                  start + i + table->width, scan->options.first_only))
            return false;
        if (scan->options.first_only) {
            scan->resume_offset =
                find_terminator(scan->text, end, scan->size, scan->options.terminator);
            break;
        }
    }
    return true;
}

riddle_status riddle_kmer_index_scan(const kmer_index *index, window_scan_options options,
                                     riddle_bytes text, window_matches *found) {
    const window_table *table = &index->table;
    kmer_scan scan = {index, options, text.data, text.size, 0, found};
    if (!riddle_reset_window_matches(found, table))
        return RIDDLE_ERROR_MEMORY;
    size_t seed_count =
        text.size < table->width ? 0 : (text.size - table->seed_width) / table->stride + 1;
    for (size_t first = 0; first < seed_count; first += BATCH_SIZE) {
        uint64_t hashes[BATCH_SIZE];
        size_t count = min_size(BATCH_SIZE, seed_count - first);
        for (size_t i = 0; i < count; i++) {
            hashes[i] = hash_seed(index, encode_seed(&scan, (first + i) * table->stride));
            __builtin_prefetch(get_seed_word(table, hashes[i]));
        }
        for (size_t i = 0; i < count; i++) {
            size_t offset = (first + i) * table->stride;
            if (may_have_seed(table, hashes[i]) && offset >= scan.resume_offset &&
                !confirm_seed(&scan, offset))
                return RIDDLE_ERROR_MEMORY;
        }
    }
    return RIDDLE_OK;
}
