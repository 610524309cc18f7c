/* The calls of riddle/feed.h: opening an input, telling a compiled list from text, and reading. */
#include "riddle/feed.h"

#include <stdlib.h>

#include "feed/archive_members.h"
#include "feed/detection.h"
#include "feed/reader.h"
#include "feed/report.h"
#include "feed/rules.h"
#include "feed/typed_lines.h"
#include "io/source.h"
#include "list/builder.h"

/* Enough to see past any banner. */
enum { SAMPLE_SIZE = 128 << 10, MAGIC_SIZE = 16 };

/* A list is held in memory, so it may expand less than data may. */
enum { EXPANSION_ALLOWANCE = 64 << 20, MAX_EXPANSION_RATIO = 1000 };

struct riddle_feed {
    riddle_feed_options options;
    enum { INPUT_PATH, INPUT_STREAM, INPUT_ENTRIES, INPUT_CONSUMED } input;
    riddle_source *root;   /* nullptr while suspended, and for a compiled list or entries */
    riddle_source *source; /* the current member of `root`, or `root` itself if it is no archive */
    riddle_list *compiled;
    riddle_bytes entries;
    feed_format format;
    riddle_array sample; /* a copy of the first lines, if `format` points into them */
    char name[];
};

/* The path of the member that is being read. */
static const char *get_current_path(const riddle_feed *feed) {
    return feed->source ? riddle_source_get_info(feed->source)->path : feed->name;
}

static riddle_status set_feed_error(const riddle_feed *feed, riddle_status status,
                                    riddle_error *error) {
    if (status == RIDDLE_OK)
        return status;
    if (status == RIDDLE_ERROR_DAMAGED)
        riddle_set_error(error, status,
                         "the compiled list is corrupt or truncated; build or fetch it again");
    else
        riddle_set_status_error(error, status);
    riddle_set_error_location(error, get_current_path(feed), 0);
    return status;
}

static riddle_status validate_options(const riddle_feed_options *options, riddle_error *error) {
    if (options->column_count > MAX_FEED_COLUMNS || options->label_column_count > MAX_FEED_COLUMNS)
        return riddle_set_error(error, RIDDLE_ERROR_ARGUMENT,
                                "there are more than %d columns or label columns",
                                MAX_FEED_COLUMNS);
    if (!options->label_column_count || options->column_count)
        return RIDDLE_OK;
    riddle_set_error(error, RIDDLE_ERROR_ARGUMENT, "a label column needs a column of entries");
    if (error)
        error->detail = RIDDLE_FEED_LABEL_WITHOUT_COLUMN;
    return RIDDLE_ERROR_ARGUMENT;
}

/* Closes `*feed` unless `status` is RIDDLE_OK. */
static riddle_status finish_opening(riddle_feed **feed, riddle_status status) {
    if (status != RIDDLE_OK) {
        riddle_feed_close(*feed);
        *feed = nullptr;
    }
    return status;
}

static riddle_status create_feed(riddle_feed **result, const char *name,
                                 const riddle_feed_options *options, riddle_error *error) {
    size_t name_size = strlen(name) + 1;
    riddle_feed *feed = *result = calloc(1, sizeof *feed + name_size);
    if (!feed) {
        riddle_set_status_error(error, RIDDLE_ERROR_MEMORY);
        return RIDDLE_ERROR_MEMORY;
    }
    memcpy(feed->name, name, name_size);
    if (options)
        memcpy(&feed->options, options, min_size(options->struct_size, sizeof *options));
    feed->input = INPUT_STREAM;
    feed->format = riddle_make_default_format(&feed->options);
    return finish_opening(result, validate_options(&feed->options, error));
}

