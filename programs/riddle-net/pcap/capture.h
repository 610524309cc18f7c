/* Reads frames from a file, a pipe, the members of an archive, or a network interface. */
#ifndef RIDDLE_PCAP_CAPTURE_H
#define RIDDLE_PCAP_CAPTURE_H

#include <pcap/pcap.h>

#include "pcap/packet_filter.h"
#include "pcap/record_reader.h"
#include "riddle/source.h"

/* Zero-initialize the capture, then set its first two fields. It must not be moved once open. */
typedef struct {
    packet_filter filter; /* its expression may be nullptr */
    bool retains_frames;  /* for -w; the caller must then release each frame's reference */

    const char *name;
    bool is_file, is_member; /* a pipe and an interface are neither */
    riddle_source *source, *member;
    riddle_error error;
    pcap_t *interface;
    record_reader records;      /* for an interface, only its link type and frame count are used */
    _Atomic uint64_t read_size; /* of the source, before decompression */
    struct timeval stop_time;   /* of a pipe or an interface; 0 until a signal arrives */
    uint64_t stop_position;     /* the read_size at which a stopped pipe ends */
    bool has_reached_stop;      /* possibly within a record */
    bool has_failed;
} capture;

/* These print their errors. Call close_capture even after a failure. */
bool open_capture_file(capture *source, const char *path);
bool open_interface(capture *source, const char *name);

/* Starts the next capture of a file: the file itself, or a member if it is an archive. */
bool begin_next_member(capture *source);

/* Replaces the contents of `batch` with the next frames, blocking only for the first; an idle
 * interface gives an empty batch. Returns false if they are the last: at the end of the member,
 * after SIGINT or SIGTERM, or on an error. Frames that the filter rejects are still counted, so
 * that frame numbers equal Wireshark's. */
bool read_frames(capture *source, frame_batch *batch);

/* Prints why reading ended early, if it did, and returns whether it reached the end. */
bool check_read_result(capture *source);

/* Returns the number of frames that the kernel dropped. */
uint64_t close_capture(capture *source);

void stop_captures_on_signals(void);
bool is_stop_requested(void);

#endif
