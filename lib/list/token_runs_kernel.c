/* Each block of text passes three stages. token_bitmaps.h marks the candidates of each rule,
 * token_filters.h rejects most of them, and this file extends the others to whole runs. */
#include "list/token_filters.h"

/* The 64 bytes from `offset`, which may be negative, with zeros for those outside the text. */
ALWAYS_INLINE const uint8_t *load_group(span text, ptrdiff_t offset, uint8_t scratch[64]) {
    ptrdiff_t size = text.end - text.start;
    if (__builtin_expect(offset >= 0 && offset <= size - 64, 1))
        return text.start + offset;
    ptrdiff_t from = offset < 0 ? 0 : offset, to = offset + 64 < size ? offset + 64 : size;
    memset(scratch, 0, 64);
    if (from < to)
        memcpy(scratch + (from - offset), text.start + from, (size_t)(to - from));
    return scratch;
}

/* Sets bit i if byte `offset` + i is in no run. That of a dot depends on the byte before it, so
 * bit 0 is left clear. */
ALWAYS_INLINE uint64_t find_gaps(span text, ptrdiff_t offset, run_rule rule,
                                 const simd_set *members) {
    uint8_t scratch[64];
    const uint8_t *group = load_group(text, offset, scratch);
    uint64_t dots =
        rule == RUNS_OF_DOMAINS || rule == RUNS_OF_HOSTS ? simd_find_byte(group, '.') : 0;
    return (~simd_find_members(group, members) | (dots & dots << 1)) & ~UINT64_C(1);
}

/* Returns the run that holds the byte at `candidate`, or that ends there. */
ALWAYS_INLINE span extend_to_run(span text, ptrdiff_t candidate, run_rule rule,
                                 const simd_set *members) {
    ptrdiff_t before = candidate - 32, after = before;
    uint64_t gaps = find_gaps(text, before, rule, members);
    uint64_t earlier = gaps & UINT32_MAX, later = gaps & ~(uint64_t)UINT32_MAX;
    while (!earlier)
        earlier = find_gaps(text, before -= 63, rule, members);
    while (!later)
        later = find_gaps(text, after += 63, rule, members);
    return (span){text.start + (before + floor_log2(earlier) + 1),
                  text.start + (after + count_trailing_zeros(later))};
}

ALWAYS_INLINE const byte_set *get_run_members(run_rule rule) {
    return rule == RUNS_OF_IPV4                             ? &ipv4_bytes
           : rule == RUNS_OF_IPV6 || rule == RUNS_OF_MAPPED ? &ipv6_bytes
           : rule == RUNS_OF_HEX                            ? &hex_bytes
                                                            : &name_bytes;
}

typedef struct {
    text_block block;
    size_t min_offsets[RUN_RULE_COUNT];     /* candidates before these lie in reported runs */
    size_t previous_counts[RUN_RULE_COUNT]; /* of candidates; they predict the next block's */
    uint16_t candidates[BLOCK_SIZE + SIMD_LIST_SLACK];
    span runs[BLOCK_SIZE / 2];
    uint8_t padded_bytes[64 + BLOCK_SIZE + 64];
} run_finder;

/* Returns false if the callback stops the scan. */
ALWAYS_INLINE bool apply_rule(const run_search *search, run_finder *finder, run_rule rule) {
    if (!(search->rules >> rule & 1))
        return true;
    text_block *block = &finder->block;
    if (!mark_candidates(search, block, rule))
        return true;
    size_t candidate_count = finder->previous_counts[rule] =
        simd_list_all_bits(finder->candidates, block->candidates + FIRST_WORD, block->word_count,
                           finder->previous_counts[rule]);
    if (has_prefilter(search, block, rule))
        candidate_count =
            filter_candidates(search, block, rule, finder->candidates, candidate_count);
    simd_set members = simd_set_load(get_run_members(rule));
    span text = search->text;
    size_t run_count = 0, min_offset = finder->min_offsets[rule];
    for (size_t i = 0; i < candidate_count; i++) {
        size_t offset = block->offset + finder->candidates[i];
        if (offset < min_offset)
            continue;
        span run = {text.start + offset, text.start + offset};
        if (rule == RUNS_OF_AT_SIGNS || rule == RUNS_OF_ESCAPES)
            run.end++;
        else if (rule == RUNS_OF_ROOT_LABELS)
            run.end += strlen("(0)");
        else
            run = extend_to_run(text, (ptrdiff_t)offset, rule, &members);
        /* No run starts right after another, so at most every second byte gives one. */
        min_offset = (size_t)(run.end - text.start) + 1;
        if (!is_empty(run))
            finder->runs[run_count++] = run;
    }
    finder->min_offsets[rule] = min_offset;
    return run_count == 0 || search->on_runs(search->context, rule, finder->runs, run_count);
}

