/* riddle files: prints the files whose digest is on a list. */
#include <stdlib.h>
#include <sys/stat.h>

#include "base/pipeline.h"
#include "commands.h"
#include "common/input.h"
#include "common/json.h"
#include "common/output.h"
#include "common/progress.h"
#include "common/times.h"
#include "digests.h"
#include "io/walk.h"
#include "lists/set.h"
#include "sum_lines.h"
#include "text/hex.h"

enum { OPTION_JSON = OPTION_AFTER_LISTS, OPTION_ARCHIVES };

/* A deep queue lets other threads go on with small files while one hashes a large file. */
enum { JOBS_PER_THREAD = 2048 };

typedef struct {
    list_options lists;
    bool invert, json, ends_with_nul, opens_archives;
    list_set set;
    digest_mask types;
    riddle_walk walk;
    digester *digesters; /* one for each thread */
    atomic_ulong suppressed_count;
    bool has_output, has_error;
} files_state;

typedef struct {
    files_state *state;
    riddle_walk_item item;
    buffer output;
    buffer errors; /* messages, each terminated by NUL */
} file_job;

static bool fetch_file(void *context, void *slot) {
    return riddle_get_next_file(&((files_state *)context)->walk, &((file_job *)slot)->item);
}

static void record_error(file_job *job, const char *path, const char *message) {
    buffer_append_format(&job->errors, "%s: %s", path, message);
    buffer_append_byte(&job->errors, '\0');
}

static riddle_bytes format_digest(riddle_bytes digest, char hex[2 * MAX_DIGEST_SIZE]) {
    write_hex(hex, digest.data, digest.size);
    return (riddle_bytes){hex, 2 * digest.size};
}

static bool store_entry_id(void *destination, uint32_t entry_id) {
    *(uint32_t *)destination = entry_id;
    return false;
}

/* Returns the entry of `digest` even if an exception covers it too, and sets `*is_excepted`. */
static uint32_t find_digest(const riddle_list_set *lists, riddle_entry_type type,
                            riddle_bytes digest, bool *is_excepted) {
    uint32_t entry_id;
    char hex[2 * MAX_DIGEST_SIZE];
    riddle_error error;
    riddle_status status =
        riddle_list_set_find_binary(lists, type, digest.data, &entry_id, is_excepted, &error);
    if (status == RIDDLE_OK && *is_excepted)
        status = riddle_list_set_visit_covering(lists, format_digest(digest, hex), store_entry_id,
                                                &entry_id, &error);
    if (status != RIDDLE_OK)
        fail_with_error(&error);
    return entry_id;
}

/* The strongest listed digest selects the entry. An exception for any digest suppresses it. */
static uint32_t find_digests(files_state *state, const file_digests *digests) {
    uint32_t strongest_id = RIDDLE_NOT_LISTED;
    bool has_exception = false;
    for (riddle_entry_type type = RIDDLE_MD5; type <= RIDDLE_SHA512; type++) {
        if (!(state->types & 1U << type))
            continue;
        bool is_excepted;
        uint32_t entry_id =
            find_digest(state->set.lists, type, get_digest(digests, type), &is_excepted);
        strongest_id = riddle_is_listed(entry_id) ? entry_id : strongest_id;
        has_exception |= is_excepted;
    }
    if (has_exception && riddle_is_listed(strongest_id))
        state->suppressed_count++;
    return has_exception ? RIDDLE_NOT_LISTED : strongest_id;
}

static const char *get_special_type_name(mode_t type) {
    return S_ISLNK(type)    ? "symlink"
           : S_ISFIFO(type) ? "fifo"
           : S_ISSOCK(type) ? "socket"
                            : "device";
}

