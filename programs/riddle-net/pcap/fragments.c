#include "pcap/fragments.h"

enum {
    UNIT_SIZE = 8,
    MAX_DATAGRAM = 1 << 16,
    MAX_BUFFERED_BYTES = 64 << 20,
    TIMEOUT_MICROSECONDS = 60000000,
    DUPLICATE_MICROSECONDS = 100000,
};

typedef struct {
    flow_endpoints endpoints;
    uint32_t id;
} datagram_key;

struct partial_datagram {
    TAILQ_ENTRY(partial_datagram) links;
    datagram_key key;
    uint8_t protocol;  /* for IPv6, that of the first fragment */
    bool is_delivered; /* a delivered datagram is retained only to detect duplicate fragments */
    int64_t start_time;
    frame_reference frame;
    size_t total_size; /* 0 until the last fragment has come */
    size_t received_unit_count, counted_bytes;
    buffer bytes;
    buffer frame_numbers; /* of uint64_t: those of its fragments, if there is a flow log */
    uint64_t received_units[MAX_DATAGRAM / UNIT_SIZE / 64];
};

void init_fragment_table(fragment_table *table) {
    TAILQ_INIT(&table->by_age);
    fail_unless_ok(riddle_map_new(&table->by_key, RIDDLE_KEYS_BYTES, nullptr));
}

static bool has_unit(const partial_datagram *datagram, size_t unit) {
    return datagram->received_units[unit / 64] >> unit % 64 & 1;
}

/* Releases the retained frame, but keeps its number and timestamp. */
static void release_last_frame(fragment_table *table, partial_datagram *datagram) {
    table->buffered_bytes -= get_retained_size(datagram->frame);
    release_frame(datagram->frame);
    datagram->frame.retained = nullptr;
}

static void deliver_datagram(fragment_table *table, partial_datagram *datagram) {
    datagram->is_delivered = true;
    size_t units = div_round_up(datagram->bytes.size, UNIT_SIZE);
    for (size_t i = 0; i < BUFFER_COUNT(&datagram->frame_numbers, uint64_t); i++)
        log_fragment(table->log, BUFFER_ITEMS(&datagram->frame_numbers, uint64_t)[i],
                     datagram->frame.number);
    bool lacks_fragments = !datagram->total_size || datagram->received_unit_count < units;
    table->drops->incomplete_datagrams += lacks_fragments && datagram->protocol != IPPROTO_ESP;
    for (size_t start = 0, end; start < units; start = end + 1) {
        for (end = start; end < units && has_unit(datagram, end);)
            end++;
        const uint8_t *bytes = buffer_data(&datagram->bytes);
        packet range = {.endpoints = datagram->key.endpoints,
                        .frame = datagram->frame,
                        .lacks_fragments = lacks_fragments,
                        .payload = {bytes + start * UNIT_SIZE,
                                    bytes + min_size(end * UNIT_SIZE, datagram->bytes.size)}};
        range.endpoints.protocol = datagram->protocol;
        if (end > start)
            table->on_bytes(table->context, &range, start * UNIT_SIZE);
    }
    release_last_frame(table, datagram);
}

static void end_datagram(fragment_table *table, partial_datagram *datagram) {
    if (!datagram->is_delivered)
        deliver_datagram(table, datagram);
    riddle_map_erase_bytes(table->by_key, (riddle_bytes){&datagram->key, sizeof datagram->key});
    TAILQ_REMOVE(&table->by_age, datagram, links);
    table->buffered_bytes -= datagram->counted_bytes;
    buffer_free(&datagram->bytes);
    buffer_free(&datagram->frame_numbers);
    free(datagram);
}

/* A mirror port may copy a frame twice within DUPLICATE_MICROSECONDS. After that, the same IP
 * identification belongs to another datagram. */
static bool is_duplicate(const partial_datagram *datagram, const packet *fragment, size_t offset,
                         size_t end) {
    return fragment->frame.microseconds - datagram->frame.microseconds < DUPLICATE_MICROSECONDS &&
           end <= datagram->bytes.size &&
           memcmp(buffer_data(&datagram->bytes) + offset, fragment->payload.start, end - offset) ==
               0;
}

