/* The state that every feed syntax parses into: the destination of its entries, and its statistics.
 *
 * A feed has one main parser, which adds entries to the list. Other threads parse later chunks with
 * parsers that buffer their entries, and those are merged into the main parser in order.
 *
 * Failure is sticky: after it, nothing more is added, so a syntax need not check each call. */
#ifndef RIDDLE_FEED_PARSER_H
#define RIDDLE_FEED_PARSER_H

#include "base/error.h"
#include "feed/format.h"
#include "feed/items.h"
#include "record/excerpt.h"

/* What became of a line, a record or an indicator. */
typedef enum {
    OUTCOME_READ,
    OUTCOME_IGNORED,     /* blank, a comment, or a hosts file's own names */
    OUTCOME_UNSUPPORTED, /* valid in its syntax, but no entry can express it */
    OUTCOME_INVALID,
    OUTCOME_OTHER_SYNTAX, /* returned by a syntax that does not apply to the line; never counted */
} parse_outcome;

enum { MAX_SKIPPED_SAMPLES = 3 };

typedef struct {
    uint64_t line_number; /* 0 if unknown */
    text_excerpt excerpt;
    const char *reason; /* a static string, or nullptr */
} skipped_sample;

typedef struct {
    uint64_t count, first_line_number;
} line_tally;

typedef struct {
    uint64_t outcome_counts[OUTCOME_OTHER_SYNTAX];
    uint64_t entry_count, exception_count;
    uint64_t row_count; /* text entries of a mixed feed that look like rows of a table */
    line_tally trimmed, address_pairs;
    size_t max_field_count; /* of a CSV record; for JSON, 1 once an object has been read */
    uint64_t found_paths;   /* bit i: a JSON value was found for the format's column i */
    bool has_empty_file_digest;
    skipped_sample samples[MAX_SKIPPED_SAMPLES];
} feed_statistics;

/* Zero-initialize it, and then set `format` and, for the main parser, `list`. */
typedef struct {
    const feed_format *format;
    riddle_list *list;
    uint64_t line_number; /* of the current line; without `list`, within the chunk */
    span document;        /* the JSON document that is being parsed, which is not read by lines */
    feed_statistics statistics;
    riddle_array items;  /* the buffered entries, without `list` */
    riddle_array rules;  /* see rules.h */
    uint32_t rule_flags; /* the union of the flags of `rules` */
    bool is_resolving_rules;
    riddle_array attributes; /* of the entries that are emitted next */
    riddle_array refanged, unescaped, label, plain_form, fields; /* scratch */
    riddle_array decompositions;                                 /* a cache for text_entry.c */
    riddle_error error;
} feed_parser;

/* Prepares a buffering parser for another chunk. */
void riddle_reset_parser(feed_parser *parser, const feed_format *format);
void riddle_destroy_parser(feed_parser *parser);

/* Gives `parser` the results of `chunk_parser`, whose lines follow its own. `first_entry_id` is the
 * ID in the list of the chunk's first entry. */
void riddle_merge_parser(feed_parser *parser, const feed_parser *chunk_parser,
                         size_t first_entry_id);

static inline bool has_failed(const feed_parser *parser) {
    return parser->error.status != RIDDLE_OK;
}

/* Records the first failure, at the current line. `detail` is a riddle_feed_detail, or 0. */
PRINTF_LIKE(4)
void riddle_fail_parser(feed_parser *parser, riddle_status status, int detail, const char *format,
                        ...);

/* Fails unless `status`, the result of a call on the list or an allocation, is RIDDLE_OK. */
void riddle_check_status(feed_parser *parser, riddle_status status);

/* Fails with RIDDLE_FEED_NEEDS_ENCODING and returns false unless `text` is valid UTF-8. */
bool riddle_require_utf8(feed_parser *parser, span text);

/* Empties `scratch`, and returns its storage with this capacity; or fails and returns nullptr. */
static inline uint8_t *reserve_scratch(feed_parser *parser, riddle_array *scratch,
                                       size_t capacity) {
    scratch->size = 0;
    uint8_t *storage = array_reserve(scratch, capacity);
    if (!storage)
        riddle_check_status(parser, RIDDLE_ERROR_MEMORY);
    return storage;
}

/* Adds or buffers an item. */
void riddle_emit_item(feed_parser *parser, const feed_item *item);

/* These return OUTCOME_READ. An entry gets the parser's current attributes. */
parse_outcome riddle_emit_entry(feed_parser *parser, const list_key *key, span label);
parse_outcome riddle_emit_exception(feed_parser *parser, const list_key *key, item_role role);

/* Holds a rule, with flags of rules.h, until the end of the feed. Returns OUTCOME_READ. */
parse_outcome riddle_defer_rule(feed_parser *parser, const list_key *key, span label,
                                uint32_t flags);

/* Appends the value of the next of the format's attributes. An empty value is left out. */
void riddle_append_attribute(feed_parser *parser, span value);

static inline uint64_t count_skipped(const feed_statistics *statistics) {
    return statistics->outcome_counts[OUTCOME_UNSUPPORTED] +
           statistics->outcome_counts[OUTCOME_INVALID];
}

/* Returns the line of `position` if it is in the parser's `document`, or else the current line. */
uint64_t riddle_get_line_number(const feed_parser *parser, const uint8_t *position);

/* Counts `text` as skipped. `reason` is a static string, or nullptr. */
void riddle_record_skipped(feed_parser *parser, parse_outcome outcome, span text,
                           const char *reason);

static inline void record_outcome(feed_parser *parser, parse_outcome outcome, span text) {
    if (outcome >= OUTCOME_UNSUPPORTED)
        riddle_record_skipped(parser, outcome, text, nullptr);
    else
        parser->statistics.outcome_counts[outcome]++;
}

static inline void tally_line(line_tally *tally, uint64_t line_number) {
    if (tally->count++ == 0)
        tally->first_line_number = line_number;
}

#endif
