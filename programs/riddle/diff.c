/* riddle diff: the entries that differ between two lists.
 *
 * It is a hash join of the entries' canonical texts. The map holds only a hash and an entry ID, and
 * each match is confirmed in the list, so memory is 30 to 50 bytes an entry. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "commands.h"
#include "common/input.h"
#include "common/output.h"
#include "lists/feed_messages.h"
#include "riddle/hash.h"
#include "riddle/map.h"
#include "text/fold.h"

enum { OPTION_ADDED = OPTION_AFTER_LISTS, BATCH_SIZE = 1024 };

typedef struct {
    list_options lists;
    bool only_added, is_quiet;
    const char *output_path;
} diff_options;

/* The entries of both lists are numbered together: those of the old list, then those of the new. */
typedef struct {
    const riddle_list *lists[2];
    const char *names[2];
    size_t old_count, total_count;
    const riddle_case_folder *case_folder; /* nullptr if case is significant */
    riddle_array *folded_texts;            /* two, for the entries that are being compared */
    riddle_hash_key hash_key;
    riddle_map *first_numbers; /* from a hash to the number of the first entry that has it */
    bool *differs; /* by number: the entry is the first of its text, and the other list lacks it */
} comparison;

static void read_entry(const comparison *state, size_t number, riddle_list_entry *entry) {
    bool is_new = number >= state->old_count;
    riddle_status status =
        riddle_list_get(state->lists[is_new], number - (is_new ? state->old_count : 0), entry);
    if (status != RIDDLE_OK)
        fail("%s: %s", state->names[is_new], get_status_text(status));
}

/* As read_entry, but the text is the one to compare. It may be in `folded`. */
static void read_key(const comparison *state, size_t number, riddle_list_entry *entry,
                     riddle_array *folded) {
    read_entry(state, number, entry);
    if (!state->case_folder || (entry->type != RIDDLE_TEXT && entry->type != RIDDLE_GLOB))
        return;
    uint8_t *text = check_allocation(array_reserve(folded, entry->text.size + 1));
    entry->text = (riddle_bytes){
        text, riddle_fold(state->case_folder, text, entry->text.data, entry->text.size, nullptr)};
}

static bool are_equal_entries(const comparison *state, size_t first_number, size_t second_number) {
    riddle_list_entry first, second;
    read_key(state, first_number, &first, &state->folded_texts[0]);
    read_key(state, second_number, &second, &state->folded_texts[1]);
    return first.type == second.type && first.text.size == second.text.size &&
           bytes_equal(first.text.data, second.text.data, first.text.size);
}

typedef struct {
    size_t first_number;
    uint64_t hashes[BATCH_SIZE];
    size_t earlier_numbers[BATCH_SIZE]; /* of the first entry with the same hash */
} entry_batch;

static void claim_hash(void *context, size_t index, uint64_t *value, bool is_new) {
    entry_batch *batch = context;
    if (is_new)
        *value = batch->first_number + index;
    batch->earlier_numbers[index] = *value;
}

/* Compares entries [first_number, end_number) with all earlier ones. */
static void compare_batch(comparison *state, size_t first_number, size_t end_number) {
    entry_batch batch = {.first_number = first_number};
    size_t count = end_number - first_number;
    for (size_t i = 0; i < count; i++) {
        riddle_list_entry entry;
        read_key(state, first_number + i, &entry, &state->folded_texts[0]);
        batch.hashes[i] = riddle_hash_bytes(&state->hash_key, entry.text);
    }
    fail_unless_ok(
        riddle_map_update_many_u64(state->first_numbers, batch.hashes, count, claim_hash, &batch));
    for (size_t i = 0, number = first_number; i < count; i++, number++) {
        /* After a collision, the entry takes the next hash value that is free or has its text. */
        while (batch.earlier_numbers[i] != number &&
               !are_equal_entries(state, batch.earlier_numbers[i], number)) {
            bool is_new;
            uint64_t *value = check_allocation(
                riddle_map_find_or_insert_u64(state->first_numbers, ++batch.hashes[i], &is_new));
            claim_hash(&batch, i, value, is_new);
        }
        size_t earlier = batch.earlier_numbers[i];
        if (earlier == number)
            state->differs[number] = true;
        else if (earlier < state->old_count && number >= state->old_count)
            state->differs[earlier] = false;
    }
}

static size_t count_entries(const riddle_list *list) {
    return list ? riddle_list_describe(list).count : 0;
}

