/* riddle dump: a compiled list's entries and labels, as text. */
#include <stdlib.h>

#include "commands.h"
#include "common/input.h"
#include "common/json.h"
#include "common/output.h"
#include "lists/set.h"

enum { OPTION_JSON = OPTION_LONG_ONLY };

static void handle_option(void *json, parsed_option option) {
    if (option.id == OPTION_JSON)
        *(bool *)json = true;
}

typedef struct {
    const char *name;
    bool json;
    buffer text;
} dump_run;

static void append_json(buffer *text, const riddle_list *list, size_t entry_id,
                        const riddle_list_entry *entry, bool is_exception) {
    json_begin_object(text);
    json_write_bytes(text, is_exception ? "exception" : "entry", entry->text);
    json_write_string(text, "type", riddle_entry_type_get_name(entry->type));
    if (entry->label.size)
        json_write_bytes(text, "label", entry->label);
    if (!is_exception)
        append_list_sources_json(text, list, entry_id);
    json_end_object(text);
}

/* The output can be read as a list again: an exception is an adblock rule, and a label that would
 * be misread becomes a comment. */
static void append_line(buffer *text, riddle_kind kind, const riddle_list_entry *entry,
                        bool is_exception) {
    if (is_exception)
        buffer_append_text(text, "@@||");
    buffer_append(text, entry->text.data, entry->text.size);
    if (is_exception)
        buffer_append_byte(text, '^');
    if (entry->label.size) {
        buffer_append_text(text, riddle_label_needs_comment(kind, entry->label) ? "\t# " : "\t");
        buffer_append(text, entry->label.data, entry->label.size);
    }
    buffer_append_byte(text, '\n');
}

static void dump_entries(dump_run *run, const riddle_list *list, bool are_exceptions) {
    riddle_list_info info = riddle_list_describe(list);
    for (size_t entry_id = 0; entry_id < info.count; entry_id++) {
        riddle_list_entry entry;
        fail_unless_list_ok(run->name, riddle_list_get(list, entry_id, &entry));
        if (entry.type == RIDDLE_DNA && entry.text.size == RIDDLE_MAX_ENTRY_SIZE)
            fail("%s: entry %zu is a sequence of 16 MiB or more, which cannot be dumped", run->name,
                 entry_id + 1);
        if (run->json)
            append_json(&run->text, list, entry_id, &entry, are_exceptions);
        else
            append_line(&run->text, info.kind, &entry, are_exceptions);
        if (run->text.size >= OUTPUT_BATCH || entry_id + 1 == info.count)
            output_buffer(&run->text);
    }
}

static int run_dump(int argc, char **argv) {
    dump_run run = {};
    int first = parse_options(&dump_command, argc, argv, handle_option, &run.json);
    if (argc - first != 1)
        fail_usage(&dump_command, "give one file");
    run.name = get_display_name(argv[first]);
    riddle_list *list = open_compiled(argv[first]);
    if (riddle_list_describe(list).filter_rate != 0)
        fail("%s: the list is a Bloom filter, which keeps no entries", run.name);
    fail_unless_list_ok(run.name, riddle_list_verify(list));
    dump_entries(&run, list, false);
    if (riddle_list_get_exceptions(list))
        dump_entries(&run, riddle_list_get_exceptions(list), true);
    buffer_free(&run.text);
    riddle_list_free(list);
    return EXIT_SUCCESS;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "Options"},
    {OPTION_JSON, "json", nullptr, "print a JSON object for each entry, with its sources"},
    UNUSED_THREADS_OPTION,
};

const command dump_command = {
    .name = "dump",
    .summary = "Prints a compiled list's entries, each with a tab and its label.",
    .usage = "[--json] FILE.riddle",
    .epilog = "Example:\n  riddle dump bad.riddle | head\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .run = run_dump,
};
