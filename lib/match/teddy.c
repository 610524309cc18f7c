#include "match/teddy.h"

enum {
    /* This many entries suffice to estimate byte frequencies. */
    MAX_MODEL_ENTRIES = 256,
    /* Building checks each entry against each probe, so a longer list gets fewer. */
    MAX_ENTRIES_FOR_ALL_PROBES = 1 << 17,
    LONG_LIST_PROBES = 4,
    ANY_BYTE = 256,
};

/* A shuffle table tests the two nibbles of a byte separately, so a few unusual entries (IP
 * addresses among domains) would make their bucket accept all text of their kind. This reserves the
 * last bucket for last bytes with a rare high nibble. Returns the number of buckets left. */
static size_t reserve_rare_bucket(teddy_probes *probes, const size_t byte_counts[256], size_t count,
                                  const byte_set *alphabet) {
    size_t nibble_counts[16] = {}, bucket_count = TEDDY_BUCKETS;
    for (size_t byte = 0; byte < 256; byte++)
        nibble_counts[byte / 16] += byte_counts[byte];
    for (size_t byte = 0; byte < 256; byte++) {
        if (nibble_counts[byte / 16] <= count / 64 && byte_set_has(alphabet, (uint8_t)byte)) {
            bucket_count = TEDDY_BUCKETS - 1;
            probes->bucket_by_last_byte[byte] = (uint8_t)(1U << bucket_count);
        }
    }
    return bucket_count;
}

/* Entries with the same last byte tend to have the same suffix (.com, .org), so they share a
 * bucket. The most frequent bytes get a bucket each. */
static void assign_buckets(teddy_probes *probes, const entry_view *entries, size_t count,
                           const byte_set *alphabet) {
    size_t byte_counts[256] = {}, loads[TEDDY_BUCKETS] = {};
    for (size_t i = 0; i < count; i++)
        byte_counts[entries[i].end[-1]]++;
    size_t bucket_count = reserve_rare_bucket(probes, byte_counts, count, alphabet);
    for (;;) {
        size_t most_frequent = 0, least_loaded = 0;
        for (size_t byte = 1; byte < 256; byte++)
            most_frequent = byte_counts[byte] > byte_counts[most_frequent] ? byte : most_frequent;
        for (size_t bucket = 1; bucket < bucket_count; bucket++)
            least_loaded = loads[bucket] < loads[least_loaded] ? bucket : least_loaded;
        if (byte_counts[most_frequent] == 0) {
            for (size_t byte = 0; byte < 256; byte++)
                if (!probes->bucket_by_last_byte[byte])
                    probes->bucket_by_last_byte[byte] = (uint8_t)(1U << least_loaded);
            return;
        }
        if (!probes->bucket_by_last_byte[most_frequent]) {
            probes->bucket_by_last_byte[most_frequent] = (uint8_t)(1U << least_loaded);
            loads[least_loaded] += byte_counts[most_frequent];
        }
        byte_counts[most_frequent] = 0;
    }
}

/* For each bucket, the fraction of text positions that pass. */
typedef struct {
    float by_bucket[TEDDY_BUCKETS];
} pass_rates;

static pass_rates estimate_pass_rates(const teddy_probes *probes, size_t offset,
                                      const entry_view *entries, size_t count,
                                      const byte_model *model) {
    uint8_t buckets[ANY_BYTE + 1] = {};
    pass_rates rates = {};
    for (size_t i = 0; i < count; i++) {
        size_t byte = offset < entries[i].size ? *(entries[i].end - 1 - offset) : ANY_BYTE;
        uint8_t bucket = get_teddy_bucket(probes, entries[i], i);
        if (!(buckets[byte] & bucket))
            rates.by_bucket[count_trailing_zeros(bucket)] +=
                byte == ANY_BYTE ? 1 : model->frequency[byte];
        buckets[byte] |= bucket;
    }
    for (size_t bucket = 0; bucket < TEDDY_BUCKETS; bucket++)
        rates.by_bucket[bucket] = rates.by_bucket[bucket] > 1 ? 1 : rates.by_bucket[bucket];
    return rates;
}

typedef struct {
    size_t max_probes, max_offset;
    float initial_rate;    /* the pass rate without probes, summed over the buckets */
    float target_rate;     /* the initial probes end when the pass rate is below this */
    size_t disjoint_count; /* this many first probes get disjoint ranges of offsets */
} probe_budget;

