/* riddle build: compiles lists into one file. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "commands.h"
#include "common/input.h"
#include "common/progress.h"
#include "common/times.h"
#include "lists/feed_messages.h"
#include "lists/set.h"

enum { OPTION_BLOOM = OPTION_AFTER_LISTS, OPTION_NAME, OPTION_SERIAL, OPTION_EXPIRES, OPTION_SEED };

typedef struct {
    list_options lists;
    riddle_list_options list;
    riddle_list_edition edition;
    const char *output;
    int64_t now;
    bool has_fixed_serial, has_expiry;
    char name[RIDDLE_MAX_NAME_SIZE + 1]; /* holds the name unless --name gave it */
} build_options;

static void handle_option(void *context, parsed_option option) {
    build_options *options = context;
    const char *text = option.argument;
    switch (option.id) {
    case 'o':
        options->output = text;
        break;
    case OPTION_BLOOM:
        options->list.filter_rate = parse_rate("rate", text);
        break;
    case OPTION_NAME:
        if (strlen(options->edition.name = text) > RIDDLE_MAX_NAME_SIZE)
            fail("invalid --name of %zu bytes: expected at most %d", strlen(text),
                 RIDDLE_MAX_NAME_SIZE);
        break;
    case OPTION_SERIAL:
        options->edition.serial = parse_count("serial", text);
        options->has_fixed_serial = true;
        break;
    case OPTION_EXPIRES:
        options->has_expiry = true;
        options->edition.expires = 0;
        if (strcmp(text, "never") != 0 &&
            !(options->edition.expires = parse_timestamp(text, options->now)))
            fail("invalid expiry '%s': expected never, or one like 12h, 30d, 2027-03-01 or "
                 "2027-03-01T12:00:00Z",
                 text);
        break;
    case OPTION_SEED:
        options->list.seed = parse_count("seed", text);
        options->list.use_seed = true;
        break;
    default:
        handle_list_option(&options->lists, option);
    }
}

