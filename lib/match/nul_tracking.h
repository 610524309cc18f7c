/* Lets a caller that must also find the first NUL of a text avoid a second pass over it. The
 * prefilter loads every byte anyway, and tests it for NUL while it waits for memory. */
#ifndef RIDDLE_MATCH_NUL_TRACKING_H
#define RIDDLE_MATCH_NUL_TRACKING_H

#include "riddle/matcher.h"

/* Enables riddle_get_nul_free_size for the later scans with `scratch`. */
void riddle_track_nuls(riddle_scratch *scratch);

/* Returns a number of bytes at the start of the text of the last riddle_matcher_scan that contain
 * no NUL. The caller must search the rest. */
size_t riddle_get_nul_free_size(const riddle_scratch *scratch);

#endif
