/* A command's table of options, which drives parsing, --help, and the generators in
 * programs/manual/ (man pages, completions and docs/commands.md). */
#ifndef RIDDLE_COMMON_COMMAND_H
#define RIDDLE_COMMON_COMMAND_H

#include "base/bits.h"
#include "common/message.h"

/* The first id for options that have no letter. */
enum { OPTION_LONG_ONLY = 256 };

typedef struct {
    int id; /* the short option's letter, or an id from OPTION_LONG_ONLY; 0 for a heading */
    const char *name;     /* or nullptr */
    const char *argument; /* the argument's name, or nullptr; in [brackets] if it is optional */
    const char *help;     /* nullptr to leave the option out of --help */
} option_spec;

/* The valid values of an option's argument. */
typedef struct {
    int id; /* the option's; 0 ends a table of these */
    unsigned count;
    const char *const *words;
} option_choices;

#define CHOICES(id, words) {id, COUNT_OF(words), words}

/* What a shell completes for an argument or operand. programs/manual/tables.c derives an
 * argument's kind from its name. */
typedef enum { VALUE_FILE, VALUE_DIRECTORY, VALUE_TEXT, VALUE_CHOICE } value_kind;

typedef struct command {
    const char *name;
    const char *summary;
    const char *usage;  /* what follows "riddle NAME" */
    const char *epilog; /* ends --help: notes, then "Example:" or "Examples:" and their lines */
    const option_spec *options;
    size_t option_count;
    const option_choices *choices; /* or nullptr */
    value_kind operands;
    int (*run)(int argc, char **argv);
} command;

/* Returns the command's options, then --help and --version, then nullptr. */
const option_spec *get_option(const command *cmd, size_t index);

bool option_has_letter(const option_spec *option);
bool argument_is_optional(const option_spec *option);

typedef struct {
    char text[80];
} option_synopsis;

/* As in "-f, --file=LIST". */
option_synopsis format_synopsis(const option_spec *option);

typedef struct {
    int id;
    const char *argument;
    bool starts_word; /* false for the n of -vn, which shares a word with the previous option */
} parsed_option;

typedef void option_fn(void *context, parsed_option option);

/* Calls `on_option` for each, handles --help and --version, and returns the first operand's index.
 */
int parse_options(const command *cmd, int argc, char **argv, option_fn *on_option, void *context);

[[noreturn]] PRINTF_LIKE(2) void fail_usage(const command *cmd, const char *format, ...);

void print_version(void);

/* On invalid text, these exit with a message that names `value_name`. A count that overflows
 * becomes UINT64_MAX. */
uint64_t parse_count(const char *value_name, const char *text);
unsigned parse_choice(const char *value_name, const char *text, const char *const *choices,
                      unsigned count);
size_t parse_threads(const char *text);

/* Every command accepts -j through one of these; a single-threaded command ignores it. */
#define UNUSED_THREADS_OPTION {'j', "threads", "NUM", nullptr}
#define THREADS_OPTION                                                                             \
    {'j', "threads", "NUM", "use up to NUM threads (default: one for each available core)"}

#endif
