#include "record/structure.h"

#include "base/memory.h"
#include "base/simd.h"

static_assert((size_t)OFFSET_LIST_SLACK >= SIMD_LIST_SLACK);
static_assert(CSV_BLOCK_SIZE / 64 <= SIMD_MAX_LISTED_WORDS);

static constexpr uint64_t EVEN_BITS = 0x5555555555555555;

/* Returns 64 bytes at `offset`, padded in `spare` with `padding` if the text ends before them. */
ALWAYS_INLINE const uint8_t *get_group(const uint8_t *text, size_t size, size_t offset,
                                       uint8_t spare[64], uint8_t padding) {
    __builtin_prefetch(text + offset + PREFETCH_DISTANCE);
    if (__builtin_expect(size - offset >= 64, 1))
        return text + offset;
    memset(spare, padding, 64);
    return memcpy(spare, text + offset, size - offset);
}

/* Moves each bit `count` bytes on, and brings in those of the previous group. */
ALWAYS_INLINE uint64_t shift_in(uint64_t bits, uint64_t previous_bits, unsigned count) {
    return bits << count | previous_bits >> (64 - count);
}

/* The bytes from each opening quote up to, but without, its closing quote. */
ALWAYS_INLINE uint64_t find_strings(uint64_t quotes, uint64_t previous_strings) {
    for (unsigned shift = 1; shift < 64; shift *= 2)
        quotes ^= quotes << shift;
    return quotes ^ -(previous_strings >> 63);
}

/* The bits below the lowest of `bits`; all of them if there is none. */
ALWAYS_INLINE uint64_t mask_before_first(uint64_t bits) {
    return (bits - 1) & ~bits;
}

/* simd_list_bits for a group that usually has up to `step` set bits. Offsets are written `step` at
 * a time, whether or not the bits exist, so that the loop's branch is predictable. */
ALWAYS_INLINE uint16_t *list_bits(uint16_t *list, uint64_t bits, size_t base, size_t step) {
#ifdef SIMD_HAS_LIST_BITS
    (void)step;
    return simd_list_bits(list, bits, base);
#else
    uint16_t *end = list + popcount(bits);
    do {
#pragma GCC unroll 8
        for (size_t i = 0; i < step; i++, bits &= bits - 1)
            ((volatile uint16_t *)list)[i] = (uint16_t)(base + simd_trailing_zeros_or_any(bits));
        list += step;
    } while (list < end);
    return end;
#endif
}

/* CSV is indexed in strips, each step of which is a loop over all words of its masks. The compiler
 * then vectorizes the arithmetic on the masks, which would otherwise take most of the time. */
enum { STRIP_WORDS = 32, STRIP_SIZE = 64 * STRIP_WORDS };

typedef struct {
    uint64_t quotes[STRIP_WORDS], lfs[STRIP_WORDS], crs[STRIP_WORDS], delimiters[STRIP_WORDS];
    uint64_t starts_quoted[STRIP_WORDS]; /* all ones if the group starts inside quotes */
    uint64_t ends_quoted;                /* the same for the next strip */
    size_t lf_count;                     /* of all strips so far */
} csv_strip;

ALWAYS_INLINE void classify_strip(csv_strip *strip, const uint8_t *text, size_t size,
                                  uint8_t delimiter, uint64_t quote_filter) {
    uint8_t spare[STRIP_SIZE];
    if (size < STRIP_SIZE) {
        memset(mempcpy(spare, text, size), 0, STRIP_SIZE - size);
        text = spare;
    }
    for (size_t word = 0; word < STRIP_WORDS; word++) {
        __builtin_prefetch(text + 64 * word + PREFETCH_DISTANCE);
        simd_bytes parts[SIMD_PARTS];
        simd_load_group(parts, text + 64 * word);
        strip->quotes[word] = simd_equal_bits(parts, '"') & quote_filter;
        strip->lfs[word] = simd_equal_bits(parts, '\n');
        strip->crs[word] = simd_equal_bits(parts, '\r');
        strip->delimiters[word] = simd_equal_bits(parts, delimiter);
        strip->starts_quoted[word] = strip->ends_quoted;
        strip->ends_quoted ^= -(uint64_t)(popcount(strip->quotes[word]) & 1);
        strip->lf_count += popcount(strip->lfs[word]);
    }
}

