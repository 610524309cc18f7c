/* What the fuzzers of `riddle pcap` share: a search with one entry of each class of type. */
#ifndef RIDDLE_FUZZ_TRAFFIC_H
#define RIDDLE_FUZZ_TRAFFIC_H

#include "fuzz.h"
#include "pcap/decode.h"

/* Of the text entry "aba", in payloads and in decoded content. */
static size_t text_match_count;

static inline void count_match(void *, const traffic_match *match) {
    CHECK(match->frame.number && !match->frame.retained->is_written);
    static const char *const locations[] = {LOCATION_PAYLOAD, "http-body", "mime-part",
                                            "websocket"};
    for (size_t i = 0; i < COUNT_OF(locations); i++)
        text_match_count += match->entry == 0 && strcmp(match->location, locations[i]) == 0;
}

static inline void skip_waiting(void *) {}

static inline search_context *get_shared_search(void) {
    static list_set set;
    static search_context search;
    static scan_batch batch = {.rules = &search.rules, .wait_for_predecessors = skip_waiting};
    if (search.current_batch)
        return &search;
    riddle_list *list;
    CHECK_OK(riddle_list_new(&list, &(riddle_list_options){.kind = RIDDLE_KIND_MIXED}));
    static const char *const entries[] = {"aba", "bad.test", "10.0.0.0/8", "http://bad.test/a",
                                          "0cc175b9c0f1b6a831c399e269772661"};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        CHECK_OK(riddle_list_add(list, bytes_from_string(entries[i]), bytes_from_string("")));
    CHECK_OK(riddle_list_prepare(list, &(riddle_list_use){.many_keys = true, .scans = true}));
    CHECK_OK(riddle_list_set_new(&set.lists));
    CHECK_OK(riddle_list_set_add(set.lists, list, nullptr));
    set.info = riddle_list_set_describe(set.lists);
    CHECK(init_search(&search, &set));
    search.rules.on_match = count_match;
    search.current_batch = &batch;
    return &search;
}

static inline void flush_matches(void) {
    search_batch(get_shared_search()->current_batch);
    report_batch(get_shared_search()->current_batch);
    clear_repeat_filter(get_shared_search()->rules.repeats);
}

/* Retains the frame as -w does, so that the sanitizers detect reference counting errors. */
static inline frame_reference new_frame_reference(uint64_t number) {
    retained_frame *retained = checked_calloc(1, sizeof *retained);
    retained->reference_count = 1;
    return (frame_reference){.number = number, .retained = retained};
}

/* Returns a copy that the caller frees, whose bounds the sanitizers check. */
static inline span copy_to_heap(span bytes) {
    uint8_t *copy = memcpy(checked_calloc(span_size(bytes), 1), bytes.start, span_size(bytes));
    return (span){copy, copy + span_size(bytes)};
}

#endif
