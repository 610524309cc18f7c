#include "analyze/analyze.h"

#include <math.h>
#include <stdlib.h>

#include "commands.h"
#include "common/input.h"
#include "common/output.h"

enum {
    OPTION_BUCKETS = OPTION_LONG_ONLY,
    OPTION_JSON,
    OPTION_SEED,
    OPTION_STRINGS,
    OPTION_SVG,
    MAX_BUCKETS = 1 << 30,
    /* A small key set is timed several times, and the minimum is used, since the first run is
     * cold. */
    KEYS_TO_TIME = 1 << 16,
    MAX_TIMINGS = 5,
};

typedef struct {
    uint64_t buckets, seed;
    bool has_seed, json, as_strings;
    const char *svg_path;
} analyze_options;

static void compute_theory(analysis *report) {
    uint64_t n = report->keys->count, m = report->buckets;
    family_result *theory = &report->theory;
    *theory = (family_result){.name = "theory", .spread = riddle_spread_expected(n, m)};
    size_t last = report->bin_count - 1;
    uint64_t min_length =
        saturating_sub(report->bin_starts[1], (size_t)(8 * sqrt((double)n / (double)m)) + 8);
    double counted = 0;
    for (uint64_t length = min_length; length < report->bin_starts[last]; length++) {
        double chains = riddle_spread_expected_chains(n, m, length);
        theory->chains[find_bin(report, length)] += chains;
        counted += chains;
    }
    theory->chains[last] = fmax(0, (double)m - counted);
}

static void classify_result(const analysis *report, family_result *result) {
    double p =
        riddle_spread_p_value(report->keys->count, report->buckets, result->spread.chi_squared);
    double expected = report->theory.spread.colliding_pairs,
           max_length = result->spread.longest_chain;
    bool too_few = expected < 3 && result->spread.colliding_pairs < 12;
    /* The chi-squared test needs more keys, but a very long chain is significant by itself. */
    double long_chain_count =
        (double)report->buckets *
        pow((double)report->keys->count / (double)report->buckets, max_length) /
        tgamma(max_length + 1);
    if (too_few && long_chain_count < 1e-3) {
        p = long_chain_count;
        too_few = false;
    }
    static const char *const verdicts[][2] = {
        {"too few keys", "too few keys would collide for the test to tell"},
        {"uneven", "far more keys collide than chance explains"},
        {"doubtful", "more keys collide than is likely by chance"},
        {"very even",
         "fewer keys collide than by chance: it suits these keys, and may fail others"},
        {"like random", "as many keys collide as with a random function"},
    };
    size_t choice = too_few ? 0 : p < 1e-6 ? 1 : p < 1e-3 ? 2 : p > 1 - 1e-3 ? 3 : 4;
    result->p_value = too_few ? NAN : p;
    result->verdict = verdicts[choice][0];
    result->explanation = verdicts[choice][1];
    result->is_bad = choice == 1 || choice == 2;
}

static void measure_families(analysis *report, const uint64_t *seed) {
    size_t n = report->keys->count;
    buffer bucket_storage = {}, length_storage = {};
    /* Fault the pages in now, so that the first family's time does not include them. */
    uint32_t *buckets =
        memset(buffer_reserve(&bucket_storage, n * sizeof *buckets), 0, n * sizeof *buckets);
    uint32_t *lengths = buffer_extend(&length_storage, report->buckets * sizeof *lengths);
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        double seconds = INFINITY;
        for (size_t timing = 0; timing < min_size(div_round_up(KEYS_TO_TIME, n), MAX_TIMINGS);
             timing++)
            seconds = fmin(
                seconds,
                families[i].hash_all(&(hashing_job){report->keys, report->buckets, seed}, buckets));
        family_result *result = &report->results[i];
        *result =
            (family_result){.name = families[i].name,
                            .is_randomized = families[i].is_randomized,
                            .spread = riddle_spread_measure(buckets, n, report->buckets, lengths),
                            .nanoseconds = seconds * 1e9 / (double)n};
        uint64_t chains[MAX_BINS] = {};
        for (size_t bucket = 0; bucket < report->buckets; bucket++)
            chains[find_bin(report, lengths[bucket])]++;
        for (size_t bin = 0; bin < MAX_BINS; bin++)
            result->chains[bin] = (double)chains[bin];
        classify_result(report, result);
    }
    buffer_free(&bucket_storage);
    buffer_free(&length_storage);
}

static void handle_option(void *context, parsed_option option) {
    analyze_options *options = context;
    switch (option.id) {
    case OPTION_BUCKETS:
        options->buckets = parse_amount("number of buckets", option.argument, QUANTITY_COUNT);
        if (options->buckets < 2 || options->buckets > MAX_BUCKETS)
            fail("invalid number of buckets '%s': give 2 to %d", option.argument, MAX_BUCKETS);
        break;
    case OPTION_SEED:
        options->seed = parse_count("seed", option.argument);
        options->has_seed = true;
        break;
    case OPTION_JSON:
        options->json = true;
        break;
    case OPTION_STRINGS:
        options->as_strings = true;
        break;
    case OPTION_SVG:
        options->svg_path = option.argument;
        break;
    default:
        parse_threads(option.argument);
    }
}

static int run_analyze(int argc, char **argv) {
    analyze_options options = {};
    int first = parse_options(&analyze_command, argc, argv, handle_option, &options);
    if (argc - first > 1)
        fail_usage(&analyze_command, "expected at most one KEYS file");
    const char *path = first < argc ? argv[first] : "-";
    if (options.svg_path && is_same_file(path, options.svg_path))
        fail("%s: --svg would overwrite the input; choose another file", options.svg_path);
    if (options.svg_path && is_same_file("/dev/stdout", options.svg_path))
        options.svg_path = "-";
    key_set keys;
    read_keys(&keys, path, options.as_strings);
    size_t default_buckets =
        min_size(max_size(round_up_to_power_of_two(keys.count), 2), MAX_BUCKETS);
    analysis report = {.keys = &keys,
                       .buckets = options.buckets ? options.buckets : default_buckets};
    choose_bins(&report);
    compute_theory(&report);
    measure_families(&report, options.has_seed ? &options.seed : nullptr);

    if (options.svg_path) {
        buffer svg = {};
        draw_analysis(&report, &svg);
        write_whole_file(options.svg_path, (riddle_bytes){buffer_data(&svg), svg.size});
        buffer_free(&svg);
    }
    if (!options.svg_path || strcmp(options.svg_path, "-") != 0)
        (options.json ? print_analysis_json : print_analysis)(&report);
    free_keys(&keys);
    return EXIT_SUCCESS;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "Options"},
    {OPTION_BUCKETS, "buckets", "M",
     "use M buckets (default: the key count, rounded up to a power of two)"},
    {OPTION_STRINGS, "strings", nullptr, "treat the keys as strings even if they are integers"},
    {OPTION_SEED, "seed", "NUM", "draw the universal functions from this seed"},
    {OPTION_JSON, "json", nullptr, "print one JSON object"},
    {OPTION_SVG, "svg", "FILE", "also draw the histograms in FILE"},
    UNUSED_THREADS_OPTION,
};

const command analyze_command = {
    .name = "analyze",
    .summary = "Shows how each hash family spreads your keys, beside theory.",
    .usage = "[OPTION]... [KEYS]",
    .epilog =
        "KEYS has an integer or a string on each line. Without it, standard input is read.\n\n"
        "Examples:\n"
        "  seq 0 4 4000 | riddle analyze --buckets 1024\n"
        "  riddle analyze --svg names.svg names.txt\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .run = run_analyze,
};
