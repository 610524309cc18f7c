#include "pcap/packet_filter.h"

#include <pcap/pcap.h>

#include "pcap/capture_format.h"

typedef struct {
    uint16_t link_type;
    struct bpf_program program;
} compiled_filter;

static const struct bpf_program *get_program(packet_filter *filter, uint16_t link_type) {
    for (size_t i = 0; i < BUFFER_COUNT(&filter->programs, compiled_filter); i++)
        if (BUFFER_ITEMS(&filter->programs, compiled_filter)[i].link_type == link_type)
            return &BUFFER_ITEMS(&filter->programs, compiled_filter)[i].program;
    /* Unlike pcap_open_dead, opening an empty capture makes libpcap map the LINKTYPE value to its
     * own, and accept the address families of every system that may have written the file. */
    classic_file_header header = make_classic_header(link_type);
    char error[PCAP_ERRBUF_SIZE];
    pcap_t *handle =
        pcap_fopen_offline(check_allocation(fmemopen(&header, sizeof header, "r")), error);
    compiled_filter *added = buffer_extend(&filter->programs, sizeof *added);
    added->link_type = link_type;
    if (!handle ||
        pcap_compile(handle, &added->program, filter->expression, 1, PCAP_NETMASK_UNKNOWN) != 0)
        fail("invalid --filter '%s': %s", filter->expression, handle ? pcap_geterr(handle) : error);
    pcap_close(handle);
    return &added->program;
}

void compile_filter(packet_filter *filter, uint16_t link_type) {
    get_program(filter, link_type);
}

bool passes_filter(packet_filter *filter, const frame_header *header, const uint8_t *bytes) {
    struct pcap_pkthdr sizes = {.caplen = header->captured_size, .len = header->original_size};
    return pcap_offline_filter(get_program(filter, header->link_type), &sizes, bytes);
}

void destroy_packet_filter(packet_filter *filter) {
    for (size_t i = 0; i < BUFFER_COUNT(&filter->programs, compiled_filter); i++)
        pcap_freecode(&BUFFER_ITEMS(&filter->programs, compiled_filter)[i].program);
    buffer_free(&filter->programs);
}
