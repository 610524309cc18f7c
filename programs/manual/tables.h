/* Queries on a command's option table, and text helpers, for the generators in writers.h. */
#ifndef RIDDLE_MANUAL_TABLES_H
#define RIDDLE_MANUAL_TABLES_H

#include "common/buffer.h"
#include "common/command.h"

/* Returns the next option that --help shows, from `*index` on, or nullptr. Skips headings. */
const option_spec *get_next_visible_option(const command *spec, size_t *index);

/* Returns how to complete the argument of `option`, which must take one. */
value_kind get_argument_kind(const command *spec, const option_spec *option);

/* Both append words separated by spaces. The argument of `option` must be a VALUE_CHOICE. */
void append_choices(buffer *out, const command *spec, const option_spec *option);
void append_command_names(buffer *out, const command *const *commands);

/* Return the lines of the epilog before and after its "Example:" heading. Notes may be empty. */
riddle_bytes get_notes(const command *spec);
riddle_bytes get_examples(const command *spec);

/* Moves the first line of `text` to `line`, without its indent and its newline. */
bool consume_line(riddle_bytes *text, riddle_bytes *line);

riddle_bytes bytes_from_string(const char *text);

/* Appends `text`, replacing each character for which `escape` returns a string. */
typedef const char *escape_fn(char character);
void append_escaped(buffer *out, riddle_bytes text, escape_fn *escape);

#endif
