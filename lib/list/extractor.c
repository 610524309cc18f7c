/* Collects the tokens of a text as normalized indicators. Logs repeat their tokens, so a cache of
 * recent ones spares most of them the normalizing and the public suffix check. */
#include <stdlib.h>

#include "list/token_addresses.h"
#include "list/token_digests.h"
#include "list/token_emails.h"
#include "list/token_layers.h"
#include "list/token_names.h"
#include "list/token_runs.h"
#include "list/token_urls.h"
#include "riddle/extract.h"
#include "text/email.h"
#include "text/public_suffix.h"

enum { CACHE_BITS = 11, SUFFIX_CACHE_BITS = 10 };

/* The items of a group are found in ascending order of offset. Ties go to the earlier group. */
typedef enum {
    GROUP_URLS,
    GROUP_IPV4_URLS,
    GROUP_IPV6_URLS,
    GROUP_EMAILS,
    GROUP_DOMAINS,
    GROUP_PREFIXED_DOMAINS,
    GROUP_IPV4,
    GROUP_IPV6,
    GROUP_DIGESTS,
    GROUP_DECODED, /* of any type, from the decoded layers; it is sorted at the end */
    ITEM_GROUP_COUNT,
} item_group;

/* Each group has a cache of its tokens, and whole IPv4 runs have one more. */
enum { IPV4_RUN_CACHE = ITEM_GROUP_COUNT, CACHE_COUNT };

/* As riddle_indicator, with the text in `keys`, which may move. */
typedef struct {
    size_t offset, count, key_offset;
    uint32_t key_size;
    riddle_entry_type type;
} found_item;

enum : uint32_t { NO_ITEM = UINT32_MAX };

typedef struct {
    uint64_t hash;
    const uint8_t *token;
    uint32_t generation; /* the slot is empty unless this is the extractor's */
    uint32_t item_index; /* or NO_ITEM for a token that is no indicator */
} cache_slot;

typedef struct {
    span token;
    uint32_t item_index;
} counted_token;

struct riddle_extractor {
    riddle_kind kind;
    riddle_kernel kernel;
    public_suffix_list *suffixes;
    uint64_t top_level_results[1 << SUFFIX_CACHE_BITS]; /* a label's bytes, << 1, and the result */

    token_layers layers;
    span plain_text; /* the tokens within it are far from every escape */
    riddle_status status;
    url_nesting url_nestings[GROUP_IPV6_URLS + 1];
    riddle_array items[ITEM_GROUP_COUNT], keys, indicators;
    counted_token last_ipv4;
    uint32_t generation;
    cache_slot caches[CACHE_COUNT][1 << CACHE_BITS];
};

riddle_status riddle_extractor_new(riddle_extractor **extractor, riddle_kind kind) {
    *extractor = nullptr;
    if (kind == RIDDLE_KIND_TEXT || (unsigned)kind > RIDDLE_KIND_EMAIL)
        return RIDDLE_ERROR_ARGUMENT;
    riddle_extractor *created = calloc(1, sizeof *created);
    if (!created)
        return RIDDLE_ERROR_MEMORY;
    created->kind = kind;
    created->kernel = riddle_kernel_select();
    riddle_status status = kind == RIDDLE_KIND_IP || kind == RIDDLE_KIND_DIGEST
                               ? RIDDLE_OK
                               : riddle_public_suffixes_load(&created->suffixes);
    if (status == RIDDLE_OK)
        *extractor = created;
    else
        free(created);
    return status;
}

void riddle_extractor_free(riddle_extractor *extractor) {
    if (!extractor)
        return;
    riddle_public_suffixes_free(extractor->suffixes);
    for (size_t group = 0; group < ITEM_GROUP_COUNT; group++)
        array_free(&extractor->items[group]);
    array_free(&extractor->keys);
    array_free(&extractor->indicators);
    free(extractor);
}

static bool is_top_level_domain(riddle_extractor *extractor, span label) {
    if (span_size(label) > 7)
        return riddle_is_public_suffix(extractor->suffixes, label);
    uint64_t bytes = 0;
    for (size_t i = 0; i < span_size(label); i++)
        bytes = bytes << 8 | label.start[i];
    uint64_t *result = &extractor->top_level_results[mix_key(0, bytes) >> (64 - SUFFIX_CACHE_BITS)];
    if (*result >> 1 != bytes)
        *result = bytes << 1 | riddle_is_public_suffix(extractor->suffixes, label);
    return *result & 1;
}

