#include "report/sink.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "search_command.h"
#include "text/utf8.h"

static_assert(SAMPLE_PART_CAPACITY <= UINT8_MAX, "sample_layout has a byte for each part");

/* Appends an occurrence and, unless its sample is empty, the sample's line number and text. */
static void append_occurrence(buffer *events, occurrence match, const riddle_batch *batch,
                              const riddle_record *record, span line, size_t match_index,
                              bool needs_sample) {
    if (!needs_sample) {
        buffer_append(events, &match, sizeof match);
        return;
    }
    span text = span_from_bytes(riddle_batch_get_match_text(batch, match_index));
    if (batch->details && (text.start < line.start || text.end > line.end)) /* it is decoded */
        line = span_from_bytes(batch->details[match_index].value);
    if (text.end < line.end)
        consume_suffix(&line, "\r");
    span before = utf8_keep_suffix((span){line.start, text.start}, SAMPLE_PART_CAPACITY);
    text = utf8_keep_prefix(text, SAMPLE_PART_CAPACITY);
    span after = utf8_keep_prefix((span){text.end, line.end}, SAMPLE_PART_CAPACITY);
    match.sample = (sample_layout){(uint8_t)span_size(before), (uint8_t)span_size(text),
                                   (uint8_t)span_size(after)};
    buffer_append(events, &match, sizeof match);
    if (get_sample_size(match.sample) == 0)
        return;
    buffer_append(events, &(uint64_t){batch->first_line_number + record->line_index},
                  sizeof(uint64_t));
    buffer_append(events, before.start, get_sample_size(match.sample));
}

static riddle_sink_action process_batch(void *context, const riddle_batch *batch) {
    const report_sink *sink = context;
    buffer *events = batch->worker_state;
    int64_t modification_time = batch->file->modification_time;
    timestamp_defaults defaults = {sink->results->utc_offset,
                                   modification_time > 0 ? modification_time : sink->start_time};
    for (const riddle_record *record = batch->records;
         record < batch->records + batch->record_count; record++) {
        span text = span_from_bytes(riddle_batch_get_record_text(batch, record));
        log_timestamp time = find_timestamp(text, defaults);
        for (size_t i = record->first_match; i < record->first_match + record->match_count; i++) {
            occurrence match = {.seconds = time.seconds,
                                .entry_id = batch->matches[i].entry,
                                .is_suppressed = batch->details && batch->details[i].is_suppressed,
                                .timestamp_flags = time.flags & 0x7f};
            bool needs_sample = sink->has_all_samples &&
                                !(atomic_load_explicit(&sink->has_all_samples[match.entry_id],
                                                       memory_order_relaxed) >>
                                      match.is_suppressed &
                                  1);
            append_occurrence(events, match, batch, record, text, i, needs_sample);
            submit_full_output(batch, events);
        }
    }
    submit_output(batch, events);
    return RIDDLE_SINK_CONTINUE;
}

static bool begin_file(void *context, const riddle_search_file *file) {
    ((report_sink *)context)->current_path = file->path;
    return true;
}

static bool aggregate_occurrences(void *context, riddle_bytes data) {
    report_sink *sink = context;
    report_results *results = sink->results;
    if (sink->current_path && data.size) {
        BUFFER_PUSH(&results->paths, char *) = check_allocation(strdup(sink->current_path));
        sink->current_path = nullptr;
    }
    for (span rest = span_from_bytes(data); !is_empty(rest);) {
        occurrence match;
        memcpy(&match, rest.start, sizeof match);
        rest.start += sizeof match;
        results->timestamp_flags |= match.timestamp_flags;
        finding *found =
            record_occurrence(match.is_suppressed ? &results->suppressed : &results->found, &match,
                              BUFFER_COUNT(&results->paths, char *) - 1);
        if (get_sample_size(match.sample) == 0)
            continue;
        if (!record_sample(found, match.sample, rest.start + sizeof(uint64_t),
                           load_u64(rest.start)))
            atomic_fetch_or_explicit(&sink->has_all_samples[match.entry_id],
                                     1 << match.is_suppressed, memory_order_relaxed);
        rest.start += sizeof(uint64_t) + get_sample_size(match.sample);
    }
    return true;
}

static bool end_file(void *context, const riddle_search_file *file) {
    report_results *results = ((report_sink *)context)->results;
    const riddle_error *error = file->error;
    /* An earlier report in the directory would match every entry that it names. */
    if (error && error->detail == RIDDLE_SOURCE_IS_OUTPUT && file->is_in_directory)
        return true;
    results->byte_count += file->searched_size;
    results->file_count += !error;
    if (!error)
        return true;
    print_search_error(error);
    buffer reason = {};
    if (error->line_number)
        buffer_append_format(&reason, "line %" PRIu64 ": ", error->line_number);
    buffer_append(&reason, error->message, strlen(error->message) + 1);
    BUFFER_PUSH(&results->unread, unread_file) =
        (unread_file){check_allocation(strdup(file->path)),
                      check_allocation(strdup((char *)buffer_data(&reason)))};
    buffer_free(&reason);
    return true;
}

riddle_sink init_report_sink(report_sink *sink, report_results *results) {
    *sink = (report_sink){.results = results, .start_time = time(nullptr)};
    if (results->found.keeps_details)
        sink->has_all_samples = check_allocation(calloc(results->set->info.entry_count + 1, 1));
    return (riddle_sink){.struct_size = sizeof(riddle_sink),
                         .context = sink,
                         .detail = RIDDLE_DETAIL_ALL_MATCHES,
                         .needs_line_numbers = results->found.keeps_details,
                         .needs_covering_entries = true,
                         .needs_suppressed_matches = results->set->info.has_exceptions,
                         .worker_state_size = sizeof(buffer),
                         .process_batch = process_batch,
                         .begin_file = begin_file,
                         .write_output = aggregate_occurrences,
                         .end_file = end_file,
                         .on_warning = print_sink_warning,
                         .finish_worker = free_worker_buffer};
}

void destroy_report_sink(report_sink *sink) {
    free((void *)sink->has_all_samples);
}
