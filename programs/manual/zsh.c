/* Completion for zsh, by _arguments. */
#include "tables.h"
#include "writers.h"

static const char *const actions[] = {[VALUE_FILE] = "_files",
                                      [VALUE_DIRECTORY] = "_files -/",
                                      [VALUE_TEXT] = " ",
                                      [VALUE_CHOICE] = "("};

static const char *escape_in_quotes(char character) {
    return character == '\'' ? "'\\''" : nullptr;
}

static const char *escape_in_spec(char character) {
    return character == ']' ? "\\]" : character == ':' ? "\\:" : escape_in_quotes(character);
}

/* Appends the description and the argument, which follow an option's name in its spec. */
static void append_description(buffer *out, const command *spec, const option_spec *option) {
    buffer_append_byte(out, '[');
    append_escaped(out, bytes_from_string(option->help), escape_in_spec);
    buffer_append_byte(out, ']');
    if (option->argument) {
        value_kind kind = get_argument_kind(spec, option);
        buffer_append_text(out, argument_is_optional(option) ? "::" : ":");
        append_escaped(out, bytes_from_string(option->argument), escape_in_spec);
        buffer_append_format(out, ":%s", actions[kind]);
        if (kind == VALUE_CHOICE) {
            append_choices(out, spec, option);
            buffer_append_byte(out, ')');
        }
    }
    buffer_append_text(out, "' \\\n");
}

/* Each spec starts with *, as any option may be given again. */
static void append_command(buffer *out, const command *spec) {
    buffer_append_format(out, "%s)\n  _arguments -s -S \\\n", spec->name);
    const option_spec *option;
    for (size_t i = 0; (option = get_next_visible_option(spec, &i));) {
        bool optional = argument_is_optional(option);
        if (option_has_letter(option)) {
            buffer_append_format(out, "    '*-%c%s", option->id,
                                 optional           ? "-"
                                 : option->argument ? "+"
                                                    : "");
            append_description(out, spec, option);
        }
        if (option->name) {
            buffer_append_format(out, "    '*--%s%s", option->name,
                                 optional           ? "=-"
                                 : option->argument ? "="
                                                    : "");
            append_description(out, spec, option);
        }
    }
    buffer_append_format(out, "    '*:operand:%s'\n  ;;\n", actions[spec->operands]);
}

void write_zsh_completion(buffer *out, const command *const *commands) {
    buffer_append_text(out, "#compdef riddle\n\nlocal -a subcommands=(\n");
    for (size_t i = 0; commands[i]; i++) {
        buffer_append_format(out, "  '%s:", commands[i]->name);
        append_escaped(out, bytes_from_string(commands[i]->summary), escape_in_quotes);
        buffer_append_text(out, "'\n");
    }
    buffer_append_text(out, ")\n\n"
                            "if ((CURRENT == 2)); then\n"
                            "  subcommands+=('help:Describes a command.')\n"
                            "  [[ $PREFIX == -* ]] && subcommands=(--help --version)\n"
                            "  _describe command subcommands\n"
                            "  return\n"
                            "fi\n\n"
                            "shift words\n"
                            "((CURRENT--))\n"
                            "case $words[1] in\n"
                            "help) ((CURRENT == 2)) && _describe command subcommands ;;\n");
    for (size_t i = 0; commands[i]; i++)
        append_command(out, commands[i]);
    buffer_append_text(out, "esac\n");
}