/* A few countries have only suffixes of two labels, such as co.za. */
static bool ends_in_public_suffix(riddle_extractor *extractor, span domain) {
    const uint8_t *last_dot = memrchr(domain.start, '.', span_size(domain));
    if (!last_dot)
        return false;
    if (is_top_level_domain(extractor, (span){last_dot + 1, domain.end}))
        return true;
    const uint8_t *dot = memrchr(domain.start, '.', (size_t)(last_dot - domain.start));
    return dot && domain.end - last_dot == 3 &&
           riddle_is_public_suffix(extractor->suffixes, (span){dot + 1, domain.end});
}

/* These write the key's bytes to `buffer`, and return false if `token` is no indicator. */
typedef bool parse_token_fn(riddle_extractor *extractor, span token, list_key *key,
                            uint8_t *buffer);

static bool parse_domain(riddle_extractor *extractor, span token, list_key *key, uint8_t *buffer) {
    normalized_domain domain = riddle_normalize_domain(token, buffer);
    *key = (list_key){.type = RIDDLE_DOMAIN, .bytes = span_to_bytes(domain.name)};
    return has_letter_after_dot(domain.name) && ends_in_public_suffix(extractor, domain.name);
}

static bool parse_ipv6(riddle_extractor *, span token, list_key *key, uint8_t *buffer) {
    address_range address = riddle_parse_address(token);
    *key = riddle_key_from_range(address, buffer);
    return address.size;
}

static bool parse_digest(riddle_extractor *, span token, list_key *key, uint8_t *buffer) {
    return riddle_parse_digest(token, key, buffer);
}

static bool parse_email(riddle_extractor *extractor, span token, list_key *key, uint8_t *buffer) {
    span email = riddle_normalize_email(token, buffer);
    *key = (list_key){.type = RIDDLE_EMAIL, .bytes = span_to_bytes(email)};
    return !is_empty(email) &&
           ends_in_public_suffix(extractor, (span){find_byte(email, '@') + 1, email.end});
}

/* Without a scheme, only the host and a path tell a URL from a file name or a CIDR. */
static bool parse_url(riddle_extractor *extractor, span token, list_key *key, uint8_t *buffer) {
    normalized_url url = riddle_normalize_url(token, buffer);
    *key = (list_key){.type = RIDDLE_URL, .bytes = span_to_bytes(url.text)};
    if (is_empty(url.text) || !is_empty(url.scheme))
        return !is_empty(url.text);
    url_parts parts = riddle_split_url(url.text);
    if (riddle_is_address_host(parts.host))
        return !is_empty(parts.path) && !is_digit(parts.path.start[1]);
    return url.has_path && ends_in_public_suffix(extractor, parts.host);
}

/* Returns the new item's index, or NO_ITEM. */
static uint32_t add_item(riddle_extractor *extractor, item_group group, span token,
                         const list_key *key) {
    char buffer[MAX_DOMAIN_SIZE + 2];
    riddle_bytes text = riddle_format_key(key, buffer);
    size_t index = ARRAY_COUNT(&extractor->items[group], found_item);
    if (index == NO_ITEM ||
        !ARRAY_PUSH(&extractor->items[group], found_item,
                    {(size_t)(token.start - extractor->layers.original.start), 1,
                     extractor->keys.size, (uint32_t)text.size, key->type}) ||
        !array_append(&extractor->keys, text.data, text.size)) {
        extractor->status = RIDDLE_ERROR_MEMORY;
        return NO_ITEM;
    }
    return (uint32_t)index;
}

/* The size is in the low bits, so equal hashes imply equal sizes. A collision only evicts a slot.
 */
ALWAYS_INLINE uint64_t hash_token(span token) {
    size_t size = span_size(token);
    uint64_t hash;
    if (size >= 8)
        hash =
            mix_key(load_u64(token.start) + rotate_left(load_u64(token.start + size / 2 - 4), 23),
                    rotate_left(load_u64(token.end - 8), 41));
    else
        hash = mix_key(*token.start,
                       (uint64_t)token.start[size / 2] << 8 | (uint64_t)token.end[-1] << 16);
    return (hash & ~(uint64_t)UINT32_MAX) ^ size;
}

/* Returns whether `token`, which must not be empty, is an indicator. `original` is its span in the
 * original text, or is empty if the token belongs to another layer. */
