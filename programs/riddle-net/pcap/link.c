#include "pcap/link.h"

enum { ETHERNET_HEADER_SIZE = 14, MIN_ETHERTYPE = 0x600 };

/* Consumes a header of `size` bytes that has an EtherType, or an IEEE 802.3 length, at `offset`. */
static layer_type consume_typed_header(span *frame, size_t size, size_t offset) {
    const uint8_t *header = consume_bytes(frame, size);
    if (!header)
        return LAYER_UNKNOWN;
    unsigned type = read_be16(header + offset);
    return type < MIN_ETHERTYPE ? LAYER_LLC : type;
}

/* The payload is one of the attributes after the header. Their length and type are in the byte
 * order of the capturing host, which shows in the type: every type is below 256. */
static layer_type consume_nflog_header(span *frame) {
    enum { ATTRIBUTE_PAYLOAD = 9 };
    if (!consume_bytes(frame, 4))
        return LAYER_UNKNOWN;
    for (const uint8_t *attribute; (attribute = consume_bytes(frame, 4));) {
        bool is_little_endian = attribute[2] && !(attribute[3] & 0x7f);
        size_t size = is_little_endian ? read_le16(attribute) : read_be16(attribute);
        if (size < 4)
            return LAYER_UNKNOWN;
        if (attribute[is_little_endian ? 2 : 3] == ATTRIBUTE_PAYLOAD) {
            *frame = consume_up_to(frame, size - 4);
            return LAYER_IP;
        }
        consume_up_to(frame, round_up(size, 4) - 4);
    }
    return LAYER_UNKNOWN;
}

/* With `is_padded`, the driver has aligned the frame's body to four bytes. */
static layer_type consume_wireless_header(span *frame, bool is_padded) {
    enum { TYPE_MASK = 0x0c, TYPE_DATA = 0x08, SUBTYPE_NO_DATA = 0x40, SUBTYPE_QOS = 0x80 };
    enum { FOUR_ADDRESSES = 0x03, PROTECTED = 0x40, HAS_HT_CONTROL = 0x80, QOS_AGGREGATE = 0x80 };
    const uint8_t *header = frame->start;
    if (span_size(*frame) < 2)
        return LAYER_UNKNOWN;
    if ((header[0] & TYPE_MASK) != TYPE_DATA || header[0] & SUBTYPE_NO_DATA ||
        header[1] & PROTECTED)
        return LAYER_IGNORED;
    bool has_qos = header[0] & SUBTYPE_QOS;
    size_t qos_offset = (header[1] & FOUR_ADDRESSES) == FOUR_ADDRESSES ? 30 : 24;
    size_t size = qos_offset + (!has_qos ? 0 : header[1] & HAS_HT_CONTROL ? 6 : 2);
    if (!consume_bytes(frame, is_padded ? round_up(size, 4) : size))
        return LAYER_UNKNOWN;
    if (has_qos && header[qos_offset] & QOS_AGGREGATE)
        return LAYER_AGGREGATE;
    /* Without a SNAP header, the body is a later fragment or starts with a mesh header. */
    return may_start_with(*frame, "\xaa\xaa", 2) ? LAYER_LLC : LAYER_UNKNOWN;
}

static layer_type consume_radiotap_header(span *frame) {
    enum : uint32_t { HAS_TIMER = 1, HAS_FLAGS = 2, HAS_NEXT_BITMAP = 1U << 31 };
    enum { ENDS_IN_CHECKSUM = 0x10, IS_PADDED = 0x20, HAS_BAD_CHECKSUM = 0x40 };
    size_t size = span_size(*frame) < 8 ? 0 : read_le16(frame->start + 2);
    const uint8_t *header = consume_bytes(frame, size);
    if (!header || size < 8)
        return LAYER_UNKNOWN;
    size_t offset = 8;
    while (offset + 4 <= size && read_le32(header + offset - 4) & HAS_NEXT_BITMAP)
        offset += 4;
    if (read_le32(header + 4) & HAS_TIMER)
        offset = round_up(offset, 8) + 8;
    uint8_t flags = read_le32(header + 4) & HAS_FLAGS && offset < size ? header[offset] : 0;
    /* The receiver discarded a corrupt frame, whose bytes would override their retransmission. */
    if (flags & HAS_BAD_CHECKSUM)
        return LAYER_IGNORED;
    if (flags & ENDS_IN_CHECKSUM)
        frame->end -= min_size(4, span_size(*frame));
    return consume_wireless_header(frame, flags & IS_PADDED);
}

/* Returns false if `link_type` is unsupported. */
ALWAYS_INLINE bool parse_link_header(span *frame, unsigned link_type, layer_type *next) {
    switch (link_type) {
    case LINK_ETHERNET:
        *next = consume_typed_header(frame, ETHERNET_HEADER_SIZE, 12);
        return true;
    case LINK_LINUX_SLL:
        *next = consume_typed_header(frame, 16, 14);
        return true;
    case LINK_LINUX_SLL2:
        *next = consume_typed_header(frame, 20, 0);
        return true;
    case LINK_CISCO_HDLC:
        *next = consume_typed_header(frame, 4, 2);
        return true;
    case LINK_RAW:
    case LINK_RAW_AS_DLT:
    case LINK_IPV4:
    case LINK_IPV6:
        *next = LAYER_IP;
        return true;
    case LINK_NULL:
    case LINK_LOOP:
        *next = consume_bytes(frame, 4) ? LAYER_IP : LAYER_UNKNOWN;
        return true;
    case LINK_PPP:
    case LINK_PPP_HDLC:
        *next = LAYER_PPP;
        return true;
    case LINK_NFLOG:
        *next = consume_nflog_header(frame);
        return true;
    case LINK_IEEE802_11:
        *next = consume_wireless_header(frame, false);
        return true;
    case LINK_RADIOTAP:
        *next = consume_radiotap_header(frame);
        return true;
    default:
        return false;
    }
}

