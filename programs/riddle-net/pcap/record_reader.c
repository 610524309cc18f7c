#include "pcap/record_reader.h"

#include "pcap/capture_format.h"

enum {
    MAX_RECORD_SIZE = 16 << 20,
    MAX_INTERFACES = 1 << 20,
    RECORD_HEADER_SIZE = 16,
    EXTENDED_RECORD_HEADER_SIZE = 24,
    BLOCK_HEADER_SIZE = 8,
    MIN_BLOCK_SIZE = 12, /* the header, and the size again after the body */
    NANOSECONDS_PER_SECOND = 1000000000,
};

/* Timestamps are clamped to about the year 6325, since a corrupt capture may hold any value. */
static constexpr int64_t MAX_MICROSECONDS = (INT64_C(1) << 37) * MICROSECONDS_PER_SECOND;

typedef struct {
    uint64_t ticks_per_second;
    int64_t offset_seconds;
    uint32_t snapshot_length; /* 0 for no limit */
    uint16_t link_type;
} capture_interface;

static uint16_t load_u16(const record_reader *reader, const uint8_t *bytes) {
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return reader->is_swapped ? __builtin_bswap16(value) : value;
}

static uint32_t load_u32(const record_reader *reader, const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return reader->is_swapped ? __builtin_bswap32(value) : value;
}

static bool reject_capture(record_reader *reader, const char *cause) {
    reader->error = cause;
    return false;
}

static void add_interface(record_reader *reader, capture_interface added) {
    if (!reader->has_link_type)
        reader->first_link_type = added.link_type;
    reader->has_link_type = true;
    reader->has_mixed_links |= added.link_type != reader->first_link_type;
    BUFFER_PUSH(&reader->interfaces, capture_interface) = added;
}

ALWAYS_INLINE int64_t convert_timestamp(const capture_interface *interface, uint64_t ticks) {
    uint64_t rate = interface->ticks_per_second;
    __int128_t time = rate == MICROSECONDS_PER_SECOND ? ticks
                      : rate == NANOSECONDS_PER_SECOND
                          ? ticks / 1000
                          : (__int128_t)ticks * MICROSECONDS_PER_SECOND / rate;
    time += (__int128_t)interface->offset_seconds * MICROSECONDS_PER_SECOND;
    return time < 0 ? 0 : time > MAX_MICROSECONDS ? MAX_MICROSECONDS : (int64_t)time;
}

ALWAYS_INLINE void add_frame(record_reader *reader, frame_batch *batch,
                             const capture_interface *interface, uint64_t ticks, span bytes,
                             uint32_t original_size) {
    int64_t microseconds = convert_timestamp(interface, ticks);
    BUFFER_PUSH(&batch->frames, captured_frame) =
        (captured_frame){.header = {microseconds, (uint32_t)span_size(bytes), original_size,
                                    interface->link_type, reader->has_mixed_links},
                         .reference = {++reader->frame_count, microseconds, nullptr},
                         .offset = (size_t)(bytes.start - buffer_data(&batch->bytes))};
}

/* Each function named consume_ returns false if `rest` is incomplete or the capture is invalid. */

static bool is_classic_magic(uint32_t magic) {
    return magic == MAGIC_MICROSECONDS || magic == MAGIC_NANOSECONDS ||
           magic == MAGIC_EXTENDED_RECORDS;
}

static bool consume_file_header(record_reader *reader, span *rest) {
    if (span_size(*rest) < sizeof(uint32_t))
        return false;
    if (load_u32(reader, rest->start) == BLOCK_SECTION_HEADER) {
        reader->format = FORMAT_PCAPNG;
        return true;
    }
    reader->is_swapped ^= !is_classic_magic(load_u32(reader, rest->start));
    uint32_t magic = load_u32(reader, rest->start);
    if (!is_classic_magic(magic))
        return reject_capture(reader, "unknown file format; expected pcap or pcapng");
    const uint8_t *header = consume_bytes(rest, sizeof(classic_file_header));
    if (!header)
        return false;
    reader->format = FORMAT_CLASSIC;
    reader->may_swap_sizes = load_u16(reader, header + 4) != 2 || load_u16(reader, header + 6) < 4;
    reader->record_header_size =
        magic == MAGIC_EXTENDED_RECORDS ? EXTENDED_RECORD_HEADER_SIZE : RECORD_HEADER_SIZE;
    /* The upper half of the link type field describes the frame check sequence. */
    add_interface(reader,
                  (capture_interface){.ticks_per_second = magic == MAGIC_NANOSECONDS
                                                              ? NANOSECONDS_PER_SECOND
                                                              : MICROSECONDS_PER_SECOND,
                                      .link_type = (uint16_t)load_u32(reader, header + 20)});
    return true;
}

