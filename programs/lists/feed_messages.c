#include "lists/feed_messages.h"

#include <stdio.h>

#include "common/input.h"
#include "riddle/source.h"

riddle_feed_options make_feed_options(const list_options *options) {
    if (options->window_size && options->kind != options->window_kind)
        fail("%s needs --kind %s", options->window_kind == RIDDLE_KIND_DNA ? "--kmer" : "--ngram",
             riddle_kind_get_name(options->window_kind));
    return (riddle_feed_options){
        .struct_size = sizeof(riddle_feed_options),
        .maps_files = true,
        .kind = options->kind,
        .is_kind_explicit = options->has_kind,
        .exact = options->exact,
        .verbatim = options->verbatim,
        .allows_rows = options->matches_whole_lines,
        .allows_nul = !options->nul_problem,
        .encoding = options->encoding,
        .columns = BUFFER_ITEMS(&options->columns, const char *),
        .column_count = BUFFER_COUNT(&options->columns, const char *),
        .label_columns = BUFFER_ITEMS(&options->label_columns, const char *),
        .label_column_count = BUFFER_COUNT(&options->label_columns, const char *),
        .has_no_header = options->has_no_header,
        .threads = (unsigned)options->threads,
        .on_progress = options->counts_progress ? count_read_bytes : nullptr,
        .on_warning = options->no_warnings ? nullptr : print_feed_warning};
}

static const char *get_remedy(int detail, const list_options *options) {
    switch (detail) {
    case RIDDLE_FEED_NEEDS_COLUMN:
        return options && options->kind != RIDDLE_KIND_TEXT
                   ? "select the entries with --column"
                   : "select the entries with --column, or give -F for the lines as they are";
    case RIDDLE_FEED_NEEDS_ENCODING:
        return "name the encoding, as in --list-encoding windows-1252, or give -F for the bytes as "
               "they are";
    case RIDDLE_SOURCE_BAD_ENCODING:
        return options && options->encoding ? "check --list-encoding" : nullptr;
    case RIDDLE_FEED_WRONG_KIND:
        return "is it another --kind, or a table that needs --column?";
    case RIDDLE_FEED_WRONG_COLUMN:
        return "is it another --kind, or another --column?";
    case RIDDLE_FEED_HAS_NUL:
        return options ? options->nul_problem : nullptr;
    case RIDDLE_FEED_IS_SEQUENCES:
        return "give --kind dna, or -F for the lines as they are";
    case RIDDLE_FEED_ONLY_EXCEPTIONS:
        return "to apply them to other lists, give it to --except";
    case RIDDLE_FEED_NOT_FOR_FILTER:
        return "leave out --bloom";
    case RIDDLE_FEED_LABEL_WITHOUT_COLUMN:
        return "--label-column needs --column";
    case RIDDLE_FEED_TRIMMED:
        return "-F keeps them";
    default:
        return nullptr;
    }
}

/* The remedy goes at the end of the first line, above any lines that quote the input. */
static riddle_error add_remedy(const riddle_error *error, const char *prefix,
                               const list_options *options) {
    const char *remedy = get_remedy(error->detail, options);
    char kind_remedy[64];
    if (error->detail >= RIDDLE_FEED_NEEDS_KIND) {
        snprintf(kind_remedy, sizeof kind_remedy, "give --kind %s, or -F for the lines as they are",
                 riddle_kind_get_name((riddle_kind)(error->detail - RIDDLE_FEED_NEEDS_KIND)));
        remedy = kind_remedy;
    }
    riddle_error result = *error;
    size_t line_size = strcspn(error->message, "\n");
    snprintf(result.message, sizeof result.message, "%s%.*s%s%s%s", prefix, (int)line_size,
             error->message, remedy ? "; " : "", remedy ? remedy : "", error->message + line_size);
    return result;
}

void print_feed_warning(void *, const riddle_error *warning) {
    riddle_error message = add_remedy(warning, "warning: ", nullptr);
    print_error(&message);
}

void fail_with_feed_error(const riddle_error *error, const list_options *options) {
    riddle_error message = add_remedy(error, "", options);
    fail_with_error(&message);
}