/* A named encoding is applied only once the input has proved to be no compiled list. */
static riddle_source_options make_source_options(const riddle_feed *feed) {
    const riddle_feed_options *options = &feed->options;
    return (riddle_source_options){.struct_size = sizeof(riddle_source_options),
                                   .encoding = options->encoding,
                                   .reject_invalid_text = true,
                                   .verbatim = options->verbatim,
                                   .skip_transcoding = options->encoding,
                                   .threads = options->threads,
                                   .on_progress = options->on_progress,
                                   .should_stop = options->should_stop,
                                   .context = options->progress_context,
                                   .expansion_allowance = EXPANSION_ALLOWANCE,
                                   .max_expansion_ratio = MAX_EXPANSION_RATIO};
}

static void close_source(riddle_feed *feed) {
    riddle_source_close(feed->root);
    feed->root = feed->source = nullptr;
    array_free(&feed->sample);
}

static riddle_status open_compiled(riddle_feed *feed, riddle_error *error) {
    riddle_status status;
    if (feed->input == INPUT_PATH && feed->source == feed->root &&
        riddle_source_get_info(feed->source)->is_seekable) {
        status = riddle_list_open(&feed->compiled, feed->name);
    } else {
        riddle_array contents = {};
        riddle_status read_status =
            riddle_read_whole_source(feed->source, SIZE_MAX, &contents, error);
        status = read_status == RIDDLE_OK
                     ? riddle_list_load(&feed->compiled, array_to_bytes(&contents))
                     : RIDDLE_OK;
        array_free(&contents);
        if (read_status != RIDDLE_OK)
            return read_status;
    }
    status =
        set_feed_error(feed, status == RIDDLE_ERROR_FORMAT ? RIDDLE_ERROR_DAMAGED : status, error);
    if (status == RIDDLE_OK)
        feed->format.kind = riddle_list_describe(feed->compiled).kind;
    return status;
}

/* Returns the whole lines among the first bytes: a header that is cut could seem to have other
 * columns. The start of a sole line still shows its format. */
static span get_whole_lines(riddle_bytes start) {
    span sample = span_from_bytes(start);
    if (start.size < SAMPLE_SIZE)
        return sample;
    sample.end = sample.start + SAMPLE_SIZE;
    const uint8_t *end = sample.end;
    while (end > sample.start && !is_one_of(end[-1], "\r\n"))
        end--;
    /* A final CR may be half of a CRLF. */
    end -= end > sample.start && end == sample.end && end[-1] == '\r';
    return end > sample.start ? (span){sample.start, end} : sample;
}

static riddle_status detect_text(riddle_feed *feed, riddle_error *error) {
    riddle_source *source = feed->source;
    if (feed->options.encoding)
        riddle_enable_transcoding(source);
    span sample = get_whole_lines(riddle_peek_source(source, SAMPLE_SIZE));
    if (source->error.status != RIDDLE_OK)
        return riddle_copy_source_error(error, &source->error, get_current_path(feed));
    span name = span_from_string(source->name);
    if (is_empty(sample) && consume_suffix(&name, ".riddle"))
        return set_feed_error(feed, RIDDLE_ERROR_DAMAGED, error);
    if (feed->options.column_count) {
        feed->sample.size = 0;
        if (!array_append(&feed->sample, sample.start, span_size(sample)))
            return set_feed_error(feed, RIDDLE_ERROR_MEMORY, error);
        sample = array_to_span(&feed->sample);
    }
    riddle_status status =
        riddle_detect_feed_format(&feed->format, &feed->options, sample, source->name, error);
    if (status != RIDDLE_OK)
        riddle_set_error_location(error, get_current_path(feed), 0);
    return status;
}

/* Moves to the next member and detects its format. After the last, `source` is nullptr. */
static riddle_status open_next_member(riddle_feed *feed, riddle_error *error) {
    riddle_status status = riddle_next_list_member(feed->root, &feed->source, error);
    if (status != RIDDLE_OK || !feed->source)
        return status;
    return riddle_list_is_compiled(riddle_peek_source(feed->source, MAGIC_SIZE))
               ? open_compiled(feed, error)
               : detect_text(feed, error);
}

