/* Reads one entry of a list set. */
#include "list/set_entry.h"

#include "base/error.h"
#include "list/entry.h"
#include "list/set_union.h"

/* Marks a duplicate as a repeat. An original without a label gets the first of its duplicates'. */
static riddle_status apply_duplicates(const riddle_list_set *set, uint32_t entry_id,
                                      riddle_list_entry *entry) {
    entry->is_repeat |= riddle_list_set_get_original(set, entry_id) != entry_id;
    for (uint32_t id = entry_id;
         entry->label.size == 0 &&
         (id = riddle_list_set_get_next_duplicate(set, entry_id, id)) != RIDDLE_NOT_LISTED;) {
        const set_member *member = riddle_group_find_member(&set->searched, id);
        riddle_list_entry duplicate;
        riddle_status status = riddle_list_get(member->list, id - member->first_id, &duplicate);
        if (status != RIDDLE_OK)
            return status;
        entry->label = duplicate.label;
    }
    return RIDDLE_OK;
}

riddle_status riddle_list_set_get_entry(const riddle_list_set *set, size_t entry_id,
                                        riddle_set_entry *entry, riddle_error *error) {
    const list_group *group = &set->searched;
    if (entry_id >= group->entry_count)
        return riddle_set_status_error(error, RIDDLE_ERROR_ARGUMENT);
    const set_member *member = riddle_group_find_member(group, entry_id);
    entry->set = set;
    entry->entry_id = entry_id;
    entry->list_name = riddle_group_get_name(group, entry_id);
    entry->is_approximate = is_filter(member->list);
    if (entry->is_approximate) {
        entry->entry = (riddle_list_entry){};
        return RIDDLE_OK;
    }
    riddle_status status =
        riddle_list_get(member->list, entry_id - member->first_id, &entry->entry);
    if (status == RIDDLE_OK && is_paired(set, entry_id))
        status = apply_duplicates(set, (uint32_t)entry_id, &entry->entry);
    if (status == RIDDLE_OK && is_shown_by_label(entry->entry.type, entry->entry.label))
        entry->entry.text = entry->entry.label;
    return riddle_group_set_error(group, member, status, error);
}

static void prefetch_item(const list_section *section, size_t item_size, size_t index) {
    if (index * item_size < section->size)
        __builtin_prefetch((const uint8_t *)section->data + index * item_size);
}

void riddle_list_set_prefetch_entry(const riddle_list_set *set, size_t entry_id) {
    const set_member *member = riddle_group_find_member(&set->searched, entry_id);
    const riddle_list *list = member->list;
    size_t index = entry_id - member->first_id;
    prefetch_item(&list->sources.sections[SOURCE_LABEL_IDS], sizeof(uint32_t), index);
    prefetch_item(&list->sources.sections[SOURCE_ATTRIBUTES_IDS], sizeof(uint32_t), index);
    if (list->kind == RIDDLE_KIND_TEXT)
        prefetch_item(&list->store.partitions[RIDDLE_TEXT].sections[PARTITION_SPANS],
                      sizeof(uint64_t), index);
}
