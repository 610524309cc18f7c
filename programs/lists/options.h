/* The options of every command that reads lists. */
#ifndef RIDDLE_LISTS_OPTIONS_H
#define RIDDLE_LISTS_OPTIONS_H

#include "common/buffer.h"
#include "common/command.h"
#include "riddle/list.h"

enum {
    OPTION_KIND = OPTION_LONG_ONLY,
    OPTION_COLUMN,
    OPTION_LABEL_COLUMN,
    OPTION_LIST_ENCODING,
    OPTION_KMER,
    OPTION_NGRAM,
    OPTION_EXCEPT,
    OPTION_VERBATIM,
    OPTION_AFTER_LISTS, /* the first ID for a command's own options */
};

// clang-format off
#define KIND_OPTIONS \
    {OPTION_KIND, "kind", "KIND", "read lists as text, domain, ip, digest, url, email, mixed, glob, dna or passage"}, \
    {OPTION_KMER, "kmer", "K", "with --kind dna, match any K consecutive bases of an entry"}, \
    {OPTION_NGRAM, "ngram", "N", "with --kind passage, match any N consecutive words (default 13)"}, \
    {OPTION_COLUMN, "column", "NAME|N", "read entries from this CSV or TSV column, or JSON path; may repeat"}, \
    {OPTION_LABEL_COLUMN, "label-column", "NAME|N", "read labels from this column or path; repeat it for more attributes"}, \
    {OPTION_LIST_ENCODING, "list-encoding", "NAME", "decode list text from this encoding, such as windows-1252"}
#define TEXT_OPTIONS \
    {'i', "ignore-case", nullptr, "ignore the case of text entries, in every script"}, \
    {'F', "fixed-strings", nullptr, "take each line of a text list as an entry, byte for byte"}
#define EXCEPT_OPTION {OPTION_EXCEPT, "except", "LIST", "suppress the matches that LIST covers"}
#define KIND_CHOICES CHOICES(OPTION_KIND, kind_names)
// clang-format on

extern const char *const kind_names[RIDDLE_KIND_COUNT];

/* For a command whose only option with choices is --kind. */
extern const option_choices list_choices[];

typedef struct {
    const char *text; /* a path, or entries */
    bool is_path;
} entry_source;

typedef struct {
    buffer sources, exceptions; /* of entry_source */
    riddle_kind kind;
    bool has_kind;
    buffer columns, label_columns; /* of const char * */
    bool has_no_header;            /* the first row of a table is an entry */
    const char *encoding;          /* of list text; nullptr for UTF-8 */
    bool exact;                    /* -F */
    bool matches_whole_lines;      /* grep -x, for which the rows of a table are valid entries */
    bool ignore_case, verbatim;
    bool utf8; /* case and words are Unicode's: always, except under --verbatim in another locale */
    unsigned window_size;    /* of --kmer or --ngram; 0 if neither was given */
    riddle_kind window_kind; /* the kind that `window_size` is for */
    bool no_warnings;
    bool counts_progress;    /* with progress_advance */
    const char *nul_problem; /* why a text list may not hold NUL; nullptr where it may */
    size_t threads;
} list_options;

list_options default_list_options(riddle_kind kind);

/* Returns whether the option is one that this header defines, or -j. */
bool handle_list_option(list_options *options, parsed_option option);

void add_list_source(buffer *sources, const char *text, bool is_path);
void free_list_options(list_options *options);

const char *get_type_name(riddle_entry_type type);

#endif
