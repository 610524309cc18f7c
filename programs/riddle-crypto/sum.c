/* riddle sum: md5sum, sha1sum, sha256sum and sha512sum, on all cores. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/pipeline.h"
#include "commands.h"
#include "common/input.h"
#include "common/output.h"
#include "common/progress.h"
#include "digests.h"
#include "io/chunk_reader.h"
#include "sum_lines.h"
#include "text/lines.h"

enum {
    OPTION_DIGEST = OPTION_LONG_ONLY, /* plus its type */
    OPTION_TAG = OPTION_DIGEST + RIDDLE_ENTRY_TYPES,
    OPTION_QUIET,
    OPTION_STATUS,
    OPTION_STRICT,
    OPTION_IGNORE_MISSING,
    JOBS_PER_THREAD = 256,
};

typedef struct {
    size_t verified, mismatched, unreadable, malformed, well_formed;
} check_counts;

typedef struct {
    riddle_entry_type type; /* RIDDLE_TEXT unless an option selects a digest */
    sum_style style;
    bool checks, quiet, silent, strict, warns, ignores_missing;
    size_t threads;
    digester *digesters;
    char **paths; /* the remaining operands */

    /* The checksum file that --check is reading. */
    const char *sums_name;
    riddle_chunk_reader reader;
    riddle_chunk chunk;
    line_splitter lines;
    size_t line_number;
    check_counts counts;
} sum_state;

typedef struct {
    buffer name;
    typed_digest expected; /* without --check, only its type is set */
    file_digests actual;
    char *error; /* nullptr if the file was read */
    bool is_missing;
} sum_job;

static const char *get_job_name(const sum_job *job) {
    return (const char *)buffer_data(&job->name);
}

static bool fetch_path(void *context, void *slot) {
    sum_state *state = context;
    sum_job *job = slot;
    if (!*state->paths)
        return false;
    job->name.size = 0;
    buffer_append(&job->name, *state->paths, strlen(*state->paths) + 1);
    job->expected.type = state->type ? state->type : RIDDLE_SHA256;
    state->paths++;
    return true;
}

static bool read_line(sum_state *state, riddle_bytes *line) {
    while (!get_next_line(&state->lines, line)) {
        if (!riddle_read_chunk(&state->reader, &state->chunk))
            return false;
        init_line_splitter(&state->lines, (riddle_bytes){state->chunk.text, state->chunk.size},
                           LINE_ENDS_ANY, riddle_kernel_select());
    }
    return true;
}

static bool fetch_sum_line(void *context, void *slot) {
    sum_state *state = context;
    sum_job *job = slot;
    for (riddle_bytes line_bytes; read_line(state, &line_bytes);) {
        span line = span_from_bytes(line_bytes);
        state->line_number++;
        if (is_empty(line) || starts_with(line, "#"))
            continue;
        if (parse_sum_line(line, &job->expected, &job->name) &&
            (!state->type || state->type == job->expected.type))
            return ++state->counts.well_formed;
        state->counts.malformed++;
        if (state->warns)
            print_message("%s: %zu: improperly formatted checksum line", state->sums_name,
                          state->line_number);
    }
    return false;
}

static bool is_missing_file(const char *path) {
    return access(path, F_OK) != 0 && errno == ENOENT;
}

/* Pasted lines often end in spaces. They are part of the name only if that file exists. */
static void trim_trailing_blanks(sum_job *job) {
    char *name = (char *)buffer_data(&job->name), *end = strchr(name, '\0');
    if (!is_blank((uint8_t)end[-1]) || !is_missing_file(name))
        return;
    while (end > name + 1 && is_blank((uint8_t)end[-1]))
        *--end = '\0';
}

static void compute_digest(void *context, void *slot, size_t thread_index) {
    const sum_state *state = context;
    sum_job *job = slot;
    if (state->checks)
        trim_trailing_blanks(job);
    const char *path = get_job_name(job);
    if (is_stdin_path(path))
        riddle_wait_for_predecessors(job);
    riddle_error error;
    riddle_status status = digest_file(&state->digesters[thread_index], path,
                                       1U << job->expected.type, &job->actual, &error);
    free(job->error);
    job->error = status == RIDDLE_OK ? nullptr : check_allocation(strdup(error.message));
    job->is_missing = job->error && is_missing_file(path);
}

