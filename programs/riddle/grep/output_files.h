/* --output: one file for the selected records, or one for each mate of paired reads. */
#ifndef RIDDLE_GREP_OUTPUT_FILES_H
#define RIDDLE_GREP_OUTPUT_FILES_H

#include "grep/options.h"
#include "io/output_file.h"

/* These end the program on failure, and leave the paths as they were. */
typedef struct {
    size_t count; /* 0 for standard output */
    riddle_output_file *files[2];
} output_files;

void open_output_files(output_files *output, const grep_options *options);

/* For two files: appends the batch's pairs to its output, in the form that write_output_files
 * divides between them. `text` must be empty. */
void split_mates(const riddle_batch *batch, buffer *text);

/* Writes what the sink's write_output receives, or a header. */
void write_output_files(output_files *output, riddle_bytes data);

/* Without `commits`, the files are discarded. */
void close_output_files(output_files *output, bool commits);

#endif
