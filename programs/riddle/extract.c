/* riddle extract: the distinct indicators in data, without a list. */
#include "riddle/extract.h"

#include <stdlib.h>

#include "base/pipeline.h"
#include "commands.h"
#include "common/json.h"
#include "common/line_batches.h"
#include "common/output.h"
#include "common/progress.h"
#include "io/walk.h"
#include "riddle/map.h"
#include "search/utf16_strings.h"

enum { OPTION_KIND = OPTION_LONG_ONLY, OPTION_JSON, OPTION_ENCODING };

/* An indicator's value in its map is its count, above its type. */
enum { TYPE_BITS = 8 };

/* Indicators are spread over several maps, so that threads can insert at the same time. */
enum { MAPS_PER_THREAD = 2, MAX_MAPS = 16 };

static const char *const kind_choices[] = {"domain", "ip", "digest", "mixed", "url", "email"};

/* The part of a batch's indicators that belongs in one map. */
typedef struct {
    buffer keys;    /* of riddle_bytes */
    buffer indices; /* of size_t: each key's index among the indicators */
} map_share;

typedef struct {
    alignas(CACHE_LINE) riddle_extractor *extractor;
    const riddle_indicator *indicators;
    buffer converted_text; /* of a batch that has UTF-16 strings */
    map_share shares[MAX_MAPS];
    const size_t *indices; /* of the share that is being inserted */
    buffer new_values; /* by indicator: its value if it is the first with its text, or nullptr */
} worker_state;

typedef struct {
    batch_steps steps;
    riddle_kind kind;
    bool is_counting, is_json;
    worker_state *workers;
    size_t map_count;
    riddle_map *maps[MAX_MAPS];
    buffer ordered_values; /* for -c: a pointer to each value, in first-seen order */
} extract_run;

static void append_indicator(buffer *output, const extract_run *run, riddle_entry_type type,
                             riddle_bytes text, uint64_t count) {
    if (run->is_json) {
        json_begin_object(output);
        json_write_string(output, "type", riddle_entry_type_get_name(type));
        json_write_bytes(output, "text", text);
        if (run->is_counting)
            json_write_number(output, "count", count);
        json_end_object(output);
        return;
    }
    if (run->is_counting) {
        buffer_append_number(output, count, 0);
        buffer_append_byte(output, '\t');
    }
    buffer_append(output, text.data, text.size);
    buffer_append_byte(output, '\n');
}

/* This hash only balances the maps' loads. No indicator is empty. */
static void assign_to_maps(worker_state *worker, size_t indicator_count, size_t map_count) {
    for (size_t map = 0; map < map_count; map++)
        worker->shares[map].keys.size = worker->shares[map].indices.size = 0;
    for (size_t i = 0; i < indicator_count; i++) {
        riddle_bytes text = worker->indicators[i].text;
        const uint8_t *bytes = text.data;
        uint64_t sum = text.size << 16 | (uint64_t)bytes[text.size / 2] << 8 | bytes[text.size - 1];
        map_share *share =
            &worker->shares[reduce_hash32(sum * UINT64_C(0x9e3779b97f4a7c15), map_count)];
        BUFFER_PUSH(&share->keys, riddle_bytes) = text;
        BUFFER_PUSH(&share->indices, size_t) = i;
    }
}

static void add_count(void *context, size_t key_index, uint64_t *value, bool is_new) {
    worker_state *worker = context;
    size_t index = worker->indices[key_index];
    const riddle_indicator *indicator = &worker->indicators[index];
    *value = (*value + (indicator->count << TYPE_BITS)) | indicator->type;
    BUFFER_ITEMS(&worker->new_values, uint64_t *)[index] = is_new ? value : nullptr;
}

static void extract_batch(void *context, line_batch batch, size_t thread_index) {
    extract_run *run = context;
    worker_state *worker = &run->workers[thread_index];
    if (!worker->extractor)
        fail_unless_ok(riddle_extractor_new(&worker->extractor, run->kind));
    riddle_bytes text = *batch.lines;
    if (memchr(text.data, '\0', text.size)) {
        worker->converted_text.size = 0;
        if (!riddle_convert_utf16_strings(&worker->converted_text, text, riddle_kernel_select()))
            fail_unless_ok(RIDDLE_ERROR_MEMORY);
        text = array_to_bytes(&worker->converted_text);
    }
    size_t count;
    fail_unless_ok(riddle_extractor_scan(worker->extractor, text, &worker->indicators, &count));
    assign_to_maps(worker, count, run->map_count);
    uint64_t **new_values =
        (uint64_t **)buffer_reserve(&worker->new_values, count * sizeof *new_values);
    for (size_t map = 0; map < run->map_count; map++) {
        const map_share *share = &worker->shares[map];
        worker->indices = BUFFER_ITEMS(&share->indices, size_t);
        riddle_enter_stage(batch.job, map);
        fail_unless_ok(riddle_map_update_many_bytes(
            run->maps[map], BUFFER_ITEMS(&share->keys, riddle_bytes),
            BUFFER_COUNT(&share->keys, riddle_bytes), add_count, worker));
        riddle_leave_stage(batch.job);
    }
    if (run->is_counting)
        riddle_enter_stage(batch.job, run->map_count);
    for (size_t i = 0; i < count; i++) {
        const riddle_indicator *indicator = &worker->indicators[i];
        if (new_values[i] && run->is_counting)
            BUFFER_PUSH(&run->ordered_values, uint64_t *) = new_values[i];
        else if (new_values[i])
            append_indicator(batch.text, run, indicator->type, indicator->text, 0);
    }
    if (run->is_counting)
        riddle_leave_stage(batch.job);
}

