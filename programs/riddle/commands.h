/* The table of all commands, in the order of `riddle --help`. */
#ifndef RIDDLE_COMMANDS_H
#define RIDDLE_COMMANDS_H

#include "common/command.h"

extern const command grep_command, report_command, join_command, replace_command, check_command,
    extract_command, build_command, info_command, dump_command, diff_command, uniq_command,
    plan_command, analyze_command;

/* Either `builtin` is set, or the name, summary and program of a command that a helper implements.
 */
typedef struct {
    const char *heading; /* set on the first command of each group */
    const command *builtin;
    const char *name, *summary, *helper;
} command_entry;

extern const command_entry command_table[];
extern const size_t command_count;

static inline const char *get_command_name(const command_entry *entry) {
    return entry->builtin ? entry->builtin->name : entry->name;
}

/* The overview, for --help and the man page. */
#define RIDDLE_USAGE "COMMAND [OPTION]... [ARGUMENT]..."
#define RIDDLE_SUMMARY "Matches data against huge lists, exactly and very fast."
#define RIDDLE_EXAMPLE "riddle grep -f bad-domains.txt dns.log"

#endif
