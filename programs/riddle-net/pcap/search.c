#include "pcap/search.h"

#include "text/address.h"
#include "text/domain.h"
#include "text/hex.h"

enum { MAX_DIGEST_SIZE = 64, MAX_MATCH_SPAN = 64 << 10 };

bool init_search(search_context *search, const list_set *set) {
    unsigned listed_types = 0, excepted_types = 0;
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++) {
        listed_types |= riddle_list_set_count_entries(set->lists, type) ? 1U << type : 0;
        excepted_types |= riddle_list_set_count_exceptions(set->lists, type) ? 1U << type : 0;
    }
    size_t context = set->info.max_text_exception_size;
    if (listed_types & TEXT_TYPES && excepted_types & ~TEXT_TYPES)
        context = max_size(context, MAX_DOMAIN_SIZE + 2);
    *search = (search_context){.rules = {.set = set,
                                         .listed_types = listed_types,
                                         .text_context = listed_types & LITERAL_TYPES ? context : 0,
                                         .digest_context = context + 1},
                               .scans_whole_lines = (listed_types | excepted_types) & LINE_TYPES ||
                                                    excepted_types & TEXT_TYPES};
    if (listed_types & LITERAL_TYPES)
        search->max_match_span =
            max_size(set->info.max_text_match_size,
                     listed_types & DIGEST_TYPES ? 2 * MAX_DIGEST_SIZE + MAX_ESCAPE_SIZE : 0) +
            2 * search->rules.digest_context;
    if (set->info.text_filter_name)
        print_message("%s: a Bloom filter of text matches only whole keys, not payloads",
                      set->info.text_filter_name);
    else if (search->max_match_span > MAX_MATCH_SPAN)
        print_message("an entry is too long to follow across packets: the limit is about 64 KiB");
    else
        return (search->rules.repeats = check_allocation(calloc(1, sizeof(repeat_filter))));
    return false;
}

void destroy_search(search_context *search) {
    clear_repeat_filter(search->rules.repeats);
    free(search->rules.repeats);
    buffer_free(&search->url);
}

static void add_listed_key(search_context *search, const packet *source, const char *location,
                           uint32_t entry, riddle_bytes text) {
    add_field(search->current_batch, source,
              &(field_description){.location = location, .type = FIELD_MATCH, .entry = entry},
              span_from_bytes(text), false);
}

void search_address(search_context *search, const packet *source, const char *location,
                    riddle_bytes address) {
    assert(address.size == IPV4_SIZE || address.size == IPV6_SIZE);
    if (!searches_for(search, ADDRESS_TYPES))
        return;
    uint32_t entry = find_binary_in_set(
        search->rules.set, address.size == IPV4_SIZE ? RIDDLE_IPV4 : RIDDLE_IPV6, address.data);
    if (!riddle_is_listed(entry))
        return;
    char text[RANGE_TEXT_CAPACITY];
    size_t size = riddle_format_range(riddle_address_from_bytes(address.data, address.size), text);
    add_listed_key(search, source, location, entry, (riddle_bytes){text, size});
}

void search_flow_addresses(search_context *search, const packet *first) {
    const flow_endpoints *endpoints = &first->endpoints;
    for (size_t side = 0; side < 2; side++)
        search_address(search, first, side ? "destination" : "source",
                       (riddle_bytes){endpoints->addresses[side], endpoints->address_size});
}

void search_digest(search_context *search, const packet *source, const char *location,
                   riddle_entry_type type, const uint8_t *digest) {
    uint32_t entry = find_binary_in_set(search->rules.set, type, digest);
    if (!riddle_is_listed(entry))
        return;
    char text[2 * MAX_DIGEST_SIZE];
    size_t size = riddle_entry_type_get_size(type);
    write_hex(text, digest, size);
    add_listed_key(search, source, location, entry, (riddle_bytes){text, 2 * size});
}

/* Returns whether `text` is an IP address. That of the packet's destination was already searched.
 */
