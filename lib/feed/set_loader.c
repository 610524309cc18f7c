/* Opens several inputs, decides which of them one list can hold, and reads them. */
#include "riddle/set_loader.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "base/error.h"
#include "feed/list_shape.h"
#include "list/builder.h"
#include "list/set_subtract.h"
#include "list/set_union.h"

/* Each list is another pass over the data. */
enum { MAX_SEPARATE_LISTS = 8 };

typedef struct {
    const riddle_list_input *input;
    riddle_feed *feed;           /* nullptr once it has been read */
    riddle_list_options options; /* of a list that would hold this input alone */
    uint64_t compiled_count;     /* of its entries, if it is a compiled list */
    bool stays_separate;
    list_shape shape;      /* it merges only with inputs of this shape, or of ANY_SHAPE */
    bool is_selected;      /* for the list that is being built */
    size_t first_entry_id; /* in that list */
} open_input;

/* The inputs, or the exception lists. */
typedef struct {
    open_input *items;
    size_t count;
    riddle_feed_options feed_options;
    riddle_list_use use;
    unsigned window_size;
    bool needs_union; /* the set must act as one list, although an input stays separate */
    riddle_error *error;
} input_group;

/* Completes an error whose message is set. */
static riddle_status locate_error(riddle_error *error, riddle_status status, int detail,
                                  const char *name) {
    riddle_set_error_location(error, name, 0);
    error->detail = detail;
    return status;
}

static riddle_status check_status(riddle_error *error, riddle_status status, const char *name) {
    if (status == RIDDLE_ERROR_DAMAGED)
        riddle_set_error(error, status,
                         "the compiled list is corrupt or truncated; build or fetch it again");
    else if (status != RIDDLE_OK)
        riddle_set_status_error(error, status);
    return status == RIDDLE_OK ? status : locate_error(error, status, 0, name);
}

static riddle_status open_feed(open_input *item, const riddle_feed_options *options,
                               riddle_error *error) {
    const riddle_list_input *input = item->input;
    switch (input->type) {
    case RIDDLE_INPUT_PATH:
        return riddle_feed_open(&item->feed, input->name, options, error);
    case RIDDLE_INPUT_FD:
        return riddle_feed_open_fd(&item->feed, input->fd, input->name, options, error);
    case RIDDLE_INPUT_MEMORY:
        return riddle_feed_open_memory(&item->feed, input->bytes, input->name, options, error);
    case RIDDLE_INPUT_ENTRIES:
        return riddle_feed_open_entries(&item->feed, input->bytes, input->name, options, error);
    }
    return riddle_set_status_error(error, RIDDLE_ERROR_ARGUMENT);
}

static bool can_reopen(const riddle_list_input *input) {
    struct stat status;
    return input->type == RIDDLE_INPUT_MEMORY ||
           (input->type == RIDDLE_INPUT_PATH && stat(input->name, &status) == 0 &&
            S_ISREG(status.st_mode));
}

static void warn_if_expired(const input_group *group, const open_input *item, time_t expiry) {
    struct tm fields;
    char timestamp[32];
    if (!expiry || expiry > time(nullptr) || !group->feed_options.on_warning ||
        !gmtime_r(&expiry, &fields) || !strftime(timestamp, sizeof timestamp, "%FT%TZ", &fields))
        return;
    riddle_error warning;
    riddle_set_error(&warning, RIDDLE_OK, "the list expired at %s", timestamp);
    locate_error(&warning, RIDDLE_OK, RIDDLE_LOAD_EXPIRED, item->input->name);
    group->feed_options.on_warning(group->feed_options.warning_context, &warning);
}

void riddle_list_warn_of_unmatchable(const riddle_list *list, const char *name,
                                     riddle_warning_fn *on_warning, void *context) {
    riddle_list_info info = riddle_list_describe(list);
    if (!info.unmatchable_count || !on_warning)
        return;
    unsigned long long count = info.unmatchable_count;
    const char *subject = count == 1 ? "entry has" : "entries have";
    riddle_error warning;
    if (info.window_size)
        riddle_set_error(&warning, RIDDLE_OK, "%llu %s fewer than %u %s, and cannot match", count,
                         subject, info.window_size,
                         info.kind == RIDDLE_KIND_DNA ? "consecutive bases" : "words");
    else
        riddle_set_error(&warning, RIDDLE_OK,
                         "%llu %s a letter other than A, C, G, T or U, and cannot match", count,
                         subject);
    locate_error(&warning, RIDDLE_OK, RIDDLE_LOAD_UNMATCHABLE, name);
    on_warning(context, &warning);
}

