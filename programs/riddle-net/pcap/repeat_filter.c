#include "pcap/repeat_filter.h"

/* Most provisional matches are never repeated, so a full filter starts afresh. */
enum { MAX_KEYS = 1 << 16 };

bool is_repeated_match(repeat_filter *filter, const flow_endpoints *endpoints, uint32_t entry,
                       scan_pass pass) {
    assert(pass != SCAN_ONCE);
    if (filter->counts && riddle_map_count(filter->counts) >= MAX_KEYS)
        clear_repeat_filter(filter);
    if (!filter->counts)
        fail_unless_ok(riddle_map_new(&filter->counts, RIDDLE_KEYS_BYTES, nullptr));
    struct {
        flow_endpoints endpoints;
        uint32_t entry;
    } key = {*endpoints, entry};
    bool is_new;
    uint64_t *count = check_allocation(
        riddle_map_find_or_insert_bytes(filter->counts, (riddle_bytes){&key, sizeof key}, &is_new));
    *count = is_new ? 0 : *count;
    bool is_repeated = pass == SCAN_REPEATED && *count > 0;
    *count += pass == SCAN_PROVISIONAL;
    *count -= is_repeated;
    return is_repeated;
}

void clear_repeat_filter(repeat_filter *filter) {
    riddle_map_free(filter->counts);
    filter->counts = nullptr;
}
