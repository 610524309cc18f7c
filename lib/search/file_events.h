/* A file as the sink sees it, and the ordered calls that begin and end it. */
#ifndef RIDDLE_SEARCH_FILE_EVENTS_H
#define RIDDLE_SEARCH_FILE_EVENTS_H

#include "record/format.h"
#include "search/output.h"

/* It outlives its source, since its events may be buffered. */
typedef struct {
    riddle_search_file info;
    record_reader reader; /* unused for lines */
    riddle_error *error;  /* allocated on failure, since it is large */
    alignas(max_align_t) uint8_t sink_state_and_path[];
} searched_file;

/* Returns nullptr after aborting the search. */
searched_file *riddle_create_searched_file(searcher *search, const riddle_source_info *source_info,
                                           bool is_in_directory);

/* Sets the file's error. One that is not the file's fault also stops the search. */
void riddle_fail_file(searcher *search, searched_file *file, const riddle_error *error);

void riddle_begin_file(riddle_output *output, searched_file *file);

/* Also frees `file`, once the sink has seen it. */
void riddle_end_file(riddle_output *output, searched_file *file);

/* Begins and ends a file that could not be opened. */
void riddle_report_unopened_file(riddle_output *output, const char *path, bool is_in_directory,
                                 const riddle_error *error);

/* Waits for all earlier output, and lets the sink flush it. */
void riddle_flush_sink(riddle_output *output);

#endif
