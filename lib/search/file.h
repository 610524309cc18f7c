/* Searches one file or archive member. */
#ifndef RIDDLE_SEARCH_FILE_H
#define RIDDLE_SEARCH_FILE_H

#include "io/chunk_reader.h"
#include "search/chunk.h"

/* For a pipeline whose jobs are files: how far a thread may run ahead of a slow one, and how much
 * memory a job keeps for the next file's output. */
enum { FILES_PER_THREAD = 32, MAX_IDLE_FILE_OUTPUT_SIZE = 256 << 10 };

/* Among many files, a smaller one is left to the thread that opened it. */
enum {
    MIN_SIZE_FOR_ALL_THREADS = 32 << 20,
    TYPICAL_COMPRESSION_RATIO = 8, /* of logs under deflate */
    MIN_STORED_SIZE_FOR_ALL_THREADS = MIN_SIZE_FOR_ALL_THREADS / TYPICAL_COMPRESSION_RATIO,
};

/* What a thread keeps from file to file. It starts zeroed. */
typedef struct {
    atomic_bool is_busy; /* with a file; the other threads read it */
    search_worker *worker;
    riddle_chunk input;
    search_chunk chunk;
} file_scratch;

void riddle_free_file_scratch(searcher *search, file_scratch *scratch);

typedef struct {
    riddle_source *source;
    riddle_output *output;
    bool is_in_directory;
    bool is_stdin;
    bool is_only_job; /* no other thread has a file to search meanwhile */
    /* Otherwise nullptr, or the scratch of each of the search's threads, to tell which are idle. */
    const file_scratch *thread_scratches;
} file_request;

void riddle_search_file_chunks(searcher *search, file_scratch *scratch, file_request request);

/* Whether a search may end before its input does. It must then not read ahead on other threads,
 * which could block on a pipe. */
static inline bool may_stop_early(const searcher *search) {
    return search->options.max_count || search->options.binary_mode == RIDDLE_BINARY_SKIP;
}

#endif
