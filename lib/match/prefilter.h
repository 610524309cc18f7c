/* A prefilter: conditions that hold wherever one of a set of entries ends, and that SIMD code can
 * test for every position of a text. strategy.h decides which of them a scan tests.
 *
 * The conditions are chosen from a sample of the list. Building then checks every entry against
 * them. An entry that violates them is an outlier, so that it does not weaken them for the rest. */
#ifndef RIDDLE_MATCH_PREFILTER_H
#define RIDDLE_MATCH_PREFILTER_H

#include "match/sample.h"
#include "match/teddy.h"

enum {
    MAX_ANCHORS = 3,
    MAX_ANCHOR_OCCURRENCES = 4,
    MAX_ANCHOR_OFFSET = 64, /* only this many first bytes of an entry are searched for anchors */
    MAX_ANCHOR_DISTANCE = 63,
    MAX_OUTLIERS = 256,
    NO_BYTE = 256,
};

/* Bytes that every entry contains, at any offset: the '@' of an e-mail address, the three dots of
 * an IPv4 address, the capital letter of a name. */
typedef struct {
    uint32_t occurrences; /* every entry has at least this many; 0 disables the anchor */
    uint32_t distance;    /* at least this many bytes follow that occurrence */
    uint32_t byte;        /* the only member of `bytes`, or NO_BYTE */
    byte_set bytes;
} anchor;

typedef struct {
    uint32_t min_length; /* 0 if the prefilter does not exist */
    uint32_t anchor_count;
    anchor anchors[MAX_ANCHORS];
    byte_set alphabet;
    teddy_probes teddy;
} prefilter;

/* A scan uses either PREFILTER_ALL, or the union of the other two. Those exist only if the list has
 * between 1 and MAX_OUTLIERS outliers. */
typedef enum { PREFILTER_ALL, PREFILTER_MAIN, PREFILTER_OUTLIERS, PREFILTER_COUNT } prefilter_kind;

/* What a set of entries allows a prefilter to require. */
typedef struct {
    teddy_bytes teddy;
    uint32_t occurrences[MAX_ANCHORS], distances[MAX_ANCHORS]; /* the minima over the entries */
} entry_summary;

/* Chooses the conditions of `main` from a sample of the entries of at least `min_length` bytes. */
void riddle_plan_prefilter(prefilter *main, const entry_sample *sample, size_t min_length,
                           const byte_set *list_alphabet);

/* Initializes the summary of no entries. */
void riddle_init_summary(entry_summary *summary);
void riddle_merge_summary(entry_summary *summary, const entry_summary *other);

/* Sets the tables and anchor bounds of `filter` so that the entries of `summary` pass. */
void riddle_apply_summary(prefilter *filter, const entry_summary *summary);

/* Builds the complete prefilter of 1 to MAX_OUTLIERS nonempty entries. */
void riddle_build_outlier_prefilter(prefilter *filter, const entry_view *entries, size_t count,
                                    const byte_set *list_alphabet);

/* Returns whether `filter`, which may come from a corrupt file, is safe to scan with. */
bool riddle_is_prefilter_valid(const prefilter *filter);

#endif
