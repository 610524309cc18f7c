/* Saves frames for -w and --write-flows: as pcap, or as pcapng if their link types differ. */
#ifndef RIDDLE_PCAP_PACKET_WRITER_H
#define RIDDLE_PCAP_PACKET_WRITER_H

#include "base/file.h"
#include "pcap/packet.h"

typedef struct {
    const char *path; /* "-" for standard output; nullptr if the writer is not open */
    riddle_atomic_file file;
    buffer output;     /* not yet written */
    buffer link_types; /* of uint16_t: the file's interfaces; empty until its header is written */
    bool is_pcapng;
    uint64_t rejected_count; /* of frames whose link type a pipe's pcap header did not allow */
} packet_writer;

/* These end the process if the file cannot be written. */
void open_packet_writer(packet_writer *writer, const char *path);
void write_frame(packet_writer *writer, const frame_header *header, const uint8_t *bytes);
void flush_packet_writer(packet_writer *writer);

/* Commits the file. One without frames gets `*default_link_type`, or is discarded if that pointer
 * is nullptr. Prints an error and returns false if any frame was rejected. */
bool close_packet_writer(packet_writer *writer, const uint16_t *default_link_type);

#endif
