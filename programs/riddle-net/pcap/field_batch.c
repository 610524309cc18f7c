#include "pcap/field_batch.h"

#include "text/domain.h"

enum { NAME_BATCH_SIZE = 64 };

typedef struct {
    flow_endpoints endpoints;
    frame_reference frame;
    field_description description;
    uint32_t start, end; /* of its text, in the batch's `names` or `cleartext` */
    uint32_t position;
} field_record;

static field_texts *get_texts(field_batch *batch, field_type type) {
    return type == FIELD_CLEARTEXT ? &batch->cleartext : &batch->names;
}

static span get_text(const field_texts *texts, size_t start, size_t end) {
    return (span){buffer_data(&texts->bytes) + start, buffer_data(&texts->bytes) + end};
}

void append_field(field_batch *batch, const packet *source, const field_description *description,
                  span text, size_t position, bool is_continued) {
    field_texts *texts = get_texts(batch, description->type);
    field_record *added = buffer_extend(&batch->fields, sizeof *added);
    added->endpoints = source->endpoints;
    added->frame = retain_frame(source->frame);
    added->description = *description;
    added->start = (uint32_t)texts->bytes.size;
    added->end = (uint32_t)(texts->bytes.size + span_size(text));
    added->position = (uint32_t)position;
    buffer_append(&texts->bytes, text.start, span_size(text));
    if (!is_continued)
        buffer_append_byte(&texts->bytes, '\n');
    texts->searched_types |= description->searched_types;
}

static bool is_domain_field(const field_description *description) {
    return (description->type == FIELD_NAME || description->type == FIELD_DNS_NAME) &&
           description->searched_types & DOMAIN_TYPES;
}

/* Normalizing drops invalid leading labels, which would otherwise hide the parent domain. */
static riddle_bytes get_domain_key(const field_batch *batch, const field_record *field,
                                   uint8_t storage[DOMAIN_BUFFER_SIZE]) {
    span name = get_text(&batch->names, field->start, field->end);
    return span_to_bytes(riddle_normalize_domain(name, storage).name);
}

static void look_up_domains(field_batch *batch, const match_rules *rules) {
    field_record *fields = BUFFER_ITEMS(&batch->fields, field_record);
    for (size_t next = 0, total = BUFFER_COUNT(&batch->fields, field_record); next < total;) {
        uint8_t storage[NAME_BATCH_SIZE][DOMAIN_BUFFER_SIZE];
        riddle_bytes keys[NAME_BATCH_SIZE] = {};
        field_record *queried[NAME_BATCH_SIZE];
        size_t count = 0;
        for (; next < total && count < NAME_BATCH_SIZE; next++) {
            if (is_domain_field(&fields[next].description)) {
                keys[count] = get_domain_key(batch, &fields[next], storage[count]);
                queried[count++] = &fields[next];
            }
        }
        uint32_t entries[NAME_BATCH_SIZE];
        riddle_error error;
        if (riddle_list_set_find_many(rules->set->lists, keys, count, entries, nullptr, &error) !=
            RIDDLE_OK)
            fail_with_error(&error);
        for (size_t i = 0; i < count; i++)
            queried[i]->description.entry = entries[i];
    }
}

static void collect_match(void *context, buffer_match match) {
    field_texts *texts = context;
    BUFFER_PUSH(&texts->matches, buffer_match) = match;
}

static void scan_texts(field_texts *texts, const match_rules *rules, unsigned types) {
    if (texts->searched_types & types)
        scan_for_types(&texts->scanner, rules, types, &texts->bytes, collect_match, texts);
}

void search_fields(field_batch *batch, const match_rules *rules) {
    if (batch->names.searched_types & DOMAIN_TYPES)
        look_up_domains(batch, rules);
    scan_texts(&batch->names, rules, TEXT_TYPES | URL_TYPES | GLOB_TYPES);
    scan_texts(&batch->cleartext, rules, TOKEN_TYPES);
}

typedef struct {
    const match_rules *rules;
    traffic_match match;
    unsigned types;
} covering_search;

static bool report_covering_entry(void *context, uint32_t entry) {
    covering_search *search = context;
    if (!(get_type_bit(search->rules, entry, search->types) & search->types))
        return true;
    search->match.entry = entry;
    search->rules->on_match(search->rules->context, &search->match);
    return search->rules->reports_covering_entries;
}

/* Reports a field that is listed as a whole key. */
static void report_key(const field_batch *batch, const match_rules *rules,
                       const field_record *field, traffic_match match) {
    bool is_domain = field->description.type != FIELD_MATCH;
    covering_search search = {rules, match,
                              is_domain ? DOMAIN_TYPES : ADDRESS_TYPES | DIGEST_TYPES};
    if (!rules->reports_covering_entries && !report_covering_entry(&search, match.entry))
        return;
    /* Either all entries count, or an entry of another type has hidden a domain. */
    uint8_t storage[DOMAIN_BUFFER_SIZE];
    riddle_bytes key = is_domain ? get_domain_key(batch, field, storage) : match.text;
    riddle_error error;
    if (riddle_list_set_visit_covering(rules->set->lists, key, report_covering_entry, &search,
                                       &error) != RIDDLE_OK)
        fail_with_error(&error);
}

