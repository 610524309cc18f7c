#include "pcap/capture.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/time.h>

#include "common/input.h"
#include "common/progress.h"
#include "io/source.h"
#include "pcap/capture_format.h"
#include "pcap/link.h"

enum { KERNEL_BUFFER_SIZE = 64 << 20, POLL_MILLISECONDS = 200 };

static atomic_bool stop_requested;

static void request_stop(int) {
    stop_requested = true;
}

void stop_captures_on_signals(void) {
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
}

bool is_stop_requested(void) {
    return stop_requested;
}

/* The kernel delivers its last frames only when its buffer timeout expires, and a tcpdump that
 * received the same signal only when it exits. */
static void wait_for_last_frames(capture *source) {
    gettimeofday(&source->stop_time, nullptr);
    poll(nullptr, 0, POLL_MILLISECONDS);
}

/* The bytes that are in the pipe when the signal arrives are still read. */
static bool should_stop_pipe(void *context) {
    capture *source = context;
    if (!stop_requested)
        return false;
    if (!timerisset(&source->stop_time)) {
        wait_for_last_frames(source);
        int available_size = 0;
        ioctl(source->source->fd, FIONREAD, &available_size);
        source->stop_position = source->read_size + (uint64_t)available_size;
    }
    return source->has_reached_stop = source->read_size >= source->stop_position;
}

static void count_stored_bytes(void *context, uint64_t byte_count) {
    ((capture *)context)->read_size += byte_count;
    progress_advance(byte_count);
}

bool open_capture_file(capture *source, const char *path) {
    riddle_source_options options = {.skip_transcoding = true,
                                     .on_progress = count_stored_bytes,
                                     .should_stop = should_stop_pipe,
                                     .context = source};
    if (open_operand(&source->source, path, options, &source->error) != RIDDLE_OK) {
        print_error(&source->error);
        return false;
    }
    source->is_file = !riddle_source_get_info(source->source)->is_live;
    return true;
}

static size_t read_member(void *context, uint8_t *bytes, size_t capacity) {
    capture *source = context;
    size_t size = 0;
    source->has_failed =
        riddle_source_read(source->member, bytes, capacity, &size, &source->error) != RIDDLE_OK;
    return source->has_failed ? 0 : size;
}

bool begin_next_member(capture *source) {
    if (!(source->member = riddle_source_next_member(source->source)))
        return false;
    const riddle_source_info *info = riddle_source_get_info(source->member);
    source->name = info->path;
    source->is_member = info->is_member;
    source->has_failed = false;
    destroy_record_reader(&source->records);
    source->records = (record_reader){.read = read_member, .context = source};
    return true;
}

static bool report_interface_error(const capture *source, const char *cause) {
    print_message("%s: %s", source->name, cause);
    return false;
}

/* The kernel filters an interface's frames. */
static bool install_filter(const capture *source) {
    const char *expression = source->filter.expression;
    struct bpf_program program;
    if (pcap_compile(source->interface, &program, expression, 1, PCAP_NETMASK_UNKNOWN) != 0)
        fail("invalid --filter '%s': %s", expression, pcap_geterr(source->interface));
    bool is_installed = pcap_setfilter(source->interface, &program) == 0;
    pcap_freecode(&program);
    return is_installed;
}

bool open_interface(capture *source, const char *name) {
    char error[PCAP_ERRBUF_SIZE];
    source->name = name;
    pcap_t *handle = source->interface = pcap_create(name, error);
    if (!handle)
        return report_interface_error(source, error);
    pcap_set_promisc(handle, 1);
    pcap_set_timeout(handle, POLL_MILLISECONDS / 4);
    pcap_set_buffer_size(handle, KERNEL_BUFFER_SIZE);
    int status = pcap_activate(handle);
    if (status < 0)
        return report_interface_error(source, *pcap_geterr(handle) ? pcap_geterr(handle)
                                                                   : pcap_statustostr(status));
    if (source->filter.expression && !install_filter(source))
        return report_interface_error(source, pcap_geterr(handle));
    if (pcap_setnonblock(handle, 1, error) != 0)
        return report_interface_error(source, error);
    int link_type = pcap_datalink(handle);
    source->records.first_link_type = (uint16_t)(link_type == DLT_RAW ? LINK_RAW : link_type);
    source->records.has_link_type = true;
    print_message("listening on %s", name);
    return true;
}

