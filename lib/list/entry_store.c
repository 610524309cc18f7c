#include "list/entry_store.h"

#include <assert.h>

#include "match/entry_file.h"
#include "match/entry_lines.h"

/* Returns RIDDLE_ENTRY_TYPES if no partition has `entry_id`. */
static riddle_entry_type find_row(section_reader *reader, const entry_store *store, size_t entry_id,
                                  size_t *row) {
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++) {
        size_t count = get_type_count(store, type);
        /* Only the entries of other types can lie between a row and its ID. */
        size_t low = saturating_sub(entry_id, store->entry_count - count);
        size_t high = min_size(count, entry_id);
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (read_entry_id(reader, store, type, middle) < entry_id)
                low = middle + 1;
            else
                high = middle;
        }
        *row = low;
        if (low < count && read_entry_id(reader, store, type, low) == entry_id)
            return type;
    }
    return RIDDLE_ENTRY_TYPES;
}

stored_entry riddle_store_read_entry(section_reader *reader, const entry_store *store,
                                     size_t entry_id, uint8_t buffer[DOMAIN_BUFFER_SIZE]) {
    stored_entry entry = {};
    riddle_entry_type type = find_row(reader, store, entry_id, &entry.row);
    reader->failed |= type == RIDDLE_ENTRY_TYPES;
    if (reader->failed)
        return entry;
    const partition *part = &store->partitions[type];
    entry.key =
        is_address_type(type)
            ? riddle_key_from_range(read_range(reader, part, type, entry.row), buffer)
            : (list_key){.type = type, .bytes = read_key_bytes(reader, part, type, entry.row)};
    reader->failed |= type == RIDDLE_DOMAIN && entry.key.bytes.size > MAX_DOMAIN_SIZE;
    return entry;
}

/* Gives consecutive IDs, from `first_id`, to the rows that have none. */
static bool assign_entry_ids(partition *part, size_t first_id) {
    list_section *ids = &part->sections[PARTITION_ENTRY_IDS];
    size_t missing_count = part->entry_count - SECTION_COUNT(ids, uint32_t);
    if (missing_count == 0)
        return true;
    uint32_t *added = extend_section(ids, missing_count * sizeof *added);
    for (size_t i = 0; added && i < missing_count; i++)
        added[i] = (uint32_t)(first_id + i);
    return added;
}

/* Counts rows that were just appended. IDs are stored only once there is a second type. */
ALWAYS_INLINE riddle_status count_new_rows(entry_store *store, riddle_entry_type type,
                                           size_t row_count) {
    bool has_memory = true;
    if (row_count && get_type_count(store, type) == 0 && ++store->used_type_count == 2)
        for (size_t i = 0; i < RIDDLE_ENTRY_TYPES; i++)
            has_memory &= assign_entry_ids(&store->partitions[i], 0);
    store->partitions[type].entry_count += row_count;
    if (store->used_type_count > 1)
        has_memory &= assign_entry_ids(&store->partitions[type], store->entry_count);
    store->entry_count += row_count;
    return has_memory ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
}

ALWAYS_INLINE void update_flags(entry_store *store, const list_key *key) {
    const char *bytes = key->bytes.data;
    if (key->bytes.size == 0) {
        store->flags |= MAY_HAVE_EMPTY_TEXT;
    } else if (key->type == RIDDLE_DOMAIN) {
        if (!memchr(bytes, '.', key->bytes.size))
            store->flags |= HAS_TOP_LEVEL_DOMAIN;
        /* "a.test." is only that name, and ".a.test" only its subdomains. */
        if (bytes[0] == '.' || bytes[key->bytes.size - 1] == '.')
            store->flags |= HAS_SCOPED_DOMAIN;
    }
}

void riddle_store_count_key(entry_store *store, const list_key *key) {
    update_flags(store, key);
    store->partitions[key->type].entry_count++;
    store->entry_count++;
}

riddle_status riddle_store_add_key(entry_store *store, const list_key *key) {
    if (store->entry_count >= RIDDLE_MAX_ENTRIES)
        return RIDDLE_ERROR_LIST_TOO_LARGE;
    riddle_status status = riddle_partition_append(&store->partitions[key->type], key->type,
                                                   key->bytes, key->type == RIDDLE_TEXT);
    if (status != RIDDLE_OK)
        return status;
    update_flags(store, key);
    return count_new_rows(store, key->type, 1);
}