ALWAYS_INLINE bool count_mapped_token(riddle_extractor *extractor, item_group group, span token,
                                      span original, parse_token_fn *parse) {
    list_key key;
    uint8_t buffer[KEY_BUFFER_SIZE];
    if (is_empty(original) || !is_original_layer(&extractor->layers)) {
        bool is_indicator = parse(extractor, token, &key, buffer);
        if (is_indicator && !is_empty(original))
            add_item(extractor, GROUP_DECODED, original, &key);
        return is_indicator;
    }
    uint64_t hash = hash_token(token);
    cache_slot *slot = &extractor->caches[group][hash >> (64 - CACHE_BITS)];
    if (slot->hash == hash && slot->generation == extractor->generation &&
        bytes_equal(slot->token, token.start, span_size(token))) {
        if (slot->item_index != NO_ITEM)
            ARRAY_ITEMS(&extractor->items[group], found_item)[slot->item_index].count++;
        return slot->item_index != NO_ITEM;
    }
    uint32_t item_index =
        parse(extractor, token, &key, buffer) ? add_item(extractor, group, token, &key) : NO_ITEM;
    *slot = (cache_slot){hash, token.start, extractor->generation, item_index};
    return item_index != NO_ITEM;
}

ALWAYS_INLINE span map_unless_plain(const riddle_extractor *extractor, span token) {
    return token.start >= extractor->plain_text.start && token.end < extractor->plain_text.end
               ? token
               : map_token(&extractor->layers, token);
}

ALWAYS_INLINE bool count_token(riddle_extractor *extractor, item_group group, span token,
                               parse_token_fn *parse) {
    return count_mapped_token(extractor, group, token, map_unless_plain(extractor, token), parse);
}

static void count_url(riddle_extractor *extractor, item_group group, span host) {
    const token_layers *layers = &extractor->layers;
    url_token url;
    if (is_empty(host = riddle_map_to_source(layers, host)) ||
        !riddle_find_url_around(layers->source_text, host, &extractor->url_nestings[group], &url) ||
        !(url.has_scheme || url.has_path))
        return;
    span token = {url.start, url.ends[url.likeliest_end_index]};
    count_mapped_token(extractor, group, token, riddle_map_to_original(layers, token), parse_url);
}

ALWAYS_INLINE void count_url_if_likely(riddle_extractor *extractor, item_group group, span host) {
    if (kind_has_type(extractor->kind, RIDDLE_URL) &&
        (is_one_of(get_nearby_byte(extractor->layers.text, host.start, -1), "/Ff;@") ||
         is_one_of(get_nearby_byte(extractor->layers.text, host.end, 0), "/:?%\\&.")))
        count_url(extractor, group, host);
}

ALWAYS_INLINE void count_name(void *context, name_token name) {
    riddle_extractor *extractor = context;
    /* A name before an at sign is a local part or a user. */
    if (name.is_alternative || get_nearby_byte(extractor->layers.text, name.text.end, 0) == '@')
        return;
    if (kind_has_type(extractor->kind, RIDDLE_DOMAIN))
        count_token(extractor, GROUP_DOMAINS, name.text, parse_domain);
    count_url_if_likely(extractor, GROUP_URLS, name.text);
}

/* Whether the bytes beside `run` have no effect on its token, and start no URL. */
ALWAYS_INLINE bool is_delimited(const riddle_extractor *extractor, span run) {
    static const bool delimiters[256] = {['\t'] = true, ['\n'] = true, ['\r'] = true, [' '] = true,
                                         ['"'] = true,  ['\''] = true, [','] = true,  ['|'] = true,
                                         ['('] = true,  [')'] = true};
    return run.start >= extractor->plain_text.start && run.end < extractor->plain_text.end &&
           (delimiters[run.start[-1]] & delimiters[*run.end]);
}

static void count_name_run(riddle_extractor *extractor, span run) {
    span text = extractor->layers.text;
    if (run.start - text.start >= 2 && text.end - run.end >= 2 && is_plain_name_run(run) &&
        is_ascii_run(run))
        count_name(extractor, (name_token){.text = run});
    else
        riddle_split_name_run(text, run, count_name, extractor);
}

static void count_prefixed_name(riddle_extractor *extractor, span root_label) {
    span name =
        riddle_find_length_prefixed_name((span){extractor->layers.text.start, root_label.end});
    if (!is_empty(name))
        count_token(extractor, GROUP_PREFIXED_DOMAINS, name, parse_domain);
}

