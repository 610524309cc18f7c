/* The packet that an ICMP or ICMPv6 error quotes (RFC 792 and 4443). */
#ifndef RIDDLE_PCAP_ICMP_H
#define RIDDLE_PCAP_ICMP_H

#include "pcap/search.h"

/* Searches the quoted addresses, names and cleartext. The matches belong to `error`. */
void search_quoted_packet(search_context *search, const packet *error);

#endif
