/* Finds any number of byte strings in text, exactly. docs/how-it-works.md explains the method.
 *
 *     riddle_matcher *matcher;
 *     if (riddle_matcher_new(&matcher, entries, NULL) != RIDDLE_OK) ...
 *     riddle_scratch *scratch = riddle_scratch_new(matcher);
 *     riddle_matcher_scan(matcher, scratch, NULL, text, on_match, context);
 *
 * A matcher never changes, so threads may share one; each needs its own scratch. Results do not
 * depend on the kernel, the seed or the threads. Zeroed or NULL options are the defaults. */
#ifndef RIDDLE_MATCHER_H
#define RIDDLE_MATCHER_H

#include "riddle/entries.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct riddle_matcher riddle_matcher;
typedef struct riddle_scratch riddle_scratch;
typedef struct riddle_stream riddle_stream;

typedef struct riddle_matcher_options {
    bool ignore_case;
    /* Case and word characters are Unicode's, in UTF-8, rather than ASCII's. Two characters match
     * when their upper case is equal, so a match may differ in size from its entry. */
    bool utf8;
    /* How many threads may build the matcher; 0 is 1. */
    unsigned threads;
    /* Hash with `seed`, not with a key from the operating system. Someone who knows the seed can
     * make a list or text that is slow, though never one that gives a wrong result. */
    bool use_seed;
    uint64_t seed;
} riddle_matcher_options;

typedef enum riddle_report {
    /* All matches, including overlapping ones, ordered by end offset and then longest first. */
    RIDDLE_EVERY_MATCH,
    /* Non-overlapping matches, as grep -o reports them: the leftmost, and the longest of those. */
    RIDDLE_LEFTMOST_LONGEST,
    /* For each line, the match that RIDDLE_EVERY_MATCH reports first. The fastest way to select
       lines. */
    RIDDLE_FIRST_IN_LINE,
} riddle_report;

typedef enum riddle_boundary {
    RIDDLE_ANYWHERE,
    RIDDLE_WHOLE_WORD, /* with no letter, digit or '_' just before or after */
    RIDDLE_WHOLE_LINE,
} riddle_boundary;

typedef enum riddle_line_end {
    RIDDLE_LF,
    RIDDLE_LF_OR_CRLF, /* a whole-line match may exclude a trailing CR */
    RIDDLE_NUL,
} riddle_line_end;

typedef struct riddle_scan_options {
    riddle_report report;
    riddle_boundary boundary;
    riddle_line_end line_end;
} riddle_scan_options;

typedef struct riddle_match {
    uint64_t offset; /* of its first byte, in the text or the whole stream */
    uint32_t size;
    uint32_t entry; /* the lowest index among equal entries */
} riddle_match;

/* Returns true to continue, false to stop. It must not scan with the scratch that called it. */
typedef bool riddle_match_fn(void *context, riddle_match match);

/* Builds a matcher that borrows `entries`: keep them, unchanged, until it is freed. An empty entry
 * never matches. Fails with RIDDLE_ERROR_MEMORY, RIDDLE_ERROR_RANDOM, RIDDLE_ERROR_LOCALE or
 * RIDDLE_ERROR_UNSUITABLE_SEED, and then sets `*matcher` to NULL. */
RIDDLE_API RIDDLE_MUST_USE riddle_status riddle_matcher_new(riddle_matcher **matcher,
                                                            const riddle_entries *entries,
                                                            const riddle_matcher_options *options);

/* Accepts NULL, as do the other calls that free. */
RIDDLE_API void riddle_matcher_free(riddle_matcher *matcher);

/* Whether an entry that is not empty equals an earlier one, and so is never reported itself. */
RIDDLE_API bool riddle_matcher_is_duplicate(const riddle_matcher *matcher, size_t entry);

/* Creates working memory for one thread's scans with this matcher. Returns NULL if out of memory.
 */
RIDDLE_API RIDDLE_MUST_USE riddle_scratch *riddle_scratch_new(const riddle_matcher *matcher);
RIDDLE_API void riddle_scratch_free(riddle_scratch *scratch);

/* Reports the matches in `text`. Returns false if `on_match` stopped it.
 * Never allocates, and reads no byte outside `text`. */
RIDDLE_API bool riddle_matcher_scan(const riddle_matcher *matcher, riddle_scratch *scratch,
                                    const riddle_scan_options *options, riddle_bytes text,
                                    riddle_match_fn *on_match, void *context);

/* Creates the state for a text that arrives in pieces. The matches are those of the whole text,
 * however it is split. A stream buffers a small multiple of the longest entry's size. Returns NULL
 * if out of memory. */
RIDDLE_API RIDDLE_MUST_USE riddle_stream *riddle_stream_new(const riddle_matcher *matcher,
                                                            const riddle_scan_options *options);
RIDDLE_API void riddle_stream_free(riddle_stream *stream);

/* Scans the next piece, with any scratch of the matcher. A match is reported with the piece that
 * holds its last byte, unless later bytes could change it: boundaries and Unicode case wait for 8
 * more bytes, and leftmost-longest waits until no longer entry can match.
 * Returns false if `on_match` has stopped the stream, now or before. Never allocates. */
RIDDLE_API bool riddle_stream_scan(riddle_stream *stream, riddle_scratch *scratch,
                                   riddle_bytes piece, riddle_match_fn *on_match, void *context);

/* Ends the text, reports the matches that were waiting on more of it, and makes the stream ready
 * for a new text. Returns false if `on_match` has stopped the stream. */
RIDDLE_API bool riddle_stream_finish(riddle_stream *stream, riddle_scratch *scratch,
                                     riddle_match_fn *on_match, void *context);

#ifdef __cplusplus
}
#endif

#endif
