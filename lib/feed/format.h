/* How a feed's text is to be parsed. It is detected once, and then shared by all threads. */
#ifndef RIDDLE_FEED_FORMAT_H
#define RIDDLE_FEED_FORMAT_H

#include "record/csv_layout.h"
#include "riddle/feed.h"

/* Of entry columns, and of label columns. */
enum { MAX_FEED_COLUMNS = 32 };

typedef enum {
    SYNTAX_TEXT_LINES,  /* each line is a text entry */
    SYNTAX_TYPED_LINES, /* each line is in one of the syntaxes of typed_lines.h */
    SYNTAX_ZONE,        /* typed lines that depend on earlier ones: an RPZ zone file */
    SYNTAX_SEQUENCES,   /* FASTA or FASTQ */
    SYNTAX_CSV,
    SYNTAX_ZEEK_INTEL,
    SYNTAX_JSON_LINES,
    /* These are parsed as one document. */
    SYNTAX_JSON,
    SYNTAX_STIX,
    SYNTAX_MISP_EVENTS,
    SYNTAX_MISP_WARNINGLIST,
} feed_syntax;

typedef struct {
    const riddle_feed_options *options;
    feed_syntax syntax;
    riddle_kind kind; /* of the entries to keep */
    riddle_kernel kernel;
    bool is_exact; /* text entries are neither trimmed, validated nor given variants */

    /* The title and header, which are not parsed. */
    size_t preamble_size;
    uint64_t preamble_line_count;

    bool is_adblock;      /* a line that is no domain rule is a URL pattern, and so no entry */
    bool has_spaced_urls; /* a space after a URL more likely continues its path than starts a label
                           */
    bool is_range_table;  /* two addresses on a line are the first and last of a range */

    csv_layout csv;
    size_t column_indices[2 * MAX_FEED_COLUMNS]; /* the entry columns, then the label columns */
    span attribute_names[MAX_FEED_COLUMNS];
    bool has_named_label; /* an entry's only attribute is its label, under the first name */
    uint8_t unescaped_names[1024]; /* storage for those that have quotes */
} feed_format;

/* Whether entries of this kind are not parsed as indicators, and so have no feed syntaxes. */
static inline bool is_stored_as_written(riddle_kind kind) {
    return kind == RIDDLE_KIND_GLOB || kind == RIDDLE_KIND_DNA || kind == RIDDLE_KIND_PASSAGE;
}

static inline bool is_json_document(feed_syntax syntax) {
    return syntax >= SYNTAX_JSON;
}

/* `names` ends in nullptr. */
static inline void set_attribute_names(feed_format *format, const char *const *names) {
    for (size_t i = 0; names[i]; i++)
        format->attribute_names[i] = span_from_string(names[i]);
}

/* Whether the feed states the type of each indicator, so that `kind` only selects among them. */
static inline bool states_types(feed_syntax syntax) {
    return syntax == SYNTAX_ZEEK_INTEL || syntax > SYNTAX_JSON;
}

#endif
