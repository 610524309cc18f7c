#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "common/input.h"
#include "common/progress.h"
#include "lists/reloader.h"
#include "pcap/pipeline.h"

enum {
    OPTION_FILTER = OPTION_AFTER_LISTS,
    OPTION_INTERFACE,
    OPTION_JSON,
    OPTION_TALLY,
    OPTION_WRITE_FLOWS,
};

typedef struct {
    list_options lists;
    const char *filter, *interface;
    const char *packets_path, *flows_path; /* of -w and --write-flows, or nullptr */
    packet_writer packets_writer, flows_writer;
    bool has_link_type;
    uint16_t first_link_type; /* for an output file that gets no frames */
    list_set *set;
    list_reloader *reloader; /* for --interface */
    list_set *reloaded_set;  /* from the reloader, and not yet in use */
    search_context search;
    report output;
    drop_counters drops;
} pcap_run;

static constexpr riddle_list_use list_use = {.scans = true};

static void release_list(pcap_run *run) {
    end_list_report(&run->output);
    destroy_search(&run->search);
    free_list_set(run->set);
}

/* Takes ownership of `set`. Prints an error, frees it and returns false if it cannot be used. */
static bool use_list(pcap_run *run, list_set *set) {
    search_context search;
    bool lacks_entries = set->info.filter_name && run->output.tallies;
    if (lacks_entries)
        print_message("%s: --tally needs entries, but this list is only a Bloom filter",
                      set->info.filter_name);
    if (lacks_entries || !init_search(&search, set)) {
        free_list_set(set);
        return false;
    }
    if (run->set)
        release_list(run);
    run->set = set;
    run->search = search;
    run->search.rules.on_match = report_match;
    run->search.rules.context = &run->output;
    run->search.rules.reports_covering_entries = run->output.tallies;
    begin_list_report(&run->output, set);
    return true;
}

static capture make_capture(const pcap_run *run) {
    return (capture){.filter.expression = run->filter, .retains_frames = run->packets_path};
}

/* Returns whether `should_pause` ended the search. */
static bool search_frames(pcap_run *run, capture *source, bool (*should_pause)(void *context)) {
    run->output.capture_name = source->name;
    run->output.shows_names |= source->is_member;
    bool is_paused = search_capture(source, &(capture_search){.search = &run->search,
                                                              .output = &run->output,
                                                              .drops = &run->drops,
                                                              .threads = run->lists.threads,
                                                              .should_pause = should_pause,
                                                              .context = run});
    if (!run->has_link_type)
        run->first_link_type = source->records.first_link_type;
    run->has_link_type |= source->records.has_link_type;
    return is_paused;
}

static bool poll_reloader(void *context) {
    pcap_run *run = context;
    return (run->reloaded_set = take_reloaded_set(run->reloader));
}

/* Each function that returns bool from here on returns whether its input was read to the end. */

static bool search_interface(pcap_run *run) {
    capture source = make_capture(run);
    bool is_read = open_interface(&source, run->interface);
    /* What a flow buffers depends on the list, so each list starts with an empty flow table. */
    while (is_read && search_frames(run, &source, poll_reloader))
        print_message(
            use_list(run, run->reloaded_set)
                ? "reloaded the list"
                : "warning: cannot use the replaced list; the previous list stays in use");
    stop_list_reloader(run->reloader);
    is_read = is_read && check_read_result(&source);
    run->drops.dropped_by_kernel += close_capture(&source);
    return is_read;
}

/* Copies the frames that `log` selects from `source`, a second reader of the searched capture. */
static bool copy_matched_flows(pcap_run *run, capture *source, flow_log *log) {
    select_matched_flows(log);
    frame_batch batch = {};
    bool has_more = true;
    while (has_more && source->records.frame_count + 1 < log->selected_frames.size) {
        has_more = read_frames(source, &batch);
        for (size_t i = 0; i < BUFFER_COUNT(&batch.frames, captured_frame); i++) {
            const captured_frame *frame = BUFFER_ITEMS(&batch.frames, captured_frame) + i;
            if (is_frame_selected(log, frame->reference.number))
                write_frame(&run->flows_writer, &frame->header,
                            get_frame_bytes(&batch, frame).start);
        }
    }
    free_frame_batch(&batch);
    bool is_copied = source->records.frame_count + 1 >= log->selected_frames.size;
    if (!is_copied)
        print_message("%s: --write-flows could not read the capture to its end a second time",
                      source->name);
    return is_copied;
}

