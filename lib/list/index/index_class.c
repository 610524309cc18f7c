#include "list/index/index_class.h"

#include <stdlib.h>

#include "list/index/address_ranges.h"
#include "list/index/key_table.h"
#include "list/index/pattern_index.h"
#include "list/index/text_matcher.h"
#include "match/stored_index.h"

static riddle_status build_text_table(list_index *index, entry_store *store,
                                      riddle_entry_type type) {
    riddle_entries *folded = nullptr;
    riddle_status status = RIDDLE_OK;
    if (index->folding)
        status = riddle_entries_folded_copy(riddle_get_text_entries(index, store), &index->charset,
                                            &folded);
    if (status == RIDDLE_OK)
        status = riddle_key_table_build(index, store, type, folded);
    riddle_entries_free(folded);
    return status;
}

static riddle_status build_key_table(list_index *index, entry_store *store,
                                     riddle_entry_type type) {
    return riddle_key_table_build(index, store, type, nullptr);
}

static riddle_status build_domain_prefilters(list_index *index, const entry_store *store,
                                             const riddle_list_use *use) {
    return use->scans
               ? riddle_domain_prefilters_prepare(&index->domain_prefilters,
                                                  &index->sections[RIDDLE_DOMAIN][INDEX_PREFILTER],
                                                  store)
               : RIDDLE_OK;
}

static riddle_status build_ipv4_prefilter(list_index *index, const entry_store *store,
                                          const riddle_list_use *) {
    const list_section *sections = index->sections[RIDDLE_IPV4];
    return riddle_ipv4_prefilter_build(&index->ipv4_prefilter, &store->partitions[RIDDLE_IPV4],
                                       &sections[INDEX_SEGMENT_STARTS],
                                       &sections[INDEX_SEGMENT_OWNERS]);
}

static riddle_status build_url_prefilter(list_index *index, const entry_store *store,
                                         const riddle_list_use *) {
    return riddle_url_prefilter_prepare(&index->url_prefilter,
                                        &index->sections[RIDDLE_URL][INDEX_PREFILTER],
                                        &store->partitions[RIDDLE_URL], riddle_kernel_select());
}

static riddle_status build_email_prefilter(list_index *index, const entry_store *store,
                                           const riddle_list_use *use) {
    return use->scans
               ? riddle_email_prefilter_prepare(&index->email_prefilter,
                                                &index->sections[RIDDLE_EMAIL][INDEX_PREFILTER],
                                                &store->partitions[RIDDLE_EMAIL])
               : RIDDLE_OK;
}

#define KEY_TABLE(build, build_prefilter)                                                          \
    {INDEX_KEY_TABLE, build, riddle_key_table_has_valid_size, riddle_key_table_is_valid,           \
     build_prefilter}
#define ADDRESS_RANGES(build_prefilter)                                                            \
    {INDEX_SEGMENT_STARTS, riddle_ranges_build, riddle_ranges_have_valid_sizes,                    \
     riddle_ranges_are_valid, build_prefilter}

const index_class *riddle_get_index_class(riddle_entry_type type) {
    static const index_class classes[RIDDLE_ENTRY_TYPES] = {
        [RIDDLE_TEXT] = KEY_TABLE(build_text_table, nullptr),
        [RIDDLE_DOMAIN] = KEY_TABLE(build_key_table, build_domain_prefilters),
        [RIDDLE_IPV4] = ADDRESS_RANGES(build_ipv4_prefilter),
        [RIDDLE_IPV6] = ADDRESS_RANGES(nullptr),
        [RIDDLE_MD5] = KEY_TABLE(build_key_table, nullptr),
        [RIDDLE_SHA1] = KEY_TABLE(build_key_table, nullptr),
        [RIDDLE_SHA256] = KEY_TABLE(build_key_table, nullptr),
        [RIDDLE_SHA512] = KEY_TABLE(build_key_table, nullptr),
        [RIDDLE_URL] = KEY_TABLE(build_key_table, build_url_prefilter),
        [RIDDLE_EMAIL] = KEY_TABLE(build_key_table, build_email_prefilter),
        [RIDDLE_GLOB] = KEY_TABLE(build_key_table, nullptr),
        [RIDDLE_DNA] = KEY_TABLE(build_key_table, nullptr),
        [RIDDLE_PASSAGE] = KEY_TABLE(build_key_table, nullptr),
    };
    return &classes[type];
}

riddle_status riddle_build_saved_prefilters(list_index *index, const entry_store *store) {
    /* The prefilter of fewer entries takes under 0.2 ms to build. */
    enum { MIN_ENTRY_COUNT = 8192 };
    static const riddle_entry_type types[] = {RIDDLE_DOMAIN, RIDDLE_URL, RIDDLE_EMAIL};
    riddle_status status = RIDDLE_OK;
    for (size_t i = 0; i < COUNT_OF(types) && status == RIDDLE_OK; i++)
        if (get_type_count(store, types[i]) >= MIN_ENTRY_COUNT)
            status = riddle_get_index_class(types[i])->build_prefilter(
                index, store, &(riddle_list_use){.scans = true});
    return status;
}

uint16_t riddle_get_index_version(index_section section) {
    static const uint16_t versions[INDEX_SECTION_COUNT] = {
        [INDEX_KEY_TABLE] = KEY_TABLE_VERSION,
        [INDEX_SEGMENT_STARTS] = ADDRESS_RANGES_VERSION,
        [INDEX_SEGMENT_OWNERS] = ADDRESS_RANGES_VERSION,
        [INDEX_OVERLAP_TREE] = ADDRESS_RANGES_VERSION,
        [INDEX_MATCHER_PLAN] = MATCHER_INDEX_VERSION,
        [INDEX_MATCHER_ARRAYS] = MATCHER_INDEX_VERSION,
        [INDEX_PREFILTER] = PREFILTER_VERSION,
    };
    return versions[section];
}

void riddle_index_destroy(list_index *index) {
    riddle_matcher_free(index->matcher);
    if (index->patterns)
        index->pattern_class->free(index->patterns);
    for (size_t type = 0; type < RIDDLE_ENTRY_TYPES; type++)
        for (size_t section = 0; section < INDEX_SECTION_COUNT; section++)
            free_section(&index->sections[type][section]);
    riddle_region_free(&index->ipv4_prefilter.memory);
    free_section(&index->domain_prefilters.dot_words);
    riddle_charset_close(&index->charset);
    free(index->case_folder);
}
