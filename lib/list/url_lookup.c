#include "list/url_lookup.h"

#include "list/probe_batch.h"
#include "text/url.h"

enum { MAX_HOSTS = MAX_PARENT_HOST_LABELS, MAX_PATHS = MAX_PARENT_PATH_SEGMENTS + 3 };

static_assert(MAX_HOSTS + 0 <= MAX_QUERIES);

/* Every covering entry is a substring of the URL. These list its possible starts and ends. */

static size_t list_host_starts(span host, const uint8_t *starts[MAX_HOSTS]) {
    size_t count = 0, label_count = 0;
    if (!riddle_is_address_host(host))
        for (const uint8_t *byte = host.end - 1; byte > host.start && count + 1 < MAX_HOSTS; byte--)
            if (*byte == '.' && ++label_count >= 2)
                starts[count++] = byte + 1;
    starts[count++] = host.start;
    return count;
}

static size_t list_path_ends(const url_prefilter *prefilter, url_parts url, uint64_t key,
                             const uint8_t *ends[MAX_PATHS]) {
    size_t count = 0, size = 0;
    for (size_t depth = 0;; depth++) {
        const uint8_t *end = url.path.start + size;
        key = extend_path_key(key, end, size);
        bool is_last = end == url.path.end;
        if ((is_last || depth <= MAX_PARENT_PATH_SEGMENTS) &&
            !is_url_key_rejected(&prefilter->paths, key)) {
            ends[count++] = end + (size == 0);
            if (is_last && !is_empty(url.query))
                ends[count++] = url.query.end;
        }
        if (is_last)
            return count;
        size += 1 + find_any((span){end + 1, url.path.end}, "/");
    }
}

riddle_status riddle_visit_covering_urls(const riddle_list *list, span url,
                                         covering_url_fn *on_entry, void *context) {
    if (!has_type(list, RIDDLE_URL))
        return RIDDLE_OK;
    uint8_t padded[URL_KEY_PADDING + URL_BUFFER_SIZE];
    memset(padded, 0, URL_KEY_PADDING);
    url_parts parts = riddle_split_url((span){
        padded + URL_KEY_PADDING, mempcpy(padded + URL_KEY_PADDING, url.start, span_size(url))});
    const uint8_t *starts[MAX_HOSTS], *ends[MAX_PATHS];
    size_t end_count =
        list_path_ends(&list->index.url_prefilter, parts, get_host_key(parts.host), ends);
    size_t start_count = end_count ? list_host_starts(parts.host, starts) : 0;
    probe_batch batch;
    init_probe_batch(&batch, list);
    bool is_stopped = false;
    while (end_count-- && !is_stopped && batch.status == RIDDLE_OK) {
        batch.query_count = batch.probe_count = 0;
        for (size_t i = 0; i < start_count; i++) {
            add_probe(&batch, RIDDLE_URL, span_to_bytes((span){starts[i], ends[end_count]}));
            finish_query(&batch, RIDDLE_NOT_LISTED);
        }
        riddle_resolve_probes(&batch);
        for (size_t i = start_count; i-- && !is_stopped && batch.status == RIDDLE_OK;)
            if (riddle_is_listed(batch.results[i]))
                is_stopped = !on_entry(
                    context,
                    (url_match){batch.results[i],
                                riddle_get_url_breadth((span){starts[i], ends[end_count]})});
    }
    destroy_probe_batch(&batch);
    return batch.status;
}

static bool keep_first_entry(void *context, url_match match) {
    *(url_match *)context = match;
    return false;
}

riddle_status riddle_find_narrowest_url(const riddle_list *list, span url, url_match *match) {
    *match = (url_match){RIDDLE_NOT_LISTED, ~(riddle_u128)0};
    return riddle_visit_covering_urls(list, url, keep_first_entry, match);
}