static riddle_entries *get_or_add_text_entries(entry_store *store) {
    partition *part = &store->partitions[RIDDLE_TEXT];
    return part->strings ? part->strings : (part->strings = riddle_entries_new());
}

/* Counts the text rows from `old_count` on, which a call with result `status` has just added. */
static riddle_status count_new_lines(entry_store *store, size_t old_count, riddle_status status) {
    partition *part = &store->partitions[RIDDLE_TEXT];
    size_t added_count = part->strings->count - old_count;
    /* The limit includes the entries of the other types. */
    if (store->entry_count + added_count > RIDDLE_MAX_ENTRIES) {
        part->strings->count = old_count;
        status = RIDDLE_ERROR_LIST_TOO_LARGE;
    }
    riddle_partition_refresh(part);
    return status == RIDDLE_OK ? count_new_rows(store, RIDDLE_TEXT, added_count) : status;
}

riddle_status riddle_store_add_lines(entry_store *store, riddle_bytes text,
                                     riddle_line_style style) {
    riddle_entries *entries = get_or_add_text_entries(store);
    if (!entries)
        return RIDDLE_ERROR_MEMORY;
    if (style == RIDDLE_LINES_VERBATIM)
        store->flags |= MAY_HAVE_EMPTY_TEXT;
    size_t old_count = entries->count;
    return count_new_lines(store, old_count, riddle_entries_add_lines(entries, text, style));
}

riddle_status riddle_store_add_split_lines(entry_store *store, const entry_lines *lines) {
    riddle_entries *entries = get_or_add_text_entries(store);
    if (!entries)
        return RIDDLE_ERROR_MEMORY;
    if (lines->has_empty_line)
        store->flags |= MAY_HAVE_EMPTY_TEXT;
    size_t old_count = entries->count;
    return count_new_lines(store, old_count, riddle_entries_add_split_lines(entries, lines));
}

const uint8_t *riddle_store_map_file(entry_store *store, int fd, const struct stat *opened_status) {
    riddle_entries *entries = get_or_add_text_entries(store);
    if (!entries)
        return nullptr;
    const uint8_t *contents = riddle_entries_map_file(entries, fd, opened_status);
    riddle_partition_refresh(&store->partitions[RIDDLE_TEXT]);
    return contents;
}

riddle_status riddle_store_add_variant(entry_store *store, uint32_t entry_id,
                                       riddle_bytes variant) {
    size_t row;
    if (entry_id >= store->entry_count ||
        find_row(UNCHECKED, store, entry_id, &row) != get_variant_type(store))
        return RIDDLE_ERROR_ARGUMENT;
    partition *pending = &store->pending_variants;
    riddle_status status = riddle_partition_append(pending, RIDDLE_TEXT, variant, false);
    if (status == RIDDLE_OK &&
        !append_to_section(&pending->sections[PARTITION_VARIANT_IDS], &entry_id, sizeof entry_id))
        status = RIDDLE_ERROR_MEMORY;
    return status;
}

riddle_status riddle_store_seal(entry_store *store) {
    partition *target = &store->partitions[get_variant_type(store)],
              *pending = &store->pending_variants;
    if (pending->strings) {
        riddle_status status = riddle_entries_add_all(target->strings, pending->strings);
        riddle_partition_refresh(target);
        if (status != RIDDLE_OK)
            return status;
    }
    target->sections[PARTITION_VARIANT_IDS] = pending->sections[PARTITION_VARIANT_IDS];
    pending->sections[PARTITION_VARIANT_IDS] = (list_section){};
    riddle_partition_destroy(pending);
    return RIDDLE_OK;
}

bool riddle_store_record_duplicate(entry_store *store, riddle_entry_type type, size_t row,
                                   size_t original_row) {
    assert(original_row < row);
    const partition *part = &store->partitions[type];
    if (row >= part->entry_count) {
        riddle_array *flags = &store->duplicate_variants;
        if (!flags->size && !array_extend(flags, get_row_count(part) - part->entry_count))
            return false;
        ARRAY_ITEMS(flags, bool)[row - part->entry_count] = true;
        return true;
    }
    riddle_array *originals = &store->original_ids;
    if (!originals->size && !array_extend(originals, store->entry_count * sizeof(uint32_t)))
        return false;
    ARRAY_ITEMS(originals, uint32_t)
    [read_entry_id(UNCHECKED, store, type, row)] =
        1 + read_entry_id(UNCHECKED, store, type, original_row);
    return true;
}