/* Bytes that restrict what may follow them. Index 0 has the last word of the previous strip. */
typedef struct {
    uint64_t closing_quotes[1 + STRIP_WORDS], unquoted_crs[1 + STRIP_WORDS];
    uint64_t before_opening[1 + STRIP_WORDS];
} csv_context;

/* Sets the masks of the strip's unquoted separators and LFs. Returns false if the strip has an
 * irregular byte, and then clears the LFs from that byte on. */
ALWAYS_INLINE bool find_separators(const csv_strip *strip, csv_context *context,
                                   uint64_t quoted_lf_filter, uint64_t *restrict separators,
                                   uint64_t *restrict line_ends) {
    uint64_t strings[STRIP_WORDS], irregular[STRIP_WORDS], any_irregular = 0;
    uint64_t *closing = context->closing_quotes, *crs = context->unquoted_crs;
    uint64_t *before_opening = context->before_opening;
    closing[0] = closing[STRIP_WORDS];
    crs[0] = crs[STRIP_WORDS];
    before_opening[0] = before_opening[STRIP_WORDS];
    for (size_t i = 0; i < STRIP_WORDS; i++) {
        strings[i] = find_strings(strip->quotes[i], 0) ^ strip->starts_quoted[i];
        line_ends[i] = strip->lfs[i] & ~strings[i];
        separators[i] = (strip->delimiters[i] | strip->lfs[i]) & ~strings[i];
        closing[i + 1] = strip->quotes[i] & ~strings[i];
        crs[i + 1] = strip->crs[i] & ~strings[i];
        /* A doubled quote closes the string and opens it again. */
        before_opening[i + 1] = separators[i] | closing[i + 1];
    }
    for (size_t i = 0; i < STRIP_WORDS; i++) {
        uint64_t quotes = strip->quotes[i];
        irregular[i] =
            (quotes & strings[i] & ~shift_in(before_opening[i + 1], before_opening[i], 1)) |
            (shift_in(closing[i + 1], closing[i], 1) & ~(separators[i] | quotes | crs[i + 1])) |
            (shift_in(crs[i + 1], crs[i], 1) & ~line_ends[i]) |
            (strip->lfs[i] & strings[i] & quoted_lf_filter);
        any_irregular |= irregular[i];
    }
    for (uint64_t i = 0, kept = UINT64_MAX; any_irregular && i < STRIP_WORDS; i++) {
        line_ends[i] &= kept & mask_before_first(irregular[i]);
        kept = irregular[i] ? 0 : kept;
    }
    return !any_irregular;
}

void KERNEL(riddle_index_csv)(const uint8_t *text, size_t size, uint8_t delimiter,
                              bool reads_quotes, csv_index *index) {
    uint64_t separators[CSV_BLOCK_SIZE / 64], line_ends[CSV_BLOCK_SIZE / 64];
    csv_strip strip;
    csv_context context;
    strip.ends_quoted = strip.lf_count = 0;
    context.closing_quotes[STRIP_WORDS] = context.unquoted_crs[STRIP_WORDS] = 0;
    context.before_opening[STRIP_WORDS] = UINT64_MAX;
    size_t offset = 0;
    for (bool is_regular = true; is_regular && offset < size; offset += STRIP_SIZE) {
        classify_strip(&strip, text + offset, size - offset, delimiter,
                       reads_quotes ? UINT64_MAX : 0);
        /* A quoted line break in TSV is left to the scalar reader, which weighs the whole record.
         */
        is_regular = find_separators(&strip, &context, delimiter == '\t' ? UINT64_MAX : 0,
                                     separators + offset / 64, line_ends + offset / 64);
    }
    size_t word_count = offset / 64, separator_count = 0;
    for (size_t word = 0; word < word_count; word++)
        separator_count += popcount(separators[word]);
    index->size = min_size(offset, size);
    index->lf_count = strip.lf_count;
    index->separator_count =
        simd_list_all_bits(index->separators, separators, word_count, separator_count);
    index->line_end_count =
        simd_list_all_bits(index->line_ends, line_ends, word_count, strip.lf_count);
}

