/* The parsed command line of `riddle grep`. */
#ifndef RIDDLE_GREP_OPTIONS_H
#define RIDDLE_GREP_OPTIONS_H

#include <sys/stat.h>

#include "grep/colors.h"
#include "search_command.h"

typedef enum {
    MODE_LINES,
    MODE_JSON,
    MODE_COUNT,
    MODE_FILES_WITH_MATCHES,
    MODE_FILES_WITHOUT_MATCH,
    MODE_QUIET,
    MODE_TALLY,
    MODE_MISSING,
} output_mode;

typedef enum { NAMES_IF_MANY, NAMES_ALWAYS, NAMES_NEVER } name_policy;

constexpr uint64_t NO_MAX_COUNT = UINT64_MAX;

/* It points into itself, so do not copy it. */
typedef struct {
    search_request request;
    struct stat output_status;
    buffer glob_files;  /* of riddle_entries *, which the globs of --exclude-from point into */
    uint64_t max_count; /* as given, whereas the searcher's is 1 if one line decides the result */

    output_mode mode;
    enum { TALLY_TEXT, TALLY_JSON, TALLY_QUIET } tally_format; /* of --missing too */
    bool only_matching, line_numbers, byte_offsets, initial_tab, nul_after_name;
    name_policy names;
    const char *group_separator; /* nullptr for none */
    bool follows;
    const char *output_paths[2];
    size_t output_count;
    bool is_line_buffered;
    bool is_terminal; /* standard output */
    grep_colors colors;
} grep_options;

void parse_grep_options(grep_options *options, const command *grep, int argc, char **argv);
void free_grep_options(grep_options *options);

static inline bool is_inverted(const grep_options *options) {
    return options->request.search.selection == RIDDLE_SELECT_NOT_MATCHING;
}

/* Whether the data is in a record format other than lines. */
static inline bool has_fields(const grep_options *options) {
    return options->request.search.records;
}

static inline bool counts_entries(const grep_options *options) {
    return options->mode == MODE_TALLY || options->mode == MODE_MISSING;
}

static inline bool prints_records(const grep_options *options) {
    return options->mode == MODE_LINES || options->mode == MODE_JSON;
}

static inline bool prints_whole_records(const grep_options *options) {
    return options->mode == MODE_LINES && !options->only_matching;
}

#endif
