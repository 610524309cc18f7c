/* Writes a compiled list. */
#include <assert.h>
#include <stdlib.h>

#include "base/file.h"
#include "hash/keyed.h"
#include "list/index/index_class.h"
#include "list/index/pattern_index.h"
#include "list/index/text_matcher.h"
#include "list/prepare.h"

/* Large writes leave large folios in the page cache, which are faster to map. */
enum { WRITE_BUFFER_SIZE = 2 * HUGE_PAGE };

/* Removes the duplicate entries, and frees each index whose rows that changes. */
static riddle_status remove_duplicates(riddle_list *table) {
    entry_store *store = &table->store;
    uint32_t *new_ids = nullptr;
    if (store->original_ids.size) {
        if (!riddle_sources_merge_duplicates(&table->sources, store) ||
            !(new_ids = calloc(store->entry_count + 1, sizeof *new_ids)))
            return RIDDLE_ERROR_MEMORY;
        for (uint32_t id = 0; id < store->entry_count; id++)
            new_ids[id + 1] = new_ids[id] + (get_original_id(store, id) == id);
        riddle_sources_renumber(&table->sources, store, new_ids);
    }
    size_t row_counts[RIDDLE_ENTRY_TYPES];
    for (size_t type = 0; type < RIDDLE_ENTRY_TYPES; type++)
        row_counts[type] = get_row_count(&store->partitions[type]);
    riddle_status status = riddle_store_compact(store, new_ids);
    free(new_ids);
    for (riddle_entry_type type = 0; type < RIDDLE_ENTRY_TYPES; type++)
        if (get_row_count(&store->partitions[type]) != row_counts[type])
            free_section(&table->index.sections[type][riddle_get_index_class(type)->main_section]);
    return status;
}

static riddle_status finish_table(riddle_list *table, unsigned threads) {
    riddle_status status = riddle_list_seal(table);
    if (status == RIDDLE_OK && !is_filter(table)) {
        /* The first build of the indexes finds the duplicates. */
        if ((status = riddle_list_init_folding(table, false, false)) == RIDDLE_OK &&
            (status = riddle_list_build_key_indexes(table, true)) == RIDDLE_OK &&
            (status = remove_duplicates(table)) == RIDDLE_OK &&
            (status = riddle_list_build_key_indexes(table, true)) == RIDDLE_OK &&
            (status = riddle_build_saved_prefilters(&table->index, &table->store)) == RIDDLE_OK)
            status = riddle_text_matcher_build(&table->index, &table->store, threads, true);
    }
    if (status == RIDDLE_OK)
        status = riddle_pattern_index_build(&table->index, &table->store, threads);
    if (status == RIDDLE_OK) {
        table->stage = STAGE_PREPARED;
        table->scans = table->finds_text = true;
    }
    return status;
}

static riddle_list *get_table(riddle_list *list, size_t table_index) {
    return table_index == TABLE_ENTRIES ? list : list->exceptions;
}

/* Appends the nonempty sections of `record`'s group and entry type. */
static bool add_records(riddle_array *directory, riddle_list *table, section_record record) {
    for (const list_section *section; (section = riddle_list_find_section(table, &record));
         record.index++) {
        const partition *part = riddle_list_find_partition(table, &record);
        record.is_required = record.group != GROUP_INDEX;
        record.version = record.is_required ? 1 : riddle_get_index_version(record.index);
        record.size = section->size;
        record.count = part && record.index == PARTITION_KEYS ? part->entry_count : 0;
        if ((record.size || record.count) && !array_append(directory, &record, sizeof record))
            return false;
    }
    return true;
}

static bool build_directory(riddle_array *directory, riddle_list *list) {
    for (uint8_t table = 0; table < TABLE_COUNT && get_table(list, table); table++)
        for (int group = 0; group < GROUP_COUNT; group++)
            for (int type = 0; type <= RIDDLE_ENTRY_TYPES; type++) {
                section_record record = {
                    .table = table,
                    .entry_type = (uint8_t)(type < RIDDLE_ENTRY_TYPES ? type : NO_ENTRY_TYPE),
                    .group = (uint8_t)group};
                if (!add_records(directory, get_table(list, table), record))
                    return false;
            }
    return true;
}

/* Also assigns the sections their offsets. */
static void fill_header(riddle_list *list, const riddle_list_edition *edition,
                        riddle_array *directory, const riddle_hash_key *checksum_key) {
    list_header *header = &list->header;
    memcpy(header->magic, LIST_MAGIC, sizeof header->magic);
    header->version = LIST_FORMAT_VERSION;
    header->section_count = (uint32_t)ARRAY_COUNT(directory, section_record);
    header->seed = list->index.seed;
    header->serial = edition->serial;
    header->expires = edition->expires;
    header->kind = list->kind;
    header->folding = list->stored_folding;
    for (size_t table = 0; table < TABLE_COUNT && get_table(list, table); table++)
        header->table_flags[table] = get_table(list, table)->store.flags;
    header->window_size = list->index.window_size;
    header->filter_rate = list->filter.rate;
    header->filter_geometry = list->filter.geometry;
    if (edition->name)
        memcpy(header->name, edition->name, strlen(edition->name));
    header->body_size = DIRECTORY_OFFSET + round_up(directory->size, CACHE_LINE);
    for (size_t i = 0; i < header->section_count; i++) {
        section_record *record = &ARRAY_ITEMS(directory, section_record)[i];
        record->offset = header->body_size;
        header->body_size += round_up(record->size, CACHE_LINE);
    }
    header->directory_checksum = riddle_hash_bytes(checksum_key, array_to_bytes(directory));
    header->checksum = compute_header_checksum(checksum_key, header);
}