static void copy_frame(capture *source, frame_batch *batch, const struct pcap_pkthdr *header,
                       const uint8_t *bytes) {
    int64_t microseconds = header->ts.tv_sec * MICROSECONDS_PER_SECOND + header->ts.tv_usec;
    BUFFER_PUSH(&batch->frames, captured_frame) =
        (captured_frame){.header = {microseconds, header->caplen, header->len,
                                    source->records.first_link_type, false},
                         .reference = {++source->records.frame_count, microseconds, nullptr},
                         .offset = batch->bytes.size};
    memcpy(buffer_extend(&batch->bytes, header->caplen), bytes, header->caplen);
}

static bool read_interface(capture *source, frame_batch *batch) {
    batch->frames.size = batch->bytes.size = 0;
    for (bool has_waited = false; batch->frames.size + batch->bytes.size < FRAME_BATCH_SIZE;) {
        if (stop_requested && !timerisset(&source->stop_time))
            wait_for_last_frames(source);
        struct pcap_pkthdr *header;
        const uint8_t *bytes;
        int status = pcap_next_ex(source->interface, &header, &bytes);
        source->has_failed = status == PCAP_ERROR;
        if (status < 0 || (timerisset(&source->stop_time) &&
                           (status == 0 || timercmp(&header->ts, &source->stop_time, >))))
            return false;
        if (status > 0) {
            copy_frame(source, batch, header, bytes);
        } else if (batch->frames.size || has_waited) {
            break;
        } else {
            struct pollfd readable = {pcap_get_selectable_fd(source->interface), POLLIN, 0};
            poll(&readable, 1, POLL_MILLISECONDS);
            has_waited = true;
        }
    }
    return true;
}

/* A frame of an unsupported link type passes, to be counted as undecoded. */
static void filter_frames(capture *source, frame_batch *batch) {
    if (source->records.has_link_type && is_supported_link_type(source->records.first_link_type))
        compile_filter(&source->filter, source->records.first_link_type);
    captured_frame *frames = BUFFER_ITEMS(&batch->frames, captured_frame);
    size_t accepted_count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&batch->frames, captured_frame); i++)
        if (!is_supported_link_type(frames[i].header.link_type) ||
            passes_filter(&source->filter, &frames[i].header,
                          get_frame_bytes(batch, &frames[i]).start))
            frames[accepted_count++] = frames[i];
    batch->frames.size = accepted_count * sizeof *frames;
}

static void retain_frames(frame_batch *batch) {
    for (size_t i = 0; i < BUFFER_COUNT(&batch->frames, captured_frame); i++) {
        captured_frame *frame = BUFFER_ITEMS(&batch->frames, captured_frame) + i;
        span bytes = get_frame_bytes(batch, frame);
        retained_frame *retained = check_allocation(malloc(sizeof *retained + span_size(bytes)));
        *retained = (retained_frame){.reference_count = 1, .header = frame->header};
        memcpy(retained->bytes, bytes.start, span_size(bytes));
        frame->reference.retained = retained;
    }
}

bool read_frames(capture *source, frame_batch *batch) {
    bool has_more =
        source->interface ? read_interface(source, batch) : read_records(&source->records, batch);
    if (source->filter.expression && !source->interface)
        filter_frames(source, batch);
    if (source->retains_frames)
        retain_frames(batch);
    return has_more && !(source->is_file && stop_requested);
}

bool check_read_result(capture *source) {
    const char *cause = source->is_file && stop_requested ? "stopped before its end"
                        : source->has_reached_stop        ? nullptr
                        : !source->has_failed             ? source->records.error
                        : source->interface               ? pcap_geterr(source->interface)
                                                          : source->error.message;
    if (cause && source->records.frame_count && !stop_requested)
        print_message("%s: after packet %" PRIu64 ": %s", source->name, source->records.frame_count,
                      cause);
    else if (cause)
        print_message("%s: %s", source->name, cause);
    return !cause;
}

uint64_t close_capture(capture *source) {
    struct pcap_stat counts = {};
    if (source->interface) {
        if (pcap_stats(source->interface, &counts) != 0)
            counts.ps_drop = 0;
        pcap_close(source->interface);
    }
    riddle_source_close(source->source);
    destroy_record_reader(&source->records);
    destroy_packet_filter(&source->filter);
    return counts.ps_drop;
}
