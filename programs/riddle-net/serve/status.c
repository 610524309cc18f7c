#include "serve/status.h"

#include <inttypes.h>

#include "lists/describe.h"
#include "text/utf8.h"

/* The NAME of NAME.riddle. */
static riddle_bytes get_list_id(const served_file *file) {
    return (riddle_bytes){file->name, strlen(file->name) - strlen(".riddle")};
}

void append_lists_json(service_state *service, buffer *text) {
    buffer files = {};
    acquire_all_files(&service->catalog, &files);
    buffer_append_byte(text, '[');
    for (size_t i = 0; i < BUFFER_COUNT(&files, served_file *); i++) {
        const served_file *file = BUFFER_ITEMS(&files, served_file *)[i];
        if (!file->list)
            continue;
        json_start_member(text, nullptr);
        buffer_append(text, buffer_data(&file->description), file->description.size);
        append_expiry_json(text, file->list);
        json_write_bytes(text, "id", get_list_id(file));
        json_write_string(text, "file", file->name);
        buffer_append_byte(text, '}');
    }
    buffer_append_text(text, "]\n");
    release_all_files(&files);
}

static void append_metric_header(buffer *text, const char *name, const char *help) {
    buffer_append_format(text, "# HELP riddle_%s %s\n# TYPE riddle_%s %s\n", name, help, name,
                         strstr(name, "_total") ? "counter" : "gauge");
}

static void append_metric(buffer *text, const char *name, const char *help, unsigned long value) {
    append_metric_header(text, name, help);
    buffer_append_format(text, "riddle_%s %lu\n", name, value);
}

static void append_label_value(buffer *text, riddle_bytes value) {
    bool is_utf8 = utf8_is_valid(value.data, value.size);
    for (size_t i = 0; i < value.size; i++) {
        uint8_t byte = ((const uint8_t *)value.data)[i];
        if (byte == '"' || byte == '\\' || byte == '\n')
            buffer_append_byte(text, '\\');
        buffer_append_byte(text, byte == '\n' ? 'n' : byte < 0x80 || is_utf8 ? byte : '?');
    }
}

static void append_list_metrics(service_state *service, buffer *text) {
    static const char *const metrics[][2] = {
        {"list_entries", "Entries in each list."},
        {"list_serial", "The serial of each list."},
        {"list_expiry_seconds", "When each list expires, in seconds since 1970; 0 for never."},
        {"list_expired", "1 if the list has expired, otherwise 0."}};
    buffer files = {};
    acquire_all_files(&service->catalog, &files);
    for (size_t metric = 0; metric < COUNT_OF(metrics); metric++) {
        append_metric_header(text, metrics[metric][0], metrics[metric][1]);
        for (size_t i = 0; i < BUFFER_COUNT(&files, served_file *); i++) {
            const served_file *file = BUFFER_ITEMS(&files, served_file *)[i];
            if (!file->list)
                continue;
            riddle_list_info info = riddle_list_describe(file->list);
            uint64_t values[COUNT_OF(metrics)] = {info.count, info.edition.serial,
                                                  (uint64_t)file->expiry_time,
                                                  has_list_expired(file)};
            buffer_append_format(text, "riddle_%s{list=\"", metrics[metric][0]);
            append_label_value(text, get_list_id(file));
            buffer_append_format(text, "\"} %" PRIu64 "\n", values[metric]);
        }
    }
    release_all_files(&files);
}

/* Sums, over all threads, the counter at `offset` in thread_counters. */
static unsigned long sum_counter(const service_state *service, size_t offset) {
    unsigned long sum = 0;
    for (size_t thread = 0; thread < service->thread_count; thread++)
        sum += *(const atomic_ulong *)((const char *)&service->counters[thread] + offset);
    return sum;
}

void append_metrics(service_state *service, buffer *text) {
    static const struct {
        size_t offset;
        const char *name, *help;
    } counters[] = {
        {offsetof(thread_counters, keys), "keys_total", "Keys looked up."},
        {offsetof(thread_counters, matches), "hits_total", "Listed keys, and matches of scans."},
        {offsetof(thread_counters, invalid_keys), "invalid_keys_total",
         "Keys that could not be parsed."},
        {offsetof(thread_counters, expired_lookups), "expired_lookups_total",
         "Requests that used an expired list."},
        {offsetof(thread_counters, refused_connections), "refused_connections_total",
         "New connections closed at the connection limit."},
        {offsetof(thread_counters, evicted_connections), "evicted_connections_total",
         "Unauthenticated connections closed to admit new ones."},
        {offsetof(thread_counters, dropped_connections), "dropped_connections_total",
         "Connections closed by a timeout or the memory limit."}};
    append_metric_header(text, "requests_total", "Responses, by status class.");
    for (unsigned status_class = 2; status_class <= 5; status_class++)
        buffer_append_format(text, "riddle_requests_total{status=\"%uxx\"} %lu\n", status_class,
                             sum_counter(service, offsetof(thread_counters, requests_by_class) +
                                                      status_class * sizeof(atomic_ulong)));
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        append_metric(text, counters[i].name, counters[i].help,
                      sum_counter(service, counters[i].offset));
    append_metric(text, "connections", "Open connections.", service->admission.connection_count);
    append_metric(text, "loads_total", "Files loaded.", service->catalog.load_count);
    append_metric(text, "failed_loads_total", "Files that failed to load.",
                  service->catalog.failed_load_count);
    append_list_metrics(service, text);
}
