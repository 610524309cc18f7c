#include "list/token_scan.h"

#include "list/domain_probes.h"
#include "list/token_addresses.h"
#include "list/token_digests.h"
#include "list/token_emails.h"
#include "list/token_names.h"
#include "list/token_runs.h"
#include "list/url_lookup.h"
#include "text/email.h"

static bool is_within_boundaries(const token_scan *scan, span token) {
    if (scan->options->boundary == RIDDLE_ANYWHERE)
        return true;
    span before = {scan->text.start, token.start}, after = {token.end, scan->text.end};
    if (scan->options->boundary == RIDDLE_WHOLE_WORD)
        return (is_empty(before) || !is_ascii_word_byte(before.end[-1])) &&
               (is_empty(after) || !is_ascii_word_byte(*after.start));
    uint8_t terminator = scan->options->line_end == RIDDLE_NUL ? '\0' : '\n';
    if (scan->options->line_end == RIDDLE_LF_OR_CRLF)
        consume_prefix(&after, "\r");
    return (is_empty(before) || before.end[-1] == terminator) &&
           (is_empty(after) || *after.start == terminator);
}

/* `token` is in the original text. */
static void report_match(const token_scan *scan, span token, uint32_t entry_id) {
    if (scan->layers.is_quoted_printable)
        token = consume_until(&token, "\r\n");
    token.start = token.end - min_size(span_size(token), RIDDLE_MAX_ENTRY_SIZE);
    scan->on_match(scan->context, (riddle_match){(uint64_t)(token.start - scan->text.start),
                                                 (uint32_t)span_size(token), entry_id});
}

static void flush_batch(token_scan *scan) {
    probe_batch *batch = &scan->batch;
    riddle_resolve_probes(batch);
    for (size_t i = 0; i < batch->query_count; i++) {
        if (!riddle_is_listed(batch->results[i]))
            continue;
        span token = scan->tokens[i];
        if (!scan->is_scanning_lines && is_empty(token = map_token(&scan->layers, token)))
            continue;
        if (is_within_boundaries(scan, token))
            report_match(scan, token, batch->results[i]);
    }
    batch->query_count = batch->probe_count = 0;
}

/* Call it after adding the token's probes. */
ALWAYS_INLINE void finish_token(token_scan *scan, span token) {
    scan->tokens[scan->batch.query_count] = token;
    finish_query(&scan->batch, RIDDLE_NOT_LISTED);
    if (is_batch_full(&scan->batch))
        flush_batch(scan);
}

static bool searches_type(const token_scan *scan, riddle_entry_type type) {
    return has_type(scan->batch.list, type) && !(scan->skipped_types >> type & 1);
}

/* The fast path, eight bytes at a time, for a run that is one short ASCII domain with enough text
 * around it for wide loads. Returns false for any other run. */
ALWAYS_INLINE bool probe_ascii_domain(token_scan *scan, span token) {
    const uint64_t ones = UINT64_C(0x0101010101010101), high_bits = 0x80 * ones;
    size_t size = span_size(token);
    if (size > 64 || scan->layers.text.end - token.start < 64 + 2 ||
        token.start - scan->layers.text.start < 8 || !is_plain_name_run(token))
        return false;
    uint64_t all = 0;
    for (size_t offset = 0; offset < max_size(size, 32); offset += 8)
        all |= load_u64(token.start + offset);
    const domain_prefilter *prefilter = &scan->batch.list->index.domain_prefilters.by_suffix;
    if (all & high_bits ||
        (prefilter->bits && !domain_prefilter_has(prefilter, get_suffix_key(token.end, size))))
        return !(all & high_bits);
    uint8_t *name = get_key_buffer(&scan->batch);
    uint64_t dots = 0;
    for (size_t offset = 0; offset < max_size(size, 24); offset += 8) {
        uint64_t bytes = load_u64(token.start + offset), ascii = bytes & ~high_bits;
        uint64_t upper = (ascii + (0x80 - 'A') * ones) & ~(ascii + (0x7f - 'Z') * ones) & high_bits;
        memcpy(name + offset, &(uint64_t){bytes | upper >> 2}, 8);
        dots |=
            (~((ascii ^ '.' * ones) + 0x7f * ones) & high_bits) * UINT64_C(0x0002040810204081) >>
            56 << offset;
    }
    if (has_scoped_domains(scan->batch.list)) {
        riddle_add_scoped_probes(&scan->batch, (span){name, name + size}, 0);
        dots = 0;
    }
    size_t start = 0;
    for (dots &= low_bit_mask(size); dots; start = count_trailing_zeros(dots) + 1, dots &= dots - 1)
        add_probe(&scan->batch, RIDDLE_DOMAIN, (riddle_bytes){name + start, size - start});
    if (start && scan->batch.list->store.flags & HAS_TOP_LEVEL_DOMAIN)
        add_probe(&scan->batch, RIDDLE_DOMAIN, (riddle_bytes){name + start, size - start});
    finish_token(scan, token);
    return true;
}

