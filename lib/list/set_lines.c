/* Finds the first unsuppressed match of each line. Only a line whose first match is suppressed is
 * scanned for all of its matches. */
#include "list/set_scanner.h"

static size_t find_line_end_offset(const riddle_set_scanner *scanner, span text, size_t offset) {
    const uint8_t *end =
        find_byte((span){text.start + offset, text.end}, get_line_terminator(scanner));
    return (size_t)(end - text.start);
}

/* Appends every match in [start, end) of `text` to `scanner->rescanned_matches`. */
static riddle_status rescan_range(riddle_set_scanner *scanner, span text, size_t start,
                                  size_t end) {
    riddle_array *found = &scanner->rescanned_matches;
    size_t first_new = ARRAY_COUNT(found, riddle_match);
    riddle_scan_options options = make_scan_options(scanner, RIDDLE_EVERY_MATCH);
    riddle_status status =
        riddle_collect_group_matches(scanner, &scanner->set->searched, &options,
                                     (span){text.start + start, text.start + end}, found);
    for (size_t i = first_new; i < ARRAY_COUNT(found, riddle_match); i++)
        ARRAY_ITEMS(found, riddle_match)[i].offset += start;
    return status;
}

/* Rescans the lines of `scanner->suppressed_matches`, in ranges that do not overlap. An entry may
 * contain a line terminator, so a range starts early enough for any match that ends in its line. */
static riddle_status rescan_lines(riddle_set_scanner *scanner, span text) {
    const riddle_match *matches = ARRAY_ITEMS(&scanner->suppressed_matches, riddle_match);
    size_t margin = scanner->set->may_span_lines ? scanner->set->max_text_match_size : 0;
    size_t start = 0, end = 0;
    scanner->rescanned_matches.size = 0;
    for (size_t i = 0; i < ARRAY_COUNT(&scanner->suppressed_matches, riddle_match); i++) {
        if (get_match_end(matches[i]) < end)
            continue;
        size_t min_offset = saturating_sub(matches[i].offset, margin);
        const uint8_t *previous_end =
            min_offset > end
                ? memrchr(text.start + end, get_line_terminator(scanner), min_offset - end)
                : nullptr;
        if (previous_end) {
            riddle_status status = rescan_range(scanner, text, start, end);
            if (status != RIDDLE_OK)
                return status;
            start = (size_t)(previous_end + 1 - text.start);
        }
        end = min_size(find_line_end_offset(scanner, text, get_match_end(matches[i])) + 1,
                       span_size(text));
    }
    return rescan_range(scanner, text, start, end);
}

/* Removes the suppressed matches that an early stop may not have seen, so that the count of the
 * others does not depend on which lines were rescanned. */
static bool drop_late_suppressed_matches(riddle_set_scanner *scanner, span text) {
    if (scanner->matches.size == 0 || scanner->suppressed_matches.size == 0)
        return true;
    if (!riddle_sort_set_matches(scanner, &scanner->matches, ORDER_BY_END) ||
        !riddle_sort_set_matches(scanner, &scanner->suppressed_matches, ORDER_BY_END))
        return false;
    const riddle_match *kept = ARRAY_ITEMS(&scanner->matches, riddle_match);
    const riddle_match *kept_end = kept + ARRAY_COUNT(&scanner->matches, riddle_match);
    riddle_match *suppressed = ARRAY_ITEMS(&scanner->suppressed_matches, riddle_match);
    size_t early_count = 0, selected_line_end = 0;
    for (size_t i = 0; i < ARRAY_COUNT(&scanner->suppressed_matches, riddle_match); i++) {
        size_t end = get_match_end(suppressed[i]);
        for (; kept < kept_end && get_match_end(*kept) <= end; kept++)
            if (get_match_end(*kept) >= selected_line_end)
                selected_line_end = find_line_end_offset(scanner, text, get_match_end(*kept)) + 1;
        suppressed[early_count] = suppressed[i];
        early_count += end >= selected_line_end;
    }
    scanner->suppressed_matches.size = early_count * sizeof *suppressed;
    return true;
}

riddle_status riddle_collect_first_unsuppressed(riddle_set_scanner *scanner, span text) {
    riddle_array *kept = &scanner->matches, *rescanned = &scanner->rescanned_matches;
    bool stops_early = !scanner->suppresses_most_lines;
    riddle_scan_options options =
        make_scan_options(scanner, stops_early ? RIDDLE_FIRST_IN_LINE : RIDDLE_EVERY_MATCH);
    riddle_status status =
        riddle_collect_group_matches(scanner, &scanner->set->searched, &options, text, kept);
    if (status == RIDDLE_OK)
        status = riddle_suppress_matches(scanner, text, kept);
    scanner->suppresses_most_lines = scanner->suppressed_matches.size > kept->size;
    if (status == RIDDLE_OK && stops_early && scanner->suppressed_matches.size &&
        (status = rescan_lines(scanner, text)) == RIDDLE_OK &&
        (status = riddle_suppress_matches(scanner, text, rescanned)) == RIDDLE_OK &&
        !array_append(kept, array_data(rescanned), rescanned->size))
        status = RIDDLE_ERROR_MEMORY;
    if (status == RIDDLE_OK && !drop_late_suppressed_matches(scanner, text))
        status = RIDDLE_ERROR_MEMORY;
    return status;
}