static bool search_address_text(search_context *search, const packet *source, const char *location,
                                span text) {
    if (!is_digit(text.end[-1]) && find_byte(text, ':') == text.end)
        return false;
    address_range address = riddle_parse_address(text);
    address_range destination =
        riddle_address_from_bytes(source->endpoints.addresses[1], source->endpoints.address_size);
    if (address.size && (address.size != destination.size || address.first != destination.first)) {
        uint8_t bytes[IPV6_SIZE];
        for (size_t i = 0; i < address.size; i++)
            bytes[i] = (uint8_t)(address.first >> 8 * (address.size - 1 - i));
        search_address(search, source, location, (riddle_bytes){bytes, address.size});
    }
    return address.size;
}

/* Host names are case-insensitive, and resolvers randomize the case of their questions. */
static void search_lower_case_name(search_context *search, const packet *source,
                                   const char *location, span name) {
    size_t size = span_size(name);
    if (size > MAX_DOMAIN_SIZE + 1)
        return;
    uint8_t pair[2 * (MAX_DOMAIN_SIZE + 1) + 1], *lower_case = pair + size + 1;
    for (size_t i = 0; i < size; i++)
        lower_case[i] = to_lower(name.start[i]);
    if (memcmp(lower_case, name.start, size) == 0)
        return;
    memcpy(pair, name.start, size);
    pair[size] = '\n';
    field_description description = {.location = location,
                                     .type = FIELD_CASE_PAIR,
                                     .searched_types = TEXT_TYPES,
                                     .range_start = (uint32_t)size + 1};
    add_field(search->current_batch, source, &description, (span){pair, lower_case + size}, false);
}

void search_name(search_context *search, const packet *source, field_description description,
                 span name) {
    bool is_host_name = description.searched_types & DOMAIN_TYPES;
    description.searched_types &= search->rules.listed_types;
    if (is_empty(name))
        return;
    if (description.searched_types & ADDRESS_TYPES &&
        search_address_text(search, source, description.location, name))
        description.searched_types &= ~DOMAIN_TYPES;
    if (description.searched_types & NAME_TYPES)
        add_field(search->current_batch, source, &description, name, false);
    if (is_host_name && searches_for(search, TEXT_TYPES))
        search_lower_case_name(search, source, description.location, name);
}

void search_url(search_context *search, const packet *source, span scheme, span host, span path) {
    bool is_absolute = !is_empty(scheme);
    bool has_default_port =
        (!is_absolute || span_equals_nocase(scheme, "http://")) && consume_suffix(&host, ":80");
    /* The payload holds any other absolute URL in one piece, so text and globs match it there. */
    unsigned types = URL_TYPES | (!is_absolute || has_default_port ? TEXT_TYPES | GLOB_TYPES : 0);
    if (!searches_for(search, types) || is_empty(host))
        return;
    buffer *url = &search->url;
    url->size = 0;
    scheme = is_absolute ? scheme : span_from_string("http://");
    buffer_append(url, scheme.start, span_size(scheme));
    uint8_t *lower_case = buffer_extend(url, span_size(host));
    for (size_t i = 0; i < span_size(host); i++)
        lower_case[i] = to_lower(host.start[i]);
    field_description description = {.location = "url",
                                     .type = is_absolute ? FIELD_ABSOLUTE_URL : FIELD_URL,
                                     .searched_types = types,
                                     .range_start = (uint32_t)span_size(scheme),
                                     .range_end = (uint32_t)url->size};
    buffer_append(url, path.start, span_size(path));
    add_field(search->current_batch, source, &description, span_from_bytes(array_to_bytes(url)),
              false);
}

void search_cleartext(search_context *search, const packet *source, span text, span excluded) {
    if (!searches_for(search, TOKEN_TYPES) || is_empty(text))
        return;
    field_description description = {
        .location = LOCATION_PAYLOAD, .type = FIELD_CLEARTEXT, .searched_types = TOKEN_TYPES};
    if (!is_empty(excluded)) {
        assert(text.start <= excluded.start && excluded.end <= text.end);
        description.range_start = (uint32_t)(excluded.start - text.start);
        description.range_end = (uint32_t)(excluded.end - text.start);
    }
    add_field(search->current_batch, source, &description, text, false);
}
