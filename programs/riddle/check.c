/* riddle check: which whole keys are on a list. */
#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#include "commands.h"
#include "common/json.h"
#include "common/line_batches.h"
#include "common/output.h"
#include "lists/key_encoding.h"
#include "lists/set.h"
#include "text/address.h"

enum {
    OPTION_JSON = OPTION_AFTER_LISTS,
    OPTION_ENCODING,
    /* Each key checks a few chunks of a compiled list. For more keys, checking all is faster. */
    MAX_FEW_KEYS = 2000,
    BATCH_SIZE = 1024,
};

typedef struct {
    list_options lists;
    bool invert, json, quiet;
    bool reads_keys;      /* from standard input, and not from the arguments */
    const char *encoding; /* of standard input; nullptr for UTF-8 */
    list_set set;
    atomic_bool selected_any;
    atomic_size_t unparsed_count; /* keys that are not of the list's kind */
    atomic_size_t non_utf8_count; /* unlisted keys that are invalid UTF-8 or contain NUL */
    atomic_bool has_compound_key;
} check_run;

/* Whether a key that was not parsed could contain one that is listed, as a row or a sentence does.
 * A single token, such as "localhost" or an address for a list of domains, cannot. */
static bool is_compound_key(span key) {
    return find_any(key, " \t,;|=@\"") < span_size(key) ||
           (find_byte(key, '/') != key.end && !riddle_parse_range(key).size);
}

/* Whether any key needs its own UTF-8 validation. Lines are contiguous, so one pass covers all. */
static bool needs_key_validation(const check_run *run, line_batch batch) {
    if (run->set.has_exact_keys || batch.count == 0)
        return false;
    return !run->reads_keys ||
           !is_utf8_text(
               (span){batch.keys[0].data, span_from_bytes(batch.keys[batch.count - 1]).end});
}

static void check_batch(void *context, line_batch batch, size_t) {
    check_run *run = context;
    size_t unparsed_count = 0, non_utf8_count = 0, selected_count = 0;
    bool validates_keys = needs_key_validation(run, batch);
    uint32_t results[BATCH_SIZE];
    for (size_t i = 0; i < batch.count; i++) {
        if (i % BATCH_SIZE == 0)
            find_in_set(&run->set, batch.keys + i, min_size(BATCH_SIZE, batch.count - i), results);
        uint32_t result = results[i % BATCH_SIZE];
        if (validates_keys && !riddle_is_listed(result) &&
            !is_utf8_text(span_from_bytes(batch.keys[i]))) {
            non_utf8_count++;
        } else if (result == RIDDLE_NOT_OF_KIND) {
            span key = trim_blanks(span_from_bytes(batch.keys[i]));
            unparsed_count += !is_empty(key);
            if (!run->has_compound_key && is_compound_key(key))
                run->has_compound_key = true;
        }
        if (riddle_is_listed(result) == run->invert)
            continue;
        if (run->quiet)
            _exit(EXIT_FOUND);
        selected_count++;
        if (run->json) {
            append_key_json(batch.text, &run->set, batch.keys[i], result);
        } else {
            buffer_append(batch.text, batch.lines[i].data, batch.lines[i].size);
            buffer_append_byte(batch.text, '\n');
        }
    }
    run->unparsed_count += unparsed_count;
    run->non_utf8_count += non_utf8_count;
    if (selected_count)
        run->selected_any = true;
}

static void check_arguments(check_run *run, char **keys, size_t count) {
    buffer spans = {}, text = {};
    for (size_t i = 0; i < count; i++)
        BUFFER_PUSH(&spans, riddle_bytes) = (riddle_bytes){keys[i], strlen(keys[i])};
    const riddle_bytes *all = BUFFER_ITEMS(&spans, riddle_bytes);
    check_batch(run, (line_batch){all, all, count, &text, nullptr}, 0);
    output_buffer(&text);
    buffer_free(&spans);
    buffer_free(&text);
}

