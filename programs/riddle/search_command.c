#include "search_command.h"

#include <strings.h>
#include <unistd.h>

#include "common/input.h"
#include "common/mapping.h"
#include "common/output.h"
#include "common/progress.h"

const char *const format_names[] = {"lines", "csv", "tsv", "jsonl", "fastq", "fasta"};

const option_choices search_choices[] = {KIND_CHOICES, FORMAT_CHOICES, {}};

void init_search_request(search_request *request) {
    *request = (search_request){.lists = default_list_options(RIDDLE_KIND_TEXT),
                                .search = {.struct_size = sizeof request->search,
                                           .source = &request->source,
                                           .directories = RIDDLE_DIRECTORIES_READ},
                                .source = {.struct_size = sizeof request->source,
                                           .on_progress = count_read_bytes,
                                           .on_mapping = track_mapping},
                                .records = {.struct_size = sizeof request->records}};
}

void destroy_search_request(search_request *request) {
    free_list_options(&request->lists);
    buffer_free(&request->globs);
    buffer_free(&request->fields);
}

static char parse_delimiter(const char *text) {
    if (strcmp(text, "\\t") == 0 || strcmp(text, "tab") == 0)
        return '\t';
    if (strlen(text) != 1 || (uint8_t)*text >= 0x80 || strchr("\"\r\n", *text))
        fail("invalid --delimiter '%s': give one ASCII character other than a quote, or \\t", text);
    return *text;
}

static void add_glob(search_request *request, riddle_glob_action action, const char *pattern) {
    BUFFER_PUSH(&request->globs, riddle_glob) = (riddle_glob){action, {pattern, strlen(pattern)}};
}

bool handle_search_option(search_request *request, parsed_option option) {
    const char *text = option.argument;
    // clang-format off
    switch (option.id) {
    case 'e':
    case 'f': add_list_source(&request->lists.sources, text, option.id == 'f'); break;
    case OPTION_ENCODING: request->source.encoding = text; break;
    case OPTION_FIELD: BUFFER_PUSH(&request->fields, const char *) = text; break;
    case OPTION_FORMAT:
        request->records.format = RIDDLE_FORMAT_LINES + parse_choice("--format", text, format_names, COUNT_OF(format_names));
        break;
    case OPTION_DELIMITER: request->records.delimiter = parse_delimiter(text); break;
    case OPTION_NO_HEADER: request->records.no_header = true; break;
    case OPTION_INCLUDE: add_glob(request, RIDDLE_GLOB_INCLUDE, text); break;
    case OPTION_EXCLUDE: add_glob(request, RIDDLE_GLOB_EXCLUDE, text); break;
    case OPTION_EXCLUDE_DIR: add_glob(request, RIDDLE_GLOB_EXCLUDE_DIRECTORY, text); break;
    default: return handle_list_option(&request->lists, option);
    }
    // clang-format on
    return true;
}

/* /dev/stdin reopens a regular file, and so consumes nothing that the search would read. */
static bool consumes_stdin(const char *path) {
    return is_stdin_path(path) || (strcmp(path, "/dev/stdin") == 0 && !is_same_file("-", path));
}

static bool has_list_on_stdin(const buffer *lists) {
    const entry_source *sources = BUFFER_ITEMS(lists, entry_source);
    for (size_t i = 0; i < BUFFER_COUNT(lists, entry_source); i++)
        if (sources[i].is_path && consumes_stdin(sources[i].text))
            return true;
    return false;
}

/* The list would consume all of standard input, and the search would find nothing. A terminal can
 * supply both. */
static void reject_stdin_twice(const search_request *request, const command *searching_command) {
    bool searches_stdin =
        request->path_count == 0 && request->search.directories != RIDDLE_DIRECTORIES_RECURSE;
    for (size_t i = 0; i < request->path_count; i++)
        searches_stdin |= is_stdin_path(request->paths[i]);
    if (searches_stdin &&
        (has_list_on_stdin(&request->lists.sources) ||
         has_list_on_stdin(&request->lists.exceptions)) &&
        !isatty(STDIN_FILENO))
        fail_usage(searching_command, "a list is standard input, so name the files to search");
}

