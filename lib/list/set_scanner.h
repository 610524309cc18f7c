/* The inside of a riddle_set_scanner. A scan has these steps:
 *
 *   set_collect.c    collects the matches of each list and type
 *   set_suppress.c   removes those that exceptions cover
 *   set_lines.c      does both for RIDDLE_FIRST_IN_LINE, stopping early in each line
 *   set_scanner.c    reports the rest, in the order that the caller asks for */
#ifndef RIDDLE_LIST_SET_SCANNER_H
#define RIDDLE_LIST_SET_SCANNER_H

#include "list/index/pattern_index.h"
#include "list/list_set.h"
#include "list/token_scan.h"

typedef struct {
    riddle_scratch *text; /* nullptr if the list has no matcher */
    pattern_scratch patterns;
} list_scratch;

struct riddle_set_scanner {
    const riddle_list_set *set;
    riddle_set_scanner_options options;
    riddle_array matches, exception_matches, suppressed_matches; /* of riddle_match */
    riddle_array rescanned_matches, sort_buffer;                 /* of riddle_match */
    /* The exceptions' coverage of short regions; see set_suppress.c. */
    riddle_region coverage_cache;
    size_t short_region_count;
    bool suppresses_most_lines; /* in the last scan for RIDDLE_FIRST_IN_LINE */
    riddle_array covering;      /* of covering_entry */
    token_scan tokens;
    list_scratch scratches[]; /* for each searched list, and then each exception list */
};

static inline uint64_t get_match_end(riddle_match match) {
    return match.offset + match.size;
}

static inline span get_matched_text(span text, riddle_match match) {
    return (span){text.start + match.offset, text.start + get_match_end(match)};
}

static inline bool have_equal_spans(riddle_match a, riddle_match b) {
    return a.offset == b.offset && a.size == b.size;
}

static inline uint8_t get_line_terminator(const riddle_set_scanner *scanner) {
    return scanner->options.line_end == RIDDLE_NUL ? '\0' : '\n';
}

static inline riddle_scan_options make_scan_options(const riddle_set_scanner *scanner,
                                                    riddle_report report) {
    return (riddle_scan_options){report, scanner->options.boundary, scanner->options.line_end};
}

/* Appends the matches of `group`, one of the set's two, in `text`. */
riddle_status riddle_collect_group_matches(riddle_set_scanner *scanner, const list_group *group,
                                           const riddle_scan_options *options, span text,
                                           riddle_array *matches);

typedef enum { ORDER_BY_START, ORDER_BY_END } match_order;

/* Ties go to the longest match, and then to the first entry. Returns false without memory. */
bool riddle_sort_set_matches(riddle_set_scanner *scanner, riddle_array *matches, match_order order);

/* Removes from `matches` those that an exception covers, and makes them the contents of
 * `scanner->suppressed_matches`. Both end up sorted by start. */
riddle_status riddle_suppress_matches(riddle_set_scanner *scanner, span text,
                                      riddle_array *matches);

/* Fills `scanner->matches` with unsuppressed matches, among which is the first of each line, and
 * `scanner->suppressed_matches` with the matches that end before it or in a line without one. */
riddle_status riddle_collect_first_unsuppressed(riddle_set_scanner *scanner, span text);

#endif
