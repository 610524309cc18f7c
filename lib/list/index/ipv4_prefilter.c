#include "list/index/ipv4_prefilter.h"

enum {
    MIN_WORD_COUNT = 1024,
    MAX_WORD_COUNT = (1 << 24) / 64,
    WORDS_PER_NETWORK = 4,
    PREFETCH_SEGMENTS = 32
};

static void set_bit_range(ipv4_prefilter *prefilter, size_t first, size_t last) {
    for (size_t word = first / 64; word <= last / 64; word++)
        prefilter->networks[word & prefilter->word_mask] |=
            ~low_bit_mask(saturating_sub(first, 64 * word)) & low_bit_mask(last + 1 - 64 * word);
}

static size_t compute_word_count(const partition *part) {
    size_t word_count = MIN_WORD_COUNT;
    for (size_t row = 0; row < part->entry_count && word_count < MAX_WORD_COUNT; row++) {
        address_range range = read_range(UNCHECKED, part, RIDDLE_IPV4, row);
        word_count += WORDS_PER_NETWORK * (size_t)((uint32_t)(range.last - range.first) / 256 + 1);
    }
    return min_size(round_up_to_power_of_two(word_count), MAX_WORD_COUNT);
}

riddle_status riddle_ipv4_prefilter_build(ipv4_prefilter *prefilter, const partition *part,
                                          const list_section *segment_starts,
                                          const list_section *segment_owners) {
    const uint32_t *starts = segment_starts->data, *owners = segment_owners->data;
    const uint8_t *records = part->sections[PARTITION_KEYS].data;
    size_t count = SECTION_COUNT(segment_owners, uint32_t);
    size_t record_size = get_range_record_size(part, RIDDLE_IPV4);
    unsigned directory_bits = (unsigned)min_size(floor_log2(count / 4 + 16), 24);
    size_t slot_count = ((size_t)1 << directory_bits) + 1;
    size_t word_count = compute_word_count(part);
    prefilter->word_mask = (uint32_t)word_count - 1;
    if (!riddle_region_new(&prefilter->memory,
                           word_count * sizeof(uint64_t) + slot_count * sizeof(uint32_t)))
        return RIDDLE_ERROR_MEMORY;
    uint64_t *networks = prefilter->networks = prefilter->memory.data;
    uint32_t *directory = prefilter->directory = (uint32_t *)(networks + word_count);
    unsigned shift = prefilter->shift = 32 - directory_bits;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(records +
                           owners[min_size(i + PREFETCH_SEGMENTS, count - 1)] * record_size);
        uint32_t last = (uint32_t)read_range(UNCHECKED, part, RIDDLE_IPV4, owners[i]).last;
        set_bit_range(prefilter, starts[i] >> 8,
                      min_size(last, i + 1 < count ? starts[i + 1] : last) >> 8);
        directory[(starts[i] >> shift) + 1]++;
    }
    for (size_t slot = 1; slot < slot_count; slot++)
        directory[slot] += directory[slot - 1];
    return RIDDLE_OK;
}
