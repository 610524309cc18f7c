/* `riddle grep`: options, sinks and messages for the searcher of riddle/search.h.
 *
 *   grep.c          the command: runs the search, and gives the exit status
 *   options.c       the option table and its parser
 *   sink.c          the ordered output: lines, counts, file names and messages
 *   printer.c        formats a batch as GNU grep does
 *   json_printer.c  formats a batch for --json
 *   tally.c         counts entries for --tally and --missing
 *   output_files.c  writes the files of --output
 *   follow.c        runs a search for each file of --follow */
#ifndef RIDDLE_GREP_GREP_H
#define RIDDLE_GREP_GREP_H

#include "common/command.h"

extern const command grep_command;

#endif
