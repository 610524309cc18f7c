/* The names and addresses in a DNS message (RFC 1035), which mDNS and LLMNR use too. */
#ifndef RIDDLE_PCAP_DNS_H
#define RIDDLE_PCAP_DNS_H

#include "pcap/search.h"

enum {
    DNS_HEADER_SIZE = 12,
    DNS_PREFIX_SIZE = 2 + DNS_HEADER_SIZE, /* over TCP, a message follows its length */
};

static inline bool is_dns_port(size_t port) {
    return port == 53 || port == 5353 || port == 5355;
}

/* A TCP client's ephemeral port may equal a DNS port, so only the lower port counts. */
static inline bool is_dns(const flow_endpoints *endpoints) {
    return endpoints->protocol == IPPROTO_TCP
               ? is_dns_port(min_size(endpoints->ports[0], endpoints->ports[1]))
               : is_dns_port(endpoints->ports[0]) || is_dns_port(endpoints->ports[1]);
}

/* Accepts a length field alone, a complete message, or a header with one question and few records.
 */
bool may_be_dns_stream(span text);

/* Searches each distinct name of the message once, and each address. Other record data, and
 * whatever cannot be parsed, is searched as cleartext. */
void search_dns_message(search_context *search, const packet *source, span message);

#endif
