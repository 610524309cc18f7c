/* The IP and transport headers. Each function consumes from `decoded->payload`, and sets the fields
 * of `decoded` that the header gives. */
#ifndef RIDDLE_PCAP_IP_HEADER_H
#define RIDDLE_PCAP_IP_HEADER_H

#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>

#include "pcap/link.h"

static inline bool is_icmp_error(uint8_t protocol, uint8_t type) {
    return protocol == IPPROTO_ICMPV6
               ? !(type & ICMP6_INFOMSG_MASK)
               : type == ICMP_DEST_UNREACH || type == ICMP_SOURCE_QUENCH || type == ICMP_REDIRECT ||
                     type == ICMP_TIME_EXCEEDED || type == ICMP_PARAMETERPROB;
}

static inline bool consume_transport_header(packet *decoded) {
    const uint8_t *header = decoded->payload.start;
    size_t size = span_size(decoded->payload);
    if (decoded->endpoints.protocol == IPPROTO_TCP) {
        if (size < 20 || header[12] >> 4 < 5 ||
            !consume_bytes(&decoded->payload, 4 * (size_t)(header[12] >> 4)))
            return false;
        decoded->sequence = read_be32(header + 4);
        decoded->is_syn = header[13] & TH_SYN;
        decoded->is_fin = header[13] & TH_FIN;
    } else if (decoded->endpoints.protocol == IPPROTO_UDP) {
        if (!consume_bytes(&decoded->payload, 8))
            return false;
    } else if (decoded->endpoints.protocol == IPPROTO_ICMP ||
               decoded->endpoints.protocol == IPPROTO_ICMPV6) {
        decoded->is_icmp_error = size >= 8 && is_icmp_error(decoded->endpoints.protocol, *header);
        return consume_bytes(&decoded->payload, 8);
    } else {
        return true;
    }
    decoded->endpoints.ports[0] = (uint16_t)read_be16(header);
    decoded->endpoints.ports[1] = (uint16_t)read_be16(header + 2);
    return decoded->endpoints.has_ports = true;
}

static inline bool consume_extension_headers(packet *decoded) {
    for (uint8_t *next = &decoded->endpoints.protocol;
         *next == IPPROTO_AH ||
         (decoded->endpoints.address_size == 16 &&
          (*next == IPPROTO_HOPOPTS || *next == IPPROTO_ROUTING || *next == IPPROTO_DSTOPTS));) {
        const uint8_t *header = decoded->payload.start;
        if (span_size(decoded->payload) < 2 ||
            !consume_bytes(&decoded->payload,
                           *next == IPPROTO_AH ? 4 * (header[1] + 2U) : 8 * (header[1] + 1U)))
            return false;
        *next = header[0];
    }
    return true;
}

/* TCP segmentation offload leaves the IP length field 0; `has_length` is then false, and
 * `truncated_size` stays that of the enclosing frame or tunnel. */
static inline void trim_payload(packet *decoded, size_t length, bool has_length) {
    size_t size = span_size(decoded->payload);
    decoded->payload.end = decoded->payload.start + (has_length ? min_size(size, length) : size);
    decoded->truncated_size = has_length ? saturating_sub(length, size) : decoded->truncated_size;
}

static inline void copy_addresses(packet *decoded, const uint8_t *addresses, uint8_t size) {
    decoded->endpoints.address_size = size;
    memcpy(decoded->endpoints.addresses[0], addresses, size);
    memcpy(decoded->endpoints.addresses[1], addresses + size, size);
}

typedef struct {
    uint32_t id;
    size_t offset;
    bool has_more;
} fragment_info;

static inline bool consume_ipv4_header(packet *decoded, fragment_info *info) {
    enum { MORE_FRAGMENTS = 0x2000, OFFSET_BITS = 0x1fff };
    size_t size = 4 * (size_t)(*decoded->payload.start & 15);
    const uint8_t *header = size >= 20 ? consume_bytes(&decoded->payload, size) : nullptr;
    if (!header || (read_be16(header + 2) && read_be16(header + 2) < size))
        return false;
    copy_addresses(decoded, header + 12, 4);
    decoded->endpoints.protocol = header[9];
    trim_payload(decoded, read_be16(header + 2) - size, read_be16(header + 2));
    unsigned bits = read_be16(header + 6);
    *info = (fragment_info){read_be16(header + 4), 8 * (size_t)(bits & OFFSET_BITS),
                            bits & MORE_FRAGMENTS};
    return true;
}

static inline bool consume_ipv6_header(packet *decoded, fragment_info *info) {
    const uint8_t *header = consume_bytes(&decoded->payload, 40);
    if (!header)
        return false;
    copy_addresses(decoded, header + 8, 16);
    decoded->endpoints.protocol = header[6];
    trim_payload(decoded, read_be16(header + 4), read_be16(header + 4));
    *info = (fragment_info){};
    if (consume_extension_headers(decoded) && decoded->endpoints.protocol == IPPROTO_FRAGMENT &&
        (header = consume_bytes(&decoded->payload, 8))) {
        decoded->endpoints.protocol = header[0];
        *info = (fragment_info){read_be32(header + 4), read_be16(header + 2) & ~7U, header[3] & 1};
    }
    return true;
}

/* `type` is that of the start of the payload. Returns LAYER_IP if an IP header was consumed. */
static inline layer_type consume_ip_header(packet *decoded, layer_type type, fragment_info *info) {
    type = skip_to_ip_header(&decoded->payload, type);
    if (type != LAYER_IP)
        return type;
    unsigned version = *decoded->payload.start >> 4;
    bool is_valid = version == 4 ? consume_ipv4_header(decoded, info)
                                 : version == 6 && consume_ipv6_header(decoded, info);
    return is_valid ? LAYER_IP : LAYER_UNKNOWN;
}

#endif
