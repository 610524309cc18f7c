/* Removes the matches that lie within a match of an exception list. The exception lists scan only
 * the regions around matches, so their cost follows the matches rather than the text. With a
 * dictionary as the exceptions, a region is one word, and its result comes from a cache. */
#include "list/set_scanner.h"

enum {
    MAX_LINE_GAP = 512, /* scanning this much costs about as much as starting a scan for tokens */
    MAX_SHORT_REGION_SIZE = 15,
    CACHE_INDEX_BITS = 16,
    MIN_REGIONS_FOR_CACHE = 1000, /* fewer would not repay the page faults */
};

/* The start of the context of `match`, which holds each exception match that covers it. For typed
 * exceptions it is whole lines, whose start is not sought before `min_start`, the end of a line. */
static const uint8_t *find_context_start(const riddle_set_scanner *scanner, span text,
                                         const uint8_t *min_start, riddle_match match) {
    const riddle_list_set *set = scanner->set;
    const uint8_t *start = text.start + match.offset;
    const uint8_t *limit = start - min_size(match.offset, set->max_text_exception_size);
    if (set->has_typed_exceptions) {
        if (limit <= min_start)
            return limit;
        const uint8_t *previous_end =
            memrchr(min_start, get_line_terminator(scanner), (size_t)(limit - min_start));
        return previous_end ? previous_end + 1 : min_start;
    }
    while (start > limit && set->is_text_exception_byte[start[-1]])
        start--;
    return start;
}

/* The end of that context, but at least `min_end`, up to which the text has been examined. */
static const uint8_t *find_context_end(const riddle_set_scanner *scanner, span text,
                                       const uint8_t *min_end, riddle_match match) {
    const riddle_list_set *set = scanner->set;
    const uint8_t *limit =
        text.start + min_size(match.offset + max_size(match.size, set->max_text_exception_size),
                              span_size(text));
    if (limit <= min_end)
        return min_end;
    if (set->has_typed_exceptions)
        return find_byte((span){limit, text.end}, get_line_terminator(scanner));
    while (min_end < limit && set->is_text_exception_byte[*min_end])
        min_end++;
    return min_end;
}

/* Sets `*region`, which is the previous one, to the union of the contexts of the first match and of
 * the later ones that adjoin it. Returns the number of those matches. */
static size_t find_next_region(const riddle_set_scanner *scanner, span text,
                               const riddle_match *matches, size_t count, span *region) {
    region->start = find_context_start(scanner, text, region->end, *matches);
    region->end = text.start + matches->offset;
    size_t index = 0;
    do
        region->end = find_context_end(scanner, text, region->end, matches[index++]);
    while (index < count &&
           (text.start + matches[index].offset < region->end ||
            (scanner->set->has_typed_exceptions &&
             find_context_start(scanner, text, region->end, matches[index]) - region->end <=
                 MAX_LINE_GAP)));
    return index;
}

/* How far the exception matches seen so far reach. */
typedef struct {
    uint64_t end;
    /* A URL does not vouch for the indicators in its path or query, such as a redirect's target. */
    uint64_t url_end, url_host_end;
} coverage;

static size_t find_host_end(span url) {
    const uint8_t *separator = memmem(url.start, min_size(span_size(url), 16), "//", 2);
    span host = {separator ? separator + 2 : url.start, url.end};
    return (size_t)(host.start - url.start) + find_any(host, "/?#");
}

/* `exception` has an offset in `text`. */
static riddle_status add_exception(const riddle_list_set *set, span text, riddle_match exception,
                                   coverage *covered) {
    span matched = get_matched_text(text, exception);
    riddle_entry_type type = RIDDLE_TEXT;
    bool applies = true;
    riddle_status status =
        set->has_typed_exceptions
            ? riddle_list_set_check_exception(set, exception.entry, matched, &type, &applies)
            : RIDDLE_OK;
    if (applies && type == RIDDLE_URL) {
        covered->url_end = get_match_end(exception);
        covered->url_host_end = exception.offset + find_host_end(matched);
    } else if (applies) {
        covered->end = get_match_end(exception);
    }
    return status;
}

static bool is_covered(const riddle_list_set *set, const coverage *covered, riddle_match match) {
    uint64_t end = max_size(get_match_end(match), match.offset + 1);
    return end <= covered->end ||
           (end <= covered->url_end && (match.offset < covered->url_host_end ||
                                        riddle_list_set_is_text_entry(set, match.entry)));
}

/* One region's matches, and where each goes. */
typedef struct {
    riddle_set_scanner *scanner;
    span text, region;
    const riddle_match *matches;
    size_t match_count;
    riddle_match *kept_end, *suppressed_end;
} region_filter;

static void classify_match(region_filter *filter, riddle_match match, bool is_suppressed) {
    *filter->kept_end = *filter->suppressed_end = match;
    filter->kept_end += !is_suppressed;
    filter->suppressed_end += is_suppressed;
}

/* Fills `scanner->exception_matches`, with offsets in `region`. */
static riddle_status find_exceptions(riddle_set_scanner *scanner, span region) {
    riddle_scan_options options = {RIDDLE_EVERY_MATCH, RIDDLE_ANYWHERE, scanner->options.line_end};
    scanner->exception_matches.size = 0;
    return riddle_collect_group_matches(scanner, &scanner->set->exceptions, &options, region,
                                        &scanner->exception_matches);
}

