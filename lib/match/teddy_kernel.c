/* Runs the Teddy probes of teddy.h. */
#include "match/prefilter_steps.h"

typedef enum { PROBE_BY_TABLE, PROBE_COARSELY, PROBE_BY_EQUALITY } probe_kind;

/* Adds one probe to `flags`, which are differences for PROBE_BY_EQUALITY and otherwise buckets. */
ALWAYS_INLINE simd_bytes apply_probe(probe_kind kind, simd_bytes flags, simd_bytes bytes,
                                     simd_table table, simd_bytes single_byte) {
    if (kind == PROBE_BY_EQUALITY)
        return simd_add_differences(flags, bytes, single_byte);
    return simd_and(flags, kind == PROBE_COARSELY ? simd_lookup_coarsely(table, bytes)
                                                  : simd_lookup(table, bytes));
}

/* Applies the first `probe_count` of the probes in the mask `probes`. */
ALWAYS_INLINE void probe_words(prefilter_pass *pass, probe_kind kind, uint32_t probes,
                               size_t probe_count) {
    const teddy_probes *teddy = &pass->filter->teddy;
    const uint8_t *block = pass->scan->block;
    uint64_t *bitmap = pass->bitmap;
    simd_table tables[MAX_PROBES_PER_PASS];
    simd_bytes single_bytes[MAX_PROBES_PER_PASS];
    const uint8_t *shifted[MAX_PROBES_PER_PASS];
    for (size_t i = 0; i < probe_count; i++, probes &= probes - 1) {
        size_t probe = count_trailing_zeros(probes);
        tables[i] = simd_table_load(&teddy->tables[probe]);
        single_bytes[i] = simd_splat(teddy->single_bytes[probe]);
        shifted[i] = block - teddy->offsets[probe];
    }
    size_t position_count = 0, word_count = pass->word_count;
    simd_bytes zeros = simd_splat(1);
    for (size_t word = 0; word < word_count; word++) {
        __builtin_prefetch(block + 64 * word + PREFETCH_DISTANCE);
        zeros = simd_collect_zeros(zeros, block + 64 * word);
        simd_bytes parts[SIMD_PARTS];
        for (size_t part = 0; part < SIMD_PARTS; part++) {
            parts[part] = simd_splat(kind == PROBE_BY_EQUALITY ? 0 : UINT8_MAX);
            for (size_t i = 0; i < probe_count; i++)
                parts[part] = apply_probe(kind, parts[part],
                                          simd_load(shifted[i] + 64 * word + part * SIMD_WIDTH),
                                          tables[i], single_bytes[i]);
        }
        bitmap[word] =
            kind == PROBE_BY_EQUALITY ? simd_equal_bits(parts, 0) : simd_nonzero_bits(parts);
        position_count += popcount(bitmap[word]);
    }
    pass->position_count = position_count;
    finish_text_pass(pass, !simd_has_zero(zeros));
    size_t cycles_per_probe = kind == PROBE_BY_EQUALITY || SIMD_PARTS == 1 ? 1
                              : kind == PROBE_COARSELY                     ? SIMD_PARTS
                                                                           : 5 * SIMD_PARTS / 2;
    pass->cost += word_count * (2 + probe_count * cycles_per_probe);
}

/* Specializes the loop for each probe count, so that the tables stay in registers. */
ALWAYS_INLINE void run_probes(prefilter_pass *pass, probe_kind kind, uint32_t probes) {
    static_assert(MAX_PROBES_PER_PASS == 6, "the switch has a case for each count");
    switch (popcount(probes)) {
        // clang-format off
    case 1: probe_words(pass, kind, probes, 1); break;
    case 2: probe_words(pass, kind, probes, 2); break;
    case 3: probe_words(pass, kind, probes, 3); break;
    case 4: probe_words(pass, kind, probes, 4); break;
    case 5: probe_words(pass, kind, probes, 5); break;
    default: probe_words(pass, kind, probes, 6); break;
        // clang-format on
    }
}

void KERNEL(riddle_run_teddy_probes)(prefilter_pass *pass) {
    uint32_t probes = (uint8_t)(pass->steps / STEP_PROBE);
    if (!probes) {
        /* A fixed size for short texts avoids a call. */
        memset(pass->bitmap, UINT8_MAX, 4 * sizeof *pass->bitmap);
        if (pass->word_count > 4)
            memset(pass->bitmap, UINT8_MAX, pass->word_count * sizeof *pass->bitmap);
        pass->position_count = 64 * pass->word_count;
    } else if (!(probes & ~pass->filter->teddy.single_byte_probes)) {
        run_probes(pass, PROBE_BY_EQUALITY, probes);
    } else if (pass->steps & COARSE_PROBES) {
        run_probes(pass, PROBE_COARSELY, probes);
    } else {
        run_probes(pass, PROBE_BY_TABLE, probes);
    }
}