static bool has_windows(riddle_kind kind) {
    return kind == RIDDLE_KIND_DNA || kind == RIDDLE_KIND_PASSAGE;
}

static riddle_status open_item(const input_group *group, open_input *item) {
    riddle_feed_options options = group->feed_options;
    riddle_status status = open_feed(item, &options, group->error);
    /* The exceptions of a text list are text too, unless they turn out to be a typed feed. */
    if (status != RIDDLE_OK && options.is_allowlist &&
        group->error->detail >= RIDDLE_FEED_NEEDS_KIND && can_reopen(item->input)) {
        options.kind = RIDDLE_KIND_MIXED;
        status = open_feed(item, &options, group->error);
    }
    if (status != RIDDLE_OK)
        return status;
    const riddle_list_use *use = &group->use;
    item->options = (riddle_list_options){.kind = riddle_feed_get_kind(item->feed),
                                          .ignore_case = use->ignore_case,
                                          .utf8 = use->utf8};
    item->options.window_size = group->window_size;
    const riddle_list *compiled = riddle_feed_get_compiled(item->feed);
    if (compiled) {
        riddle_list_info info = riddle_list_describe(compiled);
        if (group->window_size && !options.is_allowlist && has_windows(info.kind) &&
            info.window_size != group->window_size)
            return locate_error(
                group->error,
                riddle_set_error(group->error, RIDDLE_ERROR_KIND,
                                 "the list was compiled with a window of %u, not %u",
                                 info.window_size, group->window_size),
                RIDDLE_LOAD_WINDOW_DIFFERS, item->input->name);
        item->compiled_count = info.count;
        item->options.window_size = info.window_size;
        item->options.utf8 = info.utf8 || (use->utf8 && (use->ignore_case || !info.ignores_case));
        item->options.ignore_case |= info.ignores_case;
        item->options.filter_rate = info.filter_rate;
        warn_if_expired(group, item, info.edition.expires);
    }
    /* There may be more inputs than a process has descriptors. */
    if (group->count > 1)
        riddle_feed_suspend(item->feed);
    return RIDDLE_OK;
}

static riddle_status open_group(input_group *group, const riddle_list_input *inputs, size_t count) {
    if (!(group->items = calloc(count + 1, sizeof *group->items)))
        return riddle_set_status_error(group->error, RIDDLE_ERROR_MEMORY);
    group->count = count;
    riddle_status status = RIDDLE_OK;
    for (size_t i = 0; i < count && status == RIDDLE_OK; i++) {
        group->items[i].input = &inputs[i];
        status = open_item(group, &group->items[i]);
    }
    return status;
}

static void close_group(input_group *group) {
    for (size_t i = 0; i < group->count; i++)
        riddle_feed_close(group->items[i].feed);
    free(group->items);
}

/* Rejects options that no input would use, since the user expects them to have an effect. */
static riddle_status check_options_apply(const input_group *group) {
    const riddle_feed_options *options = &group->feed_options;
    const open_input *first = group->items;
    bool has_text_file = false;
    for (size_t i = 0; i < group->count; i++)
        has_text_file |= !riddle_feed_get_compiled(first[i].feed) &&
                         first[i].input->type != RIDDLE_INPUT_ENTRIES;
    if (group->count && options->column_count && !has_text_file)
        return locate_error(group->error,
                            riddle_set_error(group->error, RIDDLE_ERROR_ARGUMENT,
                                             "no list is a table in which to select a column"),
                            RIDDLE_LOAD_UNUSED_COLUMNS, first->input->name);
    riddle_kind kind = first->options.kind;
    if (group->count == 1 && riddle_feed_get_compiled(first->feed) && options->is_kind_explicit &&
        kind != options->kind && kind != RIDDLE_KIND_MIXED && options->kind != RIDDLE_KIND_MIXED)
        return locate_error(group->error,
                            riddle_set_error(group->error, RIDDLE_ERROR_KIND,
                                             "the list was compiled as kind %s, not %s",
                                             riddle_kind_get_name(kind),
                                             riddle_kind_get_name(options->kind)),
                            RIDDLE_LOAD_KIND_DIFFERS, first->input->name);
    return RIDDLE_OK;
}

static bool can_fold_case(const riddle_list_options *options) {
    return kind_can_fold_case(options->kind);
}

static unsigned get_window_size(const riddle_list_options *options) {
    return options->kind == RIDDLE_KIND_PASSAGE && !options->window_size ? RIDDLE_DEFAULT_NGRAM_SIZE
                                                                         : options->window_size;
}