static bool search_member(pcap_run *run, capture *source, capture *second_reader) {
    flow_log log;
    if (run->flows_path)
        open_flow_log(run->output.log = &log);
    search_frames(run, source, nullptr);
    run->output.log = nullptr;
    bool is_read = check_read_result(source);
    if (run->flows_path) {
        is_read &= begin_next_member(second_reader) && copy_matched_flows(run, second_reader, &log);
        close_flow_log(&log);
    }
    return is_read;
}

static bool search_file(pcap_run *run, const char *path) {
    if (is_stop_requested()) {
        print_message("%s: stopped before its end", get_display_name(path));
        return false;
    }
    capture source = make_capture(run), second_reader = {};
    bool is_open = open_capture_file(&source, path) &&
                   (!run->flows_path || open_capture_file(&second_reader, path));
    bool is_read = is_open;
    while (is_open && begin_next_member(&source)) {
        is_read &= search_member(run, &source, &second_reader);
        is_open = is_read || !is_stop_requested();
    }
    close_capture(&second_reader);
    close_capture(&source);
    return is_read;
}

/* Returns the size of a regular file, or -1. */
static off_t get_file_size(const char *path) {
    struct stat status;
    return !is_stdin_path(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? status.st_size
               : -1;
}

static bool search_files(pcap_run *run, char **paths, int count) {
    uint64_t total_size = 0;
    bool has_total = true, is_read = true;
    for (int i = 0; i < count; i++) {
        off_t size = get_file_size(paths[i]);
        has_total &= size >= 0;
        total_size += (uint64_t)size * (run->flows_path ? 2 : 1);
    }
    progress_start("searching", has_total ? total_size : 0);
    for (int i = 0; i < count; i++)
        is_read &= search_file(run, paths[i]);
    progress_finish();
    return is_read;
}

static void handle_option(void *context, parsed_option option) {
    pcap_run *run = context;
    if (handle_list_option(&run->lists, option))
        return;
    if (option.id == OPTION_FILTER)
        run->filter = option.argument;
    else if (option.id == OPTION_INTERFACE)
        run->interface = option.argument;
    else if (option.id == 'w')
        run->packets_path = option.argument;
    else if (option.id == OPTION_WRITE_FLOWS)
        run->flows_path = option.argument;
    run->output.json |= option.id == OPTION_JSON;
    run->output.tallies |= option.id == OPTION_TALLY;
}

static void reject_overwrite(const char *input_path, const char *output_path) {
    if (is_same_file(input_path, output_path))
        fail("%s: the output file is also an input and would be lost; choose another name",
             output_path);
}

static void check_output_path(pcap_run *run, const char *path, char **operands, int count) {
    if (!path)
        return;
    for (size_t i = 0; i < BUFFER_COUNT(&run->lists.exceptions, entry_source); i++)
        reject_overwrite(BUFFER_ITEMS(&run->lists.exceptions, entry_source)[i].text, path);
    for (int i = 0; i < count; i++)
        reject_overwrite(operands[i], path);
    if (is_stdin_path(path) && isatty(STDOUT_FILENO))
        fail("cannot write packets to a terminal; give a file name or redirect standard output");
    run->output.is_quiet |= is_stdin_path(path);
}

static void check_operands(pcap_run *run, char **operands, int count) {
    if (count < 1 || (count > 1) == (run->interface != nullptr))
        fail_usage(&pcap_command, "give a list, and then captures or --interface");
    bool is_rereadable = !run->interface;
    for (int i = 1; i < count; i++) {
        if (is_stdin_path(operands[i]) && is_stdin_path(operands[0]))
            fail_usage(&pcap_command, "the list and a capture cannot both be standard input");
        /* A missing file gets its own message later. */
        is_rereadable &= get_file_size(operands[i]) >= 0 ||
                         (!is_stdin_path(operands[i]) && access(operands[i], F_OK) != 0);
    }
    if (run->flows_path && !is_rereadable)
        fail_usage(&pcap_command, "--write-flows reads each capture twice, so it needs capture "
                                  "files, not a pipe or an interface");
    if (run->packets_path && run->flows_path &&
        (strcmp(run->packets_path, run->flows_path) == 0 ||
         is_same_file(run->packets_path, run->flows_path)))
        fail_usage(&pcap_command, "-w and --write-flows need different files");
    check_output_path(run, run->packets_path, operands, count);
    check_output_path(run, run->flows_path, operands, count);
}

static bool close_writer(const pcap_run *run, packet_writer *writer) {
    return !writer->path ||
           close_packet_writer(writer, run->has_link_type ? &run->first_link_type : nullptr);
}

static int run_pcap(int argc, char **argv) {
    pcap_run run = {.lists = default_list_options(RIDDLE_KIND_TEXT)};
    int first = parse_options(&pcap_command, argc, argv, handle_option, &run);
    check_operands(&run, argv + first, argc - first);
    add_list_source(&run.lists.sources, argv[first], true);
    if (run.interface)
        run.reloader = start_list_reloader(&run.lists, list_use);
    list_set *set = check_allocation(malloc(sizeof *set));
    open_list_set(set, &run.lists, list_use);
    if (!use_list(&run, set)) {
        stop_list_reloader(run.reloader);
        free_list_options(&run.lists);
        return EXIT_ERROR;
    }
    run.output.shows_names = argc - first > 2;
    if (run.packets_path)
        open_packet_writer(run.output.writer = &run.packets_writer, run.packets_path);
    if (run.flows_path)
        open_packet_writer(&run.flows_writer, run.flows_path);
    stop_captures_on_signals();

    bool is_ok = run.interface ? search_interface(&run)
                               : search_files(&run, argv + first + 1, argc - first - 1);
    release_list(&run);
    is_ok &= close_writer(&run, &run.packets_writer);
    is_ok &= close_writer(&run, &run.flows_writer);
    bool is_all_searched = close_report(&run.output, &run.drops);
    free_list_options(&run.lists);
    return !is_ok                   ? EXIT_ERROR
           : run.output.match_count ? EXIT_FOUND
           : is_all_searched        ? EXIT_NOT_FOUND
                                    : EXIT_ERROR;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "Which packets"},
    {OPTION_INTERFACE, "interface", "NAME", "capture from this interface, until SIGINT or SIGTERM"},
    {OPTION_FILTER, "filter", "BPF", "search only packets that pass this tcpdump filter"},
    {0, nullptr, nullptr, "What to print"},
    {OPTION_JSON, "json", nullptr, "print a JSON object for each match"},
    {OPTION_TALLY, "tally", nullptr, "print COUNT<TAB>ENTRY for each entry found"},
    {'w', "write", "FILE", "save the packets that contain matches to FILE"},
    {OPTION_WRITE_FLOWS, "write-flows", "FILE",
     "save every packet of the flows that match to FILE"},
    {0, nullptr, nullptr, "How to read the list"},
    KIND_OPTIONS,
    TEXT_OPTIONS,
    EXCEPT_OPTION,
    {OPTION_VERBATIM, "verbatim", nullptr, "read the list as raw bytes"},
    THREADS_OPTION,
};

const command pcap_command = {
    .name = "pcap",
    .summary = PCAP_SUMMARY,
    .usage = "[OPTION]... LIST {CAPTURE... | --interface NAME}",
    .epilog = "Exit status: 0 found, 1 not found, 2 an error, or nothing found while some\n"
              "traffic could not be searched.\n\n"
              "Examples:\n  riddle pcap bad.riddle monday.pcapng.gz\n  tcpdump -U -w - | riddle "
              "pcap bad.riddle -\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .choices = list_choices,
    .run = run_pcap,
};