static bool consume_classic_record(record_reader *reader, frame_batch *batch, span *rest) {
    span bytes = *rest;
    const uint8_t *header = consume_bytes(&bytes, reader->record_header_size);
    if (!header)
        return false;
    uint32_t size = load_u32(reader, header + 8), original_size = load_u32(reader, header + 12);
    if (reader->may_swap_sizes && size > original_size) {
        size = original_size;
        original_size = load_u32(reader, header + 8);
    }
    if (size > MAX_RECORD_SIZE)
        return reject_capture(reader, "a packet's size exceeds the limit of 16 MiB");
    if (size > span_size(bytes))
        return false;
    rest->start = bytes.end = bytes.start + size;
    const capture_interface *interface = BUFFER_ITEMS(&reader->interfaces, capture_interface);
    add_frame(reader, batch, interface,
              load_u32(reader, header) * interface->ticks_per_second + load_u32(reader, header + 4),
              bytes, original_size);
    return true;
}

/* The top bit of `resolution` selects a power of 2 instead of 10. Returns 0 on overflow. */
static uint64_t parse_tick_rate(uint8_t resolution) {
    uint64_t rate = 1;
    for (unsigned exponent = resolution & 0x7f; exponent > 0; exponent--)
        if (__builtin_mul_overflow(rate, resolution & 0x80 ? 2 : 10, &rate))
            return 0;
    return rate;
}

static bool parse_interface(record_reader *reader, span body) {
    enum { END_OF_OPTIONS = 0, TIMESTAMP_RESOLUTION = 9, TIMESTAMP_OFFSET = 14 };
    const uint8_t *fields = consume_bytes(&body, 8);
    if (!fields)
        return reject_capture(reader, "an interface description block is too short");
    if (BUFFER_COUNT(&reader->interfaces, capture_interface) == MAX_INTERFACES)
        return reject_capture(reader, "a section has more than 1048576 interfaces");
    capture_interface added = {.ticks_per_second = MICROSECONDS_PER_SECOND,
                               .snapshot_length = load_u32(reader, fields + 4),
                               .link_type = load_u16(reader, fields)};
    for (const uint8_t *option;
         (option = consume_bytes(&body, 4)) && load_u16(reader, option) != END_OF_OPTIONS;) {
        size_t code = load_u16(reader, option), size = load_u16(reader, option + 2);
        const uint8_t *value = consume_bytes(&body, round_up(size, 4));
        if (!value)
            return reject_capture(reader, "an interface option extends past its block");
        if (code == TIMESTAMP_RESOLUTION && size == 1)
            added.ticks_per_second = parse_tick_rate(*value);
        if (code == TIMESTAMP_OFFSET && size == 8)
            added.offset_seconds = (int64_t)(reader->is_swapped ? __builtin_bswap64(load_u64(value))
                                                                : load_u64(value));
    }
    if (added.ticks_per_second == 0)
        return reject_capture(reader, "an interface's timestamp resolution exceeds 64 bits");
    add_interface(reader, added);
    return true;
}

static bool parse_packet_block(record_reader *reader, frame_batch *batch, uint32_t type,
                               span body) {
    bool is_simple = type == BLOCK_SIMPLE_PACKET;
    const uint8_t *fields = consume_bytes(&body, is_simple ? 4 : 20);
    if (!fields)
        return reject_capture(reader, "a packet block is too short");
    size_t index = is_simple                       ? 0
                   : type == BLOCK_OBSOLETE_PACKET ? load_u16(reader, fields)
                                                   : load_u32(reader, fields);
    if (index >= BUFFER_COUNT(&reader->interfaces, capture_interface))
        return reject_capture(reader, "a packet refers to an interface that is not described");
    const capture_interface *interface =
        BUFFER_ITEMS(&reader->interfaces, capture_interface) + index;
    uint32_t original_size = load_u32(reader, fields + (is_simple ? 0 : 16));
    size_t size = is_simple ? original_size : load_u32(reader, fields + 12);
    if (is_simple && interface->snapshot_length)
        size = min_size(size, interface->snapshot_length);
    if (size > span_size(body))
        return reject_capture(reader, "a packet extends past its block");
    uint64_t ticks =
        is_simple ? 0 : (uint64_t)load_u32(reader, fields + 4) << 32 | load_u32(reader, fields + 8);
    add_frame(reader, batch, interface, ticks, consume_up_to(&body, size), original_size);
    return true;
}

