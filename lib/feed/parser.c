#include "feed/parser.h"

#include <assert.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "list/builder.h"
#include "text/utf8.h"

void riddle_reset_parser(feed_parser *parser, const feed_format *format) {
    assert(!parser->list);
    parser->format = format;
    parser->line_number = 0;
    parser->statistics = (feed_statistics){};
    parser->items.size = parser->rules.size = parser->attributes.size = 0;
    parser->rule_flags = 0;
    parser->error.status = RIDDLE_OK;
}

void riddle_destroy_parser(feed_parser *parser) {
    riddle_array *arrays[] = {&parser->items,      &parser->rules,     &parser->attributes,
                              &parser->refanged,   &parser->unescaped, &parser->label,
                              &parser->plain_form, &parser->fields,    &parser->decompositions};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        array_free(arrays[i]);
}

void riddle_fail_parser(feed_parser *parser, riddle_status status, int detail, const char *format,
                        ...) {
    if (has_failed(parser))
        return;
    riddle_error *error = &parser->error;
    riddle_set_status_error(error, status);
    error->detail = detail;
    error->line_number = parser->line_number;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void riddle_check_status(feed_parser *parser, riddle_status status) {
    if (status == RIDDLE_OK)
        return;
    if (status == RIDDLE_ERROR_FILTER)
        riddle_fail_parser(parser, status, RIDDLE_FEED_NOT_FOR_FILTER,
                           "a Bloom filter cannot hold a range of addresses or an exception rule");
    else if (status == RIDDLE_ERROR_SYSTEM)
        riddle_fail_parser(parser, status, 0,
                           "cannot store the filter's keys in TMPDIR (by default /var/tmp): %s",
                           strerror(errno));
    else
        riddle_fail_parser(parser, status, 0, "%s", riddle_status_text(status));
}

bool riddle_require_utf8(feed_parser *parser, span text) {
    bool is_valid = utf8_is_valid(text.start, span_size(text));
    if (!is_valid)
        riddle_fail_parser(parser, RIDDLE_ERROR_FORMAT, RIDDLE_FEED_NEEDS_ENCODING,
                           "\"%s\" is not valid UTF-8", riddle_make_excerpt(text).text);
    return is_valid;
}

static riddle_status set_attributes(const feed_parser *parser, span values) {
    riddle_attribute attributes[MAX_FEED_COLUMNS];
    size_t count = 0;
    for (const span *name = parser->format->attribute_names; !is_empty(values); name++) {
        uint32_t size;
        memcpy(&size, consume_bytes(&values, sizeof size).start, sizeof size);
        assert(count < MAX_FEED_COLUMNS);
        attributes[count] =
            (riddle_attribute){span_to_bytes(*name), span_to_bytes(consume_bytes(&values, size))};
        count += size > 0;
    }
    return count ? riddle_list_set_attributes(parser->list, attributes, count) : RIDDLE_OK;
}

ALWAYS_INLINE riddle_status add_entry(const feed_parser *parser, const list_key *key, span label) {
    const feed_format *format = parser->format;
    riddle_status status = riddle_list_add_key(parser->list, key, span_to_bytes(label));
    return format->has_named_label && status == RIDDLE_OK && !is_empty(label)
               ? riddle_list_name_label(parser->list, span_to_bytes(format->attribute_names[0]))
               : status;
}

ALWAYS_INLINE riddle_status add_item(const feed_parser *parser, const feed_item *item,
                                     size_t first_entry_id) {
    if (item->role == ITEM_VARIANT)
        return riddle_list_add_variant(parser->list, first_entry_id + item->tag, item->key.bytes);
    if (item->role != ITEM_ENTRY)
        return riddle_list_add_exception_key(parser->list, &item->key,
                                             item->role == ITEM_OVERRIDE ? RIDDLE_EXCEPTION_WINS
                                                                         : RIDDLE_NARROWEST_WINS);
    riddle_status status = add_entry(parser, &item->key, item->label);
    return status == RIDDLE_OK && !is_empty(item->attributes)
               ? set_attributes(parser, item->attributes)
               : status;
}

void riddle_emit_item(feed_parser *parser, const feed_item *item) {
    if (has_failed(parser))
        return;
    if (!parser->list) {
        if (!append_item(&parser->items, item))
            riddle_check_status(parser, RIDDLE_ERROR_MEMORY);
        return;
    }
    size_t first_entry_id =
        riddle_list_get_entry_count(parser->list) - parser->statistics.entry_count;
    riddle_check_status(parser, add_item(parser, item, first_entry_id));
}

static bool is_digest_of_empty_file(const list_key *key) {
    /* The first 8 bytes of the MD5, SHA-1, SHA-256 and SHA-512. */
    [[gnu::nonstring]] static const char prefixes[][8] = {
        "\xd4\x1d\x8c\xd9\x8f\x00\xb2\x04", "\xda\x39\xa3\xee\x5e\x6b\x4b\x0d",
        "\xe3\xb0\xc4\x42\x98\xfc\x1c\x14", "\xcf\x83\xe1\x35\x7e\xef\xb8\xbd"};
    return key->type >= RIDDLE_MD5 && key->type <= RIDDLE_SHA512 &&
           memcmp(key->bytes.data, prefixes[key->type - RIDDLE_MD5], 8) == 0;
}

parse_outcome riddle_defer_rule(feed_parser *parser, const list_key *key, span label,
                                uint32_t flags) {
    parser->rule_flags |= flags;
    if (!append_item(&parser->rules, &(feed_item){.tag = flags, .key = *key, .label = label}))
        riddle_check_status(parser, RIDDLE_ERROR_MEMORY);
    return OUTCOME_READ;
}

parse_outcome riddle_emit_entry(feed_parser *parser, const list_key *key, span label) {
    /* The plain entries of an adblock list wait with its rules, to keep the order of the lines. */
    if (parser->format->is_adblock && !parser->is_resolving_rules && key->type != RIDDLE_TEXT)
        return riddle_defer_rule(parser, key, label, 0);
    parser->statistics.entry_count++;
    parser->statistics.has_empty_file_digest |= is_digest_of_empty_file(key);
    /* The common case does not copy the key into an item. */
    if (parser->list && !parser->attributes.size && !has_failed(parser))
        riddle_check_status(parser, add_entry(parser, key, label));
    else
        riddle_emit_item(parser, &(feed_item){ITEM_ENTRY, (uint32_t)parser->line_number, *key,
                                              label, array_to_span(&parser->attributes)});
    return OUTCOME_READ;
}

parse_outcome riddle_emit_exception(feed_parser *parser, const list_key *key, item_role role) {
    if (parser->format->options->is_allowlist)
        return riddle_emit_entry(parser, key, (span){});
    parser->statistics.exception_count++;
    riddle_emit_item(parser,
                     &(feed_item){.role = role, .tag = (uint32_t)parser->line_number, .key = *key});
    return OUTCOME_READ;
}

void riddle_append_attribute(feed_parser *parser, span value) {
    if (span_size(value) > RIDDLE_MAX_ENTRY_SIZE)
        riddle_check_status(parser, RIDDLE_ERROR_ENTRY_TOO_LONG);
    else if (!ARRAY_PUSH(&parser->attributes, uint32_t, (uint32_t)span_size(value)) ||
             !array_append(&parser->attributes, value.start, span_size(value)))
        riddle_check_status(parser, RIDDLE_ERROR_MEMORY);
}

uint64_t riddle_get_line_number(const feed_parser *parser, const uint8_t *position) {
    span document = parser->document;
    if (is_empty(document) || (uintptr_t)position - (uintptr_t)document.start > span_size(document))
        return parser->line_number;
    return 1 + parser->format->preamble_line_count +
           DISPATCH_KERNEL(parser->format->kernel, riddle_count_byte)(
               document.start, (size_t)(position - document.start), '\n');
}

void riddle_record_skipped(feed_parser *parser, parse_outcome outcome, span text,
                           const char *reason) {
    assert(outcome == OUTCOME_UNSUPPORTED || outcome == OUTCOME_INVALID);
    feed_statistics *statistics = &parser->statistics;
    uint64_t skipped_count = count_skipped(statistics);
    if (skipped_count < MAX_SKIPPED_SAMPLES)
        statistics->samples[skipped_count] = (skipped_sample){
            riddle_get_line_number(parser, text.start), riddle_make_excerpt(text), reason};
    statistics->outcome_counts[outcome]++;
}

static void merge_tally(line_tally *total, line_tally chunk, uint64_t lines_above) {
    if (total->count == 0)
        total->first_line_number = lines_above + chunk.first_line_number;
    total->count += chunk.count;
}

static void merge_statistics(feed_statistics *total, const feed_statistics *chunk,
                             uint64_t lines_above) {
    for (size_t i = 0, next = count_skipped(total);
         i < count_skipped(chunk) && next < MAX_SKIPPED_SAMPLES; i++, next++) {
        total->samples[next] = chunk->samples[i];
        total->samples[next].line_number += lines_above;
    }
    for (size_t i = 0; i < COUNT_OF(total->outcome_counts); i++)
        total->outcome_counts[i] += chunk->outcome_counts[i];
    total->entry_count += chunk->entry_count;
    total->exception_count += chunk->exception_count;
    total->row_count += chunk->row_count;
    merge_tally(&total->trimmed, chunk->trimmed, lines_above);
    merge_tally(&total->address_pairs, chunk->address_pairs, lines_above);
    total->max_field_count = max_size(total->max_field_count, chunk->max_field_count);
    total->found_paths |= chunk->found_paths;
    total->has_empty_file_digest |= chunk->has_empty_file_digest;
}

void riddle_merge_parser(feed_parser *parser, const feed_parser *chunk_parser,
                         size_t first_entry_id) {
    uint64_t lines_above = parser->line_number;
    feed_item item = {};
    for (span items = array_to_span(&chunk_parser->items);
         !has_failed(parser) && consume_item(&items, &item);) {
        riddle_status status = add_item(parser, &item, first_entry_id);
        if (status != RIDDLE_OK) {
            parser->line_number = item.role == ITEM_VARIANT ? 0 : lines_above + item.tag;
            riddle_check_status(parser, status);
        }
    }
    if (has_failed(chunk_parser) && !has_failed(parser)) {
        parser->error = chunk_parser->error;
        parser->error.line_number += lines_above;
    }
    if (chunk_parser->rules.size &&
        !array_append(&parser->rules, array_data(&chunk_parser->rules), chunk_parser->rules.size))
        riddle_check_status(parser, RIDDLE_ERROR_MEMORY);
    parser->rule_flags |= chunk_parser->rule_flags;
    merge_statistics(&parser->statistics, &chunk_parser->statistics, lines_above);
    parser->line_number = lines_above + chunk_parser->line_number;
}