/* Either list may be nullptr. The caller frees `differs`. */
static void compare_lists(comparison *state) {
    state->old_count = count_entries(state->lists[0]);
    state->total_count = state->old_count + count_entries(state->lists[1]);
    state->differs = check_allocation(calloc(state->total_count + 1, sizeof *state->differs));
    fail_unless_ok(riddle_hash_key_random(&state->hash_key));
    fail_unless_ok(riddle_map_new(&state->first_numbers, RIDDLE_KEYS_U64, nullptr));
    fail_unless_ok(riddle_map_reserve(
        state->first_numbers, max_size(state->old_count, state->total_count - state->old_count)));
    for (size_t number = 0; number < state->total_count; number += BATCH_SIZE)
        compare_batch(state, number, min_size(number + BATCH_SIZE, state->total_count));
    riddle_map_free(state->first_numbers);
}

/* Returns whether any entry differs. */
static bool print_differences(comparison *state, const diff_options *options, const char *marker) {
    compare_lists(state);
    bool has_difference = false;
    for (size_t number = options->only_added ? state->old_count : 0; number < state->total_count;
         number++) {
        has_difference |= state->differs[number];
        if (!state->differs[number] || options->is_quiet)
            continue;
        riddle_list_entry entry;
        read_entry(state, number, &entry);
        output_text(number < state->old_count ? "-" : "+");
        output_text(marker);
        output_write(entry.text.data, entry.text.size);
        output_text("\n");
    }
    free(state->differs);
    return has_difference;
}

/* A name is newly listed too if its exception was removed and an entry still covers it. */
static void add_removed_exceptions(riddle_list *added, const comparison *entries,
                                   riddle_list *new_list) {
    comparison state = {.lists = {riddle_list_get_exceptions(entries->lists[0])},
                        .names = {entries->names[0], entries->names[1]}};
    if (!state.lists[0])
        return;
    fail_unless_ok(riddle_list_prepare(new_list, &(riddle_list_use){.many_keys = true}));
    state.lists[1] = riddle_list_get_exceptions(new_list);
    compare_lists(&state);
    for (size_t number = 0; number < state.old_count; number++) {
        riddle_list_entry exception, covering;
        uint32_t entry_id;
        read_entry(&state, number, &exception);
        fail_unless_ok(riddle_list_find(new_list, exception.text, &entry_id));
        if (!state.differs[number] || !riddle_is_listed(entry_id))
            continue;
        fail_unless_ok(riddle_list_get(new_list, entry_id, &covering));
        fail_unless_ok(riddle_list_add(added, exception.text, covering.label));
    }
    free(state.differs);
}

static void save_added_entries(comparison *state, riddle_list *new_list,
                               const diff_options *options) {
    compare_lists(state);
    riddle_list_info info = riddle_list_describe(new_list);
    riddle_list *added;
    fail_unless_ok(
        riddle_list_new(&added, &(riddle_list_options){.kind = info.kind,
                                                       .ignore_case = info.ignores_case,
                                                       .utf8 = info.utf8,
                                                       .window_size = info.window_size}));
    fail_unless_ok(riddle_list_add_selection(added, new_list, state->differs + state->old_count));
    add_removed_exceptions(added, state, new_list);
    const char *path = options->output_path;
    riddle_list_edition edition = {.serial = (uint64_t)time(nullptr),
                                   .expires = info.edition.expires};
    riddle_status status = riddle_list_save(added, is_stdin_path(path) ? "/dev/stdout" : path,
                                            &edition, (unsigned)options->lists.threads);
    if (status != RIDDLE_OK)
        fail("%s: %s", path, get_status_text(status));
    riddle_list_free(added);
    free(state->differs);
}

static riddle_list *load_list(const char *path, const list_options *options) {
    riddle_feed_options feed_options = make_feed_options(options);
    riddle_list_options list_settings = {.ignore_case = options->ignore_case,
                                         .utf8 = options->utf8,
                                         .window_size = options->window_size};
    riddle_list *list;
    riddle_error error;
    if (riddle_feed_load(&list, is_stdin_path(path) ? "/dev/stdin" : path, &feed_options,
                         &list_settings, &error) != RIDDLE_OK)
        fail_with_feed_error(&error, options);
    if (riddle_list_describe(list).filter_rate != 0)
        fail("%s: the list is only a Bloom filter, which has no entries to compare",
             get_display_name(path));
    riddle_status status = riddle_list_verify(list);
    if (status != RIDDLE_OK)
        fail("%s: %s", get_display_name(path), get_status_text(status));
    return list;
}

/* Without options, the new list is read as the old one was. */
static void inherit_options(list_options *options, riddle_list_info old_info) {
    options->ignore_case |= old_info.ignores_case;
    if (!options->has_kind)
        options->kind = old_info.kind;
    if (!options->window_size && options->kind == old_info.kind) {
        options->window_size = old_info.window_size;
        options->window_kind = old_info.kind;
    }
}