void finish_search_request(search_request *request, const command *searching_command,
                           char **operands, size_t operand_count) {
    if (request->lists.sources.size == 0)
        fail_usage(searching_command, "no entries given; use -f LIST or -e ENTRY");
    request->paths = (const char *const *)operands;
    request->path_count = operand_count;
    reject_stdin_twice(request, searching_command);

    riddle_record_options *records = &request->records;
    records->fields = BUFFER_ITEMS(&request->fields, const char *);
    records->field_count = BUFFER_COUNT(&request->fields, const char *);
    if (records->field_count || records->format > RIDDLE_FORMAT_LINES || records->is_paired)
        request->search.records = records;
    else if (records->delimiter || records->no_header)
        fail_usage(searching_command, "--delimiter and --no-header require --field or --format");
    request->search.threads = (unsigned)request->lists.threads;
    request->search.globs = BUFFER_ITEMS(&request->globs, riddle_glob);
    request->search.glob_count = BUFFER_COUNT(&request->globs, riddle_glob);
    request->source.verbatim = request->search.keeps_cr = request->lists.verbatim;
    request->search.ignores_utf16_strings |= request->lists.verbatim;
}

riddle_list_use get_request_list_use(const search_request *request, bool shows_entries,
                                     list_options *loading) {
    bool is_whole = request->search.boundary == RIDDLE_WHOLE_LINE;
    *loading = request->lists;
    /* Loading the Unicode tables would slow the start of a search that does not use them. */
    loading->utf8 &= loading->ignore_case || request->search.boundary == RIDDLE_WHOLE_WORD;
    loading->matches_whole_lines = is_whole && !request->search.records;
    bool looks_up_keys = is_whole && request->search.records;
    /* The files' format is not known yet, and a read's ID is looked up whole, as is a sequence. */
    bool may_look_up_keys = is_whole && request->lists.kind == RIDDLE_KIND_DNA;
    for (size_t i = 0; i < request->records.field_count; i++)
        may_look_up_keys |= strcasecmp(request->records.fields[i], "id") == 0;
    return (riddle_list_use){.scans = !looks_up_keys,
                             .many_keys = looks_up_keys || may_look_up_keys,
                             .forgets_case = !shows_entries};
}

void open_request_lists(list_set *set, const search_request *request, bool shows_entries) {
    list_options loading;
    riddle_list_use use = get_request_list_use(request, shows_entries, &loading);
    open_list_set(set, &loading, use);
    if (set->info.text_filter_name && request->search.boundary != RIDDLE_WHOLE_LINE)
        fail("%s: a Bloom filter of text matches only whole lines; use grep -x, join or check",
             set->info.text_filter_name);
}

bool run_search(const search_request *request, const list_set *set, const riddle_sink *sink) {
    riddle_error error;
    start_progress_for_operands("searching", (char *const *)request->paths, request->path_count);
    /* Even --format=lines has an effect: it turns off the detection of reads. */
    riddle_search_options options = request->search;
    options.records = &request->records;
    riddle_status status = riddle_search_paths(set->lists, request->paths, request->path_count,
                                               &options, sink, &error);
    progress_finish();
    if (status != RIDDLE_OK)
        print_search_error(&error);
    return status == RIDDLE_OK;
}

void print_search_error(const riddle_error *error) {
    riddle_error with_remedy = *error;
    const char *remedy =
        error->detail == RIDDLE_RECORD_UNKNOWN_FORMAT   ? "; give --format or --delimiter"
        : error->detail == RIDDLE_RECORD_MISSING_HEADER ? "; give --no-header, or the column's name"
                                                        : "";
    strncat(with_remedy.message, remedy, sizeof error->message - 1 - strlen(error->message));
    output_flush();
    print_error(&with_remedy);
}

bool is_new_header(header_tracker *tracker, const riddle_search_file *file) {
    const riddle_record_layout *layout = &file->layout;
    if (layout->format == RIDDLE_FORMAT_LINES)
        return false;
    riddle_bytes names = layout->column_names;
    bool is_first = !tracker->has_file;
    if (!is_first && layout->format == tracker->format && layout->delimiter == tracker->delimiter &&
        names.size == tracker->column_names.size &&
        bytes_equal(names.data, buffer_data(&tracker->column_names), names.size))
        return false;
    if (!is_first) {
        output_flush();
        print_message("%s: warning: the columns differ from those of the previous file, so the "
                      "output has more than one table",
                      file->path);
    }
    *tracker = (header_tracker){
        true, layout->format, layout->delimiter, {tracker->column_names.region, 0}};
    buffer_append(&tracker->column_names, names.data, names.size);
    return true;
}

bool write_sink_output(void *, riddle_bytes data) {
    output_write(data.data, data.size);
    return true;
}

bool flush_sink_output(void *) {
    output_flush();
    return true;
}

void print_sink_warning(void *, const riddle_error *warning) {
    output_flush();
    print_message("%s: warning: %s", warning->path, warning->message);
}

void free_worker_buffer(void *, void *worker_state) {
    buffer_free(worker_state);
}

void submit_output(const riddle_batch *batch, buffer *text) {
    if (text->size)
        riddle_output_append(batch->output, buffer_data(text), text->size);
    text->size = 0;
}
