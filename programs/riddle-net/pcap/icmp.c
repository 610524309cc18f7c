#include "pcap/icmp.h"

#include "pcap/dns.h"
#include "pcap/framing.h"
#include "pcap/ip_header.h"

/* The error's own addresses were searched with its flow. */
static void search_quoted_addresses(search_context *search, const packet *error,
                                    const flow_endpoints *quoted) {
    const flow_endpoints *outer = &error->endpoints;
    for (size_t side = 0; side < 2; side++) {
        const uint8_t *address = quoted->addresses[side];
        if (memcmp(address, outer->addresses[0], sizeof *outer->addresses) != 0 &&
            memcmp(address, outer->addresses[1], sizeof *outer->addresses) != 0)
            search_address(search, error, "icmp-quote",
                           (riddle_bytes){address, quoted->address_size});
    }
}

void search_quoted_packet(search_context *search, const packet *error) {
    packet quoted = {.payload = error->payload};
    fragment_info fragment;
    if (consume_ip_header(&quoted, LAYER_IP, &fragment) != LAYER_IP) {
        search_cleartext(search, error, error->payload, (span){});
        return;
    }
    search_quoted_addresses(search, error, &quoted.endpoints);
    bool has_payload = !fragment.offset && consume_transport_header(&quoted) &&
                       quoted.endpoints.has_ports && !is_empty(quoted.payload);
    bool is_tcp = quoted.endpoints.protocol == IPPROTO_TCP;
    span rest = quoted.payload;
    if (has_payload && is_dns(&quoted.endpoints)) {
        consume_up_to(&rest, is_tcp ? DNS_PREFIX_SIZE - DNS_HEADER_SIZE : 0);
        search_dns_message(search, error, consume_up_to(&rest, SIZE_MAX));
    } else if (has_payload && is_tcp) {
        parse_message(search, &(framing_state){.state = FRAMING_MESSAGE}, error, &rest, true);
    }
    search_cleartext(search, error, (span){rest.start, error->payload.end}, (span){});
}