/* The compiled list that the output would replace, or nullptr. */
static riddle_list *open_old_list(const char *path) {
    struct stat status;
    riddle_list *list;
    return !is_stdin_path(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                   riddle_list_open(&list, path) == RIDDLE_OK
               ? list
               : nullptr;
}

/* An input may be the output only if the output keeps all of it. */
static void reject_input_as_output(const build_options *options, const buffer *inputs,
                                   bool is_merged) {
    for (size_t i = 0; i < BUFFER_COUNT(inputs, entry_source) && !is_merged; i++)
        if (is_same_file(BUFFER_ITEMS(inputs, entry_source)[i].text, options->output))
            fail("%s: the output is also an input, which would be lost; choose another -o",
                 options->output);
}

/* pull checks the name, so that one list of a signer cannot pass for another. */
static void set_default_name(build_options *options, const char *old_name) {
    const char *slash = strrchr(options->output, '/');
    const char *name = *old_name ? old_name : slash ? slash + 1 : options->output;
    size_t size = strlen(name), suffix_size = strlen(".riddle");
    if (!*old_name && size > suffix_size && strcmp(name + size - suffix_size, ".riddle") == 0)
        size -= suffix_size;
    memcpy(options->name, name, min_size(size, RIDDLE_MAX_NAME_SIZE));
    options->edition.name = options->name;
}

static void inherit_edition(build_options *options, const riddle_list_edition *old) {
    /* Two builds may fall in one second, and pull accepts only a higher serial. */
    if (!options->has_fixed_serial)
        options->edition.serial = max_size(options->edition.serial, old->serial + 1);
    if (options->has_expiry)
        return;
    options->edition.expires = old->expires;
    if (old->expires && old->expires <= options->now)
        print_message("%s: warning: the new list keeps the old one's expiry, %s, which has passed; "
                      "give --expires",
                      options->output, format_timestamp(old->expires).text);
}

static int run_build(int argc, char **argv) {
    const char *epoch = getenv("SOURCE_DATE_EPOCH");
    uint64_t now = epoch && *epoch
                       ? min_size(parse_count("SOURCE_DATE_EPOCH", epoch), INT64_MAX / 2)
                       : (uint64_t)time(nullptr);
    build_options options = {.lists = default_list_options(RIDDLE_KIND_TEXT),
                             .edition.serial = now,
                             .now = (int64_t)now,
                             .has_fixed_serial = epoch && *epoch};
    int first = parse_options(&build_command, argc, argv, handle_option, &options);
    if (first == argc || !options.output)
        fail_usage(&build_command, "%s", first == argc ? "no list given" : "no -o FILE given");
    if (is_stdin_path(options.output) && isatty(STDOUT_FILENO))
        fail("refusing to write a compiled list to a terminal; give -o FILE");
    for (int i = first; i < argc; i++)
        add_list_source(&options.lists.sources, argv[i], true);
    riddle_list *old_list = open_old_list(options.output);
    riddle_list_info old =
        old_list ? riddle_list_describe(old_list) : (riddle_list_info){.edition.name = ""};
    reject_input_as_output(&options, &options.lists.sources,
                           old_list && options.list.filter_rate == 0);
    reject_input_as_output(&options, &options.lists.exceptions, false);
    if (!options.edition.name && !is_stdin_path(options.output))
        set_default_name(&options, old.edition.name);
    if (old_list)
        inherit_edition(&options, &old.edition);
    riddle_list_free(old_list);

    options.lists.counts_progress = true;
    start_progress_for_operands("reading", argv + first, (size_t)(argc - first));
    riddle_list *list = merge_lists(&options.lists, options.list);
    progress_finish();
    if (old.count && !riddle_list_describe(list).count)
        fail("%s: the new list has no entries; remove the old one first if that is intended",
             options.output);
    fail_unless_list_ok(
        options.output,
        riddle_list_save(list, is_stdin_path(options.output) ? "/dev/stdout" : options.output,
                         &options.edition, (unsigned)options.lists.threads));
    riddle_list_warn_of_unmatchable(list, options.output, print_feed_warning, nullptr);
    warn_if_much_smaller(options.output, old.count, riddle_list_describe(list).count);
    riddle_list_free(list);
    free_list_options(&options.lists);
    return EXIT_SUCCESS;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "How to read the lists"},
    KIND_OPTIONS,
    TEXT_OPTIONS,
    {OPTION_EXCEPT, "except", "LIST", "leave out the entries that LIST covers; may repeat"},
    {OPTION_VERBATIM, "verbatim", nullptr,
     "read lists as raw bytes: no decoding, CRLF or trimming"},
    {0, nullptr, nullptr, "What to write"},
    {'o', "output", "FILE", "write the compiled list to FILE, atomically"},
    {OPTION_BLOOM, "bloom", "RATE", "keep only a Bloom filter, with this rate of false positives"},
    {OPTION_NAME, "name", "TEXT", "name the list; by default as before, or after FILE"},
    {OPTION_SERIAL, "serial", "NUM",
     "set the list's serial; by default the time in seconds since 1970"},
    {OPTION_EXPIRES, "expires", "WHEN",
     "make the list expire: in 12h or 30d, on 2027-03-01 (UTC), or never"},
    {OPTION_SEED, "seed", "NUM",
     "seed the hashes; with SOURCE_DATE_EPOCH, the output is reproducible"},
    THREADS_OPTION,
};

const command build_command = {
    .name = "build",
    .summary = "Compiles lists into one file that opens at once.",
    .usage = "[OPTION]... LIST... -o FILE.riddle",
    .epilog = "Examples:\n"
              "  riddle build --kind domain hosts.txt adblock.txt.gz -o bad.riddle\n"
              "  riddle build --kind digest --bloom 1e-6 - -o known.riddle < sums.txt\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .choices = list_choices,
    .run = run_build,
};
