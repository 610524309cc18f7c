#include "lists/set.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/input.h"
#include "common/quantity.h"
#include "lists/feed_messages.h"

void fail_unless_list_ok(const char *name, riddle_status status) {
    if (status == RIDDLE_ERROR_DAMAGED)
        fail("%s: the compiled list is corrupt or truncated; build or fetch it again", name);
    if (status != RIDDLE_OK)
        fail("%s: %s", name, get_status_text(status));
}

static const char *get_load_remedy(int detail) {
    switch (detail) {
    case RIDDLE_LOAD_KIND_DIFFERS:
        return "to change --kind, build it again from its text";
    case RIDDLE_LOAD_WINDOW_DIFFERS:
        return "to change --kmer or --ngram, build it again from its text";
    case RIDDLE_LOAD_FOLDING_DIFFERS:
        return "give -i to ignore case in all";
    case RIDDLE_LOAD_UNUSED_COLUMNS:
        return "--column applies to the text of a list, not to the data";
    case RIDDLE_LOAD_FILTER_HAS_CASE:
        return "to ignore case, it must be built with -i";
    default:
        return nullptr;
    }
}

[[noreturn]] static void fail_with_load_error(const riddle_error *error,
                                              const list_options *options) {
    const char *remedy = get_load_remedy(error->detail);
    if (remedy)
        fail("%s: %s; %s", error->path, error->message, remedy);
    fail_with_feed_error(error, options);
}

/* The caller frees the result. */
static riddle_list_input *make_inputs(const buffer *sources) {
    size_t count = BUFFER_COUNT(sources, entry_source);
    riddle_list_input *inputs = check_allocation(calloc(count + 1, sizeof *inputs));
    for (size_t i = 0; i < count; i++) {
        entry_source source = BUFFER_ITEMS(sources, entry_source)[i];
        if (source.is_path)
            inputs[i] = (riddle_list_input){.name = get_display_name(source.text),
                                            .type = is_stdin_path(source.text) ? RIDDLE_INPUT_FD
                                                                               : RIDDLE_INPUT_PATH,
                                            .fd = STDIN_FILENO};
        else
            inputs[i] = (riddle_list_input){.name = "(command line)",
                                            .type = RIDDLE_INPUT_ENTRIES,
                                            .bytes = {source.text, strlen(source.text)}};
    }
    return inputs;
}

/* Loads into `*set`, or if that is nullptr into `*list`. `load` has the caller's own settings. */
static bool load_lists(const list_options *options, riddle_load_options load, riddle_list_set **set,
                       riddle_list **list, riddle_error *error) {
    riddle_feed_options feed_options = make_feed_options(options);
    riddle_list_input *inputs = make_inputs(&options->sources);
    riddle_list_input *exceptions = make_inputs(&options->exceptions);
    load.struct_size = sizeof load;
    load.inputs = inputs;
    load.input_count = BUFFER_COUNT(&options->sources, entry_source);
    load.exceptions = exceptions;
    load.exception_count = BUFFER_COUNT(&options->exceptions, entry_source);
    load.feed = &feed_options;
    load.window_size = options->window_size;
    load.use.ignore_case = options->ignore_case;
    load.use.utf8 = options->utf8;
    load.use.threads = (unsigned)options->threads;
    riddle_status status = set ? riddle_list_set_load(set, &load, error)
                               : riddle_list_merge_inputs(list, &load, error);
    free(inputs);
    free(exceptions);
    return status == RIDDLE_OK;
}

riddle_list *merge_lists(const list_options *options, riddle_list_options output) {
    riddle_list *list;
    riddle_error error;
    riddle_load_options load = {
        .filter_rate = output.filter_rate, .use_seed = output.use_seed, .seed = output.seed};
    if (!load_lists(options, load, nullptr, &list, &error))
        fail_with_load_error(&error, options);
    return list;
}

static bool load_set(list_set *set, const list_options *options, riddle_list_use use,
                     riddle_error *error) {
    *set = (list_set){.has_exact_keys = options->exact || options->verbatim};
    if (!load_lists(options, (riddle_load_options){.use = use}, &set->lists, nullptr, error))
        return false;
    set->info = riddle_list_set_describe(set->lists);
    if (set->info.filter_name && !options->no_warnings)
        print_message("%s: answers are approximate: this Bloom filter also passes up to %s of the "
                      "keys that are not listed",
                      set->info.filter_name, format_rate(set->info.filter_rate).text);
    return true;
}

void open_list_set(list_set *set, const list_options *options, riddle_list_use use) {
    riddle_error error;
    if (!load_set(set, options, use, &error))
        fail_with_load_error(&error, options);
}

bool try_open_list_set(list_set *set, const list_options *options, riddle_list_use use) {
    riddle_error error;
    bool is_loaded = load_set(set, options, use, &error);
    if (!is_loaded)
        print_error(&error);
    return is_loaded;
}

void init_set_from_list(list_set *set, riddle_list *list) {
    *set = (list_set){};
    fail_unless_ok(riddle_list_set_new(&set->lists));
    fail_unless_ok(riddle_list_set_add(set->lists, list, nullptr));
    set->info = riddle_list_set_describe(set->lists);
}

void close_list_set(list_set *set) {
    riddle_list_set_free(set->lists);
}

riddle_list *open_compiled(const char *path) {
    /* With these options any text opens, and so gets the message below. */
    riddle_feed_options options = {
        .struct_size = sizeof options, .is_kind_explicit = true, .exact = true, .allows_nul = true};
    riddle_feed *feed;
    riddle_error error;
    const char *name = get_display_name(path);
    if ((is_stdin_path(path) ? riddle_feed_open_fd(&feed, STDIN_FILENO, name, &options, &error)
                             : riddle_feed_open(&feed, path, &options, &error)) != RIDDLE_OK)
        fail_with_feed_error(&error, nullptr);
    riddle_list *list = riddle_feed_release_compiled(feed);
    riddle_feed_close(feed);
    if (!list)
        fail("%s: not a compiled list (bad magic number); 'riddle build' makes one", name);
    return list;
}

static void fail_unless_read(riddle_status status, const riddle_error *error) {
    if (status != RIDDLE_OK)
        fail_unless_list_ok(error->path, status);
}

void find_in_set(const list_set *set, const riddle_bytes *keys, size_t key_count,
                 uint32_t *results) {
    riddle_error error;
    fail_unless_read(
        set->has_exact_keys && set->info.kind == RIDDLE_KIND_TEXT
            ? riddle_list_set_find_many(set->lists, keys, key_count, results, nullptr, &error)
            : riddle_list_set_find_pasted(set->lists, keys, key_count, results, &error),
        &error);
}

uint32_t find_binary_in_set(const list_set *set, riddle_entry_type type, const void *key) {
    uint32_t entry_id;
    bool is_excepted;
    riddle_error error;
    fail_unless_read(
        riddle_list_set_find_binary(set->lists, type, key, &entry_id, &is_excepted, &error),
        &error);
    return is_excepted ? EXCEPTED : entry_id;
}

void get_set_entry(const list_set *set, size_t entry_id, riddle_set_entry *entry) {
    riddle_error error;
    fail_unless_read(riddle_list_set_get_entry(set->lists, entry_id, entry, &error), &error);
}
