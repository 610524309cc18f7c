#include "list/index/url_prefilter.h"

static_assert(ENTRIES_FRONT_PADDING + 0 >= URL_KEY_PADDING);

/* The section is the words of `hosts`, those of `paths`, and a word of these flags. */
enum { HAS_ROOT_PATH = 1, HAS_IPV6_HOST = 2 };

/* Returns the flags. */
static uint64_t add_entries(url_prefilter *prefilter, const partition *part, riddle_kernel kernel) {
    enum { BATCH_SIZE = 32 };
    get_url_keys_fn *get_keys = DISPATCH_KERNEL(kernel, riddle_get_url_keys);
    const list_section *strings = &part->sections[PARTITION_KEYS];
    const uint8_t *readable_end = SECTION_ITEMS(strings, const uint8_t) + strings->size;
    uint64_t flags = 0;
    for (size_t first = 0; first < part->entry_count; first += BATCH_SIZE) {
        size_t count = min_size(BATCH_SIZE, part->entry_count - first);
        url_keys keys[BATCH_SIZE];
        for (size_t i = 0; i < count; i++) {
            span url = span_from_bytes(read_key_bytes(UNCHECKED, part, RIDDLE_URL, first + i));
            __builtin_prefetch(url.start + PREFETCH_DISTANCE);
            keys[i] = get_keys(url, readable_end);
            __builtin_prefetch(get_key_word(&prefilter->hosts, keys[i].host), 1);
            __builtin_prefetch(get_key_word(&prefilter->paths, keys[i].path), 1);
            flags |= (keys[i].is_root ? HAS_ROOT_PATH : 0U) |
                     (starts_with(url, "[") ? HAS_IPV6_HOST : 0U);
        }
        for (size_t i = 0; i < count; i++) {
            key_bitmap_add(&prefilter->hosts, keys[i].host);
            key_bitmap_add(&prefilter->paths, keys[i].path);
        }
    }
    return flags;
}

riddle_status riddle_url_prefilter_prepare(url_prefilter *prefilter, list_section *section,
                                           const partition *part, riddle_kernel kernel) {
    size_t host_word_count = count_key_words(part->entry_count / 2);
    size_t path_word_count = count_key_words(part->entry_count);
    bool is_filled;
    uint64_t *words = reserve_words(section, host_word_count + path_word_count + 1, &is_filled);
    if (!words)
        return RIDDLE_ERROR_MEMORY;
    prefilter->hosts = make_key_bitmap(words, host_word_count);
    prefilter->paths = make_key_bitmap(words + host_word_count, path_word_count);
    uint64_t *flags = words + host_word_count + path_word_count;
    if (!is_filled)
        *flags = add_entries(prefilter, part, kernel);
    prefilter->lacks_root_paths = !(*flags & HAS_ROOT_PATH);
    prefilter->lacks_ipv6_hosts = !(*flags & HAS_IPV6_HOST);
    return RIDDLE_OK;
}