/* Chooses the offsets greedily, as long as each rejects a tenth of the remaining positions. */
static float choose_offsets(teddy_probes *probes, const entry_view *entries, size_t count,
                            const byte_model *model, probe_budget budget) {
    pass_rates rates[MAX_TEDDY_OFFSET + 1], passing = {{1, 1, 1, 1, 1, 1, 1, 1}};
    for (size_t offset = 0; offset <= budget.max_offset; offset++)
        rates[offset] = estimate_pass_rates(probes, offset, entries, count, model);

    float total = budget.initial_rate;
    uint64_t used_offsets = 0;
    while (probes->count < budget.max_probes) {
        size_t best = SIZE_MAX;
        float best_total = 0.9F * total;
        /* Adjacent bytes are correlated, and a few entries do not show which offsets vary. */
        bool is_disjoint = probes->count < budget.disjoint_count;
        size_t span = budget.max_offset + 1;
        size_t first = is_disjoint ? span * probes->count / budget.disjoint_count : 0;
        size_t end = is_disjoint ? span * (probes->count + 1) / budget.disjoint_count : span;
        for (size_t offset = first; offset < end; offset++) {
            float sum = 0;
            for (size_t bucket = 0; bucket < TEDDY_BUCKETS; bucket++)
                sum += passing.by_bucket[bucket] * rates[offset].by_bucket[bucket];
            if (!(used_offsets >> offset & 1) && sum < best_total) {
                best = offset;
                best_total = sum;
            }
        }
        if (best == SIZE_MAX)
            break;
        for (size_t bucket = 0; bucket < TEDDY_BUCKETS; bucket++)
            passing.by_bucket[bucket] *= rates[best].by_bucket[bucket];
        probes->initial_count += total > budget.target_rate || is_disjoint;
        probes->offsets[probes->count++] = (uint32_t)best;
        used_offsets |= UINT64_C(1) << best;
        total = best_total;
    }
    return total;
}

float riddle_plan_teddy(teddy_probes *probes, const entry_view *entries, size_t count,
                        size_t population, const byte_set *alphabet) {
    count = min_size(count, MAX_MODEL_ENTRIES);
    size_t min_length = SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        min_length = min_size(min_length, entries[i].size);
    byte_model model = riddle_make_text_model(entries, count);
    /* An offset beyond the shortest entry still filters the buckets that have longer entries. */
    size_t max_offset = min_size(max_size(min_length - 1, 7), MAX_TEDDY_OFFSET);
    probe_budget budget = {MAX_TEDDY_PROBES, max_offset, TEDDY_BUCKETS, 5e-5F,
                           min_length > max_offset ? 3 : 0};
    if (population > FEW_ENTRIES) {
        /* The probes need not repeat the work of the alphabet test. */
        float alphabet_frequency = riddle_get_set_frequency(&model, alphabet);
        for (size_t byte = 0; byte < 256; byte++)
            model.frequency[byte] /= alphabet_frequency;
        assign_buckets(probes, entries, count, alphabet);
        size_t max_probes =
            population <= MAX_ENTRIES_FOR_ALL_PROBES ? MAX_TEDDY_PROBES : LONG_LIST_PROBES;
        budget = (probe_budget){max_probes, max_offset, 1, 2e-3F, 0};
    }
    float pass_rate = choose_offsets(probes, entries, count, &model, budget);
    probes->initial_count = (uint32_t)min_size(probes->initial_count, 3);
    return pass_rate;
}

void riddle_add_teddy_bytes(teddy_bytes *bytes, const teddy_probes *probes, entry_view entry,
                            size_t index) {
    uint8_t bucket = get_teddy_bucket(probes, entry, index);
    for (size_t probe = 0; probe < probes->count; probe++) {
        uint8_t *buckets = bytes->buckets[probe];
        if (probes->offsets[probe] < entry.size)
            buckets[*(entry.end - 1 - probes->offsets[probe])] |= bucket;
        else
            for (size_t byte = 0; byte < 256; byte++)
                buckets[byte] |= bucket;
    }
}

void riddle_merge_teddy_bytes(teddy_bytes *bytes, const teddy_bytes *other) {
    for (size_t probe = 0; probe < MAX_TEDDY_PROBES; probe++)
        for (size_t byte = 0; byte < 256; byte++)
            bytes->buckets[probe][byte] |= other->buckets[probe][byte];
}

void riddle_fill_teddy_tables(teddy_probes *probes, const teddy_bytes *bytes) {
    for (size_t probe = 0; probe < probes->count; probe++) {
        size_t accepted_count = 0;
        for (size_t byte = 0; byte < 256; byte++) {
            if (!bytes->buckets[probe][byte])
                continue;
            byte_table_add(&probes->tables[probe], (uint8_t)byte, bytes->buckets[probe][byte]);
            probes->single_bytes[probe] = (uint8_t)byte;
            accepted_count++;
        }
        probes->single_byte_probes |= (uint32_t)(accepted_count == 1) << probe;
    }
}