static void append_digests_json(buffer *output, digest_mask types, const file_digests *digests) {
    json_write_number(output, "size", digests->size);
    if (digests->modification_time)
        json_write_string(output, "modified", format_timestamp(digests->modification_time).text);
    else
        json_write_literal(output, "modified", "null");
    for (riddle_entry_type type = RIDDLE_MD5; type <= RIDDLE_SHA512; type++) {
        char hex[2 * MAX_DIGEST_SIZE];
        if (types & 1U << type)
            json_write_bytes(output, get_type_name(type),
                             format_digest(get_digest(digests, type), hex));
    }
}

/* `digests` is nullptr for a file that has no contents to hash, and so is never listed. */
static void report_if_selected(file_job *job, const char *path, const file_digests *digests) {
    files_state *state = job->state;
    uint32_t entry_id = digests ? find_digests(state, digests) : RIDDLE_NOT_LISTED;
    buffer *output = &job->output;
    if (riddle_is_listed(entry_id) == state->invert)
        return;
    if (state->json) {
        json_begin_object(output);
        json_write_string(output, "path", path);
        if (job->item.skipped_type && path == job->item.path) /* and so not a member */
            json_write_string(output, "type", get_special_type_name(job->item.skipped_type));
        if (digests)
            append_digests_json(output, state->types, digests);
        append_result_json(output, &state->set, entry_id);
        json_end_object(output);
    } else if (state->ends_with_nul) {
        buffer_append(output, path, strlen(path) + 1);
    } else {
        append_escaped_name(output, path);
        buffer_append_byte(output, '\n');
    }
}

static void report_member(void *job, const char *path, const file_digests *digests,
                          const riddle_error *error) {
    if (error)
        record_error(job, path, error->message);
    else
        report_if_selected(job, path, digests);
}

static bool resolves_to_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static void process_file(void *context, void *slot, size_t thread_index) {
    files_state *state = context;
    file_job *job = slot;
    job->state = state;
    const riddle_walk_item *item = &job->item;
    const char *path = item->path ? item->path : "-";
    riddle_walk_ahead(&state->walk);
    if (item->system_error)
        record_error(job, path, strerror(item->system_error));
    if (item->system_error || item->is_loop)
        return;
    /* Under -v, a link or device that has replaced a known file must not pass unnoticed. */
    if (item->skipped_type && !resolves_to_regular_file(path)) {
        report_if_selected(job, path, nullptr);
        return;
    }
    if (!item->is_regular && !item->skipped_type) /* a pipe may be named twice */
        riddle_wait_for_predecessors(job);
    file_digests digests;
    riddle_error error;
    if (digest_file(&state->digesters[thread_index], path, state->types, &digests, &error) !=
        RIDDLE_OK) {
        record_error(job, path, error.message);
        return;
    }
    report_if_selected(job, path, &digests);
    if (state->opens_archives && item->path && resolves_to_regular_file(path))
        digest_members(path, state->types, report_member, job);
    else if (state->opens_archives)
        record_error(job, path, "--archives reads its input twice; save this input to a file");
}

static bool print_results(void *context, void *slot) {
    files_state *state = context;
    file_job *job = slot;
    state->has_output |= job->output.size > 0;
    state->has_error |= job->errors.size > 0;
    output_buffer(&job->output);
    for (size_t offset = 0; offset < job->errors.size;) {
        const char *message = (const char *)buffer_data(&job->errors) + offset;
        output_flush();
        print_message("%s", message);
        offset += strlen(message) + 1;
    }
    buffer_free(&job->output);
    buffer_free(&job->errors);
    return true;
}

static void destroy_job(void *slot) {
    array_free(&((file_job *)slot)->item.path_storage);
}

/* Returns the digest types that the list or its exceptions contain. */
static digest_mask get_required_types(const list_set *set, const char *list_path) {
    digest_mask types = 0;
    uint64_t digest_count = 0;
    for (riddle_entry_type type = RIDDLE_MD5; type <= RIDDLE_SHA512; type++) {
        uint64_t entry_count = riddle_list_set_count_entries(set->lists, type);
        digest_count += entry_count;
        if (entry_count || riddle_list_set_count_exceptions(set->lists, type))
            types |= 1U << type;
    }
    if (digest_count == 0 &&
        (set->info.entry_count || !riddle_kind_has_type(set->info.kind, RIDDLE_MD5)))
        fail("%s: the list has no digests; use --kind digest or --kind mixed",
             get_display_name(list_path));
    return types;
}