static bool parse_section_header(record_reader *reader, span body) {
    if (span_size(body) < 16 || load_u16(reader, body.start + 4) != 1)
        return reject_capture(reader, "a section header is not that of pcapng version 1");
    reader->interfaces.size = 0;
    return true;
}

static bool consume_block(record_reader *reader, frame_batch *batch, span *rest) {
    if (span_size(*rest) < MIN_BLOCK_SIZE)
        return false;
    const uint8_t *block = rest->start;
    uint32_t type = load_u32(reader, block);
    if (type == BLOCK_SECTION_HEADER) {
        reader->is_swapped ^= load_u32(reader, block + 8) != BYTE_ORDER_MAGIC;
        if (load_u32(reader, block + 8) != BYTE_ORDER_MAGIC)
            return reject_capture(reader, "a section header has an invalid byte-order magic");
    }
    size_t size = load_u32(reader, block + 4);
    if (size < MIN_BLOCK_SIZE || size % 4)
        return reject_capture(reader, "a block's size is below 12 or not a multiple of 4");
    bool is_packet = type == BLOCK_ENHANCED_PACKET || type == BLOCK_SIMPLE_PACKET ||
                     type == BLOCK_OBSOLETE_PACKET;
    bool is_parsed = is_packet || type == BLOCK_INTERFACE || type == BLOCK_SECTION_HEADER;
    if (size > MAX_RECORD_SIZE && is_parsed)
        return reject_capture(reader, "a block's size exceeds the limit of 16 MiB");
    if (size > MAX_RECORD_SIZE)
        reader->skip_size = size;
    else if (!consume_bytes(rest, size))
        return false;
    else if (load_u32(reader, block + size - 4) != size)
        return reject_capture(reader, "the sizes at the start and end of a block differ");
    if (!is_parsed) {
        /* Wireshark numbers these blocks as frames. */
        reader->frame_count +=
            type == BLOCK_JOURNAL_ENTRY || type == BLOCK_CUSTOM || type == BLOCK_CUSTOM_NO_COPY;
        return true;
    }
    span body = {block + BLOCK_HEADER_SIZE, block + size - 4};
    return is_packet                 ? parse_packet_block(reader, batch, type, body)
           : type == BLOCK_INTERFACE ? parse_interface(reader, body)
                                     : parse_section_header(reader, body);
}

/* Adds the complete records of `batch->bytes` to its frames, and returns the bytes after them. */
static span parse_records(record_reader *reader, frame_batch *batch) {
    span rest = span_from_bytes(array_to_bytes(&batch->bytes));
    if (reader->format == FORMAT_UNKNOWN && !consume_file_header(reader, &rest))
        return rest;
    if (reader->format == FORMAT_CLASSIC)
        while (consume_classic_record(reader, batch, &rest))
            ;
    else
        do
            reader->skip_size -= span_size(consume_up_to(&rest, reader->skip_size));
        while (consume_block(reader, batch, &rest));
    return rest;
}

bool read_records(record_reader *reader, frame_batch *batch) {
    buffer *bytes = &batch->bytes;
    batch->frames.size = bytes->size = 0;
    buffer_append(bytes, buffer_data(&reader->carry_over), reader->carry_over.size);
    reader->carry_over.size = 0;
    for (;;) {
        size_t size = reader->read(reader->context, buffer_reserve(bytes, FRAME_BATCH_SIZE),
                                   FRAME_BATCH_SIZE);
        if (size == 0 && reader->format == FORMAT_UNKNOWN)
            return reject_capture(reader, "truncated capture: the file header is incomplete");
        if (size == 0 && (bytes->size || reader->skip_size))
            return reject_capture(reader, "truncated capture: the last record is incomplete");
        if (size == 0)
            return false;
        bytes->size += size;
        span rest = parse_records(reader, batch);
        if (reader->error)
            return false;
        if (batch->frames.size) {
            buffer_append(&reader->carry_over, rest.start, span_size(rest));
            return true;
        }
        buffer_erase_front(bytes, bytes->size - span_size(rest));
    }
}

void destroy_record_reader(record_reader *reader) {
    buffer_free(&reader->interfaces);
    buffer_free(&reader->carry_over);
}
