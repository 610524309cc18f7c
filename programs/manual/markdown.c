/* Generates docs/commands.md. */
#include "tables.h"
#include "writers.h"

static const char *escape_for_code(char character) {
    return character == '|' ? "\\|" : nullptr; /* A bare | ends a table cell, even in code. */
}

static const char *escape_for_prose(char character) {
    return character == '<' ? "\\<" : character == '*' ? "\\*" : escape_for_code(character);
}

static void append_prose(buffer *out, riddle_bytes text, const char *suffix) {
    append_escaped(out, text, escape_for_prose);
    buffer_append_text(out, suffix);
}

static void append_options(buffer *out, const command *spec) {
    for (size_t i = 0; i < spec->option_count; i++) {
        const option_spec *option = &spec->options[i];
        if (option->id == 0) {
            buffer_append_text(out, "\n| ");
            append_prose(out, bytes_from_string(option->help), " | |\n| --- | --- |\n");
        } else if (option->help) {
            option_synopsis synopsis = format_synopsis(option);
            buffer_append_text(out, "| `");
            append_escaped(out, bytes_from_string(synopsis.text), escape_for_code);
            buffer_append_text(out, "` | ");
            append_prose(out, bytes_from_string(option->help), " |\n");
        }
    }
}

static void append_command(buffer *out, const command *spec) {
    buffer_append_format(out, "\n## %s\n\n`riddle %s %s`\n\n", spec->name, spec->name, spec->usage);
    append_prose(out, bytes_from_string(spec->summary), "\n");
    if (get_notes(spec).size)
        append_prose(out, get_notes(spec), "\n");
    append_options(out, spec);
    buffer_append_text(out, "\n```sh\n");
    for (riddle_bytes examples = get_examples(spec), line; consume_line(&examples, &line);)
        buffer_append_format(out, "%.*s\n", (int)line.size, (const char *)line.data);
    buffer_append_text(out, "```\n");
}

void write_markdown(buffer *out, const command *const *commands) {
    buffer_append_text(out, "<!-- Written from the option tables by ./dev format. Edit those. -->\n"
                            "# Commands\n\n"
                            "`riddle help COMMAND` and `man riddle-COMMAND` say the same. "
                            "Every command also takes `--help` and `--version`.\n\n"
                            "| command | what it does |\n| --- | --- |\n");
    for (size_t i = 0; commands[i]; i++) {
        buffer_append_format(out, "| [%s](#%s) | ", commands[i]->name, commands[i]->name);
        append_prose(out, bytes_from_string(commands[i]->summary), " |\n");
    }
    for (size_t i = 0; commands[i]; i++)
        append_command(out, commands[i]);
}
