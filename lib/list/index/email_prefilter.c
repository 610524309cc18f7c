#include "list/index/email_prefilter.h"

typedef struct {
    uint64_t *word, bits;
} key_location;

static key_location locate_entry(const email_prefilter *prefilter, span email) {
    size_t local_size = find_any(email, "@");
    if (local_size == 0 || local_size + 4 > span_size(email)) /* only in a crafted file */
        return (key_location){prefilter->short_keys.words, 0};
    const uint8_t *at_sign = email.start + local_size;
    bool is_short = local_size < MEDIUM_EMAIL_KEY;
    uint64_t key = local_size >= LONG_EMAIL_KEY
                       ? get_long_email_key(prefilter, at_sign)
                       : get_email_key(at_sign, !is_short                       ? MEDIUM_EMAIL_KEY
                                                : local_size >= SHORT_EMAIL_KEY ? SHORT_EMAIL_KEY
                                                                                : MIN_EMAIL_KEY);
    return (key_location){
        get_key_word(is_short ? &prefilter->short_keys : &prefilter->long_keys, key),
        get_key_bits(key)};
}

riddle_status riddle_email_prefilter_prepare(email_prefilter *prefilter, list_section *section,
                                             const partition *part) {
    enum { BATCH_SIZE = 32, ENTRIES_PER_SHORT_KEY = 8 };
    size_t long_word_count = count_key_words(part->entry_count);
    size_t short_word_count = count_key_words(part->entry_count / ENTRIES_PER_SHORT_KEY);
    bool is_filled;
    uint64_t *words = reserve_words(section, long_word_count + short_word_count, &is_filled);
    if (!words)
        return RIDDLE_ERROR_MEMORY;
    prefilter->long_keys = make_key_bitmap(words, long_word_count);
    prefilter->short_keys = make_key_bitmap(words + long_word_count, short_word_count);
    for (size_t first = 0; !is_filled && first < part->entry_count; first += BATCH_SIZE) {
        size_t count = min_size(BATCH_SIZE, part->entry_count - first);
        key_location locations[BATCH_SIZE];
        for (size_t i = 0; i < count; i++) {
            span email = span_from_bytes(read_key_bytes(UNCHECKED, part, RIDDLE_EMAIL, first + i));
            __builtin_prefetch(email.start + PREFETCH_DISTANCE);
            locations[i] = locate_entry(prefilter, email);
            __builtin_prefetch(locations[i].word, 1);
        }
        for (size_t i = 0; i < count; i++)
            *locations[i].word |= locations[i].bits;
    }
    return RIDDLE_OK;
}