static void probe_name(void *context, name_token token) {
    token_scan *scan = context;
    probe_batch *batch = &scan->batch;
    uint8_t *buffer = get_key_buffer(batch);
    add_suffix_probes(
        batch, riddle_mark_dropped_labels(riddle_normalize_domain(token.text, buffer), buffer),
        token.shared_label_count);
    finish_token(scan, token.text);
}

static void probe_prefixed_name(token_scan *scan, span root_label) {
    span name = riddle_find_length_prefixed_name((span){scan->layers.text.start, root_label.end});
    if (!is_empty(name))
        probe_name(scan, (name_token){.text = name});
}

static void probe_ipv4(void *context, span token, uint32_t address) {
    token_scan *scan = context;
    uint32_t range[] = {address, address};
    add_probe(
        &scan->batch, RIDDLE_IPV4,
        (riddle_bytes){memcpy(get_key_buffer(&scan->batch), range, sizeof range), sizeof range});
    finish_token(scan, token);
}

static bool probe_digest(void *context, span token) {
    token_scan *scan = context;
    list_key key;
    if (!riddle_parse_digest(token, &key, get_key_buffer(&scan->batch)))
        return false;
    add_probe(&scan->batch, key.type, key.bytes);
    finish_token(scan, token);
    return true;
}

static void probe_email(void *context, span token, bool) {
    token_scan *scan = context;
    span email = riddle_normalize_email(token, get_key_buffer(&scan->batch));
    if (is_empty(email))
        return;
    add_probe(&scan->batch, RIDDLE_EMAIL, span_to_bytes(email));
    finish_token(scan, token);
}

typedef struct {
    uint32_t entry_id;
    span token; /* in the original text */
} url_result;

/* Finds the narrowest entry that covers the URL around `host` up to any of its ends. The prefilter
 * has rejected most URLs, so these look-ups are not batched. `host_key` is nullptr for an IPv6
 * host. */
static url_result find_listed_url(token_scan *scan, const token_layers *layers, span host,
                                  const uint64_t *host_key, url_nesting *nesting) {
    url_result result = {.entry_id = RIDDLE_NOT_LISTED};
    url_token url;
    if (!riddle_find_url_around(layers->source_text, host, nesting, &url))
        return result;
    riddle_u128 best_breadth = ~(riddle_u128)0;
    for (size_t i = 0; i < url.end_count && scan->batch.status == RIDDLE_OK; i++) {
        span token = {url.start, url.ends[i]}, original = riddle_map_to_original(layers, token);
        if (is_empty(original) || !is_within_boundaries(scan, original))
            continue;
        uint8_t padded[URL_KEY_PADDING + URL_BUFFER_SIZE];
        memset(padded, 0, URL_KEY_PADDING);
        span key = riddle_normalize_url(token, padded + URL_KEY_PADDING).text;
        /* Escapes in the user name can decode to another host, which is a candidate of its own. */
        if (is_empty(key) || (host_key && get_host_key(riddle_split_url(key).host) != *host_key))
            continue;
        url_match match;
        scan->batch.status = riddle_find_narrowest_url(scan->batch.list, key, &match);
        if (match.breadth < best_breadth ||
            (match.breadth == best_breadth && i == url.likeliest_end_index)) {
            best_breadth = match.breadth;
            result = (url_result){match.entry_id, original};
        }
    }
    return result;
}

/* Whether the original layer has already matched this entry with the undecoded start of the URL. */
static bool is_reported_url(token_scan *scan, span host, const uint64_t *host_key,
                            uint32_t entry_id) {
    span original_host = riddle_locate_in_original(&scan->layers, host);
    if (!scan->layers.is_quoted_printable || span_size(original_host) != span_size(host))
        return false;
    token_layers original = make_token_layers(scan->text);
    url_nesting nesting = {scan->text.end, scan->url_nesting.count};
    return find_listed_url(scan, &original, original_host, host_key, &nesting).entry_id == entry_id;
}

/* The normalizer decodes a URL's escapes, so an unescaped layer only serves to find its host. */
static void probe_url(token_scan *scan, span host, const uint64_t *host_key) {
    host = riddle_map_to_source(&scan->layers, host);
    if (is_empty(host) || host.end == scan->matched_host_end)
        return;
    url_result url = find_listed_url(scan, &scan->layers, host, host_key, &scan->url_nesting);
    if (riddle_is_listed(url.entry_id) && !is_reported_url(scan, host, host_key, url.entry_id)) {
        report_match(scan, url.token, url.entry_id);
        scan->matched_host_end = host.end;
    }
}

static void probe_host(void *context, name_token token) {
    token_scan *scan = context;
    uint8_t padded[URL_KEY_PADDING + DOMAIN_BUFFER_SIZE] = {};
    span host = riddle_normalize_domain(token.text, padded + URL_KEY_PADDING).name;
    uint64_t host_key = get_host_key(host);
    if (!is_url_key_rejected(&scan->batch.list->index.url_prefilter.hosts, host_key))
        probe_url(scan, token.text, &host_key);
}