/* The backslashes that escape the next byte: the first, third and so on of each run. */
ALWAYS_INLINE uint64_t find_escapers(uint64_t backslashes, uint64_t previous_escapers) {
    backslashes &= ~(previous_escapers >> 63);
    uint64_t even_starts = backslashes & ~(backslashes << 1) & EVEN_BITS;
    /* Adding a run's first bit clears the whole run. */
    uint64_t even_runs = backslashes & ~(backslashes + even_starts);
    return backslashes & ~(even_runs ^ EVEN_BITS);
}

/* The byte after each of `bits`, or the one after that if the first is a space. */
ALWAYS_INLINE uint64_t find_next_tokens(uint64_t bits, uint64_t previous_bits, uint64_t spaces,
                                        uint64_t after_spaces) {
    return (shift_in(bits, previous_bits, 1) & ~spaces) |
           (shift_in(bits, previous_bits, 2) & after_spaces);
}

void KERNEL(riddle_index_json)(const uint8_t *text, size_t size, const byte_set *key_ends,
                               json_index *index) {
    simd_set key_end_set = simd_set_load(key_ends);
    json_carry last = index->carry;
    uint16_t *end = index->offsets;
    uint64_t irregular = 0;
    uint8_t spare[64];
    for (size_t offset = 0; offset < size && !irregular; offset += 64) {
        const uint8_t *group = get_group(text, size, offset, spare, ' ');
        simd_bytes parts[SIMD_PARTS], folded[SIMD_PARTS];
        simd_load_group(parts, group);
        /* '[' and '{' differ only in this bit, as do ']' and '}'. */
        for (size_t part = 0; part < SIMD_PARTS; part++)
            folded[part] = parts[part] | simd_splat(0x20);

        json_carry now;
        now.escapers = find_escapers(simd_equal_bits(parts, '\\'), last.escapers);
        uint64_t quotes = simd_equal_bits(parts, '"') & ~shift_in(now.escapers, last.escapers, 1);
        now.strings = find_strings(quotes, last.strings);
        now.closing_quotes = quotes & ~now.strings;
        /* Adding any of its own bits to a string's run of ones carries into the closing quote. */
        uint64_t sum;
        now.is_in_escaped_string = __builtin_add_overflow(
            now.strings, (now.escapers & now.strings) | last.is_in_escaped_string, &sum);
        now.escaped_closing_quotes = sum & now.closing_quotes;

        uint64_t outside = ~(now.strings | quotes);
        uint64_t colons = simd_equal_bits(parts, ':') & outside;
        uint64_t closers = simd_equal_bits(folded, '}') & outside;
        now.openers = simd_equal_bits(folded, '{') & outside;
        now.line_ends = simd_equal_bits(parts, '\n');
        now.spaces = (simd_equal_bits(parts, ' ') | simd_equal_bits(parts, '\r')) & outside;
        now.precedes_value = now.openers | colons | (simd_equal_bits(parts, ',') & outside);
        now.scalars = outside & ~(now.precedes_value | closers | now.spaces | now.line_ends);
        now.key_ends = simd_find_members(group, &key_end_set);

        uint64_t after_spaces = shift_in(now.spaces, last.spaces, 1);
        uint64_t values = (quotes & now.strings) | now.openers |
                          (now.scalars & ~shift_in(now.scalars, last.scalars, 1));
        uint64_t expected_values =
            find_next_tokens(now.precedes_value, last.precedes_value, now.spaces, after_spaces) |
            (shift_in(now.line_ends, last.line_ends, 1) & now.openers);
        uint64_t empty_containers = shift_in(now.openers, last.openers, 1) & closers;
        uint64_t after_plain_strings =
            shift_in(now.closing_quotes & ~now.escaped_closing_quotes,
                     last.closing_quotes & ~last.escaped_closing_quotes, 1);
        irregular = ((values ^ expected_values) & ~empty_containers) |
                    (colons & ~after_plain_strings) | (now.line_ends & now.strings) |
                    (now.escapers & outside);

        uint64_t listed = now.openers | closers | now.line_ends |
                          (colons & shift_in(now.key_ends, last.key_ends, 2));
        end = list_bits(end, listed & mask_before_first(irregular), offset, 7);
        last = now;
    }
    index->carry = last;
    index->is_irregular = irregular;
    index->count = (size_t)(end - index->offsets);
}
