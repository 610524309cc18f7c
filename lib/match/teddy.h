/* Teddy probes: SIMD table look-ups on the bytes at fixed offsets before an entry's last byte, as
 * in Hyperscan and ripgrep.
 *
 * Entries are partitioned into eight buckets. A position passes if, for some bucket, the byte at
 * each offset occurs at that offset in one of the bucket's entries. */
#ifndef RIDDLE_MATCH_TEDDY_H
#define RIDDLE_MATCH_TEDDY_H

#include "base/bits.h"
#include "match/byte_model.h"

enum {
    TEDDY_BUCKETS = 8,
    MAX_TEDDY_PROBES = 8,
    MAX_TEDDY_OFFSET = 31,
    /* Up to this entry count, a bucket has so few entries that passing its probes almost implies a
     * match. */
    FEW_ENTRIES = 64,
};

typedef struct {
    uint32_t count;
    uint32_t initial_count; /* the first probes, which a scan uses until it has measured the rest */
    uint32_t offsets[MAX_TEDDY_PROBES];
    uint8_t bucket_by_last_byte[256]; /* as a flag; 0 if buckets are assigned round-robin */
    byte_table tables[MAX_TEDDY_PROBES];
    uint32_t single_byte_probes; /* bit i: probe i accepts only single_bytes[i] */
    uint8_t single_bytes[MAX_TEDDY_PROBES];
} teddy_probes;

/* The exact contents of the tables. A bucket accepts any byte at an offset beyond its shortest
 * entry. */
typedef struct {
    uint8_t buckets[MAX_TEDDY_PROBES][256];
} teddy_bytes;

/* Returns the flag of the bucket of `entry`, which is the `index`-th that was added. */
ALWAYS_INLINE uint8_t get_teddy_bucket(const teddy_probes *probes, entry_view entry, size_t index) {
    uint8_t bucket = probes->bucket_by_last_byte[entry.end[-1]];
    return (uint8_t)(bucket ? bucket : 1U << index % TEDDY_BUCKETS);
}

/* Chooses the buckets and offsets, best first, from a sample of `population` nonempty entries.
 * Returns the fraction of positions that is expected to pass all probes. */
float riddle_plan_teddy(teddy_probes *probes, const entry_view *entries, size_t count,
                        size_t population, const byte_set *alphabet);

void riddle_add_teddy_bytes(teddy_bytes *bytes, const teddy_probes *probes, entry_view entry,
                            size_t index);
void riddle_merge_teddy_bytes(teddy_bytes *bytes, const teddy_bytes *other);
void riddle_fill_teddy_tables(teddy_probes *probes, const teddy_bytes *bytes);

#endif