/* As count_token, with the address in place of the hash. */
static void count_ipv4_address(riddle_extractor *extractor, span token, uint32_t address) {
    if (is_empty(token = map_unless_plain(extractor, token)))
        return;
    bool is_original = is_original_layer(&extractor->layers);
    cache_slot *slot = &extractor->caches[GROUP_IPV4][mix_key(0, address) >> (64 - CACHE_BITS)];
    if (is_original && slot->hash == address && slot->generation == extractor->generation &&
        slot->item_index != NO_ITEM) {
        ARRAY_ITEMS(&extractor->items[GROUP_IPV4], found_item)[slot->item_index].count++;
        extractor->last_ipv4 = (counted_token){token, slot->item_index};
        return;
    }
    uint8_t buffer[DOMAIN_BUFFER_SIZE];
    list_key key = riddle_key_from_range((address_range){address, address, IPV4_SIZE}, buffer);
    uint32_t item_index =
        add_item(extractor, is_original ? GROUP_IPV4 : GROUP_DECODED, token, &key);
    *slot = (cache_slot){address, nullptr, extractor->generation, item_index};
    extractor->last_ipv4 = (counted_token){token, item_index};
}

static void count_ipv4(void *context, span token, uint32_t address) {
    riddle_extractor *extractor = context;
    if (kind_has_type(extractor->kind, RIDDLE_IPV4))
        count_ipv4_address(extractor, token, address);
    count_url_if_likely(extractor, GROUP_IPV4_URLS, token);
}

/* Counts a repeat of an address that stands between delimiters, without parsing it. */
ALWAYS_INLINE void count_ipv4_run(riddle_extractor *extractor, span run) {
    size_t size = span_size(run);
    if (size > 15 || !is_delimited(extractor, run)) {
        riddle_split_ipv4_run(extractor->layers.text, run, count_ipv4, extractor);
        return;
    }
    /* The low nibbles tell digits and dots apart, and the size takes that of a 16th byte. */
    const uint64_t low_nibbles = UINT64_C(0x0f0f0f0f0f0f0f0f);
    uint64_t digits = (load_last_bytes(run.end, size) & low_nibbles) |
                      (load_last_bytes(run.end - 8, saturating_sub(size, 8)) & low_nibbles) << 4 |
                      (uint64_t)size << 60;
    cache_slot *slot = &extractor->caches[IPV4_RUN_CACHE][mix_key(0, digits) >> (64 - CACHE_BITS)];
    if (slot->hash == digits && slot->generation == extractor->generation) {
        ARRAY_ITEMS(&extractor->items[GROUP_IPV4], found_item)[slot->item_index].count++;
        return;
    }
    extractor->last_ipv4 = (counted_token){};
    riddle_split_ipv4_run(extractor->layers.text, run, count_ipv4, extractor);
    counted_token last = extractor->last_ipv4;
    if (last.token.start == run.start && last.token.end == run.end && last.item_index != NO_ITEM)
        *slot = (cache_slot){digits, nullptr, extractor->generation, last.item_index};
}

static void count_ipv6(void *context, span token, const address_range *) {
    riddle_extractor *extractor = context;
    if (kind_has_type(extractor->kind, RIDDLE_IPV6))
        count_token(extractor, GROUP_IPV6, token, parse_ipv6);
    if (is_bracketed(extractor->layers.text, token))
        count_url_if_likely(extractor, GROUP_IPV6_URLS, (span){token.start - 1, token.end + 1});
}

static bool count_digest(void *context, span token) {
    return !is_empty(token) && count_token(context, GROUP_DIGESTS, token, parse_digest);
}

static void count_hex_run(riddle_extractor *extractor, span run) {
    if (!count_digest(extractor, run))
        riddle_split_hex_run(extractor->layers.text, run, count_digest, extractor);
}

static void count_email(void *context, span token, bool is_alternative) {
    riddle_extractor *extractor = context;
    span before = {extractor->layers.text.start, token.start};
    if (!is_alternative && !consume_suffix(&before, "://"))
        count_token(extractor, GROUP_EMAILS, token, parse_email);
}

static const uint8_t *advance_within(span text, const uint8_t *position, size_t distance) {
    return position + min_size(distance, (size_t)(text.end - position));
}

