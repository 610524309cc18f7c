/* riddle replace: copies the data, with each leftmost-longest match rewritten. */
#include <stdlib.h>
#include <sys/stat.h>

#include "commands.h"
#include "rewrite/sink.h"

enum { OPTION_WITH = OPTION_AFTER_SEARCH, OPTION_MASK };

typedef struct {
    search_request request;
    const char *constant; /* of --with */
    bool masks;
} replace_options;

/* A pipe is not opened, since that would consume its first bytes. */
static bool is_compiled_file(const char *path) {
    struct stat status;
    riddle_list *list = nullptr;
    bool is_compiled = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                       riddle_list_open(&list, path) == RIDDLE_OK;
    riddle_list_free(list);
    return is_compiled;
}

/* A list of text has labels only as a table, so by default it is a table of pairs. It has no
 * header, since a pair that passed for one would leave its entry in the output. */
static void default_to_pairs(list_options *lists) {
    bool has_text_file = false;
    for (size_t i = 0; i < BUFFER_COUNT(&lists->sources, entry_source); i++) {
        entry_source source = BUFFER_ITEMS(&lists->sources, entry_source)[i];
        has_text_file |= source.is_path && !is_compiled_file(source.text);
    }
    if (!has_text_file || lists->kind != RIDDLE_KIND_TEXT || lists->columns.size ||
        lists->label_columns.size)
        return;
    handle_list_option(lists, (parsed_option){.id = OPTION_COLUMN, .argument = "1"});
    handle_list_option(lists, (parsed_option){.id = OPTION_LABEL_COLUMN, .argument = "2"});
    lists->has_no_header = true;
}

static void handle_option(void *context, parsed_option option) {
    replace_options *options = context;
    if (option.id == OPTION_FIELD && strchr(option.argument, '+'))
        fail("invalid --field '%s': replace cannot rewrite a concatenation; repeat --field instead",
             option.argument);
    // clang-format off
    switch (option.id) {
    case 'w': options->request.search.boundary = RIDDLE_WHOLE_WORD; break;
    case 'x': options->request.search.boundary = RIDDLE_WHOLE_LINE; break;
    case OPTION_WITH: options->constant = option.argument; break;
    case OPTION_MASK: options->masks = true; break;
    default: handle_search_option(&options->request, option);
    }
    // clang-format on
}

static int run_replace(int argc, char **argv) {
    replace_options options = {};
    search_request *request = &options.request;
    init_search_request(request);
    int first = parse_options(&replace_command, argc, argv, handle_option, &options);
    if (options.constant && options.masks)
        fail_usage(&replace_command, "--with cannot be used with --mask");
    finish_search_request(request, &replace_command, argv + first, (size_t)(argc - first));
    riddle_replacement mode = options.constant ? RIDDLE_REPLACE_WITH_TEXT
                              : options.masks  ? RIDDLE_REPLACE_WITH_MASK
                                               : RIDDLE_REPLACE_WITH_LABEL;
    if (mode == RIDDLE_REPLACE_WITH_LABEL)
        default_to_pairs(&request->lists);
    request->search.binary_mode = RIDDLE_BINARY_AS_TEXT;

    list_set set;
    open_request_lists(&set, request, mode == RIDDLE_REPLACE_WITH_LABEL);
    riddle_rewriter *rewriter;
    riddle_error error;
    riddle_bytes text = {options.constant, options.constant ? strlen(options.constant) : 0};
    if (riddle_rewriter_new_replace(&rewriter, set.lists, mode, text, &error) != RIDDLE_OK) {
        if (error.detail == RIDDLE_REWRITE_NEEDS_LABELS)
            fail("%s: %s; give --label-column, --with or --mask", error.path, error.message);
        fail_with_error(&error);
    }
    int status = run_rewriter(request, &set, rewriter, true);
    riddle_rewriter_free(rewriter);
    close_list_set(&set);
    destroy_search_request(request);
    return status == EXIT_ERROR ? EXIT_ERROR : EXIT_SUCCESS;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "What to replace"},
    ENTRY_OPTIONS,
    {'w', "word-regexp", nullptr, "replace whole words only"},
    {'x', "line-regexp", nullptr, "replace whole lines or fields only"},
    {0, nullptr, nullptr, "What to write instead of each entry's label"},
    {OPTION_WITH, "with", "TEXT", "replace each match with TEXT"},
    {OPTION_MASK, "mask", nullptr, "replace each character of a match with *"},
    {0, nullptr, nullptr, "How to read the data"},
    RECORD_OPTIONS,
    ENCODING_OPTION,
    THREADS_OPTION,
};

const command replace_command = {
    .name = "replace",
    .summary = "Redacts each match, or rewrites it by a table of pairs.",
    .usage = "[OPTION]... -f LIST [--with TEXT | --mask] [FILE]...",
    .epilog = "Without --with, --mask or --column, a list of text is a table with each entry in\n"
              "column 1, its replacement in column 2, and no header. Exit status: 0, or 2 on an "
              "error.\n\n"
              "Examples:\n"
              "  riddle replace -w -f names.txt --with '[name]' --field text chats.jsonl\n"
              "  riddle replace -f pairs.csv article.txt\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .choices = search_choices,
    .run = run_replace,
};