/* Continues from `status`, the result of opening the feed's `root`. */
static riddle_status detect_input(riddle_feed *feed, riddle_status status, riddle_error *error) {
    if (status == RIDDLE_OK)
        status = open_next_member(feed, error);
    if (status != RIDDLE_OK || (feed->source && !feed->compiled))
        return status;
    /* A compiled list may be taken from the feed, which would lose any later member. */
    if (feed->compiled)
        status = riddle_next_list_member(feed->root, &feed->source, error);
    if (status == RIDDLE_OK && (!feed->compiled || feed->source)) {
        status = riddle_set_error(error, RIDDLE_ERROR_FORMAT, "%s",
                                  feed->compiled
                                      ? "the archive has a compiled list and other files; unpack it"
                                      : "the archive has no list");
        riddle_set_error_location(error, feed->name, 0);
    }
    close_source(feed);
    return status;
}

static riddle_status open_path(riddle_feed *feed, riddle_error *error) {
    riddle_source_options options = make_source_options(feed);
    feed->input = INPUT_PATH;
    return detect_input(feed, riddle_source_open(&feed->root, feed->name, &options, error), error);
}

riddle_status riddle_feed_open(riddle_feed **feed, const char *path,
                               const riddle_feed_options *options, riddle_error *error) {
    riddle_status status = create_feed(feed, path, options, error);
    return status == RIDDLE_OK ? finish_opening(feed, open_path(*feed, error)) : status;
}

riddle_status riddle_feed_open_fd(riddle_feed **feed, int fd, const char *name,
                                  const riddle_feed_options *options, riddle_error *error) {
    riddle_status status = create_feed(feed, name, options, error);
    if (status != RIDDLE_OK)
        return status;
    riddle_source_options source_options = make_source_options(*feed);
    status = riddle_source_open_fd(&(*feed)->root, fd, name, &source_options, error);
    return finish_opening(feed, detect_input(*feed, status, error));
}

riddle_status riddle_feed_open_memory(riddle_feed **feed, riddle_bytes contents, const char *name,
                                      const riddle_feed_options *options, riddle_error *error) {
    riddle_status status = create_feed(feed, name, options, error);
    if (status != RIDDLE_OK)
        return status;
    riddle_source_options source_options = make_source_options(*feed);
    status = riddle_source_open_memory(&(*feed)->root, contents, name, &source_options, error);
    return finish_opening(feed, detect_input(*feed, status, error));
}

riddle_status riddle_feed_open_entries(riddle_feed **feed, riddle_bytes entries, const char *name,
                                       const riddle_feed_options *options, riddle_error *error) {
    riddle_status status = create_feed(feed, name, options, error);
    if (status != RIDDLE_OK)
        return status;
    (*feed)->input = INPUT_ENTRIES;
    (*feed)->entries = entries;
    (*feed)->format.is_exact = true;
    (*feed)->options.column_count = (*feed)->options.label_column_count = 0;
    return RIDDLE_OK;
}

void riddle_feed_close(riddle_feed *feed) {
    if (!feed)
        return;
    close_source(feed);
    riddle_list_free(feed->compiled);
    free(feed);
}

const char *riddle_feed_get_name(const riddle_feed *feed) {
    return feed->name;
}

riddle_kind riddle_feed_get_kind(const riddle_feed *feed) {
    return feed->format.kind;
}

riddle_list *riddle_feed_get_compiled(const riddle_feed *feed) {
    return feed->compiled;
}

riddle_list *riddle_feed_release_compiled(riddle_feed *feed) {
    riddle_list *list = feed->compiled;
    feed->compiled = nullptr;
    feed->input = list ? INPUT_CONSUMED : feed->input;
    return list;
}

void riddle_feed_suspend(riddle_feed *feed) {
    if (feed->input == INPUT_PATH && feed->root && !riddle_source_get_info(feed->root)->is_live)
        close_source(feed);
}