static void process_paths(files_state *state, char **paths, size_t path_count) {
    riddle_walk_rules rules = {.operands = (const char *const *)paths,
                               .operand_count = path_count,
                               .directories = DIRECTORIES_RECURSE,
                               .devices = DEVICES_READ_IF_NAMED,
                               .yields_skipped = state->invert};
    riddle_init_walk(&state->walk, &rules);
    state->digesters = new_digesters(state->lists.threads);
    progress_start("hashing", 0);
    fail_unless_ok(riddle_run_pipeline(&(pipeline_config){.threads = state->lists.threads,
                                                          .jobs_per_thread = JOBS_PER_THREAD,
                                                          .job_size = sizeof(file_job),
                                                          .context = state,
                                                          .fetch = fetch_file,
                                                          .process = process_file,
                                                          .complete = print_results,
                                                          .destroy = destroy_job}));
    progress_finish();
    free_digesters(state->digesters, state->lists.threads);
    riddle_destroy_walk(&state->walk);
}

static void handle_option(void *context, parsed_option option) {
    files_state *state = context;
    if (handle_list_option(&state->lists, option))
        return;
    state->invert |= option.id == 'v';
    state->ends_with_nul |= option.id == 'Z';
    state->opens_archives |= option.id == OPTION_ARCHIVES;
    state->json |= option.id == OPTION_JSON;
}

static int run_files(int argc, char **argv) {
    files_state state = {.lists = default_list_options(RIDDLE_KIND_DIGEST)};
    int first = parse_options(&files_command, argc, argv, handle_option, &state);
    if (argc - first < 2)
        fail_usage(&files_command, "expected a list and at least one path");
    add_list_source(&state.lists.sources, argv[first], true);
    open_list_set(&state.set, &state.lists, (riddle_list_use){.many_keys = true});
    state.types = get_required_types(&state.set, argv[first]);
    process_paths(&state, argv + first + 1, (size_t)(argc - first - 1));
    output_flush();
    print_suppressed_count(state.suppressed_count);
    close_list_set(&state.set);
    free_list_options(&state.lists);
    return state.has_error ? EXIT_ERROR : state.has_output ? EXIT_FOUND : EXIT_NOT_FOUND;
}

static const option_spec option_specs[] = {
    {0, nullptr, nullptr, "What to print"},
    {'v', "invert-match", nullptr,
     "print the files that are not on the list, links and special files included"},
    {OPTION_ARCHIVES, "archives", nullptr, "also hash the members of archives, at every depth"},
    {'Z', "null", nullptr, "end each path with NUL"},
    {OPTION_JSON, "json", nullptr,
     "print each file as JSON, with its size, modification time, digests and label"},
    {0, nullptr, nullptr, "How to read the list"},
    KIND_OPTIONS,
    {'i', "ignore-case", nullptr, nullptr},
    EXCEPT_OPTION,
    THREADS_OPTION,
};

const command files_command = {
    .name = "files",
    .summary = FILES_SUMMARY,
    .usage = "[OPTION]... LIST PATH...",
    .epilog = "Directories are searched recursively. Only -v looks at the symbolic links in them.\n"
              "Exit status: 0 if any file is printed, 1 if none is, 2 on an error.\n\n"
              "Examples:\n"
              "  riddle files malware.sha256 /srv\n"
              "  riddle files -v known-good.riddle /usr/bin\n",
    .options = option_specs,
    .option_count = COUNT_OF(option_specs),
    .choices = list_choices,
    .run = run_files,
};
