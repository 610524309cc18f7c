/* Link-layer headers, and the tags and labels between them and IP. */
#ifndef RIDDLE_PCAP_LINK_H
#define RIDDLE_PCAP_LINK_H

#include "pcap/packet.h"

/* From the LINKTYPE registry at tcpdump.org. */
enum {
    LINK_NULL = 0,
    LINK_ETHERNET = 1,
    LINK_PPP = 9,
    LINK_RAW_AS_DLT = 12, /* libpcap's own value of LINK_RAW, which old files hold too */
    LINK_PPP_HDLC = 50,
    LINK_RAW = 101,
    LINK_CISCO_HDLC = 104,
    LINK_IEEE802_11 = 105,
    LINK_LOOP = 108,
    LINK_LINUX_SLL = 113,
    LINK_RADIOTAP = 127,
    LINK_IPV4 = 228,
    LINK_IPV6 = 229,
    LINK_NFLOG = 239,
    LINK_LINUX_SLL2 = 276,
};

/* What the next bytes of a frame are: an EtherType, or one of the values from 0x10000 on. */
typedef enum : uint32_t {
    LAYER_ETHERNET = 0x6558,
    LAYER_MPLS = 0x8847,
    LAYER_PPP = 0x880b,
    LAYER_IP = 0x10000, /* of either version */
    LAYER_LLC,
    LAYER_AGGREGATE, /* the subframes of an 802.11 A-MSDU */
    LAYER_IGNORED,   /* nothing that a list could need: ARP, STP, encrypted frames and so on */
    LAYER_UNKNOWN,   /* unsupported or malformed */
} layer_type;

bool is_supported_link_type(unsigned link_type);

/* Consumes the link-layer header of `frame`, and returns the type of what follows. */
layer_type consume_link_header(span *frame, unsigned link_type);

/* Consumes headers, starting with one of `type`, up to LAYER_IP, LAYER_IGNORED or LAYER_UNKNOWN. */
layer_type skip_to_ip_header(span *frame, layer_type type);

/* Consumes the next subframe of a LAYER_AGGREGATE, and returns its LAYER_LLC payload. */
span consume_subframe(span *aggregate);

#endif
