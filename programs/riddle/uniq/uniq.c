/* riddle uniq: each distinct line once, without sorting. */
#include <stdlib.h>

#include "base/pipeline.h"
#include "commands.h"
#include "common/line_batches.h"
#include "common/output.h"
#include "common/progress.h"
#include "common/quantity.h"
#include "riddle/bloom.h"
#include "uniq/distinct.h"

enum {
    OPTION_APPROX = OPTION_LONG_ONLY,
    OPTION_VERBATIM,
    OPTION_ENCODING,
    /* Of the filter's first stage: a few megabytes, which leaves fewer stages to probe later. */
    FIRST_CAPACITY = 1 << 20,
};

typedef struct {
    batch_steps steps;
    bool is_counting;
    double rate; /* of false positives, for --approx; otherwise 0 */

    distinct_lines *seen;

    riddle_bloom *filter;
    buffer is_new;
} uniq_run;

static void insert_into_maps(void *context, line_batch batch, size_t thread_index) {
    insert_lines(((uniq_run *)context)->seen, batch, thread_index);
}

static void insert_into_filter(void *context, line_batch batch) {
    uniq_run *run = context;
    bool *is_new = (bool *)buffer_reserve(&run->is_new, batch.count);
    fail_unless_ok(riddle_bloom_add_many_bytes(run->filter, batch.keys, batch.count, is_new));
    print_chosen_lines(batch, is_new);
}

static void handle_option(void *context, parsed_option option) {
    uniq_run *run = context;
    if (option.id == 'c')
        run->is_counting = true;
    else if (option.id == 'j')
        run->steps.threads = parse_threads(option.argument);
    else if (option.id == OPTION_APPROX)
        run->rate = parse_rate("rate", option.argument);
    else if (option.id == OPTION_ENCODING)
        run->steps.encoding = option.argument;
    else
        run->steps.verbatim = true;
}

static int run_uniq(int argc, char **argv) {
    uniq_run run = {
        .steps = {.threads = riddle_get_cpu_count(), .counts_progress = true, .context = &run}};
    int first = parse_options(&uniq_command, argc, argv, handle_option, &run);
    if (run.is_counting && run.rate != 0)
        fail_usage(&uniq_command, "--approx keeps no lines, so it cannot count them; leave out -c");
    if (run.rate == 0) {
        run.steps.threads = min_size(run.steps.threads, MAX_DISTINCT_THREADS);
        run.steps.work = insert_into_maps;
        run.seen = create_distinct_lines(run.steps.threads, run.is_counting);
    } else {
        /* One thread inserts the lines, and a second is enough to read and split them. */
        run.steps.threads = min_size(run.steps.threads, 2);
        run.steps.finish = insert_into_filter;
        /* A fixed seed, so that the same input loses the same lines. */
        riddle_bloom_options filter = {
            .capacity = FIRST_CAPACITY, .rate = run.rate, .use_seed = true};
        fail_unless_ok(riddle_bloom_new(&run.filter, &filter));
    }

    start_progress_for_operands("reading", argv + first, (size_t)(argc - first));
    bool is_complete = first < argc || for_line_batches("-", &run.steps);
    for (int i = first; i < argc; i++)
        is_complete &= for_line_batches(argv[i], &run.steps);
    progress_finish();
    if (run.is_counting)
        print_counts(run.seen);

    free_distinct_lines(run.seen);
    riddle_bloom_free(run.filter);
    buffer_free(&run.is_new);
    return is_complete ? EXIT_SUCCESS : EXIT_ERROR;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "Options"},
    {'c', "count", nullptr, "print COUNT<TAB>LINE, once all input is read"},
    {OPTION_APPROX, "approx", "RATE",
     "use a Bloom filter, which drops up to RATE of the distinct lines"},
    {OPTION_ENCODING, "encoding", "NAME", "convert the input from encoding NAME to UTF-8"},
    {OPTION_VERBATIM, "verbatim", nullptr,
     "read raw bytes: no decoding, and a CR is part of its line"},
    THREADS_OPTION,
};

const command uniq_command = {
    .name = "uniq",
    .summary = "Prints each distinct line once, in the order first seen.",
    .usage = "[OPTION]... [FILE]...",
    .epilog = "With no FILE, or for -, it reads standard input. Every FILE is an input.\n\n"
              "Examples:\n"
              "  riddle uniq -c names.txt | sort -rn | head\n"
              "  riddle uniq --approx 0.01% urls-*.txt.gz\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .run = run_uniq,
};
