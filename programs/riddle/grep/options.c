#include "grep/options.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/input.h"
#include "common/list_file.h"
#include "grep/option_table.h"
#include "text/span.h"

typedef enum { COLOR_ALWAYS, COLOR_NEVER, COLOR_AUTO } color_policy;

typedef struct {
    uint64_t line_count;
    bool is_given;
} context_option;

/* The options whose meaning depends on the others. */
typedef struct {
    const command *command;
    grep_options *options;
    context_option before, after, around;
    bool is_after_digit;
    bool whole_words, whole_lines;
    bool count, quiet, json, tally, missing;
    output_mode file_list_mode; /* MODE_LINES without -l or -L */
    color_policy color;
} option_parser;

static context_option parse_context(const char *text) {
    return (context_option){min_size(parse_count("context length", text), INT64_MAX), true};
}

static color_policy parse_color(const char *text) {
    if (!text)
        return COLOR_AUTO;
    return parse_choice("--color", text, color_policies, COUNT_OF(color_policies)) %
           COLOR_POLICY_COUNT;
}

static void add_globs_from(grep_options *options, const char *path) {
    riddle_entries *globs = check_allocation(riddle_entries_new());
    BUFFER_PUSH(&options->glob_files, riddle_entries *) = globs;
    read_list_file(globs, path, (list_reading){.nul_problem = "no file name contains one"});
    for (size_t i = 0; i < riddle_entries_count(globs); i++) {
        span pattern = span_from_bytes(riddle_entries_get(globs, i));
        pattern.end = trim_blanks(pattern).end;
        BUFFER_PUSH(&options->request.globs, riddle_glob) =
            (riddle_glob){RIDDLE_GLOB_EXCLUDE, span_to_bytes(pattern)};
    }
}

static void add_output_path(const option_parser *parser, const char *path) {
    grep_options *options = parser->options;
    if (options->output_count == COUNT_OF(options->output_paths))
        fail_usage(parser->command, "--output is given more than twice");
    options->output_paths[options->output_count++] = path;
}

/* -NUM arrives one digit at a time. */
static void handle_context_digit(option_parser *parser, parsed_option option) {
    bool is_digit = option.id >= '0' && option.id <= '9';
    if (is_digit) {
        uint64_t earlier =
            parser->is_after_digit && !option.starts_word ? parser->around.line_count : 0;
        parser->around = (context_option){
            min_size(earlier, INT64_MAX / 20) * 10 + (uint64_t)(option.id - '0'), true};
    }
    parser->is_after_digit = is_digit;
}

static void handle_option(void *context, parsed_option option) {
    option_parser *parser = context;
    grep_options *options = parser->options;
    riddle_search_options *search = &options->request.search;
    const char *text = option.argument;
    handle_context_digit(parser, option);

    // clang-format off
    switch (option.id) {
    case 'y': options->request.lists.ignore_case = true; break;
    case OPTION_NO_IGNORE_CASE: options->request.lists.ignore_case = false; break;
    case 'w': parser->whole_words = true; break;
    case 'x': parser->whole_lines = true; break;
    case 'v': search->selection = RIDDLE_SELECT_NOT_MATCHING; break;
    case 'm':
        options->max_count = parse_count("max count", text + (*text == '-'));
        if (*text == '-' && options->max_count)
            options->max_count = NO_MAX_COUNT;
        break;

    case 'c': parser->count = true; break;
    case 'l': parser->file_list_mode = MODE_FILES_WITH_MATCHES; break;
    case 'L': parser->file_list_mode = MODE_FILES_WITHOUT_MATCH; break;
    case 'o': options->only_matching = true; break;
    case 'q': parser->quiet = true; break;
    case OPTION_TALLY: parser->tally = true; break;
    case OPTION_MISSING: parser->missing = true; break;
    case OPTION_JSON: parser->json = true; break;

    case 'n': options->line_numbers = true; break;
    case 'b': options->byte_offsets = true; break;
    case 'H': options->names = NAMES_ALWAYS; break;
    case 'h': options->names = NAMES_NEVER; break;
    case OPTION_LABEL: search->stdin_name = text; break;
    case 'T': options->initial_tab = true; break;
    case 'Z': options->nul_after_name = true; break;
    case 'A': parser->after = parse_context(text); break;
    case 'B': parser->before = parse_context(text); break;
    case 'C': parser->around = parse_context(text); break;
    case OPTION_GROUP_SEPARATOR: options->group_separator = text; break;
    case OPTION_NO_GROUP_SEPARATOR: options->group_separator = nullptr; break;
    case OPTION_COLOR: parser->color = parse_color(text); break;
    case OPTION_OUTPUT: add_output_path(parser, text); break;
    case OPTION_PAIRED: options->request.records.is_paired = true; break;
    case OPTION_FOLLOW: options->follows = true; break;
    case OPTION_LINE_BUFFERED: options->is_line_buffered = true; break;

    case 'r':
    case 'R':
        search->directories = RIDDLE_DIRECTORIES_RECURSE;
        search->follows_links |= option.id == 'R';
        break;
    case OPTION_EXCLUDE_FROM: add_globs_from(options, text); break;
    case 'd': search->directories = parse_choice("--directories", text, directory_actions, COUNT_OF(directory_actions)); break;
    case 'D': search->devices = RIDDLE_DEVICES_READ + parse_choice("--devices", text, device_actions, COUNT_OF(device_actions)); break;
    case OPTION_BINARY_FILES: search->binary_mode = parse_choice("--binary-files", text, binary_modes, COUNT_OF(binary_modes)); break;
    case 'a': search->binary_mode = RIDDLE_BINARY_AS_TEXT; break;
    case 'I': search->binary_mode = RIDDLE_BINARY_SKIP; break;
    case 'z': search->has_nul_terminators = true; break;
    case 's': options->request.lists.no_warnings = true; break;
    case 'E':
    case 'G':
    case 'P':
        fail("-%c: entries are fixed strings, not regular expressions; use grep for those", option.id);
    default: handle_search_option(&options->request, option);
    }
    // clang-format on
}