static bool have_compatible_windows(const riddle_list_options *a, const riddle_list_options *b) {
    return (!has_windows(a->kind) && !has_windows(b->kind)) ||
           (a->kind == b->kind && get_window_size(a) == get_window_size(b));
}

static const char *get_folding_name(const riddle_list_options *options) {
    return !options->ignore_case ? "none" : options->utf8 ? "Unicode" : "ASCII";
}

/* Widens `*merged` to hold an input with `other` too. Returns false if no one list can. */
static bool merge_options(riddle_list_options *merged, const riddle_list_options *other) {
    if (merged->filter_rate != 0 || other->filter_rate != 0 ||
        !have_compatible_windows(merged, other) ||
        (can_fold_case(merged) && can_fold_case(other) &&
         (merged->ignore_case != other->ignore_case ||
          (other->ignore_case && merged->utf8 != other->utf8))))
        return false;
    riddle_kind kind = merged->kind == other->kind ? other->kind : RIDDLE_KIND_MIXED;
    if (can_fold_case(other))
        *merged = *other;
    merged->kind = kind;
    return true;
}

/* Reads the selected inputs into a new list, and closes them. */
static riddle_status read_selected(input_group *group, const riddle_list_options *options,
                                   riddle_list **list) {
    riddle_status status = check_status(group->error, riddle_list_new(list, options), "");
    for (size_t i = 0; i < group->count && status == RIDDLE_OK; i++) {
        open_input *item = &group->items[i];
        if (!item->is_selected)
            continue;
        item->first_entry_id = riddle_list_get_entry_count(*list);
        status = riddle_feed_read(item->feed, *list, group->error);
        riddle_feed_close(item->feed);
        item->feed = nullptr;
    }
    if (status != RIDDLE_OK) {
        riddle_list_free(*list);
        *list = nullptr;
    }
    return status;
}

/* Builds one list of input `first` and of each later input that is compatible with it. */
static riddle_status build_next_list(input_group *group, size_t first, riddle_list **list) {
    open_input *items = group->items;
    riddle_list_options options = items[first].options;
    list_shape shape = items[first].shape;
    size_t selected_count = 0, end = group->count;
    for (size_t i = 0; i < group->count; i++) {
        /* In a union, the entries keep the order of the inputs. */
        if (i >= first && items[i].stays_separate && (group->needs_union || i == first))
            end = min_size(end, i);
        items[i].is_selected =
            i == first ||
            (i > first && i < end && items[i].feed && !items[i].stays_separate &&
             (shape == ANY_SHAPE || items[i].shape == ANY_SHAPE || items[i].shape == shape) &&
             merge_options(&options, &items[i].options));
        selected_count += items[i].is_selected;
        if (items[i].is_selected && shape == ANY_SHAPE)
            shape = items[i].shape;
    }
    if (selected_count == 1 && (*list = riddle_feed_release_compiled(items[first].feed)))
        return RIDDLE_OK;
    return read_selected(group, &options, list);
}

/* Takes ownership of `list`, whose first input is `first`. */
static riddle_status add_to_set(riddle_list_set *set, const input_group *group, size_t first,
                                riddle_list *list) {
    const char *name = group->items[first].input->name;
    riddle_error *error = group->error;
    bool is_exceptions = group->feed_options.is_allowlist;
    riddle_status status = riddle_list_prepare(list, &group->use);
    if (status == RIDDLE_OK)
        riddle_list_warn_of_unmatchable(list, name, group->feed_options.on_warning,
                                        group->feed_options.warning_context);
    else
        riddle_list_free(list);
    if (status == RIDDLE_ERROR_FILTER)
        return locate_error(error,
                            riddle_set_error(error, status, "the Bloom filter is case-sensitive"),
                            RIDDLE_LOAD_FILTER_HAS_CASE, name);
    if (status == RIDDLE_OK)
        status =
            (is_exceptions ? riddle_list_set_add_exceptions : riddle_list_set_add)(set, list, name);
    if (status == RIDDLE_ERROR_FILTER)
        return locate_error(
            error,
            riddle_set_error(error, status,
                             "a Bloom filter cannot be an exception list: its false "
                             "positives would hide true matches"),
            0, name);
    for (size_t i = first + 1; i < group->count && !is_exceptions && status == RIDDLE_OK; i++)
        if (group->items[i].is_selected)
            status = riddle_list_set_name_entries(set, group->items[i].first_entry_id,
                                                  group->items[i].input->name);
    return check_status(error, status, name);
}

