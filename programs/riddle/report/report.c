/* riddle report: one row for each entry found in a body of evidence.
 *
 *   sink.c       receives the searcher's matches, and dates them with timestamp.c
 *   findings.c   aggregates them by entry, with timeline.c for the page
 *   *_output.c   write the formats */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "common/input.h"
#include "common/output.h"
#include "report/sink.h"
#include "search_command.h"

enum { OPTION_JSON = OPTION_AFTER_SEARCH, OPTION_CSV, OPTION_HTML, OPTION_UTC_OFFSET };

typedef struct {
    search_request request;
    bool json, csv;
    const char *html_path;
    int32_t utc_offset;
} report_options;

static int32_t parse_utc_offset(const char *argument) {
    span text = span_from_string(argument);
    int32_t seconds;
    if (!consume_utc_offset(&text, &seconds) || !is_empty(text))
        fail("invalid --utc-offset '%s': give one such as +01:00 or -0500", argument);
    return seconds;
}

static void handle_option(void *context, parsed_option option) {
    report_options *options = context;
    // clang-format off
    switch (option.id) {
    case 'w': options->request.search.boundary = RIDDLE_WHOLE_WORD; break;
    case 'x': options->request.search.boundary = RIDDLE_WHOLE_LINE; break;
    case 'R': options->request.search.follows_links = true; break;
    case OPTION_JSON: options->json = true; break;
    case OPTION_CSV: options->csv = true; break;
    case OPTION_HTML: options->html_path = option.argument; break;
    case OPTION_UTC_OFFSET: options->utc_offset = parse_utc_offset(option.argument); break;
    default: handle_search_option(&options->request, option);
    }
    // clang-format on
}

