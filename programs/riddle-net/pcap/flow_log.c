#include "pcap/flow_log.h"

#include <errno.h>

#include "base/file.h"

enum { FRAGMENT_TAG = 0xff };

typedef struct {
    uint64_t frame_number : 56;
    uint64_t tag : 8; /* the tunnel depth, or FRAGMENT_TAG */
    uint64_t target;  /* the flow ID, or for a fragment the frame number of its datagram */
} log_record;

[[noreturn]] static void fail_with_log_error(void) {
    fail("--write-flows: cannot use a temporary file in TMPDIR (by default /var/tmp): %s",
         strerror(errno));
}

void open_flow_log(flow_log *log) {
    int fd = riddle_open_temporary_file();
    *log = (flow_log){.file = fd < 0 ? nullptr : fdopen(fd, "w+")};
    if (!log->file)
        fail_with_log_error();
}

void close_flow_log(flow_log *log) {
    fclose(log->file);
    buffer_free(&log->matched_depths);
    buffer_free(&log->selected_frames);
}

static void write_record(flow_log *log, uint64_t frame_number, uint8_t tag, uint64_t target) {
    log_record record = {frame_number & ((UINT64_C(1) << 56) - 1), tag, target};
    if (fwrite_unlocked(&record, sizeof record, 1, log->file) != 1)
        fail_with_log_error();
}

void log_flow_packet(flow_log *log, uint64_t frame_number, uint8_t tunnel_depth, uint64_t flow_id) {
    assert(tunnel_depth < 8);
    write_record(log, frame_number, tunnel_depth, flow_id);
}

void log_fragment(flow_log *log, uint64_t frame_number, uint64_t datagram_number) {
    write_record(log, frame_number, FRAGMENT_TAG, datagram_number);
}

static void set_flags(buffer *flags, uint64_t index, unsigned bits) {
    buffer_extend(flags, saturating_sub(index + 1, flags->size)); /* new bytes are zero */
    buffer_data(flags)[index] |= (uint8_t)bits;
}

static uint8_t get_flags(const buffer *flags, uint64_t index) {
    return index < flags->size ? buffer_data(flags)[index] : 0;
}

void log_match(flow_log *log, uint64_t frame_number, uint8_t tunnel_depth) {
    set_flags(&log->matched_depths, frame_number, 1U << tunnel_depth);
}

bool is_frame_selected(const flow_log *log, uint64_t frame_number) {
    return get_flags(&log->selected_frames, frame_number);
}

static void rewind_log(flow_log *log) {
    if (fseek(log->file, 0, SEEK_SET) != 0)
        fail_with_log_error();
}

static bool read_record(flow_log *log, log_record *record) {
    if (fread_unlocked(record, sizeof *record, 1, log->file) == 1)
        return true;
    if (ferror(log->file))
        fail_with_log_error();
    return false;
}

void select_matched_flows(flow_log *log) {
    buffer matched_flows = {};
    log_record record;
    for (rewind_log(log); read_record(log, &record);)
        if (record.tag != FRAGMENT_TAG &&
            get_flags(&log->matched_depths, record.frame_number) >> record.tag & 1)
            set_flags(&matched_flows, record.target, 1);
    /* Each further pass selects the fragments of one more level of tunnel. */
    for (bool has_changed = matched_flows.size; has_changed;) {
        has_changed = false;
        for (rewind_log(log); read_record(log, &record);) {
            const buffer *targets =
                record.tag == FRAGMENT_TAG ? &log->selected_frames : &matched_flows;
            if (get_flags(targets, record.target) && !is_frame_selected(log, record.frame_number)) {
                set_flags(&log->selected_frames, record.frame_number, 1);
                has_changed = true;
            }
        }
    }
    buffer_free(&matched_flows);
}
