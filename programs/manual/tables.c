#include "tables.h"

const option_spec *get_next_visible_option(const command *spec, size_t *index) {
    const option_spec *option;
    do
        option = get_option(spec, (*index)++);
    while (option && (option->id == 0 || !option->help));
    return option;
}

static const option_choices *find_choices(const command *spec, const option_spec *option) {
    for (const option_choices *choices = spec->choices; choices && choices->id; choices++)
        if (choices->id == option->id)
            return choices;
    return nullptr;
}

value_kind get_argument_kind(const command *spec, const option_spec *option) {
    static const char *const files[] = {"FILE", "LIST", "NAME.key", "NAME.pub"};
    if (find_choices(spec, option))
        return VALUE_CHOICE;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(option->argument, files[i]) == 0)
            return VALUE_FILE;
    return strcmp(option->argument, "DIR") == 0 ? VALUE_DIRECTORY : VALUE_TEXT;
}

void append_choices(buffer *out, const command *spec, const option_spec *option) {
    const option_choices *choices = find_choices(spec, option);
    for (unsigned i = 0; i < choices->count; i++)
        buffer_append_format(out, "%s%s", i ? " " : "", choices->words[i]);
}

void append_command_names(buffer *out, const command *const *commands) {
    for (size_t i = 0; commands[i]; i++)
        buffer_append_format(out, "%s%s", i ? " " : "", commands[i]->name);
}

static const char *find_examples_heading(const command *spec) {
    const char *heading = strstr(spec->epilog, "Example:\n");
    if (!heading)
        heading = strstr(spec->epilog, "Examples:\n");
    if (!heading)
        fail("the table of '%s' has no example; end its epilog with one", spec->name);
    return heading;
}

riddle_bytes get_notes(const command *spec) {
    size_t size = (size_t)(find_examples_heading(spec) - spec->epilog);
    while (size && spec->epilog[size - 1] == '\n')
        size--;
    return (riddle_bytes){spec->epilog, size};
}

riddle_bytes get_examples(const command *spec) {
    return bytes_from_string(strchr(find_examples_heading(spec), '\n') + 1);
}

bool consume_line(riddle_bytes *text, riddle_bytes *line) {
    if (!text->size)
        return false;
    const char *start = text->data, *end = start + text->size;
    const char *newline = memchr(start, '\n', text->size);
    const char *line_end = newline ? newline : end, *rest = newline ? newline + 1 : end;
    while (start < line_end && *start == ' ')
        start++;
    *line = (riddle_bytes){start, (size_t)(line_end - start)};
    *text = (riddle_bytes){rest, (size_t)(end - rest)};
    return true;
}

riddle_bytes bytes_from_string(const char *text) {
    return (riddle_bytes){text, strlen(text)};
}

void append_escaped(buffer *out, riddle_bytes text, escape_fn *escape) {
    const char *characters = text.data;
    for (size_t i = 0; i < text.size; i++) {
        const char *replacement = escape(characters[i]);
        if (replacement)
            buffer_append_text(out, replacement);
        else
            buffer_append(out, &characters[i], 1);
    }
}
