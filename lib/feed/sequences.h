/* Lists of DNA sequences: FASTA, FASTQ, or one sequence per line. */
#ifndef RIDDLE_FEED_SEQUENCES_H
#define RIDDLE_FEED_SEQUENCES_H

#include "feed/parser.h"

/* What earlier lines have set. A zero-initialized state is that of the start of a file. The current
 * record's ID is in the parser's `label`, and its bases are in the parser's `fields`. */
typedef struct {
    enum { BETWEEN_RECORDS, IN_FASTA_BASES, IN_FASTQ_BASES, IN_FASTQ_QUALITIES } position;
    size_t quality_count;
} sequence_state;

/* Whether the text starts with a FASTA or FASTQ record. */
bool riddle_starts_as_sequences(span sample);

/* Parses a line of FASTA or FASTQ. A record's ID is its label. */
void riddle_parse_sequence_line(feed_parser *parser, sequence_state *state, span line);

/* Emits the last record, or fails if it is truncated. */
void riddle_finish_sequences(feed_parser *parser, sequence_state *state);

/* Emits `bases` if they are all IUPAC codes. */
parse_outcome riddle_parse_sequence(feed_parser *parser, span bases, span label);

#endif
