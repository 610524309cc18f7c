/* Collects and sorts the matches of a group of lists. */
#include "list/set_scanner.h"

static bool has_tokens(const riddle_list *list) {
    return is_filter(list) || (list->kind != RIDDLE_KIND_TEXT && !is_pattern_kind(list->kind));
}

typedef struct {
    const set_member *member;
    span text;
    riddle_array *matches;
    riddle_status status;
} match_collector;

static bool append_match(match_collector *collector, riddle_match match) {
    match.entry += collector->member->first_id;
    if (!array_append(collector->matches, &match, sizeof match))
        collector->status = RIDDLE_ERROR_MEMORY;
    return collector->status == RIDDLE_OK;
}

static bool collect_text_match(void *context, riddle_match match) {
    match_collector *collector = context;
    match.entry =
        read_entry_id(UNCHECKED, &collector->member->list->store, RIDDLE_TEXT, match.entry);
    return append_match(collector, match);
}

static bool collect_token_match(void *context, riddle_match match) {
    match_collector *collector = context;
    const riddle_list *list = collector->member->list;
    if (list->exceptions && collector->status == RIDDLE_OK)
        collector->status = riddle_list_apply_exceptions(list, &match.entry,
                                                         get_matched_text(collector->text, match));
    return !riddle_is_listed(match.entry) || append_match(collector, match);
}

static void collect_pattern_matches(match_collector *collector, const riddle_scan_options *options,
                                    pattern_scratch *scratch) {
    const riddle_list *list = collector->member->list;
    riddle_status status = riddle_pattern_index_scan(&list->index, &list->store, options,
                                                     span_to_bytes(collector->text), scratch);
    if (status != RIDDLE_OK)
        collector->status = status;
    for (size_t i = 0; status == RIDDLE_OK && i < ARRAY_COUNT(scratch->matches, riddle_match); i++)
        append_match(collector, ARRAY_ITEMS(scratch->matches, riddle_match)[i]);
}

riddle_status riddle_collect_group_matches(riddle_set_scanner *scanner, const list_group *group,
                                           const riddle_scan_options *options, span text,
                                           riddle_array *matches) {
    bool is_searched = group == &scanner->set->searched;
    list_scratch *scratches =
        scanner->scratches + (is_searched ? 0 : get_member_count(&scanner->set->searched));
    match_collector collector = {.text = text, .matches = matches};
    token_scan *tokens = &scanner->tokens;
    tokens->skipped_types = is_searched ? scanner->options.skipped_types : 0;
    tokens->text = text;
    tokens->options = options;
    tokens->on_match = collect_token_match;
    tokens->context = &collector;
    for (size_t i = 0; i < get_member_count(group) && collector.status == RIDDLE_OK; i++) {
        collector.member = &get_members(group)[i];
        const riddle_list *list = collector.member->list;
        if (scratches[i].text && !(tokens->skipped_types >> RIDDLE_TEXT & 1))
            riddle_matcher_scan(list->index.matcher, scratches[i].text, options,
                                span_to_bytes(text), collect_text_match, &collector);
        const pattern_class *patterns = list->index.pattern_class;
        if (patterns && !(tokens->skipped_types >> patterns->type & 1))
            collect_pattern_matches(&collector, options, &scratches[i].patterns);
        riddle_status status =
            has_tokens(list) ? riddle_scan_tokens(tokens, list) : get_image_status(list);
        collector.status = status != RIDDLE_OK ? status : collector.status;
    }
    tokens->options = nullptr;
    tokens->context = nullptr;
    return collector.status;
}

ALWAYS_INLINE bool precedes(riddle_match a, riddle_match b, match_order order) {
    uint64_t a_key = order == ORDER_BY_END ? get_match_end(a) : a.offset;
    uint64_t b_key = order == ORDER_BY_END ? get_match_end(b) : b.offset;
    if (a_key != b_key)
        return a_key < b_key;
    return a.size != b.size ? a.size > b.size : a.entry < b.entry;
}

/* The end of the ascending run that starts at `start`. */
ALWAYS_INLINE size_t find_run_end(const riddle_match *matches, size_t start, size_t count,
                                  match_order order) {
    size_t end = min_size(start + 1, count);
    while (end < count && !precedes(matches[end], matches[end - 1], order))
        end++;
    return end;
}

/* Merges each two runs of `from` into `to`, and returns the number of runs that result. */
ALWAYS_INLINE size_t merge_runs(const riddle_match *from, riddle_match *to, size_t count,
                                match_order order) {
    size_t run_count = 0;
    for (size_t start = 0, end; start < count; start = end, run_count++) {
        size_t middle = find_run_end(from, start, count, order), left = start, right = middle;
        end = find_run_end(from, middle, count, order);
        for (size_t i = start; i < end; i++)
            to[i] = left == middle || (right < end && precedes(from[right], from[left], order))
                        ? from[right++]
                        : from[left++];
    }
    return run_count;
}

/* Moves each match back by at most a few positions. That sorts by start most matches that the
 * matcher gave in order of their ends, which would otherwise be very many short runs. */
ALWAYS_INLINE void sort_neighbors(riddle_match *matches, size_t count, match_order order) {
    enum { MAX_DISTANCE = 8 };
    for (size_t i = 1; i < count; i++) {
        riddle_match match = matches[i];
        size_t target = i;
        while (target && i - target < MAX_DISTANCE && precedes(match, matches[target - 1], order))
            target--;
        if (target < i && i - target < MAX_DISTANCE) {
            memmove(matches + target + 1, matches + target, (i - target) * sizeof match);
            matches[target] = match;
        }
    }
}

/* A natural merge sort: each list and type contributes one run that is already sorted. */
ALWAYS_INLINE bool sort_matches(riddle_array *matches, riddle_array *buffer, match_order order) {
    size_t count = ARRAY_COUNT(matches, riddle_match);
    if (find_run_end(ARRAY_ITEMS(matches, riddle_match), 0, count, order) == count)
        return true;
    buffer->size = 0;
    if (!array_extend(buffer, matches->size))
        return false;
    if (order == ORDER_BY_START)
        sort_neighbors(ARRAY_ITEMS(matches, riddle_match), count, order);
    for (size_t run_count = 2; run_count > 1;) {
        run_count = merge_runs(ARRAY_ITEMS(matches, riddle_match),
                               ARRAY_ITEMS(buffer, riddle_match), count, order);
        riddle_array merged = *buffer;
        *buffer = *matches;
        *matches = merged;
    }
    return true;
}

bool riddle_sort_set_matches(riddle_set_scanner *scanner, riddle_array *matches,
                             match_order order) {
    return order == ORDER_BY_END ? sort_matches(matches, &scanner->sort_buffer, ORDER_BY_END)
                                 : sort_matches(matches, &scanner->sort_buffer, ORDER_BY_START);
}