static bool can_form_union(const input_group *group) {
    riddle_list_options merged = group->items[0].options;
    for (size_t i = 0; i < group->count; i++)
        if (is_pattern_kind(group->items[i].options.kind) ||
            !merge_options(&merged, &group->items[i].options))
            return false;
    return group->use.scans && !group->use.many_keys;
}

/* Merging a large compiled list means indexing it again, which takes longer than one more pass over
 * the data. If the caller shows entries, these must be distinct, and finding the duplicates is
 * cheap only beside one list that has most entries. */
static void choose_separate_lists(input_group *group) {
    enum { MIN_ENTRY_COUNT = 1 << 16 };
    if (group->count < 2 || !(group->use.forgets_case || can_form_union(group)))
        return;
    uint64_t total_count = 0;
    for (size_t i = 0; i < group->count; i++)
        total_count += group->items[i].compiled_count;
    uint64_t min_count =
        group->use.forgets_case ? total_count / MAX_SEPARATE_LISTS : total_count / 4 * 3;
    for (size_t i = 0; i < group->count; i++) {
        open_input *item = &group->items[i];
        item->stays_separate = item->compiled_count >= max_size(MIN_ENTRY_COUNT, min_count);
        group->needs_union |= item->stays_separate && !group->use.forgets_case;
    }
}

static void sample_shapes(input_group *group) {
    if (group->count < 2 || !group->use.scans || !group->use.forgets_case ||
        group->feed_options.column_count)
        return;
    size_t shape_count = 0;
    for (open_input *item = group->items; item < group->items + group->count; item++) {
        if (item->input->type != RIDDLE_INPUT_PATH || item->compiled_count ||
            item->options.kind != RIDDLE_KIND_TEXT)
            continue;
        list_shape shape = riddle_sample_list_shape(item->input->name);
        bool is_new = shape != ANY_SHAPE;
        for (const open_input *earlier = group->items; is_new && earlier < item; earlier++)
            is_new = earlier->shape != shape;
        if (!is_new || shape_count++ < MAX_SEPARATE_LISTS)
            item->shape = shape;
    }
}

static riddle_status load_group(riddle_list_set *set, input_group *group) {
    sample_shapes(group);
    choose_separate_lists(group);
    riddle_status status = RIDDLE_OK;
    for (size_t first = 0; first < group->count && status == RIDDLE_OK; first++) {
        riddle_list *list;
        if (group->items[first].feed &&
            (status = build_next_list(group, first, &list)) == RIDDLE_OK)
            status = add_to_set(set, group, first, list);
    }
    if (status == RIDDLE_OK && group->needs_union)
        status = check_status(group->error, riddle_list_set_unite(set), "");
    return status;
}

/* Exceptions fold case if any list does. Beside typed lists they may be of any kind, and beside
 * patterns they are patterns too. */
static input_group make_exception_group(const input_group *inputs) {
    input_group group = {
        .feed_options = inputs->feed_options, .use = inputs->use, .error = inputs->error};
    riddle_feed_options *options = &group.feed_options;
    options->is_allowlist = true;
    options->column_count = options->label_column_count = 0;
    group.use.forgets_case = true;
    for (size_t i = 0; i < inputs->count; i++) {
        const riddle_list_options *input = &inputs->items[i].options;
        group.use.ignore_case |= input->ignore_case;
        group.use.utf8 |= input->utf8;
        if (is_pattern_kind(input->kind)) {
            options->kind = input->kind;
            group.window_size = input->window_size;
        } else if (input->kind != RIDDLE_KIND_TEXT) {
            options->kind = RIDDLE_KIND_MIXED;
        }
    }
    options->is_kind_explicit = options->kind != RIDDLE_KIND_TEXT;
    return group;
}

/* Copies the caller's options, whose structs may be of another release, and opens the inputs. */
static riddle_status open_inputs(input_group *group, riddle_load_options *options,
                                 const riddle_load_options *given, riddle_error *error) {
    *options = (riddle_load_options){};
    memcpy(options, given, min_size(given->struct_size, sizeof *options));
    *group =
        (input_group){.use = options->use, .window_size = options->window_size, .error = error};
    if (options->feed)
        memcpy(&group->feed_options, options->feed,
               min_size(options->feed->struct_size, sizeof group->feed_options));
    group->feed_options.struct_size = sizeof group->feed_options;
    group->feed_options.is_allowlist = false;
    riddle_status status = open_group(group, options->inputs, options->input_count);
    return status == RIDDLE_OK ? check_options_apply(group) : status;
}

