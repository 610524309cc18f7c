/* Compares Riddle's matcher with Hyperscan.
 *
 *   bench_scan lines LIST DATA    Hyperscan as grep -c: compiles, scans, prints the count
 *   bench_scan regexes LIST DATA  the same, where the entries are regular expressions
 *   bench_scan both LIST DATA     prints, for Riddle and then Hyperscan, the occurrences and the
 *                                 seconds of the fastest of several scans of text in memory
 *   bench_scan SIZE LIST DATA     the same, with one call for each SIZE bytes */
#include <hs.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "common/command.h"
#include "common/input.h"
#include "common/list_file.h"
#include "common/message.h"
#include "io/chunk_reader.h"
#include "riddle/matcher.h"

typedef struct {
    hs_database_t *database;
    hs_scratch_t *scratch;
} hyperscan;

typedef struct {
    const uint8_t *text;
    size_t line_end, count;
} match_counter;

static hyperscan compile_hyperscan(const riddle_entries *entries, bool are_regexes) {
    size_t count = riddle_entries_count(entries);
    const char **texts = check_allocation(calloc(count, sizeof *texts));
    size_t *sizes = check_allocation(calloc(count, sizeof *sizes));
    unsigned *ids = check_allocation(calloc(count, sizeof *ids));
    for (size_t i = 0; i < count; i++) {
        riddle_bytes entry = riddle_entries_get(entries, i);
        texts[i] = are_regexes ? check_allocation(strndup(entry.data, entry.size)) : entry.data;
        sizes[i] = entry.size;
        ids[i] = (unsigned)i;
    }
    hyperscan peer = {};
    hs_compile_error_t *error;
    hs_error_t status = are_regexes
                            ? hs_compile_multi(texts, nullptr, ids, (unsigned)count, HS_MODE_BLOCK,
                                               nullptr, &peer.database, &error)
                            : hs_compile_lit_multi(texts, nullptr, ids, sizes, (unsigned)count,
                                                   HS_MODE_BLOCK, nullptr, &peer.database, &error);
    if (status != HS_SUCCESS)
        fail("Hyperscan: %s", error->message);
    if (hs_alloc_scratch(peer.database, &peer.scratch) != HS_SUCCESS)
        fail("Hyperscan has no memory");
    for (size_t i = 0; are_regexes && i < count; i++)
        free((void *)texts[i]);
    free(texts);
    free(sizes);
    free(ids);
    return peer;
}

/* Counts matching lines if the counter has `text`, and otherwise occurrences. */
static int count_for_hyperscan(unsigned, unsigned long long, unsigned long long to, unsigned,
                               void *context) {
    match_counter *counter = context;
    if (counter->text && to <= counter->line_end)
        return 0;
    if (counter->text)
        counter->line_end =
            (size_t)((const uint8_t *)rawmemchr(counter->text + to, '\n') - counter->text);
    counter->count++;
    return 0;
}

static size_t scan_with_hyperscan(hyperscan peer, const uint8_t *text, size_t size,
                                  bool counts_lines) {
    match_counter counter = {.text = counts_lines ? text : nullptr};
    hs_scan(peer.database, (const char *)text, (unsigned)size, 0, peer.scratch, count_for_hyperscan,
            &counter);
    return counter.count;
}

static bool count_for_riddle(void *count, riddle_match) {
    ++*(size_t *)count;
    return true;
}

static void time_scans(const riddle_matcher *matcher, hyperscan peer, const buffer *text,
                       size_t block_size) {
    riddle_scratch *scratch = matcher ? check_allocation(riddle_scratch_new(matcher)) : nullptr;
    double min_seconds = 1e9, first_start = get_monotonic_seconds();
    size_t count = 0;
    for (int round = 0; round < 7 && get_monotonic_seconds() - first_start < 1; round++) {
        double start = get_monotonic_seconds();
        count = 0;
        for (size_t offset = 0; offset < text->size; offset += block_size) {
            riddle_bytes block = {buffer_data(text) + offset,
                                  min_size(block_size, text->size - offset)};
            if (matcher)
                riddle_matcher_scan(matcher, scratch, nullptr, block, count_for_riddle, &count);
            else
                count += scan_with_hyperscan(peer, block.data, block.size, false);
        }
        double elapsed = get_monotonic_seconds() - start;
        min_seconds = elapsed < min_seconds ? elapsed : min_seconds;
    }
    printf("%zu %f\n", count, min_seconds);
    riddle_scratch_free(scratch);
}

/* Hyperscan would report a duplicate entry once for each copy. */
static riddle_entries *remove_duplicates(const riddle_entries *entries,
                                         const riddle_matcher *matcher) {
    riddle_entries *distinct = check_allocation(riddle_entries_new());
    for (size_t i = 0; i < riddle_entries_count(entries); i++)
        if (!riddle_matcher_is_duplicate(matcher, i))
            fail_unless_ok(riddle_entries_add(distinct, riddle_entries_get(entries, i)));
    return distinct;
}

int main(int argc, char **argv) {
    if (argc != 4)
        fail("usage: bench_scan lines|regexes|both|SIZE LIST DATA");
    riddle_entries *entries = check_allocation(riddle_entries_new());
    read_list_file(entries, argv[2], (list_reading){});
    bool are_regexes = strcmp(argv[1], "regexes") == 0;
    bool counts_lines = are_regexes || strcmp(argv[1], "lines") == 0;
    hyperscan peer = counts_lines ? compile_hyperscan(entries, are_regexes) : (hyperscan){};

    riddle_source *source;
    riddle_error error;
    if (open_operand(&source, argv[3], (riddle_source_options){.verbatim = true}, &error) !=
        RIDDLE_OK)
        fail_with_error(&error);
    riddle_chunk_reader reader;
    riddle_init_chunk_reader(&reader, source, riddle_make_line_boundary('\n', '\n'));
    buffer text = {};
    size_t line_count = 0;
    for (riddle_chunk chunk = {}; riddle_read_chunk(&reader, &chunk);) {
        if (counts_lines)
            line_count += scan_with_hyperscan(peer, chunk.text, chunk.size, true);
        else
            buffer_append(&text, chunk.text, chunk.size);
    }
    if (riddle_get_reader_status(&reader, &error) != RIDDLE_OK)
        fail_with_error(&error);
    if (counts_lines) {
        printf("%zu\n", line_count);
        return EXIT_SUCCESS;
    }
    riddle_matcher *matcher;
    fail_unless_ok(riddle_matcher_new(&matcher, entries, nullptr));
    size_t block_size = strcmp(argv[1], "both") == 0 ? text.size : parse_count("size", argv[1]);
    time_scans(matcher, (hyperscan){}, &text, block_size);
    time_scans(nullptr, compile_hyperscan(remove_duplicates(entries, matcher), false), &text,
               block_size);
    return EXIT_SUCCESS;
}
