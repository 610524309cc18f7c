/* riddle plan: sizes a Bloom filter. */
#include <math.h>
#include <stdlib.h>

#include "commands.h"
#include "common/json.h"
#include "common/output.h"
#include "common/quantity.h"
#include "riddle/bloom.h"

enum { OPTION_BYTES = OPTION_LONG_ONLY, OPTION_JSON };

typedef struct {
    riddle_bloom_options filter;
    bool json;
} plan_options;

typedef struct {
    const char *name;
    uint64_t entries, bytes;
    unsigned k;
    double rate;
} layout;

static void handle_option(void *context, parsed_option option) {
    plan_options *options = context;
    if (option.id == 'n')
        options->filter.capacity =
            parse_amount("number of entries", option.argument, QUANTITY_COUNT);
    else if (option.id == 'p')
        options->filter.rate = parse_rate("rate", option.argument);
    else if (option.id == OPTION_BYTES)
        options->filter.bytes = parse_amount("size", option.argument, QUANTITY_SIZE);
    else if (option.id == 'j')
        parse_threads(option.argument);
    else
        options->json = true;
}

/* Returns the smallest m/n at which an integer k achieves `rate`. */
static double compute_classic_bits_per_key(double rate) {
    double k = fmax(1, floor(-log2(rate)));
    return fmin(-k / log1p(-pow(rate, 1 / k)), -(k + 1) / log1p(-pow(rate, 1 / (k + 1))));
}

static layout plan_classic_layout(const riddle_bloom_options *requested) {
    layout classic = {"classic", requested->capacity, requested->bytes, 0, 0};
    if (!requested->bytes)
        classic.bytes = (uint64_t)ceil((double)requested->capacity *
                                       compute_classic_bits_per_key(requested->rate) / 8);
    if (!requested->capacity)
        classic.entries = (uint64_t)(8 * (double)requested->bytes /
                                     compute_classic_bits_per_key(requested->rate));
    double n = (double)classic.entries, m = 8 * (double)classic.bytes;
    classic.k = riddle_bloom_best_k(n, m);
    classic.rate = riddle_bloom_classic_rate(n, m, classic.k);
    return classic;
}

static layout plan_blocked_layout(const riddle_bloom_options *requested) {
    riddle_bloom_sizing sizing;
    if (riddle_bloom_plan(requested, &sizing) != RIDDLE_OK)
        fail("%s", !requested->bytes || requested->bytes > RIDDLE_BLOOM_MAX_BYTES
                       ? "a filter can take at most 1 TiB"
                       : "--bytes is too small: a filter needs at least 64, and about 4 bits "
                         "an entry for even a 50% rate");
    return (layout){"blocked", sizing.capacity, sizing.bytes, 8 * sizing.blocks_per_key,
                    riddle_bloom_blocked_rate((double)sizing.capacity, 8 * (double)sizing.bytes,
                                              sizing.blocks_per_key)};
}

static double get_bits_per_key(layout plan) {
    return 8 * (double)plan.bytes / (double)plan.entries;
}

static void print_json(const layout plans[2]) {
    buffer text = {};
    json_begin_object(&text);
    for (size_t i = 0; i < 2; i++) {
        json_write_literal(&text, plans[i].name, "{");
        json_write_number(&text, "entries", plans[i].entries);
        json_write_number(&text, "bytes", plans[i].bytes);
        json_write_real(&text, "bits_per_key", get_bits_per_key(plans[i]));
        json_write_number(&text, "k", plans[i].k);
        json_write_real(&text, "rate", plans[i].rate);
        buffer_append_byte(&text, '}');
    }
    json_end_object(&text);
    output_buffer(&text);
    buffer_free(&text);
}

static void print_table(layout classic, layout blocked) {
    output_format("%-14s%18s%18s\n", "", classic.name, blocked.name);
    output_format("%-14s%18s%18s\n", "entries", format_count(classic.entries).text,
                  format_count(blocked.entries).text);
    output_format("%-14s%18s%18s\n", "bytes", format_count(classic.bytes).text,
                  format_count(blocked.bytes).text);
    output_format("%-14s%18s%18s\n", "size", format_size((double)classic.bytes).text,
                  format_size((double)blocked.bytes).text);
    output_format("%-14s%18.2f%18.2f\n", "bits per key", get_bits_per_key(classic),
                  get_bits_per_key(blocked));
    output_format("%-14s%18u%18u\n", "k", classic.k, blocked.k);
    output_format("%-14s%18s%18s\n", "rate", format_rate(classic.rate).text,
                  format_rate(blocked.rate).text);
    output_format("%-14s%18u%18u\n", "memory reads", classic.k, blocked.k / 8);
}

static int run_plan(int argc, char **argv) {
    plan_options options = {.filter.fixed = true};
    int first = parse_options(&plan_command, argc, argv, handle_option, &options);
    const riddle_bloom_options *requested = &options.filter;
    if (first < argc)
        fail_usage(&plan_command, "unexpected argument '%s'", argv[first]);
    if (!!requested->capacity + (requested->rate != 0) + !!requested->bytes != 2)
        fail_usage(&plan_command, "expected exactly two of -n, -p and --bytes");
    layout blocked = plan_blocked_layout(requested), classic = plan_classic_layout(requested);
    if (options.json)
        print_json((layout[]){classic, blocked});
    else
        print_table(classic, blocked);
    return EXIT_SUCCESS;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "Give two of these"},
    {'n', "entries", "NUM", "the number of distinct keys: 5000, 10M, 1e9"},
    {'p', "rate", "RATE", "the rate of false positives: 0.001, 0.1%, 1/1000"},
    {OPTION_BYTES, "bytes", "SIZE", "the memory to use: 4096, 512MiB, 2GB"},
    {0, nullptr, nullptr, "Other"},
    {OPTION_JSON, "json", nullptr, "print one JSON object"},
    UNUSED_THREADS_OPTION,
};

const command plan_command = {
    .name = "plan",
    .summary = "Sizes a Bloom filter: the classic one, beside Riddle's blocked one.",
    .usage = "-n ENTRIES {-p RATE | --bytes SIZE} [--json]",
    .epilog = "Examples:\n"
              "  riddle plan -n 10M -p 0.1%\n"
              "  riddle plan -n 1e9 --bytes 512MiB\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .operands = VALUE_TEXT,
    .run = run_plan,
};