static partial_datagram *find_datagram(fragment_table *table, const packet *fragment, uint32_t id) {
    datagram_key key = {fragment->endpoints, id};
    key.endpoints.protocol = key.endpoints.address_size == 4 ? key.endpoints.protocol : 0;
    bool is_new;
    uint64_t *value = check_allocation(
        riddle_map_find_or_insert_bytes(table->by_key, (riddle_bytes){&key, sizeof key}, &is_new));
    partial_datagram *datagram;
    if (is_new) {
        datagram = check_allocation(calloc(1, sizeof *datagram));
        datagram->key = key;
        datagram->protocol = fragment->endpoints.protocol;
        datagram->start_time = fragment->frame.microseconds;
        TAILQ_INSERT_TAIL(&table->by_age, datagram, links);
        memcpy(value, &datagram, sizeof *value);
    }
    memcpy(&datagram, value, sizeof *value);
    return datagram;
}

void add_fragment(fragment_table *table, const packet *fragment, uint32_t id, size_t offset,
                  bool has_more) {
    bool is_last = !has_more && !fragment->truncated_size;
    size_t end = offset + (is_last ? span_size(fragment->payload)
                                   : span_size(fragment->payload) / UNIT_SIZE * UNIT_SIZE);
    if (end > MAX_DATAGRAM || end == offset) {
        table->drops->undecoded++;
        return;
    }
    partial_datagram *datagram = find_datagram(table, fragment, id);
    if (datagram->is_delivered) {
        if (is_duplicate(datagram, fragment, offset, end)) {
            if (table->log)
                log_fragment(table->log, fragment->frame.number, datagram->frame.number);
            return;
        }
        end_datagram(table, datagram);
        datagram = find_datagram(table, fragment, id);
    }
    datagram->total_size = datagram->total_size || !is_last ? datagram->total_size : end;
    size_t added_size = saturating_sub(end, datagram->bytes.size);
    memset(buffer_extend(&datagram->bytes, added_size), 0, added_size);
    if (offset == 0 && !has_unit(datagram, 0))
        datagram->protocol = fragment->endpoints.protocol;
    for (size_t position = offset; position < end; position += UNIT_SIZE) {
        if (has_unit(datagram, position / UNIT_SIZE))
            continue;
        memcpy(buffer_data(&datagram->bytes) + position,
               fragment->payload.start + (position - offset), min_size(UNIT_SIZE, end - position));
        datagram->received_units[position / UNIT_SIZE / 64] |= UINT64_C(1)
                                                               << position / UNIT_SIZE % 64;
        datagram->received_unit_count++;
    }
    release_last_frame(table, datagram);
    datagram->frame = retain_frame(fragment->frame);
    table->buffered_bytes += get_retained_size(datagram->frame);
    if (table->log)
        BUFFER_PUSH(&datagram->frame_numbers, uint64_t) = fragment->frame.number;
    size_t size =
        sizeof *datagram + datagram->bytes.region.size + datagram->frame_numbers.region.size;
    table->buffered_bytes += size - datagram->counted_bytes;
    datagram->counted_bytes = size;
    if (datagram->total_size &&
        datagram->received_unit_count == div_round_up(datagram->bytes.size, UNIT_SIZE))
        deliver_datagram(table, datagram);
}

void expire_fragments(fragment_table *table, int64_t microseconds) {
    /* Reread the list head on each iteration: delivering a tunnel's datagram may add fragments that
     * end other datagrams. */
    for (partial_datagram *oldest; (oldest = TAILQ_FIRST(&table->by_age));) {
        // NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see TAILQ_REMOVE change the first
        if (table->buffered_bytes <= MAX_BUFFERED_BYTES &&
            microseconds - TIMEOUT_MICROSECONDS <= oldest->start_time)
            return;
        end_datagram(table, oldest);
        // NOLINTEND(clang-analyzer-unix.Malloc)
    }
}

void finish_fragments(fragment_table *table) {
    expire_fragments(table, INT64_MAX);
    assert(table->buffered_bytes == 0);
    riddle_map_free(table->by_key);
}
