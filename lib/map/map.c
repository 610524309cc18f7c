/* Creation, iteration, resizing and statistics. */
#include "base/random.h"
#include "map/operations.h"

static size_t get_map_size(riddle_key_type key_type) {
    return sizeof(riddle_map) + (key_type == RIDDLE_KEYS_BYTES ? sizeof(riddle_hash_key) : 0);
}

static riddle_status init_hash_key(riddle_map *map, const riddle_map_options *options) {
    if (map->key_type == RIDDLE_KEYS_BYTES && !options->use_seed)
        return riddle_hash_key_random(map->string_key);
    if (map->key_type == RIDDLE_KEYS_BYTES) {
        riddle_hash_key_from_seed(map->string_key, options->seed);
        return RIDDLE_OK;
    }
    return riddle_random_words(map->view.hash_key, COUNT_OF(map->view.hash_key),
                               options->use_seed ? &options->seed : nullptr);
}

riddle_status riddle_map_new(riddle_map **map, riddle_key_type key_type,
                             const riddle_map_options *options) {
    *map = nullptr;
    riddle_map_options effective = options ? *options : (riddle_map_options){};
    if (key_type > RIDDLE_KEYS_BYTES ||
        !effective.allocator.allocate != !effective.allocator.release)
        return RIDDLE_ERROR_ARGUMENT;
    map_heap heap = {.allocator = effective.allocator};
    riddle_map *created = riddle_heap_allocate(&heap, get_map_size(key_type));
    if (!created)
        return RIDDLE_ERROR_MEMORY;
    *created = (riddle_map){.key_type = key_type, .kernel = riddle_kernel_select(), .heap = heap};
    riddle_status status = init_hash_key(created, &effective);
    if (status == RIDDLE_OK && !riddle_map_init_table(created, MAP_MIN_BITS))
        status = RIDDLE_ERROR_MEMORY;
    if (status == RIDDLE_OK)
        *map = created;
    else
        riddle_map_free(created);
    return status;
}

size_t riddle_map_count(const riddle_map *map) {
    return map->count;
}

/* Iteration visits a chain's nodes from last to first, and then its slots. Erasing the current
 * pair therefore moves only pairs that were already visited. */
static size_t count_positions(map_chain chain) {
    size_t position_count = MAP_SLOTS;
    for (const map_node *node = get_first_node(chain); node; node = node->next)
        position_count++;
    return position_count;
}

static map_pair *get_pair_at(map_chain chain, size_t position) {
    if (position < MAP_SLOTS)
        return *chain.tags >> 8 * position & 0xff ? &chain.bucket->pairs[position] : nullptr;
    map_node *node = get_first_node(chain);
    for (; node && position > MAP_SLOTS; position--)
        node = node->next;
    return node ? &node->pair : nullptr;
}

static map_pair *next_pair(const riddle_map *map, size_t position[2]) {
    size_t *started_chains = &position[0], *remaining_positions = &position[1],
           chains = get_chain_count(map);
    while (*started_chains <= chains) {
        while (*remaining_positions) {
            map_pair *pair =
                get_pair_at(get_nth_chain(map, *started_chains - 1), --*remaining_positions);
            if (pair)
                return pair;
        }
        ++*started_chains;
        if (*started_chains <= chains && *get_nth_chain(map, *started_chains - 1).tags)
            *remaining_positions = count_positions(get_nth_chain(map, *started_chains - 1));
    }
    return nullptr;
}

bool riddle_map_next(const riddle_map *map, riddle_map_item *item) {
    map_pair *pair = next_pair(map, item->private_position);
    if (!pair)
        return false;
    item->value = get_value(pair, map->key_type);
    if (map->key_type == RIDDLE_KEYS_U64)
        item->key_u64 = pair->word;
    else
        item->key_bytes = riddle_map_key_of(item->value);
    return true;
}

static void release_keys(riddle_map *map) {
    for (size_t position[2] = {}; map->heap.large_count;) {
        map_record *record = next_pair(map, position)->record;
        heap_free_object(&map->heap, record, get_record_size(record->size));
    }
    riddle_heap_release_slabs(&map->heap);
    map->count = 0;
}

void riddle_map_free(riddle_map *map) {
    if (!map)
        return;
    release_keys(map);
    riddle_map_release_tables(map);
    map_heap heap = map->heap;
    riddle_heap_release(&heap, map, get_map_size(map->key_type));
}

void riddle_map_clear(riddle_map *map) {
    riddle_map_finish_doubling(map);
    release_keys(map);
    memset(map->table.tags, 0, get_bucket_count(&map->table) * sizeof *map->table.tags);
}

static size_t compute_table_bits(size_t count) {
    return count <= MAP_MAX_LOAD << MAP_MIN_BITS ? MAP_MIN_BITS
                                                 : floor_log2((count - 1) / MAP_MAX_LOAD) + 1;
}

riddle_status riddle_map_reserve(riddle_map *map, size_t count) {
    size_t bits = compute_table_bits(count);
    if (bits > MAP_MAX_BITS)
        return RIDDLE_ERROR_MEMORY;
    return bits <= 64 - map->table.shift || riddle_map_rehash(map, bits) ? RIDDLE_OK
                                                                         : RIDDLE_ERROR_MEMORY;
}

riddle_status riddle_map_shrink(riddle_map *map) {
    /* Copy into a second map with the same hash key, so that a failure leaves `map` unchanged. */
    riddle_map small = {
        .key_type = map->key_type,
        .kernel = map->kernel,
        .heap = {.allocator = map->heap.allocator,
                 .bytes = round_up(get_map_size(map->key_type), HEAP_BLOCK_ALIGNMENT)}};
    memcpy(small.view.hash_key, map->view.hash_key, sizeof small.view.hash_key);
    bool succeeded = riddle_map_init_table(&small, compute_table_bits(map->count));
    map_pair *pair;
    for (size_t position[2] = {}; succeeded && (pair = next_pair(map, position));) {
        uint64_t hash = hash_pair_key(map, *pair), *old = get_value(pair, map->key_type);
        map_key key = map->key_type == RIDDLE_KEYS_U64
                          ? make_integer_key(pair->word, hash)
                          : make_string_key(riddle_map_key_of(old), hash);
        uint64_t *value = add_key(&small, find_chain(&small, hash), key);
        if (value)
            *value = *old;
        succeeded = value;
    }
    riddle_map *discarded = succeeded ? map : &small;
    release_keys(discarded);
    riddle_map_release_tables(discarded);
    if (succeeded)
        *map = small;
    return succeeded ? RIDDLE_OK : RIDDLE_ERROR_MEMORY;
}

riddle_map_statistics riddle_map_measure(const riddle_map *map) {
    size_t chains = get_chain_count(map);
    riddle_map_statistics statistics = {.count = map->count,
                                        .buckets = chains,
                                        .load_factor = (double)map->count / (double)chains,
                                        .bytes = map->heap.bytes};
    for (size_t index = 0; index < chains; index++) {
        map_chain chain = get_nth_chain(map, index);
        size_t length = count_positions(chain) - popcount(find_empty_slots(*chain.tags));
        statistics.chains_of_length[min_size(length, RIDDLE_MAP_CHAIN_LENGTHS - 1)]++;
        statistics.longest_chain = max_size(statistics.longest_chain, length);
    }
    return statistics;
}
