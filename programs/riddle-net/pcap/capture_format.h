/* Constants of the pcap and pcapng file formats (draft-ietf-opsawg-pcap and -pcapng). */
#ifndef RIDDLE_PCAP_CAPTURE_FORMAT_H
#define RIDDLE_PCAP_CAPTURE_FORMAT_H

#include <stdint.h>

enum : uint32_t {
    MAGIC_MICROSECONDS = 0xa1b2c3d4,
    MAGIC_NANOSECONDS = 0xa1b23c4d,
    MAGIC_EXTENDED_RECORDS = 0xa1b2cd34, /* of some Linux builds of tcpdump and of routers */
    BYTE_ORDER_MAGIC = 0x1a2b3c4d,

    BLOCK_SECTION_HEADER = 0x0a0d0d0a,
    BLOCK_INTERFACE = 1,
    BLOCK_OBSOLETE_PACKET = 2,
    BLOCK_SIMPLE_PACKET = 3,
    BLOCK_ENHANCED_PACKET = 6,
    BLOCK_JOURNAL_ENTRY = 9,
    BLOCK_CUSTOM = 0xbad,
    BLOCK_CUSTOM_NO_COPY = 0x40000bad,
};

enum { MICROSECONDS_PER_SECOND = 1000000, DEFAULT_SNAPSHOT_LENGTH = 262144 };

/* In the byte order of the writer. */
typedef struct {
    uint32_t magic;
    uint16_t major_version, minor_version;
    uint32_t reserved[2], snapshot_length, link_type;
} classic_file_header;

static inline classic_file_header make_classic_header(uint16_t link_type) {
    return (classic_file_header){MAGIC_MICROSECONDS, 2, 4, {}, DEFAULT_SNAPSHOT_LENGTH, link_type};
}

#endif