static bool count_runs(void *context, run_rule rule, const span *runs, size_t run_count) {
    riddle_extractor *extractor = context;
    span text = extractor->layers.text;
    if (rule == RUNS_OF_ESCAPES) {
        riddle_add_escapes(&extractor->layers, runs, run_count);
        extractor->plain_text.start = advance_within(text, runs[run_count - 1].end, ESCAPE_REACH);
        return true;
    }
    if (is_original_layer(&extractor->layers)) {
        size_t block_end = round_up((size_t)(runs->start - text.start) + 1, RUN_BLOCK_SIZE);
        extractor->plain_text.end = advance_within(text, text.start, block_end - ESCAPE_REACH);
    }
    for (const span *run = runs; run < runs + run_count; run++) {
        if (rule == RUNS_OF_DOMAINS)
            count_name_run(extractor, *run);
        else if (rule == RUNS_OF_IPV4)
            count_ipv4_run(extractor, *run);
        else if (rule == RUNS_OF_HEX)
            count_hex_run(extractor, *run);
        else if (rule == RUNS_OF_AT_SIGNS)
            riddle_find_emails_around(extractor->layers.text, *run, count_email, extractor);
        else if (rule == RUNS_OF_ROOT_LABELS)
            count_prefixed_name(extractor, *run);
        else
            riddle_split_ipv6_run(extractor->layers.text, *run, count_ipv6, extractor);
    }
    return extractor->status == RIDDLE_OK;
}

/* URLs are found from their hosts, which are domain and address tokens. */
static unsigned choose_rules(riddle_kind kind) {
    unsigned rules = 1 << RUNS_OF_ESCAPES;
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++)
        if (kind_has_type(kind, type))
            rules |= type == RIDDLE_URL ? 1 << RUNS_OF_DOMAINS | IP_RULES : get_type_rules(type);
    return rules;
}

/* Of a URL and its host, which may start together, the URL comes first, as among the groups. */
static int compare_items(const void *left, const void *right) {
    const found_item *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->type < b->type) - (a->type > b->type);
}

static bool merge_groups(riddle_extractor *extractor) {
    const riddle_array *decoded = &extractor->items[GROUP_DECODED];
    if (decoded->size)
        qsort(array_data(decoded), ARRAY_COUNT(decoded, found_item), sizeof(found_item),
              compare_items);
    struct group_cursor {
        const found_item *next, *end;
    } cursors[ITEM_GROUP_COUNT];
    size_t cursor_count = 0, total_count = 0;
    for (const riddle_array *items = extractor->items; items < extractor->items + ITEM_GROUP_COUNT;
         items++) {
        size_t count = ARRAY_COUNT(items, found_item);
        total_count += count;
        if (count)
            cursors[cursor_count++] = (struct group_cursor){ARRAY_ITEMS(items, found_item),
                                                            ARRAY_ITEMS(items, found_item) + count};
    }
    if (total_count == 0)
        return true;
    riddle_indicator *output = array_extend(&extractor->indicators, total_count * sizeof *output);
    while (output && cursor_count) {
        size_t first = 0;
        for (size_t i = 1; i < cursor_count; i++)
            first = cursors[i].next->offset < cursors[first].next->offset ? i : first;
        const found_item *item = cursors[first].next++;
        *output++ =
            (riddle_indicator){item->type,
                               {array_data(&extractor->keys) + item->key_offset, item->key_size},
                               item->offset,
                               item->count};
        if (cursors[first].next == cursors[first].end)
            memmove(cursors + first, cursors + first + 1,
                    (--cursor_count - first) * sizeof *cursors);
    }
    return output;
}

riddle_status riddle_extractor_scan(riddle_extractor *extractor, riddle_bytes text,
                                    const riddle_indicator **indicators, size_t *indicator_count) {
    extractor->layers = make_token_layers(span_from_bytes(text));
    extractor->layers.joins_only_full_lines = true;
    extractor->status = RIDDLE_OK;
    extractor->keys.size = extractor->indicators.size = 0;
    for (size_t group = 0; group < ITEM_GROUP_COUNT; group++)
        extractor->items[group].size = 0;
    if (++extractor->generation == 0)
        memset(extractor->caches, 0, sizeof extractor->caches);
    run_search search = {
        .rules = choose_rules(extractor->kind), .on_runs = count_runs, .context = extractor};
    do {
        memset(extractor->url_nestings, 0, sizeof extractor->url_nestings);
        search.text = extractor->layers.text;
        /* The fast paths load the 16 bytes before a token's end. */
        extractor->plain_text =
            (span){advance_within(search.text, search.text.start, 16), search.text.start};
        DISPATCH_KERNEL(extractor->kernel, riddle_find_runs)(&search);
    } while (extractor->status == RIDDLE_OK && riddle_enter_next_layer(&extractor->layers));
    riddle_destroy_layers(&extractor->layers);
    if (extractor->layers.is_out_of_memory ||
        (extractor->status == RIDDLE_OK && !merge_groups(extractor)))
        extractor->status = RIDDLE_ERROR_MEMORY;
    *indicators = ARRAY_ITEMS(&extractor->indicators, riddle_indicator);
    *indicator_count = ARRAY_COUNT(&extractor->indicators, riddle_indicator);
    return extractor->status;
}
