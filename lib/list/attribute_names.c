/* Finds the names of the attributes that the entries of a list set have. */
#include <stdlib.h>

#include "list/list.h"
#include "list/list_set.h"

enum { SEEN_AS_ATTRIBUTES = 1, SEEN_AS_NAME = 2 };

typedef struct {
    const source_store *sources;
    section_reader reader;
    uint8_t *seen_flags; /* by string ID */
    riddle_attribute_name_fn *on_name;
    void *context;
} name_search;

/* Sets `flag` for `string_id`. Returns false if it was set already, or if the ID is invalid. */
static bool mark_seen(name_search *search, uint32_t string_id, uint8_t flag) {
    search->reader.failed |= string_id > search->sources->strings.entry_count;
    if (search->reader.failed || search->seen_flags[string_id] & flag)
        return false;
    search->seen_flags[string_id] |= flag;
    return true;
}

static void visit_names(name_search *search, uint32_t attributes_id) {
    if (!mark_seen(search, attributes_id, SEEN_AS_ATTRIBUTES))
        return;
    riddle_bytes pairs =
        riddle_sources_read_string(&search->reader, search->sources, attributes_id);
    uint32_t ids[2]; /* of a name and its value */
    for (size_t offset = 0; offset + sizeof ids <= pairs.size; offset += sizeof ids) {
        memcpy(ids, (const uint8_t *)pairs.data + offset, sizeof ids);
        if (mark_seen(search, ids[0], SEEN_AS_NAME))
            search->on_name(search->context,
                            riddle_sources_read_string(&search->reader, search->sources, ids[0]));
    }
}

static riddle_status visit_list_names(const riddle_list *list, riddle_attribute_name_fn *on_name,
                                      void *context) {
    name_search search = {.sources = &list->sources,
                          .reader = make_reader(list),
                          .seen_flags = calloc(list->sources.strings.entry_count + 1, 1),
                          .on_name = on_name,
                          .context = context};
    if (!search.seen_flags)
        return RIDDLE_ERROR_MEMORY;
    const list_section *first = &list->sources.sections[SOURCE_ATTRIBUTES_IDS],
                       *extra = &list->sources.sections[SOURCE_EXTRA_LISTINGS];
    for (size_t i = 0; i < SECTION_COUNT(first, uint32_t); i++)
        visit_names(&search, READ_ITEM(&search.reader, first, uint32_t, i));
    for (size_t i = 0; i < SECTION_COUNT(extra, listing); i++)
        visit_names(&search, READ_ITEM(&search.reader, extra, listing, i).attributes_id);
    free(search.seen_flags);
    return get_reader_status(list, &search.reader);
}

riddle_status riddle_list_set_visit_attribute_names(const riddle_list_set *set,
                                                    riddle_attribute_name_fn *on_name,
                                                    void *context) {
    riddle_status status = RIDDLE_OK;
    for (size_t i = 0; i < get_member_count(&set->searched) && status == RIDDLE_OK; i++)
        status = visit_list_names(get_members(&set->searched)[i].list, on_name, context);
    return status;
}
