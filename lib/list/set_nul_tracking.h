/* match/nul_tracking.h for the scanner of a list set. */
#ifndef RIDDLE_LIST_SET_NUL_TRACKING_H
#define RIDDLE_LIST_SET_NUL_TRACKING_H

#include "riddle/list_set.h"

/* Enables riddle_set_scanner_get_nul_free_size for the later scans. */
void riddle_set_scanner_track_nuls(riddle_set_scanner *scanner);

/* A number of bytes at the start of the last scan's text that contain no NUL; possibly 0. */
size_t riddle_set_scanner_get_nul_free_size(const riddle_set_scanner *scanner);

#endif