/* The search skips the old page, and then replaces it, so it must not be a list or evidence. */
static void reject_other_file(const char *html_path) {
    static const char doctype[] = "<!DOCTYPE html>";
    struct stat status;
    FILE *file =
        html_path && stat(html_path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size
            ? fopen(html_path, "re")
            : nullptr;
    if (!file)
        return;
    char start[512] = "";
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    if (!starts_with(span_from_string(start), doctype) || !strstr(start, "<title>Riddle report"))
        fail("%s: --html would overwrite a file that is not a report; choose another name",
             html_path);
}

static void collect_names(report_results *results, const report_options *options) {
    const search_request *request = &options->request;
    for (size_t i = 0; i < BUFFER_COUNT(&request->lists.sources, entry_source); i++) {
        entry_source source = BUFFER_ITEMS(&request->lists.sources, entry_source)[i];
        BUFFER_PUSH(&results->list_names, const char *) =
            source.is_path ? get_display_name(source.text) : "(command line)";
    }
    for (size_t i = 0; i < request->path_count; i++)
        BUFFER_PUSH(&results->input_names, const char *) = get_display_name(request->paths[i]);
}

static void destroy_results(report_results *results) {
    for (size_t i = 0; i < BUFFER_COUNT(&results->paths, char *); i++)
        free(BUFFER_ITEMS(&results->paths, char *)[i]);
    for (size_t i = 0; i < count_unread_files(results); i++) {
        free(BUFFER_ITEMS(&results->unread, unread_file)[i].path);
        free(BUFFER_ITEMS(&results->unread, unread_file)[i].reason);
    }
    buffer_free(&results->paths);
    buffer_free(&results->unread);
    buffer_free(&results->list_names);
    buffer_free(&results->input_names);
    destroy_finding_table(&results->found);
    destroy_finding_table(&results->suppressed);
}

static bool writes_page_to_stdout(const report_options *options) {
    return options->html_path && is_stdin_path(options->html_path);
}

static void write_reports(const report_results *results, const report_options *options) {
    buffer text = {};
    if (options->html_path) {
        append_html_report(&text, results);
        write_whole_file(options->html_path, array_to_bytes(&text));
        text.size = 0;
    }
    if (options->json)
        append_json_report(&text, results, false);
    else if (options->csv)
        print_csv_report(results);
    else if (!writes_page_to_stdout(options))
        print_table_report(results);
    output_buffer(&text);
    buffer_free(&text);
    if (!options->csv)
        return;
    /* CSV has no field for these. */
    report_assumption assumptions[MAX_ASSUMPTION_COUNT];
    output_flush();
    for (size_t i = 0, count = get_assumptions(results, assumptions); i < count; i++)
        print_message("note: %s", assumptions[i].text);
}

static int search_and_report(report_options *options, report_results *results) {
    struct stat output_status;
    if ((options->html_path && stat(options->html_path, &output_status) == 0) ||
        fstat(STDOUT_FILENO, &output_status) == 0)
        options->request.source.output_status = &output_status;
    report_sink state;
    riddle_sink sink = init_report_sink(&state, results);
    bool is_searched = run_search(&options->request, results->set, &sink);
    options->request.source.output_status = nullptr;
    destroy_report_sink(&state);
    if (!is_searched)
        return EXIT_ERROR;
    sort_findings(&results->found);
    sort_findings(&results->suppressed);
    write_reports(results, options);
    return count_unread_files(results)       ? EXIT_ERROR
           : count_findings(&results->found) ? EXIT_FOUND
                                             : EXIT_NOT_FOUND;
}

static int run_report(int argc, char **argv) {
    report_options options = {};
    init_search_request(&options.request);
    options.request.search.directories = RIDDLE_DIRECTORIES_RECURSE;
    int first = parse_options(&report_command, argc, argv, handle_option, &options);
    if (first == argc)
        fail_usage(&report_command,
                   "no PATH given; name files or directories, or - for standard input");
    if (options.json + options.csv + writes_page_to_stdout(&options) > 1)
        fail_usage(&report_command,
                   "only one of --json, --csv and --html - can use standard output");
    finish_search_request(&options.request, &report_command, argv + first, (size_t)(argc - first));

    list_set set;
    report_results results = {.set = &set, .utc_offset = options.utc_offset};
    reject_other_file(options.html_path);
    collect_names(&results, &options);
    open_request_lists(&set, &options.request, true);
    if (set.info.filter_name)
        fail("%s: the list is only a Bloom filter, which has no entries to report",
             set.info.filter_name);
    init_finding_table(&results.found, options.html_path);
    init_finding_table(&results.suppressed, options.html_path);
    int status = search_and_report(&options, &results);
    destroy_results(&results);
    close_list_set(&set);
    destroy_search_request(&options.request);
    return status;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "What to find"},
    ENTRY_OPTIONS,
    {'w', "word-regexp", nullptr, "match whole words only"},
    {'x', "line-regexp", nullptr, "match whole lines or fields only"},
    {0, nullptr, nullptr, "What to write"},
    {OPTION_JSON, "json", nullptr, "print one JSON object instead of the table"},
    {OPTION_CSV, "csv", nullptr, "print CSV instead of the table"},
    {OPTION_HTML, "html", "FILE", "also write a self-contained page with a timeline to FILE"},
    {0, nullptr, nullptr, "How to read the data"},
    {OPTION_UTC_OFFSET, "utc-offset", "OFFSET",
     "read times without a zone at this offset, such as +01:00 (default: UTC)"},
    {'R', "dereference-recursive", nullptr, "follow symbolic links within directories"},
    GLOB_OPTIONS,
    RECORD_OPTIONS,
    ENCODING_OPTION,
    THREADS_OPTION,
};

const command report_command = {
    .name = "report",
    .summary =
        "Reports each entry found in files, directories and archives: where, how often and when.",
    .usage = "[OPTION]... -f LIST PATH...",
    .epilog = "Exit status: 0 found, 1 not found, 2 if anything could not be read.\n\n"
              "Examples:\n"
              "  riddle report -f iocs.riddle --html report.html triage/\n"
              "  riddle report --kind mixed -f feed.txt --except allowed.txt --json logs.zip\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .choices = search_choices,
    .run = run_report,
};