static void print_warnings(const check_run *run) {
    output_flush();
    if (run->unparsed_count)
        print_message("warning: %zu of the keys cannot be on a list of kind %s; to search within "
                      "lines, use riddle grep",
                      (size_t)run->unparsed_count, riddle_kind_get_name(run->set.info.kind));
    if (run->non_utf8_count)
        print_message("warning: %zu of the keys are not UTF-8, or contain a NUL byte; name their "
                      "encoding, as in --encoding windows-1252, or give -F to compare bytes",
                      (size_t)run->non_utf8_count);
    report_suppressed_matches(&run->set);
}

static void handle_option(void *context, parsed_option option) {
    check_run *run = context;
    if (handle_list_option(&run->lists, option))
        return;
    if (option.id == OPTION_ENCODING)
        run->encoding = option.argument;
    run->invert |= option.id == 'v';
    run->quiet |= option.id == 'q';
    run->json |= option.id == OPTION_JSON;
    run->lists.no_warnings |= option.id == 's';
}

static int run_check(int argc, char **argv) {
    check_run run = {.lists = default_list_options(RIDDLE_KIND_TEXT)};
    int first = parse_options(&check_command, argc, argv, handle_option, &run);
    if (first == argc)
        fail_usage(&check_command, "no list given");
    size_t key_count = (size_t)(argc - first - 1);
    run.reads_keys = key_count == 0 || (key_count == 1 && is_stdin_path(argv[argc - 1]));
    if (run.reads_keys && is_stdin_path(argv[first]))
        fail_usage(&check_command, "the list is standard input, so give the keys as arguments");
    if (run.encoding && !run.reads_keys)
        fail_usage(&check_command, "--encoding applies to standard input, so give the keys there");
    add_list_source(&run.lists.sources, argv[first], true);
    run.lists.utf8 &= run.lists.ignore_case; /* otherwise it would only cost start-up time */
    open_list_set(&run.set, &run.lists,
                  (riddle_list_use){.many_keys = run.reads_keys || key_count > MAX_FEW_KEYS,
                                    .forgets_case = !run.json});

    batch_steps steps = {.threads = run.lists.threads,
                         .verbatim = run.lists.verbatim,
                         .cr_ends_lines = !run.lists.verbatim,
                         .encoding = run.encoding,
                         .context = &run,
                         .work = check_batch};
    bool read_all = !run.reads_keys || for_line_batches("-", &steps);
    if (!run.reads_keys)
        check_arguments(&run, argv + first + 1, key_count);
    if (!run.lists.no_warnings)
        print_warnings(&run);
    close_list_set(&run.set);
    free_list_options(&run.lists);
    /* EXIT_NOT_FOUND promises that every key was looked up. */
    if (!read_all || (!run.selected_any && (run.has_compound_key || run.non_utf8_count)))
        return EXIT_ERROR;
    return run.selected_any ? EXIT_FOUND : EXIT_NOT_FOUND;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "What to print"},
    {'v', "invert-match", nullptr, "print the keys that are not on the list"},
    {'q', "quiet", nullptr, "print nothing; only set the exit status"},
    {'s', "no-messages", nullptr, "print no warnings"},
    {OPTION_JSON, "json", nullptr, "print a JSON object for each key, with its entry and sources"},
    {0, nullptr, nullptr, "How to read the keys"},
    {OPTION_ENCODING, "encoding", "NAME",
     "decode standard input from this encoding, such as windows-1252"},
    {0, nullptr, nullptr, "How to read the list"},
    KIND_OPTIONS,
    TEXT_OPTIONS,
    EXCEPT_OPTION,
    {OPTION_VERBATIM, "verbatim", nullptr,
     "read the list and keys as raw bytes: no decoding, CRLF or trimming"},
    THREADS_OPTION,
};

const command check_command = {
    .name = "check",
    .summary = "Prints the keys that are on a list.",
    .usage = "[OPTION]... LIST [KEY]...",
    .epilog = "With no KEY, each line of standard input is one.\n"
              "Exit status: 0 if any is printed, 1 if none is, 2 on an error.\n\n"
              "Examples:\n"
              "  riddle check bad.riddle www.example.com\n"
              "  cut -f3 dns.log | riddle check --json bad.riddle\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .choices = list_choices,
    .run = run_check,
};
