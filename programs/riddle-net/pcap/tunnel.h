/* Recognizes tunnels by their IP protocol or UDP port, and consumes their headers. */
#ifndef RIDDLE_PCAP_TUNNEL_H
#define RIDDLE_PCAP_TUNNEL_H

#include "pcap/link.h"

/* `payload` is that of the transport, and may be partly consumed whatever the result. Returns the
 * type of what the tunnel carries: LAYER_IGNORED if the packet is not a tunnel's data, and
 * LAYER_UNKNOWN for a tunnel that is recognized but not supported. */
layer_type consume_tunnel_header(const flow_endpoints *endpoints, span *payload);

#endif