static bool searches_ipv6_hosts(const token_scan *scan) {
    return searches_type(scan, RIDDLE_URL) &&
           !scan->batch.list->index.url_prefilter.lacks_ipv6_hosts;
}

static void probe_ipv6(void *context, span token, const address_range *address) {
    token_scan *scan = context;
    list_key key = riddle_key_from_range(*address, get_key_buffer(&scan->batch));
    if (searches_type(scan, key.type)) {
        add_probe(&scan->batch, key.type, key.bytes);
        finish_token(scan, token);
    }
    if (is_bracketed(scan->layers.text, token) && searches_ipv6_hosts(scan))
        probe_url(scan, (span){token.start - 1, token.end + 1}, nullptr);
}

static bool probe_runs(void *context, run_rule rule, const span *runs, size_t run_count) {
    token_scan *scan = context;
    if (rule == RUNS_OF_ESCAPES) {
        riddle_add_escapes(&scan->layers, runs, run_count);
        return true;
    }
    for (const span *run = runs; run < runs + run_count; run++) {
        if (rule == RUNS_OF_DOMAINS) {
            if (!probe_ascii_domain(scan, *run))
                riddle_split_name_run(scan->layers.text, *run, probe_name, scan);
        } else if (rule == RUNS_OF_IPV4) {
            riddle_split_ipv4_run(scan->layers.text, *run, probe_ipv4, scan);
        } else if (rule == RUNS_OF_HEX) {
            if (!probe_digest(scan, *run))
                riddle_split_hex_run(scan->layers.text, *run, probe_digest, scan);
        } else if (rule == RUNS_OF_HOSTS) {
            riddle_split_name_run(scan->layers.text, *run, probe_host, scan);
        } else if (rule == RUNS_OF_AT_SIGNS) {
            riddle_find_emails_around(scan->layers.text, *run, probe_email, scan);
        } else if (rule == RUNS_OF_ROOT_LABELS) {
            probe_prefixed_name(scan, *run);
        } else {
            riddle_split_ipv6_run(scan->layers.text, *run, probe_ipv6, scan);
        }
    }
    return scan->batch.status == RIDDLE_OK;
}

static void scan_lines(token_scan *scan) {
    scan->is_scanning_lines = true;
    for (span rest = scan->text; !is_empty(rest);) {
        span line = {rest.start,
                     find_byte(rest, scan->options->line_end == RIDDLE_NUL ? '\0' : '\n')};
        rest.start = line.end + (line.end < rest.end);
        if (scan->options->line_end == RIDDLE_LF_OR_CRLF)
            consume_suffix(&line, "\r");
        if (span_size(line) > RIDDLE_MAX_ENTRY_SIZE)
            continue;
        add_probe(&scan->batch, RIDDLE_TEXT, span_to_bytes(line));
        finish_token(scan, line);
    }
    flush_batch(scan);
}

static unsigned choose_rules(const token_scan *scan) {
    unsigned rules = 0;
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++)
        rules |= searches_type(scan, type) ? get_type_rules(type) : 0;
    return rules | (searches_ipv6_hosts(scan) ? 1 << RUNS_OF_IPV6 : 0);
}

static void scan_layer(token_scan *scan, unsigned rules) {
    const list_index *index = &scan->batch.list->index;
    scan->is_scanning_lines = false;
    scan->url_nesting = (url_nesting){};
    scan->matched_host_end = nullptr;
    bool is_unescaped = scan->layers.is_unescaped;
    run_search search = {.text = scan->layers.text,
                         .rules = rules | (is_unescaped ? 0 : 1 << RUNS_OF_ESCAPES),
                         .domains = index->domain_prefilters.by_dot,
                         .addresses = index->ipv4_prefilter,
                         /* An unescaped layer has only the start of a URL's path. */
                         .urls = is_unescaped ? (url_prefilter){} : index->url_prefilter,
                         .emails = index->email_prefilter,
                         .on_runs = probe_runs,
                         .context = scan};
    DISPATCH_KERNEL(index->charset.kernel, riddle_find_runs)(&search);
    flush_batch(scan);
}

riddle_status riddle_scan_tokens(token_scan *scan, const riddle_list *list) {
    init_probe_batch(&scan->batch, list);
    scan->layers = make_token_layers(scan->text);
    if (is_filter(list) && searches_type(scan, RIDDLE_TEXT))
        scan_lines(scan);
    unsigned rules = choose_rules(scan);
    for (bool has_layer = rules; has_layer && scan->batch.status == RIDDLE_OK;
         has_layer = riddle_enter_next_layer(&scan->layers))
        scan_layer(scan, rules);
    riddle_destroy_layers(&scan->layers);
    destroy_probe_batch(&scan->batch);
    return scan->layers.is_out_of_memory ? RIDDLE_ERROR_MEMORY : scan->batch.status;
}