static riddle_status filter_region(region_filter *filter) {
    riddle_set_scanner *scanner = filter->scanner;
    riddle_array *found = &scanner->exception_matches;
    riddle_status status = find_exceptions(scanner, filter->region);
    if (status == RIDDLE_OK && !riddle_sort_set_matches(scanner, found, ORDER_BY_START))
        status = RIDDLE_ERROR_MEMORY;
    coverage covered = {};
    for (size_t i = 0, next = 0; i < filter->match_count && status == RIDDLE_OK; i++) {
        riddle_match match = filter->matches[i];
        for (; next < ARRAY_COUNT(found, riddle_match) && status == RIDDLE_OK; next++) {
            riddle_match exception = ARRAY_ITEMS(found, riddle_match)[next];
            exception.offset += (size_t)(filter->region.start - filter->text.start);
            if (exception.offset > match.offset)
                break;
            /* Only an exception that can cover a match pays for the public suffix check. */
            if (get_match_end(exception) > max_size(covered.end, match.offset))
                status = add_exception(scanner->set, filter->text, exception, &covered);
        }
        classify_match(filter, match, is_covered(scanner->set, &covered, match));
    }
    return status;
}

/* What the text exceptions cover of a short region. */
typedef struct {
    u8x16 key; /* the region's bytes, then zeros, and last its size plus one */
    /* By offset in the region: the greatest end of an exception match that starts there or before.
     */
    uint8_t covered_ends[MAX_SHORT_REGION_SIZE + 1];
} cached_coverage;

/* 16 bytes must be readable at the start of `region`. */
static u8x16 make_cache_key(span region) {
    u8x16 key, indices = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uint8_t size = (uint8_t)span_size(region);
    memcpy(&key, region.start, sizeof key);
    return (key & (u8x16)(indices < size)) | ((u8x16)(indices == 15) & (uint8_t)(size + 1));
}

static riddle_status compute_coverage(riddle_set_scanner *scanner, span region,
                                      uint8_t ends[static MAX_SHORT_REGION_SIZE + 1]) {
    riddle_status status = find_exceptions(scanner, region);
    memset(ends, 0, MAX_SHORT_REGION_SIZE + 1);
    for (size_t i = 0; i < ARRAY_COUNT(&scanner->exception_matches, riddle_match); i++) {
        riddle_match exception = ARRAY_ITEMS(&scanner->exception_matches, riddle_match)[i];
        ends[exception.offset] =
            (uint8_t)max_size(ends[exception.offset], get_match_end(exception));
    }
    for (size_t i = 1; i <= MAX_SHORT_REGION_SIZE; i++)
        ends[i] = (uint8_t)max_size(ends[i - 1], ends[i]);
    return status;
}

static riddle_status filter_region_by_cache(region_filter *filter) {
    u8x16 key = make_cache_key(filter->region);
    uint64_t hash =
        (load_u64(&key) * UINT64_C(0x9e3779b97f4a7c15) + load_u64((uint8_t *)&key + 8)) *
        UINT64_C(0xd6e8feb86659fd93);
    cached_coverage *cached =
        (cached_coverage *)filter->scanner->coverage_cache.data + (hash >> (64 - CACHE_INDEX_BITS));
    if (any_byte_is_set(cached->key ^ key)) {
        riddle_status status =
            compute_coverage(filter->scanner, filter->region, cached->covered_ends);
        cached->key = status == RIDDLE_OK ? key : (u8x16){};
        if (status != RIDDLE_OK)
            return status;
    }
    for (size_t i = 0; i < filter->match_count; i++) {
        riddle_match match = filter->matches[i];
        size_t offset = (size_t)(filter->text.start + match.offset - filter->region.start);
        classify_match(filter, match,
                       offset + max_size(match.size, 1) <= cached->covered_ends[offset]);
    }
    return RIDDLE_OK;
}

/* Creates the cache once it is worthwhile. If that fails, regions are scanned without it. */
static bool can_use_cache(const region_filter *filter) {
    riddle_set_scanner *scanner = filter->scanner;
    if (scanner->set->has_typed_exceptions || span_size(filter->region) > MAX_SHORT_REGION_SIZE ||
        (size_t)(filter->text.end - filter->region.start) < sizeof(u8x16))
        return false;
    return scanner->coverage_cache.data ||
           (++scanner->short_region_count == MIN_REGIONS_FOR_CACHE &&
            riddle_region_new(&scanner->coverage_cache, sizeof(cached_coverage)
                                                            << CACHE_INDEX_BITS));
}

riddle_status riddle_suppress_matches(riddle_set_scanner *scanner, span text,
                                      riddle_array *matches) {
    riddle_array *suppressed = &scanner->suppressed_matches;
    suppressed->size = 0;
    if (matches->size == 0)
        return RIDDLE_OK;
    if (!riddle_sort_set_matches(scanner, matches, ORDER_BY_START) ||
        !array_reserve(suppressed, matches->size))
        return RIDDLE_ERROR_MEMORY;
    /* The kept matches overwrite those already read. */
    region_filter filter = {.scanner = scanner,
                            .text = text,
                            .region = {text.start, text.start},
                            .matches = ARRAY_ITEMS(matches, riddle_match),
                            .kept_end = ARRAY_ITEMS(matches, riddle_match),
                            .suppressed_end = ARRAY_ITEMS(suppressed, riddle_match)};
    riddle_status status = RIDDLE_OK;
    for (size_t remaining_count = ARRAY_COUNT(matches, riddle_match);
         remaining_count && status == RIDDLE_OK; remaining_count -= filter.match_count) {
        filter.matches += filter.match_count;
        filter.match_count =
            find_next_region(scanner, text, filter.matches, remaining_count, &filter.region);
        status = can_use_cache(&filter) ? filter_region_by_cache(&filter) : filter_region(&filter);
    }
    matches->size = (size_t)((uint8_t *)filter.kept_end - array_data(matches));
    suppressed->size = (size_t)((uint8_t *)filter.suppressed_end - array_data(suppressed));
    return status;
}
