/* Decodes any frames through every link type, tunnel and datagram protocol. The input is a sequence
 * of frames, each after a byte for its link type and a byte for its size. */
#include "pcap/link.h"
#include "traffic.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const unsigned link_types[] = {LINK_RAW,      LINK_ETHERNET,   LINK_LINUX_SLL2,
                                          LINK_NULL,     LINK_NFLOG,      LINK_PPP,
                                          LINK_RADIOTAP, LINK_IEEE802_11, LINK_LINUX_SLL};
    span input = span_from_bytes((riddle_bytes){data, size});
    frame_decoder decoder;
    drop_counters drops = {};
    init_decoder(&decoder, get_shared_search(), &drops, nullptr);
    uint64_t number = 0;
    for (const uint8_t *header; (header = consume_bytes(&input, 2));) {
        span bytes = copy_to_heap(consume_up_to(&input, header[1]));
        frame_reference frame = new_frame_reference(++number);
        decode_frame(&decoder, link_types[header[0] % COUNT_OF(link_types)], bytes, header[0] / 128,
                     frame);
        release_frame(frame);
        drain_decoder(&decoder);
        free((void *)bytes.start);
    }
    finish_decoder(&decoder);
    CHECK(decoder.flows.streams.buffered_bytes == 0 && decoder.fragments.buffered_bytes == 0);
    flush_matches();
    return 0;
}
