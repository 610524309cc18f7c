/* The sink of `riddle grep`: it passes batches to the printers or the tally, and writes lines,
 * counts, file names and messages in order. */
#ifndef RIDDLE_GREP_SINK_H
#define RIDDLE_GREP_SINK_H

#include "grep/output_files.h"
#include "grep/printer.h"
#include "grep/tally.h"

typedef struct {
    const grep_options *options;
    const list_set *set;
    print_policy policy;
    entry_tally tally;

    /* Only the ordered functions use the rest. */
    buffer text;
    output_files output;
    header_tracker header;
    bool has_selected, has_error;
    bool has_printed_group; /* until then, the separator that starts a group is dropped */
} grep_sink;

void init_grep_sink(grep_sink *sink, const grep_options *options, const list_set *set);

/* Prints what follows the last file, frees the sink, and returns the exit status. */
int finish_grep_sink(grep_sink *sink);

riddle_sink make_riddle_sink(grep_sink *sink);

#endif