static void parse_entries(feed_parser *parser, span entries) {
    riddle_kind kind = parser->format->kind;
    for (bool has_line = true; has_line && !has_failed(parser);
         has_line = consume_prefix(&entries, "\n")) {
        span line = consume_until(&entries, "\n");
        if (kind == RIDDLE_KIND_TEXT)
            riddle_emit_entry(parser, &(list_key){.bytes = span_to_bytes(line)}, (span){});
        else if (riddle_parse_typed_line(parser, line) != OUTCOME_READ)
            riddle_fail_parser(parser, RIDDLE_ERROR_KIND, 0, "'%s' is no %s entry",
                               riddle_make_excerpt(line).text, riddle_kind_get_name(kind));
    }
    parser->statistics.row_count = 0;
}

static riddle_status read_text(riddle_feed *feed, riddle_list *list, riddle_bytes source_name,
                               riddle_error *error) {
    feed_parser parser = {
        .format = &feed->format, .list = list, .line_number = feed->format.preamble_line_count};
    size_t previous_count = riddle_list_get_entry_count(list);
    if (feed->input == INPUT_ENTRIES) {
        parse_entries(&parser, span_from_bytes(feed->entries));
    } else {
        riddle_skip_peeked_bytes(feed->source, feed->format.preamble_size);
        riddle_read_feed_text(&parser, feed->source);
    }
    if (parser.rules.size && !has_failed(&parser))
        riddle_resolve_rules(&parser, source_name);
    if (!has_failed(&parser))
        riddle_report_feed(&parser, get_current_path(feed),
                           riddle_list_get_entry_count(list) > previous_count);
    riddle_destroy_parser(&parser);
    if (error && has_failed(&parser)) {
        *error = parser.error;
        riddle_set_error_location(error, get_current_path(feed), parser.error.line_number);
    }
    return parser.error.status;
}

/* Each member is a source of its own in the list. */
static riddle_status read_member(riddle_feed *feed, riddle_list *list, riddle_error *error) {
    const char *path = feed->source ? feed->source->name : feed->name, *slash = strrchr(path, '/');
    riddle_bytes source_name = span_to_bytes(span_from_string(slash ? slash + 1 : path));
    riddle_status status = riddle_list_begin_source(list, source_name);
    if (status == RIDDLE_OK && !feed->compiled)
        return read_text(feed, list, source_name, error);
    if (status == RIDDLE_OK)
        status = riddle_list_add_list(list, feed->compiled);
    riddle_list_free(feed->compiled);
    feed->compiled = nullptr;
    return set_feed_error(feed, status, error);
}

riddle_status riddle_feed_read(riddle_feed *feed, riddle_list *list, riddle_error *error) {
    if (feed->input == INPUT_CONSUMED)
        return set_feed_error(feed, RIDDLE_ERROR_ARGUMENT, error);
    bool is_suspended = feed->input == INPUT_PATH && !feed->root && !feed->compiled;
    riddle_status status = is_suspended ? open_path(feed, error) : RIDDLE_OK;
    for (bool has_member = true; status == RIDDLE_OK && has_member; has_member = feed->source)
        if ((status = read_member(feed, list, error)) == RIDDLE_OK && feed->root)
            status = open_next_member(feed, error);
    close_source(feed);
    feed->input = INPUT_CONSUMED;
    return status;
}

riddle_status riddle_feed_load(riddle_list **list, const char *path,
                               const riddle_feed_options *options,
                               const riddle_list_options *list_options, riddle_error *error) {
    riddle_feed *feed;
    riddle_status status = riddle_feed_open(&feed, path, options, error);
    *list = status == RIDDLE_OK ? riddle_feed_release_compiled(feed) : nullptr;
    if (status == RIDDLE_OK && !*list) {
        riddle_list_options new_options = list_options ? *list_options : (riddle_list_options){};
        new_options.kind = riddle_feed_get_kind(feed);
        status = set_feed_error(feed, riddle_list_new(list, &new_options), error);
        if (status == RIDDLE_OK)
            status = riddle_feed_read(feed, *list, error);
    }
    if (status != RIDDLE_OK) {
        riddle_list_free(*list);
        *list = nullptr;
    }
    riddle_feed_close(feed);
    return status;
}
