/* Completion for bash. It needs nothing from the bash-completion package. */
#include "tables.h"
#include "writers.h"

/* Bash splits --kind=ip into three words. An optional argument can only follow an =, so the
 * script appends the = to `option` before it matches the patterns. */
static const char prologue[] =
    "# Completes riddle's commands, options and arguments in bash.\n"
    "_riddle() {\n"
    "  local word=$2 option=${COMP_WORDS[COMP_CWORD - 1]} options= operands=: argument=\n"
    "  if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then\n"
    "    option+==\n"
    "  elif [[ $option == = ]]; then\n"
    "    option=${COMP_WORDS[COMP_CWORD - 2]}=\n"
    "  elif [[ $option == -[!-]?* ]]; then\n"
    "    option=-${option: -1}\n"
    "  fi\n";

static const char epilogue[] =
    "  esac\n"
    "  if [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]]; then\n"
    "    $operands\n"
    "  elif [[ $argument ]]; then\n"
    "    $argument\n"
    "  elif [[ $word == -* ]]; then\n"
    "    _riddle_words $options\n"
    "  else\n"
    "    $operands\n"
    "  fi\n"
    "}\n\n"
    "_riddle_words() { mapfile -t COMPREPLY < <(compgen -W \"$*\" -- \"$word\"); }\n"
    "_riddle_files() { compopt -o default; }\n"
    "_riddle_directories() { compopt -o dirnames; }\n\n"
    "complete -F _riddle riddle\n";

static const char *const actions[] = {[VALUE_FILE] = "_riddle_files",
                                      [VALUE_DIRECTORY] = "_riddle_directories",
                                      [VALUE_TEXT] = ":",
                                      [VALUE_CHOICE] = "_riddle_words "};

static void append_argument(buffer *out, const command *spec, const option_spec *option) {
    const char *separator = "    ";
    if (option->name) {
        buffer_append_format(out, "%s--%s=", separator, option->name);
        separator = " | ";
    }
    if (option->name && !argument_is_optional(option))
        buffer_append_format(out, "%s--%s", separator, option->name);
    if (option_has_letter(option))
        buffer_append_format(out, "%s-%c", separator, option->id);
    value_kind kind = get_argument_kind(spec, option);
    buffer_append_format(out, ") argument='%s", actions[kind]);
    if (kind == VALUE_CHOICE)
        append_choices(out, spec, option);
    buffer_append_text(out, "' ;;\n");
}

static void append_command(buffer *out, const command *spec) {
    const option_spec *option;
    buffer_append_format(out, "  %s)\n    operands=%s options='", spec->name,
                         actions[spec->operands]);
    for (size_t i = 0; (option = get_next_visible_option(spec, &i));) {
        if (option_has_letter(option))
            buffer_append_format(out, " -%c", option->id);
        if (option->name)
            buffer_append_format(out, " --%s", option->name);
    }
    buffer_append_text(out, "'\n    case $option in\n");
    for (size_t i = 0; (option = get_next_visible_option(spec, &i));)
        if (option->argument)
            append_argument(out, spec, option);
    buffer_append_text(out, "    esac\n    ;;\n");
}

void write_bash_completion(buffer *out, const command *const *commands) {
    buffer_append_text(out, prologue);
    buffer_append_text(out, "  local IFS=$' \\t\\n' commands='");
    append_command_names(out, commands);
    buffer_append_text(out,
                       "'\n"
                       "  if ((COMP_CWORD == 1)); then\n"
                       "    _riddle_words $commands help --help --version\n"
                       "    return\n"
                       "  fi\n"
                       "  case ${COMP_WORDS[1]} in\n"
                       "  help) ((COMP_CWORD > 2)) || operands=\"_riddle_words $commands\" ;;\n");
    for (; *commands; commands++)
        append_command(out, *commands);
    buffer_append_text(out, epilogue);
}