/* No text entry equals a typed one, so every entry would be reported as different. */
static void reject_text_beside_typed(const comparison *state) {
    for (size_t i = 0; i < 2; i++) {
        riddle_list_info info = riddle_list_describe(state->lists[i]),
                         other = riddle_list_describe(state->lists[!i]);
        if (info.kind == RIDDLE_KIND_TEXT && info.count && other.count &&
            !other.count_of_type[RIDDLE_TEXT])
            fail("%s is a list of kind text, and %s of kind %s; read or build both with --kind %s",
                 state->names[i], state->names[!i], riddle_kind_get_name(other.kind),
                 riddle_kind_get_name(other.kind));
    }
}

static void handle_option(void *context, parsed_option option) {
    diff_options *options = context;
    if (handle_list_option(&options->lists, option))
        return;
    options->only_added |= option.id == OPTION_ADDED;
    options->is_quiet |= option.id == 'q';
    if (option.id == 'o')
        options->output_path = option.argument;
}

static void check_usage(const diff_options *options, char **paths, int path_count) {
    if (path_count != 2)
        fail_usage(&diff_command, "expected two lists, OLD and NEW");
    if (is_stdin_path(paths[0]) && is_stdin_path(paths[1]))
        fail_usage(&diff_command, "only one list can be standard input");
    const char *output_path = options->output_path;
    if (output_path && !options->only_added)
        fail_usage(&diff_command, "-o requires --added");
    if (output_path && is_stdin_path(output_path) && isatty(STDOUT_FILENO))
        fail("a compiled list is not for a terminal; give -o FILE");
    if (output_path && (is_same_file(paths[0], output_path) || is_same_file(paths[1], output_path)))
        fail("%s: -o would overwrite an input; choose another file", output_path);
}

static int run_diff(int argc, char **argv) {
    diff_options options = {.lists = default_list_options(RIDDLE_KIND_TEXT)};
    int first = parse_options(&diff_command, argc, argv, handle_option, &options);
    char **paths = argv + first;
    check_usage(&options, paths, argc - first);
    riddle_list *old_list = load_list(paths[0], &options.lists);
    inherit_options(&options.lists, riddle_list_describe(old_list));
    riddle_list *new_list = load_list(paths[1], &options.lists);
    riddle_list_info new_info = riddle_list_describe(new_list);
    riddle_charset charset;
    riddle_case_folder case_folder;
    riddle_array folded_texts[2] = {};
    bool ignores_case = options.lists.ignore_case || new_info.ignores_case;
    if (ignores_case) {
        fail_unless_ok(riddle_charset_open(&charset, options.lists.utf8));
        riddle_case_folder_init(&case_folder, &charset, false);
    }
    comparison state = {.lists = {old_list, new_list},
                        .names = {get_display_name(paths[0]), get_display_name(paths[1])},
                        .case_folder = ignores_case ? &case_folder : nullptr,
                        .folded_texts = folded_texts};
    reject_text_beside_typed(&state);
    bool has_difference = false;
    if (options.output_path) {
        save_added_entries(&state, new_list, &options);
    } else {
        has_difference = print_differences(&state, &options, "");
        state.lists[0] = riddle_list_get_exceptions(old_list);
        state.lists[1] = riddle_list_get_exceptions(new_list);
        has_difference |= print_differences(&state, &options, "@@");
    }
    if (ignores_case)
        riddle_charset_close(&charset);
    array_free(&folded_texts[0]);
    array_free(&folded_texts[1]);
    riddle_list_free(old_list);
    riddle_list_free(new_list);
    free_list_options(&options.lists);
    return has_difference ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "What to write"},
    {OPTION_ADDED, "added", nullptr, "leave out the entries that were removed"},
    {'o', "output", "FILE",
     "with --added, compile the new entries to FILE instead of printing them"},
    {'q', "quiet", nullptr, "print nothing"},
    {0, nullptr, nullptr, "How to read lists that are not compiled"},
    KIND_OPTIONS,
    TEXT_OPTIONS,
    THREADS_OPTION,
};

const command diff_command = {
    .name = "diff",
    .summary = "Prints the entries that were removed from a list, or added to it.",
    .usage = "[OPTION]... OLD NEW",
    .epilog =
        "Lines are -ENTRY or +ENTRY; a feed's own exception has @@ after the sign. Labels are not\n"
        "compared. NEW has the kind of OLD by default, and case is ignored if either list ignores "
        "it.\n"
        "Exit status: 0 if equal or with -o, 1 if not equal, 2 on an error.\n\n"
        "Examples:\n"
        "  riddle diff yesterday.riddle today.riddle\n"
        "  riddle diff --added -o new.riddle yesterday.riddle today.riddle\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .choices = list_choices,
    .run = run_diff,
};