/* Text that lies wholly within the host or the path is reported by the payload scan. */
static bool is_text_new_in_url(const field_description *url, size_t start, size_t end) {
    /* The entry `/admin` must not match the synthesized slash before a host named admin. */
    bool has_scheme = start + 1 < url->range_start && end > url->range_start;
    bool joins_host_and_path =
        (has_scheme || start >= url->range_start) && start < url->range_end && end > url->range_end;
    return joins_host_and_path || (has_scheme && url->type == FIELD_URL);
}

/* `start` and `end` are relative to the field, and a continued field's match may start before it.
 */
static bool is_match_accepted(const field_description *field, unsigned type, span text,
                              int64_t start, int64_t end) {
    if (!(type & field->searched_types))
        return false;
    switch (field->type) {
    case FIELD_NAME:
        return type != TEXT_TYPES || (start < field->range_end && end > field->range_start);
    case FIELD_DNS_NAME:
        return type != TEXT_TYPES || find_byte(text, '.') < text.end;
    case FIELD_CASE_PAIR:
        return true;
    case FIELD_URL:
    case FIELD_ABSOLUTE_URL:
        /* A URL in the query is reported by the cleartext scan. */
        return type & URL_TYPES ? start < field->range_end
                                : is_text_new_in_url(field, (size_t)start, (size_t)end);
    case FIELD_CLEARTEXT:
        return type & LINE_TYPES || start < field->range_start || start >= field->range_end;
    default:
        return false;
    }
}

/* Whether `matches[index]` lies in the lower-case name of a FIELD_CASE_PAIR, and the original name
 * has no match of that entry at the same offset. */
static bool needs_lower_case(const field_record *field, const buffer_match *matches, size_t index) {
    uint32_t distance = field->description.range_start;
    if (matches[index].start < field->start + distance)
        return false;
    for (size_t i = index; i > 0 && matches[i - 1].end > field->start; i--)
        if (matches[i - 1].entry == matches[index].entry &&
            matches[i - 1].end + distance == matches[index].end)
            return false;
    return true;
}

static void report_field(field_batch *batch, const match_rules *rules, const field_record *field) {
    const field_description *description = &field->description;
    field_texts *texts = get_texts(batch, description->type);
    const buffer_match *matches = BUFFER_ITEMS(&texts->matches, buffer_match);
    size_t count = BUFFER_COUNT(&texts->matches, buffer_match);
    bool is_cleartext = description->type == FIELD_CLEARTEXT;
    bool is_listed = (description->type == FIELD_MATCH || is_domain_field(description)) &&
                     riddle_is_listed(description->entry);
    if (!is_listed && (texts->next_match == count || matches[texts->next_match].end > field->end))
        return;
    traffic_match match = {.endpoints = field->endpoints,
                           .frame = field->frame,
                           .location = description->location,
                           .text = span_to_bytes(get_text(texts, field->start, field->end)),
                           .entry = description->entry};
    bool is_case_pair = description->type == FIELD_CASE_PAIR;
    if (is_case_pair)
        match.text.size = description->range_start - 1;
    if (is_listed)
        report_key(batch, rules, field, match);
    while (texts->next_match < count && matches[texts->next_match].end <= field->end) {
        buffer_match found = matches[texts->next_match++];
        span text = get_text(texts, found.start, found.end);
        unsigned type =
            get_type_bit(rules, found.entry, is_cleartext ? TOKEN_TYPES & ~LINE_TYPES : URL_TYPES);
        if (!is_match_accepted(description, type, text, (int64_t)found.start - field->start,
                               (int64_t)found.end - field->start))
            continue;
        if (is_case_pair && !needs_lower_case(field, matches, texts->next_match - 1))
            continue;
        if (is_cleartext)
            match.text = span_to_bytes(text);
        match.entry = found.entry;
        match.is_suppressed = found.is_suppressed;
        rules->on_match(rules->context, &match);
    }
}

void report_fields(field_batch *batch, const match_rules *rules, size_t end_position) {
    for (; batch->next_field < BUFFER_COUNT(&batch->fields, field_record); batch->next_field++) {
        const field_record *field = BUFFER_ITEMS(&batch->fields, field_record) + batch->next_field;
        if (field->position >= end_position)
            return;
        report_field(batch, rules, field);
        release_frame(field->frame);
    }
}

static void clear_texts(field_texts *texts) {
    texts->bytes.size = texts->matches.size = texts->next_match = texts->searched_types = 0;
}

void clear_field_batch(field_batch *batch) {
    assert(batch->next_field == BUFFER_COUNT(&batch->fields, field_record));
    batch->fields.size = batch->next_field = 0;
    clear_texts(&batch->names);
    clear_texts(&batch->cleartext);
}

static void free_texts(field_texts *texts) {
    buffer_free(&texts->bytes);
    buffer_free(&texts->matches);
    destroy_type_scanner(&texts->scanner);
}

void free_field_batch(field_batch *batch) {
    buffer_free(&batch->fields);
    free_texts(&batch->names);
    free_texts(&batch->cleartext);
}
