/* riddle analyze: how each hash family spreads the user's keys.
 *
 *   keys.c      reads the different keys
 *   families.c  hashes them with each family
 *   analyze.c   measures the spreads beside theory
 *   histogram.c bins the chain lengths
 *   print.c     as text or JSON; chart.c, as SVG */
#ifndef RIDDLE_ANALYZE_ANALYZE_H
#define RIDDLE_ANALYZE_ANALYZE_H

#include "common/buffer.h"
#include "common/quantity.h"
#include "riddle/entries.h"
#include "riddle/spread.h"

typedef struct {
    bool are_integers;
    size_t count, duplicate_count;
    buffer numbers; /* of uint64_t: the integers, or the strings folded into a word */
    buffer strings; /* of riddle_bytes: the strings, or the integers as they were written */
    riddle_entries *lines;
} key_set;

void read_keys(key_set *keys, const char *path, bool as_strings);
void free_keys(key_set *keys);

typedef struct {
    const key_set *keys;
    uint64_t buckets;
    const uint64_t *seed; /* nullptr to draw from the operating system */
} hashing_job;

typedef struct {
    const char *name;
    /* Writes each key's bucket, and returns the seconds that the hashing took. */
    double (*hash_all)(const hashing_job *job, uint32_t *buckets);
    bool is_randomized; /* at random, from a universal family */
} hash_family;

constexpr int FAMILY_COUNT = 7;
constexpr int MAX_BINS = 10;

extern const hash_family families[FAMILY_COUNT];

typedef struct {
    const char *name;
    riddle_spread spread;
    double chains[MAX_BINS];
    double p_value, nanoseconds;
    const char *verdict, *explanation;
    bool is_bad, is_randomized;
} family_result;

typedef struct {
    const key_set *keys;
    uint64_t buckets;
    /* Bin i counts the chains from bin_starts[i] keys to the next bin's. */
    size_t bin_count;
    uint64_t bin_starts[MAX_BINS];
    family_result theory, results[FAMILY_COUNT];
} analysis;

void choose_bins(analysis *report);
size_t find_bin(const analysis *report, uint64_t length);
short_text format_bin_label(const analysis *report, size_t bin);
double get_max_bin_height(const analysis *report, const family_result *result);

void print_analysis(const analysis *report);
void print_analysis_json(const analysis *report);
void draw_analysis(const analysis *report, buffer *svg);

#endif