bool is_supported_link_type(unsigned link_type) {
    span empty = span_from_string("");
    return parse_link_header(&empty, link_type, &(layer_type){LAYER_UNKNOWN});
}

layer_type consume_link_header(span *frame, unsigned link_type) {
    layer_type next = LAYER_UNKNOWN;
    parse_link_header(frame, link_type, &next);
    return next;
}

static layer_type consume_mpls_labels(span *frame) {
    const uint8_t *label;
    while ((label = consume_bytes(frame, 4)) && !(label[2] & 1))
        ;
    if (!label || is_empty(*frame))
        return LAYER_UNKNOWN;
    /* MPLS has no payload type field. A first nibble of 0 marks the control word of an Ethernet
     * pseudowire (RFC 4385). */
    return *frame->start >> 4 ? LAYER_IP : consume_bytes(frame, 4) ? LAYER_ETHERNET : LAYER_UNKNOWN;
}

/* The address and control bytes may be omitted, and so may the protocol's high byte (RFC 1661). */
static layer_type consume_ppp_header(span *frame) {
    enum { PPP_IPV4 = 0x21, PPP_IPV6 = 0x57, FIRST_CONTROL_PROTOCOL = 0x8000 };
    consume_prefix(frame, "\xff\x03");
    const uint8_t *field = consume_bytes(frame, !is_empty(*frame) && *frame->start & 1 ? 1 : 2);
    if (!field)
        return LAYER_UNKNOWN;
    unsigned protocol = *field & 1 ? *field : read_be16(field);
    return protocol == PPP_IPV4 || protocol == PPP_IPV6 ? LAYER_IP
           : protocol >= FIRST_CONTROL_PROTOCOL         ? LAYER_IGNORED
                                                        : LAYER_UNKNOWN;
}

/* Only SNAP with the organization code 0 or 0xf8 carries an EtherType. The rest is STP, CDP, IS-IS
 * and the like. */
static layer_type consume_llc_header(span *frame) {
    if (!may_start_with(*frame, "\xaa\xaa\x03\0\0\0", 6) &&
        !may_start_with(*frame, "\xaa\xaa\x03\0\0\xf8", 6))
        return LAYER_IGNORED;
    return consume_typed_header(frame, 8, 6);
}

layer_type skip_to_ip_header(span *frame, layer_type type) {
    for (;;) {
        switch ((uint32_t)type) {
        case 0x0800: /* IPv4 */
        case 0x86dd: /* IPv6 */
        case LAYER_IP:
            return is_empty(*frame) ? LAYER_UNKNOWN : LAYER_IP;
        case 0x8100: /* VLAN */
        case 0x88a8: /* outer VLAN */
        case 0x9100: /* outer VLAN, before IEEE 802.1ad */
            type = consume_typed_header(frame, 4, 2);
            break;
        case LAYER_ETHERNET:
            type = consume_typed_header(frame, ETHERNET_HEADER_SIZE, 12);
            break;
        case LAYER_MPLS:
        case 0x8848: /* multicast MPLS */
            type = consume_mpls_labels(frame);
            break;
        case 0x8864: /* PPPoE session */
            type = consume_bytes(frame, 6) ? LAYER_PPP : LAYER_UNKNOWN;
            break;
        case LAYER_PPP:
            type = consume_ppp_header(frame);
            break;
        case LAYER_LLC:
            type = consume_llc_header(frame);
            break;
        case 0x88e5: /* MACsec, whose E bit marks an encrypted frame */
            return !is_empty(*frame) && *frame->start & 0x08 ? LAYER_IGNORED : LAYER_UNKNOWN;
        case 0x0806: /* ARP */
        case 0x0842: /* Wake-on-LAN */
        case 0x2000: /* CDP */
        case 0x6002: /* DEC remote console */
        case 0x8035: /* RARP and Cisco SLARP */
        case 0x8808: /* Ethernet flow control */
        case 0x8809: /* LACP */
        case 0x8863: /* PPPoE discovery */
        case 0x887b: /* HomePlug */
        case 0x888e: /* EAPOL */
        case 0x8899: /* Realtek loop detection */
        case 0x88cc: /* LLDP */
        case 0x88d9: /* LLTD */
        case 0x88e1: /* HomePlug AV */
        case 0x88f7: /* PTP */
        case 0x8902: /* connectivity fault management */
        case 0x893a: /* IEEE 1905 */
        case 0x9000: /* Ethernet loopback test */
        case LAYER_IGNORED:
            return LAYER_IGNORED;
        default:
            return LAYER_UNKNOWN;
        }
    }
}

span consume_subframe(span *aggregate) {
    span header = consume_up_to(aggregate, ETHERNET_HEADER_SIZE);
    size_t size = span_size(header) == ETHERNET_HEADER_SIZE ? read_be16(header.start + 12) : 0;
    span payload = consume_up_to(aggregate, size);
    consume_up_to(aggregate, -(ETHERNET_HEADER_SIZE + size) % 4);
    return payload;
}
