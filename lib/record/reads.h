/* FASTQ and FASTA, wrapped or not. A read has the fields id, header and sequence. */
#ifndef RIDDLE_RECORD_READS_H
#define RIDDLE_RECORD_READS_H

#include "record/format.h"
#include "text/span.h"

/* With riddle_record_options.is_paired, the text is pairs of reads, each after this byte. It lets a
 * chunk be cut between pairs without counting the reads from the start. */
enum { PAIR_MARKER = '\0' };

/* The header up to its first blank, without a final "/1" or "/2". */
span riddle_get_read_id(span header);

#endif
