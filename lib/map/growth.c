/* Allocates tables, and doubles one incrementally. */
#include "map/table.h"

/* At this rate a doubling ends long before the next one starts, and no insert is slow. */
enum { BUCKETS_PER_STEP = 64, INSERTS_PER_STEP = 16 };

static size_t get_table_size(size_t buckets) {
    return buckets * (sizeof(map_bucket) + sizeof(uint64_t));
}

static bool allocate_table(riddle_map *map, map_table *table, size_t bits) {
    size_t count = (size_t)1 << min_size(bits, MAP_MAX_BITS);
    map_bucket *buckets =
        bits <= MAP_MAX_BITS ? riddle_heap_allocate(&map->heap, get_table_size(count)) : nullptr;
    if (buckets)
        *table = (map_table){buckets, (uint64_t *)(buckets + count), 64 - bits};
    return buckets;
}

static void release_table(riddle_map *map, map_table *table) {
    if (table->buckets)
        riddle_heap_release(&map->heap, table->buckets, get_table_size(get_bucket_count(table)));
    *table = (map_table){};
}

static void publish_view(riddle_map *map) {
    map->view.max_slow_hash = map->key_type == RIDDLE_KEYS_U64 ? map->split_boundary : UINT64_MAX;
    map->view.tags = map->table.tags;
    map->view.buckets = (void *)map->table.buckets;
    map->view.shift = map->table.shift;
}

static void install_table(riddle_map *map, map_table table) {
    map->table = table;
    map->doubled = (map_table){};
    map->split_boundary = 0;
    map->grow_threshold = MAP_MAX_LOAD * get_bucket_count(&table);
    publish_view(map);
}

static bool allocate_empty_table(riddle_map *map, map_table *table, size_t bits) {
    if (!allocate_table(map, table, bits))
        return false;
    memset(table->tags, 0, get_bucket_count(table) * sizeof *table->tags);
    return true;
}

bool riddle_map_init_table(riddle_map *map, size_t bits) {
    map_table table;
    if (!allocate_empty_table(map, &table, bits))
        return false;
    install_table(map, table);
    return true;
}

void riddle_map_release_tables(riddle_map *map) {
    release_table(map, &map->table);
    release_table(map, &map->doubled);
}

/* Moves a chain's overflow nodes to `larger`. The caller has moved the chain's slots first, so
 * no new node is needed. */
ALWAYS_INLINE void move_nodes(riddle_map *map, map_chain old, const map_table *larger) {
    for (map_node *node = get_first_node(old), *next; node; node = next) {
        next = node->next;
        uint64_t hash = hash_pair_key(map, node->pair);
        map_chain part = get_table_chain(larger, hash >> larger->shift);
        if (find_empty_slots(*part.tags)) {
            fill_slot(part, hash, node->pair);
            heap_free_object(&map->heap, node, sizeof *node);
        } else {
            link_node(part, hash, node);
        }
    }
}

ALWAYS_INLINE void split_chain(riddle_map *map, size_t index, riddle_key_type key_type) {
    map_chain old = get_table_chain(&map->table, index),
              halves = get_table_chain(&map->doubled, 2 * index);
    size_t shift = map->doubled.shift;
    /* The tags and counts stay in registers: dependent stores would stall the loop. */
    uint64_t low_tags = 0, high_tags = 0;
    size_t moved_count = 0, high_count = 0;
    for (uint64_t slots = *old.tags & SLOT_TOP_BITS; slots; slots &= slots - 1, moved_count++) {
        map_pair pair = old.bucket->pairs[get_first_slot(slots)];
        uint64_t hash = key_type == RIDDLE_KEYS_U64 ? hash_integer(map, pair.word) : pair.word;
        uint64_t half = hash >> shift & 1;
        halves.bucket[0].pairs[moved_count - high_count] = halves.bucket[1].pairs[high_count] =
            pair;
        low_tags |= (compute_tag(hash) & (half - 1)) << 8 * (moved_count - high_count);
        high_tags |= (compute_tag(hash) & -half) << 8 * high_count;
        high_count += half;
    }
    halves.tags[0] = low_tags;
    halves.tags[1] = high_tags;
    move_nodes(map, old, &map->doubled);
}

static void split_next_buckets(riddle_map *map) {
    size_t total = get_bucket_count(&map->table), first = map->split_boundary >> map->table.shift;
    size_t end = min_size(first + BUCKETS_PER_STEP, total);
    for (size_t index = first; index < end; index++) {
        if (index + BUCKETS_PER_STEP < total) {
            map_bucket *ahead = &map->table.buckets[index + BUCKETS_PER_STEP];
            __builtin_prefetch(ahead);
            __builtin_prefetch(&ahead->nodes);
            __builtin_prefetch(
                get_first_node(get_table_chain(&map->table, index + BUCKETS_PER_STEP / 2)));
        }
        if (map->key_type == RIDDLE_KEYS_U64)
            split_chain(map, index, RIDDLE_KEYS_U64);
        else
            split_chain(map, index, RIDDLE_KEYS_BYTES);
    }
    if (end == total) {
        release_table(map, &map->table);
        install_table(map, map->doubled);
        return;
    }
    riddle_heap_discard(&map->heap, map->table.buckets, first * sizeof(map_bucket),
                        end * sizeof(map_bucket));
    map->split_boundary = (uint64_t)end << map->table.shift;
    map->grow_threshold = map->count + INSERTS_PER_STEP;
    publish_view(map);
}

bool riddle_map_grow(riddle_map *map) {
    if (!map->doubled.buckets && !allocate_table(map, &map->doubled, 65 - map->table.shift))
        return false;
    split_next_buckets(map);
    return true;
}

void riddle_map_finish_doubling(riddle_map *map) {
    while (map->doubled.buckets)
        split_next_buckets(map);
}

bool riddle_map_rehash(riddle_map *map, size_t bits) {
    map_table larger;
    if (!allocate_empty_table(map, &larger, bits))
        return false;
    for (size_t index = 0; index < get_chain_count(map); index++) {
        map_chain old = get_nth_chain(map, index);
        for (uint64_t slots = *old.tags & SLOT_TOP_BITS; slots; slots &= slots - 1) {
            map_pair pair = old.bucket->pairs[get_first_slot(slots)];
            uint64_t hash = hash_pair_key(map, pair);
            fill_slot(get_table_chain(&larger, hash >> larger.shift), hash, pair);
        }
        move_nodes(map, old, &larger);
    }
    riddle_map_release_tables(map);
    install_table(map, larger);
    return true;
}
