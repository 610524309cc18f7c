#include "grep/grep.h"

#include "common/output.h"
#include "grep/follow.h"
#include "grep/option_table.h"
#include "grep/sink.h"

static bool has_only_empty_entries(const list_set *set) {
    for (size_t entry_id = 0; entry_id < set->info.entry_count; entry_id++) {
        riddle_set_entry entry;
        get_set_entry(set, entry_id, &entry);
        if (entry.entry.text.size || entry.is_approximate)
            return false;
    }
    return true;
}

/* GNU grep then opens no file, and prints no count. */
static bool can_select_nothing(const grep_options *options, const list_set *set) {
    if (options->mode == MODE_FILES_WITHOUT_MATCH)
        return false;
    if (options->max_count == 0)
        return true;
    if (has_fields(options) || options->output_count)
        return false;
    if (set->info.entry_count == 0)
        return !is_inverted(options);
    return is_inverted(options) && options->request.search.boundary == RIDDLE_ANYWHERE &&
           has_only_empty_entries(set);
}

static int search_and_summarize(const grep_options *options, const list_set *set) {
    if (can_select_nothing(options, set))
        return EXIT_NOT_FOUND;
    grep_sink output;
    init_grep_sink(&output, options, set);
    riddle_sink sink = make_riddle_sink(&output);
    output.has_error |= !run_search(&options->request, set, &sink);
    int status = finish_grep_sink(&output);
    if (!options->request.lists.no_warnings && set->info.has_exceptions) {
        output_flush();
        report_suppressed_matches(set);
    }
    return status;
}

static int run_grep(int argc, char **argv) {
    grep_options options;
    parse_grep_options(&options, &grep_command, argc, argv);
    if (options.follows) {
        int status = follow_files(&options);
        free_grep_options(&options);
        return status;
    }
    list_set set;
    open_request_lists(&set, &options.request,
                       options.mode == MODE_JSON || counts_entries(&options));
    if (set.info.filter_name && counts_entries(&options))
        fail("%s: the list is only a Bloom filter, which has no entries to count",
             set.info.filter_name);
    int status = search_and_summarize(&options, &set);
    close_list_set(&set);
    free_grep_options(&options);
    return status;
}

const command grep_command = {
    .name = "grep",
    .summary = "Prints the lines that hold any entry of a list, as grep -F does.",
    .usage = "[OPTION]... {-f LIST | -e ENTRY | ENTRY} [FILE]...",
    .epilog =
        "With no FILE, or for -, it reads standard input. Lists and files may be compressed,\n"
        "in archives, or in UTF-16. Exit status: 0 found, 1 not found, 2 error.\n\n"
        "Examples:\n"
        "  riddle grep -f bad-domains.txt dns.log.gz\n"
        "  riddle grep -r --tally --kind ip -f bad-networks.txt /var/log\n",
    .options = grep_option_specs,
    .option_count = COUNT_OF(grep_option_specs),
    .choices = grep_option_choices,
    .run = run_grep,
};
