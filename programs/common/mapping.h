/* Turns the SIGBUS of a mapped file that shrinks, or cannot be read, into a message and an exit. */
#ifndef RIDDLE_COMMON_MAPPING_H
#define RIDDLE_COMMON_MAPPING_H

#include "riddle/source.h"

/* An `on_mapping` for riddle_source_options. The message then names the source. */
void track_mapping(void *context, const riddle_source *source, riddle_bytes range);

#endif
