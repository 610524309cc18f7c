/* Parses any capture file. The result must not depend on the size of the reads, and must agree with
 * libpcap's for the frames that both accept. */
#include <pcap/pcap.h>

#include "fuzz.h"
#include "pcap/link.h"
#include "pcap/record_reader.h"

typedef struct {
    span rest;
    size_t read_size;
} memory_input;

static size_t read_memory(void *context, uint8_t *bytes, size_t capacity) {
    memory_input *memory = context;
    span part = consume_up_to(&memory->rest, min_size(capacity, memory->read_size));
    memcpy(bytes, part.start, span_size(part));
    return span_size(part);
}

/* libpcap truncates a frame to the snapshot length, and rewrites some link types' headers. */
static bool compare_with_oracle(pcap_t *oracle, const captured_frame *frame, span bytes) {
    struct pcap_pkthdr *header;
    const uint8_t *expected;
    if (pcap_next_ex(oracle, &header, &expected) != 1)
        return false;
    if (frame->header.link_type == LINK_ETHERNET)
        CHECK(header->caplen <= span_size(bytes) && !memcmp(bytes.start, expected, header->caplen));
    return true;
}

/* Appends each frame's number, time and bytes to `trace`, and then any error. */
static void trace_capture(span file, size_t read_size, pcap_t *oracle, buffer *trace) {
    record_reader reader = {.read = read_memory, .context = &(memory_input){file, read_size}};
    frame_batch batch = {};
    for (bool has_more = true; has_more;) {
        has_more = read_records(&reader, &batch);
        for (size_t i = 0; i < BUFFER_COUNT(&batch.frames, captured_frame); i++) {
            const captured_frame *frame = BUFFER_ITEMS(&batch.frames, captured_frame) + i;
            span bytes = get_frame_bytes(&batch, frame);
            CHECK(frame->offset + span_size(bytes) <= batch.bytes.size);
            buffer_append(trace, &frame->reference, sizeof frame->reference);
            buffer_append(trace, bytes.start, span_size(bytes));
            if (oracle && (reader.may_swap_sizes || !compare_with_oracle(oracle, frame, bytes)))
                oracle = nullptr;
        }
    }
    buffer_append_text(trace, reader.error ? reader.error : "end");
    free_frame_batch(&batch);
    destroy_record_reader(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    span file = {data, data + size};
    FILE *stream = check_allocation(fmemopen((void *)data, size, "r"));
    char error[PCAP_ERRBUF_SIZE];
    pcap_t *oracle = pcap_fopen_offline(stream, error);
    buffer whole = {}, in_parts = {};
    trace_capture(file, SIZE_MAX, oracle, &whole);
    trace_capture(file, 1 + data[size - 1] % 50U, nullptr, &in_parts);
    CHECK(whole.size == in_parts.size &&
          memcmp(buffer_data(&whole), buffer_data(&in_parts), whole.size) == 0);
    if (oracle)
        pcap_close(oracle);
    else
        fclose(stream);
    buffer_free(&whole);
    buffer_free(&in_parts);
    return 0;
}