static void print_counts(const extract_run *run) {
    buffer output = {};
    for (size_t i = 0; i < BUFFER_COUNT(&run->ordered_values, uint64_t *); i++) {
        const uint64_t *value = BUFFER_ITEMS(&run->ordered_values, uint64_t *)[i];
        append_indicator(&output, run, (riddle_entry_type)(*value & low_bit_mask(TYPE_BITS)),
                         riddle_map_key_of(value), *value >> TYPE_BITS);
        if (output.size >= 64 << 10)
            output_buffer(&output);
    }
    output_buffer(&output);
    buffer_free(&output);
}

static void create_workers_and_maps(extract_run *run) {
    size_t threads = run->steps.threads;
    run->workers = check_allocation(aligned_alloc(CACHE_LINE, threads * sizeof *run->workers));
    memset(run->workers, 0, threads * sizeof *run->workers);
    run->map_count = threads == 1 ? 1 : min_size(MAPS_PER_THREAD * threads, MAX_MAPS);
    for (size_t map = 0; map < run->map_count; map++)
        fail_unless_ok(riddle_map_new(&run->maps[map], RIDDLE_KEYS_BYTES, nullptr));
}

static void destroy_run(extract_run *run) {
    for (worker_state *worker = run->workers; worker < run->workers + run->steps.threads;
         worker++) {
        riddle_extractor_free(worker->extractor);
        for (size_t map = 0; map < run->map_count; map++) {
            buffer_free(&worker->shares[map].keys);
            buffer_free(&worker->shares[map].indices);
        }
        buffer_free(&worker->new_values);
        buffer_free(&worker->converted_text);
    }
    free(run->workers);
    for (size_t map = 0; map < run->map_count; map++)
        riddle_map_free(run->maps[map]);
    buffer_free(&run->ordered_values);
}

static void handle_option(void *context, parsed_option option) {
    extract_run *run = context;
    if (option.id == OPTION_KIND)
        run->kind = RIDDLE_KIND_DOMAIN +
                    parse_choice("--kind", option.argument, kind_choices, COUNT_OF(kind_choices));
    else if (option.id == 'c')
        run->is_counting = true;
    else if (option.id == 'j')
        run->steps.threads = parse_threads(option.argument);
    else if (option.id == OPTION_ENCODING)
        run->steps.encoding = option.argument;
    else
        run->is_json = true;
}

/* Returns false if any file could not be read. */
static bool read_operands(const extract_run *run, char **operands, size_t operand_count) {
    riddle_walk_rules rules = {.operands = (const char *const *)operands,
                               .operand_count = operand_count,
                               .directories = DIRECTORIES_RECURSE,
                               .devices = DEVICES_READ_IF_NAMED};
    riddle_walk walk;
    riddle_init_walk(&walk, &rules);
    riddle_walk_item item = {};
    bool is_complete = true;
    while (riddle_get_next_file(&walk, &item)) {
        const char *path = item.path ? item.path : "-";
        if (item.system_error)
            print_message("%s: %s", path, strerror(item.system_error));
        is_complete &= !item.system_error && (item.is_loop || for_line_batches(path, &run->steps));
    }
    array_free(&item.path_storage);
    riddle_destroy_walk(&walk);
    return is_complete;
}

static int run_extract(int argc, char **argv) {
    extract_run run = {.steps = {.threads = riddle_get_cpu_count(),
                                 .is_unsplit = true,
                                 .counts_progress = true,
                                 .context = &run,
                                 .work = extract_batch},
                       .kind = RIDDLE_KIND_MIXED};
    int first = parse_options(&extract_command, argc, argv, handle_option, &run);
    create_workers_and_maps(&run);
    start_progress_for_operands("reading", argv + first, (size_t)(argc - first));
    bool is_complete = first < argc ? read_operands(&run, argv + first, (size_t)(argc - first))
                                    : for_line_batches("-", &run.steps);
    progress_finish();
    print_counts(&run);
    size_t found_count = 0;
    for (size_t map = 0; map < run.map_count; map++)
        found_count += riddle_map_count(run.maps[map]);
    destroy_run(&run);
    return !is_complete ? EXIT_ERROR : found_count ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "Options"},
    {OPTION_KIND, "kind", "KIND", "print only domain, ip, digest, url or email indicators"},
    {'c', "count", nullptr, "print COUNT<TAB>INDICATOR, once all input is read"},
    {OPTION_JSON, "json", nullptr, "print each indicator and its type as a JSON object"},
    {OPTION_ENCODING, "encoding", "NAME", "convert the input from encoding NAME to UTF-8"},
    THREADS_OPTION,
};

const command extract_command = {
    .name = "extract",
    .summary = "Prints the distinct domains, addresses, digests, URLs and e-mail addresses.",
    .usage = "[OPTION]... [PATH]...",
    .epilog = "With no PATH, or for -, standard input is read. Directories are read recursively.\n"
              "Indicators are normalized, and printed in the order first seen. A name is a domain\n"
              "if it ends in a public suffix.\n"
              "The exit status is 0 if it found any, 1 if not, and 2 on an error.\n\n"
              "Examples:\n"
              "  riddle extract report.txt | riddle build --kind mixed - -o report.riddle\n"
              "  riddle extract --kind domain -c dns.log.gz | sort -rn | head\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .choices = (const option_choices[]){CHOICES(OPTION_KIND, kind_choices), {}},
    .run = run_extract,
};
