/* Any line gives no timestamp, or one within the years that are accepted. */
#include "report/timestamp.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    log_timestamp found = find_timestamp(span_from_bytes((riddle_bytes){data, size}),
                                         (timestamp_defaults){3600, 1800000000});
    CHECK(found.seconds == NO_TIMESTAMP || (found.seconds > -86400 && found.seconds < 7300000000));
    return 0;
}