static bool has_context_option(const option_parser *parser) {
    return parser->before.is_given || parser->after.is_given || parser->around.is_given;
}

static void reject_combination(const option_parser *parser, const char *option, bool has_other,
                               const char *other) {
    if (has_other)
        fail_usage(parser->command, "%s cannot be used with %s", option, other);
}

/* The modes that GNU grep lacks reject the options that they would ignore. */
static void validate_mode(const option_parser *parser, const char *mode) {
    const grep_options *options = parser->options;
    reject_combination(parser, mode, is_inverted(options), "-v");
    reject_combination(parser, mode, parser->count, "-c");
    reject_combination(parser, mode, parser->file_list_mode != MODE_LINES, "-l or -L");
    reject_combination(parser, mode, has_context_option(parser), "context");
    reject_combination(parser, mode, parser->tally && parser->missing, "--missing");
    reject_combination(parser, mode,
                       (parser->tally || parser->missing) && options->max_count != NO_MAX_COUNT,
                       "-m");
}

static output_mode choose_mode(const option_parser *parser) {
    if (parser->tally || parser->missing || parser->json)
        validate_mode(parser, parser->tally ? "--tally" : parser->missing ? "--missing" : "--json");
    if (parser->tally || parser->missing)
        return parser->tally ? MODE_TALLY : MODE_MISSING;
    if (parser->quiet)
        return MODE_QUIET;
    if (parser->file_list_mode != MODE_LINES)
        return parser->file_list_mode;
    return parser->count ? MODE_COUNT : parser->json ? MODE_JSON : MODE_LINES;
}

static void validate_follow(const option_parser *parser) {
    const grep_options *options = parser->options;
    const search_request *request = &options->request;
    reject_combination(parser, "--follow", options->mode == MODE_COUNT, "-c");
    reject_combination(parser, "--follow", options->mode == MODE_FILES_WITHOUT_MATCH, "-L");
    reject_combination(parser, "--follow", counts_entries(options), "--tally or --missing");
    reject_combination(parser, "--follow",
                       request->search.directories == RIDDLE_DIRECTORIES_RECURSE, "-r");
    reject_combination(parser, "--follow", request->search.binary_mode == RIDDLE_BINARY_SKIP, "-I");
    reject_combination(parser, "--follow", options->output_count, "--output");
    reject_combination(parser, "--follow", request->records.is_paired, "--paired");
    if (has_fields(options) && request->records.format != RIDDLE_FORMAT_JSONL &&
        !request->records.no_header)
        fail_usage(parser->command, "--follow starts after a table's header, so --field needs "
                                    "--format jsonl, or --no-header and a column's number");
}

/* A pair has no line number or offset, and is printed as a whole. */
static void validate_paired(const option_parser *parser) {
    const grep_options *options = parser->options;
    if (options->request.path_count != 2)
        fail_usage(parser->command, "--paired takes two files, not %zu",
                   options->request.path_count);
    reject_combination(parser, "--paired", options->line_numbers || options->byte_offsets,
                       "-n or -b");
    reject_combination(parser, "--paired", options->mode == MODE_JSON, "--json");
    reject_combination(parser, "--paired", has_context_option(parser), "context");
}

static bool get_directory_status(const char *path, struct stat *status) {
    char *copy = check_allocation(strdup(path));
    bool exists = stat(dirname(copy), status) == 0;
    free(copy);
    return exists;
}

