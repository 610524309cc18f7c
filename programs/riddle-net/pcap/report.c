#include "pcap/report.h"

#include <arpa/inet.h>

#include <inttypes.h>

#include "common/json.h"
#include "common/output.h"
#include "common/times.h"

void begin_list_report(report *output, const list_set *set) {
    output->set = set;
    if (output->tallies &&
        !riddle_region_new(&output->counts, set->info.entry_count * sizeof(uint64_t)))
        fail_unless_ok(RIDDLE_ERROR_MEMORY);
}

/* Avoids printf, which strftime and inet_ntop also use: it would dominate the time for many
 * matches. */
static const char *format_match_time(report *output, int64_t microseconds) {
    char *text = output->timestamp.text;
    if (!*text || output->second != microseconds / 1000000) {
        output->timestamp = format_timestamp(output->second = microseconds / 1000000);
        size_t end = strlen(text) - 1;
        snprintf(text + end, sizeof output->timestamp.text - end, ".000000Z");
    }
    char *digit = text + strlen(text) - 1;
    for (int64_t rest = microseconds % 1000000; *--digit != '.'; rest /= 10)
        *digit = (char)('0' + rest % 10);
    return text;
}

static char *write_byte_number(char *text, uint8_t number) {
    if (number >= 100)
        *text++ = (char)('0' + number / 100);
    if (number >= 10)
        *text++ = (char)('0' + number / 10 % 10);
    *text++ = (char)('0' + number % 10);
    return text;
}

static const char *format_protocol(uint8_t protocol, char storage[INET6_ADDRSTRLEN]) {
    switch (protocol) {
    case IPPROTO_TCP:
        return "tcp";
    case IPPROTO_UDP:
        return "udp";
    case IPPROTO_ICMP:
        return "icmp";
    case IPPROTO_ICMPV6:
        return "icmpv6";
    default:
        *write_byte_number(stpcpy(storage, "ip-"), protocol) = 0;
        return storage;
    }
}

static const char *format_address(const flow_endpoints *endpoints, size_t side,
                                  char storage[INET6_ADDRSTRLEN]) {
    if (endpoints->address_size == 16)
        return inet_ntop(AF_INET6, endpoints->addresses[side], storage, INET6_ADDRSTRLEN);
    char *next = storage;
    for (size_t i = 0; i < 4; i++) {
        next = write_byte_number(next, endpoints->addresses[side][i]);
        *next++ = i < 3 ? '.' : 0;
    }
    return storage;
}

/* Appends a tab and `bytes`, escaping whatever a terminal or a TSV parser would interpret. */
static void add_escaped(buffer *text, riddle_bytes bytes) {
    uint8_t *start = buffer_reserve(text, 1 + 4 * bytes.size), *next = start;
    *next++ = '\t';
    for (span rest = span_from_bytes(bytes); !is_empty(rest); rest.start++) {
        uint8_t byte = *rest.start;
        if (byte >= ' ' && byte < 0x7f && byte != '\\') {
            *next++ = byte;
            continue;
        }
        next = mempcpy(next, "\\x", 2);
        *next++ = (uint8_t)"0123456789abcdef"[byte >> 4];
        *next++ = (uint8_t)"0123456789abcdef"[byte & 15];
    }
    text->size += (size_t)(next - start);
}

static void add_column(buffer *text, const char *column) {
    buffer_append_text(text, column);
    buffer_append_byte(text, '\t');
}

static void add_endpoint_column(buffer *text, const flow_endpoints *endpoints, size_t side) {
    char storage[INET6_ADDRSTRLEN];
    bool has_brackets = endpoints->has_ports && endpoints->address_size == 16;
    if (has_brackets)
        buffer_append_byte(text, '[');
    buffer_append_text(text, format_address(endpoints, side, storage));
    if (has_brackets)
        buffer_append_byte(text, ']');
    if (endpoints->has_ports) {
        buffer_append_byte(text, ':');
        buffer_append_number(text, endpoints->ports[side], 0);
    }
    buffer_append_byte(text, '\t');
}

static void add_line(report *output, const traffic_match *match) {
    riddle_set_entry found;
    get_set_entry(output->set, match->entry, &found);
    buffer *text = &output->text;
    char storage[INET6_ADDRSTRLEN];
    if (output->shows_names)
        add_column(text, output->capture_name);
    add_column(text, format_match_time(output, match->frame.microseconds));
    buffer_append_number(text, match->frame.number, 0);
    buffer_append_byte(text, '\t');
    add_column(text, format_protocol(match->endpoints.protocol, storage));
    add_endpoint_column(text, &match->endpoints, 0);
    add_endpoint_column(text, &match->endpoints, 1);
    buffer_append_text(text, match->location);
    add_escaped(text, match->text);
    add_escaped(text, found.entry.text);
    if (found.entry.label.size)
        add_escaped(text, found.entry.label);
    buffer_append_byte(text, '\n');
}

