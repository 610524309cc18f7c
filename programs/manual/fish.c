/* Completion for fish. */
#include "tables.h"
#include "writers.h"

/* Fish's __fish_seen_subcommand_from would treat the operand in `riddle grep sum` as a command. */
static const char prologue[] =
    "# Completes riddle's commands, options and arguments in fish.\n"
    "function __riddle_runs\n"
    "    set -l words (commandline -opc)\n"
    "    test \"$words[2]\" = \"$argv[1]\"\n"
    "end\n\n"
    "complete -c riddle -n '__riddle_runs; or __riddle_runs help' -f\n"
    "complete -c riddle -n __riddle_runs -l help\n"
    "complete -c riddle -n __riddle_runs -l version\n"
    "complete -c riddle -n __riddle_runs -a help -d 'Describes a command.'\n";

static const char *const actions[] = {[VALUE_FILE] = " -F",
                                      [VALUE_DIRECTORY] = " -f -a '(__fish_complete_directories)'",
                                      [VALUE_TEXT] = " -f",
                                      [VALUE_CHOICE] = " -f -a '"};

static const char *escape_in_quotes(char character) {
    return character == '\'' ? "\\'" : character == '\\' ? "\\\\" : nullptr;
}

static void start_rule(buffer *out, const command *spec) {
    buffer_append_format(out, "complete -c riddle -n '__riddle_runs %s'", spec->name);
}

static void end_rule(buffer *out, const char *description) {
    buffer_append_text(out, " -d '");
    append_escaped(out, bytes_from_string(description), escape_in_quotes);
    buffer_append_text(out, "'\n");
}

static void append_option(buffer *out, const command *spec, const option_spec *option) {
    start_rule(out, spec);
    if (option_has_letter(option))
        buffer_append_format(out, " -s %c", option->id);
    if (option->name)
        buffer_append_format(out, " -l %s", option->name);
    if (option->argument) {
        value_kind kind = get_argument_kind(spec, option);
        buffer_append_format(out, "%s%s", argument_is_optional(option) ? "" : " -r", actions[kind]);
        if (kind == VALUE_CHOICE) {
            append_choices(out, spec, option);
            buffer_append_byte(out, '\'');
        }
    }
    end_rule(out, option->help);
}

static void append_command(buffer *out, const command *spec) {
    buffer_append_format(
        out, "\ncomplete -c riddle -n '__riddle_runs; or __riddle_runs help' -a %s", spec->name);
    end_rule(out, spec->summary);
    /* Fish completes files by default, and -F would mix them into --color's choices. */
    if (spec->operands != VALUE_FILE) {
        start_rule(out, spec);
        buffer_append_format(out, "%s\n", actions[spec->operands]);
    }
    const option_spec *option;
    for (size_t i = 0; (option = get_next_visible_option(spec, &i));)
        append_option(out, spec, option);
}

void write_fish_completion(buffer *out, const command *const *commands) {
    buffer_append_text(out, prologue);
    for (; *commands; commands++)
        append_command(out, *commands);
}