static void compact_partition(entry_store *store, riddle_entry_type type, const uint32_t *new_ids) {
    partition *part = &store->partitions[type];
    list_section *keys = &part->sections[PARTITION_KEYS], *spans = &part->sections[PARTITION_SPANS];
    list_section *ids = &part->sections[PARTITION_ENTRY_IDS];
    list_section *variant_ids = &part->sections[PARTITION_VARIANT_IDS];
    size_t record_size = get_type_size(type) ? keys->size / part->entry_count : 0;
    size_t keys_size = record_size ? 0 : ENTRIES_FRONT_PADDING, entry_count = 0, variant_count = 0;
    for (size_t row = 0, row_count = get_row_count(part); row < row_count; row++) {
        uint32_t entry_id = read_entry_id(UNCHECKED, store, type, row);
        bool is_variant = row >= part->entry_count;
        if (is_variant ? store->duplicate_variants.size &&
                             ARRAY_ITEMS(&store->duplicate_variants, bool)[row - part->entry_count]
                       : get_original_id(store, entry_id) != entry_id)
            continue;
        riddle_bytes key =
            record_size
                ? (riddle_bytes){SECTION_ITEMS(keys, uint8_t) + row * record_size, record_size}
                : read_key_bytes(UNCHECKED, part, type, row);
        memmove(SECTION_ITEMS(keys, uint8_t) + keys_size, key.data, key.size);
        if (!record_size)
            SECTION_ITEMS(spans, uint64_t)
        [entry_count + variant_count] = keys_size << ENTRY_SIZE_BITS | key.size;
        keys_size += key.size;
        uint32_t new_id = new_ids ? new_ids[entry_id] : entry_id;
        if (is_variant)
            SECTION_ITEMS(variant_ids, uint32_t)[variant_count++] = new_id;
        else if (ids->size)
            SECTION_ITEMS(ids, uint32_t)[entry_count++] = new_id;
        else
            entry_count++;
    }
    keys->size = keys_size;
    spans->size = record_size ? 0 : (entry_count + variant_count) * sizeof(uint64_t);
    ids->size = ids->size ? entry_count * sizeof(uint32_t) : 0;
    variant_ids->size = variant_count * sizeof(uint32_t);
    part->entry_count = entry_count;
    if (part->strings) {
        part->strings->count = entry_count + variant_count;
        part->strings->used = keys_size;
    }
}

riddle_status riddle_store_compact(entry_store *store, const uint32_t *new_ids) {
    partition *text = &store->partitions[RIDDLE_TEXT];
    if (text->strings) {
        riddle_status status = riddle_entries_make_writable(text->strings);
        riddle_partition_refresh(text);
        if (status != RIDDLE_OK)
            return status;
    }
    store->entry_count = 0;
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++) {
        partition *part = &store->partitions[type];
        if (part->entry_count)
            compact_partition(store, type, new_ids);
        else
            riddle_partition_destroy(part);
        if (is_address_type(type))
            riddle_partition_pack_ranges(part, type);
        store->entry_count += part->entry_count;
    }
    array_free(&store->original_ids);
    array_free(&store->duplicate_variants);
    return RIDDLE_OK;
}

bool riddle_store_has_valid_sizes(const entry_store *store) {
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++) {
        const partition *part = &store->partitions[type];
        size_t id_count = part->entry_count == store->entry_count ? 0 : part->entry_count;
        if (!riddle_partition_has_valid_sizes(part, type) ||
            part->sections[PARTITION_ENTRY_IDS].size != id_count * sizeof(uint32_t))
            return false;
    }
    return store->entry_count <= RIDDLE_MAX_ENTRIES;
}

bool riddle_store_is_valid(const entry_store *store) {
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++) {
        const partition *part = &store->partitions[type];
        if (!riddle_partition_has_valid_spans(part, type) ||
            !are_all_below(&part->sections[PARTITION_ENTRY_IDS], store->entry_count) ||
            !are_all_below(&part->sections[PARTITION_VARIANT_IDS], store->entry_count))
            return false;
    }
    return true;
}

void riddle_store_destroy(entry_store *store) {
    for (size_t type = 0; type < RIDDLE_ENTRY_TYPES; type++)
        riddle_partition_destroy(&store->partitions[type]);
    riddle_partition_destroy(&store->pending_variants);
    array_free(&store->original_ids);
    array_free(&store->duplicate_variants);
}