static void add_object(report *output, const traffic_match *match) {
    buffer *text = &output->text;
    char storage[INET6_ADDRSTRLEN];
    json_begin_object(text);
    json_write_string(text, "path", output->capture_name);
    json_write_string(text, "time", format_match_time(output, match->frame.microseconds));
    json_write_number(text, "packet", match->frame.number);
    json_write_string(text, "protocol", format_protocol(match->endpoints.protocol, storage));
    for (size_t side = 0; side < 2; side++) {
        json_write_string(text, side ? "destination" : "source",
                          format_address(&match->endpoints, side, storage));
        if (match->endpoints.has_ports)
            json_write_number(text, side ? "destination_port" : "source_port",
                              match->endpoints.ports[side]);
    }
    json_write_string(text, "where", match->location);
    json_write_bytes(text, "text", match->text);
    append_match_json(text, output->set, match->entry, match->text);
    json_end_object(text);
}

void report_match(void *context, const traffic_match *match) {
    report *output = context;
    if (match->is_suppressed) {
        output->suppressed_count++;
        return;
    }
    assert(match->frame.number > 0 && match->entry < output->set->info.entry_count);
    output->match_count++;
    retained_frame *retained = match->frame.retained;
    if (retained && !retained->is_written) {
        write_frame(output->writer, &retained->header, retained->bytes);
        retained->is_written = true;
    }
    if (output->log)
        log_match(output->log, match->frame.number, match->endpoints.tunnel_depth);
    if (output->tallies)
        ((uint64_t *)output->counts.data)[match->entry]++;
    if (output->tallies || output->is_quiet)
        return;
    (output->json ? add_object : add_line)(output, match);
    output_buffer(&output->text);
}

void flush_report(report *output) {
    output_flush();
    if (output->writer)
        flush_packet_writer(output->writer);
}

static void print_tally(report *output) {
    const uint64_t *counts = output->counts.data;
    for (size_t id = 0; id < output->set->info.entry_count; id++) {
        if (counts[id] == 0)
            continue;
        riddle_set_entry entry;
        get_set_entry(output->set, id, &entry);
        append_tally_row(&output->text, &entry, counts[id], output->json);
        output_buffer(&output->text);
    }
}

void end_list_report(report *output) {
    if (output->tallies && !output->is_quiet)
        print_tally(output);
    flush_report(output);
    riddle_region_free(&output->counts);
    /* The set counts the suppressed look-ups, and report_match the suppressed scan matches. */
    output->suppressed_count += riddle_list_set_count_suppressed(output->set->lists);
    output->set = nullptr;
}

bool close_report(report *output, const drop_counters *drops) {
    const struct {
        uint64_t count;
        const char *description;
    } rows[] = {{drops->undecoded, "packets undecoded"},
                {drops->truncated, "packets truncated"},
                {drops->dropped_by_kernel, "packets dropped by the kernel"},
                {drops->incomplete_datagrams, "datagrams with fragments missing"},
                {drops->gaps, "gaps in TCP streams"},
                {drops->late_segments, "segments too late"},
                {drops->oversized_messages, "messages too long"},
                {drops->undecoded_bodies, "HTTP bodies not fully decoded"},
                {drops->partial_bodies, "partial HTTP bodies not digested"},
                {drops->undecoded_websockets, "WebSocket streams not fully decoded"},
                {drops->undecoded_mail, "mail streams not fully decoded"},
                {drops->http2_connections, "HTTP/2 connections not decoded"},
                {drops->incomplete_handshakes, "QUIC handshakes incomplete"},
                {drops->evicted_flows, "flows evicted"},
                {drops->expired_flows, "open flows expired"}};
    print_suppressed_count(output->suppressed_count);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].count)
            buffer_append_format(&output->text, "%s%s: %" PRIu64, output->text.size ? ", " : "",
                                 rows[i].description, rows[i].count);
    bool is_all_searched = output->text.size == 0;
    if (!is_all_searched)
        print_message("not wholly inspected: %s", (const char *)buffer_data(&output->text));
    buffer_free(&output->text);
    return is_all_searched;
}
