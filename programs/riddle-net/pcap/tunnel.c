#include "pcap/tunnel.h"

enum { PROTOCOL_ETHERIP = 97, PROTOCOL_IPCOMP = 108, PROTOCOL_L2TP = 115 };

enum {
    PORT_L2TP = 1701,
    PORT_GTP_U = 2152,
    PORT_TEREDO = 3544,
    PORT_GRE = 4754,
    PORT_VXLAN = 4789,
    PORT_VXLAN_GPE = 4790,
    PORT_CAPWAP_DATA = 5247,
    PORT_GENEVE = 6081,
    PORT_MPLS = 6635,
    PORT_LINUX_VXLAN = 8472,
    PORT_TZSP = 37008,
};

static layer_type skip_header(span *payload, size_t size, layer_type next) {
    return consume_bytes(payload, size) ? next : LAYER_UNKNOWN;
}

/* The last two bytes of the header have the frame type, and a flag for 8 more bytes. */
static layer_type consume_erspan3_header(span *payload) {
    enum { FRAME_ETHERNET = 0, FRAME_IP = 2, HAS_SUBHEADER = 1 };
    const uint8_t *header = consume_bytes(payload, 12);
    if (!header)
        return LAYER_UNKNOWN;
    unsigned frame_type = header[10] >> 2 & 31;
    return skip_header(payload, header[11] & HAS_SUBHEADER ? 8 : 0,
                       frame_type == FRAME_ETHERNET ? LAYER_ETHERNET
                       : frame_type == FRAME_IP     ? LAYER_IP
                                                    : LAYER_UNKNOWN);
}

/* RFC 2784 and 2890, and PPTP's version 1 (RFC 2637). */
static layer_type consume_gre_header(span *payload) {
    enum { HAS_CHECKSUM = 0x8000, HAS_KEY = 0x2000, HAS_SEQUENCE = 0x1000, HAS_ACK = 0x0080 };
    enum { OPTIONAL_FIELDS = HAS_CHECKSUM | HAS_KEY | HAS_SEQUENCE | HAS_ACK, VERSION_1 = 1 };
    enum { TYPE_KEEPALIVE = 0, TYPE_NHRP = 0x2001, TYPE_ERSPAN = 0x88be, TYPE_ERSPAN3 = 0x22eb };
    const uint8_t *header = consume_bytes(payload, 4);
    if (!header)
        return LAYER_UNKNOWN;
    unsigned flags = read_be16(header), type = read_be16(header + 2);
    if (flags & ~(unsigned)(OPTIONAL_FIELDS | VERSION_1) ||
        !consume_bytes(payload, 4 * (size_t)popcount(flags & OPTIONAL_FIELDS)))
        return LAYER_UNKNOWN;
    if (is_empty(*payload) || type == TYPE_KEEPALIVE || type == TYPE_NHRP)
        return LAYER_IGNORED;
    /* ERSPAN type I has neither a sequence number nor a header of its own; type II has both. */
    if (type == TYPE_ERSPAN)
        return skip_header(payload, flags & HAS_SEQUENCE ? 8 : 0, LAYER_ETHERNET);
    return type == TYPE_ERSPAN3 ? consume_erspan3_header(payload) : type;
}

/* RFC 7348. The generic protocol extension adds a flag for a next-protocol byte. */
static layer_type consume_vxlan_header(span *payload) {
    enum { HAS_IDENTIFIER = 0x08, HAS_NEXT_PROTOCOL = 0x04 };
    const uint8_t *header = consume_bytes(payload, 8);
    if (!header || !(header[0] & HAS_IDENTIFIER) || header[0] & 0x70)
        return LAYER_IGNORED;
    if (!(header[0] & HAS_NEXT_PROTOCOL) || header[3] == 3)
        return LAYER_ETHERNET;
    return header[3] == 1 || header[3] == 2 ? LAYER_IP : LAYER_UNKNOWN;
}

