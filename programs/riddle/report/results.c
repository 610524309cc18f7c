#include "report/results.h"

#include <stdio.h>
#include <stdlib.h>

size_t get_assumptions(const report_results *results,
                       report_assumption assumptions[MAX_ASSUMPTION_COUNT]) {
    size_t count = 0;
    if (results->timestamp_flags & TIMESTAMP_LACKS_ZONE) {
        report_assumption *zone = &assumptions[count++];
        int minutes = abs(results->utc_offset) / 60;
        zone->name = "zone";
        snprintf(zone->text, sizeof zone->text, "Times without a zone are read as UTC%c%02d:%02d.",
                 results->utc_offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
    }
    if (results->timestamp_flags & TIMESTAMP_LACKS_YEAR)
        assumptions[count++] =
            (report_assumption){"year", "Dates without a year are read as the latest such date "
                                        "before their file was last modified."};
    if (results->timestamp_flags & TIMESTAMP_IS_AMBIGUOUS)
        assumptions[count++] = (report_assumption){
            "ambiguous_date",
            "Dates such as 03/04/2026, whose day and month cannot be told apart, give no time."};
    return count;
}

typedef struct {
    buffer *text;
    size_t start;
} source_summary;

static bool append_source(void *context, const riddle_entry_source *source) {
    source_summary *summary = context;
    buffer *text = summary->text;
    size_t previous_end = text->size;
    buffer_append_text(text, previous_end > summary->start ? "; " : "");
    size_t start = text->size;
    buffer_append(text, source->name.data, source->name.size);
    buffer_append_text(text, source->name.size && source->label.size ? ": " : "");
    buffer_append(text, source->label.data, source->label.size);
    /* Sources that differ only in their attributes are adjacent, and are shown once. */
    size_t size = text->size - start;
    const uint8_t *data = buffer_data(text);
    bool is_duplicate =
        previous_end - summary->start >= size &&
        bytes_equal(data + previous_end - size, data + start, size) &&
        (previous_end - size == summary->start || data[previous_end - size - 1] == ' ');
    if (is_duplicate)
        text->size = previous_end;
    return true;
}

void append_source_summary(buffer *text, const report_results *results, uint32_t entry_id) {
    riddle_error error;
    if (riddle_list_set_visit_sources(results->set->lists, entry_id, (riddle_bytes){},
                                      append_source, &(source_summary){text, text->size},
                                      &error) != RIDDLE_OK)
        fail_with_error(&error);
}