static riddle_status load_exceptions(riddle_list_set *set, const input_group *inputs,
                                     const riddle_load_options *options) {
    input_group group = make_exception_group(inputs);
    riddle_status status = open_group(&group, options->exceptions, options->exception_count);
    if (status == RIDDLE_OK)
        status = load_group(set, &group);
    close_group(&group);
    return status;
}

riddle_status riddle_list_set_load(riddle_list_set **set, const riddle_load_options *options,
                                   riddle_error *error) {
    riddle_error local_error;
    riddle_load_options chosen;
    input_group inputs;
    *set = nullptr;
    riddle_status status = open_inputs(&inputs, &chosen, options, &local_error);
    if (status == RIDDLE_OK)
        status = check_status(&local_error, riddle_list_set_new(set), "");
    if (status == RIDDLE_OK && (status = load_group(*set, &inputs)) == RIDDLE_OK)
        status = load_exceptions(*set, &inputs, &chosen);
    close_group(&inputs);
    if (status != RIDDLE_OK) {
        riddle_list_set_free(*set);
        *set = nullptr;
        if (error)
            *error = local_error;
    }
    return status;
}

/* Selects all inputs, and sets `*merged` to the options of a list that holds them. */
static riddle_status select_all(input_group *group, riddle_list_options *merged) {
    riddle_error *error = group->error;
    *merged = group->items[0].options;
    for (size_t i = 0; i < group->count; i++) {
        open_input *item = &group->items[i];
        item->is_selected = true;
        if (item->options.filter_rate != 0)
            return locate_error(error,
                                riddle_set_error(error, RIDDLE_ERROR_FILTER,
                                                 "a Bloom filter has no entries to merge; build "
                                                 "from its source"),
                                0, item->input->name);
        if (!have_compatible_windows(merged, &item->options))
            return locate_error(
                error,
                riddle_set_error(
                    error, RIDDLE_ERROR_KIND,
                    "a list of DNA or passages merges only with those of its kind and window size"),
                0, item->input->name);
        if (!merge_options(merged, &item->options))
            return locate_error(error,
                                riddle_set_error(error, RIDDLE_ERROR_ARGUMENT,
                                                 "case folding (%s) differs from that of the "
                                                 "earlier lists (%s)",
                                                 get_folding_name(&item->options),
                                                 get_folding_name(merged)),
                                RIDDLE_LOAD_FOLDING_DIFFERS, item->input->name);
    }
    return RIDDLE_OK;
}

/* Replaces `*list` with a list of those of its entries that no exception list covers. */
static riddle_status remove_excepted_entries(riddle_list **list, input_group *inputs,
                                             const riddle_load_options *options,
                                             const riddle_list_options *list_options) {
    riddle_error *error = inputs->error;
    riddle_list *whole = *list;
    riddle_list_set *set;
    *list = nullptr;
    inputs->use.many_keys = true;
    riddle_status status = check_status(error, riddle_list_set_new(&set), "");
    if (status == RIDDLE_OK)
        status = load_exceptions(set, inputs, options);
    if (status == RIDDLE_OK &&
        (status = check_status(error, riddle_list_new(list, list_options), "")) == RIDDLE_OK)
        status = check_status(error, riddle_list_add_unexcepted(*list, whole, set), "");
    if (status != RIDDLE_OK) {
        riddle_list_free(*list);
        *list = nullptr;
    }
    riddle_list_set_free(set);
    riddle_list_free(whole);
    return status;
}

riddle_status riddle_list_merge_inputs(riddle_list **list, const riddle_load_options *options,
                                       riddle_error *error) {
    riddle_error local_error;
    riddle_load_options chosen;
    riddle_list_options merged;
    input_group inputs;
    *list = nullptr;
    riddle_status status = open_inputs(&inputs, &chosen, options, &local_error);
    if (status == RIDDLE_OK && (status = select_all(&inputs, &merged)) == RIDDLE_OK) {
        merged.filter_rate = chosen.filter_rate;
        merged.use_seed = chosen.use_seed;
        merged.seed = chosen.seed;
        riddle_list_options exact = merged;
        exact.filter_rate = 0;
        status = read_selected(&inputs, chosen.exception_count ? &exact : &merged, list);
        if (status == RIDDLE_OK && chosen.exception_count)
            status = remove_excepted_entries(list, &inputs, &chosen, &merged);
    }
    close_group(&inputs);
    if (status != RIDDLE_OK && error)
        *error = local_error;
    return status;
}