typedef struct {
    int fd;
    const riddle_hash_key *checksum_key;
    uint64_t header_checksum, *chunk_checksums;
    uint8_t *buffer;
    size_t written_size, buffered_size;
} body_writer;

static bool flush_body(body_writer *writer) {
    for (size_t offset = 0; offset < writer->buffered_size; offset += CHUNK_SIZE) {
        size_t chunk_index = (writer->written_size + offset) / CHUNK_SIZE;
        riddle_bytes chunk = {writer->buffer + offset,
                              min_size(CHUNK_SIZE, writer->buffered_size - offset)};
        writer->chunk_checksums[chunk_index] = compute_chunk_checksum(
            writer->checksum_key, writer->header_checksum, chunk_index, chunk);
    }
    size_t size = writer->buffered_size;
    writer->written_size += size;
    writer->buffered_size = 0;
    return riddle_write_all(writer->fd, writer->buffer, size);
}

/* Pads the bytes with zeros to a multiple of CACHE_LINE. */
static bool write_padded(body_writer *writer, const void *bytes, size_t size) {
    for (size_t offset = 0, step; offset < size; offset += step) {
        step = min_size(size - offset, WRITE_BUFFER_SIZE - writer->buffered_size);
        uint8_t *end =
            mempcpy(writer->buffer + writer->buffered_size, (const uint8_t *)bytes + offset, step);
        memset(end, 0, -step % CACHE_LINE);
        writer->buffered_size += round_up(step, CACHE_LINE);
        if (writer->buffered_size == WRITE_BUFFER_SIZE && !flush_body(writer))
            return false;
    }
    return true;
}

static bool write_body(body_writer *writer, riddle_list *list, const riddle_array *directory) {
    if (!write_padded(writer, &list->header, sizeof list->header) ||
        !write_padded(writer, array_data(directory), directory->size))
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(directory, section_record); i++) {
        const section_record *record = &ARRAY_ITEMS(directory, section_record)[i];
        const list_section *section =
            riddle_list_find_section(get_table(list, record->table), record);
        assert(writer->written_size + writer->buffered_size == record->offset);
        if (!write_padded(writer, section->data, section->size))
            return false;
    }
    return flush_body(writer);
}

static riddle_status write_file(riddle_list *list, const char *path, const riddle_array *directory,
                                const riddle_hash_key *checksum_key) {
    size_t checksums_size = compute_file_size(list->header.body_size) - list->header.body_size;
    riddle_region memory;
    if (!riddle_region_new(&memory, WRITE_BUFFER_SIZE + checksums_size))
        return RIDDLE_ERROR_MEMORY;
    riddle_atomic_file file;
    bool is_written = riddle_atomic_file_open(&file, path, FILE_SHARED);
    body_writer writer = {.fd = file.fd,
                          .checksum_key = checksum_key,
                          .header_checksum = list->header.checksum,
                          .chunk_checksums =
                              (uint64_t *)((uint8_t *)memory.data + WRITE_BUFFER_SIZE),
                          .buffer = memory.data};
    is_written = is_written && write_body(&writer, list, directory) &&
                 riddle_write_all(file.fd, writer.chunk_checksums, checksums_size) &&
                 riddle_atomic_file_commit(&file, true);
    riddle_atomic_file_abort(&file);
    riddle_region_free(&memory);
    return is_written ? RIDDLE_OK : RIDDLE_ERROR_SYSTEM;
}

riddle_status riddle_list_save(riddle_list *list, const char *path,
                               const riddle_list_edition *edition, unsigned threads) {
    riddle_list_edition chosen = edition ? *edition : (riddle_list_edition){};
    if (list->stage != STAGE_ADDING || (chosen.name && strlen(chosen.name) > RIDDLE_MAX_NAME_SIZE))
        return RIDDLE_ERROR_ARGUMENT;
    riddle_status status = list->exceptions ? finish_table(list->exceptions, threads) : RIDDLE_OK;
    if (status == RIDDLE_OK)
        status = riddle_list_load_public_suffixes(list);
    if (status == RIDDLE_OK)
        status = finish_table(list, threads);
    if (status != RIDDLE_OK) {
        list->stage = STAGE_FAILED;
        return status;
    }
    riddle_hash_key checksum_key;
    riddle_hash_key_from_seed(&checksum_key, CHECKSUM_SEED);
    riddle_array directory = {};
    status = RIDDLE_ERROR_MEMORY;
    if (build_directory(&directory, list)) {
        fill_header(list, &chosen, &directory, &checksum_key);
        status = write_file(list, path, &directory, &checksum_key);
    }
    array_free(&directory);
    return status;
}
