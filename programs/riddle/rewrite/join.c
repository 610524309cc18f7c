/* riddle join: selects records by a whole-field lookup, and appends the entries' labels. */
#include "commands.h"
#include "rewrite/sink.h"

enum { OPTION_LEFT = OPTION_AFTER_SEARCH };

typedef struct {
    search_request request;
    bool is_anti_join, is_left_join;
} join_options;

static void handle_option(void *context, parsed_option option) {
    join_options *options = context;
    if (handle_search_option(&options->request, option))
        return;
    options->is_anti_join |= option.id == 'v';
    options->is_left_join |= option.id == OPTION_LEFT;
}

static int run_join(int argc, char **argv) {
    join_options options = {};
    search_request *request = &options.request;
    init_search_request(request);
    int first = parse_options(&join_command, argc, argv, handle_option, &options);
    if (request->fields.size == 0)
        fail_usage(&join_command, "no --field given; name the column or JSON path to look up");
    if (options.is_anti_join && options.is_left_join)
        fail_usage(&join_command, "-v cannot be used with --left");
    finish_search_request(request, &join_command, argv + first, (size_t)(argc - first));
    request->search.boundary = RIDDLE_WHOLE_LINE;
    request->search.selection = options.is_anti_join   ? RIDDLE_SELECT_NOT_MATCHING
                                : options.is_left_join ? RIDDLE_SELECT_ALL
                                                       : RIDDLE_SELECT_MATCHING;

    list_set set;
    open_request_lists(&set, request, !options.is_anti_join);
    riddle_rewriter *rewriter;
    riddle_error error;
    if (riddle_rewriter_new_join(&rewriter, set.lists, request->search.selection, &error) !=
        RIDDLE_OK)
        fail_with_error(&error);
    int status = run_rewriter(request, &set, rewriter, false);
    riddle_rewriter_free(rewriter);
    close_list_set(&set);
    destroy_search_request(request);
    return status;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "What to look up"},
    ENTRY_OPTIONS,
    {0, nullptr, nullptr, "Which records to print, instead of the listed ones"},
    {'v', "invert-match", nullptr, "print the records that are not listed (an anti-join)"},
    {OPTION_LEFT, "left", nullptr, "print every record, with empty labels if it is not listed"},
    {0, nullptr, nullptr, "How to read the data"},
    RECORD_OPTIONS,
    ENCODING_OPTION,
    THREADS_OPTION,
};

const command join_command = {
    .name = "join",
    .summary = "Prints the records whose field is on a list, with the list's labels appended.",
    .usage = "[OPTION]... -f LIST --field NAME|N [-v | --left] [FILE]...",
    .epilog =
        "The field is looked up whole, by the list's kind: an address finds its narrowest range,\n"
        "and a domain its longest suffix. Exit status: 0 if a record is printed, 1 if none is,\n"
        "2 on an error.\n\n"
        "Examples:\n"
        "  riddle join -v -f erased.txt --field email customers.csv\n"
        "  riddle join --left --kind ip -f networks.csv --column cidr --label-column owner --field "
        "src_ip eve.json\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .choices = search_choices,
    .run = run_join,
};