static bool print_result(void *context, void *slot) {
    sum_state *state = context;
    const sum_job *job = slot;
    if (job->is_missing && state->ignores_missing)
        return true;
    riddle_entry_type type = job->expected.type;
    riddle_bytes digest = get_digest(&job->actual, type);
    bool is_read = !job->error;
    bool matches =
        state->checks && is_read && memcmp(digest.data, job->expected.bytes, digest.size) == 0;
    if (!is_read) {
        output_flush();
        print_message("%s: %s", get_job_name(job), job->error);
    }
    state->counts.unreadable += !is_read;
    state->counts.verified += matches;
    state->counts.mismatched += is_read && !matches;
    buffer output = {};
    if (!state->checks && is_read) {
        append_sum_line(&output, state->style, get_algorithm_name(type), digest, get_job_name(job));
    } else if (state->checks && !state->silent && !(matches && state->quiet)) {
        append_escaped_name(&output, get_job_name(job));
        buffer_append_text(&output, matches   ? ": OK\n"
                                    : is_read ? ": FAILED\n"
                                              : ": FAILED open or read\n");
    }
    output_buffer(&output);
    buffer_free(&output);
    return true;
}

static void destroy_job(void *slot) {
    sum_job *job = slot;
    buffer_free(&job->name);
    free(job->error);
}

static void run_jobs(sum_state *state, bool fetch(void *context, void *job)) {
    pipeline_config config = {.threads = state->threads,
                              .jobs_per_thread = JOBS_PER_THREAD,
                              .job_size = sizeof(sum_job),
                              .context = state,
                              .fetch = fetch,
                              .process = compute_digest,
                              .complete = print_result,
                              .destroy = destroy_job};
    progress_start("hashing", 0);
    fail_unless_ok(riddle_run_pipeline(&config));
    progress_finish();
    output_flush();
}

static void print_count_warning(const sum_state *state, size_t count, const char *singular,
                                const char *plural) {
    if (count && !state->silent)
        print_message("WARNING: %zu %s", count, count == 1 ? singular : plural);
}

static int summarize_checks(const sum_state *state) {
    check_counts counts = state->counts;
    if (!counts.well_formed) {
        print_message("%s: no properly formatted checksum lines found", state->sums_name);
        return EXIT_NOT_FOUND;
    }
    print_count_warning(state, counts.malformed, "line is improperly formatted",
                        "lines are improperly formatted");
    print_count_warning(state, counts.unreadable, "listed file could not be read",
                        "listed files could not be read");
    print_count_warning(state, counts.mismatched, "computed checksum did NOT match",
                        "computed checksums did NOT match");
    if (state->ignores_missing && !counts.verified && !state->silent)
        print_message("%s: no file was verified", state->sums_name);
    bool is_valid = counts.verified && !counts.mismatched && !counts.unreadable &&
                    !(state->strict && counts.malformed);
    return is_valid ? EXIT_FOUND : EXIT_NOT_FOUND;
}

static int check_sums(sum_state *state, const char *path) {
    riddle_source *source;
    riddle_error error;
    riddle_status status = open_operand(&source, path, (riddle_source_options){}, &error);
    if (status == RIDDLE_OK) {
        state->sums_name = get_display_name(path);
        state->counts = (check_counts){};
        state->line_number = 0;
        riddle_init_chunk_reader(&state->reader, source, riddle_make_line_boundary('\n', '\r'));
        init_line_splitter(&state->lines, (riddle_bytes){}, LINE_ENDS_ANY, riddle_kernel_select());
        run_jobs(state, fetch_sum_line);
        status = riddle_get_reader_status(&state->reader, &error);
        riddle_destroy_chunk_reader(&state->reader);
        riddle_source_close(source);
    }
    if (status == RIDDLE_OK)
        return summarize_checks(state);
    print_error(&error);
    return EXIT_ERROR;
}

