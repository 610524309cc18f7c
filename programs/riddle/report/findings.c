#include "report/findings.h"

#include <stdlib.h>

void init_finding_table(finding_table *table, bool keeps_details) {
    *table = (finding_table){.keeps_details = keeps_details};
    fail_unless_ok(riddle_map_new(&table->index, RIDDLE_KEYS_U64, nullptr));
}

void destroy_finding_table(finding_table *table) {
    for (size_t i = 0; i < count_findings(table); i++) {
        finding_details *details = get_finding(table, i)->details;
        for (size_t sample = 0; details && sample < details->sample_count; sample++)
            free(details->samples[sample].text);
        free(details);
    }
    riddle_map_free(table->index);
    buffer_free(&table->findings);
    buffer_free(&table->file_counts);
}

static finding *find_or_add_finding(finding_table *table, uint32_t entry_id) {
    const uint64_t *index = riddle_map_find_u64(table->index, entry_id);
    if (index)
        return &BUFFER_ITEMS(&table->findings, finding)[*index];
    fail_unless_ok(riddle_map_insert_u64(table->index, entry_id, count_findings(table)));
    finding *added = buffer_extend(&table->findings, sizeof *added);
    *added = (finding){.entry_id = entry_id, .first_seen = NO_TIMESTAMP, .last_seen = NO_TIMESTAMP};
    if (table->keeps_details)
        added->details = check_allocation(calloc(1, sizeof *added->details));
    return added;
}

static void count_in_file(finding_table *table, finding *found, size_t path_index) {
    if (!found->file_count || get_file_count(table, found->last_file)->path_index != path_index) {
        size_t added = BUFFER_COUNT(&table->file_counts, file_count);
        BUFFER_PUSH(&table->file_counts, file_count) = (file_count){.path_index = path_index};
        if (found->file_count++)
            BUFFER_ITEMS(&table->file_counts, file_count)[found->last_file].next = added;
        else
            found->first_file = added;
        found->last_file = added;
    }
    BUFFER_ITEMS(&table->file_counts, file_count)[found->last_file].count++;
}

bool record_sample(finding *found, sample_layout layout, const void *text, uint64_t line_number) {
    finding_details *details = found->details;
    sample_line *sample = &details->samples[details->sample_count];
    bool is_same_line = details->sample_count && sample[-1].file_index == found->file_count - 1 &&
                        sample[-1].line_number == line_number;
    if (details->sample_count < MAX_SAMPLE_COUNT && !is_same_line) {
        char *copy = check_allocation(malloc(get_sample_size(layout)));
        *sample = (sample_line){found->file_count - 1, line_number,
                                memcpy(copy, text, get_sample_size(layout)), layout};
        details->sample_count++;
    }
    return details->sample_count < MAX_SAMPLE_COUNT;
}

finding *record_occurrence(finding_table *table, const occurrence *match, size_t path_index) {
    finding *found = find_or_add_finding(table, match->entry_id);
    table->match_count++;
    found->count++;
    count_in_file(table, found, path_index);
    if (match->seconds == NO_TIMESTAMP) {
        found->undated_count++;
        return found;
    }
    if (found->first_seen == NO_TIMESTAMP || match->seconds < found->first_seen)
        found->first_seen = match->seconds;
    if (match->seconds > found->last_seen)
        found->last_seen = match->seconds;
    if (found->details && match->seconds >= 0)
        timeline_add(&found->details->activity, match->seconds);
    return found;
}

static int compare_findings(const void *first, const void *second) {
    const finding *a = first, *b = second;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return (a->entry_id > b->entry_id) - (a->entry_id < b->entry_id);
}

void sort_findings(finding_table *table) {
    if (count_findings(table))
        qsort(buffer_data(&table->findings), count_findings(table), sizeof(finding),
              compare_findings);
}