/* The last block includes the position after the text, where a host may end. */
static void load_block(span text, size_t offset, run_finder *finder) {
    text_block *block = &finder->block;
    size_t remaining_size = span_size(text) - offset;
    block->offset = offset;
    block->word_count = min_size(BLOCK_SIZE / 64, remaining_size / 64 + 1);
    block->bytes = text.start + offset;
    size_t padded_size = 64 * block->word_count + 64, before_size = offset ? 64 : 0;
    if (before_size && remaining_size >= padded_size)
        return;
    uint8_t *copy = finder->padded_bytes + 64;
    size_t size = min_size(remaining_size, padded_size);
    memset(finder->padded_bytes, 0, 64);
    memcpy(copy - before_size, block->bytes - before_size, before_size + size);
    memset(copy + size, 0, padded_size - size);
    block->bytes = copy;
}

/* The usual sets of rules get loops without branches. */
static void classify_block(text_block *block, unsigned rules) {
    enum { ALL_RULES = (1 << RUNS_OF_ESCAPES) - 1 };
    rules &= ALL_RULES;
    if (rules == DOMAIN_RULES)
        classify_bytes(block, DOMAIN_RULES);
    else if (!(rules & ~(unsigned)IP_RULES))
        classify_bytes(block, IP_RULES);
    else if (rules == 1 << RUNS_OF_HEX)
        classify_bytes(block, 1 << RUNS_OF_HEX);
    else if (rules == 1 << RUNS_OF_HOSTS)
        classify_bytes(block, 1 << RUNS_OF_HOSTS);
    else if (rules == 1 << RUNS_OF_AT_SIGNS)
        classify_bytes(block, 1 << RUNS_OF_AT_SIGNS);
    else if ((rules | IP_RULES) == ALL_RULES)
        classify_bytes(block, ALL_RULES);
    else
        classify_bytes(block, rules);
}

static bool apply_rules(const run_search *search, run_finder *finder) {
    text_block *block = &finder->block;
    if ((block->may_have_escape && !apply_rule(search, finder, RUNS_OF_ESCAPES)) ||
        !apply_rule(search, finder, RUNS_OF_IPV4) ||
        !(search->rules & 1 << RUNS_OF_IPV6 ? apply_rule(search, finder, RUNS_OF_IPV6)
                                            : apply_rule(search, finder, RUNS_OF_MAPPED)) ||
        !apply_rule(search, finder, RUNS_OF_HEX))
        return false;
    if (block->has_non_ascii && search->rules & (1 << RUNS_OF_DOMAINS | 1 << RUNS_OF_HOSTS))
        add_wide_dots(block);
    return apply_rule(search, finder, RUNS_OF_DOMAINS) &&
           apply_rule(search, finder, RUNS_OF_HOSTS) &&
           (!block->may_have_root_label || apply_rule(search, finder, RUNS_OF_ROOT_LABELS)) &&
           apply_rule(search, finder, RUNS_OF_AT_SIGNS);
}

void KERNEL(riddle_find_runs)(const run_search *search) {
    run_finder finder;
    text_block *block = &finder.block;
    block->dots[0] = block->colons[0] = block->candidates[0] = block->scratch[0] = 0;
    memset(finder.min_offsets, 0, sizeof finder.min_offsets);
    memset(finder.previous_counts, 0, sizeof finder.previous_counts);
    for (size_t offset = 0; offset <= span_size(search->text); offset += BLOCK_SIZE) {
        load_block(search->text, offset, &finder);
        classify_block(block, search->rules);
        if (!apply_rules(search, &finder))
            return;
    }
}
