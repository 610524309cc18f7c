#include "lists/describe.h"

#include <inttypes.h>
#include <time.h>

#include "common/message.h"
#include "common/quantity.h"
#include "common/times.h"
#include "record/excerpt.h"

static bool has_expired(riddle_list_info info) {
    return info.edition.expires && info.edition.expires <= time(nullptr);
}

static uint64_t count_exceptions(const riddle_list *list) {
    const riddle_list *exceptions = riddle_list_get_exceptions(list);
    return exceptions ? riddle_list_describe(exceptions).count : 0;
}

/* A list that does not record its source, such as one of format 1, has one without a name. */
static bool append_source_line(void *out, riddle_bytes name, uint64_t entry_count) {
    if (name.size)
        buffer_append_format(out, "source:   %s (%s)\n",
                             riddle_make_excerpt(span_from_bytes(name)).text,
                             format_count(entry_count).text);
    return true;
}

static bool append_source_json(void *out, riddle_bytes name, uint64_t entry_count) {
    if (name.size) {
        json_write_literal(out, nullptr, "{");
        json_write_bytes(out, "name", name);
        json_write_number(out, "entries", entry_count);
        buffer_append_byte(out, '}');
    }
    return true;
}

void describe_list(buffer *out, const riddle_list *list) {
    riddle_list_info info = riddle_list_describe(list);
    if (*info.edition.name)
        buffer_append_format(out, "name:     %s\n",
                             riddle_make_excerpt(span_from_string(info.edition.name)).text);
    buffer_append_format(out, "kind:     %s%s\n", riddle_kind_get_name(info.kind),
                         !info.ignores_case ? ""
                         : info.utf8        ? ", ignoring case"
                                            : ", ignoring ASCII case");
    buffer_append_format(out, "entries:  %s", format_count(info.count).text);
    const char *separator = " (";
    for (riddle_entry_type type = 0;
         type < RIDDLE_ENTRY_TYPES && info.kind >= RIDDLE_KIND_IP && info.kind <= RIDDLE_KIND_MIXED;
         type++) {
        if (info.count_of_type[type]) {
            buffer_append_format(out, "%s%s %s", separator,
                                 format_count(info.count_of_type[type]).text,
                                 riddle_entry_type_get_name(type));
            separator = ", ";
        }
    }
    buffer_append_format(out, "%s%s\n", *separator == ',' ? ")" : "",
                         info.has_labels ? ", with labels" : "");
    if (info.window_size)
        buffer_append_format(out, "window:   %u %s\n", info.window_size,
                             info.kind == RIDDLE_KIND_DNA ? "bases" : "words");
    if (count_exceptions(list))
        buffer_append_format(out, "except:   %s, from the sources' own rules\n",
                             format_count(count_exceptions(list)).text);
    if (info.filter_rate == 0)
        fail_unless_ok(riddle_list_count_by_source(list, append_source_line, out));
    buffer_append_format(out, "size:     %s\nserial:   %" PRIu64 "\n",
                         format_size((double)info.file_size).text, info.edition.serial);
    buffer_append_format(out, "expires:  %s%s\n",
                         info.edition.expires ? format_timestamp(info.edition.expires).text
                                              : "never",
                         has_expired(info) ? " (expired)" : "");
    riddle_bloom_statistics filter = riddle_list_measure_filter(list);
    if (info.filter_rate != 0)
        buffer_append_format(
            out,
            "filter:   answers are approximate; fill %.1f%%, false-positive rate %s "
            "(built for %s)\n",
            100 * filter.fill, format_rate(filter.rate).text, format_rate(info.filter_rate).text);
}

void describe_list_in_json(buffer *out, const riddle_list *list) {
    riddle_list_info info = riddle_list_describe(list);
    json_write_string(out, "name", info.edition.name);
    json_write_string(out, "kind", riddle_kind_get_name(info.kind));
    json_write_number(out, "entries", info.count);
    json_write_literal(out, "types", "{");
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++)
        if (info.count_of_type[type])
            json_write_number(out, riddle_entry_type_get_name(type), info.count_of_type[type]);
    buffer_append_byte(out, '}');
    if (info.window_size)
        json_write_number(out, info.kind == RIDDLE_KIND_DNA ? "kmer" : "ngram", info.window_size);
    json_write_number(out, "exceptions", count_exceptions(list));
    json_write_literal(out, "sources", "[");
    /* A server must survive a crafted list, whose look-ups then report the error. */
    if (info.filter_rate == 0 &&
        riddle_list_count_by_source(list, append_source_json, out) == RIDDLE_ERROR_MEMORY)
        fail_unless_ok(RIDDLE_ERROR_MEMORY);
    buffer_append_byte(out, ']');
    json_write_bool(out, "ignore_case", info.ignores_case);
    json_write_bool(out, "labels", info.has_labels);
    json_write_number(out, "size", info.file_size);
    json_write_number(out, "format", info.format_version);
    json_write_number(out, "serial", info.edition.serial);
    json_write_bool(out, "approximate", info.filter_rate != 0);
    if (info.filter_rate == 0)
        return;
    riddle_bloom_statistics filter = riddle_list_measure_filter(list);
    json_write_real(out, "fill", filter.fill);
    json_write_real(out, "false_positive_rate", filter.rate);
    json_write_real(out, "promised_rate", info.filter_rate);
}

void append_expiry_json(buffer *out, const riddle_list *list) {
    riddle_list_info info = riddle_list_describe(list);
    if (info.edition.expires)
        json_write_string(out, "expires", format_timestamp(info.edition.expires).text);
    else
        json_write_literal(out, "expires", "null");
    json_write_bool(out, "expired", has_expired(info));
}
