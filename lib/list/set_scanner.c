/* Creates a set's scanner, and reports the matches of a scan. */
#include "list/set_scanner.h"

#include <stdlib.h>

#include "list/set_nul_tracking.h"
#include "list/set_union.h"
#include "match/nul_tracking.h"

static riddle_status create_scratches(const list_group *group, riddle_boundary boundary,
                                      list_scratch *scratches) {
    for (size_t i = 0; i < get_member_count(group); i++) {
        const riddle_list *list = get_members(group)[i].list;
        if (!list->scans)
            return RIDDLE_ERROR_ARGUMENT;
        if (is_filter(list) && has_type(list, RIDDLE_TEXT) && boundary != RIDDLE_WHOLE_LINE)
            return RIDDLE_ERROR_FILTER;
        if (list->index.matcher && !(scratches[i].text = riddle_scratch_new(list->index.matcher)))
            return RIDDLE_ERROR_MEMORY;
    }
    return RIDDLE_OK;
}

static size_t get_scratch_count(const riddle_list_set *set) {
    return get_member_count(&set->searched) + get_member_count(&set->exceptions);
}

riddle_status riddle_set_scanner_new(riddle_set_scanner **scanner, const riddle_list_set *set,
                                     const riddle_set_scanner_options *options) {
    riddle_set_scanner *created = *scanner =
        calloc(1, sizeof *created + get_scratch_count(set) * sizeof(list_scratch));
    if (!created)
        return RIDDLE_ERROR_MEMORY;
    created->set = set;
    if (options)
        created->options = *options;
    riddle_status status =
        create_scratches(&set->searched, created->options.boundary, created->scratches);
    if (status == RIDDLE_OK)
        status = create_scratches(&set->exceptions, RIDDLE_ANYWHERE,
                                  created->scratches + get_member_count(&set->searched));
    if (status != RIDDLE_OK) {
        riddle_set_scanner_free(created);
        *scanner = nullptr;
    }
    return status;
}

void riddle_set_scanner_free(riddle_set_scanner *scanner) {
    if (!scanner)
        return;
    for (size_t i = 0; i < get_scratch_count(scanner->set); i++) {
        riddle_scratch_free(scanner->scratches[i].text);
        riddle_pattern_scratch_destroy(&scanner->scratches[i].patterns);
    }
    array_free(&scanner->sort_buffer);
    array_free(&scanner->matches);
    array_free(&scanner->rescanned_matches);
    riddle_region_free(&scanner->coverage_cache);
    array_free(&scanner->exception_matches);
    array_free(&scanner->suppressed_matches);
    array_free(&scanner->covering);
    free(scanner);
}

/* The scratch of the first list, if each scan runs its matcher exactly once over the whole text. */
static riddle_scratch *get_tracking_scratch(const riddle_set_scanner *scanner) {
    bool is_scanned_once = get_member_count(&scanner->set->searched) != 0 &&
                           get_member_count(&scanner->set->exceptions) == 0 &&
                           !(scanner->options.skipped_types >> RIDDLE_TEXT & 1);
    return is_scanned_once ? scanner->scratches[0].text : nullptr;
}

void riddle_set_scanner_track_nuls(riddle_set_scanner *scanner) {
    if (get_tracking_scratch(scanner))
        riddle_track_nuls(get_tracking_scratch(scanner));
}

size_t riddle_set_scanner_get_nul_free_size(const riddle_set_scanner *scanner) {
    const riddle_scratch *scratch = get_tracking_scratch(scanner);
    return scratch ? riddle_get_nul_free_size(scratch) : 0;
}

typedef struct {
    riddle_set_scanner *scanner;
    const riddle_set_scan *scan;
    span text;
    bool is_stopped;
} match_reporter;

/* Whether a list that was merged from the set's lists would report `covering[index]` beside the
 * entries before it. Of each type it reports only the narrowest, unless that is a pattern. */
static bool is_narrowest_of_type(const riddle_list_set *set, const covering_entry *covering,
                                 size_t index) {
    riddle_entry_type type = riddle_list_set_get_entry_type(set, covering[index].entry_id);
    for (size_t i = 0; i < index && !is_pattern_kind(entry_types[type].kind); i++)
        if (riddle_list_set_get_entry_type(set, covering[i].entry_id) == type)
            return false;
    return true;
}

/* Reports `count` matches with equal spans, narrowest entry first. */
static riddle_status report_span(match_reporter *reporter, const riddle_match *matches,
                                 size_t count, bool reports_all, riddle_match_fn *on_match) {
    const riddle_set_scan *scan = reporter->scan;
    const riddle_list_set *set = reporter->scanner->set;
    riddle_match match = *matches;
    if (count == 1 && (!scan->reports_covering_entries || set->kind == RIDDLE_KIND_TEXT)) {
        if (is_paired(set, match.entry))
            match.entry = riddle_list_set_get_original(set, match.entry);
        reporter->is_stopped = !on_match(scan->context, match);
        return RIDDLE_OK;
    }
    riddle_array *covering = &reporter->scanner->covering;
    covering->size = 0;
    for (size_t i = 0; i < count; i++) {
        riddle_status status = riddle_group_expand_match(
            &set->searched, matches[i].entry, get_matched_text(reporter->text, matches[i]),
            scan->reports_covering_entries, covering);
        if (status != RIDDLE_OK)
            return status;
    }
    riddle_list_set_normalize_covering(set, covering);
    const covering_entry *entries = ARRAY_ITEMS(covering, covering_entry);
    for (size_t i = 0; i < ARRAY_COUNT(covering, covering_entry) && !reporter->is_stopped; i++) {
        match.entry = entries[i].entry_id;
        if (i == 0 || scan->reports_covering_entries ||
            (reports_all && (!set->is_union || is_narrowest_of_type(set, entries, i))))
            reporter->is_stopped = !on_match(scan->context, match);
    }
    return RIDDLE_OK;
}

