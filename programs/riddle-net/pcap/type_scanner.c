#include "pcap/type_scanner.h"

typedef struct {
    buffer *suppressed;
    size_t next_suppressed;
    bool is_sorted;
    buffer_match_fn *on_match;
    void *context;
} scan_state;

static buffer_match convert_match(riddle_match match, bool is_suppressed) {
    assert(match.offset + match.size <= UINT32_MAX);
    return (buffer_match){(uint32_t)match.offset, (uint32_t)match.offset + match.size, match.entry,
                          is_suppressed};
}

static bool collect_suppressed(void *context, riddle_match match) {
    scan_state *state = context;
    BUFFER_PUSH(state->suppressed, buffer_match) = convert_match(match, true);
    return true;
}

static int compare_ends(const void *first, const void *second) {
    const buffer_match *a = first, *b = second;
    return (a->end > b->end) - (a->end < b->end);
}

static void forward_suppressed(scan_state *state, uint64_t end) {
    buffer_match *matches = BUFFER_ITEMS(state->suppressed, buffer_match);
    size_t count = BUFFER_COUNT(state->suppressed, buffer_match);
    if (count && !state->is_sorted)
        qsort(matches, count, sizeof *matches, compare_ends);
    state->is_sorted = true;
    while (state->next_suppressed < count && matches[state->next_suppressed].end <= end)
        state->on_match(state->context, matches[state->next_suppressed++]);
}

static bool forward_match(void *context, riddle_match match) {
    scan_state *state = context;
    forward_suppressed(state, match.offset + match.size);
    state->on_match(state->context, convert_match(match, false));
    return true;
}

void scan_for_types(type_scanner *scanner, const match_rules *rules, unsigned types,
                    const buffer *bytes, buffer_match_fn *on_match, void *context) {
    if (!bytes->size || !(types & rules->listed_types))
        return;
    if (!scanner->scanner)
        fail_unless_ok(riddle_set_scanner_new(
            &scanner->scanner, rules->set->lists,
            &(riddle_set_scanner_options){.skipped_types = ALL_TYPES & ~types}));
    scanner->suppressed.size = 0;
    scan_state state = {
        .suppressed = &scanner->suppressed, .on_match = on_match, .context = context};
    /* The buffers overlap, so only the caller can count each suppressed match once. */
    riddle_set_scan scan = {.report = RIDDLE_EVERY_MATCH,
                            .reports_covering_entries = rules->reports_covering_entries,
                            .is_rescan = true,
                            .on_match = forward_match,
                            .on_suppressed = collect_suppressed,
                            .context = &state};
    fail_unless_ok(riddle_set_scanner_scan(scanner->scanner, &scan, array_to_bytes(bytes)));
    forward_suppressed(&state, UINT64_MAX);
}

void destroy_type_scanner(type_scanner *scanner) {
    riddle_set_scanner_free(scanner->scanner);
    buffer_free(&scanner->suppressed);
}

unsigned get_type_bit(const match_rules *rules, uint32_t entry, unsigned default_type) {
    if (popcount(rules->listed_types) == 1)
        return rules->listed_types;
    riddle_set_entry found;
    get_set_entry(rules->set, entry, &found);
    return found.is_approximate ? default_type : 1U << found.entry.type;
}