static void handle_option(void *context, parsed_option option) {
    sum_state *state = context;
    // clang-format off
    switch (option.id) {
    case 'b': case 't': state->style.is_binary = option.id == 'b'; break;
    case 'c': state->checks = true; break;
    case 'j': state->threads = parse_threads(option.argument); break;
    case 'w': state->warns = true; break;
    case 'z': state->style.ends_with_nul = true; break;
    case OPTION_TAG: state->style.is_tagged = true; break;
    case OPTION_QUIET: state->quiet = true; break;
    case OPTION_STATUS: state->silent = true; break;
    case OPTION_STRICT: state->strict = true; break;
    case OPTION_IGNORE_MISSING: state->ignores_missing = true; break;
    default: state->type = (riddle_entry_type)(option.id - OPTION_DIGEST);
    }
    // clang-format on
}

static int run_sum(int argc, char **argv) {
    sum_state state = {.threads = riddle_get_cpu_count()};
    int first = parse_options(&sum_command, argc, argv, handle_option, &state), status = EXIT_FOUND;
    const char *check_option = state.quiet             ? "--quiet"
                               : state.silent          ? "--status"
                               : state.strict          ? "--strict"
                               : state.warns           ? "--warn"
                               : state.ignores_missing ? "--ignore-missing"
                                                       : nullptr;
    if (check_option && !state.checks)
        fail_usage(&sum_command, "%s requires --check", check_option);
    static char *standard_input[] = {"-", nullptr};
    state.paths = first < argc ? argv + first : standard_input;
    if (!state.checks)
        state.threads = min_size(state.threads, max_size((size_t)(argc - first), 1));
    state.digesters = new_digesters(state.threads);
    for (; state.checks && *state.paths; state.paths++) {
        int file_status = check_sums(&state, *state.paths);
        status = file_status > status ? file_status : status;
    }
    if (!state.checks) {
        run_jobs(&state, fetch_path);
        status = state.counts.unreadable ? EXIT_ERROR : EXIT_FOUND;
    }
    free_digesters(state.digesters, state.threads);
    riddle_free_chunk(&state.chunk);
    return status;
}

static const option_spec option_specs[] = {
    {0, nullptr, nullptr, "Algorithm"},
    {OPTION_DIGEST + RIDDLE_SHA256, "sha256", nullptr, "use SHA-256 (the default)"},
    {OPTION_DIGEST + RIDDLE_SHA512, "sha512", nullptr, "use SHA-512"},
    {OPTION_DIGEST + RIDDLE_SHA1, "sha1", nullptr,
     "use SHA-1, which is fit only to identify known files"},
    {OPTION_DIGEST + RIDDLE_MD5, "md5", nullptr,
     "use MD5, which is fit only to identify known files"},
    {0, nullptr, nullptr, "Printing"},
    {OPTION_TAG, "tag", nullptr, "print lines as SHA256 (FILE) = HEX"},
    {'b', "binary", nullptr, "print * before each name"},
    {'t', "text", nullptr, nullptr},
    {'z', "zero", nullptr, "end each line with NUL, and do not escape names"},
    {0, nullptr, nullptr, "Checking"},
    {'c', "check", nullptr,
     "verify the digests listed in each FILE (any algorithm, unless an option selects one)"},
    {OPTION_QUIET, "quiet", nullptr, "print only the files that fail the check"},
    {OPTION_STATUS, "status", nullptr, "report the check only by the exit status"},
    {OPTION_STRICT, "strict", nullptr, "fail if a checksum line is malformed"},
    {'w', "warn", nullptr, "report each malformed checksum line"},
    {OPTION_IGNORE_MISSING, "ignore-missing", nullptr, "skip listed files that do not exist"},
    THREADS_OPTION,
};

const command sum_command = {
    .name = "sum",
    .summary = SUM_SUMMARY,
    .usage = "[OPTION]... [FILE]...",
    .epilog = "Exit status: 0 on success, 1 if a check fails, 2 on an error.\n\n"
              "Examples:\n"
              "  riddle sum *.iso > SHA256SUMS\n"
              "  riddle sum -c SHA256SUMS\n",
    .options = option_specs,
    .option_count = COUNT_OF(option_specs),
    .run = run_sum,
};
