#include <math.h>
#include <stdio.h>

#include "analyze/analyze.h"
#include "common/json.h"
#include "common/output.h"

static constexpr int BAR_WIDTH = 50;

static short_text format_amount(double amount, int decimals) {
    short_text result = format_count((uint64_t)(amount + 0.5));
    if (amount < 1000)
        snprintf(result.text, sizeof result.text, "%.*f", decimals, amount);
    return result;
}

static void print_row(const family_result *row, bool is_theory) {
    const riddle_spread *spread = &row->spread;
    output_format("%-14s %11s %15s %9s %12s %8s %8s", row->name,
                  format_amount(spread->empty_buckets, is_theory).text,
                  format_amount(spread->colliding_pairs, is_theory).text,
                  format_amount(spread->longest_chain, 2 * is_theory).text,
                  spread->keys_to_fill != 0 ? format_amount(spread->keys_to_fill, 0).text : "never",
                  format_amount(spread->probes_per_hit, 2).text,
                  format_amount(spread->probes_per_miss, 2).text);
    if (is_theory)
        output_text("\n");
    else
        output_format(" %7.1f  %s\n", row->nanoseconds, row->verdict);
}

static void print_histogram(const analysis *report, const family_result *result) {
    output_format("\n%s: %s.\nchi-squared is %s, against %s expected", result->name,
                  result->explanation, format_amount(result->spread.chi_squared, 1).text,
                  format_amount(report->theory.spread.chi_squared, 0).text);
    if (isnan(result->p_value))
        output_text("\n");
    else if (result->p_value < 1e-6)
        output_text("; p < 0.000001\n");
    else if (result->p_value > 0.99)
        output_text("; p > 0.99\n");
    else
        output_format("; p = %.2g\n", result->p_value);
    if (result->is_bad && result->is_randomized)
        output_text(
            "This is one draw. The family keeps its bound on average, over all its draws.\n");
    double scale = BAR_WIDTH / get_max_bin_height(report, result);
    for (size_t bin = 0; bin < report->bin_count; bin++) {
        char bar[BAR_WIDTH + 2] = {};
        size_t length = min_size((size_t)ceil(result->chains[bin] * scale), BAR_WIDTH);
        size_t marker_column = (size_t)lround(report->theory.chains[bin] * scale);
        memset(bar, ' ', marker_column);
        memset(bar, '#', length);
        bar[marker_column] = '|';
        output_format("%14s %11s %11s  %s\n", format_bin_label(report, bin).text,
                      format_amount(result->chains[bin], 0).text,
                      format_amount(report->theory.chains[bin], 1).text, bar);
    }
}

void print_analysis(const analysis *report) {
    const key_set *keys = report->keys;
    output_format("%s %s key%s in %s buckets: load factor %s", format_count(keys->count).text,
                  keys->are_integers ? "integer" : "string", keys->count == 1 ? "" : "s",
                  format_count(report->buckets).text,
                  format_amount((double)keys->count / (double)report->buckets, 3).text);
    if (keys->duplicate_count)
        output_format(" (%s repeats left out)", format_count(keys->duplicate_count).text);
    output_format("\n\n%-14s %11s %15s %9s %12s %8s %8s %7s\n", "", "empty", "colliding", "longest",
                  "keys to", "probes", "probes", "ns per");
    output_format("%-14s %11s %15s %9s %12s %8s %8s %7s  verdict\n", "", "buckets", "pairs",
                  "chain", "fill all", "per hit", "per miss", "key");
    print_row(&report->theory, true);
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        print_row(&report->results[i], false);
    output_text(
        "\nBelow: a chain length, the buckets that have it (#), and Poisson's number (|).\n");
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        print_histogram(report, &report->results[i]);
}

static void append_measurements(buffer *text, const analysis *report, const family_result *result) {
    const riddle_spread *spread = &result->spread;
    json_write_real(text, "empty_buckets", spread->empty_buckets);
    json_write_real(text, "colliding_pairs", spread->colliding_pairs);
    json_write_real(text, "longest_chain", spread->longest_chain);
    json_write_real(text, "keys_to_fill", spread->keys_to_fill != 0 ? spread->keys_to_fill : NAN);
    json_write_real(text, "probes_per_hit", spread->probes_per_hit);
    json_write_real(text, "probes_per_miss", spread->probes_per_miss);
    json_write_real(text, "chi_squared", spread->chi_squared);
    json_write_literal(text, "chains", "[");
    for (size_t bin = 0; bin < report->bin_count; bin++)
        json_write_real(text, nullptr, result->chains[bin]);
    buffer_append_byte(text, ']');
}

void print_analysis_json(const analysis *report) {
    buffer text = {};
    json_begin_object(&text);
    json_write_number(&text, "keys", report->keys->count);
    json_write_string(&text, "key_type", report->keys->are_integers ? "integer" : "string");
    json_write_number(&text, "repeats", report->keys->duplicate_count);
    json_write_number(&text, "buckets", report->buckets);
    json_write_real(&text, "load_factor", (double)report->keys->count / (double)report->buckets);
    json_write_literal(&text, "chain_lengths_from", "[");
    for (size_t bin = 0; bin < report->bin_count; bin++)
        json_write_number(&text, nullptr, report->bin_starts[bin]);
    buffer_append_byte(&text, ']');
    json_write_literal(&text, "theory", "{");
    append_measurements(&text, report, &report->theory);
    buffer_append_byte(&text, '}');
    json_write_literal(&text, "families", "[");
    for (const family_result *result = report->results; result < report->results + FAMILY_COUNT;
         result++) {
        json_write_literal(&text, nullptr, "{");
        json_write_string(&text, "name", result->name);
        append_measurements(&text, report, result);
        json_write_real(&text, "p_value", result->p_value);
        json_write_string(&text, "verdict", result->verdict);
        json_write_real(&text, "ns_per_key", result->nanoseconds);
        buffer_append_byte(&text, '}');
    }
    buffer_append_byte(&text, ']');
    json_end_object(&text);
    output_buffer(&text);
    buffer_free(&text);
}