static const char *get_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The files need not exist yet. */
static bool is_same_output(const char *first_path, const char *second_path) {
    struct stat first, second;
    return is_same_file(first_path, second_path) ||
           (strcmp(get_file_name(first_path), get_file_name(second_path)) == 0 &&
            get_directory_status(first_path, &first) &&
            get_directory_status(second_path, &second) && first.st_dev == second.st_dev &&
            first.st_ino == second.st_ino);
}

static void validate_output(const option_parser *parser) {
    const grep_options *options = parser->options;
    reject_combination(parser, "--output", !prints_records(options),
                       "-c, -l, -L, -q, --tally or --missing");
    reject_combination(parser, "--output", options->max_count == 0, "-m0");
    if (options->output_count == 1)
        return;
    if (!options->request.records.is_paired || options->only_matching)
        fail_usage(parser->command, "a second --output needs --paired, and no -o");
    if (is_same_output(options->output_paths[0], options->output_paths[1]))
        fail_usage(parser->command, "both --output files are %s", options->output_paths[0]);
}

static void resolve_search_options(const option_parser *parser) {
    grep_options *options = parser->options;
    riddle_search_options *search = &options->request.search;
    search->boundary = parser->whole_lines   ? RIDDLE_WHOLE_LINE
                       : parser->whole_words ? RIDDLE_WHOLE_WORD
                                             : RIDDLE_ANYWHERE;
    bool needs_one_line = options->mode == MODE_QUIET || options->mode == MODE_FILES_WITH_MATCHES ||
                          options->mode == MODE_FILES_WITHOUT_MATCH;
    search->max_count = needs_one_line                       ? 1
                        : options->max_count == NO_MAX_COUNT ? 0
                                                             : options->max_count;
    search->rewinds_stdin = search->max_count == options->max_count;
    if (options->mode == MODE_LINES && has_context_option(parser)) {
        search->before_context =
            (parser->before.is_given ? parser->before : parser->around).line_count;
        search->after_context =
            (parser->after.is_given ? parser->after : parser->around).line_count;
        search->marks_groups = options->group_separator;
    } else {
        options->group_separator = nullptr;
    }
}

/* Why an entry with a NUL would never match; nullptr if it could. */
static const char *get_nul_problem(const grep_options *options) {
    if (options->request.search.has_nul_terminators)
        return "-z ends the lines of the data with NUL, but entries still end in a newline";
    if (options->request.search.binary_mode == RIDDLE_BINARY_AS_TEXT ||
        options->request.lists.verbatim)
        return nullptr;
    return "for UTF-16 without a byte order mark, give --list-encoding; to match NUL bytes, give "
           "-a";
}

/* Reading the file that receives the lines would never end. */
static void exclude_output_file(grep_options *options) {
    if (prints_records(options) && options->max_count > 1 &&
        fstat(STDOUT_FILENO, &options->output_status) == 0)
        options->request.source.output_status = &options->output_status;
}

void parse_grep_options(grep_options *options, const command *grep, int argc, char **argv) {
    *options = (grep_options){.max_count = NO_MAX_COUNT, .group_separator = "--"};
    init_search_request(&options->request);
    option_parser parser = {.command = grep, .options = options, .color = COLOR_AUTO};
    int first_operand = parse_options(grep, argc, argv, handle_option, &parser);
    if (options->request.lists.sources.size == 0 && first_operand < argc)
        add_list_source(&options->request.lists.sources, argv[first_operand++], false);
    finish_search_request(&options->request, grep, argv + first_operand,
                          (size_t)(argc - first_operand));
    options->request.lists.nul_problem = get_nul_problem(options);

    options->mode = choose_mode(&parser);
    options->tally_format = parser.quiet ? TALLY_QUIET : parser.json ? TALLY_JSON : TALLY_TEXT;
    if (options->follows)
        validate_follow(&parser);
    if (options->request.records.is_paired)
        validate_paired(&parser);
    if (options->output_count)
        validate_output(&parser);
    resolve_search_options(&parser);
    exclude_output_file(options);
    options->is_terminal = !options->output_count && isatty(STDOUT_FILENO);
    options->is_line_buffered |= options->is_terminal || options->follows;
    load_colors(&options->colors, parser.color == COLOR_ALWAYS ||
                                      (parser.color == COLOR_AUTO && options->is_terminal &&
                                       environment_allows_color()));
}

void free_grep_options(grep_options *options) {
    destroy_search_request(&options->request);
    for (size_t i = 0; i < BUFFER_COUNT(&options->glob_files, riddle_entries *); i++)
        riddle_entries_free(BUFFER_ITEMS(&options->glob_files, riddle_entries *)[i]);
    buffer_free(&options->glob_files);
}
