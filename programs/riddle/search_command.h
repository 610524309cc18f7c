/* What grep, report, join and replace share: the options that choose lists, files and fields, and
 * the call of the searcher. */
#ifndef RIDDLE_SEARCH_COMMAND_H
#define RIDDLE_SEARCH_COMMAND_H

#include "lists/set.h"
#include "riddle/search.h"

enum {
    OPTION_ENCODING = OPTION_AFTER_LISTS,
    OPTION_FIELD,
    OPTION_FORMAT,
    OPTION_DELIMITER,
    OPTION_NO_HEADER,
    OPTION_INCLUDE,
    OPTION_EXCLUDE,
    OPTION_EXCLUDE_DIR,
    OPTION_AFTER_SEARCH, /* the first ID for a command's own options */
};

// clang-format off
#define ENTRY_OPTIONS \
    {'f', "file", "LIST", "read entries from LIST; may repeat"}, \
    {'e', "regexp", "ENTRY", "use ENTRY as an entry; may repeat"}, \
    KIND_OPTIONS, EXCEPT_OPTION, TEXT_OPTIONS
#define RECORD_OPTIONS \
    {OPTION_FIELD, "field", "NAME|N", "match only in this column, JSON path or part of a read; may repeat"}, \
    {OPTION_FORMAT, "format", "FORMAT", "read the data in this record format instead of detecting it"}, \
    {OPTION_DELIMITER, "delimiter", "CHAR", "split the data's columns at CHAR instead of detecting it"}, \
    {OPTION_NO_HEADER, "no-header", nullptr, "read the first row of a table as a record"}
#define ENCODING_OPTION {OPTION_ENCODING, "encoding", "NAME", "decode the data from this encoding, such as windows-1252"}
#define GLOB_OPTIONS \
    {OPTION_INCLUDE, "include", "GLOB", "search only files and archive members that match GLOB"}, \
    {OPTION_EXCLUDE, "exclude", "GLOB", "skip files and archive members that match GLOB"}, \
    {OPTION_EXCLUDE_DIR, "exclude-dir", "GLOB", "skip directories that match GLOB"}
#define FORMAT_CHOICES CHOICES(OPTION_FORMAT, format_names)
// clang-format on

/* From RIDDLE_FORMAT_LINES on. */
extern const char *const format_names[6];

/* For a command whose options with choices are --kind and --format. */
extern const option_choices search_choices[];

/* It points into itself, so do not copy it. */
typedef struct {
    list_options lists;
    const char *const *paths;
    size_t path_count;
    riddle_search_options search;
    riddle_source_options source;
    riddle_record_options records;
    buffer globs;  /* of riddle_glob */
    buffer fields; /* of const char * */
} search_request;

void init_search_request(search_request *request);
void destroy_search_request(search_request *request);

/* Returns whether the option is one that this header or lists/options.h defines. */
bool handle_search_option(search_request *request, parsed_option option);

/* Takes the operands as the paths to search, and checks the options together. */
void finish_search_request(search_request *request, const command *searching_command,
                           char **operands, size_t operand_count);

/* Returns how the lists of this search are to be prepared, and sets how they are to be read. */
riddle_list_use get_request_list_use(const search_request *request, bool shows_entries,
                                     list_options *loading);

/* Loads the lists for this search. `shows_entries` is false if no entry's text or label is printed.
 */
void open_request_lists(list_set *set, const search_request *request, bool shows_entries);

/* Searches with progress. Prints the error and returns false if the search as a whole fails. */
bool run_search(const search_request *request, const list_set *set, const riddle_sink *sink);

/* Prints the search's error with the option that remedies it. */
void print_search_error(const riddle_error *error);

/* The columns of the table that is being printed. It starts zeroed; free `column_names`. */
typedef struct {
    bool has_file;
    riddle_record_format format;
    char delimiter;
    buffer column_names;
} header_tracker;

/* For riddle_sink.begin_file: whether to print the file's header, which may be empty. That is so
 * for the first file and, with a warning, for one whose columns differ from the previous file's. */
bool is_new_header(header_tracker *tracker, const riddle_search_file *file);

/* For riddle_sink.write_output, flush_output and on_warning. */
bool write_sink_output(void *context, riddle_bytes data);
bool flush_sink_output(void *context);
void print_sink_warning(void *context, const riddle_error *warning);

/* For riddle_sink.finish_worker, where the worker state is a buffer. */
void free_worker_buffer(void *context, void *worker_state);

/* Hands `text` to the searcher and clears it: always, or once it has an efficient size. */
void submit_output(const riddle_batch *batch, buffer *text);

static inline void submit_full_output(const riddle_batch *batch, buffer *text) {
    if (text->size >= 64 << 10)
        submit_output(batch, text);
}

#endif