static riddle_status report_matches(match_reporter *reporter, const riddle_array *sorted,
                                    riddle_report report, riddle_match_fn *on_match) {
    const riddle_match *matches = ARRAY_ITEMS(sorted, riddle_match);
    size_t count = ARRAY_COUNT(sorted, riddle_match), min_offset = 0;
    uint8_t terminator = get_line_terminator(reporter->scanner);
    riddle_status status = RIDDLE_OK;
    for (size_t first = 0, end = 1; first < count && status == RIDDLE_OK && !reporter->is_stopped;
         first = end++) {
        if (matches[first].offset < min_offset)
            continue;
        while (end < count && have_equal_spans(matches[first], matches[end]))
            end++;
        status = report_span(reporter, matches + first, end - first, report == RIDDLE_EVERY_MATCH,
                             on_match);
        span rest = {reporter->text.start + get_match_end(matches[first]), reporter->text.end};
        if (report == RIDDLE_LEFTMOST_LONGEST)
            min_offset = get_match_end(matches[first]);
        else if (report == RIDDLE_FIRST_IN_LINE)
            min_offset = (size_t)(find_byte(rest, terminator) - reporter->text.start) + 1;
    }
    return status;
}

/* One list of text, whose matcher can report without any match being collected. */

typedef struct {
    const entry_store *store;
    const riddle_set_scan *scan;
} variant_mapper;

static bool report_variant_as_entry(void *context, riddle_match match) {
    const variant_mapper *mapper = context;
    match.entry = read_entry_id(UNCHECKED, mapper->store, RIDDLE_TEXT, match.entry);
    return mapper->scan->on_match(mapper->scan->context, match);
}

static bool is_one_text_list(const riddle_set_scanner *scanner) {
    if (get_scratch_count(scanner->set) != 1 || get_member_count(&scanner->set->searched) != 1 ||
        !scanner->scratches[0].text || scanner->options.skipped_types >> RIDDLE_TEXT & 1)
        return false;
    const entry_store *store = &get_members(&scanner->set->searched)->list->store;
    return get_type_count(store, RIDDLE_TEXT) == store->entry_count;
}

static riddle_status scan_one_text_list(riddle_set_scanner *scanner, const riddle_set_scan *scan,
                                        riddle_bytes text) {
    const riddle_list *list = get_members(&scanner->set->searched)->list;
    riddle_scan_options options = make_scan_options(scanner, scan->report);
    if (has_variants(&list->store))
        riddle_matcher_scan(list->index.matcher, scanner->scratches[0].text, &options, text,
                            report_variant_as_entry, &(variant_mapper){&list->store, scan});
    else
        riddle_matcher_scan(list->index.matcher, scanner->scratches[0].text, &options, text,
                            scan->on_match, scan->context);
    return get_image_status(list);
}

/* Fills `scanner->matches` and `scanner->suppressed_matches`. */
static riddle_status collect_matches(riddle_set_scanner *scanner, const riddle_set_scan *scan,
                                     span text) {
    bool has_exceptions = get_member_count(&scanner->set->exceptions) != 0;
    bool needs_only_first =
        scan->report == RIDDLE_FIRST_IN_LINE && !(has_exceptions && scan->on_suppressed);
    scanner->matches.size = scanner->suppressed_matches.size = 0;
    if (has_exceptions && needs_only_first)
        return riddle_collect_first_unsuppressed(scanner, text);
    riddle_scan_options options =
        make_scan_options(scanner, needs_only_first ? RIDDLE_FIRST_IN_LINE : RIDDLE_EVERY_MATCH);
    riddle_status status = riddle_collect_group_matches(scanner, &scanner->set->searched, &options,
                                                        text, &scanner->matches);
    return status == RIDDLE_OK && has_exceptions
               ? riddle_suppress_matches(scanner, text, &scanner->matches)
               : status;
}

static size_t count_distinct_spans(const riddle_array *sorted) {
    const riddle_match *matches = ARRAY_ITEMS(sorted, riddle_match);
    size_t span_count = 0;
    for (size_t i = 0; i < ARRAY_COUNT(sorted, riddle_match); i++)
        span_count += i == 0 || !have_equal_spans(matches[i - 1], matches[i]);
    return span_count;
}

riddle_status riddle_set_scanner_scan(riddle_set_scanner *scanner, const riddle_set_scan *scan,
                                      riddle_bytes text) {
    if (is_one_text_list(scanner))
        return scan_one_text_list(scanner, scan, text);
    match_reporter reporter = {scanner, scan, span_from_bytes(text), false};
    riddle_status status = collect_matches(scanner, scan, reporter.text);
    if (status == RIDDLE_OK && !scan->is_rescan)
        add_suppressed_count(scanner->set, count_distinct_spans(&scanner->suppressed_matches));
    if (status == RIDDLE_OK && scan->on_suppressed)
        status = report_matches(&reporter, &scanner->suppressed_matches, RIDDLE_EVERY_MATCH,
                                scan->on_suppressed);
    if (status != RIDDLE_OK)
        return status;
    if (!riddle_sort_set_matches(scanner, &scanner->matches,
                                 scan->report == RIDDLE_LEFTMOST_LONGEST ? ORDER_BY_START
                                                                         : ORDER_BY_END))
        return RIDDLE_ERROR_MEMORY;
    return report_matches(&reporter, &scanner->matches, scan->report, scan->on_match);
}
