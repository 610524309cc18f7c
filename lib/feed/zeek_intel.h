/* Files for Zeek's Intelligence Framework: TSV whose column indicator_type gives each row's type.
 */
#ifndef RIDDLE_FEED_ZEEK_INTEL_H
#define RIDDLE_FEED_ZEEK_INTEL_H

#include "feed/csv_feed.h"

/* If `sample` starts such a file, sets the syntax, layout, columns and preamble of `format`. */
bool riddle_detect_zeek_intel(feed_format *format, span sample);

csv_record_fn riddle_parse_zeek_intel_record;

#endif
