#include "common/command.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/parallel.h"
#include "common/buffer.h"
#include "common/output.h"

enum { OPTION_HELP = -2, OPTION_VERSION = 'V', HELP_COLUMN = 30 };

static const option_spec standard_options[] = {
    {OPTION_HELP, "help", nullptr, "show this help"},
    {OPTION_VERSION, "version", nullptr, "show the version and the kernel in use"},
};

const option_spec *get_option(const command *cmd, size_t index) {
    if (index < cmd->option_count)
        return &cmd->options[index];
    index -= cmd->option_count;
    return index < COUNT_OF(standard_options) ? &standard_options[index] : nullptr;
}

bool option_has_letter(const option_spec *option) {
    return option->id > 0 && option->id < OPTION_LONG_ONLY;
}

bool argument_is_optional(const option_spec *option) {
    return option->argument && option->argument[0] == '[';
}

option_synopsis format_synopsis(const option_spec *option) {
    char letter[8] = "";
    if (option_has_letter(option))
        snprintf(letter, sizeof letter, "-%c%s", option->id, option->name ? ", " : "");
    const char *delimiter = argument_is_optional(option) ? "[=" : option->argument ? "=" : "";
    option_synopsis synopsis;
    snprintf(synopsis.text, sizeof synopsis.text, "%s%s%s%s%s", letter, option->name ? "--" : "",
             option->name ? option->name : "", delimiter,
             option->argument ? option->argument + argument_is_optional(option) : "");
    return synopsis;
}

static void print_option(const option_spec *option) {
    option_synopsis synopsis = format_synopsis(option);
    int indent = option_has_letter(option) ? 2 : 6; /* so that the long names line up */
    int width = indent + (int)strlen(synopsis.text);
    bool fits = width + 2 <= HELP_COLUMN;
    output_format("%*s%s%s%*s%s\n", indent, "", synopsis.text, fits ? "" : "\n",
                  HELP_COLUMN - (fits ? width : 0), "", option->help);
}

static void print_all(const char *const *texts) {
    for (; *texts; texts++)
        output_text(*texts);
}

static void print_help(const command *cmd) {
    print_all((const char *[]){"Usage: riddle ", cmd->name, " ", cmd->usage, "\n", cmd->summary,
                               "\n", nullptr});
    const option_spec *option;
    for (size_t i = 0; (option = get_option(cmd, i)); i++) {
        if (option->id == 0)
            print_all((const char *[]){"\n", option->help, ":\n", nullptr});
        else if (option->help)
            print_option(option);
    }
    print_all((const char *[]){"\n", cmd->epilog, nullptr});
}

void print_version(void) {
    print_all((const char *[]){"riddle ", riddle_version(), "\nkernel: ", riddle_kernel_name(),
                               "\n", nullptr});
}

[[noreturn]] static void fail_with_usage_hint(const command *cmd) {
    fprintf(stderr, "Usage: riddle %s %s\nTry 'riddle %s --help'.\n", cmd->name, cmd->usage,
            cmd->name);
    _exit(EXIT_ERROR);
}

void fail_usage(const command *cmd, const char *format, ...) {
    char text[512];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    print_message("%s", text);
    fail_with_usage_hint(cmd);
}

static void build_getopt_tables(const command *cmd, buffer *letters, buffer *names) {
    const option_spec *option;
    for (size_t i = 0; (option = get_option(cmd, i)); i++) {
        int argument_mode =
            argument_is_optional(option) ? optional_argument : option->argument != nullptr;
        if (option_has_letter(option)) {
            buffer_append_byte(letters, (uint8_t)option->id);
            buffer_append(letters, "::", (size_t)argument_mode);
        }
        if (option->name)
            BUFFER_PUSH(names, struct option) =
                (struct option){option->name, argument_mode, nullptr, option->id};
    }
    buffer_append_byte(letters, '\0');
    BUFFER_PUSH(names, struct option) = (struct option){};
}

int parse_options(const command *cmd, int argc, char **argv, option_fn *on_option, void *context) {
    static char program_name[] = "riddle";
    argv[0] = program_name; /* for getopt's messages */
    buffer letters = {}, names = {};
    build_getopt_tables(cmd, &letters, &names);
    for (bool starts_word = true;;) {
        int before = optind;
        int id = getopt_long(argc, argv, (char *)buffer_data(&letters),
                             BUFFER_ITEMS(&names, struct option), nullptr);
        if (id == -1)
            break;
        if (id == '?')
            fail_with_usage_hint(cmd);
        if (id == OPTION_HELP || id == OPTION_VERSION) {
            id == OPTION_HELP ? print_help(cmd) : print_version();
            output_close();
            _exit(EXIT_SUCCESS);
        }
        on_option(context, (parsed_option){id, optarg, starts_word});
        /* optind also advances when getopt skips operands to reach the next option word. */
        starts_word = optind > before && argv[optind - 1][0] == '-' && argv[optind - 1][1];
        starts_word |= optarg != nullptr;
    }
    buffer_free(&letters);
    buffer_free(&names);
    return optind;
}

uint64_t parse_count(const char *value_name, const char *text) {
    char *end;
    uint64_t count = strtoumax(text, &end, 10);
    if (end == text || *end || strchr(text, '-'))
        fail("invalid %s '%s': give a non-negative integer", value_name, text);
    return count;
}

unsigned parse_choice(const char *value_name, const char *text, const char *const *choices,
                      unsigned count) {
    buffer all = {};
    for (unsigned i = 0; i < count; i++) {
        if (strcmp(text, choices[i]) == 0) {
            buffer_free(&all);
            return i;
        }
        buffer_append_text(&all, i ? ", " : "");
        buffer_append_text(&all, choices[i]);
    }
    fail("invalid %s '%s': give one of %.*s", value_name, text, (int)all.size,
         (char *)buffer_data(&all));
}

size_t parse_threads(const char *text) {
    uint64_t threads = parse_count("number of threads", text);
    if (threads < 1 || threads > MAX_THREADS)
        fail("invalid number of threads '%s': give 1 to %d", text, MAX_THREADS);
    return threads;
}
