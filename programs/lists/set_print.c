/* Formats a set's entries and results as the commands print them. */
#include <inttypes.h>

#include "common/json.h"
#include "common/message.h"
#include "common/quantity.h"
#include "lists/set.h"
#include "text/utf8.h"

static void append_attribute(buffer *out, const riddle_attribute *attribute) {
    /* The name is data, and so needs escaping: it is written as the value of an empty key, which is
     * then removed. JSON has no form for a key that is not UTF-8. */
    buffer key = {};
    json_write_value_after_key(&key, utf8_is_valid(attribute->name.data, attribute->name.size)
                                         ? attribute->name
                                         : (riddle_bytes){"?", 1});
    json_start_member(out, nullptr);
    buffer_append(out, buffer_data(&key) + strlen("\":"), key.size - strlen("\":\""));
    json_write_value_after_key(out, attribute->value);
    buffer_free(&key);
}

static bool append_source(void *context, const riddle_entry_source *source) {
    buffer *out = context;
    json_write_literal(out, nullptr, "{");
    json_write_bytes(out, "name", source->name);
    json_write_bytes(out, "entry", source->entry);
    if (source->label.size)
        json_write_bytes(out, "label", source->label);
    if (source->attribute_count) {
        json_write_literal(out, "attributes", "{");
        for (size_t i = 0; i < source->attribute_count; i++)
            append_attribute(out, &source->attributes[i]);
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, '}');
    return true;
}

void append_list_sources_json(buffer *out, const riddle_list *list, size_t entry_id) {
    json_write_literal(out, "sources", "[");
    fail_unless_ok(riddle_list_visit_sources(list, entry_id, append_source, out));
    buffer_append_byte(out, ']');
}

static void append_entry_members(buffer *out, const riddle_set_entry *entry, riddle_bytes key) {
    if (!entry->is_approximate)
        json_write_bytes(out, "entry", entry->entry.text);
    if (*entry->list_name)
        json_write_string(out, "list", entry->list_name);
    if (entry->entry.label.size)
        json_write_bytes(out, "label", entry->entry.label);
    if (entry->is_approximate) {
        json_write_bool(out, "approximate", true);
        return;
    }
    riddle_error error;
    json_write_literal(out, "sources", "[");
    if (riddle_list_set_visit_sources(entry->set, entry->entry_id, key, append_source, out,
                                      &error) != RIDDLE_OK)
        fail("%s: %s", error.path, error.message);
    buffer_append_byte(out, ']');
}

void append_entry_json(buffer *out, const riddle_set_entry *entry) {
    append_entry_members(out, entry, (riddle_bytes){});
}

void append_match_json(buffer *out, const list_set *set, size_t entry_id,
                       riddle_bytes matched_text) {
    riddle_set_entry entry;
    get_set_entry(set, entry_id, &entry);
    append_entry_members(out, &entry, matched_text);
}

void append_tally_row(buffer *out, const riddle_set_entry *entry, uint64_t count, bool as_json) {
    if (as_json) {
        json_begin_object(out);
        json_write_number(out, "count", count);
        append_entry_json(out, entry);
        json_end_object(out);
        return;
    }
    buffer_append_number(out, count, 0);
    buffer_append_byte(out, '\t');
    buffer_append(out, entry->entry.text.data, entry->entry.text.size);
    buffer_append_byte(out, '\n');
}

void append_result_json(buffer *out, const list_set *set, uint32_t result) {
    json_write_bool(out, "listed", riddle_is_listed(result));
    if (riddle_is_listed(result))
        append_match_json(out, set, result, (riddle_bytes){});
}

void append_key_json(buffer *out, const list_set *set, riddle_bytes key, uint32_t result) {
    /* Constant parts are appended whole: member by member would take as long as the look-up. */
    buffer_append_text(out, "{\"key");
    json_write_value_after_key(out, key);
    if (riddle_is_listed(result)) {
        buffer_append_text(out, ",\"listed\":true");
        /* Wider entries are found from the key in the form that matched. */
        uint8_t plain[1024];
        bool is_pasted = set->info.kind != RIDDLE_KIND_TEXT && key.size <= sizeof plain;
        append_match_json(out, set, result, is_pasted ? riddle_normalize_key(plain, key) : key);
        json_end_object(out);
    } else {
        buffer_append_text(out, ",\"listed\":false}\n");
    }
}

void warn_if_much_smaller(const char *path, uint64_t old_count, uint64_t new_count) {
    if (10 * new_count < old_count)
        print_message("%s: warning: the new list has %s %s, under a tenth of the old list's %s",
                      path, format_count(new_count).text, new_count == 1 ? "entry" : "entries",
                      format_count(old_count).text);
}

void print_suppressed_count(uint64_t count) {
    if (count)
        print_message("--except suppressed %" PRIu64 " %s", count,
                      count == 1 ? "match" : "matches");
}

void report_suppressed_matches(const list_set *set) {
    print_suppressed_count(riddle_list_set_count_suppressed(set->lists));
}