/* RFC 8926. The first byte has the version, 0, and the size of the options in words. */
static layer_type consume_geneve_header(span *payload) {
    const uint8_t *header = consume_bytes(payload, 8);
    if (!header || header[0] >> 6)
        return LAYER_IGNORED;
    return skip_header(payload, 4 * (size_t)header[0], read_be16(header + 2));
}

/* 3GPP TS 29.281. An extension header starts with its size in words, and ends in the next type. */
static layer_type consume_gtp_header(span *payload) {
    enum { VERSION_1 = 0x30, HAS_OPTIONAL_FIELDS = 0x07, HAS_EXTENSION = 0x04, USER_DATA = 255 };
    const uint8_t *header = consume_bytes(payload, 8);
    if (!header || (header[0] & 0xf0) != VERSION_1 || header[1] != USER_DATA)
        return LAYER_IGNORED;
    if (header[0] & HAS_OPTIONAL_FIELDS && !consume_bytes(payload, 4))
        return LAYER_UNKNOWN;
    while (header[0] & HAS_EXTENSION && payload->start[-1])
        if (is_empty(*payload) || !*payload->start ||
            !consume_bytes(payload, 4 * (size_t)*payload->start))
            return LAYER_UNKNOWN;
    return LAYER_IP;
}

/* Tunnels that use their port at both ends, or whose replies come from it. */
static layer_type consume_symmetric_header(const flow_endpoints *endpoints, span *payload) {
    const uint8_t *header = payload->start;
    if (span_size(*payload) < 8)
        return LAYER_IGNORED;
    if (uses_port(endpoints, PORT_GTP_U))
        return consume_gtp_header(payload);
    if (uses_port(endpoints, PORT_TEREDO))
        return header[0] >> 4 == 6 ? LAYER_IP : LAYER_IGNORED;
    bool is_l2tp_data = uses_port(endpoints, PORT_L2TP) && !(header[0] & 0xb4) && header[1] == 2;
    bool is_capwap_data = uses_port(endpoints, PORT_CAPWAP_DATA) && header[0] == 0;
    return is_l2tp_data || is_capwap_data ? LAYER_UNKNOWN : LAYER_IGNORED;
}

static layer_type consume_udp_tunnel_header(const flow_endpoints *endpoints, span *payload) {
    /* The client of DNS or QUIC may have picked a tunnel's port as its own. */
    if (uses_port(endpoints, 53) || uses_port(endpoints, 443) || is_empty(*payload))
        return LAYER_IGNORED;
    switch (endpoints->ports[1]) {
    case PORT_VXLAN:
    case PORT_VXLAN_GPE:
    case PORT_LINUX_VXLAN:
        return consume_vxlan_header(payload);
    case PORT_GENEVE:
        return consume_geneve_header(payload);
    case PORT_GRE:
        return consume_gre_header(payload);
    case PORT_MPLS:
        return LAYER_MPLS;
    case PORT_TZSP:
        return may_start_with(*payload, "\1\0\0", 3) ? LAYER_UNKNOWN : LAYER_IGNORED;
    default:
        return consume_symmetric_header(endpoints, payload);
    }
}

layer_type consume_tunnel_header(const flow_endpoints *endpoints, span *payload) {
    switch (endpoints->protocol) {
    case IPPROTO_UDP:
        return consume_udp_tunnel_header(endpoints, payload);
    case IPPROTO_GRE:
        return consume_gre_header(payload);
    case IPPROTO_IPIP:
    case IPPROTO_IPV6:
        return LAYER_IP;
    case IPPROTO_MPLS:
        return LAYER_MPLS;
    case IPPROTO_ETHERNET:
        return LAYER_ETHERNET;
    case PROTOCOL_ETHERIP:
        return skip_header(payload, 2, LAYER_ETHERNET);
    case PROTOCOL_IPCOMP:
    case PROTOCOL_L2TP:
        return LAYER_UNKNOWN;
    default:
        return LAYER_IGNORED;
    }
}
