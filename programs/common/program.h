/* Start-up code of the executables. As git does, `riddle` executes helper programs for some
 * commands, because loading their libraries would double the start-up time of a search. */
#ifndef RIDDLE_COMMON_PROGRAM_H
#define RIDDLE_COMMON_PROGRAM_H

#include "common/command.h"

/* Every main calls this first. */
void prepare_process(void);

/* `commands` ends with nullptr. Returns nullptr if none has that name. */
const command *find_command(const command *const *commands, const char *name);

/* Implements the main function of a helper program. */
int run_as_helper(const command *const *commands, int argc, char **argv);

/* Replaces this process with `helper`, from the directory of this executable. */
[[noreturn]] void exec_helper(const char *helper, char **argv);

#endif
